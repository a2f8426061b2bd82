import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import shapely

from holomine_engine.errors import InputError
from holomine_engine.fieldpack.records import Hazard
from holomine_engine.fieldpack.stand_offs import StandOffs
from holomine_engine.jobs.api import run_job
from minefields import table, vector
from pack_safety import GEOD, try_pack
from packs import export, read
from reviews import CORNER, decide, plain_survey


def points(folder, stem, places, **columns):
    return vector(folder / f"{stem}.gpkg", shapely.points(CORNER + np.array(places)), **columns)


def box(folder, *bounds, **columns):
    return vector(folder / "box.gpkg", [shapely.box(*(np.tile(CORNER, 2) + bounds))], **columns)


@pytest.mark.parametrize("seed", range(2))
def test_no_point_or_leg_of_random_fields_lies_in_a_stand_off(seed):
    tally, _ = try_pack(seed, fields=5)
    assert {key: number for key, number in tally.items() if key.startswith("FAULT") and number} == {}
    assert min(tally["benchmark legs"], tally["drawn legs marked"], tally["drawn legs passed"]) > 0


@pytest.mark.parametrize("north_m", [27, -27])
def test_a_leg_that_passes_a_contact_inside_or_outside_its_area_fails_though_its_ends_are_clear(tmp_path, north_m):
    (name,) = plain_survey(tmp_path / "s.gpkg", [(75, north_m)])
    layers = (tmp_path / "s.gpkg", box(tmp_path, 0, 0, 149.9, 149.9, name=["Field"]))
    with pytest.raises(InputError, match=f"cannot be approved.* 1 leg of 1 area, such as Field from .* near {name}"):
        export(tmp_path, *layers, stand_off=25, approved_by="the leader")
    assert not (tmp_path / "pack").exists()

    pack, result = export(tmp_path, *layers, stand_off=25)
    assert (result.breach_count, result.warnings[0][:25]) == (1, "FAILS THE STAND-OFF CHECK")
    (breach,) = read(pack / "shapefiles/breaches.zip")
    (failing,) = (row for row in read(pack / "pack.gpkg", "turning_points") if row["check"])
    assert (breach["contact_id"], breach["point"], np.isnan(failing["bearing"])) == (name, failing["point"], True)
    edge, stop = read(pack / "pack.gpx", "tracks")
    assert (edge["geometry"].is_closed, stop["name"]) == (True, "STOP Field")
    assert stop["geometry"].hausdorff_distance(breach["geometry"]) < 1e-7
    assert export(tmp_path, *layers, stand_off=23.9, approved_by="the leader")[1].breach_count == 0


def test_each_class_has_its_own_stand_off_and_none_is_guessed_for_an_approved_pack(tmp_path):
    kinds = ["PFM-1", "ТМ 62", "TM-62M", None]
    hazards = points(tmp_path, "hazards", [(1000 * index, 0) for index in range(4)], **{"class": kinds})
    for rules in ([], ["TM-62=100"]):
        with pytest.raises(InputError, match="before your organisation has set its stand-off"):
            export(tmp_path, hazards, class_stand_off=rules, approved_by="the leader")
    rules = ["TM-62 = 100 m, PFM-1=12,5", "OZM-72=150"]
    pack, result = export(tmp_path, hazards, stand_off=30, class_stand_off=rules, approved_by="the leader")
    assert [row["standoff_m"] for row in read(pack / "shapefiles/contacts.zip")] == [12.5, 100, 100, 150]
    assert "<gpxx:Proximity>110.00<" in (pack / "pack.gpx").read_text()
    assert any("No contact is of the class OZM-72" in text for text in result.warnings)
    assert json.loads((pack / "pack.json").read_text())["class_stand_off_m"]["PFM-1"] == 12.5
    with pytest.raises(InputError, match="like TM-62=100"):
        export(tmp_path, hazards, class_stand_off=["TM-62: far"])


def test_a_misspelt_class_is_refused_and_a_family_has_the_stand_off_of_its_variant(tmp_path):
    hazards = points(tmp_path, "hazards", [(0, 0), (900, 0)], **{"class": ["TM-62", "Quiebrapatas"]})
    for rule, guess in (("TM-26=100", "TM-"), ("Quiebrapata's x=100", "Quiebrapatas"), ("0ZM-72=30", "OZM-72")):
        with pytest.raises(InputError, match=f"not a known class.+Did you mean {guess}"):
            export(tmp_path, hazards, class_stand_off=[rule])
    with pytest.raises(InputError, match="'TM-26' is not a known class"):
        run_job("draft-hazard-areas", {"survey": hazards, "class_stand_off": "TM-26=90", "out": tmp_path / "a.gpkg"})
    pack = export(tmp_path, hazards, class_stand_off=["TM-62M=100", "quiebrapatas=40", "ПМН-2=60"])[0]
    assert [row["standoff_m"] for row in read(pack / "pack.gpkg", "contacts")] == [100, 40]


def test_a_leg_comes_from_a_control_point_that_has_a_clear_way_or_is_not_given(tmp_path):
    hazards = points(tmp_path, "hazards", [(20, -100), (20, 20)], error_m=[40, 1])
    area = box(tmp_path, 0, 0, 40, 40)
    gates = points(tmp_path, "gates", [(20, -200), (-300, 20)], name=["near", "far"])
    pack = export(tmp_path, hazards, area, control_points=gates, stand_off=10)[0]
    assert [row["point"] for row in read(pack / "pack.gpkg", "turning_points") if row["edge"] == "benchmark"] == ["far"]
    assert [row["control"] for row in read(pack / "pack.gpkg", "contacts")] == ["near", None]

    pack, result = export(tmp_path, hazards, area, control_points=points(tmp_path, "gate", [(20, -200)]), stand_off=10)
    assert {row["edge"] for row in read(pack / "pack.gpkg", "turning_points")} == {"outer"}
    assert result.warnings[0].startswith("No leg is given to 1 area")


def test_drafts_for_a_smaller_stand_off_are_not_approved_with_or_without_their_survey(tmp_path):
    decide(tmp_path / "s.gpkg", plain_survey(tmp_path / "s.gpkg", [(0, 0)]), "confirmed")
    run_job("draft-hazard-areas", {"survey": tmp_path / "s.gpkg", "out": tmp_path / "a.gpkg"})
    for layers, cause in ((["s.gpkg", "a.gpkg"], "8 legs"), (["a.gpkg"], "drafted for a smaller stand-off")):
        with pytest.raises(InputError, match=cause):
            export(tmp_path, *(tmp_path / name for name in layers), stand_off=50, approved_by="the leader")
    assert export(tmp_path, tmp_path / "a.gpkg", stand_off=25, approved_by="the leader")[1].area_count == 1
    with pytest.raises(InputError, match="whose contacts are not in the pack"):
        export(tmp_path, tmp_path / "a.gpkg", control_points=points(tmp_path, "gate", [(2, 2)]))


def test_gpx_is_split_to_fit_a_hand_held_unit_and_each_part_knows_its_neighbours(tmp_path):
    lon = 36 + 0.0002 * np.arange(1100)
    pack = export(tmp_path, table(tmp_path / "h.csv", id=range(1100), lon=lon.round(4), lat=[49.5] * 1100))[0]
    parts = [read(path, "waypoints") for path in sorted(pack.glob("*.gpx"))]
    assert ([len(part) <= 1000 for part in parts], (pack / "pack.gpx").exists()) == ([True, True], False)
    west, east = ({int(row["name"][4:]) for row in part} for part in parts)
    assert (west | east, {549, 550} <= west & east) == (set(range(1100)), True)
    assert "pack-2-of-2.gpx holds the ground from 37U" in (pack / "README.txt").read_text()


def rectangles(folder, stem, bounds, **columns):
    return vector(folder / f"{stem}.gpkg", shapely.box(*(np.tile(CORNER, 2) + bounds).T), **columns)


def stopped_m(pack):
    """By area, how long its legs without a bearing are."""
    lengths_m = Counter()
    stops = {(row["area_id"], row["point"]) for row in read(pack / "pack.gpkg", "turning_points") if row["check"]}
    for row in read(pack / "pack.gpkg", "breaches"):
        assert (row["area_id"], row["point"]) in stops
        lengths_m[row["area_id"]] += GEOD.geometry_length(row["geometry"])
    return {name: round(length_m) for name, length_m in lengths_m.items()}


@pytest.mark.parametrize(
    ("status", "bounds", "expected_m"),
    [
        ("CHA", (30, 10, 60, 20), {"task": 40, "other": 70}),  # It overlaps one side.
        (None, (-5, -5, 44, 44), {"task": 160}),  # It holds the task.
        ("SHA", (40, 0, 80, 40), {"task": 40, "other": 40}),  # They share a side.
        ("CHA", (43, 0, 80, 40), {}),
        ("CHA", (0, 0, 40, 40), {}),  # It is the same ground.
        ("cleared", (30, 10, 60, 20), {"other": 70}),
    ],
)
def test_a_leg_in_another_hazardous_area_is_marked_stop_and_bars_approval(tmp_path, status, bounds, expected_m):
    areas = rectangles(tmp_path, "a", [(0, 0, 40, 40), bounds], name=["task", "other"], status=["CHA", status])
    if expected_m:
        with pytest.raises(InputError, match=r"cannot be approved.+enter another hazardous area"):
            export(tmp_path, areas, stand_off=25, approved_by="the leader")
    pack, result = export(tmp_path, areas, stand_off=25, approved_by=None if expected_m else "the leader")
    assert (stopped_m(pack), len(result.warnings)) == (expected_m, bool(expected_m))
    assert result.breach_count == len(read(pack / "pack.gpkg", "breaches"))
    stops = {row["name"].split("_")[0] for row in read(pack / "pack.gpx", "tracks") if "STOP" in row["name"]}
    assert stops == {f"STOP {name}" for name in expected_m}


def test_a_route_is_cut_where_it_crosses_a_hazardous_area_or_a_stand_off(tmp_path):
    route = rectangles(tmp_path, "routes", [(0, 0, 1000, 100)], from_rank=[1], exp_mined=[0.1])
    hazard = points(tmp_path, "hazard", [(500, 50)], error_m=[5])
    pack, result = export(tmp_path, route, box(tmp_path, 200, -50, 300, 150), hazard, stand_off=25)
    (row,) = read(pack / "shapefiles/routes.zip")
    assert abs(GEOD.geometry_area_perimeter(row["geometry"])[0]) == pytest.approx(90_000 - np.pi * 30**2, rel=0.001)
    assert "cut out of 1 route" in result.warnings[0]


def test_nothing_leads_into_a_recorded_minefield_that_the_draft_did_not_know(tmp_path):
    hazard = points(tmp_path, "hazard", [(0, 0)])
    gates = points(tmp_path, "gates", [(-200, 0), (0, 400)], name=["west", "north"])
    run_job("draft-hazard-areas", {"survey": hazard, "control_points": gates, "out": tmp_path / "a.gpkg"})
    layers = (hazard, tmp_path / "a.gpkg", box(tmp_path, -250, -50, -150, 50, name=["Old"], status=["CHA"]))
    with pytest.raises(InputError, match=r"cannot be approved.+control point west lies inside the area Old"):
        export(tmp_path, *layers, control_points=gates, stand_off=25, approved_by="the leader")
    pack = export(tmp_path, *layers, control_points=gates, stand_off=25)[0]
    draft = read(pack / "pack.gpkg", "areas")[0]
    north = read(pack / "pack.gpkg", "control_points")[1]
    assert (draft["bm_source"], draft["benchmark"]) == ("Control point north", north["mgrs"])
    assert read(pack / "pack.gpkg", "contacts")[0]["control"] is None
    assert read(export(tmp_path, *layers)[0] / "pack.gpkg", "areas")[0]["benchmark"] is None


def test_a_disputed_contact_has_the_widest_stand_off():
    agreed = Hazard(name="a", lon=0, lat=0, error_m=3, is_confirmed=True, kind="PMN-2")
    stand_offs = StandOffs(25, {"OZM-72": 150})
    assert stand_offs.of([agreed, replace(agreed, is_disputed=True)]).tolist() == [25, 150]
