"""The panel's page for whole images: fetching one from the engine, and stepping through all of a survey's."""

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingUtils
from qgis.PyQt.QtCore import QPointF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QPixmap
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QToolButton, QVBoxLayout, QWidget

from ..settings import tr
from ..tasks import Tasks
from .picture import PictureView

STRIDE = 0.95  # Of a window, so that no object is cut in every one.


class Browser(QWidget):
    loaded = pyqtSignal()
    failed = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.view, self._names, self._tasks = PictureView(), QComboBox(), Tasks()
        self.source: str | None = None  # The image on show.
        self.folder: str | None = None  # Where the images are, if they have moved.
        self._survey, self._size = Path(), (0, 0)
        self._names.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._names.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._names.activated.connect(lambda _: self.fetch(self._names.currentText()))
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

    def open_survey(self, path: Path, sources: list[str]) -> None:
        if path != self._survey:
            self._survey, self.folder = path, None
        self._names.clear()
        self._names.addItems(sources)

    def fetch(self, source: str | None = None, x: float = 0, y: float = 0) -> None:
        """Show an image, or the part of a very large one that holds this pixel."""
        self.stop()
        source = source or self._names.currentText()
        self._names.setCurrentText(source)
        picture = QgsProcessingUtils.generateTempFilename("source.jpg")
        parameters = {"INPUT": str(self._survey), "SOURCE": source, "X": x, "Y": y, "FOLDER": self.folder}

        def show(results: dict[str, Any]) -> None:
            self.source, self._size = source, (results["WIDTH"], results["HEIGHT"])
            self.view.show_picture(QPixmap(picture), QPointF(results["LEFT"], results["TOP"]))
            Path(picture).unlink()
            self.loaded.emit()

        self._tasks.start("show_source", {**parameters, "OUTPUT": picture}, show, self.failed.emit)

    def stop(self) -> None:
        self._tasks.cancel()
        self.source = None
        self.view.show_picture(QPixmap(), QPointF())
        self.view.show_boxes([], None)

    def turn(self, way: int) -> None:
        """To the next (1) or previous (-1) part of this image, row by row, and then to the next image."""
        window, (width, height) = self.view.sceneRect(), self._size
        middle, first_column = window.center(), 0 if way > 0 else width
        if self.source and (window.right() < width if way > 0 else window.left() > 0):
            self.fetch(self.source, max(0, middle.x() + way * STRIDE * window.width()), middle.y())
        elif self.source and (window.bottom() < height if way > 0 else window.top() > 0):
            self.fetch(self.source, first_column, max(0, middle.y() + way * STRIDE * window.height()))
        elif 0 <= (index := self._names.currentIndex() + way) < self._names.count():
            self.fetch(self._names.itemText(index), *(2 * [0 if way > 0 else 1e9]))

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, tr("Folder of the survey's images")):
            self.folder = folder
            self.fetch()
