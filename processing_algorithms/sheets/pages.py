"""What goes on each task sheet. The most dangerous comes first, and what does not fit on a page gets another."""

from dataclasses import dataclass, field

from qgis import core

from ...holomine_engine.printed_words import class_in_words
from .items import PANEL
from .pack import Pack, Row, by_area
from .symbols import danger_of, status_of
from .text import Block, Style, paginate

PICTURE_MM = 15
SYMBOL_MM = 6  # The room between a contact's picture and its text.
MAX_NOTE_LETTERS = 600  # The spreadsheet has all of a longer one.
BODY = Style(8)
BOLD = Style(8, bold=True)
HEADING = Style(9.5, bold=True)
ALARM = Style(8, bold=True, colour="#a00000")
TABLE = Style(8, fixed=True)
FAILING = Style(8, bold=True, fixed=True, colour="#a00000")


@dataclass(frozen=True)
class Page:
    """One sheet: a map, and a column of text beside it."""

    title: str
    shapes: list[core.QgsGeometry]  # The map shows all of these.
    blocks: list[Block]
    corners: list[Row] = field(default_factory=list)  # The boundary points that it lists, with any benchmark first.
    leg: core.QgsGeometry | None = None  # From the benchmark.
    is_overview: bool = False

    @property
    def contacts(self) -> list[Row]:
        """Those that it describes."""
        return [block.contact for block in self.blocks if block.contact]


@dataclass(frozen=True)
class _Section:
    """The pages of one area or block."""

    name: str
    contacts: list[Row]
    pages: list[Page]


def pages_of(pack: Pack, contacts: list[Row]) -> list[Page]:
    """The overview, and then the pages of each area and of each block of contacts outside the areas."""
    circles = {row["contact_id"]: row["shape"] for row in pack.rows("stand_off")}
    held = by_area(sorted(contacts, key=danger_of))
    points = by_area(pack.rows("turning_points"))
    areas = pack.rows("areas")
    sections = [_area_section(pack, area, points[area["area_id"]], held[area["area_id"]], circles) for area in areas]
    sections += _block_sections(pack, held[None], circles)
    sections.sort(key=lambda section: danger_of(section.contacts[0])[:2] if section.contacts else (0, 0))

    everything = [row["shape"] for name in ("routes", "coverage") for row in pack.rows(name)]
    everything += [*(row["shape"] for row in areas), *circles.values()]
    everything += [row["shape"] for row in pack.rows("control_points")]
    facts = _overview_blocks(pack, contacts, len(areas))
    # The index gives page numbers, which depend on how many pages the overview itself takes.
    columns: list[list[Block]] = []
    while len(columns) != len(again := paginate(facts + _index(pack, sections, len(columns) + 1), PANEL.height)):
        columns = again
    overview = [Page(pack.words["overview"], everything, column, is_overview=True) for column in again]
    return overview + [page for section in sections for page in section.pages]


def spaced(mgrs: str) -> str:
    """A ten-digit reference, as people read it out."""
    return f"{mgrs[:-12]} {mgrs[-12:-10]} {mgrs[-10:-5]} {mgrs[-5:]}"


def _text(text: str, style: Style = BODY, space_before_mm: float = 0) -> Block:
    return Block(((text, style),), PANEL.width, space_before_mm)


def _heading(text: str) -> Block:
    return Block(((text, HEADING),), PANEL.width, 2.5, is_heading=True)


def _number(value: float) -> str:
    return f"{value:,.0f}".replace(",", "\N{NO-BREAK SPACE}")


def _overview_blocks(pack: Pack, contacts: list[Row], area_count: int) -> list[Block]:
    words = pack.words
    facts = pack.facts
    blocks = [_text(words["totals"].format(areas=area_count, contacts=len(contacts)), BOLD)]
    if pack.is_checked and (stops := pack.layers["breaches"].featureCount()):
        blocks.append(_text(words["breach_count"].format(number=stops), ALARM))
    if not pack.is_checked:
        blocks.append(_text(words["unchecked"], ALARM))
    if facts["dealt_with"]:
        blocks.append(_text(words["dealt_with"].format(number=facts["dealt_with"])))
    if listed := pack.rows("not_on_map"):
        blocks += [_heading(words["not_on_map"]), *(_text(row["id"]) for row in listed)]
    if contacts:
        blocks += [_heading(words["hazards"]), *_class_blocks(pack, contacts)]
    blocks += [_heading(words["searched"]), *_search_blocks(pack)]
    if controls := pack.rows("control_points"):
        blocks.append(_heading(words["controls"]))
        blocks += [_text(f"{spaced(row['mgrs'])}  {row['name']}", TABLE) for row in controls]
    return blocks


def _class_blocks(pack: Pack, contacts: list[Row]) -> list[Block]:
    words = pack.words
    by_class: dict[str | None, list[Row]] = {}
    for contact in sorted(contacts, key=danger_of):
        by_class.setdefault(contact["class"], []).append(contact)
    lines = [
        words["class_line"].format(
            kind=class_in_words(kind, words), number=len(own), metres=f"{own[0]['standoff_m']:g}"
        )
        for kind, own in by_class.items()
    ]
    guessed = [] if pack.facts["stand_off_is_set"] else [_text(words["stand_off_guessed"], ALARM)]
    return [*map(_text, lines), *guessed]


def _search_blocks(pack: Pack) -> list[Block]:
    words = pack.words
    facts = pack.facts
    if not facts["surveys"]:
        return [_text(words["no_survey"])]
    blocks = []
    for test in facts["tests"]:
        if test["recall"] is None:
            recall = words["on_renders" if test["on_renders"] else "no_recall"]
        else:
            recall = words["recall"].format(share=f"{100 * test['recall']:.0f}\N{NO-BREAK SPACE}%")
        extent = "" if test["everywhere"] else f" {words['in_part']}"
        blocks.append(_text(f"{class_in_words(test['class'], words)}. {recall}{extent}"))
    blocks = blocks or [_text(f"{words['not_recorded']} {words['no_recall']}")]
    blocks.append(_text(words["not_sought"], BOLD))
    if facts["not_sought"]:
        kinds = ", ".join(class_in_words(kind, words) for kind in facts["not_sought"][:30])
        blocks.append(_text(words["listed_not_sought"].format(kinds=kinds), ALARM))
    if number := facts.get("worthless_verdicts"):
        blocks.append(_text(words["worthless_verdicts"].format(number=number), ALARM))
    if facts["doubts"]:
        blocks.append(_heading(words["doubts"]))
        blocks += [_text(words[doubt].format(number=_number(amount))) for doubt, amount in facts["doubts"].items()]
    return blocks


def _index(pack: Pack, sections: list[_Section], first_page: int) -> list[Block]:
    blocks = [_heading(pack.words["index"])] if sections else []
    for section in sections:
        blocks.append(_text(f"{first_page:4}  {section.name}", TABLE))
        first_page += len(section.pages)
    return blocks


def _contact_block(pack: Pack, contact: Row) -> Block:
    words = pack.words
    status = words["statuses"].get(contact["status"], contact["status"] or words["statuses"][status_of(contact)])
    keep = words["keep"].format(metres=f"{contact['error_m'] + contact['standoff_m'] + 0.4999:.0f}")
    note = " ".join((contact["note"] or "").split())
    paragraphs = (
        (f"{contact['contact_id']}: {class_in_words(contact['class'], words)}", BOLD),
        (f"{spaced(contact['mgrs'])}  ±{contact['error_m']:.1f} {words['m']}", TABLE),
        (f"{status[:1].upper()}{status[1:]}. {keep}", BODY),
        (pack.translated(str(contact.get("worth") or "")), BODY),  # What a radar's verdict is worth.
        (note if len(note) <= MAX_NOTE_LETTERS else note[:MAX_NOTE_LETTERS] + "…", BODY),
    )
    picture_mm = PICTURE_MM if contact["picture"] else 0
    return Block(paragraphs, PANEL.width - PICTURE_MM - SYMBOL_MM, 1.2, picture_mm, contact)


def _corners(points: list[Row]) -> list[Row]:
    """Each with the whole leg to the next corner. If a part of that fails, the leg has no bearing."""
    corners: list[Row] = []
    for row in points:
        if row["edge"] == "benchmark" or not row["point"].startswith("IP"):
            corners.append(dict(row))
        elif row["bearing"] is None:
            corners[-1]["bearing"] = None
        elif corners[-1]["bearing"] is not None:
            corners[-1]["distance_m"] += row["distance_m"]
    return corners


def _corner_block(pack: Pack, corner: Row) -> Block:
    fails = corner["bearing"] is None
    leg = pack.words["stop"] if fails else f"{corner['bearing']:5.1f}° {corner['distance_m']:6.1f} {pack.words['m']}"
    if corner["edge"] != "benchmark":
        return _text(f"{corner['point']:6} {spaced(corner['mgrs'])}  {leg}", FAILING if fails else TABLE)
    origin = pack.words["benchmark"].format(name=corner["point"], to=corner["to"])
    return Block(((origin, BOLD), (f"{'':6} {spaced(corner['mgrs'])}  {leg}", TABLE)), PANEL.width)


def _area_section(
    pack: Pack, area: Row, points: list[Row], contacts: list[Row], circles: dict[str, core.QgsGeometry]
) -> _Section:
    words = pack.words
    corners = _corners(points)
    size = words["size"].format(size=_number(area["area_m2"]), contacts=area["contacts"])
    blocks = [_text(f"{size} {words['reasons'].get(area['reason'], area['reason'][:MAX_NOTE_LETTERS])}.")]
    if area.get("check"):
        blocks.append(_text(words["area_fails"], ALARM))
    if corners[0]["edge"] != "benchmark" and pack.layers["control_points"].featureCount():
        blocks.append(_text(words["no_benchmark"], BOLD))
    if len(corners) < len(points):
        blocks.append(_text(words["intermediate"]))
    point, mgrs, onward = words["columns"]
    blocks.append(Block(((f"{point:6} {mgrs:19} {onward}", Style(8, bold=True, fixed=True)),), PANEL.width, 1.5))
    corner_of = {}
    for corner in corners:
        blocks.append(_corner_block(pack, corner))
        corner_of[id(blocks[-1])] = corner
    leg = None
    if corners[0]["edge"] == "benchmark":
        end = next(corner for corner in corners[1:] if corner["point"] == corners[0]["to"])
        leg = core.QgsGeometry.fromPolylineXY([corners[0]["shape"].asPoint(), end["shape"].asPoint()])

    pages: list[Page] = []
    for column in paginate(blocks + _contact_blocks(pack, contacts), PANEL.height):
        listed = [corner_of[id(block)] for block in column if id(block) in corner_of]
        shapes = [circles[block.contact["contact_id"]] for block in column if block.contact]
        shapes += [area["shape"]] if listed else []
        title = _title(pack, words["area"].format(id=area["area_id"]), pages)
        pages.append(Page(title, shapes, column, listed, leg))
    return _Section(area["area_id"], contacts, pages)


def _block_sections(pack: Pack, loose: list[Row], circles: dict[str, core.QgsGeometry]) -> list[_Section]:
    index = core.QgsSpatialIndex()
    for number, contact in enumerate(loose):
        index.addFeature(number, contact["shape"].boundingBox())
    waiting = set(range(len(loose)))
    sections = []
    for block in pack.rows("blocks"):
        near = waiting.intersection(index.intersects(block["shape"].boundingBox()))
        inside = sorted(number for number in near if block["shape"].intersects(loose[number]["shape"]))
        waiting.difference_update(inside)
        if contacts := [loose[number] for number in inside]:
            pages: list[Page] = []
            for column in paginate(_contact_blocks(pack, contacts), PANEL.height):
                shapes = [circles[each.contact["contact_id"]] for each in column if each.contact]
                pages.append(
                    Page(_title(pack, pack.words["block"].format(id=block["block_id"]), pages), shapes, column)
                )
            sections.append(_Section(block["block_id"], contacts, pages))
    return sections


def _contact_blocks(pack: Pack, contacts: list[Row]) -> list[Block]:
    if not contacts:
        return []
    rule = Block(
        ((pack.words["hazards"], HEADING), (pack.words["no_destination"], BODY)), PANEL.width, 2.5, is_heading=True
    )
    return [rule, *(_contact_block(pack, contact) for contact in contacts)]


def _title(pack: Pack, title: str, earlier: list[Page]) -> str:
    return f"{title} ({pack.words['continued']})" if earlier else title
