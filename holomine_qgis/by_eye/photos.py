"""Fetching photos from the engine ahead of the person who looks at them, and cutting each screen's picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsGeometry, QgsProcessingUtils
from qgis.PyQt.QtCore import QObject, QPoint, QRect, QRectF, QSize, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QPainter, QPainterPath, QPixmap

from ...holomine_engine.language import tr
from ...holomine_engine.results.flights import Screen
from ..tasks import Tasks

AHEAD = 2  # Photos that are held beside the one on show.
_DIMMED = QColor(0, 0, 0, 150)


@dataclass(frozen=True)
class _Fetched:
    """A photo or, if it is very large, a part of it."""

    flight: str
    source: str
    picture: QPixmap
    place: QRect  # Of the picture in the photo.
    whole: QRect

    def serves(self, screen: Screen) -> bool:
        lit = QgsGeometry.fromWkt(screen.lit).boundingBox().toRectF().toAlignedRect() & self.whole
        return (self.flight, self.source) == (screen.flight, screen.source) and self.place.contains(lit)


class Photos(QObject):
    """One photo is fetched at a time. `folder` is where they are, if they have moved."""

    arrived = pyqtSignal()

    def __init__(self, survey: Path, parent: QObject) -> None:
        super().__init__(parent)
        self.folder: str | None = None
        self.failures: dict[tuple[str, str], str] = {}  # Why a flight's photo cannot be shown.
        self._survey = survey
        self._tasks = Tasks()
        self._fetched: list[_Fetched] = []

    def prepare(self, screens: Sequence[Screen], size: QSize) -> None:
        """Fetch the first photo that these screens lack, and forget those that they will not need soon."""
        names = list(dict.fromkeys((screen.flight, screen.source) for screen in screens))[: 1 + AHEAD]
        soon = [screen for screen in screens if (screen.flight, screen.source) in names]
        self._fetched = [each for each in self._fetched if any(map(each.serves, soon))]
        for screen in soon:
            is_lacking = not self._serving(screen) and (screen.flight, screen.source) not in self.failures
            if is_lacking and not self._tasks.busy and (screen is soon[0] or len(self._fetched) <= AHEAD):
                self._fetch(screen, size)

    def picture_for(self, screen: Screen, size: QSize) -> QPixmap | None:
        """The screen's pixels, with all but its part to inspect dimmed. None until its photo has come."""
        if not (fetched := self._serving(screen)):
            return None
        picture = QPixmap(size)
        picture.fill(Qt.GlobalColor.black)
        painter = QPainter(picture)
        painter.translate(-screen.left, -screen.top)
        painter.drawPixmap(fetched.place.topLeft(), fetched.picture)
        outside = QPainterPath()
        outside.addRect(QRectF(QRect(QPoint(screen.left, screen.top), size)))
        lit = QgsGeometry.fromWkt(screen.lit)
        outside.addPath(lit.constGet().asQPainterPath())
        painter.fillPath(outside, _DIMMED)
        painter.end()
        return picture

    def stop(self) -> None:
        """Nothing arrives after this."""
        self._tasks.cancel()
        self._fetched = []

    def _serving(self, screen: Screen) -> _Fetched | None:
        return next((each for each in self._fetched if each.serves(screen)), None)

    def _fetch(self, screen: Screen, size: QSize) -> None:
        file = Path(QgsProcessingUtils.generateTempFilename("photo.jpg"))

        def keep(results: dict[str, Any]) -> None:
            picture = QPixmap(str(file))
            file.unlink()
            place = picture.rect().translated(int(results["LEFT"]), int(results["TOP"]))
            whole = QRect(0, 0, int(results["WIDTH"]), int(results["HEIGHT"]))
            self._fetched.append(_Fetched(screen.flight, screen.source, picture, place, whole))
            if not self._serving(screen):
                self.failures[screen.flight, screen.source] = tr("{source} cannot be shown.", source=screen.source)
            self.arrived.emit()

        def fail(cause: str) -> None:
            self.failures[screen.flight, screen.source] = cause
            self.arrived.emit()

        photo = {"INPUT": str(self._survey), "FLIGHT": screen.flight, "SOURCE": screen.source, "FOLDER": self.folder}
        middle = {"X": max(0, screen.left + size.width() / 2), "Y": max(0, screen.top + size.height() / 2)}
        self._tasks.start("show_source", {**photo, **middle, "OUTPUT": str(file)}, keep, fail)
