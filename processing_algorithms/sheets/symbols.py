"""How things look on the sheets. A contact's shape shows its class, and its colour what people have said of it."""

from collections.abc import Iterable

from qgis import core
from qgis.core import Qgis

from ...holomine_engine.styles.looks import CLASS_SHAPES, STATUS_COLOURS
from .pack import DEGREES, Row
from .text import Style

# A square is a control point, and a circle a boundary point. Classes beyond these share the last shape.
SHAPES = (*CLASS_SHAPES.values(), "semi_circle", "diamond_star", "filled_arrowhead")
CONTACT_MM = 4.2
OTHER_CONTACT_MM = 2.4  # One that is described on another page.
# The fill of imaged ground that plants may hide. It is not green, which people take for safe.
GREEN_GROUND = {"color": "140,80,10", "style": "vertical", "outline_color": "140,80,10", "outline_width": "0.2"}
_FIELDS = {
    **dict.fromkeys(("name", "class", "status", "label_side"), "string(0)"),
    **dict.fromkeys(("standoff_m", "label_x", "label_y"), "double"),
}


def status_of(contact: Row) -> str:
    """A hazard from a user's own list may have any status or none, and counts as confirmed."""
    return contact["status"] if contact["status"] in STATUS_COLOURS else "confirmed"


def danger_of(contact: Row) -> tuple[float, int, float]:
    """Sorts the most dangerous first: by the stand-off, then by how sure people are, then by the score."""
    return -contact["standoff_m"], list(STATUS_COLOURS).index(status_of(contact)), -(contact["score"] or 1)


def shapes_for(contacts: list[Row]) -> dict[str | None, str]:
    """The shape of each class, the most dangerous class first. A shipped class has the shape that it has in QGIS."""
    kinds = dict.fromkeys(contact["class"] for contact in sorted(contacts, key=danger_of))
    taken = set(map(CLASS_SHAPES.get, kinds))
    free = (shape for shape in SHAPES if shape not in taken)
    return {kind: CLASS_SHAPES.get(kind) or next(free, SHAPES[-1]) for kind in kinds}


def marker(shape: str, colour: str, size_mm: float = CONTACT_MM) -> core.QgsMarkerSymbol:
    """With a dark outline, which shows on any base map."""
    look = {"name": shape, "color": colour, "size": str(size_mm), "outline_color": "black", "outline_width": "0.25"}
    return core.QgsMarkerSymbol.createSimple(look)


def draw_contacts(layer: core.QgsVectorLayer, shapes: dict[str | None, str], size_mm: float) -> None:
    """For a layer with the fields class, status and standoff_m. The most dangerous lie on top."""
    symbol = marker(SHAPES[0], "black", size_mm)
    keys = core.QgsSymbolLayer.Property
    by_class = _lookup("class", {kind or "": shape for kind, shape in shapes.items()}, SHAPES[-1])
    by_status = _lookup("status", STATUS_COLOURS, STATUS_COLOURS["confirmed"])
    for key, expression in ((keys.Name, by_class), (keys.FillColor, by_status)):
        symbol.symbolLayer(0).setDataDefinedProperty(key, core.QgsProperty.fromExpression(expression))
    renderer = core.QgsSingleSymbolRenderer(symbol)
    clauses = ('"standoff_m"', "\"status\" IS NOT 'unreviewed'", "\"status\" IS NOT 'unsure'")
    renderer.setOrderBy(core.QgsFeatureRequest.OrderBy(list(map(core.QgsFeatureRequest.OrderByClause, clauses))))
    renderer.setOrderByEnabled(True)
    layer.setRenderer(renderer)


def _lookup(field: str, values: dict[str, str], otherwise: str) -> str:
    pairs = ", ".join(core.QgsExpression.quotedString(text) for pair in values.items() for text in pair)
    return f"coalesce(map_get(map({pairs}), coalesce(\"{field}\", '')), '{otherwise}')"


def memory_layer(
    title: str, kind: str, rows: Iterable[Row] = (), symbol: core.QgsSymbol | None = None, crs: str = DEGREES
) -> core.QgsVectorLayer:
    """A layer of one `kind`, such as "Point". Rows give a `shape`, and may give any of _FIELDS."""
    fields = "&".join(f"field={name}:{own_type}" for name, own_type in _FIELDS.items())
    layer = core.QgsVectorLayer(f"{kind}?crs={crs}&{fields}", title, "memory")
    features = []
    for row in rows:
        features.append(core.QgsFeature(layer.fields()))
        features[-1].setAttributes([row.get(name) for name in layer.fields().names()])
        features[-1].setGeometry(row["shape"])
    layer.dataProvider().addFeatures(features)
    layer.setRenderer(core.QgsSingleSymbolRenderer(symbol) if symbol else core.QgsNullSymbolRenderer())
    return layer


def show_names(layer: core.QgsVectorLayer, style: Style, always: bool = True) -> core.QgsVectorLayer:
    """Label each feature with its name. A label that must move away from its point gets a line to it."""
    look = style.format()
    look.buffer().setEnabled(True)
    look.buffer().setSize(0.6)
    settings = core.QgsPalLayerSettings()
    settings.fieldName = "name"
    settings.setFormat(look)
    settings.autoWrapLength = 22
    if layer.geometryType() == Qgis.GeometryType.Point:
        settings.placement = Qgis.LabelPlacement.AroundPoint
        settings.dist = 2.6
        settings.pointSettings().setMaximumDistance(16)
        callout = core.QgsSimpleLineCallout()
        callout.setEnabled(True)
        callout.setLineSymbol(core.QgsLineSymbol.createSimple({"color": "black", "width": "0.22"}))
        callout.setOffsetFromAnchor(0.8)
        settings.setCallout(callout)
        keys = core.QgsPalLayerSettings.Property
        for key, expression in (
            (keys.PositionX, "label_x"), (keys.PositionY, "label_y"), (keys.Hali, "label_side"), (keys.Vali, "'Half'"),
        ):  # fmt: skip
            settings.dataDefinedProperties().setProperty(key, core.QgsProperty.fromExpression(expression))
    else:
        settings.placement = Qgis.LabelPlacement.OutsidePolygons  # A label must not hide a small area.
        settings.dist = 1.5
    if always:
        settings.placementSettings().setOverlapHandling(Qgis.LabelOverlapHandling.AllowOverlapIfRequired)
    layer.setLabeling(core.QgsVectorLayerSimpleLabeling(settings))
    layer.setLabelsEnabled(True)
    return layer
