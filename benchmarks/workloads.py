"""Made-up inputs of a chosen size for every job. The benchmark times them, and the tests watch and spoil them."""

import json
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from holomine_engine import open_survey
from holomine_engine.holograms.dataset import FusedSet
from holomine_engine.holograms.sample import rough_ground
from holomine_engine.photos.simulation.flight import Drone, fly, make_field
from holomine_engine.sample.province import write_province
from minefields import table, vector
from radar import hologram, import_arrays, write_logs
from reviews import CORNER, by_id, decide, plain_survey
from scenes import raster_file


@dataclass(frozen=True)
class Workload:
    job: str
    size: str
    values: dict[str, Any]
    out: str | None = None  # The main output's name. Later workloads read it from the folder.


def _photos(folder: Path, times: float) -> Iterator[Workload]:
    rng, count, side = np.random.default_rng(3), round(20 * times), round(4000 * times**0.5)
    field, across = make_field((8, 8), 0.004, 8, rng, clutter_per_m2=0.2), math.isqrt(count)
    places = [divmod(number, across) for number in range(count)]
    stations = [(2.9 + 3 * (across - 1 - step if line % 2 else step), 2.2 + 2 * line, 0.0) for line, step in places]
    fly(field, Drone((1600, 1200), height_m=4, own_gps_m=0.2), stations, folder / "flight", rng)
    task = shapely.box(*field.on_grid(np.zeros(2)), *field.on_grid(np.full(2, 100 * times**0.5)))
    area = vector(folder / "area.gpkg", [task], f"EPSG:{field.epsg}")
    photos, size = folder / "flight/photos", f"{count} photos of 2 MP"
    yield Workload("plan-flight", f"{times:g} ha", {"area": area, "photo": photos / "SIM_0001.JPG"}, "lines.kml")
    yield Workload("detect-photos", size, {"folder": photos, "boundary": area}, "photos.gpkg")
    yield Workload("locate-boxes", size, {"folder": photos, "labels": folder / "flight/labels"}, "boxes.gpkg")
    picture = np.pad(field.picture, [(0, max(0, side - 2000))] * 2 + [(0, 0)], "reflect")[:side, :side]
    west, north = field.on_grid(np.zeros(2))
    placing = rasterio.Affine(0.004, 0, west, 0, -0.004, north)
    ortho = raster_file(folder / "ortho.tif", picture.transpose(2, 0, 1), placing, f"EPSG:{field.epsg}", tiled=True)
    yield Workload("detect-raster", f"{side**2 / 1e6:.0f} MP", {"raster": ortho}, "raster.gpkg")

    survey = folder / "photos.gpkg"
    names, photo = list(by_id(survey)), {"survey": survey, "source": "SIM_0001.JPG"}
    decide(survey, names, "confirmed")
    yield Workload("mosaic-photos", size, {"survey": survey}, "photos-mosaic.tif")
    yield Workload("plan-eye-search", size, {"survey": survey}, "screens.json")
    yield Workload("report-survey", size, {"survey": survey, "areas": area}, "report.xlsx")
    yield Workload("drape-photo", "1 photo", photo, "draped.tif")
    yield Workload("show-source", "1 photo", photo, "shown.jpg")
    yield Workload("show-views", "1 contact", {"survey": survey, "contact": names[-1]}, "views.json")
    yield Workload("export-training-set", f"{len(names)} contacts", {"survey": survey}, "reviewed")
    yield Workload("add-contact", "1 contact", {**photo, "x": 90, "y": 90, "class_name": "PFM-1", "who": "script"})
    count = round(30 * times)
    yield Workload("simulate-photos", f"{count} images", {"count": count, "ground": folder / "reviewed"}, "renders")
    yield Workload("evaluate-detector", f"{count} images", {"data": folder / "renders"}, "test.html")
    training = {"data": folder / "reviewed", "extra_data": folder / "renders", "steps": math.ceil(5 * times)}
    yield Workload("train-detector", f"{training['steps']} steps", training, "model.onnx")


def _sonar(folder: Path, times: float) -> Iterator[Workload]:
    metres = max(20, round(60 * times))
    size, records = f"2 lines of {metres} m", {"records": folder / "lines"}
    yield Workload("simulate-sonar", size, {"survey": True, "line_length": metres}, "lines")
    yield Workload("mosaic-sonar", size, records, "mosaic.tif")
    yield Workload("detect-sonar", size, records, "sonar.gpkg")
    survey = folder / "sonar.gpkg"
    contact = {"survey": survey, "contact": next(iter(by_id(survey)))}
    yield Workload("show-waterfall", "1 contact", contact, "waterfall.json")
    yield Workload("measure-shadow", "1 contact", {**contact, "ping": 50, "start": 10, "end": 11, "who": "script"})
    yield Workload("correct-bottom", "1 line", {**contact, "points": "10 3.9; 60 3.9"})


def _holograms(folder: Path, times: float) -> Iterator[Workload]:
    rng, count, shape, arrays = np.random.default_rng(0), round(40 * times), (30, 36), {}
    for number in range(count):
        write_logs(folder / "logs" / f"scan_{number}", seed=number)
    places = {"lon": 36 + 1e-5 * np.arange(count), "lat": [49.0] * count, "heading": [0] * count}
    positions = table(folder / "positions.csv", scan=[f"scan_{number}" for number in range(count)], **places)
    yield Workload("import-scans", f"{count} scans", {"folder": folder / "logs", "positions": positions}, "scans")
    yield Workload("focus-holograms", f"{count} scans", {"scans": folder / "scans"}, "stacks")
    for (number, depth_m), heading in product({1: 0.03, 2: 0.035, 3: 0.04, 8: 0.09, 9: 0.1, 11: 0.12}.items(), "ABC"):
        echo = 0.15 * hologram(shape, point=(0.07, 0.08, depth_m), permittivity=4)
        arrays[f"in_bas_{number:02}_{heading}"] = 1500 * (rough_ground(rng, 0.001, shape) + echo)
    for patch, heading in product(range(1, 7), (25, 115, 205, 295)):
        arrays[f"{patch}_{heading}"] = 2000j * rough_ground(rng, 0.02, shape)
    import_arrays(folder / "library", arrays)
    library, steps = {"scans": folder / "library/scans"}, math.ceil(2 * times)
    yield Workload("fuse-holograms", f"{count} samples", {**library, "count": count, "write": "2d"}, "fused")
    answers = [sample.prediction("mine", box=[5, 5, 20, 20], mask=sample.mask) for sample in FusedSet(folder / "fused")]
    (folder / "answers.json").write_text(json.dumps(answers))
    scoring = {"data": folder / "fused", "predictions": folder / "answers.json", "split": "object"}
    yield Workload("score-holograms", f"{count} samples", scoring, "benchmark.html")
    depths = {"scan": list(arrays)[:18:3], "object": list("abcdef"), "depth_cm": [3, 3.5, 4, 9, 10, 12]}
    lane = {**library, "depths": table(folder / "known.csv", **depths), "permittivity": 4}
    yield Workload("calibrate-depths", "6 scans", lane, "lane.json")
    yield Workload("train-holograms", f"{steps} steps", {**library, "steps": steps, "baseline_steps": 0}, "radar.onnx")
    yield Workload(
        "classify-holograms",
        f"{count} scans",
        {"scans": folder / "scans", "model": folder / "radar.onnx"},
        "radar.gpkg",
    )


def _risk(folder: Path, times: float) -> Iterator[Workload]:
    write_province(folder / "province.gpkg", (36.4, 49.6), np.random.default_rng(2))
    layer = {
        name: f"{folder / 'province.gpkg'}|layername={name}"
        for name in ("districts", "finds", "surveyed", "events", "front")
    }
    size, grid = f"{6400 * times:,.0f} cells", {"grid": folder / "features.gpkg"}
    cells = {"area": layer["districts"], "district_field": "name", "cell_size": 250 / times**0.5}
    yield Workload(
        "make-grid", size, {**cells, "hazard": [layer["finds"]], "surveyed": [layer["surveyed"]]}, "grid.gpkg"
    )
    features = {"grid": folder / "grid.gpkg", "events": [layer["events"]], "distance_to": [layer["front"]]}
    yield Workload("add-features", size, features, "features.gpkg")
    yield Workload("train-risk", size, {**grid, "no_neural": True}, "risk.json")
    yield Workload("predict-risk", size, {**grid, "model": folder / "risk.json"}, "risk.tif")
    yield Workload(
        "plan-clearance", size, {"risk": folder / "risk.tif", "budget": 10, "roads": [layer["front"]]}, "plan.gpkg"
    )
    yield Workload("write-brief", "10 km2", {"plan": folder / "plan.gpkg"}, "brief.html")
    (folder / "requests.jsonl").write_text('{"ask": "plan", "scenario": {"terms": {"budget": 10}}}\n')
    yield Workload("explore-plans", size, {"risk": folder / "risk.tif", "requests": folder / "requests.jsonl"})
    raw = {"area": layer["districts"], "events": [layer["events"]], "cell_size": cells["cell_size"]}
    yield Workload("prioritise-land", size, raw, "priorities.gpkg")


def _field_work(folder: Path, times: float) -> Iterator[Workload]:
    rng, count = np.random.default_rng(0), round(500 * times)
    points, size, survey = rng.random((count, 2)) * 100 * count**0.5, f"{count:,} contacts", folder / "old.gpkg"
    points[1] = points[0] + 1
    names = plain_survey(survey, points, imaged=(0, 0, *points.max(axis=0)), views=3)
    plain_survey(folder / "new.gpkg", rng.normal(points[count // 10 :], 0.1), imaged=(0, 0, *points.max(axis=0)))
    decide(survey, names[::10], "confirmed")
    yield Workload("compare-surveys", size, {"old": survey, "new": folder / "new.gpkg"}, "changes.gpkg")
    yield Workload("merge-surveys", size, {"surveys": [survey, folder / "new.gpkg"]}, "merged.gpkg")
    flight = {"survey": folder / "merged.gpkg", "flight": open_survey(survey).flights()[0].name}
    yield Workload("remove-flight", size, flight)
    yield Workload("group-contacts", size, {"survey": survey})
    yield Workload("split-contact", size, {"survey": survey, "contact": names[0], "sightings": [1], "who": "script"})
    yield Workload("merge-contacts", size, {"survey": survey, "contact": names[0], "other": names[1], "who": "script"})
    gate = {"control_points": vector(folder / "gate.gpkg", [shapely.Point(CORNER - 100)], name=["Gate"])}
    yield Workload("draft-hazard-areas", size, {"survey": [survey], **gate}, "drafts.gpkg")
    yield Workload("export-field-pack", size, {"layers": [survey, folder / "drafts.gpkg"], **gate}, "pack")
    results = table(folder / "results.csv", contact_id=names[2:], found=rng.choice(["yes", "no"], count - 2))
    yield Workload("import-field-results", size, {"results": results, "survey": survey}, "results.gpkg")


def workloads(folder: Path, times: float) -> Iterator[Workload]:
    """Each must be run, with its output in `folder`, before the next is asked for. 1 is a small day's work."""
    for subject in (_photos, _sonar, _holograms, _risk, _field_work):
        yield from subject(folder, times)
    yield Workload("doctor", "", {})
