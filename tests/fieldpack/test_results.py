import numpy as np
import pytest
import rasterio
import shapely
import xlsxwriter

from holomine_engine.errors import InputError
from holomine_engine.geometry.geodesy import WGS84, convert
from holomine_engine.jobs.api import run_job
from minefields import cells_of, province, vector
from packs import export, filled_in, read
from reviews import CORNER, by_id, decide, plain_survey, undo
from scenes import sql


@pytest.fixture
def pack(tmp_path):
    plain_survey(tmp_path / "s.gpkg", [(0, 0), (3, 0), (60, 0), (300, 0)])
    squares = [shapely.box(*(CORNER + low), *(CORNER + low + 100)) for low in ((-20, -20), (250, -20), (900, 0))]
    squares[1] = squares[1].difference(shapely.Point(CORNER[0] + 280, CORNER[1] + 50).buffer(10))
    return export(tmp_path, tmp_path / "s.gpkg", vector(tmp_path / "a.gpkg", squares, name=["1", "2", "3"]))[0]


def bring_back(results, **options):
    folder = results.parent if results.parent.name != "pack" else results.parents[1]
    result = run_job(
        "import-field-results", {"results": results, "survey": folder / "s.gpkg", "out": folder / "r.gpkg", **options}
    )
    return (
        list(by_id(folder / "s.gpkg").values()),
        {name: read(folder / "r.gpkg", name) for name in ("finds", "hazard_areas", "surveyed")},
        result,
    )


def test_the_spreadsheet_updates_the_survey_and_gives_events_and_labels(pack, tmp_path):
    first, second, *_ = by_id(tmp_path / "s.gpkg")
    decide(tmp_path / "s.gpkg", [first], "rejected")
    lon, lat = convert(CORNER + 10, 32636, WGS84).tolist()
    find = {"found": "Так ", "device": "ПФМ-1", "condition": "=armed", "depth_cm": "2,5", "date": "2027-03-04"}
    new = [{"found": "sí", "lon": lon, "lat": lat, "device": "PMN-2"}, {"found": "y", "mgrs": "36u xv 62500 85500"}]
    back = filled_in(
        pack,
        tmp_path / "back.xlsx",
        {first: find, second: {"found": "NO"}},
        {"1": {"found": "no"}, "2": {"found": "no"}},
        new,
    )
    for _ in range(2):
        contacts, evidence, _ = bring_back(back)
        assert [(row["status"], row["found"]) for row in contacts] == [
            ("confirmed", "yes"), ("unreviewed", "no"), ("unreviewed", None), ("unreviewed", None),
            ("confirmed", "yes"), ("confirmed", "yes"),
        ]  # fmt: skip
        assert [contacts[0][name] for name in ("device", "condition", "depth_cm")] == ["ПФМ-1", "=armed", 2.5]
        assert [(row["device"], row["event_type"]) for row in evidence["finds"]] == [
            (name, "field find") for name in ("ПФМ-1", "PMN-2", None)
        ]
        assert sql(tmp_path / "s.gpkg", "SELECT count(*) FROM reviews WHERE action = 'field'") == [(4,)]
    assert [row["geometry"].coords[0] for row in contacts[4:]] == [
        pytest.approx(CORNER + shift, abs=0.01) for shift in (10, 500.5)
    ]
    # A find inside an area outweighs the area's own "no".
    assert [[row["id"] for row in evidence[name]] for name in ("hazard_areas", "surveyed")] == [["1"], ["2"]]
    assert (
        evidence["surveyed"][0]["geometry"].symmetric_difference(read(pack / "pack.gpkg", "areas")[1]["geometry"]).area
        < 1e-9
    )
    assert bring_back(back, reject_not_found=True, who="me")[0][1]["status"] == "rejected"
    undo(tmp_path / "s.gpkg", "me")
    assert by_id(tmp_path / "s.gpkg")[second]["status"] == "unreviewed"


def test_the_geopackage_and_a_sheet_saved_as_csv_add_to_earlier_results(pack, tmp_path):
    first, second, third, _ = by_id(tmp_path / "s.gpkg")
    run_job("merge-contacts", {"survey": tmp_path / "s.gpkg", "contact": first, "other": second, "who": "me"})
    sql(pack / "pack.gpkg", "UPDATE contacts SET found = iif(fid = 1, 'no', 'yes'), depth_cm = 0 WHERE fid < 3")
    sql(pack / "pack.gpkg", "UPDATE areas SET found = 'yes' WHERE fid = 3")
    bring_back(pack / "pack.gpkg")
    (tmp_path / "day 2.csv").write_text(
        f"Результати\n\nContact_ID;Found;Depth_cm\n{third.lower()};Yes;1,5\n{first};no;\nZZZZ-1;no;\n"
    )
    contacts, evidence, result = bring_back(tmp_path / "day 2.csv", reject_not_found=True)
    assert [(row["contact_id"], row["status"], row["found"]) for row in contacts[:2]] == [
        (first, "confirmed", "yes"),
        (third, "confirmed", "yes"),
    ]
    assert ([row["depth_cm"] for row in evidence["finds"]], [row["id"] for row in evidence["hazard_areas"]]) == (
        [0, 1.5],
        ["3"],
    )
    assert result.warnings == ["NOT IN THE SURVEY: 1 contact (ZZZZ-1)."]


@pytest.mark.parametrize(
    ("values", "new", "cause"),
    [
        ({}, [], "Nothing is filled in"),
        ({"found": "maybe"}, [], "under found, write yes, no, .* not 'maybe'"),
        ({"device": "PFM-1"}, [], "under found, write yes"),
        ({"found": "yes", "depth_cm": "shallow"}, [], "depth of shallow"),
        ({"found": "yes", "depth_cm": -5}, [], "depth of -5"),
        ({"found": "yes", "contact_id": "ZZZZ-9"}, [], "right survey"),
        ({"found": "yes"}, [{"found": "yes"}], "needs a position"),
        ({"found": "yes"}, [{"found": "yes", "mgrs": "36UXV625855"}], "ten-digit MGRS"),
        ({"found": "yes"}, [{"found": "yes", "lon": 49.5, "lat": 35.2}], "km from the survey"),
        ({"found": "yes"}, [{"found": "yes", "mgrs": "36UXA6250085500"}], "km from the survey"),
        ({"found": "yes", "lon": None, "lat": None, "mgrs": "36UXV7200085000"}, [], "9 km from the survey"),
    ],
)
def test_unclear_results_are_refused_and_change_nothing(pack, tmp_path, values, new, cause):
    before = (tmp_path / "s.gpkg").read_bytes()
    with pytest.raises(InputError, match=cause):
        bring_back(filled_in(pack, tmp_path / "back.xlsx", {next(iter(by_id(tmp_path / "s.gpkg"))): values}, new=new))
    assert ((tmp_path / "s.gpkg").read_bytes() == before, (tmp_path / "r.gpkg").exists()) == (True, False)


def test_the_whole_loop_from_photos_to_a_retrained_risk_model(flight, tmp_path, monkeypatch):
    field, survey = flight[0], tmp_path / "s.gpkg"
    run_job("detect-photos", {"folder": flight[1] / "photos", "out": survey})
    mines = shapely.MultiPoint(field.on_grid(field.mines) + flight[2])
    real = [name for name, row in by_id(survey).items() if row["geometry"].distance(mines) < 0.5]
    decide(survey, real, "confirmed")
    decide(survey, set(by_id(survey)) - set(real), "rejected")
    run_job("draft-hazard-areas", {"survey": survey, "out": tmp_path / "a.gpkg"})
    pack, result = export(tmp_path, survey, tmp_path / "a.gpkg", stand_off=25, approved_by="the team leader")
    assert result.figures == {"contact_count": len(field.mines), "area_count": 1, "not_on_map": 0, "breach_count": 0}

    monkeypatch.setattr("minefields.ORIGIN", np.subtract(field.corner, 0.16))
    grid, events = province(tmp_path, label=lambda columns: np.where(np.arange(1600) == 820, -1, columns["label"]))
    run_job("add-features", {"grid": grid, "events": events, "out": tmp_path / "grid.gpkg"})
    back = filled_in(pack, tmp_path / "back.xlsx", {name: {"found": "yes", "device": "PFM-1"} for name in real})
    contacts, evidence, _ = bring_back(back, grid=tmp_path / "grid.gpkg")
    assert len(evidence["finds"]) == sum(row["found"] == "yes" for row in contacts) == len(field.mines)
    before, after = (np.nan_to_num(cells_of(tmp_path / name)["label"], nan=-1) for name in ("grid.gpkg", "r.gpkg"))
    assert (np.flatnonzero(before != after).tolist(), after[820]) == ([820], 1)

    models = []
    for cells in (tmp_path / "grid.gpkg", f"{tmp_path / 'r.gpkg'}|layername=cells"):
        options = {"grid": cells, "models": ["logistic"], "with_event_cells": True, "out": tmp_path / "model.json"}
        run_job("train-risk", options)
        run_job("predict-risk", {"grid": cells, "model": options["out"], "explain": 1600, "out": tmp_path / "risk.tif"})
        with rasterio.open(tmp_path / "risk.tif") as risk:
            models.append(next(risk.sample([field.corner]))[0])
    assert models[1] > models[0]
    run_job(
        "add-features", {"grid": grid, "events": f"{tmp_path / 'r.gpkg'}|layername=finds", "out": tmp_path / "g2.gpkg"}
    )


def test_a_find_away_from_its_contact_is_a_new_one_and_two_at_one_spot_stay_two(pack, tmp_path):
    first, second, *_ = by_id(tmp_path / "s.gpkg")
    decide(tmp_path / "s.gpkg", [second], "rejected")
    elsewhere = {"found": "yes", "lon": None, "lat": None, "mgrs": "36UXV6210085100"}
    stacked = [{"found": "yes", "mgrs": "36UXV6220085200", "device": device} for device in ("TM-62", "PMN-2", "PMN-2")]
    back = filled_in(pack, tmp_path / "back.xlsx", {second: elsewhere}, new=stacked)
    for _ in range(2):
        contacts, _, result = bring_back(back)
        assert [(row["status"], row["class"]) for row in contacts[1:2] + contacts[4:]] == [
            ("rejected", "PFM-1"), *(("confirmed", device) for device in (None, "TM-62", "PMN-2", "PMN-2")),
        ]  # fmt: skip
    assert result.warnings[0].startswith("NOT WHERE THE SURVEY HAS THEM")
    with pytest.raises(InputError, match="36UXV6210085100 is not at"):
        bring_back(filled_in(pack, tmp_path / "back.xlsx", {first: {"found": "yes", "mgrs": "36UXV6210085100"}}))


def test_area_ids_that_look_like_numbers_stay_apart(tmp_path):
    names = ["1.1", "1.10", *map(str, range(2, 13)), "7a"]
    squares = [shapely.box(*(CORNER + 100 * index), *(CORNER + 100 * index + 40)) for index in range(len(names))]
    pack = export(tmp_path, vector(tmp_path / "a.gpkg", squares, name=names))[0]
    back = filled_in(pack, tmp_path / "back.xlsx", areas={"1.1": {"found": "no"}})
    run_job("import-field-results", {"results": back, "out": tmp_path / "r.gpkg"})
    (row,) = read(tmp_path / "r.gpkg", "surveyed")
    assert (row["id"], len(row["geometry"].geoms)) == ("1.1", 1)


def test_a_merge_keeps_a_find_and_both_remarks(pack, tmp_path):
    first, second, *_ = by_id(tmp_path / "s.gpkg")
    decide(tmp_path / "s.gpkg", [first], "confirmed")
    answers = {first: {"found": "no", "remarks": "wet"}, second: {"found": "yes", "remarks": "left in place"}}
    bring_back(filled_in(pack, tmp_path / "back.xlsx", answers))
    run_job("merge-contacts", {"survey": tmp_path / "s.gpkg", "contact": first, "other": second, "who": "me"})
    merged = by_id(tmp_path / "s.gpkg")[second]
    assert (merged["found"], merged["remarks"]) == ("yes", "left in place; wet")


def test_what_was_dealt_with_leaves_the_next_pack_but_stays_on_record(pack, tmp_path):
    names = list(by_id(tmp_path / "s.gpkg"))

    def report(*rows):
        lines = ["Contacto;Encontrado;Artefacto;Profundidad (cm);Fecha;Equipo", *rows]
        (tmp_path / "parte.csv").write_text("\n".join(lines), encoding="cp1252")
        return bring_back(tmp_path / "parte.csv")

    monday = f"{names[0]};sí;TM-62;5 cm;46447;Equipo 2"
    report(monday)
    contacts, evidence, _ = report(
        f"{names[0]};Destruido;;;3 de marzo de 2027;Equipo 1",
        f"{names[1]};chatarra;clavo;;;",
        f"{names[2]};removed;;;;",
    )
    assert [(row["status"], row["class"]) for row in contacts] == [
        ("destroyed", "TM-62"), ("not_ordnance", "PFM-1"), ("removed", "PFM-1"), ("unreviewed", "PFM-1"),
    ]  # fmt: skip
    assert {row["id"]: row["outcome"] for row in evidence["finds"]} == {names[0]: "destroyed", names[2]: "removed"}
    later, _ = export(tmp_path, tmp_path / "s.gpkg", tmp_path / "r.gpkg")
    assert [row["contact_id"] for row in read(later / "pack.gpkg", "contacts")] == names[3:]
    first, *others = read(later / "pack.gpkg", "dealt_with")
    assert (first["outcome"], first["date"], first["team"], len(others)) == ("destroyed", "2027-03-03", "Equipo 1", 2)

    contacts, _, result = report(monday)
    assert (contacts[0]["status"], result.warnings[0][:10]) == ("destroyed", "OLDER THAN")
    assert report(f"{names[0]};sí;;;05.03.2027;")[0][0]["status"] == "confirmed"


def test_every_sheet_of_results_is_read_and_a_copied_row_counts_once(pack, tmp_path):
    first, second, *_ = by_id(tmp_path / "s.gpkg")
    header = ["contact_id", "found", "longitude", "latitude"]
    copied = [header, [first, "yes"], ["", "yes", *convert(CORNER + 30, 32636, WGS84)]]

    def book(**sheets):
        with xlsxwriter.Workbook(tmp_path / "b.xlsx") as made:
            for name, rows in sheets.items():
                page = made.add_worksheet(name)
                for line, row in enumerate(rows):
                    page.write_row(line, 0, row)
        return tmp_path / "b.xlsx"

    for sheets, cause in (
        ({"Monday": copied, "Tuesday": [header, [first, "no"]]}, "filled in twice"),
        ({"Monday": copied, "Tuesday": [["contact_id", "seen"], [second, "yes"]]}, "no column called found"),
    ):
        with pytest.raises(InputError, match=cause):
            bring_back(book(**sheets))
    contacts, *_ = bring_back(
        book(notes=[["From the office"], ["May"]], Monday=copied, copy=[*copied, [second, "yes"]])
    )
    assert [row["found"] for row in contacts] == ["yes", "yes", None, None, "yes"]


def test_an_areas_outcome_becomes_the_lands_status_and_a_sorted_sheet_gives_the_same_outline(pack, tmp_path):
    square = shapely.box(*(CORNER + (900, 0)), *(CORNER + (1000, 100)))
    run_job(
        "make-grid",
        {
            "area": vector(tmp_path / "land.gpkg", [square.buffer(200)]),
            "cell_size": 25,
            "hazard": [vector(tmp_path / "h.gpkg", [square.centroid])],
            "out": tmp_path / "g.gpkg",
        },
    )
    back = filled_in(pack, tmp_path / "back.xlsx", areas={"3": {"found": "yes", "outcome": "Cleared"}}, reverse=True)
    _, evidence, _ = bring_back(back, grid=tmp_path / "g.gpkg")
    (area,) = evidence["hazard_areas"]
    assert area["geometry"].symmetric_difference(read(pack / "pack.gpkg", "areas")[2]["geometry"]).area < 1e-9
    cells = cells_of(tmp_path / "r.gpkg")
    assert cells["land_stat"][cells["label"] == 1].tolist()[:1] == ["cleared"]


def test_the_next_pack_shows_what_teams_reported_and_names_a_confirmed_contact_that_was_deleted(pack, tmp_path):
    survey = tmp_path / "s.gpkg"
    first, deleted, merged, _ = by_id(survey)
    lon, lat = convert(CORNER + 10, 32636, WGS84).tolist()
    new = [{"found": "yes", "lon": lon, "lat": lat, "class": "PMN-2"}]
    bring_back(filled_in(pack, tmp_path / "back.xlsx", {first: {"found": "yes", "condition": "armed"}}, new=new))
    decide(survey, [deleted, merged], "confirmed")
    sql(survey, "UPDATE contacts SET error_m = 100")
    run_job("merge-contacts", {"survey": survey, "contact": first, "other": merged, "who": "analyst"})
    sql(survey, f"DELETE FROM contacts WHERE contact_id = '{deleted}'")
    again, result = export(tmp_path, survey)
    contacts = read(again / "pack.gpkg", "contacts")
    assert (contacts[0]["last_cond"], contacts[0]["condition"], contacts[-1]["class"]) == ("armed", None, "PMN-2")
    assert result.warnings[0].startswith(f"NOT ON THE MAP: 1 feature ({deleted})")
