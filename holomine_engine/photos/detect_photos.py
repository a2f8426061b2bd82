"""The detect-photos job."""

from pathlib import Path
from typing import Any

from ..results import Result
from ..survey.records import Run
from ..survey.store import check_destination
from ..work.progress import Progress
from ..work.watch import watch as watch_folder
from .flight import Finder, Options, recorded, survey_photos
from .folder import SUFFIXES, list_photos
from .look import Searcher


def detect_photos(
    *,
    model: Path | None,
    classes: str | None,
    min_score: float | None,
    watch: bool,
    idle: float | None,
    progress: Progress,
    **shared: Any,
) -> Result:
    options = Options(**shared)
    searcher = Searcher.of(model, min_score, classes, progress)
    run = Run("detect-photos", options.folder, recorded(options, **searcher.record()), searcher.model.sha256)
    finder = Finder(searcher.model.detector.card.classes, searcher.target, lambda source: searcher)

    def search(files: list[Path] | None = None) -> Result:
        return survey_photos(*list_photos(options.folder, files), finder, options, run, progress)

    check_destination(options.out)
    return watch_folder(options.folder, SUFFIXES, search, idle, progress) if watch or idle else search()
