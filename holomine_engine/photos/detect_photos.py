"""The detect-photos job."""

from pathlib import Path
from typing import Any

from ..detection.loaded import Model
from ..results import Result
from ..survey.records import Run
from ..survey.store import check_destination
from ..work.progress import Progress
from ..work.watch import watch as watch_folder
from .flight import Finder, Options, recorded, survey_photos
from .folder import SUFFIXES, list_photos
from .look import Searcher
from .sensor import PHOTOS
from .target import Target


def detect_photos(
    *, model: Path | None, min_score: float | None, watch: bool, idle: float | None, progress: Progress, **shared: Any
) -> Result:
    options, chosen = Options(**shared), Model.at(model, PHOTOS)
    detector, card = chosen.detector, chosen.detector.card
    searcher = Searcher(chosen, min_score or card.threshold)
    progress.info(f"Model {detector.name} on {detector.device}, least score {searcher.min_score:g}.")
    run = Run("detect-photos", options.folder, recorded(options, **chosen.record(searcher.min_score)), detector.sha256)
    finder = Finder(card.classes, Target.of(card), lambda source: searcher)

    def search(files: list[Path] | None = None) -> Result:
        return survey_photos(*list_photos(options.folder, files), finder, options, run, progress)

    check_destination(options.out)
    return watch_folder(options.folder, SUFFIXES, search, idle, progress) if watch or idle else search()
