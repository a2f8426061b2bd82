"""The simulate-sonar job."""

from pathlib import Path

from ...errors import InputError
from ...files.disk import check_empty
from ...results.sonar import SonarSimulationResult
from ...work.progress import Progress
from .dataset import write_dataset
from .props import catalogue
from .survey import SurveyPlan, write_survey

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
        raise InputError("A survey is run over made-up seabed. Leave out the waterfalls, or make a data set.")
    objects = count or min(round(lines * line_length / LINE_M_AN_OBJECT), MAX_SURVEY_OBJECTS)
    if objects > MAX_SURVEY_OBJECTS:
        raise InputError(f"A survey holds at most {MAX_SURVEY_OBJECTS:,} objects.")
    return write_survey(out, SurveyPlan(lines, line_length, range, layback), chosen, objects, seed, progress)
