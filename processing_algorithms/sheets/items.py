"""The parts that both kinds of sheet are made of. Places and sizes are millimetres on A4, landscape."""

from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from qgis import core
from qgis.core import Qgis
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor

from ...holomine_engine.geometry.rounding import round_down
from ...holomine_qgis.settings import ROOT
from .pack import Pack
from .text import Block, Style, literal


class Box(NamedTuple):
    """A rectangle on the page, from its top left corner."""

    x: float
    y: float
    width: float
    height: float


MAP = Box(14, 23, 170, 138)
PANEL = Box(190, 21, 99, 170)
MARGIN = 1.15  # How much wider a map is than what it must show.
MIN_ACROSS_M = 40
_WARNING = QColor(255, 230, 120)
_FAILURE = QColor(255, 170, 255)


def new_layout(project: core.QgsProject) -> core.QgsPrintLayout:
    """One empty page."""
    layout = core.QgsPrintLayout(project)
    layout.undoStack().blockCommands(True)
    layout.initializeDefaults()
    layout.pageCollection().page(0).setPageSize("A4", core.QgsLayoutItemPage.Orientation.Landscape)
    return layout


def place(layout: core.QgsLayout, item: Any, box: Box) -> Any:
    """Add the item to the layout, and return it."""
    layout.addLayoutItem(item)
    item.attemptSetSceneRect(QRectF(*box))
    return item


def label(layout: core.QgsLayout, text: str, box: Box, style: Style) -> core.QgsLayoutItemLabel:
    """Text as it is. Where it is too long for its box, it is set smaller, and never cut."""
    while len(lines := style.wrapped(text, box.width)) * style.line_mm > box.height + 0.01 and style.size > 3:
        style = replace(style, size=style.size - 0.5)
    item = core.QgsLayoutItemLabel(layout)
    item.setText(literal("\n".join(lines)))
    item.setTextFormat(style.format())
    item.setHAlign(Qt.AlignmentFlag.AlignLeft)
    return place(layout, item, box)


def add_column(layout: core.QgsLayout, blocks: list[Block], box: Box) -> list[float]:
    """Blocks one below the other, with their text at the right of the box. Returns where each one starts."""
    tops = []
    lines: list[tuple[tuple[Style, float, float], float, str]] = []
    y = box.y
    for block in blocks:
        line_y = y + block.space_before_mm
        tops.append(line_y)
        for texts, style in block.lines:
            for text in texts:
                # Lines that follow each other in one style have the same key, and share a label.
                lines.append(((style, block.width_mm, round(line_y - len(lines) * style.line_mm, 3)), line_y, text))
                line_y += style.line_mm
        y += block.height_mm
    for (style, width_mm, _), group in groupby(lines, lambda line: line[0]):
        run = list(group)
        frame = Box(box.x + box.width - width_mm, run[0][1], width_mm, len(run) * style.line_mm + 1)
        label(layout, "\n".join(text for *_, text in run), frame, style)
    return tops


def framed(bounds: core.QgsRectangle, box: Box, min_across_m: float = MIN_ACROSS_M) -> core.QgsRectangle:
    """The ground that a map in this box must show to hold these bounds."""
    across = max(MARGIN * bounds.width(), MARGIN * bounds.height() * box.width / box.height, min_across_m)
    return core.QgsRectangle.fromCenterAndSize(bounds.center(), across, across * box.height / box.width)


def add_map(
    layout: core.QgsLayout, layers: list[core.QgsMapLayer], crs: str, extent: core.QgsRectangle, box: Box
) -> core.QgsLayoutItemMap:
    """`layers` run from the top down."""
    item = place(layout, core.QgsLayoutItemMap(layout), box)
    item.setLayers(layers)
    item.setKeepLayerSet(True)
    item.setCrs(core.QgsCoordinateReferenceSystem(crs))
    item.setFrameEnabled(True)
    item.zoomToExtent(extent)
    return item


def add_grid(item: core.QgsLayoutItemMap) -> None:
    """Lines at round distances on the map's own grid, numbered at the left and below."""
    grid = item.grid()
    grid.setEnabled(True)
    interval_m = round_down(max(item.extent().width(), item.extent().height()) / 4)
    grid.setIntervalX(interval_m)
    grid.setIntervalY(interval_m)
    grid.setGridLineColor(QColor(0, 0, 0, 70))
    grid.setGridLineWidth(0.12)
    grid.setAnnotationEnabled(True)
    grid.setAnnotationPrecision(0)
    grid.setAnnotationTextFormat(Style(6.5).format())
    kinds = core.QgsLayoutItemMapGrid
    grid.setAnnotationDirection(kinds.AnnotationDirection.Vertical, kinds.BorderSide.Left)
    for side in (kinds.BorderSide.Right, kinds.BorderSide.Top):
        grid.setAnnotationDisplay(kinds.DisplayMode.HideAll, side)


def add_scale_bar(layout: core.QgsLayout, item: core.QgsLayoutItemMap, box: Box) -> None:
    """In metres or, on a wide map, in kilometres."""
    bar = core.QgsLayoutItemScaleBar(layout)
    bar.setLinkedMap(item)
    is_wide = item.extent().width() > 10_000
    bar.setUnits(Qgis.DistanceUnit.Kilometers if is_wide else Qgis.DistanceUnit.Meters)
    bar.setUnitLabel("km" if is_wide else "m")
    bar.setMethod(Qgis.ScaleCalculationMethod.HorizontalMiddle)
    bar.setSegmentSizeMode(core.QgsScaleBarSettings.SegmentSizeMode.SegmentSizeFitWidth)
    bar.setMinimumBarWidth(0.35 * box.width)
    bar.setMaximumBarWidth(0.9 * box.width)
    bar.setNumberOfSegments(2)
    bar.setNumberOfSegmentsLeft(0)
    bar.setHeight(1.2)
    bar.setLabelBarSpace(0.5)
    bar.setBoxContentSpace(0.3)
    bar.setTextFormat(Style(7).format())
    place(layout, bar, box)
    bar.update()


def add_bearings(layout: core.QgsLayout, item: core.QgsLayoutItemMap) -> None:
    """A scale bar and an arrow to true north, below the map so that they hide nothing."""
    add_scale_bar(layout, item, Box(MAP.x - 3, MAP.y + MAP.height + 6, 36, 6))
    arrow = core.QgsLayoutItemPicture(layout)
    arrow.setPicturePath(str(ROOT / "resources" / "icons" / "north.svg"))
    place(layout, arrow, Box(MAP.x, MAP.y + MAP.height + 15, 9, 14))
    arrow.setLinkedMap(item)
    arrow.setNorthMode(core.QgsLayoutItemPicture.NorthMode.TrueNorth)


def add_legend(layout: core.QgsLayout, layers: list[core.QgsVectorLayer], columns: int, size: float) -> None:
    """Below the map. Each layer's name explains its symbol."""
    legend = core.QgsLayoutItemLegend(layout)
    legend.setAutoUpdateModel(False)
    legend.model().rootGroup().clear()
    for layer in layers:
        node = legend.model().rootGroup().addLayer(layer)
        core.QgsLegendRenderer.setNodeLegendStyle(node, core.QgsLegendStyle.Style.Hidden)
    legend.rstyle(core.QgsLegendStyle.Style.SymbolLabel).setTextFormat(Style(size).format())
    for part in (core.QgsLegendStyle.Style.Symbol, core.QgsLegendStyle.Style.Subgroup):
        legend.setStyleMargin(part, core.QgsLegendStyle.Side.Top, 0.5)
    legend.setSymbolHeight(size * 0.42)
    legend.setSymbolWidth(size * 0.75)
    legend.setMaximumSymbolSize(size * 0.5)
    legend.setColumnCount(columns)
    legend.setColumnSpace(4)
    legend.setSplitLayer(True)
    legend.setBoxSpace(0)
    legend.setBackgroundEnabled(False)
    place(layout, legend, Box(MAP.x + 38, MAP.y + MAP.height + 5.5, MAP.width - 38, 25))


def add_frame(layout: core.QgsLayout, pack: Pack, heading: str) -> None:
    """What every page says: its title, who approved it, and that unmarked ground is not known to be safe."""
    label(layout, pack.facts["title"], Box(8, 6, 176, 5), Style(9))
    label(layout, heading, Box(8, 11, 176, 10), Style(15, bold=True))
    stamp = label(layout, pack.stamp, Box(PANEL.x, 7, PANEL.width, 12), Style(10, bold=True))
    warning = label(layout, pack.words["not_safe"], Box(8, 193, 281, 8), Style(13, bold=True))
    for item in (stamp, warning):
        item.setHAlign(Qt.AlignmentFlag.AlignHCenter)
        item.setVAlign(Qt.AlignmentFlag.AlignVCenter)
        item.setFrameEnabled(True)
        item.setFrameStrokeWidth(core.QgsLayoutMeasurement(0.6))
        item.setBackgroundEnabled(item is warning or not pack.facts["approved_by"])
        item.setBackgroundColor(_FAILURE if item is stamp and pack.facts["breaches"] else _WARNING)
    credit = label(layout, pack.words["translated"], Box(PANEL.x - 20, 202, PANEL.width + 20, 4), Style(7))
    credit.setHAlign(Qt.AlignmentFlag.AlignRight)
