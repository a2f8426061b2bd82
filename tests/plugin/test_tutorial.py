"""The commands of docs/tutorial.md, in their order. The first three are the demo."""

import contextlib
import csv
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyproj
import pytest
from PIL import Image

from desktop import ROOT
from holomine_engine import open_survey
from holomine_engine.jobs.cli import main as holomine
from packs import read

BLOCKS = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"), re.DOTALL)
SEARCH, REVIEW, PACK = (block.replace("\\\n", " ") for block in BLOCKS)
*EXPORT, PRINT = PACK.splitlines()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("manual")):
        demo = [sys.executable, ROOT / "tools/demo.py", "tutorial"]
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        printed = subprocess.run(demo, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
        assert re.findall("^holomine .*", printed.replace(os.sep, "/"), re.MULTILINE) == SEARCH.splitlines()
        exec(REVIEW, {})
        for command in EXPORT:
            assert holomine(shlex.split(command)[1:]) == 0
        return Path("tutorial").absolute()


def nearest_mines(folder, places):
    """For each longitude and latitude, the nearest mine's row and class, and the metres to it."""
    mines = list(csv.DictReader((folder / "truth.csv").read_text().splitlines()))
    for lon, lat in places:
        apart_m = [
            pyproj.Geod(ellps="WGS84").inv(lon, lat, float(mine["lon"]), float(mine["lat"]))[2] for mine in mines
        ]
        yield np.argmin(apart_m), mines[np.argmin(apart_m)]["class"], min(apart_m)


def test_the_best_contacts_of_the_demo_are_its_mines(folder):
    best = sorted(open_survey(folder / "survey.gpkg").contacts(), key=lambda contact: -contact.score)[:8]
    rows, classes, apart_m = zip(*nearest_mines(folder, [(each.lon, each.lat) for each in best]), strict=True)
    assert sorted(rows) == list(range(8))
    assert max(apart_m) < 0.4
    assert classes == tuple(contact.kind for contact in best)
    assert len(set(classes)) >= 3


def test_the_demos_map_shows_the_mosaic(folder):
    red, green, blue = np.array(Image.open(folder / "map.png"), int).T
    assert ((green > red) & (red > blue + 20)).mean() > 0.4


def test_the_tutorial_ends_with_printed_sheets_of_all_its_mines(folder, qgis):
    confirmed = [row for row in read(folder / "pack/pack.gpkg", "contacts") if row["status"] == "confirmed"]
    assert len({row for row, _, _ in nearest_mines(folder, [(each["lon"], each["lat"]) for each in confirmed])}) == 8
    _, _, algorithm, _, value = shlex.split(PRINT)
    name, pack = value.split("=")
    assert qgis.process(algorithm, {name: folder.parent / pack}).returncode == 0
    sheets = [qgis.prefix / "bin/pdftotext", folder / "pack/task-sheets-en.pdf", "-"]
    text = subprocess.run(sheets, capture_output=True, text=True, check=True).stdout
    assert all(f"{row['contact_id']}: {row['class']}" in text for row in confirmed)
