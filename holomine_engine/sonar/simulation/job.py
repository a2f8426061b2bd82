"""The simulate-sonar job."""

from pathlib import Path

import numpy as np

from ...errors import InputError
from ...files.disk import check_empty
from ...language import tr
from ...results.sonar import SonarSimulationResult
from ...work.progress import Progress
from .dataset import write_dataset
from .props import catalogue
from .survey import APART_M, SurveyPlan, make_world, write_survey

IMAGES = 2000
LINE_M_AN_OBJECT = 12
MAX_SURVEY_OBJECTS = 5000


def simulate_sonar(
    *,
    count: int | None,
    ground: Path | None,
    mesh: Path | None,
    object_size: float | None,
    kinds: str | None,
    leave_out: str | None,
    survey: bool,
    lines: int,
    line_length: float,
    range: float,
    layback: float,
    seed: int,
    out: Path,
    progress: Progress,
) -> SonarSimulationResult:
    """Write a data set of pictures, or a survey as XTF."""
    check_empty(out)
    chosen = catalogue(kinds, leave_out, mesh, object_size and object_size / 100)
    if not survey:
        return write_dataset(out, chosen, ground, count or IMAGES, seed, progress)
    if ground:
        raise InputError(tr("A survey is run over made-up seabed. Leave out the waterfalls, or make a data set."))
    objects = count or min(round(lines * line_length / LINE_M_AN_OBJECT), MAX_SURVEY_OBJECTS)
    if objects > MAX_SURVEY_OBJECTS:
        raise InputError(
            tr("A survey holds at most {max_survey_objects:,} objects.", max_survey_objects=MAX_SURVEY_OBJECTS)
        )
    plan = SurveyPlan(lines, line_length, range, layback)
    rng = np.random.default_rng(seed)
    world = make_world(plan, chosen, objects, rng)
    write_survey(out, plan, world, seed, rng, progress)
    placed = len(world.truth)
    summary = tr(
        "Wrote {lines:# line|# lines} of {line_length:g} m over {objects:# object|# objects}.",
        lines=lines,
        line_length=line_length,
        objects=placed,
    )
    warnings = (
        [tr("Only {placed} objects fit, {apart_m} m apart.", placed=placed, apart_m=APART_M)]
        if placed < objects
        else []
    )
    return SonarSimulationResult([summary], warnings, objects=placed)
