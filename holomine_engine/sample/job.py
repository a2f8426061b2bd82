"""The make-sample job. It runs the other jobs as a user would, and lists the layers to show in contents.json."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

from ..errors import InputError
from ..files.disk import write_whole
from ..files.layer_paths import layer_path
from ..holograms.sample import write_sample
from ..jobs.api import run_job
from ..language import noted, tr
from ..photos.simulation.flight import Drone, Field, fly, lawnmower, make_field
from ..results import Result
from ..survey.handle import open_survey
from ..work.progress import Progress
from .province import write_province

Part = dict[str, Any]
Run = Callable[..., Result]
MINES = 8


def _part(title: str, shown: bool, *layers: tuple[str, str]) -> Part:
    return {"title": title, "shown": shown, "layers": layers}


def _write_ground(field: Field, path: Path, shift_m: np.ndarray) -> None:
    """The field as a base map. It has the flight's GPS shift, as an orthomosaic from that flight would."""
    west, north = field.on_grid(np.array([0, field.size_m[1]]) + shift_m)
    placing = rasterio.Affine(field.pixel_m, 0, west, 0, -field.pixel_m, north)
    size = field.picture.shape[1::-1]
    layout = {"tiled": True, "compress": "JPEG", "photometric": "YCbCr"}
    with rasterio.open(path, "w", "GTiff", *size, 3, f"EPSG:{field.epsg}", placing, "uint8", **layout) as raster:
        raster.write(field.picture.transpose(2, 0, 1))
        raster.build_overviews([2, 4, 8])


def _flights(out: Path, run: Run) -> list[Part]:
    """Two flights over one field. Before the second, one more mine has come to light."""
    drone = Drone(size=(1600, 1200), height_m=4, shared_gps_m=0.5, own_gps_m=0.02, rtk=True)
    for number, name in enumerate(("may", "june")):
        field = make_field((12, 9), 0.004, MINES + number, np.random.default_rng(5), clutter_per_m2=2)
        shift_m = fly(field, drone, lawnmower(field, drone, 3, 4), out / name, np.random.default_rng(number))
        shutil.rmtree(out / name / "labels")
        run("detect-photos", folder=out / name / "photos", min_score=0.15, out=out / f"{name}.gpkg")
        if not number:
            _write_ground(field, out / "ground.tif", shift_m)
    run("compare-surveys", old=out / "may.gpkg", new=out / "june.gpkg", out=out / "changes.gpkg")
    return [
        _part(noted("Drone survey"), True, ("may.gpkg", "contacts"), ("may.gpkg", "coverage")),
        _part(noted("Changes a month later"), False, ("changes.gpkg", "contacts")),
    ]


def _field_pack(out: Path, run: Run) -> list[Part]:
    """From the later flight, as if someone had confirmed its best contacts."""
    survey = out / "june.gpkg"
    gate = out / "control-points.csv"
    best_first = sorted(open_survey(survey).contacts(), key=lambda contact: -contact.certainty)
    open_survey(survey).decide(best_first[:MINES], "confirmed", "Sample")
    write_whole(gate, f"name,lon,lat\nGate,{Field.corner[0] - 0.0008:.4f},{Field.corner[1] - 0.0004:.4f}\n")
    run("draft-hazard-areas", survey=survey, control_points=gate, out=out / "areas.gpkg")
    layers = [survey, out / "areas.gpkg"]
    run("export-field-pack", layers=layers, control_points=gate, stand_off=25, title="Sample", out=out / "pack")
    names = ("control_points", "contacts", "turning_points", "stand_off", "areas")
    return [_part(noted("Field pack"), False, *(("pack/pack.gpkg", name) for name in names))]


def _holograms(out: Path, run: Run) -> list[Part]:
    positions = write_sample(out / "radar-logs", Field.corner[0] + 0.00006, Field.corner[1] - 0.00002)
    run("import-scans", folder=out / "radar-logs", positions=positions, out=out / "scans")
    run("classify-holograms", scans=out / "scans", out=out / "radar.gpkg")
    return [_part(noted("Radar holograms"), True, ("radar.gpkg", "contacts"), ("scans/footprints.gpkg", "scans"))]


def _sonar(out: Path, run: Run) -> list[Part]:
    run("simulate-sonar", survey=True, out=out / "sonar-lines")
    run("mosaic-sonar", records=out / "sonar-lines", out=out / "seabed.tif")
    run("detect-sonar", records=out / "sonar-lines", out=out / "sonar.gpkg")
    return [
        _part(
            noted("Sidescan sonar"),
            True,
            ("sonar.gpkg", "contacts"),
            ("sonar.gpkg", "coverage"),
            ("seabed.tif", noted("Seabed")),
        )
    ]


def _risk(out: Path, run: Run) -> list[Part]:
    write_province(out / "province.gpkg", Field.corner, np.random.default_rng(2))
    layer = {
        name: layer_path(out / "province.gpkg", name) for name in ("districts", "front", "events", "surveyed", "finds")
    }
    grid = out / "grid.gpkg"
    model = out / "risk-model.json"
    risk = out / "risk.tif"
    run(
        "make-grid",
        area=layer["districts"],
        district_field="name",
        hazard=layer["finds"],
        surveyed=layer["surveyed"],
        out=grid,
    )
    run("add-features", grid=grid, events=layer["events"], distance_to=layer["front"], out=grid)
    run("train-risk", grid=grid, models=["kernel", "logistic"], out=model)
    run("predict-risk", grid=grid, model=model, out=risk)
    run("plan-clearance", risk=risk, budget=6, out=out / "plan.gpkg")
    layers = [
        ("province.gpkg", "events"),
        ("province.gpkg", "front"),
        ("plan.gpkg", "clusters"),
        ("risk.tif", noted("Risk")),
    ]
    return [_part(noted("Risk and priorities"), False, *layers)]


def make_sample(*, out: Path, progress: Progress) -> Result:
    """Make up an input of each kind, and run the jobs on it."""
    if out.exists() and any(out.iterdir()):
        raise InputError(tr("{out} is not empty. Choose a new folder.", out=out))
    makers = (_flights, _field_pack, _holograms, _sonar, _risk)
    parts = []
    for number, make in enumerate(makers):
        progress.update(number / len(makers), tr("Making the sample"))
        parts += make(out, lambda job, **values: run_job(job, values))
    parts.append(_part(noted("Base map"), True, ("ground.tif", noted("Ground"))))
    write_whole(out / "contents.json", json.dumps(parts, indent=1))
    return Result([tr("Made a sample of each kind of input and output in {out}. All of it is made up.", out=out)])
