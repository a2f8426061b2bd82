"""Folders and files whose names mean something to a library: to a web address, a pattern or a query."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
import shapely

from desktop import AWKWARD, ROOT
from holomine_engine.files.disk import walk
from holomine_engine.files.layers import read_layer
from holomine_engine.jobs.api import run_job
from minefields import vector
from packs import read
from reviews import CORNER, plain_survey
from scenes import rows


@pytest.fixture(params=["disk", "network share"])
def folder(request, tmp_path, monkeypatch):
    if request.param == "disk":
        parent = tmp_path / "disk"
    elif share := os.environ.get("HOLOMINE_TEST_SHARE"):
        parent = Path(tempfile.mkdtemp(dir=share))
    else:
        pytest.skip("HOLOMINE_TEST_SHARE names no Windows share; `make test-windows` makes one")
    (tmp_path / "working").mkdir()
    monkeypatch.chdir(tmp_path / "working")
    (parent / AWKWARD).mkdir(parents=True)
    yield parent / AWKWARD
    assert not list((tmp_path / "working").iterdir())  # A path that was cut short would lead here.
    assert [path.name for path in parent.iterdir()] == [AWKWARD]


def test_photos_become_a_mosaic_and_a_pack(flight, folder, tmp_path):
    shutil.copytree(flight[1] / "photos", folder / AWKWARD)
    square = shapely.box(*flight[0].on_grid([0, 0]), *flight[0].on_grid([8, 8]))
    shutil.copy(vector(tmp_path / "area.gpkg", [square], f"EPSG:{flight[0].epsg}"), folder / f"{AWKWARD} area.gpkg")
    survey, mosaic = folder / f"{AWKWARD}.gpkg", folder / f"{AWKWARD}.tif"
    run_job("detect-photos", {"folder": folder / AWKWARD, "boundary": folder / f"{AWKWARD} area.gpkg", "out": survey})
    run_job("mosaic-photos", {"survey": survey, "out": mosaic})
    run_job("detect-raster", {"raster": mosaic, "out": folder / "from the mosaic.gpkg"})
    run_job("export-field-pack", {"layers": [survey], "out": folder / "pack"})
    contacts = len(rows(survey, "contacts"))
    assert contacts >= len(flight[0].mines)
    assert rows(folder / "from the mosaic.gpkg", "coverage")
    assert len(read(folder / "pack/pack.gpkg", "contacts")) == contacts
    assert len(read_layer(folder / "pack/shapefiles/contacts.zip").columns["contact_id"]) == contacts


def test_a_script_can_still_name_a_file_in_a_zip_to_pyogrio(tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.write(vector(tmp_path / "a.geojson", [shapely.Point(CORNER)], name=["Gate"]), "a.geojson")
    assert len(read(f"{tmp_path / 'data.zip'}!a.geojson")) == 1


@pytest.mark.parametrize(("stream", "name"), [("stdout", "s.gpkg"), ("stderr", "Поле.gpkg")])
def test_redirected_output_is_utf_8(tmp_path, stream, name):
    plain_survey(tmp_path / "s.gpkg", [(0, 0)])
    plain_survey(tmp_path / "s.gpkg", [(50, 50)], flight="Поле")
    command = [sys.executable, ROOT / "run_engine.py", "remove-flight", name, "--flight=Поле"]
    western = os.environ | {"PYTHONUTF8": "0", "PYTHONIOENCODING": "cp1252"}  # As on Windows.
    done = subprocess.run(command, cwd=tmp_path, env=western, capture_output=True)
    assert "Поле" in getattr(done, stream).decode("utf-8")
    assert done.returncode == (stream == "stderr")


def test_what_windows_leaves_on_a_disk_is_not_input(tmp_path):
    left = ("$RECYCLE.BIN/S-1-5/$R1.JPG", "System Volume Information/Guid", "DCIM/Thumbs.db", "desktop.ini", "~$a.xlsx")
    for name in (*left, "DCIM/1.JPG"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert walk(tmp_path) == [tmp_path / "DCIM/1.JPG"]


def test_a_flight_whose_photos_are_on_two_drives_keeps_them_all(flight, folder, tmp_path):
    """As when most of them have been moved from the camera's card."""
    card = shutil.copytree(flight[1] / "photos", folder / "card")
    values = {"no_align": True, "out": tmp_path / "s.gpkg"}
    run_job("detect-photos", {"folder": card, **values})
    (tmp_path / "moved").mkdir()
    for path in sorted(card.iterdir())[1:]:
        shutil.move(path, tmp_path / "moved")
    run_job("detect-photos", {"folder": tmp_path / "moved", **values})
    sources = [row["source"] for row in rows(tmp_path / "s.gpkg", "coverage")]
    assert [(tmp_path / "moved" / source).is_file() for source in sources] == [True] * 6
