"""The task sheets. Each page is laid out when the exporter comes to it."""

from qgis import core

from ...holomine_engine.language import tr
from ...holomine_engine.printed_words import class_in_words
from . import items, symbols
from .insets import View, label_columns, views_of
from .items import MAP, PANEL, Box
from .pack import Pack, Row, bounds_of, moved_to, utm_zone
from .pages import PICTURE_MM, SYMBOL_MM, Page, pages_of
from .symbols import memory_layer, show_names
from .text import Style

# The pack's own layers on every map, from the top down.
_LAYERS = ("control_points", "contacts", "breaches", "turning_points", "stand_off", "areas", "routes", "coverage")
MAX_WIDENING = 2.0  # Of an area's map, in order to show its benchmark. From farther off, the leg runs in from the edge.
_LEG = {"color": "0,80,160", "width": "0.5", "line_style": "dash"}
_INSET_FRAME = {"style": "no", "outline_color": "black", "outline_width": "0.4"}
_RECORDED = {"color": "190,30,0", "style": "b_diagonal", "outline_color": "190,30,0", "outline_width": "0.3"}
_WHITE = "255,255,255"


class TaskSheets(core.QgsAbstractLayoutIterator):
    """The pages of a pack, in the form that QGIS's exporter takes."""

    def __init__(self, pack: Pack, base_maps: list[core.QgsMapLayer], project: core.QgsProject) -> None:
        super().__init__()
        contacts = pack.rows("contacts")
        self._pages = pages_of(pack, contacts)
        if not self._pages[0].shapes:
            raise core.QgsProcessingException(tr("Nothing in the pack has a position, so there is no map to print."))
        self._maker = _PageMaker(pack, contacts, base_maps, project)
        self._done = 0
        self._fault: Exception | None = None
        self._layout = items.new_layout(project)

    def count(self) -> int:
        return len(self._pages)

    def beginRender(self) -> bool:
        self._done = 0
        return True

    def next(self) -> bool:
        if self._done == len(self._pages):
            return False
        self._done += 1
        try:
            self._layout = self._maker.lay_out(self._pages[self._done - 1], self._done, len(self._pages))
        except Exception as fault:
            self._fault = fault
        return not self._fault

    def raise_any_fault(self) -> None:
        """The exporter takes a fault in `next` for the last page, and would call a PDF that lacks pages a success."""
        if self._fault:
            raise self._fault

    def layout(self) -> core.QgsLayout:
        return self._layout

    def filePath(self, baseFilePath: str, extension: str) -> str:
        return baseFilePath

    def endRender(self) -> bool:
        return True


class _PageMaker:
    """Holds the layers that all pages share, and makes those of each page."""

    def __init__(
        self, pack: Pack, contacts: list[Row], base_maps: list[core.QgsMapLayer], project: core.QgsProject
    ) -> None:
        self._pack = pack
        self._project = project
        self._shapes = symbols.shapes_for(contacts)
        self._error_circles = {row["contact_id"]: row for row in pack.rows("error_circles")}
        self._of_page: list[core.QgsVectorLayer] = []
        layers = pack.layers
        symbols.draw_contacts(layers["contacts"], self._shapes, symbols.OTHER_CONTACT_MM)
        for name in ("contacts", "turning_points", "areas"):
            layers[name].setLabelsEnabled(False)
        for rule, word in zip(
            layers["coverage"].renderer().rootRule().children(), ("imaged", "not_imaged"), strict=True
        ):
            rule.setLabel(pack.words[word])
        self._shared = {name: layers[name] for name in _LAYERS if name in layers and layers[name].featureCount()}
        if recorded := [row for row in pack.rows("community") if not row["name"]]:
            hatching = core.QgsFillSymbol.createSimple(_RECORDED)
            self._shared["recorded"] = memory_layer(pack.words["recorded"], "MultiPolygon", recorded, hatching)
        if green := [row for row in pack.rows("coverage") if row.get("green")]:
            hatching = core.QgsFillSymbol.createSimple(symbols.GREEN_GROUND)
            title = "\n".join(Style(6.5).wrapped(pack.words["green"], 32))
            self._shared["green"] = memory_layer(title, "MultiPolygon", green, hatching)
        self._base_maps = base_maps
        self._legend = [
            *self._contact_legend(contacts),
            *(layer for name, layer in self._shared.items() if name != "contacts"),
        ]
        project.addMapLayers(self._legend, False)

    def lay_out(self, page: Page, number: int, total: int) -> core.QgsPrintLayout:
        """One whole page."""
        self._project.removeMapLayers([layer.id() for layer in self._of_page])
        self._of_page = []
        layout = items.new_layout(self._project)
        zone, crs = utm_zone(page.shapes[0])
        self._add_maps(layout, page, crs)
        items.add_frame(layout, self._pack, page.title)
        for block, top in zip(page.blocks, items.add_column(layout, page.blocks, PANEL), strict=True):
            if block.contact:
                self._add_picture_and_symbol(layout, block.contact, top)
        words = self._pack.words
        footer = f"{words['page'].format(number=number, total=total)}. {words['datum'].format(zone=zone)}"
        items.label(layout, footer, Box(8, 202, 160, 4), Style(7))
        return layout

    def _contact_legend(self, contacts: list[Row]) -> list[core.QgsVectorLayer]:
        """A shape for each class, the most dangerous first, and a colour for each status."""
        words = self._pack.words
        kinds: dict[str, list[str]] = {}
        for kind, shape in self._shapes.items():
            kinds.setdefault(shape, []).append(class_in_words(kind, words))
        entries = [
            ("\n".join(Style(6.5).wrapped(own[0] if len(own) == 1 else words["other_classes"], 32)), shape, _WHITE)
            for shape, own in kinds.items()
        ]
        present = set(map(symbols.status_of, contacts))
        entries += [
            (words[status], "circle", colour) for status, colour in symbols.STATUS_COLOURS.items() if status in present
        ]
        return [
            memory_layer(title, "Point", (), symbols.marker(shape, colour, 3.2)) for title, shape, colour in entries
        ]

    def _own(self, layer: core.QgsVectorLayer) -> core.QgsVectorLayer:
        """A layer that lasts until the next page."""
        self._of_page.append(self._project.addMapLayer(layer, False))
        return layer

    def _add_maps(self, layout: core.QgsLayout, page: Page, crs: str) -> None:
        corners = [row | {"name": row["point"]} for row in page.corners if row["edge"] != "benchmark"]
        named = [row | {"name": row["contact_id"]} for row in page.contacts] + corners
        points = moved_to(crs, [row["shape"] for row in named])
        main, *insets = views_of(_bounds_for(page, crs), points)
        own, in_legend = self._layers_of(page)
        shared = [*own, *self._shared.values(), *self._base_maps]

        def add(view: View, *more: core.QgsVectorLayer) -> core.QgsLayoutItemMap:
            places = label_columns(view, points) if view.is_crowded else {}
            rows = [named[index] | {"shape": points[index]} | places.get(index, {}) for index in view.named]
            names = show_names(memory_layer("", "Point", rows, crs=crs), Style(7.5))
            return items.add_map(layout, [self._own(names), *more, *shared], crs, view.extent, view.box)

        frames = []
        for letter, inset in zip("AB", insets, strict=False):
            frames.append({"name": letter, "shape": core.QgsGeometry.fromRect(inset.extent)})
            below = inset.box.y + inset.box.height + 0.5
            caption = self._pack.words["inset"].format(letter=letter)
            items.label(layout, caption, Box(inset.box.x, below + 0.5, 26, 4), Style(8, bold=True))
            items.add_scale_bar(layout, add(inset), Box(inset.box.x + 27, below, 28, 5))
        outlines = memory_layer("", "Polygon", frames, core.QgsFillSymbol.createSimple(_INSET_FRAME), crs)
        item = add(main, self._own(show_names(outlines, Style(12, bold=True))))
        items.add_grid(item)
        items.add_bearings(layout, item)
        items.add_legend(layout, [*self._legend, *in_legend], 4 if len(self._legend) > 14 else 3, 6.5)

    def _layers_of(self, page: Page) -> tuple[list[core.QgsVectorLayer], list[core.QgsVectorLayer]]:
        """What the page adds to its maps, from the top down, and those of them that the legend must explain."""
        pack = self._pack
        layers = []
        in_legend = []
        if page.is_overview:
            rows = [row | {"name": row["area_id"]} for row in pack.rows("areas")]
            rows += [row | {"name": row["block_id"]} for row in pack.rows("blocks")]
            layers.append(show_names(memory_layer("", "MultiPolygon", rows), Style(9, bold=True), always=False))
        if page.contacts:
            layers.append(memory_layer("", "Point", page.contacts))
            symbols.draw_contacts(layers[-1], self._shapes, symbols.CONTACT_MM)
            circles = [self._error_circles[row["contact_id"]] for row in page.contacts]
            symbol = pack.layers["error_circles"].renderer().symbols(core.QgsRenderContext())[0].clone()
            in_legend.append(memory_layer(pack.words["error_circles"], "MultiPolygon", circles, symbol))
        if page.leg:
            line = core.QgsLineSymbol.createSimple(_LEG)
            in_legend.append(memory_layer(pack.words["leg"], "LineString", [{"shape": page.leg}], line))
        return [self._own(layer) for layer in (*layers, *in_legend)], in_legend

    def _add_picture_and_symbol(self, layout: core.QgsLayout, contact: Row, top: float) -> None:
        if contact["picture"]:
            picture = items.place(layout, core.QgsLayoutItemPicture(layout), Box(PANEL.x, top, PICTURE_MM, PICTURE_MM))
            picture.setPicturePath(str(self._pack.folder / contact["picture"]))
        mark = core.QgsLayoutItemMarker(layout)
        colour = symbols.STATUS_COLOURS[symbols.status_of(contact)]
        mark.setSymbol(symbols.marker(self._shapes[contact["class"]], colour, 3.6))
        layout.addLayoutItem(mark)
        mark.attemptMove(core.QgsLayoutPoint(PANEL.x + PICTURE_MM + SYMBOL_MM / 2, top + 2))


def _bounds_for(page: Page, crs: str) -> core.QgsRectangle:
    bounds = bounds_of(moved_to(crs, page.shapes))
    if page.leg and page.corners:
        wider = bounds_of(moved_to(crs, [*page.shapes, page.leg]))
        if items.framed(wider, MAP).width() <= MAX_WIDENING * items.framed(bounds, MAP).width():
            return wider
    return bounds
