"""Reading a survey's file. Standard library only, so that the panels use it inside QGIS."""

import hashlib
import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.database import columns_of, tables_of
from ..files.shape_blobs import wkb_of
from ..language import tr
from .naming import drawn_id
from .records import Contact, ContactStatus, Coverage, Decision, Flight, Inspection, ScoredContact, Sighting, Source
from .rows import contact_from, coverage_from, decision_from, flight_from, inspection_from, sighting_from
from .schema import COLUMNS, Row
from .signature import INSPECTED

ShapeFrom = Callable[[bytes], Any]
_NO_GROUND = bytes.fromhex("010600000000000000")  # The WKB of an empty multipolygon.
_BEST_FIRST = "ORDER BY coalesce(score, 1) DESC, fid"
_WITH_CROPS = (
    "SELECT sightings.*, jpeg AS crop_jpeg, crops.features AS crop_features FROM sightings LEFT JOIN crops USING (fid)"
)
_VALUES_A_QUERY = 900  # Older SQLite binds at most 999.


class SurveyFile:
    """One view of a survey, which does not change while it is open. `reading` makes one.

    Keep it open briefly: nobody can save to the survey meanwhile. Contacts come with their sightings, and those with
    their crops only where `crops` is asked for.
    """

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path = path
        self._database = database
        self._flights: list[Flight] | None = None  # Kept, as each one's folder is looked for on the disk.

    @cached_property
    def epsg(self) -> int:
        """Of all positions in the file: a UTM zone, or 4326 while nothing in it is placed."""
        return epsg_of(self._database)

    @property
    def last_run(self) -> Row:
        """The latest row of `runs`: the last job that changed the flights."""
        rows = self._rows("SELECT * FROM runs ORDER BY fid DESC LIMIT 1") if self.has_layer("runs") else []
        return rows[0] if rows else {}

    @property
    def is_new(self) -> bool:
        """Whether no job has yet finished writing it."""
        return not self.last_run

    @property
    def prefix(self) -> str:
        """The four characters that stand for the survey as a whole."""
        return str(self.last_run.get("id_prefix", ""))

    @property
    def revision(self) -> tuple[int, int]:
        """The latest run and the latest decision. It differs whenever HoloMine has changed the survey."""
        return self._one("SELECT max(fid) FROM runs"), self._one("SELECT coalesce(max(fid), 0) FROM reviews")

    def has_layer(self, name: str) -> bool:
        """Whether the file holds this layer or table."""
        return name in tables_of(self._database)

    def map_layers(self) -> list[str]:
        """The layers that a job shows on the map."""
        return list(filter(self.has_layer, ("contacts", "sightings", "coverage", "gaps", INSPECTED)))

    def detail_columns(self, table: str) -> dict[str, str]:
        """The names and SQL types of the columns that a sensor or a person added to the table."""
        standard = {"fid", "geom", *COLUMNS[table]}
        return {name: kind for name, kind in columns_of(self._database, table).items() if name not in standard}

    def flights(self, removed: bool = False) -> list[Flight]:
        """In the order in which they were added. With `removed`, also those that were taken out."""
        if self._flights is None:
            columns = ", ".join(name for name in COLUMNS["survey_flights"] if name != "imaged")
            rows = self._rows(f"SELECT fid, {columns} FROM survey_flights ORDER BY fid")  # nosec B608
            self._flights = [flight_from(row, self.path) for row in rows]
        return [flight for flight in self._flights if removed or not flight.removed]

    def flight(self, name: str) -> Flight:
        """The flight of this name, in any case."""
        for flight in self.flights(removed=True):
            if flight.name.casefold() == name.strip().casefold():
                return flight
        names = ", ".join(flight.name for flight in self.flights()) or "none"
        raise InputError(
            tr(
                "{file} has no flight called {name}. Its flights are: {names}.",
                file=self.path.name,
                name=name,
                names=names,
            )
        )

    def imaged_by_flight(self) -> dict[str, bytes | None]:
        """The ground that each flight imaged, as WKB. None where that has not been worked out yet."""
        return dict(map(tuple, self._database.execute("SELECT name, imaged FROM survey_flights WHERE NOT removed")))

    def contacts(self, crops: bool = False, bare: bool = False) -> list[Contact]:
        """All of them, in the order of their feature ids. If `bare`, they lack their sightings, which is quicker."""
        sightings = self._grouped([] if bare else self._rows(_WITH_CROPS if crops else "SELECT * FROM sightings"))
        prefix = self.prefix
        contacts = {}
        for row in self._rows("SELECT * FROM contacts ORDER BY fid"):
            # One that was drawn on the map has no id, and a copied one has its original's.
            if not row["contact_id"] or row["contact_id"] in contacts:
                row["contact_id"] = drawn_id(prefix, row["fid"])
            contacts[row["contact_id"]] = contact_from(row, sightings[row["contact_id"]])
        return list(contacts.values())

    def contacts_called(self, contact_ids: Iterable[str], crops: bool = False) -> list[Contact]:
        """Those of these contacts that exist, in the order given."""
        wanted = list(dict.fromkeys(contact_ids))
        query = _WITH_CROPS if crops else "SELECT * FROM sightings"
        sightings = self._grouped(self._rows_in(f"{query} WHERE contact_id", wanted))
        rows: dict[str, Row] = {}
        for row in self._rows_in("SELECT * FROM contacts WHERE contact_id", wanted):
            rows.setdefault(row["contact_id"], row)
        return [contact_from(rows[name], sightings[name]) for name in wanted if name in rows]

    def contact(self, contact_id: str, crops: bool = False) -> Contact:
        """The contact with this id, or an InputError."""
        if found := self.contacts_called([contact_id], crops):
            return found[0]
        raise InputError(tr("The survey has no contact called {contact_id}.", contact_id=contact_id))

    def contacts_within(self, west: float, south: float, east: float, north: float) -> list[Contact]:
        """Those that lie in this rectangle."""
        query = (
            "SELECT contact_id FROM contacts WHERE fid IN "
            "(SELECT id FROM rtree_contacts_geom WHERE maxx >= ? AND maxy >= ? AND minx <= ? AND miny <= ?)"
        )
        return self.contacts_called(self._column(query, west, south, east, north))

    def contacts_seen_in(self, digests: Iterable[str]) -> list[Contact]:
        """Those with a sighting in any image that has one of these digests."""
        rows = self._rows_in("SELECT contact_id FROM sightings WHERE digest", list(digests))
        return self.contacts_called(sorted({row["contact_id"] or "" for row in rows}))

    def contacts_of(self, flight: str, source: str | None = None) -> list[Contact]:
        """Those with a sighting in the flight, or in one of its images."""
        if source is None:
            return self.contacts_called(self._column("SELECT contact_id FROM sightings WHERE flight = ?", flight))
        query = "SELECT contact_id FROM sightings WHERE source = ? AND +flight = ?"
        return self.contacts_called(self._column(query, source, flight))

    def sample_of_sightings(self, most: int, kind: str | None = None, crops: bool = False) -> list[Sighting]:
        """The first few, of one class or of any."""
        query = _WITH_CROPS if crops else "SELECT * FROM sightings"
        return list(map(sighting_from, self._rows(f"{query} WHERE ?1 ISNULL OR class = ?1 LIMIT ?2", kind, most)))

    def queue(self, status: ContactStatus | None = None) -> list[str]:
        """The ids of the contacts with this status, or of all, best first."""
        rows = self._database.execute(f"SELECT contact_id, status FROM contacts {_BEST_FIRST}")  # nosec B608
        return [contact_id for contact_id, text in rows if contact_id and status in (None, _status(text))]

    def scored_contacts(self) -> list[ScoredContact]:
        """All but those that a person added."""
        query = (
            "SELECT contact_id, contacts.score, status, features, model_hash FROM contacts "
            "JOIN (SELECT fid, flight, contact_id, max(score) FROM sightings GROUP BY contact_id) AS best "
            "USING (contact_id) LEFT JOIN crops ON crops.fid = best.fid "
            "LEFT JOIN survey_flights ON name = best.flight WHERE contacts.score NOTNULL"
        )
        rows = self._database.execute(query)
        return [
            ScoredContact(name, score, _status(text), features, model) for name, score, text, features, model in rows
        ]

    def disputed(self) -> list[str]:
        """The ids of the contacts on which people disagree, best first."""
        return self._column(f"SELECT contact_id FROM contacts WHERE disputed {_BEST_FIRST}")  # nosec B608

    def rejected_from(self, min_score: float) -> list[str]:
        """The ids of the rejected contacts with at least this score, best first."""
        query = f"SELECT contact_id, status FROM contacts WHERE coalesce(score, 1) >= ? {_BEST_FIRST}"  # nosec B608
        rows = self._database.execute(query, (min_score,))
        return [contact_id for contact_id, text in rows if _status(text) is ContactStatus.REJECTED]

    def group_of(self, contact: Contact) -> list[str]:
        """The ids of the other contacts that look like this one and have its status, best first."""
        query = f"SELECT contact_id, status FROM contacts WHERE lookalike = ? AND fid != ? {_BEST_FIRST}"  # nosec B608
        rows = self._database.execute(query, (contact.lookalike, contact.fid))
        return [contact_id for contact_id, text in rows if _status(text) is contact.status]

    def last_group(self, without: str = "") -> int:
        """The highest look-alike group of any contact that the flight `without` did not see; 0 if there is none."""
        query = (
            "SELECT lookalike FROM contacts WHERE lookalike NOTNULL AND NOT EXISTS (SELECT 1 FROM sightings "
            "WHERE contact_id = contacts.contact_id AND +flight = ?) ORDER BY lookalike DESC LIMIT 1"
        )
        return int(next(iter(self._column(query, without)), 0))

    def largest_error_m(self) -> float | None:
        """Of any contact."""
        return self._one("SELECT max(error_m) FROM contacts")

    def tally(self) -> Counter[ContactStatus]:
        """The number of contacts with each status."""
        counts: Counter[ContactStatus] = Counter()
        for text, number in self._database.execute("SELECT status, count(*) FROM contacts GROUP BY status"):
            counts[_status(text)] += number
        return counts

    def tally_by_class(self) -> Counter[tuple[str, ContactStatus]]:
        """The number of contacts of each class and status."""
        counts: Counter[tuple[str, ContactStatus]] = Counter()
        for kind, text, number in self._database.execute("SELECT class, status, count(*) FROM contacts GROUP BY 1, 2"):
            counts[kind or "", _status(text)] += number
        return counts

    def digest(self) -> str:
        """It changes with any value of any contact or sighting."""
        digest = hashlib.sha256()
        for table in ("contacts", "sightings"):
            cursor = self._database.execute(f"SELECT * FROM {table} ORDER BY fid")  # nosec B608
            cursor.row_factory = None
            digest.update(repr(cursor.fetchall()).encode())
        return digest.hexdigest()

    def sighting_count(self) -> int:
        """In all flights."""
        return int(self._one("SELECT count(*) FROM sightings"))

    def classes(self) -> list[str]:
        """Every class that a contact or a sighting has."""
        return sorted(filter(None, self._column("SELECT class FROM contacts UNION SELECT class FROM sightings")))

    def classes_seen(self) -> dict[str, set[str]]:
        """The classes of each contact's sightings, by its id."""
        seen = defaultdict(set)
        for contact_id, kind in self._database.execute("SELECT DISTINCT contact_id, class FROM sightings"):
            seen[contact_id].add(kind)
        return dict(seen)

    def coverage(self, flight: str | None = None, shape_from: ShapeFrom = bytes) -> list[Coverage]:
        """Of one flight or of all, without anchors. Footprints are WKB, or what `shape_from` makes of that."""
        if flight is None:
            return _coverage(self._rows("SELECT * FROM coverage ORDER BY fid"), shape_from)
        return _coverage(self._rows("SELECT * FROM coverage WHERE flight = ? ORDER BY fid", flight), shape_from)

    def images_at(self, flight: str, x: float, y: float) -> list[Coverage]:
        """The flight's images whose anchors' bounding boxes hold the point, whether or not they count as imaged."""
        query = (
            "SELECT * FROM coverage WHERE fid IN (SELECT min(coverage.fid) FROM anchors JOIN coverage "
            "USING (flight, source) WHERE flight = ? AND ? BETWEEN west AND east AND ? BETWEEN south AND north "
            "GROUP BY source) ORDER BY fid"
        )
        return _coverage(self._rows(query, flight, x, y), bytes)

    def sources(self) -> list[Source]:
        """The input files of all flights, by flight and by name."""
        query = (
            "SELECT flight, source, coalesce(digest, ''), max(status IS NOT 'unreadable') FROM coverage "
            "WHERE flight NOTNULL GROUP BY flight, source"
        )
        return [
            Source(flight, name, digest, bool(read)) for flight, name, digest, read in self._database.execute(query)
        ]

    def flights_with(self, digests: Iterable[str]) -> list[str]:
        """The name of a flight for each of these images that it has."""
        rows = self._rows_in("SELECT DISTINCT flight, digest FROM coverage WHERE digest", list(digests))
        return [row["flight"] for row in rows]

    def image(self, source: str, flight: str | None = None) -> Coverage:
        """An image's first row in the coverage. Its flight need be named only if several have such an image."""
        name = flight and self.flight(flight).name
        query = "SELECT * FROM coverage WHERE flight IN (SELECT name FROM survey_flights) AND source = ? ORDER BY fid"
        found = [each for each in _coverage(self._rows(query, source), bytes) if not name or each.flight == name]
        if not found:
            raise InputError(tr("{file} lists no image called {source}.", file=self.path.name, source=source))
        if len(flights := sorted({each.flight for each in found})) > 1:
            raise InputError(
                tr(
                    "The flights {flights} each have an image called {source}. Name the flight.",
                    flights=", ".join(flights),
                    source=source,
                )
            )
        return found[0]

    def anchors(self, flight: str, source: str) -> list[list[float]] | None:
        """Rows of x_px, y_px, east and north, by which the image's pixels are placed. None if it is not placed."""
        points = self._column("SELECT points FROM anchors WHERE flight = ? AND source = ?", flight, source)
        return json.loads(points[0]) if points else None

    def shapes(self, layer: str, shape_from: ShapeFrom = bytes) -> list[Row]:
        """The rows of `gaps` or `survey_boundary`, each with its shape under "geometry". Empty without a boundary."""
        rows = self._rows(f"SELECT * FROM {layer} ORDER BY fid") if layer in COLUMNS and self.has_layer(layer) else []  # nosec B608
        placed = [(row, wkb) for row in rows if (wkb := wkb_of(row.pop("geom")))]
        return [row | {"geometry": shape_from(wkb)} for row, wkb in placed]

    def inspections(self, shape_from: ShapeFrom = bytes, within: Sequence[float] = ()) -> list[Inspection]:
        """Oldest first. Their ground is what `shape_from` makes of WKB. `within` is west, south, east and north."""
        near = (
            "SELECT * FROM inspected_ground WHERE fid IN (SELECT id FROM rtree_inspected_ground_geom "
            "WHERE maxx >= ? AND maxy >= ? AND minx <= ? AND miny <= ?) ORDER BY fid"
        )
        query = near if within else "SELECT * FROM inspected_ground ORDER BY fid"
        rows = self._rows(query, *within) if self.has_layer(INSPECTED) else []
        return [inspection_from(row, shape_from(wkb_of(row["geom"]) or _NO_GROUND)) for row in rows]

    def inspected_m2(self) -> float:
        """The ground of the task that people have searched by eye."""
        return float(self._one("SELECT total(new_m2) FROM inspected_ground")) if self.has_layer(INSPECTED) else 0.0

    def decisions(self, contact_ids: Iterable[str] | None = None) -> list[Decision]:
        """On these contacts or on all, oldest first. Those that were undone are there too."""
        if contact_ids is None:
            return list(map(decision_from, self._rows("SELECT * FROM reviews ORDER BY fid")))
        rows = self._rows_in("SELECT * FROM reviews WHERE contact_id", list(contact_ids))
        return list(map(decision_from, sorted(rows, key=lambda row: row["fid"])))

    def decisions_since(self, fid: int) -> list[Decision]:
        """Those that were made after the one with this feature id."""
        return list(map(decision_from, self._rows("SELECT * FROM reviews WHERE fid > ? ORDER BY fid", fid)))

    def actions_on(self, contacts: Iterable[Contact]) -> dict[str, set[str]]:
        """What people did to each of these contacts and did not undo. A contact that nobody touched is left out."""
        actions = defaultdict(set)
        for decision in _standing(self.decisions(contact.contact_id for contact in contacts)):
            actions[decision.contact_id].add(decision.action)
        return dict(actions)

    def deleted_hazards(self) -> list[Decision]:
        """The last decision on each contact that was confirmed or unsure, and that a person deleted from the layer."""
        gone = self._column("SELECT contact_id FROM reviews EXCEPT SELECT contact_id FROM contacts")
        last = {decision.contact_id: decision for decision in _standing(self.decisions(gone))}
        likely = (ContactStatus.CONFIRMED, ContactStatus.UNSURE)
        return [each for each in last.values() if each.status in likely and each.action != "absorbed"]

    def successor_of(self, contact_id: str) -> Contact | None:
        """The contact that has this id, in any case, or into which the one that had it was merged."""
        tried = set()
        while contact_id not in tried:
            tried.add(contact_id)
            if found := self.contacts_called([contact_id, contact_id.upper()]):
                return found[0]
            merges = [each for each in self.decisions([contact_id.upper()]) if each.action == "absorbed"]
            contact_id = (merges[-1].other_id if merges else None) or contact_id
        return None

    def _rows(self, query: str, *values: Any) -> list[Row]:
        cursor = self._database.execute(query, values)
        cursor.row_factory = None
        names = [column[0] for column in cursor.description]
        return list(map(dict, map(zip, repeat(names), cursor)))

    def _rows_in(self, query: str, values: Sequence[Any]) -> Iterator[Row]:
        """`query` ends in the column that is to hold one of the values."""
        for start in range(0, len(values), _VALUES_A_QUERY):
            part = values[start : start + _VALUES_A_QUERY]
            yield from self._rows(f"{query} IN ({', '.join('?' * len(part))})", *part)

    def _column(self, query: str, *values: Any) -> list[Any]:
        return [row[0] for row in self._database.execute(query, values)]

    def _one(self, query: str, *values: Any) -> Any:
        return self._column(query, *values)[0]

    def _grouped(self, rows: Iterable[Row]) -> dict[str, list[Sighting]]:
        grouped = defaultdict(list)
        for row in rows:
            grouped[row["contact_id"]].append(sighting_from(row))
        for sightings in grouped.values():
            sightings.sort(key=lambda sighting: (-sighting.certainty, sighting.fid))
        return grouped


def _standing(decisions: list[Decision]) -> list[Decision]:
    """Without those that were undone, and without the undoing."""
    undone = {decision.step for decision in decisions if decision.action == "undo"}
    return [decision for decision in decisions if decision.step is None or decision.step not in undone]


def _status(text: str | None) -> ContactStatus:
    return ContactStatus.named(text) or ContactStatus.UNREVIEWED


def _coverage(rows: list[Row], shape_from: ShapeFrom) -> list[Coverage]:
    coverage = map(coverage_from, rows)
    return [replace(each, footprint=shape_from(each.footprint)) if each.footprint else each for each in coverage]


def epsg_of(database: sqlite3.Connection) -> int:
    """Of a survey in any format."""
    return int(database.execute("SELECT srs_id FROM gpkg_contents WHERE table_name = 'contacts'").fetchone()[0])
