"""The make-sample job. It runs the other jobs as a user would, and lists the layers to show in contents.json."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..files.disk import write_whole
from ..files.layer_paths import layer_path
from ..holograms.sample import write_sample
from ..jobs.api import run_job
from ..language import noted, tr
from ..photos.simulation.flight import Field
from ..results import Result
from ..survey.handle import open_survey
from ..work.progress import Progress
from .flight import LATER_MINE, MINES, SampleField
from .province import write_province

Part = dict[str, Any]
Run = Callable[..., Result]


# The plugin names a layer after its table. These tables are no job's output.
_TITLES = (noted("Front"), noted("Stand off"), noted("Turning points"))


def _part(title: str, shown: bool, *layers: tuple[str, str]) -> Part:
    return {"title": title, "shown": shown, "layers": layers}


def _flights(out: Path, run: Run) -> list[Part]:
    """Two flights over one field. The second is shorter, and before it one more mine has come to light."""
    field = SampleField()
    field.photograph(out / "may")
    field.add(LATER_MINE)
    field.photograph(out / "june", lines=2, seed=1)
    run("detect-photos", folder=out / "may/photos", boundary=out / "may/task.geojson", out=out / "may.gpkg")
    run("detect-photos", folder=out / "june/photos", out=out / "june.gpkg")
    run("mosaic-photos", survey=out / "may.gpkg", resolution=1, out=out / "may-mosaic.tif")
    run("compare-surveys", old=out / "may.gpkg", new=out / "june.gpkg", out=out / "changes.gpkg")
    survey = [("may.gpkg", name) for name in ("contacts", "gaps", "coverage")]
    return [
        _part(noted("Drone survey"), True, *survey, ("may-mosaic.tif", noted("Mosaic"))),
        _part(noted("Changes a month later"), False, ("changes.gpkg", "contacts")),
    ]


def _field_pack(out: Path, run: Run) -> list[Part]:
    """From both flights, as if someone had confirmed the best contacts."""
    survey = shutil.copy(out / "changes.gpkg", out / "reviewed.gpkg")
    best_first = sorted(open_survey(survey).contacts(), key=lambda contact: -contact.certainty)
    open_survey(survey).decide(best_first[: len([*MINES, LATER_MINE])], "confirmed", "Sample")
    rules = {"control_points": out / "may/gate.csv", "stand_off": 25}
    run("draft-hazard-areas", survey=survey, **rules, out=out / "areas.gpkg")
    run("export-field-pack", layers=[survey, out / "areas.gpkg"], **rules, title="Sample", out=out / "pack")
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


def make_sample(*, only_photos: bool, out: Path, progress: Progress) -> Result:
    """Make up an input of each kind, and run the jobs on it."""
    if out.exists() and any(out.iterdir()):
        raise InputError(tr("{out} is not empty. Choose a new folder.", out=out))
    if only_photos:
        SampleField().photograph(out)
        return Result([tr("Made sample photos and a task in {out}. All of it is made up.", out=out)])
    makers = (_flights, _field_pack, _holograms, _sonar, _risk)
    parts = []
    for number, make in enumerate(makers):
        progress.update(number / len(makers), tr("Making the sample"))
        parts += make(out, lambda job, **values: run_job(job, values))
    write_whole(out / "contents.json", json.dumps(parts, indent=1))
    return Result([tr("Made a sample of each kind of input and output in {out}. All of it is made up.", out=out)])
