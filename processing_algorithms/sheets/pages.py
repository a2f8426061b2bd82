"""What goes on each task sheet. An area whose points or contacts do not fit on one page gets more."""

import math
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from qgis import core

from .pack import Pack, Row

LINES = 22  # Of the table beside the map.
PICTURES = 8


@dataclass(frozen=True)
class Page:
    title: str
    shapes: list[core.QgsGeometry]  # The map shows all of these.
    facts: str = ""
    lines: list[str] = field(default_factory=list)
    contacts: list[Row] = field(default_factory=list)


def spaced(mgrs: str) -> str:
    return f"{mgrs[:-12]} {mgrs[-12:-10]} {mgrs[-10:-5]} {mgrs[-5:]}"


def _chunks(items: list[Any], size: int) -> list[list[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _neighbourhoods(contacts: list[Row]) -> list[list[Row]]:
    """Pages of contacts that lie together, so that each page's map can be drawn large."""
    if len(contacts) <= PICTURES:
        return [contacts] if contacts else []
    east, north = (max(row[name] for row in contacts) - min(row[name] for row in contacts) for name in ("lon", "lat"))
    axis = "lon" if east * math.cos(math.radians(contacts[0]["lat"])) > north else "lat"
    ordered, half = sorted(contacts, key=lambda row: row[axis]), math.ceil(len(contacts) / PICTURES / 2) * PICTURES
    return _neighbourhoods(ordered[:half]) + _neighbourhoods(ordered[half:])


def _boundary_lines(points: list[Row]) -> list[str]:
    """Corners alone, each with the leg to the next corner."""
    legs: list[Row] = []
    for row in points:
        if row["edge"] != "benchmark" and row["point"].startswith("IP"):
            legs[-1]["distance_m"] += row["distance_m"]
        else:
            legs.append(dict(row))
    return [
        f"{row['point'][:8]:8} {spaced(row['mgrs'])} {row['bearing']:5.1f}° {row['distance_m']:6.1f} m" for row in legs
    ]


def _pages_for(
    pack: Pack, title: str, frame: Page, contacts: list[Row], circles: dict[str, core.QgsGeometry]
) -> list[Page]:
    point, mgrs, onward = pack.words["columns"]
    pages = []
    for number, (lines, own) in enumerate(zip_longest(_chunks(frame.lines, LINES - 1), _neighbourhoods(contacts))):
        near = [circles[row["contact_id"]] for row in own or []]
        pages.append(
            Page(
                f"{title} ({pack.words['continued']})" if number else title,
                near if number and not lines else frame.shapes + near,
                frame.facts,
                [f"{point:8} {mgrs:18} {onward}", *lines] if lines else [],
                own or [],
            )
        )
    return pages


def pages_of(pack: Pack) -> list[Page]:
    words, areas, blocks = pack.words, pack.rows("areas"), pack.rows("blocks")
    contacts, points = pack.by_area("contacts"), pack.by_area("turning_points")
    circles = {row["contact_id"]: row["shape"] for row in pack.rows("stand_off")}
    parts = []
    for area in areas:
        own = points[area["area_id"]]
        facts = words["size"].format(size=f"{area['area_m2']:,.0f}".replace(",", " "), contacts=area["contacts"])
        facts += f" {words.get(area['reason'], area['reason'])}."
        facts += f" {words['intermediate']}" * any(row["point"].startswith("IP") for row in own)
        frame = Page(
            "",
            [area["shape"], *(row["shape"] for row in own if row["edge"] == "benchmark")],
            facts,
            _boundary_lines(own),
        )
        parts.append(
            (
                area["area_id"],
                _pages_for(pack, words["area"].format(id=area["area_id"]), frame, contacts[area["area_id"]], circles),
            )
        )
    loose = contacts[None]
    for block in blocks:
        inside = [row for row in loose if block["shape"].intersects(row["shape"])]
        placed = {row["contact_id"] for row in inside}
        loose = [row for row in loose if row["contact_id"] not in placed]
        parts.append(
            (
                block["block_id"],
                _pages_for(pack, words["block"].format(id=block["block_id"]), Page("", []), inside, circles),
            )
        )
    parts = [(name, pages) for name, pages in parts if pages]

    listed = [row["id"][:40] for row in pack.rows("not_on_map")]
    controls = pack.rows("control_points")
    lines = [f"{words['not_on_map']}:", *listed, ""] if listed else []
    lines += [
        f"{words['control_points']}:",
        *(f"{row['name'][:24]:24} {spaced(row['mgrs'])}" for row in controls),
        "",
    ] * bool(controls)
    number = 1 + math.ceil((len(lines) + 1 + len(parts)) / LINES)
    lines.append(f"{words['index']}:")
    for name, pages in parts:
        lines.append(f"{name[:34]:34} {number}")
        number += len(pages)
    facts = words["totals"].format(areas=len(areas), contacts=pack.facts["contacts"])
    for test in dict.fromkeys(test["recall"] for test in pack.facts["tests"]):
        facts += " " + (words["recall"].format(share=f"{100 * test:.0f} %") if test else words["no_recall"])
    everything = [row["shape"] for name in ("routes", "coverage") for row in pack.rows(name)]
    everything += [*(row["shape"] for row in areas + controls), *circles.values()]
    overview = [Page(words["overview"], everything, facts, chunk) for chunk in _chunks(lines, LINES)]
    return overview + [page for _, pages in parts for page in pages]
