"""Fetching a contact's spot from the images that show it and did not see it."""

import base64
import json
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingUtils
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ...holomine_engine.language import tr
from ...holomine_engine.survey.records import Contact, Sighting
from ..tasks import Tasks
from .tiles import Tile

PAUSE_MS = 400  # A contact that is decided at a glance starts no job.


class OtherViews(QObject):
    """The engine cuts them from the images, which takes a second, so they follow the contact's own views."""

    fetched = pyqtSignal(list)  # Of tiles.
    failed = pyqtSignal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._tasks = Tasks()
        self._timer = QTimer(self, singleShot=True, interval=PAUSE_MS, timeout=self._start)
        self._wanted: dict[str, Any] = {}

    def fetch(self, survey: Path, contact: Contact, folder: str | None) -> None:
        """Unless every image of the spot saw the contact."""
        if 0 < contact.views < contact.chances and contact.position is not None:
            self._wanted = {"INPUT": str(survey), "CONTACT": contact.contact_id, "FOLDER": folder}
            self._timer.start()

    def stop(self) -> None:
        """Nothing arrives after this."""
        self._timer.stop()
        self._tasks.cancel()

    def _start(self) -> None:
        file = Path(QgsProcessingUtils.generateTempFilename("views.json"))

        def read(_: dict[str, Any]) -> None:
            rows = json.loads(file.read_text(encoding="utf-8"))
            file.unlink()
            self.fetched.emit([_tile(row) for row in rows])

        self._tasks.start("show_views", {**self._wanted, "OUTPUT": str(file)}, read, self.failed.emit)


def _tile(row: dict[str, Any]) -> Tile:
    is_matched = row.pop("is_matched")
    crop = base64.b64decode(row.pop("crop"))
    view = Sighting(score=None, crop=crop, **row)
    remark = tr("Not detected here") if is_matched else tr("About this spot")
    return Tile(view, view.source, remark, has_box=is_matched)
