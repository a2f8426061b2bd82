"""The one-page map for people who live there: areas and reasons, and no object's position, id, picture or grid."""

from collections import defaultdict

from qgis import core

from . import items
from .items import PANEL_WIDTH, PANEL_X, label, lettering
from .pack import DEGREES, Pack, bounds_in, utm_zone

# A hatch as well as a colour, for grey print.
_FILLS = {
    "objects_seen": ("190,30,0", "diagonal_x"), "predicted_risk": ("200,110,0", "b_diagonal"),
    "marked": ("0,45,90", "horizontal"),
}  # fmt: skip
MAX_REASONS = 12


def _layer(title: str, kind: str, rows: list[tuple[str, core.QgsGeometry]]) -> core.QgsVectorLayer:
    layer = core.QgsVectorLayer(f"MultiPolygon?crs={DEGREES}&field=name:string(0)", title, "memory")
    for name, shape in rows:
        feature = core.QgsFeature(layer.fields())
        feature.setAttributes([name])
        feature.setGeometry(shape)
        layer.dataProvider().addFeature(feature)
    colour, hatch = _FILLS[kind]
    look = {"color": colour, "style": hatch, "outline_color": colour, "outline_width": "0.8"}
    layer.renderer().setSymbol(core.QgsFillSymbol.createSimple(look))
    settings, style = core.QgsPalLayerSettings(), lettering(10, bold=True)
    style.buffer().setEnabled(True)
    settings.fieldName, settings.dist = "name", 1.5
    settings.placement = core.Qgis.LabelPlacement.OutsidePolygons  # A label must not hide a small area.
    settings.setFormat(style)
    layer.setLabeling(core.QgsVectorLayerSimpleLabeling(settings))
    layer.setLabelsEnabled(True)
    return layer


def community_map(
    pack: Pack, base_maps: list[core.QgsMapLayer], project: core.QgsProject
) -> core.QgsPrintLayout | None:
    """None if the pack marks no ground."""
    words, kinds, reasons = pack.words, defaultdict(list), defaultdict(list)
    marked = [(row["name"], row["reason"], row["shape"]) for row in pack.rows("community")]
    if not marked:
        return None
    for name, reason, shape in marked:
        kinds[reason if reason in _FILLS else "marked"].append((name, shape))
        reasons[words[reason] if reason in _FILLS else reason[:120]].append(name[:24])
    layers = [project.addMapLayer(_layer(words[kind], kind, kinds[kind]), False) for kind in _FILLS if kind in kinds]

    def some(names: list[str], most: int) -> list[str]:
        return names[:most] + [words["more"].format(number=len(names) - most)] * (len(names) > most)

    layout, shapes = items.new_layout(project), [shape for _, _, shape in marked]
    crs = utm_zone(shapes[0])[1]
    bounds = bounds_in(shapes, crs)
    # Wide enough to show the roads and houses by which people know the place.
    items.add_map(layout, layers + base_maps, crs).zoomToExtent(
        items.framed(bounds.buffered(max(150, 0.1 * bounds.width())))
    )
    items.add_legend(layout, layers, (78, 171, 110, 21), 1, 9)
    items.add_frame(layout, pack, items.literal(words["community"]))
    label(layout, items.literal(words["advice"]), (PANEL_X, 26, PANEL_WIDTH, 40), lettering(13, bold=True))
    label(layout, items.literal(words["why"]), (PANEL_X, 68, PANEL_WIDTH, 7), lettering(12, bold=True))
    lines = [f"{', '.join(some(names, 48 // len(reasons) or 1))}: {reason}" for reason, names in reasons.items()]
    label(
        layout,
        items.literal("\n\n".join(some(lines, MAX_REASONS))),
        (PANEL_X, 76, PANEL_WIDTH, 115),
        lettering(10 if len(lines) < 6 else 7),
    )
    return layout
