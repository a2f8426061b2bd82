import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import rasterio

from minefields import cells_of, table
from scenes import label, locate, moved, photo, polygon_file, rows, sql


def found(survey):
    return sorted((row["source"], row["x_px"], row["y_px"], row["score"]) for row in rows(survey, "sightings"))


def test_real_mines_are_the_same_through_all_three_interfaces(qgis, data, tmp_path):
    site = data / "pfm1/2020-03-16"
    mined = [path.stem for path in sorted(site.glob("labels/*")) if path.read_text().startswith("1 ")][:12]
    (folder := tmp_path / "tiles").mkdir()
    for name in mined:
        shutil.copy(site / "images" / f"{name}.jpg", folder)
    command, process, toolbox = (tmp_path / f"{name}.gpkg" for name in ("command", "process", "toolbox"))
    subprocess.run([sys.executable, "-m", "holomine_engine", "detect-photos", folder, "--out", command], check=True)
    assert qgis.process("holomine:detect_photos", {"INPUT": folder, "OUTPUT": process}).returncode == 0
    qgis.drive("detect", parameters={"INPUT": folder, "OUTPUT": toolbox})
    assert found(command) == found(process) == found(toolbox)
    assert len({source for source, *_ in found(command)}) >= 9


def test_a_failed_job_fails_the_run_and_names_the_cause(qgis, tmp_path):
    done = qgis.process("holomine:detect_photos", {"INPUT": tmp_path, "OUTPUT": tmp_path / "s.gpkg"})
    assert done.returncode != 0
    assert "holds no readable photo" in done.stdout + done.stderr


def test_a_missing_engine_says_how_to_set_one(qgis, tmp_path):
    done = qgis.process(
        "holomine:detect_photos", {"INPUT": tmp_path, "OUTPUT": tmp_path / "s.gpkg"}, HOLOMINE_PYTHON=""
    )
    assert done.returncode != 0
    assert "Run HoloMine > Set up engine" in done.stdout + done.stderr


def test_the_engine_may_be_named_in_the_settings(qgis, tmp_path):
    profile = shutil.copytree(qgis.home, tmp_path / "home")
    with next(profile.rglob("QGIS3.ini")).open("a") as settings:
        settings.write(f"\n[holomine]\nengine_python={sys.prefix}\n")
    area = polygon_file(tmp_path / "area.geojson", [(0, 0), (50, 0), (50, 50), (0, 50)])
    parameters = {"INPUT": area, "CAMERA": "4000, 3000, 24", "OUTPUT": tmp_path / "lines.kml"}
    done = qgis.process("holomine:plan_flight", parameters, HOLOMINE_PYTHON="", QGIS_CUSTOM_CONFIG_PATH=profile)
    assert done.returncode == 0, done.stderr
    assert "<LineString>" in (tmp_path / "lines.kml").read_text()


def test_numbers_and_text_reach_the_engine_as_typed(qgis, tmp_path):
    photo(tmp_path / "a.jpg")
    label(tmp_path / "a.txt", [(400, 300)])
    parameters = {"INPUT": tmp_path, "LABELS": tmp_path, "CLASSES": "--é $(x)", "HEIGHT": 2.5}
    done = qgis.process("holomine:locate_boxes", {**parameters, "OUTPUT": tmp_path / "s.gpkg"})
    assert json.loads(done.stdout)["results"]["CONTACT_COUNT"] == 1
    assert rows(tmp_path / "s.gpkg", "contacts")[0]["class"] == "--é $(x)"
    assert rows(tmp_path / "s.gpkg", "coverage")[0]["height_m"] == 2.5


def test_the_shipped_model_draws_density_and_hull_of_the_contacts_not_rejected(qgis, tmp_path):
    photo(tmp_path / "a.jpg")
    label(tmp_path / "a.txt", [(100, 100), (400, 100), (100, 400), (700, 500)])
    survey, _ = locate(tmp_path)
    sql(survey, "UPDATE contacts SET status = 'rejected' WHERE lon = (SELECT max(lon) FROM contacts)")
    outputs = {"density": tmp_path / "d.tif", "hull": tmp_path / "h.gpkg"}
    done = qgis.process("holomine:contact_density", {"INPUT": survey, "RADIUS": 2, "PIXEL_SIZE": 0.1, **outputs})
    assert done.returncode == 0, done.stderr
    corner, *others = (row["geometry"] for row in rows(survey, "contacts") if row["status"] != "rejected")
    (hull,) = rows(outputs["hull"], None)
    assert hull["geometry"].area == pytest.approx(corner.distance(others[0]) * corner.distance(others[1]) / 2, rel=0.01)
    with rasterio.open(outputs["density"]) as density:
        values = density.read(1, masked=True)
        assert values[density.index(corner.x, corner.y)] == pytest.approx(values.max(), rel=0.02)
        assert values.count() * 0.1**2 == pytest.approx(3 * np.pi * 2**2, rel=0.1)


def test_several_layers_label_a_grid(qgis, tmp_path):
    area = polygon_file(tmp_path / "area.geojson", [(0, 0), (3000, 0), (3000, 3000), (0, 3000)])
    finds = [table(tmp_path / f"{n}.csv", lon=[moved(n, n)[0]], lat=[moved(n, n)[1]]) for n in (500, 2000)]
    parameters = {"INPUT": area, "HAZARD": finds, "SURVEYED": area, "OUTPUT": tmp_path / "g.gpkg"}
    done = qgis.process("holomine:make_grid", parameters)
    assert done.returncode == 0, done.stderr
    assert np.nansum(cells_of(tmp_path / "g.gpkg")["label"]) == 2
