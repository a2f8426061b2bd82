"""The panel's page for a sonar contact in its waterfall."""

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingUtils
from qgis.PyQt.QtCore import QPointF, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QButtonGroup, QHBoxLayout, QToolButton, QVBoxLayout, QWidget

from ...holomine_engine.language import tr
from ...holomine_engine.survey.records import Contact, Sighting
from ..tasks import Tasks
from .waterfall_view import Pings, Tool, WaterfallView


def sonar_sightings(contact: Contact | None) -> list[Sighting]:
    """Those of its sightings that have a waterfall."""
    return [seen for seen in (contact.sightings if contact else []) if seen.source.lower().endswith(".xtf")]


class WaterfallPage(QWidget):
    """It fetches the pings. The changes that the analyst draws are for its owner to run."""

    changed = pyqtSignal(str, dict)  # An algorithm that saves the change, and its parameters.
    failed = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.view = WaterfallView()
        self.view.shadow_drawn.connect(self._measure)
        self.view.bottom_drawn.connect(self._correct)
        self.tools: dict[Tool, QToolButton] = {}
        self.take_back = self._button(tr("Undo bottom"), tr("Take back the latest correction to the bottom track"))
        self.take_back.clicked.connect(lambda _: self.changed.emit("correct_bottom", self._which))
        self.next_pass = self._button(tr("Next pass"), tr("The same contact in another line"))
        self.next_pass.clicked.connect(lambda _: self._turn())
        self._tasks = Tasks()
        self._survey = Path()
        self._sightings: list[Sighting] = []
        self._which: dict[str, Any] = {}  # The parameters that name the sighting on show.
        row = self._tool_row()
        row.addStretch()
        row.addWidget(self.take_back)
        row.addWidget(self.next_pass)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(row)
        layout.addWidget(self.view)

    def _button(self, text: str, tip: str) -> QToolButton:
        return QToolButton(text=text, toolTip=tip, focusPolicy=Qt.FocusPolicy.NoFocus)

    def _tool_row(self) -> QHBoxLayout:
        row = QHBoxLayout()
        row.setSpacing(2)
        group = QButtonGroup(self)
        for tool, text, tip in (
            (Tool.PAN, tr("Pan"), tr("A drag moves the picture, and the wheel zooms")),
            (Tool.SHADOW, tr("Shadow"), tr("Drag from where the shadow begins to where it ends, to set the height")),
            (Tool.BOTTOM, tr("Bottom"), tr("Drag along the seabed's first echo where the blue line misses it")),
        ):
            button = self.tools[tool] = self._button(text, tip)
            button.setCheckable(True)
            button.setChecked(tool is self.view.tool)
            button.clicked.connect(lambda _, tool=tool: setattr(self.view, "tool", tool))
            group.addButton(button)
            row.addWidget(button)
        return row

    def fetch(self, survey: Path, contact: Contact, folder: str | None) -> None:
        """Show the contact in its best pass or, if it is on show already, in the same pass afresh."""
        self._sightings = sonar_sightings(contact)
        fids = [seen.fid for seen in self._sightings]
        is_same = (survey, contact.contact_id) == (self._survey, self._which.get("CONTACT"))
        if not (is_same and self._which["SIGHTING"] in fids):
            self.view.show_pings(None)
            self._which = {"CONTACT": contact.contact_id, "SIGHTING": fids[0]}
        self._survey = survey
        self._which["FOLDER"] = folder
        self.next_pass.setEnabled(len(fids) > 1)
        self._load()

    def stop(self) -> None:
        """Show nothing, and let no picture arrive."""
        self._tasks.cancel()
        self.view.show_pings(None)

    def _turn(self) -> None:
        fids = [seen.fid for seen in self._sightings]
        self._which["SIGHTING"] = fids[(fids.index(self._which["SIGHTING"]) + 1) % len(fids)]
        self.view.show_pings(None)
        self._load()

    def _load(self) -> None:
        self._tasks.cancel()
        self.take_back.setEnabled(False)
        path = Path(QgsProcessingUtils.generateTempFilename("waterfall.json"))

        def show(_: dict[str, Any]) -> None:
            shown = Pings.read(path)
            path.unlink()
            self.view.show_pings(shown)
            self.take_back.setEnabled(shown.corrections > 0)
            self.tools[Tool.BOTTOM].setEnabled(shown.is_slant)
            if not shown.is_slant and self.view.tool is Tool.BOTTOM:
                self.tools[Tool.SHADOW].click()

        parameters = {"INPUT": str(self._survey), **self._which, "OUTPUT": str(path)}
        self._tasks.start("show_waterfall", parameters, show, self.failed.emit)

    def _measure(self, start: QPointF, end: QPointF) -> None:
        if not (shown := self.view.shown):
            return
        ranges_m = shown.range_m(start), shown.range_m(end)
        if ranges_m[0] * ranges_m[1] < 0:
            self.failed.emit(tr("A shadow lies on one side of the track."))
            return
        drawn = {"PING": shown.ping_at(start), "START": abs(ranges_m[0]), "END": abs(ranges_m[1])}
        self.changed.emit("measure_shadow", self._which | drawn)

    def _correct(self, points: list[QPointF]) -> None:
        if shown := self.view.shown:
            text = "; ".join(f"{shown.ping_at(point)} {abs(shown.range_m(point)):.3f}" for point in points)
            self.changed.emit("correct_bottom", self._which | {"POINTS": text})
