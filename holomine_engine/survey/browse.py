"""What the review panel reads from a survey, one contact at a time. Standard library only."""

import math
import sqlite3
from collections import Counter
from pathlib import Path
from typing import Any

from ..files.database import connect
from ..files.shape_blobs import point_of
from .schema import is_survey, status_of

Row = dict[str, Any]
# How far apart two contacts may be merged, beyond their error circles.
MERGE_MARGIN_M = 2.0


def holds_survey(path: Path) -> bool:
    if path.suffix.lower() != ".gpkg" or not path.is_file():
        return False
    with connect(path) as database:
        return is_survey(database)


def queue(database: sqlite3.Connection, status: str | None) -> list[str]:
    """The ids of the contacts with this status, or of all, best first."""
    rows = database.execute("SELECT contact_id, status FROM contacts ORDER BY coalesce(score, 1) DESC, fid")
    return [contact_id for contact_id, text in rows if status in (None, status_of(text))]


def tally(database: sqlite3.Connection) -> Counter[str]:
    counts: Counter[str] = Counter()
    for text, number in database.execute("SELECT status, count(*) FROM contacts GROUP BY status"):
        counts[status_of(text)] += number
    return counts


def classes(database: sqlite3.Connection) -> list[str]:
    rows = database.execute("SELECT class FROM contacts UNION SELECT class FROM sightings")
    return sorted(name for (name,) in rows if name)


def sources(database: sqlite3.Connection) -> list[str]:
    query = "SELECT DISTINCT source FROM coverage WHERE status IS NOT 'unreadable' ORDER BY source"
    return [source for (source,) in database.execute(query)]


def _contact(row: sqlite3.Row) -> Row:
    return {**row, "status": status_of(row["status"]), "point": point_of(row["geom"])}


def contact(database: sqlite3.Connection, contact_id: str) -> Row | None:
    row = database.execute("SELECT * FROM contacts WHERE contact_id = ?", (contact_id,)).fetchone()
    return _contact(row) if row else None


def views(database: sqlite3.Connection, contact_id: str, most: int = -1) -> list[Row]:
    """The contact's sightings, best first, each with its `jpeg`."""
    query = (
        "SELECT fid, source, x_px, y_px, w_px, h_px, score, jpeg, "
        "coalesce(gsd_cm, (SELECT gsd_cm FROM coverage WHERE source = sightings.source)) AS gsd_cm "
        "FROM sightings LEFT JOIN crops USING (fid) WHERE contact_id = ? ORDER BY coalesce(score, 1) DESC, fid LIMIT ?"
    )
    return [dict(row) for row in database.execute(query, (contact_id, most))]


def boxes_in(database: sqlite3.Connection, source: str) -> list[Row]:
    query = (
        "SELECT contact_id, status, x_px, y_px, w_px, h_px FROM sightings JOIN contacts USING (contact_id) "
        "WHERE source = ? AND x_px NOTNULL"
    )
    return [{**row, "status": status_of(row["status"])} for row in database.execute(query, (source,))]


def has_groups(database: sqlite3.Connection) -> bool:
    return bool(database.execute("SELECT 1 FROM contacts WHERE lookalike NOTNULL").fetchone())


def lookalikes(database: sqlite3.Connection, of: Row) -> list[Row]:
    """The contact, and the others of its group that have its status."""
    query = "SELECT * FROM contacts WHERE lookalike = ? AND fid != ? ORDER BY coalesce(score, 1) DESC, fid"
    others = map(_contact, database.execute(query, (of["lookalike"], of["fid"])))
    return [of, *(row for row in others if row["status"] == of["status"])]


def merge_reach_m(one: Row, other: Row) -> float:
    return float((one["error_m"] or 0) + (other["error_m"] or 0) + MERGE_MARGIN_M)


def neighbours(database: sqlite3.Connection, of: Row) -> list[Row]:
    """The contacts that could be the same object: the near ones, nearest first, or else those that look alike."""
    if not of["point"]:
        query = (
            "SELECT * FROM contacts WHERE fid != ? ORDER BY lookalike IS NOT ?, coalesce(score, 1) DESC, fid LIMIT 200"
        )
        return list(map(_contact, database.execute(query, (of["fid"], of["lookalike"]))))
    near = []
    for row in database.execute("SELECT fid, contact_id, geom, error_m FROM contacts WHERE fid != ?", (of["fid"],)):
        if (
            row["contact_id"]
            and (point := point_of(row["geom"]))
            and (apart_m := math.dist(point, of["point"])) <= merge_reach_m(of, row)
        ):
            near.append({**(contact(database, row["contact_id"]) or {}), "apart_m": apart_m})
    return sorted(near, key=lambda row: row["apart_m"])


def latest_step(database: sqlite3.Connection) -> list[str]:
    """The contacts that the latest step touched."""
    query = "SELECT contact_id FROM reviews WHERE step = (SELECT step FROM reviews ORDER BY fid DESC) ORDER BY fid"
    return [contact_id for (contact_id,) in database.execute(query)]
