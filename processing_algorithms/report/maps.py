"""The report's two maps, as pictures: the contacts and areas, and what was imaged and inspected."""

from collections.abc import Iterable, Mapping
from typing import Any

from qgis import core
from qgis.PyQt.QtCore import QRectF
from qgis.PyQt.QtGui import QImage

from ...holomine_engine.results.report import SurveyReportResult
from ..sheets import items
from ..sheets.items import MAP
from ..sheets.pack import DEGREES
from ..sheets.symbols import GREEN_GROUND, STATUS_COLOURS, marker, memory_layer, show_names
from ..sheets.text import Style

DPI = 200
MAX_LABELS = 60  # More ids than this would hide the map.
# What is cut from the layout's page, in millimetres: the map with its grid's numbers, scale bar and legend.
REGION = QRectF(MAP.x - 6, MAP.y - 2, MAP.width + 8, MAP.height + 32)
# The shapes differ too, for a black and white print. Later ones are drawn over earlier ones.
_MARKERS = {
    "removed": ("square", "0,114,178"),
    "destroyed": ("cross_fill", "0,158,115"),
    "unreviewed": ("circle", STATUS_COLOURS["unreviewed"]),
    "unsure": ("diamond", STATUS_COLOURS["unsure"]),
    "confirmed": ("triangle", STATUS_COLOURS["confirmed"]),
}


def contacts_map(report: SurveyReportResult, words: Mapping[str, Any], mosaic: core.QgsMapLayer | None) -> QImage:
    """Contacts that are or were a hazard, and the proposed areas."""
    crs = f"EPSG:{report.ground.epsg}"
    placed = [contact for contact in report.contacts if contact.lon is not None and contact.status in _MARKERS]
    layers = []
    for status, (shape, colour) in reversed(_MARKERS.items()):
        points = [(each.contact_id, f"POINT ({each.lon} {each.lat})") for each in placed if each.status == status]
        layer = _layer("Point", DEGREES, words["statuses"][status].capitalize(), points, marker(shape, colour, 3.2))
        layers.append(show_names(layer, Style(6.5), always=False) if len(placed) <= MAX_LABELS else layer)
    named = zip((area.area_id for area in report.areas), report.ground.areas, strict=True)
    outline = _fill(style="no", outline_color="150,0,0", outline_width="0.6", outline_style="dash")
    areas = show_names(_layer("MultiPolygon", crs, words["areas_heading"], named, outline), Style(9, bold=True))
    return _drawn([*layers, _with_leaders(areas), _task_layer(report, words)], report, mosaic)


def coverage_map(report: SurveyReportResult, words: Mapping[str, Any], mosaic: core.QgsMapLayer | None) -> QImage:
    """The ground that was not imaged, inspected, and imaged."""
    ground = report.ground
    kinds = (
        ("not_imaged", ground.gaps, _fill(color="204,60,150,170", outline_color="204,60,150")),
        ("green", ground.green, _fill(**GREEN_GROUND)),
        ("inspected", ground.inspected, _fill(color="255,214,0,130", outline_color="255,214,0")),
        ("imaged", ground.imaged, _fill(color="0,114,178,90", outline_color="0,114,178")),
    )
    layers = [_layer("MultiPolygon", f"EPSG:{ground.epsg}", words[key], [("", wkt)], fill) for key, wkt, fill in kinds]
    return _drawn([_task_layer(report, words), *layers], report, mosaic)


def _with_leaders(layer: core.QgsVectorLayer) -> core.QgsVectorLayer:
    """A line from each name to its area. Among many areas, a name may lie nearer to another."""
    callout = core.QgsSimpleLineCallout()
    callout.setEnabled(True)
    callout.setAnchorPoint(core.QgsCallout.AnchorPoint.PointOnExterior)
    settings = layer.labeling().settings()
    settings.setCallout(callout)
    settings.dist = 3
    layer.setLabeling(core.QgsVectorLayerSimpleLabeling(settings))
    return layer


def _fill(**properties: str) -> core.QgsSymbol:
    return core.QgsFillSymbol.createSimple(properties)


def _task_layer(report: SurveyReportResult, words: Mapping[str, Any]) -> core.QgsVectorLayer:
    outline = _fill(style="no", outline_color="0,0,0", outline_width="0.5")
    return _layer("MultiPolygon", f"EPSG:{report.ground.epsg}", words["task"], [("", report.ground.task)], outline)


def _layer(
    kind: str, crs: str, title: str, named_shapes: Iterable[tuple[str, str]], symbol: core.QgsSymbol
) -> core.QgsVectorLayer:
    rows = [{"name": name, "shape": core.QgsGeometry.fromWkt(wkt)} for name, wkt in named_shapes]
    return memory_layer(title, kind, [row for row in rows if not row["shape"].isEmpty()], symbol, crs)


def _drawn(layers: list[core.QgsVectorLayer], report: SurveyReportResult, mosaic: core.QgsMapLayer | None) -> QImage:
    crs = f"EPSG:{report.ground.epsg}"
    shown = [layer for layer in layers if layer.featureCount()]
    # A project of its own, so that nothing of the analyst's project is in the PDF.
    project = core.QgsProject()
    project.setEllipsoid("EPSG:7030")
    project.addMapLayers(shown, False)
    bounds = core.QgsGeometry.fromWkt(report.ground.imaged).boundingBox()
    for layer in shown:
        to_map = core.QgsCoordinateTransform(layer.crs(), core.QgsCoordinateReferenceSystem(crs), project)
        bounds.combineExtentWith(to_map.transformBoundingBox(layer.extent()))
    layout = items.new_layout(project)
    item = items.add_map(layout, [*shown, *([mosaic] if mosaic else [])], crs, items.framed(bounds, MAP, 10), MAP)
    items.add_grid(item)
    items.add_bearings(layout, item)
    items.add_legend(layout, shown, 3, 7)
    return core.QgsLayoutExporter(layout).renderRegionToImage(REGION, dpi=DPI)
