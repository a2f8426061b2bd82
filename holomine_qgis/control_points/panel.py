"""The dock: a photo to click in, the flight's control points with their residuals, and a button to apply them."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from qgis import core, gui
from qgis.PyQt import QtWidgets
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QPen, QPixmap

from ...holomine_engine.errors import InputError
from ...holomine_engine.language import tr
from ...holomine_engine.survey.control_text import Picked
from ..project_layers import refresh, surveys_in_project
from ..review.picture import PictureView
from ..tasks import Tasks
from .on_map import MARK, PlaceTool
from .points import FlightPoints, photo_flights

LONGITUDE = 3  # The table's columns that can be typed in.
LATITUDE = 4


class ControlPanel(gui.QgsDockWidget):
    """Points that are not yet applied are kept for each flight until QGIS closes."""

    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Control points"), iface.mainWindow())
        self.setObjectName("HoloMineControlPoints")
        self._loading = Tasks()
        self._applying = Tasks()
        self._scratch = tempfile.TemporaryDirectory()
        self._known: dict[tuple[Path, str], FlightPoints] = {}
        self._pixel: QPointF | None = None  # Clicked in the photo, and waiting for its place.
        self.current: FlightPoints | None = None
        self.shown: str | None = None
        self.tool = PlaceTool(iface.mapCanvas())

        self.flights = QtWidgets.QComboBox()
        self.photos = QtWidgets.QComboBox()
        self.view = PictureView()
        self.hint = QtWidgets.QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.table = QtWidgets.QTableWidget(0, 5)
        self.remove = QtWidgets.QPushButton(tr("Remove point"))
        self.apply = QtWidgets.QPushButton(tr("Apply to the flight"))
        self._lay_out()

        self.flights.activated.connect(self._open_flight)
        self.photos.currentIndexChanged.connect(self._load_photo)
        self.view.marked.connect(self._take_pixel)
        self.tool.placed.connect(self._take_place)
        self.table.itemChanged.connect(self._take_typed)
        self.table.cellClicked.connect(self._show_photo_of)
        self.remove.clicked.connect(self._remove_point)
        self.apply.clicked.connect(self._apply)
        self.openedStateChanged.connect(self._opened)
        self._list_flights()

    def _lay_out(self) -> None:
        titles = [tr("Photo"), tr("Off (m)"), tr("Residual (m)"), tr("Longitude"), tr("Latitude")]
        self.table.setHorizontalHeaderLabels(titles)
        self.table.horizontalHeaderItem(1).setToolTip(tr("From where the survey puts the pixel now."))
        self.table.horizontalHeaderItem(2).setToolTip(
            tr("What is left when the whole flight is moved onto the points.")
        )
        self.table.horizontalHeader().setSectionResizeMode(QtWidgets.QHeaderView.ResizeMode.ResizeToContents)
        self.table.verticalHeader().setSectionResizeMode(QtWidgets.QHeaderView.ResizeMode.ResizeToContents)
        self.table.setSelectionBehavior(QtWidgets.QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.setWordWrap(False)
        body = QtWidgets.QWidget()
        layout = QtWidgets.QGridLayout(body)
        for row, widgets in ((0, (self.flights, self.photos)), (4, (self.remove, self.apply))):
            for column, widget in enumerate(widgets):
                widget.setSizePolicy(QtWidgets.QSizePolicy.Policy.Ignored, QtWidgets.QSizePolicy.Policy.Fixed)
                layout.addWidget(widget, row, column)
        for row, widget, stretch in ((1, self.view, 3), (2, self.hint, 0), (3, self.table, 2)):
            layout.addWidget(widget, row, 0, 1, 2)
            layout.setRowStretch(row, stretch)
        self.setWidget(body)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.hint.setText(str(error))

    def _opened(self, is_open: bool) -> None:
        if is_open:
            self._list_flights()
        else:
            self.tool.stop()
            self.tool.show_points([])

    def _list_flights(self) -> None:
        chosen = self.flights.currentText()
        self.flights.clear()
        for survey in surveys_in_project():
            with self._reporting():
                for flight in photo_flights(survey):
                    self.flights.addItem(f"{survey.stem} · {flight.name}", (survey, flight))
        self.flights.setCurrentIndex(max(self.flights.findText(chosen), 0))
        self._open_flight()

    def _open_flight(self) -> None:
        self.current = None
        self.hint.setText(tr("Add a survey of drone photos to the project, then open this panel again."))
        if self.flights.count():
            survey, flight = self.flights.currentData()
            with self._reporting():
                key = (survey, flight.name)
                self.current = self._known[key] = self._known.get(key) or FlightPoints(survey, flight)
                self.hint.setText(tr("No photo of this flight has a place on the map."))
        self.photos.clear()
        self.photos.addItems(self.current.photos if self.current else [])
        self._show_points()

    def _load_photo(self) -> None:
        self._loading.cancel()
        self.tool.stop()
        self._pixel = None
        self.shown = None
        self.view.show_picture(QPixmap(), QPointF())
        if not (self.current and (source := self.photos.currentText())):
            return

        def show(results: dict[str, Any]) -> None:
            self.shown = source
            self.view.show_picture(QPixmap(results["OUTPUT"]), QPointF(results["LEFT"], results["TOP"]))
            self.hint.setText(tr("Click a surveyed mark in the photo. The wheel zooms."))
            self._draw_marks()

        self.hint.setText(tr("Loading the photo…"))
        photo = {"INPUT": str(self.current.survey), "FLIGHT": self.current.flight.name, "SOURCE": source}
        picture = str(Path(self._scratch.name, "photo.jpg"))
        self._loading.start("show_source", {**photo, "OUTPUT": picture}, show, self.hint.setText)

    def _show_photo_of(self, row: int) -> None:
        if self.current:
            self.photos.setCurrentText(self.current.source_of(self.current.points[row]))

    def _take_pixel(self, box: QRectF) -> None:
        self._pixel = box.center()
        self._draw_marks()
        self.tool.start()
        self.hint.setText(tr("Now click its true place on the map. Turn snapping on to meet a surveyed point."))

    def _take_place(self, lon: float, lat: float) -> None:
        if self.current and self.shown and self._pixel is not None:
            self.current.points.append(Picked(self.shown, self._pixel.x(), self._pixel.y(), lon, lat))
            self._pixel = None
            self.hint.setText(tr("Pick another point, or apply these. You can type exact coordinates in the table."))
            self._show_points()

    def _take_typed(self, item: QtWidgets.QTableWidgetItem) -> None:
        if not self.current:
            return
        try:
            degrees = float(item.text().replace(",", "."))
        except ValueError:
            degrees = math.nan
        point = self.current.points[item.row()]
        if not abs(degrees) <= (180 if item.column() == LONGITUDE else 90):
            self.hint.setText(tr("Type decimal degrees, such as 36.230112."))
        elif item.column() == LONGITUDE:
            self.current.points[item.row()] = replace(point, lon=degrees)
        else:
            self.current.points[item.row()] = replace(point, lat=degrees)
        self._show_points()

    def _remove_point(self) -> None:
        if self.current and self.table.currentRow() >= 0:
            del self.current.points[self.table.currentRow()]
            self._show_points()

    def _show_points(self) -> None:
        points = self.current.points if self.current else []
        self.apply.setEnabled(bool(self.current) and not self._applying.busy)
        self.remove.setEnabled(bool(points))
        self.tool.show_points(points)
        self._draw_marks()
        self.table.setRowCount(len(points))
        with self._reporting(), _quiet(self.table):
            misses = self.current.misses() if self.current else None
            for row, point in enumerate(points):
                lengths = (misses.now[row], misses.residual[row]) if misses else ()
                texts = [f"{length:.2f}" if math.isfinite(length) else "?" for length in lengths]
                texts = [PurePosixPath(point.photo).name, *texts, f"{point.lon:.8f}", f"{point.lat:.8f}"]
                for column, text in enumerate(texts):
                    if not (item := self.table.item(row, column)):
                        self.table.setItem(row, column, item := QtWidgets.QTableWidgetItem())
                    item.setText(text)
                    if column not in (LONGITUDE, LATITUDE):
                        item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)

    def _draw_marks(self) -> None:
        self.view.show_boxes([], None)
        if not self.current:
            return
        own = [point for point in self.current.points if self.current.source_of(point) == self.shown]
        pen = QPen(MARK, 2)
        for pixel in [QPointF(point.x_px, point.y_px) for point in own] + [self._pixel] * (self._pixel is not None):
            ring = self.view.scene().addEllipse(-9, -9, 18, 18, pen)
            ring.setFlag(QtWidgets.QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
            ring.setPos(pixel)

    def _apply(self) -> None:
        if not (current := self.current):
            return

        def report(text: str) -> None:
            refresh(current.survey, core.QgsProject.instance())
            self.hint.setText(text)
            self._show_points()

        def done(results: dict[str, Any]) -> None:
            report(tr("Applied. The Off column now shows each point's residual in the survey."))

        with self._reporting():
            self._applying.start(current.flight.job.replace("-", "_"), current.parameters(), done, report)
            self.apply.setEnabled(False)
            self.hint.setText(tr("Placing the flight again…"))

    def shut(self) -> None:
        """Stop all work, and take the marks off the map."""
        self._loading.cancel()
        self._applying.cancel()
        self._opened(False)
        self._scratch.cleanup()


@contextmanager
def _quiet(widget: QtWidgets.QWidget) -> Iterator[None]:
    """What the panel itself writes in the widget is not taken for typing."""
    widget.blockSignals(True)
    try:
        yield
    finally:
        widget.blockSignals(False)
