"""The styles of draft areas, of a field pack's layers, and of the results that come back."""

from ..language import noted
from . import looks
from .looks import BLACK, CLEAR, HAZARD, IMAGED, STATUS_COLOURS, SUSPECT, WHITE, fill, marker, points, polygons
from .qml import NULL, Labels, Paint, Rule, Style

_AREA_FILL = fill(f"{HAZARD},30")
# As on the sheets, a hazard from a user's own list counts as confirmed, whatever its status.
_STATUS = """if("status" IN ('unsure', 'unreviewed'), "status", 'confirmed')"""
_COLOUR_PAIRS = ", ".join(f"'{status}', '{colour}'" for status, colour in STATUS_COLOURS.items())
_HAZARDS = {
    "unreviewed": noted("Hazard: not reviewed"),
    "unsure": noted("Hazard: unsure"),
    "confirmed": noted("Hazard: confirmed"),
}


def style_in_pack(layer: str) -> str:
    """The name of the style of a pack's layer."""
    return f"pack_{layer}" if f"pack_{layer}" in STYLES else layer


def _answers(blank: str, *values: str) -> dict[str, str]:
    return {blank: NULL} | {value: value for value in values}


def _hazard_rules() -> list[Rule]:
    rules = [
        Rule(label, f"{_STATUS} = '{status}'", looks.contact(status), level)
        for level, (status, label) in enumerate(_HAZARDS.items())
    ]
    return [*reversed(rules), *looks.class_key()]


def _boundary_point() -> Paint:
    size = looks.shrinking("if(\"point\" LIKE 'IP%', 1, 2)", 0.8)
    return marker("circle", WHITE, 2, "90,10,0", 0.4, size=size)


STYLES = {
    "draft_areas": polygons([_AREA_FILL, *looks.cased_edge(HAZARD, 0.8, "dash")], labels=Labels('"task_id"', 10)),
    "pack_areas": polygons(
        [_AREA_FILL, *looks.cased_edge(HAZARD, 0.8)],
        labels=Labels('"area_id"', 10),
        title_field="area_id",
        choices={
            "found": _answers(noted("(not visited)"), noted("yes"), noted("no")),
            "outcome": _answers(
                noted("(not decided)"), "cancelled", "cleared", "in progress", "confirmed", "suspected"
            ),
        },
        read_only=("area_id", "approval"),
    ),
    "pack_contacts": points(
        rules=_hazard_rules(),
        selected=looks.selected_contact(f"map_get(map({_COLOUR_PAIRS}), {_STATUS})"),
        labels=Labels('"contact_id"', shown="@map_scale <= 2500", priority=f"if({_STATUS} = 'unreviewed', 5, 9)"),
        title_field="contact_id",
        choices={"found": _answers(noted("(not visited)"), "yes", "no", noted("not ordnance"), "destroyed", "removed")},
        picture_field="picture",
        read_only=("contact_id", "status", "lon", "lat", "mgrs", "error_m", "standoff_m", "approval"),
    ),
    "pack_coverage": polygons(
        rules=[
            Rule(noted("Imaged"), "\"status\" = 'imaged'", [fill(looks.IMAGED_FILL, f"{IMAGED},200", 0.25, "dot")]),
            Rule(noted("Not imaged"), "ELSE", looks.not_imaged(45, 135)),
        ]
    ),
    "error_circles": polygons([fill(CLEAR, f"{WHITE},200", 0.4), fill(CLEAR, BLACK, 0.2, "dash")]),
    "stand_off": polygons([fill(f"{HAZARD},25", HAZARD, 0.25)], merged=True),
    "turning_points": points([_boundary_point()], labels=Labels('"point"', 7, shown="@map_scale <= 5000")),
    "control_points": points(
        [*looks.haloed("square", IMAGED, 3.6), marker("cross", CLEAR, 2.6, WHITE, 0.5)], labels=Labels('"name"', 9)
    ),
    "breaches": Style(shape="line", symbol=[looks.line(BLACK, 2.0), looks.line("255,0,255", 1.3)]),
    "blocks": polygons([fill(CLEAR, "90,90,90", 0.3, "dash dot")]),
    "routes": polygons([fill(BLACK, BLACK, 0.2, pattern="f_diagonal")]),
    "community": polygons(
        rules=[
            Rule(noted("Keep out"), "ELSE", [fill(HAZARD, HAZARD, 0.6, pattern="diagonal_x")]),
            Rule(noted("To be surveyed"), "\"advice\" = 'to_survey'", [fill(f"{SUSPECT},70", "150,85,0", 0.5, "dash")]),
        ]
    ),
    "finds": points(looks.haloed("diamond_star", HAZARD, 5)),
    "hazard_areas": polygons([looks.hatching(HAZARD, 45), *looks.cased_edge(HAZARD, 0.6)]),
    "surveyed": polygons([fill("120,120,120,60", "90,90,90", 0.3)]),
}
