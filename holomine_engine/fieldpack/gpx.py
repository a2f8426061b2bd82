"""A pack for hand-held GPS units, as GPX 1.1. It has no routes, and only its control points look like places to go."""

from collections import defaultdict
from html import escape

from ..survey.tables import Row
from .contents import DRAFT, Pack
from .names import plain, unique
from .outline import rings_of

NAME_LENGTH = 14  # The most that older Garmin units keep.
_HEAD = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<gpx version="1.1" creator="HoloMine" '
    'xmlns="http://www.topografix.com/GPX/1/1" xmlns:gpxx="http://www.garmin.com/xmlschemas/GpxExtensions/v3">'
)


def _names(kind: str, ids: list[str]) -> list[str]:
    """The end of an id is kept, as that is where ids differ."""
    room = NAME_LENGTH - len(kind) - 1
    shortened = (
        plain(name).removeprefix(kind).strip(" -")[-room:].strip(" -") or str(n) for n, name in enumerate(ids, 1)
    )
    return unique((f"{kind} {name}" for name in shortened), NAME_LENGTH)


def _at(row: Row) -> str:
    return f'lat="{row["lat"]:.8f}" lon="{-180 if row["lon"] == 180 else row["lon"]:.8f}"'


def _texts(**texts: str) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in texts.items())


def hazard_text(contact: Row) -> str:
    facts = [contact["contact_id"], contact["class"], contact["status"], contact["note"]]
    return f"HAZARD. Keep {contact['error_m'] + contact['standoff_m']:.1f} m away. {'; '.join(filter(None, facts))}"


def as_gpx(pack: Pack) -> str:
    stamp = f"{DRAFT}. " if pack.approval == DRAFT else ""
    parts = [_HEAD, f"<metadata>{_texts(name=stamp + pack.title, desc=' '.join(pack.about))}</metadata>"]
    controls, contacts = (pack.tables[name].rows for name in ("control_points", "contacts"))
    for row, name in zip(controls, _names("CP", [row["name"] for row in controls]), strict=True):
        text = f"{stamp}Control point {row['name']}"
        parts.append(f"<wpt {_at(row)}>{_texts(name=name, cmt=text, desc=text, sym='Flag, Blue')}</wpt>")
    for row, name in zip(contacts, _names("HAZ", [row["contact_id"] for row in contacts]), strict=True):
        text = stamp + hazard_text(row)
        # Units that know this extension sound an alarm on coming within the stand-off.
        alarm = f"<gpxx:Proximity>{row['error_m'] + row['standoff_m']:.2f}</gpxx:Proximity>"
        alarm += "<gpxx:DisplayMode>SymbolAndName</gpxx:DisplayMode>"
        parts.append(
            f"<wpt {_at(row)}>{_texts(name=name, cmt=text, desc=text, sym='Skull and Crossbones', type='Hazard')}"
            f"<extensions><gpxx:WaypointExtension>{alarm}</gpxx:WaypointExtension></extensions></wpt>"
        )
    by_area = defaultdict(list)
    for row in pack.tables["turning_points"].rows:
        by_area[row["area_id"]].append(row)
    # A track for each ring: some units join a track's segments with a line, which would look like a path.
    rings = [ring for points in by_area.values() for ring in rings_of(points).values()]
    for ring, name in zip(rings, _names("AREA", [ring[0]["area_id"] for ring in rings]), strict=True):
        text = f"{stamp}HAZARD. Edge of the area {ring[0]['area_id']}. Not a path."
        points = "".join(f"<trkpt {_at(row)}/>" for row in (*ring, ring[0]))
        parts.append(f"<trk>{_texts(name=name, desc=text)}<trkseg>{points}</trkseg></trk>")
    return "\n".join([*parts, "</gpx>\n"])
