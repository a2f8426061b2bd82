"""The colours and shapes of all maps and sheets, and the symbols that several layers share.

Colour is never the only sign: what differs in meaning also differs in lightness, shape or pattern.
"""

from typing import Any

from ..language import noted
from .qml import Paint, Rule, Style, Symbol

BLACK = "0,0,0"
WHITE = "255,255,255"
CLEAR = "0,0,0,0"
GREY = "110,110,110"
HAZARD = "190,30,0"
SUSPECT = "240,150,0"
IMAGED = "0,114,178"
IMAGED_FILL = "70,160,255,45"
NOT_IMAGED = "150,20,140"
SELECTED = "0,230,255"
STATUS_COLOURS = {"confirmed": HAZARD, "unsure": SUSPECT, "unreviewed": "255,240,90"}  # From dark to pale.
# A square is a control point, so no class has it.
CLASS_SHAPES = {
    "PFM-1": "triangle",
    noted("AP mine"): "diamond",
    noted("AT mine"): "pentagon",
    noted("submunition"): "star",
    noted("projectile"): "cross_fill",
}
_SHAPE_PAIRS = ", ".join(f"'{name}', '{shape}'" for name, shape in CLASS_SHAPES.items())
SHAPE_OF_CLASS = f"""coalesce(map_get(map({_SHAPE_PAIRS}), "class"), 'circle')"""
# A thin shape needs to be larger to look as heavy as a circle.
_WEIGHT = """CASE WHEN "class" = 'submunition' THEN 1.3 WHEN "class" IN ('AP mine', 'AT mine') THEN 1.15 ELSE 1 END"""


def marker(shape: str, colour: str, across: float, outline: str = BLACK, width: float = 0.25, **varying: str) -> Paint:
    """`varying` gives expressions for QGIS's properties, such as fillColor."""
    options = {"name": shape, "color": colour, "size": across, "outline_color": outline, "outline_width": width}
    return Paint("SimpleMarker", options, varying)


def line(colour: str, width: float, dashes: str = "solid") -> Paint:
    """A line, or the edge of a polygon."""
    return Paint("SimpleLine", {"line_color": colour, "line_width": width, "line_style": dashes})


def fill(colour: str, outline: str = CLEAR, width: float = 0.1, dashes: str = "solid", pattern: str = "solid") -> Paint:
    """`pattern` is one of Qt's thin hatchings, such as b_diagonal."""
    edge = {"outline_color": outline, "outline_width": width, "outline_style": "no" if outline == CLEAR else dashes}
    return Paint("SimpleFill", {"color": colour, "style": "no" if colour == CLEAR else pattern, **edge})


def hatching(colour: str, angle_deg: float, width: float = 0.3) -> Paint:
    """Parallel lines that are thick enough to show over a photo."""
    return Paint("LinePatternFill", {"angle": float(angle_deg), "distance": 2.4}, inner=[line(colour, width)])


def cased_edge(colour: str, width: float, dashes: str = "solid") -> Symbol:
    """A polygon's edge on a white line, which shows on dark ground and on pale ground."""
    return [fill(CLEAR, f"{WHITE},220", width + 0.6), fill(CLEAR, colour, width, dashes)]


def haloed(shape: str, colour: str, across: float, **varying: str) -> Symbol:
    """A marker with a black edge inside a white one."""
    halo = {name: text for name, text in varying.items() if name != "fillColor"}
    return [marker(shape, WHITE, across, WHITE, 0.75, **halo), marker(shape, colour, across, BLACK, 0.25, **varying)]


def shrinking(size: str | float, smallest_share: float) -> str:
    """An expression for a marker's size, which is smaller on maps that show many markers."""
    return f"({size}) * scale_linear(@map_scale, 400, 2500, 1, {smallest_share})"


def contact(status: str) -> Symbol:
    """A live contact. Its shape shows its class, and its colour one of the STATUS_COLOURS."""
    if status == "unreviewed":
        size = shrinking(f'(2 + 1.6 * coalesce("score", 1)) * {_WEIGHT}', 0.5)
    else:
        size = shrinking(f"4 * {_WEIGHT}", 0.7)
    symbol = haloed("circle", STATUS_COLOURS[status], 3.6, name=SHAPE_OF_CLASS, size=size)
    return [*symbol, marker("circle", BLACK, 0.8)] if status == "unsure" else symbol


def selected_contact(colour: str) -> Symbol:
    """A ring round the marker. `colour` is an expression."""
    ring = [marker("circle", CLEAR, 8, BLACK, 1.1), marker("circle", CLEAR, 8, SELECTED, 0.7)]
    return [*ring, *haloed("circle", GREY, 4.2, name=SHAPE_OF_CLASS, fillColor=colour)]


def class_key() -> list[Rule]:
    """Lines of the legend that explain the shapes, and draw nothing themselves."""
    shapes = CLASS_SHAPES | {noted("Other class"): "circle"}
    return [Rule(name, "FALSE", [marker(shape, WHITE, 3.4)]) for name, shape in shapes.items()]


def not_imaged(*angles_deg: float) -> Symbol:
    """A pale veil under the hatching makes it show over any mosaic."""
    lines = [hatching(NOT_IMAGED, angle) for angle in angles_deg]
    return [fill(f"{WHITE},90"), *lines, fill(CLEAR, NOT_IMAGED, 0.4)]


def polygons(symbol: Symbol = (), **more: Any) -> Style:
    """A selected polygon gets a bright edge. QGIS would fill it, and so hide all that is under it."""
    selected = [fill(f"{SELECTED},30", BLACK, 1.1), fill(CLEAR, SELECTED, 0.7)]
    return Style(shape="fill", symbol=symbol, selected=selected, **more)


def points(symbol: Symbol = (), **more: Any) -> Style:
    """The style of a layer of points."""
    return Style(shape="marker", symbol=symbol, **more)
