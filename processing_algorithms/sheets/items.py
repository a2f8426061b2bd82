"""The parts that both kinds of sheet are made of. Places and sizes are millimetres on A4, landscape."""

from typing import Any

from qgis import core
from qgis.core import Qgis
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor, QFont

from ...holomine_engine.geometry.rounding import round_down
from ...holomine_qgis.settings import ROOT
from .pack import Pack

Box = tuple[float, float, float, float]
MAP: Box = (14, 27, 170, 138)
PANEL_X, PANEL_WIDTH = 190, 99
MARGIN = 1.12  # How much wider the map is than what it must show.
LEAST_ACROSS_M = 40
# Fonts that have Cyrillic, for Windows, macOS and Linux.
_PLAIN = ("Arial", "Liberation Sans", "Ubuntu", "DejaVu Sans")
_FIXED = ("Consolas", "Menlo", "Liberation Mono", "Ubuntu Mono", "DejaVu Sans Mono", "Courier New")


def new_layout(project: core.QgsProject) -> core.QgsPrintLayout:
    layout = core.QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.pageCollection().page(0).setPageSize("A4", core.QgsLayoutItemPage.Orientation.Landscape)
    return layout


def place(layout: core.QgsLayout, item: Any, box: Box) -> Any:
    layout.addLayoutItem(item)
    item.attemptSetSceneRect(QRectF(*box))
    return item


def lettering(size: float, bold: bool = False, fixed: bool = False) -> core.QgsTextFormat:
    style = core.QgsTextFormat()
    families = _FIXED if fixed else _PLAIN
    style.setFont(QFont(next(filter(core.QgsFontUtils.fontFamilyOnSystem, families), families[0])))
    style.setSize(size)
    style.setForcedBold(bold)
    return style


def literal(text: str) -> str:
    """Label text that shows as it is, even if it looks like an expression."""
    return f"[% {core.QgsExpression.quotedString(text).replace('%', chr(39) + ' || char(37) || ' + chr(39))} %]"


def label(layout: core.QgsLayout, text: str, box: Box, style: core.QgsTextFormat) -> core.QgsLayoutItemLabel:
    item = core.QgsLayoutItemLabel(layout)
    item.setText(text)
    item.setTextFormat(style)
    return place(layout, item, box)


def framed(bounds: core.QgsRectangle) -> core.QgsRectangle:
    """The ground that a map must show to hold these bounds."""
    across = max(MARGIN * bounds.width(), MARGIN * bounds.height() * MAP[2] / MAP[3], LEAST_ACROSS_M)
    return core.QgsRectangle.fromCenterAndSize(bounds.center(), across, across * MAP[3] / MAP[2])


def grid_interval_m(across_m: float) -> float:
    return round_down(across_m / 4)


def add_map(layout: core.QgsLayout, layers: list[core.QgsMapLayer], crs: str) -> core.QgsLayoutItemMap:
    """A map with a scale bar and an arrow to true north."""
    item = place(layout, core.QgsLayoutItemMap(layout), MAP)
    item.setLayers(layers)
    item.setKeepLayerSet(True)
    item.setCrs(core.QgsCoordinateReferenceSystem(crs))
    item.setFrameEnabled(True)
    arrow = core.QgsLayoutItemPicture(layout)
    arrow.setPicturePath(str(ROOT / "resources" / "icons" / "north.svg"))
    place(layout, arrow, (MAP[0] + MAP[2] - 11, MAP[1] + 2, 9, 14))
    arrow.setLinkedMap(item)
    arrow.setNorthMode(core.QgsLayoutItemPicture.NorthMode.TrueNorth)
    bar = core.QgsLayoutItemScaleBar(layout)
    bar.setLinkedMap(item)
    bar.setUnits(Qgis.DistanceUnit.Meters)
    bar.setUnitLabel("m")
    bar.setMethod(Qgis.ScaleCalculationMethod.HorizontalMiddle)
    bar.setSegmentSizeMode(core.QgsScaleBarSettings.SegmentSizeMode.SegmentSizeFitWidth)
    bar.setMinimumBarWidth(28)
    bar.setMaximumBarWidth(58)
    bar.setNumberOfSegments(2)
    bar.setNumberOfSegmentsLeft(0)
    bar.setHeight(1.5)
    bar.setLabelBarSpace(0.8)
    bar.setTextFormat(lettering(7))
    place(layout, bar, (MAP[0] - 2, MAP[1] + MAP[3] + 5, 60, 8))
    return item


def add_legend(layout: core.QgsLayout, layers: list[core.QgsVectorLayer], box: Box, columns: int, size: float) -> None:
    legend = core.QgsLayoutItemLegend(layout)
    legend.setAutoUpdateModel(False)
    legend.model().rootGroup().clear()
    for layer in layers:
        node = legend.model().rootGroup().addLayer(layer)
        core.QgsLegendRenderer.setNodeLegendStyle(node, core.QgsLegendStyle.Style.Hidden)
    legend.rstyle(core.QgsLegendStyle.Style.SymbolLabel).setTextFormat(lettering(size))
    for part in (core.QgsLegendStyle.Style.Symbol, core.QgsLegendStyle.Style.Subgroup):
        legend.setStyleMargin(part, core.QgsLegendStyle.Side.Top, 0.8)
    legend.setSymbolHeight(size * 0.45)
    legend.setSymbolWidth(size * 0.8)
    legend.setColumnCount(columns)
    legend.setSplitLayer(True)
    legend.setBoxSpace(0)
    legend.setBackgroundEnabled(False)
    place(layout, legend, box)


def add_frame(layout: core.QgsLayout, pack: Pack, heading: str) -> None:
    """What every page says: its title, who approved it, and that unmarked ground is not known to be safe."""
    label(layout, literal(pack.facts["title"][:110]), (8, 6, 176, 6), lettering(9))
    label(layout, heading, (8, 11, 176, 9), lettering(15, bold=True))
    stamp = label(layout, literal(pack.stamp), (PANEL_X, 7, PANEL_WIDTH, 12), lettering(10, bold=True))
    warning = label(layout, literal(pack.words["not_safe"]), (8, 193, 281, 8), lettering(13, bold=True))
    for item in (stamp, warning):
        item.setHAlign(Qt.AlignmentFlag.AlignHCenter)
        item.setVAlign(Qt.AlignmentFlag.AlignVCenter)
        item.setFrameEnabled(True)
        item.setFrameStrokeWidth(core.QgsLayoutMeasurement(0.6))
        item.setBackgroundEnabled(item is warning or not pack.facts["approved_by"])
        item.setBackgroundColor(QColor(255, 230, 120))
    label(layout, literal(pack.words["translated"]), (PANEL_X - 20, 202, PANEL_WIDTH + 20, 4), lettering(7)).setHAlign(
        Qt.AlignmentFlag.AlignRight
    )
