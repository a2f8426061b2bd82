"""Running a job again while another program has its output open."""

import os
from contextlib import ExitStack

import pytest
import rasterio
import shapely

from holding import refuse_while_open
from holomine_engine.errors import InputError
from holomine_engine.files import in_use
from holomine_engine.files.disk import write_whole
from holomine_engine.files.report import write_report
from holomine_engine.jobs.api import run_job
from holomine_engine.work.progress import Progress
from minefields import featured, table, train, vector
from reviews import CORNER, plain_survey


@pytest.fixture
def viewer(monkeypatch):
    """Another program, with `hold(path)` and `close()`. On Windows the system itself refuses, but for folders."""
    with ExitStack() as stack:
        held = []

        def hold(path):
            stack.enter_context(rasterio.open(path) if path.suffix == ".tif" else path.open("rb"))
            if os.name != "nt" or path.parent.name == "pack":  # Wine, unlike Windows, would rename its folder.
                held.append(path)
                stack.callback(held.clear)

        refuse_while_open(lambda: held, monkeypatch.setattr)
        monkeypatch.setattr(in_use, "WAIT_S", 0.3)
        stack.hold = hold
        yield stack


def risk_raster(folder):
    grid = featured(folder, side=24)
    models = [train(grid, models=[key], out=folder / f"{key}.json")[0] for key in ("distance", "logistic")]
    return "predict-risk", [{"grid": grid, "model": model} for model in models], "risk.tif", "risk-new-1.tif"


def workbook(folder):
    for count in (1, 2):
        plain_survey(folder / f"{count}.gpkg", [(0, 0), (50, 50)][:count])
    return "report-survey", [{"survey": folder / f"{count}.gpkg"} for count in (1, 2)], "a.xlsx", "a-new-1.xlsx"


def lines(folder):
    areas = [vector(folder / f"{side}.gpkg", [shapely.box(*CORNER, *CORNER + side)]) for side in (20, 30)]
    return "plan-flight", [{"area": area, "camera": "4000,3000,24"} for area in areas], "a.kml", "a-new-1.kml"


def pack(folder):
    hazards = table(folder / "h.csv", id=["H-1"], lon=[36.41], lat=[49.62], error_m=[10])
    values = [{"layers": [hazards], "stand_off": metres} for metres in (30, 60)]
    return "export-field-pack", values, "pack/pack.kml", "pack-new-1/pack.kml"


@pytest.mark.parametrize("make", [risk_raster, workbook, lines, pack])
def test_the_result_is_kept_beside_an_output_that_stays_open_and_replaces_one_that_is_closed(make, viewer, tmp_path):
    job, (first, second), name, kept = make(tmp_path)
    out = tmp_path / name.partition("/")[0]
    run_job(job, first | {"out": out})
    earlier = (tmp_path / name).read_bytes()
    viewer.hold(tmp_path / name)

    with pytest.raises(InputError, match=f"open in another program.*unchanged.*saved as {kept.partition('/')[0]}"):
        run_job(job, second | {"out": out})
    assert (tmp_path / name).read_bytes() == earlier != (tmp_path / kept).read_bytes()

    waits = []

    def close_when_asked(event):
        if "is_waiting" in event:
            waits.append((event["path"], event["is_waiting"]))
            viewer.close()

    run_job(job, second | {"out": out}, Progress(close_when_asked))
    assert waits == [(str(out), True), (str(out), False)]
    assert (tmp_path / name).read_bytes() != earlier
    assert not list(tmp_path.glob(".holomine-*-*"))


def test_a_report_that_a_person_is_editing_stays_as_it_is(viewer, tmp_path):
    page = tmp_path / "brief.html"
    page.write_text("My own words")
    viewer.hold(page)
    with pytest.raises(InputError, match=r"saved as brief-new-1\.html"):
        write_report(page, "The new brief")
    assert page.read_text() == "My own words"
    assert (tmp_path / "brief-new-1.html").read_text().startswith("The new brief")


def test_a_new_raster_does_not_keep_the_overviews_and_statistics_of_the_earlier_one(tmp_path):
    for name in ("a.tif", "a.tif.ovr", "a.tif.aux.xml", "a.qml"):
        (tmp_path / name).write_text("earlier")
    write_whole(tmp_path / "a.tif", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.tif": "new", "a.qml": "earlier"}
