"""The styles of a survey's layers."""

from ..language import noted
from . import looks
from .looks import BLACK, CLEAR, GREY, IMAGED, STATUS_COLOURS, WHITE, fill, haloed, marker, points, polygons
from .qml import Labels, Paint, Rule, Style, Symbol, element, translated

# Smaller than this on the map, they would only be clutter.
MIN_CIRCLE_MM = 4  # The radius of an error circle.
MIN_FOOTPRINT_MM = 60  # The side of one image's ground.

_CROSS = [
    marker("cross2", CLEAR, 1.6, colour, width, size=looks.shrinking(1.6, 0.5))
    for colour, width in ((WHITE, 0.6), (GREY, 0.25))
]
_CLOSED = {
    "destroyed": (noted("Destroyed"), [marker("square", "50,50,50", 2, WHITE, 0.3)]),
    "removed": (noted("Removed"), [marker("square", WHITE, 2, "50,50,50", 0.4)]),
    "not_ordnance": (noted("Not ordnance"), [marker("circle", WHITE, 1.8, GREY, 0.4)]),
    "rejected": (noted("Rejected"), _CROSS),
}
_STATUS = """coalesce("status", '')"""
_IS_LIVE = f"{_STATUS} NOT IN {tuple(_CLOSED)}"
_IS_LIKELY = f"{_STATUS} IN ('confirmed', 'unsure')"
_IS_UNREVIEWED = f"{_IS_LIVE} AND NOT {_IS_LIKELY}"  # The engine reads any other text as unreviewed too.
_IS_DISPUTED = "coalesce(attribute('disputed'), 0) = 1"
_COLOUR = f"""CASE WHEN {_IS_UNREVIEWED} THEN '{STATUS_COLOURS["unreviewed"]}'
    WHEN "status" = 'confirmed' THEN '{STATUS_COLOURS["confirmed"]}'
    WHEN "status" = 'unsure' THEN '{STATUS_COLOURS["unsure"]}' ELSE '{GREY}' END"""
_HAS_NO_SHAPE = f"{looks.SHAPE_OF_CLASS} = 'circle'"
_CLASS_NAME = translated('"class"')
_NAMES = Labels(
    f""""contact_id" || if({_HAS_NO_SHAPE} AND @map_scale <= 250, coalesce(' ' || {_CLASS_NAME}, ''), '')""",
    shown=f"@map_scale <= CASE WHEN {_IS_LIKELY} THEN 1000 WHEN {_IS_LIVE} THEN 300 ELSE 100 END",
    priority=f'if({_IS_LIKELY}, 9, 6 * coalesce("score", 1))',
)


def _has(status: str) -> str:
    return f"\"status\" = '{status}'"


def _error_circle(*edges: Paint) -> Symbol:
    """It is drawn in the survey's own metres. A marker's size would be too small on a map in Web Mercator."""
    shape = {"geometryModifier": 'buffer(@geometry, "error_m", 12)', "SymbolType": "Fill"}
    # The legend would draw it as a large square. So its edges have a colour only on the map, and a marker that is
    # turned off there stands for it in the legend.
    on_map = [
        Paint(
            edge.kind,
            {**edge.options, "outline_color": CLEAR},
            {"outlineColor": f"if(\"error_m\" > 0, '{edge.options['outline_color']}', NULL)"},
        )
        for edge in edges
    ]
    in_legend = marker("circle", CLEAR, 4, edges[-1].options["outline_color"], enabled="FALSE")
    return [Paint("GeometryGenerator", shape, inner=on_map), in_legend]


def _circle_rule(label: str, where: str, *edges: Paint) -> Rule:
    is_large = f'1000 * "error_m" / @map_scale >= {MIN_CIRCLE_MM}'
    return Rule(label, f"{where} AND {is_large}", _error_circle(*edges))


def _contacts(rules: list[Rule]) -> Style:
    statuses = ("unreviewed", "confirmed", "unsure", *_CLOSED)
    cased = (fill(CLEAR, f"{WHITE},200", 0.6), fill(CLEAR, "120,20,0", 0.25))
    faint = (fill(CLEAR, f"{WHITE},60", 0.25), fill(CLEAR, "40,40,40,110", 0.15, "dash"))
    circles = [
        _circle_rule(noted("Error circle"), _IS_LIKELY, *cased),
        _circle_rule(noted("Error circle, unreviewed"), _IS_UNREVIEWED, *faint),
    ]
    selected_circle = _error_circle(fill(CLEAR, BLACK, 0.7), fill(CLEAR, looks.SELECTED, 0.4))
    return points(
        rules=[*rules, *circles, *looks.class_key()],
        selected=[*selected_circle, *looks.selected_contact(_COLOUR)],
        labels=_NAMES,
        order_by='"score"',
        title_field="contact_id",
        read_only=("lon", "lat", "mgrs"),  # They follow the point. A value typed here would move nothing.
        choices={"status": {status: status for status in statuses}},
    )


def _by_status() -> list[Rule]:
    ring = [marker("square", CLEAR, 6, WHITE, 0.9), marker("square", CLEAR, 6, looks.NOT_IMAGED, 0.5)]
    return [
        Rule(noted("Confirmed"), _has("confirmed"), looks.contact("confirmed"), 5),
        Rule(noted("Unsure"), _has("unsure"), looks.contact("unsure"), 4),
        Rule(noted("Unreviewed, by score"), _IS_UNREVIEWED, looks.contact("unreviewed"), 3),
        Rule(noted("Disputed"), _IS_DISPUTED, ring, 2),
        *(Rule(label, _has(status), symbol, 1) for status, (label, symbol) in _CLOSED.items()),
    ]


def _by_change() -> list[Rule]:
    # A rejected match of a confirmed or unsure contact still goes into field packs.
    is_live = f"""({_IS_LIVE} OR ({_STATUS} = 'rejected' AND coalesce("old_status", '') IN ('confirmed', 'unsure')))"""
    changes = {
        "new": (noted("New"), looks.HAZARD),
        "not_seen": (noted("Not seen again; may still be there"), looks.SUSPECT),
        "not_imaged": (noted("Not imaged again"), "215,170,255"),
        "unchanged": (noted("Unchanged"), STATUS_COLOURS["unreviewed"]),
    }
    size = looks.shrinking(4, 0.6)
    rules = [
        Rule(
            label,
            f"{is_live} AND \"change\" = '{change}'",
            haloed("circle", colour, 3.6, name=looks.SHAPE_OF_CLASS, size=size),
            len(changes) + 2 - rank,
        )
        for rank, (change, (label, colour)) in enumerate(changes.items())
    ]
    is_added = f"""{is_live} AND coalesce("change", '') NOT IN {tuple(changes)}"""
    return [
        *rules,
        Rule(noted("Added since"), is_added, haloed("circle", BLACK, 3.6, name=looks.SHAPE_OF_CLASS, size=size), 2),
        Rule(noted("Rejected, or dealt with"), f"NOT {is_live}", _CROSS, 1),
    ]


def _coverage() -> list[Rule]:
    """Ground that one image shows well is imaged, whatever is wrong with another. So it is drawn on top."""
    faults = {
        "too_coarse": (noted("Not imaged: too coarse"), 45),
        "poor_image": (noted("Not imaged: poor image"), 135),
        "not_verified": (noted("Not imaged: not verified"), 0),
        "hidden": (noted("Not imaged: hidden"), 90),
    }
    is_imaged = _has("imaged")
    is_large = f"1000 * sqrt(area(@geometry)) / @map_scale >= {MIN_FOOTPRINT_MM}"
    return [
        Rule(noted("Imaged"), is_imaged, [fill(looks.IMAGED_FILL)], 1),
        Rule(noted("Edge of an image"), f"{is_imaged} AND {is_large}", [fill(CLEAR, f"{IMAGED},130", 0.15)], 2),
        *(
            Rule(label, f"\"status\" = '{status}'", looks.not_imaged(slope))
            for status, (label, slope) in faults.items()
        ),
        Rule(noted("Not imaged: other"), f"{_STATUS} NOT IN {('imaged', *faults)}", looks.not_imaged(20, 110)),
    ]


def _drape_action(number: int) -> str:
    key = f"{{6f1d0c52-7a0e-4b5e-9c41-2b7f3a90d10{number}}}"
    action = element(
        "actionsetting",
        *(element("actionScope", id=scope) for scope in ("Canvas", "Feature")),
        id=key,
        type=1,
        name=noted("Drape this photo on the map"),
        shortTitle=noted("Drape photo"),
        action="import qgis.utils; qgis.utils.plugins['holomine'].drape('[% @layer_id %]', [% $id %])",
    )
    return element("attributeactions", element("defaultAction", key="Canvas", value=key), action)


STYLES = {
    "contacts": _contacts(_by_status()),
    "changes": _contacts(_by_change()),
    "sightings": points(
        [marker("circle", WHITE, 1.2, width=0.15)], smallest_scale=100, title_field="source", more=_drape_action(1)
    ),
    "coverage": polygons(rules=_coverage(), flat=True, title_field="source", more=_drape_action(2)),
    "gaps": polygons(looks.not_imaged(45, 135), title_field="area_m2"),
    "survey_boundary": polygons(looks.cased_edge(BLACK, 0.5), title_field="flight"),
    "inspected_ground": polygons(
        [fill("255,214,0,170", "255,214,0", 0.4, pattern="b_diagonal")], merged=True, title_field="who"
    ),
    "scans": polygons([fill("230,159,0,40", "230,159,0", 0.4)], title_field="source"),
}
