"""The widgets for the budget, its unit and division, and the compactness."""

import math
from typing import Any

from qgis.PyQt import QtWidgets
from qgis.PyQt.QtCore import Qt, pyqtSignal

from ...holomine_engine.language import tr

AREA_UNIT = "km2"
BUDGET_STEPS = 200  # From the cost of two cells to that of all open land, by equal ratios.
FIRST_SHARE = 0.02  # Of the open land: the budget to start with.
USUAL_COMPACTNESS = 6
STEPS_A_HALVING = 3  # Of the decay.


def _slider(most: int, value: int) -> QtWidgets.QSlider:
    return QtWidgets.QSlider(Qt.Orientation.Horizontal, maximum=most, value=value)


class _Amount(QtWidgets.QDoubleSpinBox):
    """It shows no needless zeros, as a budget in money is long enough without them."""

    def __init__(self) -> None:
        super().__init__(maximum=1e12, keyboardTracking=False)
        self.setButtonSymbols(QtWidgets.QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.setSizePolicy(QtWidgets.QSizePolicy.Policy.Ignored, QtWidgets.QSizePolicy.Policy.Fixed)

    def textFromValue(self, value: float) -> str:
        return str(super().textFromValue(value).rstrip("0").rstrip(self.locale().decimalPoint()))


def row_of(*parts: QtWidgets.QWidget | str) -> QtWidgets.QWidget:
    """Widgets side by side, which share the room that the texts between them leave."""
    row = QtWidgets.QWidget()
    layout = QtWidgets.QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        layout.addWidget(QtWidgets.QLabel(part) if isinstance(part, str) else part, int(not isinstance(part, str)))
    return row


class TermsForm(QtWidgets.QWidget):
    """`changed` is sent for each change that the user makes."""

    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._cell_km = 1.0
        self._usual_decay = 1.0  # Per km.
        self._open_km2 = {"survey": 1.0, "clearance": 0.0}
        self._is_setting = False
        self.budget = _Amount()
        self.unit = QtWidgets.QComboBox()
        for title, unit in ((tr("km²"), AREA_UNIT), (tr("team-days"), "team-days"), (tr("money"), "money")):
            self.unit.addItem(title, unit)
        self.currency = QtWidgets.QLineEdit(placeholderText=tr("Currency"), maxLength=12)
        self.budget_slider = _slider(BUDGET_STEPS, 0)
        self.costs = {"survey": _Amount(), "clearance": _Amount()}
        self.survey_share = _slider(100, 50)
        self.compactness = _slider(2 * USUAL_COMPACTNESS, USUAL_COMPACTNESS)
        self._share_label = QtWidgets.QLabel()
        self._cost_row = row_of(
            tr("A km² costs, to survey"), self.costs["survey"], tr("to clear"), self.costs["clearance"]
        )
        self._lay_out()
        self.budget_slider.valueChanged.connect(self._slid)
        self.currency.editingFinished.connect(self._edited)
        self.unit.currentIndexChanged.connect(self._edited)
        for widget in (self.budget, self.survey_share, self.compactness, *self.costs.values()):
            widget.valueChanged.connect(self._edited)
        self._follow()

    def _lay_out(self) -> None:
        layout = QtWidgets.QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(3)
        layout.addRow(row_of(tr("Budget"), self.budget, self.unit, self.currency))
        layout.addRow(self.budget_slider)
        layout.addRow(self._cost_row)
        layout.addRow(self._share_label, self.survey_share)
        layout.addRow(tr("Compactness"), row_of(tr("low"), self.compactness, tr("high")))
        self.survey_share.setToolTip(tr("The share of the budget for survey. The rest is for clearance."))
        self.compactness.setToolTip(tr("A compact plan needs less travel, but covers less risk."))
        for box in self.costs.values():
            box.setSpecialValueText(tr("needed"))

    def fit_to(self, facts: dict[str, Any]) -> None:
        """Take the size of the land from the engine's first reply. A budget that is set already stays."""
        self._cell_km = facts["cell_km"]
        self._usual_decay = facts["decay_a_cell"] / facts["cell_km"]
        self._open_km2 = facts["open_km2"]
        self._is_setting = True
        self.budget.setDecimals(max(2, math.ceil(-2 * math.log10(self._cell_km))))
        if not self.budget.value():
            self.budget.setValue(float(f"{max(FIRST_SHARE * self._budgets()[1], self._budgets()[0]):.2g}"))
        self._follow()

    def terms(self) -> dict[str, Any]:
        """By the names of plan-clearance's parameters."""
        unit = self.unit.currentData()
        terms = {"budget": self.budget.value(), "unit": unit, "survey_share": self.survey_share.value()}
        if unit != AREA_UNIT:
            terms |= {f"{work}_cost": box.value() for work, box in self.costs.items() if box.value()}
        if unit == "money" and self.currency.text().strip():
            terms["currency"] = self.currency.text().strip()
        if steps := self.compactness.value() - USUAL_COMPACTNESS:
            terms["decay"] = float(f"{self._usual_decay / 2 ** (steps / STEPS_A_HALVING):.4g}")
        return terms

    def set_terms(self, terms: dict[str, Any]) -> None:
        """Show terms that `terms` gave earlier."""
        self._is_setting = True
        self.budget.setValue(terms["budget"])
        self.unit.setCurrentIndex(self.unit.findData(terms["unit"]))
        self.currency.setText(terms.get("currency", ""))
        self.survey_share.setValue(terms["survey_share"])
        for work, box in self.costs.items():
            box.setValue(terms.get(f"{work}_cost", box.value() if terms["unit"] == AREA_UNIT else 0))
        halvings = math.log2(self._usual_decay / terms.get("decay", self._usual_decay))
        self.compactness.setValue(USUAL_COMPACTNESS + round(STEPS_A_HALVING * halvings))
        self._follow()

    def _budgets(self) -> tuple[float, float]:
        """The two ends of the slider."""
        is_area = self.unit.currentData() == AREA_UNIT
        rates = {work: 1 if is_area else box.value() or 1 for work, box in self.costs.items()}
        least = 2 * self._cell_km**2 * min(rates.values())
        return least, max(sum(rate * self._open_km2[work] for work, rate in rates.items()), 2 * least)

    def _slid(self, step: int) -> None:
        if not self._is_setting:
            least, most = self._budgets()
            self.budget.setValue(float(f"{least * (most / least) ** (step / BUDGET_STEPS):.3g}"))

    def _edited(self) -> None:
        if not self._is_setting:
            self._follow()
            self.changed.emit()

    def _follow(self) -> None:
        """Bring the widgets that only reflect others up to date."""
        self._is_setting = True
        least, most = self._budgets()
        ratio = max(self.budget.value() / least, 1)
        if not self.budget_slider.isSliderDown():
            self.budget_slider.setValue(round(BUDGET_STEPS * math.log(ratio) / math.log(most / least)))
        self._cost_row.setVisible(self.unit.currentData() != AREA_UNIT)
        self.currency.setVisible(self.unit.currentData() == "money")
        self._share_label.setText(tr("Survey: {value} %", value=self.survey_share.value()))
        self._is_setting = False
