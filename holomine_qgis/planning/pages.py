"""The panel's pages: the clusters with their reasons, and the kept scenarios."""

from html import escape
from typing import Any

from qgis.PyQt import QtWidgets
from qgis.PyQt.QtCore import QAbstractTableModel, QModelIndex, Qt, pyqtSignal

from ...holomine_engine.language import tr
from .on_map import swatch
from .terms_form import row_of

Totals = dict[str, Any]  # Of one plan, as the engine sends them.


def figure(value: float | None) -> str:
    """To about three digits."""
    if value is None or value != value:
        return tr("not known")
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def unit_of(totals: Totals) -> str:
    """For showing."""
    return str({"km2": tr("km²"), "team-days": tr("team-days")}.get(totals["unit"], totals["unit"]))


def totals_in_words(totals: Totals) -> str:
    """A line for each kind of work, which is its legend too, and one for what waits. As rich text."""
    lines = []
    for work, title in (("clearance", tr("Clearance")), ("survey", tr("Survey"))):
        own = totals[work]
        cost = "" if totals["unit"] == "km2" else f"; {figure(own['cost'])} {escape(unit_of(totals))}"
        size = tr("{area_km2} km², clusters: {clusters:,}", area_km2=figure(own["area_km2"]), clusters=own["clusters"])
        lines.append(f"<b>{swatch(work, title)}</b> {size}{cost}")
    waiting = tr("hazards: {waiting_km2} km²", waiting_km2=figure(totals["waiting_km2"]))
    return "<br>".join([*lines, f"{swatch('left_out', tr('Left out: risky land, and'))} {waiting}"])


class _Clusters(QAbstractTableModel):
    """A model, as thousands of table items would take longer to make than the plan does."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[dict[str, Any]] = []
        self.titles: list[str] = []

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        is_title = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self.titles[section] if is_title else None

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        row = self.rows[index.row()]
        work = tr("Clearance") if row["work"] == "clearance" else tr("Survey")
        finds = tr("confirmed") if row["work"] == "clearance" else figure(row["exp_mined"])
        return (row["rank"], work, figure(row["cost"]), finds, row.get("district"))[index.column()]


class ClusterPage(QtWidgets.QSplitter):
    """`chosen` gives the cluster that the user picked from the list."""

    chosen = pyqtSignal(dict)

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._model = _Clusters()
        self.table = QtWidgets.QTableView()
        self.table.setModel(self._model)
        self.table.setStyleSheet(f"font-size: {0.85 * self.fontInfo().pointSizeF():.1f}pt")
        self.table.setSelectionBehavior(QtWidgets.QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QtWidgets.QAbstractItemView.SelectionMode.SingleSelection)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().setDefaultSectionSize(1)
        self.table.horizontalHeader().setResizeContentsPrecision(20)
        self.table.selectionModel().currentRowChanged.connect(self._picked)
        self.why = QtWidgets.QTextBrowser(placeholderText=tr("Click the map, or a cluster in the list, to see why."))
        for widget in (self.why, self.table):
            widget.setMinimumHeight(40)
            self.addWidget(widget)
        self.setSizes([3000, 2000])

    def show_clusters(self, clusters: list[dict[str, Any]], unit: str) -> None:
        """The reasons of the earlier plan go."""
        self._model.beginResetModel()
        self._model.rows = clusters
        cost = tr("Cost ({unit})", unit=unit).replace(" (", "\n(")  # On two lines, to leave room for the district.
        self._model.titles = [tr("No."), tr("Work"), cost, tr("Finds"), tr("District")]
        self._model.endResetModel()
        for column in range(len(self._model.titles) - 1):  # The last takes the room that is left.
            self.table.resizeColumnToContents(column)
        self.why.clear()

    def explain(self, lines: list[str]) -> None:
        """The first line is the answer, and the others its grounds."""
        first, *rest = (escape(line.replace("km2", "km²")) for line in lines)
        self.why.setHtml("<br>".join([f"<b>{first}</b>", *rest]))

    def _picked(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(self._model.rows[index.row()])


class ScenarioPage(QtWidgets.QWidget):
    """A name to keep the present choices under, and two kept scenarios side by side."""

    def __init__(self) -> None:
        super().__init__()
        self.name = QtWidgets.QLineEdit(placeholderText=tr("A name for the present choices"))
        self.keep = QtWidgets.QPushButton(tr("Keep"))
        self.first = QtWidgets.QComboBox()
        self.second = QtWidgets.QComboBox()
        for box in (self.first, self.second):
            box.setSizePolicy(QtWidgets.QSizePolicy.Policy.Ignored, QtWidgets.QSizePolicy.Policy.Fixed)
        self.open = QtWidgets.QToolButton(text=tr("Open A"))
        self.delete = QtWidgets.QToolButton(text=tr("Delete A"))
        self.comparison = QtWidgets.QTextBrowser(placeholderText=tr("Keep two scenarios to compare them."))
        self.comparison.setMinimumHeight(40)
        self.name.returnPressed.connect(self.keep.click)
        naming = row_of(self.name, self.keep)
        naming.layout().setStretch(0, 4)
        layout = QtWidgets.QVBoxLayout(self)
        layout.setContentsMargins(3, 3, 3, 3)
        layout.setSpacing(3)
        for widget in (naming, row_of("A", self.first, "B", self.second, self.open, self.delete), self.comparison):
            layout.addWidget(widget)

    def list_names(self, names: list[str]) -> None:
        """The last two are offered for comparison."""
        for box, place in ((self.first, max(len(names) - 2, 0)), (self.second, len(names) - 1)):
            box.clear()
            box.addItems(names)
            box.setCurrentIndex(place)
        for button in (self.open, self.delete):
            button.setEnabled(bool(names))
        self.comparison.clear()

    def show_comparison(self, totals: list[Totals], areas_km2: dict[str, float]) -> None:
        """From the engine's reply."""
        rows = {
            tr("Cost"): [f"{figure(own['cost'])} {escape(unit_of(own))}" for own in totals],
            tr("Clearance (km²)"): [figure(own["clearance"]["area_km2"]) for own in totals],
            tr("Survey (km²)"): [figure(own["survey"]["area_km2"]) for own in totals],
            tr("Expected finds of survey"): [figure(own["expected_finds"]) for own in totals],
            tr("Recorded hazards left (km²)"): [figure(own["waiting_km2"]) for own in totals],
            tr("Clusters"): [figure(own["clusters"]) for own in totals],
            tr("Travel between them (km)"): [figure(own["travel_km"]) for own in totals],
            tr("Districts served"): [figure(own["districts"]) for own in totals],
        }
        titles = {"first": tr("Only A"), "second": tr("Only B"), "both": tr("Both")}
        legend = " &nbsp; ".join(
            swatch(kind, f"{title}: {figure(areas_km2[kind])} {tr('km²')}") for kind, title in titles.items()
        )
        lines = (
            f'<tr><td>{title}</td><td align="right">{a}</td><td align="right">{b}</td></tr>'
            for title, (a, b) in rows.items()
        )
        header = '<tr><td></td><th align="right">A</th><th align="right">B</th></tr>'
        self.comparison.setHtml(f'{legend}<table width="100%" cellspacing="3">{header}{"".join(lines)}</table>')
