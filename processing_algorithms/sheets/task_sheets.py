"""The task sheets: a layout whose atlas has one feature a page. All text comes from that feature's fields."""

from qgis import core
from qgis.PyQt.QtGui import QColor

from ...holomine_qgis.settings import tr
from . import items
from .items import PANEL_WIDTH, PANEL_X, label, lettering
from .pack import LAYERS, Pack, Row, bounds_in, utm_zone
from .pages import PICTURES, Page, pages_of, spaced

PICTURE_MM, ROW_MM = 18, 20
Property = core.QgsLayoutObject.DataDefinedProperty
_EXTENT = {"west": Property.MapXMin, "south": Property.MapYMin, "east": Property.MapXMax, "north": Property.MapYMax}


def _caption(pack: Pack, contact: Row) -> str:
    status = pack.words["statuses"].get(contact["status"], pack.words["statuses"]["unreviewed"])
    note = " ".join((contact["note"] or "").split())
    lines = [contact["contact_id"][:22], f"{(contact['class'] or '')[:10]} {status}".strip(), spaced(contact["mgrs"])]
    return "\n".join([*lines, f"±{contact['error_m']:.1f} m", note if len(note) <= 44 else note[:43] + "…"])


def _fields(pack: Pack, page: Page, number: int, total: int) -> Row:
    zone, crs = utm_zone(page.shapes[0])
    extent = items.framed(bounds_in(page.shapes, crs))
    edges = (extent.xMinimum(), extent.yMinimum(), extent.xMaximum(), extent.yMaximum())
    row: Row = {"title": page.title, "facts": page.facts[:330], "lines": "\n".join(page.lines), "crs": crs}
    row |= {**dict(zip(_EXTENT, edges, strict=True)), "interval": items.grid_interval_m(extent.width())}
    row["footer"] = f"{pack.words['page'].format(number=number, total=total)}. {pack.words['datum'].format(zone=zone)}"
    for index in range(PICTURES):
        contact = page.contacts[index] if index < len(page.contacts) else None
        row[f"caption{index}"] = _caption(pack, contact) if contact else ""
        row[f"picture{index}"] = str(pack.folder / contact["picture"]) if contact and contact["picture"] else ""
    return row


def _atlas_layer(rows: list[Row]) -> core.QgsVectorLayer:
    fields = "&".join(
        f"field={name}:{'string(0)' if isinstance(value, str) else 'double'}" for name, value in rows[0].items()
    )
    layer = core.QgsVectorLayer(f"None?{fields}", "pages", "memory")
    for row in rows:
        feature = core.QgsFeature(layer.fields())
        feature.setAttributes(list(row.values()))
        layer.dataProvider().addFeature(feature)
    return layer


def _add_grid(item: core.QgsLayoutItemMap) -> None:
    grid = item.grid()
    grid.setEnabled(True)
    grid.setGridLineColor(QColor(0, 0, 0, 70))
    grid.setGridLineWidth(0.12)
    grid.setAnnotationEnabled(True)
    grid.setAnnotationPrecision(0)
    grid.setAnnotationTextFormat(lettering(6.5))
    kinds = core.QgsLayoutItemMapGrid
    grid.setAnnotationDirection(kinds.AnnotationDirection.Vertical, kinds.BorderSide.Left)
    for side in (kinds.BorderSide.Right, kinds.BorderSide.Top):
        grid.setAnnotationDisplay(kinds.DisplayMode.HideAll, side)
    for key in (Property.MapGridIntervalX, Property.MapGridIntervalY):
        grid.dataDefinedProperties().setProperty(key, core.QgsProperty.fromField("interval"))


def task_sheets(pack: Pack, base_maps: list[core.QgsMapLayer], project: core.QgsProject) -> core.QgsPrintLayout:
    pages = pages_of(pack)
    if not pages[0].shapes:
        raise core.QgsProcessingException(tr("Nothing in the pack has a position, so there is no map to print."))
    rows = [_fields(pack, page, number, len(pages)) for number, page in enumerate(pages, 1)]
    layers = [pack.layers[name] for name in LAYERS if pack.layers[name].featureCount()]
    pack.layers["turning_points"].setSubsetString(
        "edge != 'benchmark'"
    )  # That is a control point, and is drawn as one.
    layout = items.new_layout(project)
    item = items.add_map(layout, layers + base_maps, rows[0]["crs"])
    item.zoomToExtent(core.QgsRectangle(*(rows[0][name] for name in _EXTENT)))
    for name, key in {**_EXTENT, "crs": Property.MapCrs}.items():
        item.dataDefinedProperties().setProperty(key, core.QgsProperty.fromField(name))
    _add_grid(item)
    items.add_legend(layout, layers, (72, 171, 112, 21), 3, 6)
    items.add_frame(layout, pack, '[% "title" %]')
    label(layout, '[% "facts" %]', (PANEL_X, 21, PANEL_WIDTH, 13), lettering(7.5))
    label(layout, '[% "lines" %]', (PANEL_X, 35, PANEL_WIDTH, 76), lettering(8, fixed=True))
    label(layout, '[% "footer" %]', (8, 202, 160, 4), lettering(7))
    if pack.facts["contacts"]:
        rule = pack.words["stand_off_rule"].format(metres=f"{pack.facts['stand_off_m']:g}")
        label(layout, items.literal(rule), (8, 179, 62, 13), lettering(7, bold=True))
    for index in range(PICTURES):
        x, y = PANEL_X + index % 2 * 50, 112 + index // 2 * ROW_MM
        picture = items.place(layout, core.QgsLayoutItemPicture(layout), (x, y, PICTURE_MM, PICTURE_MM))
        picture.dataDefinedProperties().setProperty(
            Property.PictureSource, core.QgsProperty.fromField(f"picture{index}")
        )
        label(layout, f'[% "caption{index}" %]', (x + PICTURE_MM + 1, y, 31, ROW_MM), lettering(7))
    layout.atlas().setCoverageLayer(project.addMapLayer(_atlas_layer(rows), False))
    layout.atlas().setEnabled(True)
    return layout
