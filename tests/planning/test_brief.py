import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from html import unescape

import numpy as np
import pytest
import rasterio
import shapely

import holomine_engine as holomine
from holomine_engine.errors import InputError
from holomine_engine.geometry.geodesy import convert_shape
from holomine_engine.language import speaking
from minefields import cells_of, table, vector
from scenes import raster_file, rows

WEST, NORTH = 480_000, 5_400_000
NAMES = ["Ізюм <b>&", "#Río $Claro* @x"]


def table_rows(page):
    return [
        list(map(unescape, re.findall("<td.*?>(.*?)</td>", row))) for row in re.findall('<tr id="row.*?</tr>', page)
    ]


def planned(folder, cell_m, peaks):
    """A plan of one cell at each peak, in a west and an east municipality."""
    risk = np.full((1, 40, 40), 0.01, np.float32)
    risk[0, *np.transpose(peaks)] = np.linspace(0.9, 0.8, len(peaks))
    placing = rasterio.Affine(cell_m, 0, WEST, 0, -cell_m, NORTH)
    halves = [shapely.box(WEST + 20 * x * cell_m, 0, WEST + 20 * (x + 1) * cell_m, 6e6) for x in (0, 1)]
    holomine.plan_clearance(
        raster_file(folder / "r.tif", risk, placing, "EPSG:32636"),
        budget=len(peaks) * cell_m**2 / 1000,
        unit="team-days",
        survey_cost=1000,
        districts=vector(folder / "d.gpkg", halves, name=NAMES),
        out=folder / "p.gpkg",
    )
    return folder / "p.gpkg"


@pytest.mark.parametrize("kind", ["fine raster", "coarse raster", "polygon", "points"])
def test_people_nearby_are_those_within_a_kilometre_and_count_once_in_the_total(tmp_path, kind):
    plan = planned(tmp_path, 1000, [(10, 10), (30, 30), (30, 32)])
    whole = shapely.box(WEST, NORTH - 40_000, WEST + 40_000, NORTH)
    if kind == "polygon":
        people = vector(tmp_path / "people.gpkg", [convert_shape(whole, 32636, 4326)], "EPSG:4326", pop_2020=[16_000])
    elif kind == "points":
        x, y = np.mgrid[50:40_000:100, 50:40_000:100].reshape(2, -1)
        near = (abs(x - y) < 7000) & (abs(abs(x - 20_500) - 10_500) < 4000)
        people = vector(tmp_path / "people.gpkg", shapely.points(WEST + x, NORTH - y)[near], People=[0.1] * near.sum())
    else:
        side = 50 if kind == "fine raster" else 4000
        counts = np.full((1, 40_000 // side, 40_000 // side), 10 * side**2 / 1e6, np.float32)
        people = raster_file(tmp_path / "people.tif", counts, rasterio.Affine(side, 0, WEST, 0, -side, NORTH), 32636)
    result = holomine.write_brief(plan, population=people, out=tmp_path / "b.html")
    zones = [row["geometry"].buffer(1000) for row in rows(plan, "clusters")]
    assert result.people == pytest.approx(10 * shapely.union_all(zones).area / 1e6, rel=0.02)
    counted = [float(row[5]) for row in table_rows((tmp_path / "b.html").read_text())]
    assert counted == pytest.approx([10 * (5 + np.pi)] * 3, abs=2)


def test_the_page_and_the_pdf_tell_the_same_with_names_as_text_and_need_no_network(tmp_path):
    result = holomine.write_brief(planned(tmp_path, 1000, [(10, 10), (30, 30)]), title="<i>A", out=tmp_path / "b.html")
    page = (tmp_path / "b.html").read_text()
    assert [row[:6] for row in table_rows(page)] == [
        ["1", "Survey", NAMES[0], "1", "1,000", "0.9 of 1"],
        ["2", "Survey", NAMES[1], "1", "1,000", "0.8 of 1"],
    ]
    assert "<b>&" not in page
    assert "<i>A" not in page
    assert re.findall(r"src=|href=|url\(|fetch|import", page) == []
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    printed = subprocess.run(["pdftotext", "-layout", result.pdf, "-"], capture_output=True, text=True).stdout
    assert all(text in printed for text in (*NAMES, "<i>A", "2,000 team-days", "What was left out", "1,598"))


def test_a_cluster_of_one_small_cell_is_drawn_as_a_square_of_500_m(tmp_path):
    holomine.write_brief(planned(tmp_path, 10, [(1, 1)]), out=tmp_path / "b.html")
    (outline,) = re.findall(r'd="M([^"]*)z"[^>]*id="shape-0"', (tmp_path / "b.html").read_text())
    corners_m = 10 * np.array(outline.split(), int).reshape(-1, 2)
    assert (shapely.Polygon(corners_m).area >= 500**2, (corners_m % 500).any()) == (True, False)


def test_a_brief_gives_reasons_and_what_waits_but_no_distance_or_coordinate(province, tmp_path):
    holomine.plan_clearance(province.risk, budget=6, out=tmp_path / "p.gpkg")
    holomine.write_brief(tmp_path / "p.gpkg", out=tmp_path / "b.html")
    page = (tmp_path / "b.html").read_text()
    reasons = {row[1]: row[-1] for row in table_rows(page)}
    assert "Records confirm a hazard" in reasons["Clearance"]
    assert "events were recorded nearby" in reasons["Survey"]
    assert "The budget for clearance does not reach them" in page
    words = re.sub("<[^>]*>", " ", page[page.index("<p ") : page.index("<script")])
    assert re.findall(r"away|\b(?:36|49)\.\d\d|\d{6}", words) == []


def test_excluded_hazards_are_told_as_hazards_and_a_deleted_cluster_is_owned_up_to(province, tmp_path):
    cells = cells_of(province.grid)
    hazards = shapely.centroid(cells["shape"][cells["land_stat"] == "confirmed"])
    plan = tmp_path / "p.gpkg"
    holomine.plan_clearance(
        province.risk, budget=6, exclude=vector(tmp_path / "x.gpkg", hazards, "EPSG:32637"), out=plan
    )
    assert holomine.write_brief(plan, out=tmp_path / "b.html").warnings == []
    page = (tmp_path / "b.html").read_text()
    assert f"does not reach {len(hazards) / 4:g} km² of land with recorded hazards" in page
    assert ("Excluded hazards" in page, "changed by hand" in page) == (True, False)
    with closing(sqlite3.connect(plan)) as database, database:
        database.execute("DELETE FROM clusters WHERE rank = 1")
    assert "changed by hand" in holomine.write_brief(plan, out=tmp_path / "b.html").warnings[0]
    assert "changed by hand" in (tmp_path / "b.html").read_text()


def test_a_layer_that_is_no_plan_or_has_no_people_is_refused(province, tmp_path):
    with pytest.raises(InputError, match="holds no clusters"):
        holomine.write_brief(province.grid, out=tmp_path / "b.html")
    villages = table(tmp_path / "v.csv", lon=[32.8], lat=[48.7], size=[5])
    with pytest.raises(InputError, match="Name the field"):
        holomine.write_brief(planned(tmp_path, 1000, [(1, 1)]), population=villages, out=tmp_path / "b.html")


def test_the_brief_is_written_in_the_language_chosen(tmp_path):
    with speaking("uk"):
        plan = planned(tmp_path, 1000, [(10, 10), (30, 30)])
    holomine.write_brief(plan, language="uk", out=tmp_path / "b.html")
    page = (tmp_path / "b.html").read_text(encoding="utf-8")
    words = unescape(re.sub("<[^>]*>", " ", re.sub("<(style|script)>.*?</\\1>", "", page, flags=re.DOTALL)))
    assert set(re.findall("[A-Za-z]{3,}", words)) == {"HoloMine", "Claro"}
    assert ('lang="uk"' in page, "у 2 кластерах" in words, "мовною моделлю" in words) == (True, True, True)
    holomine.write_brief(plan, out=tmp_path / "english.html")
    assert "in the language in which the plan was made" in (tmp_path / "english.html").read_text(encoding="utf-8")
