"""A pack for hand-held GPS units, as GPX 1.1. It has no routes, and only its control points look like places to go."""

import re
from dataclasses import dataclass
from html import escape
from itertools import groupby

import numpy as np

from ..geometry.geodesy import legs, mgrs_of
from ..language import tr
from ..survey.worth import worth_of
from .contents import DRAFT, Pack
from .names import plain, unique
from .tables import Row

NAME_LENGTH = 14  # The most that older Garmin units keep.
# A small unit drops what is beyond these numbers, and does not say so.
MAX_WAYPOINTS = 1000
MAX_TRACKS = 100
MAX_TRACK_POINTS = 500
MAX_POINTS = 10_000
_NEIGHBOURS = 200  # Room in each part for the hazards that lie nearest to it in other parts.
_NEIGHBOURS_WITHIN_M = 200  # Beyond their stand-off.
_HEAD = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<gpx version="1.1" creator="HoloMine" '
    'xmlns="http://www.topografix.com/GPX/1/1" xmlns:gpxx="http://www.garmin.com/xmlschemas/GpxExtensions/v3">'
)


@dataclass(frozen=True)
class _Item:
    """A waypoint or a track."""

    xml: str
    places: list[tuple[float, float]]  # One for a waypoint.
    reach_m: float = 0  # A hazard's stand-off, from its centre.

    @property
    def is_track(self) -> bool:
        return len(self.places) > 1


def gpx_files(pack: Pack) -> tuple[dict[str, str], list[str]]:
    """The text of each file by its name, and a line on the ground that each holds if there are several."""
    stamp = "" if pack.approved_by else f"{DRAFT}. "
    items = [*_control_points(pack, stamp), *_hazards(pack, stamp), *_tracks(pack, stamp)]
    if _fit(items, MAX_WAYPOINTS):
        return {"pack.gpx": _document(stamp + pack.title, pack.about, items)}, []
    parts = _split(items)
    hazards = [item for item in items if item.reach_m]
    files = {}
    lines = [
        tr(
            "The GPX is in {parts} parts, each of which fits a hand-held unit. Load the one for your ground.",
            parts=len(parts),
        )
    ]
    for number, part in enumerate(parts, 1):
        name = f"pack-{number}-of-{len(parts)}.gpx"
        places = np.array([place for item in part for place in item.places])
        south_west, north_east = (
            mgrs_of(*corner) for corner in (places.min(axis=0).tolist(), places.max(axis=0).tolist())
        )
        lines.append(
            tr(
                "{name} holds the ground from {south_west} to {north_east}.",
                name=name,
                south_west=south_west,
                north_east=north_east,
            )
        )
        about = [
            tr("PART {number} OF {parts}: other parts hold more hazards.", number=number, parts=len(parts)),
            lines[-1],
            *pack.about,
        ]
        title = stamp + tr("Part {number} of {parts}. {title}", number=number, parts=len(parts), title=pack.title)
        files[name] = _document(title, about, part + _neighbours(part, places, hazards))
    return files, lines


def short_names(kind: str, ids: list[str]) -> list[str]:
    """Names in Latin letters that start with `kind`. A long one keeps its start, and any number at its end."""
    room = NAME_LENGTH - len(kind) - 1
    names = []
    for number, given in enumerate(ids, 1):
        name = re.sub(rf"^{kind}(?![A-Za-z])[ -]*", "", plain(given), flags=re.IGNORECASE) or str(number)
        if len(name) > room:
            ending = re.search(r"[ -]?[A-Za-z]?\d+[A-Za-z]?$|[ -][A-Za-z]$|$", name)
            end = ending[0][-room:] if ending else ""
            name = name[: room - len(end)].rstrip(" -") + end
        names.append(f"{kind} {name.strip(' -')}")
    return unique(names, NAME_LENGTH)


def _document(title: str, about: list[str], items: list[_Item]) -> str:
    metadata = f"<metadata>{_texts(name=title, desc=' '.join(about))}</metadata>"
    waypoints_first = sorted(items, key=lambda item: item.is_track)
    return "\n".join([_HEAD, metadata, *(item.xml for item in waypoints_first), "</gpx>\n"])


def _fit(items: list[_Item], max_waypoints: int) -> bool:
    tracks = [len(item.places) for item in items if item.is_track]
    return len(items) - len(tracks) <= max_waypoints and len(tracks) <= MAX_TRACKS and sum(tracks) <= MAX_POINTS


def _split(items: list[_Item]) -> list[list[_Item]]:
    """Halve the ground across its longer side until each part fits."""
    if _fit(items, MAX_WAYPOINTS - _NEIGHBOURS):
        return [items]
    places = np.array([item.places[0] for item in items])
    spans = np.ptp(places, axis=0) * (np.cos(np.radians(places[0, 1])), 1)
    order = np.argsort(places[:, spans.argmax()], kind="stable")
    return [part for half in np.array_split(order, 2) for part in _split([items[index] for index in sorted(half)])]


def _neighbours(part: list[_Item], places: np.ndarray, hazards: list[_Item]) -> list[_Item]:
    """The hazards of other parts that a team on this part's ground could come near, the nearest first."""
    own = set(map(id, part))
    others = [hazard for hazard in hazards if id(hazard) not in own]
    if not others:
        return []
    centres = np.array([hazard.places[0] for hazard in others])
    reaches_m = np.array([hazard.reach_m for hazard in others])
    _, apart_m = legs(centres, centres.clip(places.min(axis=0), places.max(axis=0)))
    gaps_m = apart_m - reaches_m
    return [others[index] for index in gaps_m.argsort()[:_NEIGHBOURS] if gaps_m[index] < _NEIGHBOURS_WITHIN_M]


def _at(row: Row) -> str:
    return f'lat="{row["lat"]:.8f}" lon="{-180 if row["lon"] == 180 else row["lon"]:.8f}"'


def _texts(**texts: str) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in texts.items())


# English: hand-held units may lack other letters.
def _control_points(pack: Pack, stamp: str) -> list[_Item]:
    rows = pack.tables["control_points"].rows
    items = []
    for row, name in zip(rows, short_names("CP", [row["name"] for row in rows]), strict=True):
        text = f"{stamp}Control point {row['name']}"
        xml = f"<wpt {_at(row)}>{_texts(name=name, cmt=text, desc=text, sym='Flag, Blue')}</wpt>"
        items.append(_Item(xml, [(row["lon"], row["lat"])]))
    return items


# English: hand-held units may lack other letters.
def _hazards(pack: Pack, stamp: str) -> list[_Item]:
    rows = pack.tables["contacts"].rows
    items = []
    for row, name in zip(rows, short_names("HAZ", [row["contact_id"] for row in rows]), strict=True):
        reach_m = row["error_m"] + row["standoff_m"]
        worth = worth_of(row)
        verdict = f"{row['class']} (radar verdict's worth: {worth.value})" if worth else row["class"]
        facts = filter(None, (row["contact_id"], verdict, row["status"], row["note"]))
        text = f"{stamp}HAZARD. Keep {np.ceil(round(10 * reach_m, 6)) / 10:.1f} m away. {'; '.join(map(str, facts))}"
        # Units that know this extension sound an alarm on coming within the stand-off.
        alarm = f"<gpxx:Proximity>{reach_m:.2f}</gpxx:Proximity><gpxx:DisplayMode>SymbolAndName</gpxx:DisplayMode>"
        xml = (
            f"<wpt {_at(row)}>{_texts(name=name, cmt=text, desc=text, sym='Skull and Crossbones', type='Hazard')}"
            f"<extensions><gpxx:WaypointExtension>{alarm}</gpxx:WaypointExtension></extensions></wpt>"
        )
        items.append(_Item(xml, [(row["lon"], row["lat"])], reach_m))
    return items


# English: hand-held units may lack other letters.
def _tracks(pack: Pack, stamp: str) -> list[_Item]:
    """A track for each ring: some units join a track's segments with a line, which would look like a path.

    A ring stays closed where it fails the check, as a gap would look like a way in. A red track marks that stretch.
    """
    edges = []
    stops = []
    points = (row for row in pack.tables["turning_points"].rows if row.get("ring"))
    for (area_id, _), rows in groupby(points, lambda row: (row["area_id"], row["ring"])):
        ring = list(rows)
        closed = [*ring, ring[0]]
        fails = "".join(
            f" Part of it is {check}." for check in sorted({row["check"] for row in ring if "check" in row})
        )
        edges += [
            (area_id, f"HAZARD. Edge of the area {area_id}. Not a path.{fails}", part) for part in _pieces(closed)
        ]
        for check, run in groupby(range(len(ring)), lambda index, ring=ring: ring[index].get("check")):  # type: ignore[misc]
            indices = list(run)
            text = f"STOP. This edge of {area_id} is {check}. Do not walk or mark it."
            stops += [(area_id, text, part) for part in _pieces(closed[indices[0] : indices[-1] + 2]) if check]
    red = (
        "<extensions><gpxx:TrackExtension><gpxx:DisplayColor>Red</gpxx:DisplayColor></gpxx:TrackExtension></extensions>"
    )
    items = []
    for kind, tracks, look in (("AREA", edges, ""), ("STOP", stops, red)):
        for name, (_, text, line) in zip(short_names(kind, [track[0] for track in tracks]), tracks, strict=True):
            marks = "".join(f"<trkpt {_at(row)}/>" for row in line)
            xml = f"<trk>{_texts(name=name, desc=stamp + text)}{look}<trkseg>{marks}</trkseg></trk>"
            items.append(_Item(xml, [(row["lon"], row["lat"]) for row in line]))
    return items


def _pieces(line: list[Row]) -> list[list[Row]]:
    """Each starts where the one before it ends."""
    return [line[first : first + MAX_TRACK_POINTS] for first in range(0, len(line) - 1, MAX_TRACK_POINTS - 1)]
