"""The styles of grids, risk maps and plans. Released land is grey on all of them."""

from html import escape

from ..language import noted
from .looks import CLEAR, SUSPECT, WHITE, fill, polygons
from .qml import Labels, Paint, Rule, document, element, translated

_CONFIRMED = "120,28,109,220"
_CANCELLED = "207,214,221,220"
_CLEARED = "150,160,172,220"
_RELEASED = noted("Released: cancelled or cleared")
_RISK_COLOURS = ("#cfd6dd", "#fcf4c4", "#fbd98a", "#f59a5b", "#d9536b", "#9a2d80", "#2d1160")
_CHANCES = {
    0: _RELEASED, 0.000001: noted("Low, but not safe"), 0.02: "0.02", 0.1: "0.1", 0.25: "0.25", 0.5: "0.5",
    1: noted("1: confirmed hazard"),
}  # fmt: skip
_RANKS = {
    0: _RELEASED, 0.000001: noted("Ranked lowest, but not safe"), 0.2: noted("Low"), 0.45: noted("Middle"),
    0.65: noted("High"), 0.85: noted("Ranked highest"), 1: noted("Confirmed hazard"),
}  # fmt: skip
TIP_WORD = noted("Risk")
_TIP_START = translated(f"'{TIP_WORD}'")
_REASONS = (
    f"""[% {_TIP_START} || ' ' || format_number("risk", 2) || '<br>' || coalesce(array_to_string(array_foreach("""
    """array_filter(array("reason_1", "reason_2", "reason_3", "unlike"), @element IS NOT NULL), """
    """replace(@element, '<', '&lt;')), '<br>'), '') %]"""
)


def risk_qml(is_ranking: bool) -> str:
    """The style of a risk raster that holds chances, or only an order."""
    steps = zip((_RANKS if is_ranking else _CHANCES).items(), _RISK_COLOURS, strict=True)
    items = (element("item", value=value, color=colour, alpha=255, label=label) for (value, label), colour in steps)
    ramp = element(
        "colorrampshader",
        *items,
        element("rampLegendSettings", useContinuousLegend=0),
        colorRampType="INTERPOLATED",
        classificationMode=1,
        clip=0,
        minimumValue=0,
        maximumValue=1,
    )
    look = {"type": "singlebandpseudocolor", "band": 1, "opacity": 0.85, "classificationMin": 0, "classificationMax": 1}
    return document(element("pipe", element("rasterrenderer", element("rastershader", ramp), **look)))


def _cell(colour: str, pattern: str = "solid", edge: str = "120,120,120,120") -> list[Paint]:
    """The edge fades as cells get small on the map, where it would hide their colours."""
    plain = fill(colour, edge, pattern=pattern)
    return [Paint(plain.kind, plain.options, {"outlineWidth": "min(0.15, 15000 / @map_scale)"})]


def _status(label: str, status: str, colour: str, pattern: str = "solid") -> Rule:
    return Rule(label, f"\"land_stat\" = '{status}'", _cell(colour, pattern))


_HAZARDS = [
    _status(noted("Confirmed hazard"), "confirmed", _CONFIRMED),
    _status(noted("Suspected hazard"), "suspected", f"{SUSPECT},200"),
    _status(noted("In progress"), "in progress", _CONFIRMED, "b_diagonal"),
]
_UNKNOWN = Rule(noted("Unknown"), "ELSE", _cell(CLEAR))
STYLES = {
    "plain_grid": polygons(_cell(CLEAR)),
    "grid": polygons(
        rules=[
            Rule(noted("Hazard recorded"), '"label" = 1', _cell(_CONFIRMED)),
            Rule(noted("Surveyed, nothing found"), '"label" = 0', _cell(_CANCELLED)),
            _UNKNOWN,
        ]
    ),
    "land_status": polygons(
        rules=[
            *_HAZARDS,
            _status(noted("Cancelled: surveyed, nothing found"), "cancelled", _CANCELLED),
            _status(noted("Cleared"), "cleared", _CLEARED),
            _UNKNOWN,
        ]
    ),
    "risk_cells": polygons(
        rules=[
            Rule(
                noted("Unlike the training data"), '"unlike" IS NOT NULL', [fill("70,70,70,200", pattern="b_diagonal")]
            ),
            Rule(noted("Reasons given"), "ELSE", _cell(CLEAR, edge="70,70,70,25")),
        ],
        title_field="rank",
        more=element("mapTip", escape(_REASONS), enabled=1),
    ),
    "clusters": polygons(
        rules=[
            Rule(
                noted("Clearance: confirmed hazard"),
                "\"work\" = 'clearance'",
                [fill("213,20,20,220"), fill(WHITE, WHITE, 0.6, pattern="diagonal_x")],
            ),
            Rule(noted("Survey: unknown or suspected land"), "ELSE", [fill("0,80,160,190", WHITE, 0.6)]),
        ],
        labels=Labels('"rank"', 10, priority='9 / sqrt("rank")'),
    ),
    "plan_hazards": polygons(rules=_HAZARDS),
    "left_out": polygons([fill(CLEAR, "86,180,233", 0.5)]),
    "no_data": polygons([fill("130,130,130,150", "130,130,130,150", 0.2, pattern="diagonal_x")]),
    "districts": polygons([fill(CLEAR, "90,90,90", 0.25)]),
}
