"""The panel's page for whole images: fetching one from the engine, and stepping through all of a survey's."""

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingUtils
from qgis.PyQt.QtCore import QPointF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QPixmap
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QToolButton, QVBoxLayout, QWidget

from ...holomine_engine.language import tr
from ...holomine_engine.survey.records import Sighting, Source
from ..tasks import Tasks
from .picture import PictureView

STRIDE = 0.95  # Of a window, so that no object is cut in every one.
FAR_PX = 1e9  # Beyond the last row and column of any image.


class Browser(QWidget):
    """It holds the view, under a list of the images of all flights."""

    loaded = pyqtSignal()
    failed = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.view = PictureView()
        self.source: str | None = None  # The image on show.
        self.flight = ""  # Its flight.
        self.folder: str | None = None  # Where the images are, if they have moved.
        self._names = QComboBox()
        self._tasks = Tasks()
        self._sources: list[tuple[str, str]] = []  # The flight and name of each image that `_names` lists.
        self._survey = Path()
        self._size = (0, 0)
        self._names.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._names.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._names.activated.connect(lambda index: self.fetch(index))
        row = QHBoxLayout()
        row.addWidget(self._names, 1)
        for text, tip, run in (
            ("◀", tr("Previous image or part (Page Up)"), lambda: self.turn(-1)),
            ("▶", tr("Next image or part (Page Down)"), lambda: self.turn(1)),
            ("…", tr("Find the images, if they have moved"), self._choose_folder),
        ):
            button = QToolButton(text=text, toolTip=tip, focusPolicy=Qt.FocusPolicy.NoFocus)
            button.clicked.connect(lambda _, run=run: run())
            row.addWidget(button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(row)
        layout.addWidget(self.view)

    def open_survey(self, path: Path, sources: list[Source]) -> None:
        """List a survey's images. If it is the same survey, the image on show stays."""
        if path != self._survey:
            self.stop()
            self._survey = path
            self.folder = None
        self._sources = [(source.flight, source.name) for source in sources if source.is_readable]
        several_flights = len({flight for flight, _ in self._sources}) > 1
        self._names.clear()
        self._names.addItems([f"{flight}: {name}" if several_flights else name for flight, name in self._sources])
        if (self.flight, self.source) in self._sources:
            self._names.setCurrentIndex(self._sources.index((self.flight, self.source or "")))

    def fetch_view(self, sighting: Sighting | None) -> None:
        """Show the image that this sighting is in or, without one, the image that was last chosen."""
        if not sighting:
            self.fetch(self._names.currentIndex())
        elif (sighting.flight, sighting.source) in self._sources:
            self.fetch(self._sources.index((sighting.flight, sighting.source)), sighting.x_px, sighting.y_px)
        else:
            self.stop()
            self.failed.emit(tr("The survey no longer lists the image {source}.", source=sighting.source))

    def fetch(self, index: int, x: float = 0, y: float = 0) -> None:
        """Show an image of the list, or the part of a very large one that holds this pixel."""
        self.stop()
        if not 0 <= index < len(self._sources):
            return
        self._names.setCurrentIndex(index)
        flight, source = self._sources[index]
        picture = QgsProcessingUtils.generateTempFilename("source.jpg")
        parameters = {"INPUT": str(self._survey), "SOURCE": source, "FLIGHT": flight, "FOLDER": self.folder}

        def show(results: dict[str, Any]) -> None:
            self.flight = flight
            self.source = source
            self._size = (results["WIDTH"], results["HEIGHT"])
            self.view.show_picture(QPixmap(picture), QPointF(results["LEFT"], results["TOP"]))
            Path(picture).unlink()
            self.loaded.emit()

        self._tasks.start("show_source", {**parameters, "X": x, "Y": y, "OUTPUT": picture}, show, self.failed.emit)

    def stop(self) -> None:
        """Show nothing, and let no image arrive."""
        self._tasks.cancel()
        self.source = None
        self.view.show_picture(QPixmap(), QPointF())
        self.view.show_boxes([], None)

    def turn(self, way: int) -> None:
        """To the next (1) or previous (-1) part of this image, row by row, and then to the next image."""
        window = self.view.sceneRect()
        middle = window.center()
        width, height = self._size
        first_column = 0 if way > 0 else width
        index = self._names.currentIndex()
        if self.source and (window.right() < width if way > 0 else window.left() > 0):
            self.fetch(index, max(0, middle.x() + way * STRIDE * window.width()), middle.y())
        elif self.source and (window.bottom() < height if way > 0 else window.top() > 0):
            self.fetch(index, first_column, max(0, middle.y() + way * STRIDE * window.height()))
        elif 0 <= index + way < len(self._sources):
            corner = 0 if way > 0 else FAR_PX
            self.fetch(index + way, corner, corner)

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, tr("Folder of the survey's images")):
            self.folder = folder
            self.fetch_view(None)
