"""The detect-photos job."""

from pathlib import Path
from typing import Any

from ..results.survey import SurveyResult
from ..survey.observations import Batch, Run
from ..work.progress import Progress
from .arrivals import new_with_neighbours
from .flight import Finder, Options, recorded, survey_photos
from .folder import list_photos
from .look import Searcher


def detect_photos(
    *, model: Path | None, classes: str | None, min_score: float | None, batch: Batch, progress: Progress, **shared: Any
) -> SurveyResult:
    """Search one flight's photos, and store what is found in the survey."""
    options = Options(**shared)
    searcher = Searcher.of(model, min_score, classes, progress)
    run = Run("detect-photos", options.folder, recorded(options, **searcher.record()), searcher.model.sha256, batch)
    finder = Finder(searcher.model.detector.card.classes, searcher.target, lambda source: searcher)
    # Control points place the flight as a whole.
    files = new_with_neighbours(batch) if batch.done and not options.control else batch.files
    return survey_photos(*list_photos(options.folder, files), finder, options, run, progress)
