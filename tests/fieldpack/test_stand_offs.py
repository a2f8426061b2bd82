import json

import numpy as np
import pytest
import shapely

from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from minefields import table, vector
from pack_safety import try_pack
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
