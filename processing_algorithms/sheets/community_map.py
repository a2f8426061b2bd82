"""The one-page map for people who live there: areas and reasons, and no object's position, id, picture or grid."""

from qgis import core

from . import items
from .items import MAP, PANEL
from .pack import Pack, Row, bounds_of, moved_to, utm_zone
from .symbols import marker, memory_layer, show_names
from .text import Block, Style

KEEP_OUT = "keep_out"
TO_SURVEY = "to_survey"
# They differ in pattern as well as colour, for grey print.
_FILLS = {
    KEEP_OUT: {"color": "190,30,0", "style": "diagonal_x", "outline_color": "190,30,0", "outline_width": "0.8"},
    TO_SURVEY: {"color": "240,150,0,70", "outline_color": "150,85,0", "outline_width": "0.5", "outline_style": "dash"},
}
_COLOURS = {KEEP_OUT: "#be1e00", TO_SURVEY: "#7a4500"}
MIN_SHAPE_MM = 2.5  # Ground to keep out of that is smaller than this on paper also gets a mark.
MIN_SURROUNDINGS_M = 150  # Enough to show the roads and houses by which people know the place.
WALKING_DISTANCE_M = 3000
MAX_NAMES = 16  # For each reason.
MAX_REASON_LETTERS = 300


def community_map(
    pack: Pack, base_maps: list[core.QgsMapLayer], project: core.QgsProject
) -> core.QgsPrintLayout | None:
    """None if the pack marks no ground."""
    rows = pack.rows("community")
    if not rows:
        return None
    by_advice = {advice: own for advice in _FILLS if (own := [row for row in rows if _advice_of(row) == advice])}
    _, crs = utm_zone(rows[0]["shape"])
    # A plan's recorded hazards have no names, and may cover a country. Only those round the pack's own ground show.
    named = [row for row in rows if row["name"]] or rows
    bounds = bounds_of(moved_to(crs, [row["shape"] for row in named]))
    surroundings_m = MIN_SURROUNDINGS_M if len(named) == len(rows) else WALKING_DISTANCE_M
    extent = items.framed(bounds.buffered(max(surroundings_m, 0.05 * bounds.width())), MAP)
    layers = [
        show_names(
            memory_layer(pack.words[advice], "MultiPolygon", own, core.QgsFillSymbol.createSimple(_FILLS[advice])),
            Style(10, bold=True, colour=_COLOURS[advice]),
            always=False,
        )
        for advice, own in by_advice.items()
    ]
    if small := _too_small_to_see(by_advice.get(KEEP_OUT, []), crs, MIN_SHAPE_MM * extent.width() / MAP.width):
        mark = marker("square", _COLOURS[KEEP_OUT], MIN_SHAPE_MM)
        layers.insert(1, memory_layer(pack.words["keep_out_small"], "Point", small, mark, crs))
    project.addMapLayers(layers, False)

    layout = items.new_layout(project)
    items.add_bearings(layout, items.add_map(layout, layers + base_maps, crs, extent, MAP))
    items.add_legend(layout, layers, 1, 11)
    items.add_frame(layout, pack, pack.words["community"])
    items.add_column(layout, _advice_blocks(pack, by_advice), PANEL)
    return layout


def _advice_of(row: Row) -> str:
    """A pack of format 1 gives only the reason."""
    return row.get("advice") or (TO_SURVEY if row["reason"] == "predicted_risk" else KEEP_OUT)


def _too_small_to_see(rows: list[Row], crs: str, side_m: float) -> list[Row]:
    parts = [part for shape in moved_to(crs, [row["shape"] for row in rows]) for part in shape.asGeometryCollection()]
    return [
        {"shape": part.centroid()}
        for part in parts
        if max(part.boundingBox().width(), part.boundingBox().height()) < side_m
    ]


def _advice_blocks(pack: Pack, by_advice: dict[str, list[Row]]) -> list[Block]:
    """What to do in each kind of area, and why each is marked, as far as the page has room."""
    words = pack.words
    always = Block(((words["advice"], Style(12, bold=True)),), PANEL.width, 5)
    blocks = []
    for advice, rows in by_advice.items():
        paragraphs = (
            (words[advice], Style(16, bold=True, colour=_COLOURS[advice])),
            (words[f"{advice}_advice"], Style(12)),
        )
        own = [Block(paragraphs, PANEL.width, 4)]
        room_mm = (PANEL.height - always.height_mm) / len(by_advice) - 6
        reasons = _reasons(pack, rows)
        for shown, text in enumerate(reasons):
            block = Block(((text, Style(9)),), PANEL.width, 1.5)
            if sum(each.height_mm for each in own) + block.height_mm > room_mm:
                own.append(Block(((words["more"].format(number=len(reasons) - shown), Style(9)),), PANEL.width, 1.5))
                break
            own.append(block)
        blocks += own
    return [*blocks, always]


def _reasons(pack: Pack, rows: list[Row]) -> list[str]:
    names: dict[str, list[str]] = {}
    for row in rows:
        reason = pack.words["reasons"].get(row["reason"], row["reason"][:MAX_REASON_LETTERS])
        names.setdefault(reason, []).append(row["name"] or "")
    lines = []
    for reason, given in names.items():
        own = [*filter(None, given), *([pack.words["unnamed"]] if "" in given else [])]
        more = [pack.words["more"].format(number=len(own) - MAX_NAMES)] if len(own) > MAX_NAMES else []
        lines.append(f"{', '.join(own[:MAX_NAMES] + more)}: {reason}")
    return lines
