import shutil

import pytest
import shapely

from desktop import ROOT
from holomine_engine.geometry.geodesy import WGS84, convert_shape
from holomine_engine.jobs import JOBS
from minefields import province
from scenes import rows, sql


@pytest.fixture
def parameters(flight, tmp_path):
    return {"INPUT": flight[1] / "photos", "OUTPUT": tmp_path / "Поле 7.gpkg"}


def test_the_dialog_shows_progress_and_loads_a_styled_survey(qgis, parameters):
    seen = qgis.drive("detect", parameters=parameters)
    assert list(seen["tree"]["Поле 7"].items()) == [
        ("Поле 7 · Contacts", "RuleRenderer"),
        ("Поле 7 · Sightings", "singleSymbol"),
        ("Поле 7 · Coverage", "RuleRenderer"),
    ]
    assert len({value for value in seen["progress"] if 0 < value < 100}) >= 6
    assert seen["labels"] == sorted(row["contact_id"] for row in rows(parameters["OUTPUT"], "contacts"))
    assert seen["heavy"] == []


def test_cancel_ends_the_engine_and_leaves_no_survey(qgis, parameters, tmp_path):
    for copy in range(10):
        shutil.copytree(parameters["INPUT"], tmp_path / "many" / str(copy))
    seen = qgis.drive("cancel", parameters={**parameters, "INPUT": tmp_path / "many"})
    assert "Cancelled" in seen["log"]
    assert max(seen["progress"]) < 80
    assert (seen["engines_before"], seen["engines"], seen["layers"]) == (1, 0, 0)
    assert {path.name for path in tmp_path.iterdir()} <= {"many", "Поле 7.gpkg.cache"}


def test_a_new_run_into_a_survey_in_edit_mode_keeps_the_file_and_the_edits(qgis, parameters):
    seen = qgis.drive("run_again_while_editing", parameters=parameters)
    survey = parameters["OUTPUT"]
    contacts = {row["contact_id"]: row for row in rows(survey, "contacts")}
    assert sql(survey, "PRAGMA integrity_check") == [("ok",)]
    assert sql(survey, "SELECT count(*) FROM runs") == [(2,)]
    assert (contacts[seen["saved"]]["status"], contacts[seen["pending"]]["status"]) == ("confirmed", "rejected")
    assert seen["shown"].keys() == contacts.keys()
    assert all(shapely.from_wkt(wkt).distance(contacts[name]["geometry"]) < 0.01 for name, wkt in seen["shown"].items())
    assert seen["layers"] == [f"Поле 7 · {name}" for name in ("Contacts", "Coverage", "Sightings")]


def test_the_layer_action_drapes_the_features_own_photo(qgis, parameters):
    for draped in qgis.drive("drape", parameters=parameters).values():
        assert (draped["layer"], draped["opacity"]) == (draped["source"], 255)


def test_the_boundary_may_be_a_selection_in_a_scratch_layer(qgis, parameters, flight):
    field = flight[0]
    far = [shapely.box(*field.on_grid([100, 100]), *field.on_grid([100 + side, 100 + side])) for side in (10, 30)]
    polygons = [convert_shape(polygon, field.epsg, WGS84).wkt for polygon in far]
    assert qgis.drive("with_selected_polygon", parameters=parameters, polygons=polygons) == pytest.approx(100, abs=0.1)


def test_a_users_model_passes_the_contacts_to_the_next_step(qgis, parameters):
    area = qgis.drive("chained_model", parameters=parameters)
    points = shapely.MultiPoint([row["geometry"] for row in rows(parameters["OUTPUT"], "contacts")])
    assert area == pytest.approx(points.convex_hull.area, rel=1e-3)


def test_every_job_has_a_dialog_and_unloading_removes_all(qgis):
    seen = qgis.drive("dialogs_and_unload")
    names = {f"holomine:{name.replace('-', '_')}" for name in JOBS}
    models = [path.stem for path in (ROOT / "resources/models").glob("*.model3")]
    printers = ("print_task_sheets", "print_survey_report")
    assert set(seen["algorithms"]) == names | {f"holomine:{name}" for name in (*models, *printers)}
    for job in JOBS.values():
        required = [each.processing_name for each in job.parameters if each.required]
        assert seen["needed"][f"holomine:{job.name.replace('-', '_')}"] == required, job.name
    without, loaded, unloaded, reloaded, last = seen["states"]
    assert (without["widgets"], without["menus"], without["provider"], without["modules"]) == ([], [], False, False)
    assert (len(loaded["widgets"]), loaded["menus"]) == (4, ["Holo&Mine"])
    assert (unloaded, reloaded, last) == (without, loaded, without)


def test_a_risk_map_and_a_plan_are_made_from_the_toolbox_and_load_styled(qgis, tmp_path):
    grid, events = province(tmp_path)
    seen = qgis.drive("risk_map", grid=grid, events=events, training={"BLOCK": "district"}, folder=tmp_path, budget=30)
    assert "Types used: report (" in seen["logs"][0]
    assert "seizure (" not in seen["logs"][0]
    assert list(seen["layers"].items()) == [
        ("plan · Clusters", "RuleRenderer"),
        *((f"plan · {name}", "singleSymbol") for name in ("Cells", "Routes", "Left out", "No data")),
        ("plan · Hazards", "RuleRenderer"),
        ("plan · Districts", "singleSymbol"),
        ("features-risk-cells", "RuleRenderer"),
        ("risk", "singlebandpseudocolor"),
        ("features", "RuleRenderer"),
    ]
