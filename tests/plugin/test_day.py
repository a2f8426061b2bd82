import re
import subprocess
import unicodedata
from pathlib import Path

import pytest
import shapely

from holomine_engine import locate_boxes, open_survey
from inspecting import controls_from
from minefields import vector
from scenes import rows, sql


def text_of(qgis, pdf):
    pages = subprocess.run(
        [qgis.prefix / "bin/pdftotext", "-layout", pdf, "-"], capture_output=True, text=True, check=True
    ).stdout
    return [re.sub(r"\s+", " ", unicodedata.normalize("NFKC", page)) for page in pages.split("\f")[:-1]]


def test_a_whole_day_from_the_plan_to_the_report(qgis, flight, tmp_path):
    field, folder, shift = flight
    task = shapely.box(*field.on_grid(shift + (1, 1)), *field.on_grid(shift + (11, 7)))
    boundary = vector(tmp_path / "task.gpkg", [task], f"EPSG:{field.epsg}")
    locate_boxes(folder / "photos", labels=folder / "labels", out=tmp_path / "boxes.gpkg")
    seen = qgis.drive(
        "day_scenarios.whole_day",
        photos=folder / "photos",
        boundary=boundary,
        control=controls_from(tmp_path / "boxes.gpkg"),
        folder=tmp_path,
        languages=["en", "uk"],
        screens=1,
    )
    survey = Path(seen["survey"])
    assert "1 mission for a DJI M3E" in seen["plan"]
    assert seen["mosaic"] == str(tmp_path / "task-survey-mosaic.tif")
    assert seen["layers"] == ["Contacts", "Sightings", "Inspected ground", "Gaps", "Coverage", "Mosaic"]

    assert (seen["full_screen"], seen["scale"], seen["corner"], seen["closed"]) == (True, 1, [0, 0], True)
    assert (seen["after_two_keys"], seen["after_a_skip"], seen["after_undo"]) == (1, 2, [1, 2])
    assert "First type your name" in seen["without_a_name"]
    assert sql(survey, "SELECT who, count(*) FROM inspected_ground GROUP BY who") == [("Аналітик", 2)]
    (added,) = (contact for contact in open_survey(survey).contacts() if contact.kind == "unknown")
    (box,) = (each for each in added.sightings if each.source == seen["clicked"][0])
    assert [box.x_px, box.y_px] == pytest.approx(seen["clicked"][1:], abs=1.5)
    inspected = shapely.union_all([row["geometry"] for row in rows(survey, "inspected_ground")])
    assert inspected.distance(shapely.Point(added.position)) < 1
    percent = 100 * (inspected & task).area / task.area
    assert float(re.search(r"by eye: .*?\(([\d.]+)%", seen["overview"])[1]) == pytest.approx(percent, abs=0.11)

    english, ukrainian = (text_of(qgis, report["OUTPUT"]) for report in seen["reports"])
    assert all("Approved by Dana" in page and "not known to be safe" in page for page in english)
    assert all("ЧЕРНЕТКА" in page for page in ukrainian)
    assert "Survey report: <b>Поле</b> 7" in english[0] and "Images taken 2026-05-04" in english[0]
    assert float(re.search(r"Inspected by eye .*?\(([\d.]+)", english[0])[1]) == pytest.approx(percent, abs=0.2)
    assert re.search(r"-T1 confirmed .* Direct. Ordnance: 3", english[2]) and "Аналітик" in english[2]
    assert added.contact_id in english[-1] and Path(seen["reports"][0]["TABLE"]).is_file()
