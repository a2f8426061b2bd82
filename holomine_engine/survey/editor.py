"""Changing a survey's file. Every change is one transaction on the live file. Standard library only."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from .. import __version__
from ..files.catalogue import add_crs, begin_geopackage, note_extent
from ..files.database import add_columns, delete_row, insert_row, now, quoted, transaction, update_row
from ..files.disk import beside, take_new_name
from . import schema
from .file import SurveyFile, epsg_of
from .migration import WITHOUT_OWN_ID, needs_upgrade, upgrade
from .naming import drawn_id
from .opening import check_survey, last_run_of
from .records import Contact, Coverage, Decision, Flight, Inspection, Sighting
from .rows import anchor_row, contact_row, coverage_row, decision_row, flight_row, polygon_blob, sighting_row
from .schema import FORMAT, Row
from .signature import INSPECTED, LAYERS

Outcome = TypeVar("Outcome")
Inverse = list[tuple[str, str, int, Row]]  # What takes changes back: insert, update or delete; table; fid; values.


@dataclass(frozen=True)
class Undoable:
    """A step that was not undone yet."""

    step: int
    fid: int  # Of its first decision.
    run: int  # The survey's latest run when it was made.
    inverse: Inverse


class SurveyEditor(SurveyFile):
    """A survey inside a transaction. `editing` and `change_survey` make one."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        super().__init__(path, database)
        self.inverse: Inverse | None = None  # While it is a list, what takes each change back is added to it.

    def begin(self, epsg: int, crs_name: str, wkt: str, contact_style: str = "contacts") -> None:
        """Make the tables of a new survey, or give one the coordinate system `epsg`. Stored shapes are not moved."""
        begin_geopackage(self._database)
        add_crs(self._database, epsg, crs_name, wkt)
        schema.add_survey_table(self._database, "contacts", epsg, contact_style)
        schema.add_tables(self._database, epsg)
        for table in ("gpkg_contents", "gpkg_geometry_columns"):
            statement = f"UPDATE {table} SET srs_id = ? WHERE table_name = ?"  # nosec B608
            self._database.executemany(statement, [(epsg, layer) for layer in LAYERS])
        self.epsg = epsg

    def add_columns(self, table: str, columns: Mapping[str, str]) -> None:
        """Add those of the `columns`, given as names and SQL types, that the table lacks."""
        add_columns(self._database, table, columns)

    def replace_contacts(self, old: Iterable[Contact], new: Iterable[Contact]) -> None:
        """Make the `old` contacts, as they were read, into the `new` ones, with their sightings.

        Records are matched by `fid`: one without it is added, and an old one that no new one has is deleted. Only
        the values that differ are written. Feature ids last, as QGIS saves pending edits by them.
        """
        contacts = {contact.fid: contact for contact in old}
        sightings = {seen.fid: (seen, each.contact_id) for each in contacts.values() for seen in each.sightings}
        for contact in new:
            before = contacts.pop(contact.fid, None)
            row = contact_row(contact, self.epsg)
            self._put("contacts", contact.fid, contact_row(before, self.epsg) if before else None, row)
            for sighting in contact.sightings:
                self._put_sighting(sighting, contact.contact_id, sightings.pop(sighting.fid, None))
        for fid in filter(None, contacts):
            self._delete("contacts", fid)
        for fid in filter(None, sightings):
            self._delete("sightings", fid)
            self._delete("crops", fid)

    def drop_orphans(self, flight: str) -> None:
        """Delete the flight's sightings whose contact a person has deleted."""
        query = (
            "SELECT fid FROM sightings WHERE flight = ? "
            "AND NOT EXISTS (SELECT 1 FROM contacts WHERE contact_id = sightings.contact_id)"
        )
        for fid in self._column(query, flight):
            self._delete("sightings", fid)
            self._delete("crops", fid)

    def set_groups(self, groups: Mapping[str, int | None]) -> None:
        """Give each contact, named by its id, a look-alike group."""
        statement = "UPDATE contacts SET lookalike = ? WHERE contact_id = ?"
        self._database.executemany(statement, [(group, contact_id) for contact_id, group in groups.items()])

    def put_flight(self, flight: Flight) -> None:
        """Add the flight or, if it has a `fid`, store its new values."""
        self._flights = None
        row = flight_row(flight, self.path)
        self._put("survey_flights", flight.fid, {} if flight.fid else None, row)

    def set_imaged(self, flight: str, ground: Any) -> None:
        """Note all the ground that the flight imaged, as a Shapely shape."""
        self._flights = None
        statement = "UPDATE survey_flights SET imaged = ?, imaged_m2 = ? WHERE name = ?"
        self._database.execute(statement, (ground.wkb, round(ground.area, 2), flight))

    def rename_flight(self, old: str, new: str) -> None:
        """In the flights and in the sightings."""
        self._flights = None
        self._database.execute("UPDATE survey_flights SET name = ? WHERE name = ?", (new, old))
        self._database.execute("UPDATE sightings SET flight = ? WHERE flight = ?", (new, old))

    def update_sources(self, flight: str, column: str, values: Mapping[str, str]) -> None:
        """Set the "source" or the "digest" of some of the flight's images. `values` go by their present names."""
        for table in ("coverage", "sightings", "anchors") if column == "source" else ("coverage", "sightings"):
            rows = self._rows(f"SELECT fid, source FROM {table} WHERE flight = ?", flight) if values else []  # nosec B608
            for row in (row for row in rows if row["source"] in values):
                update_row(self._database, table, row["fid"], {column: values[row["source"]]})

    def update_digests(self, digests: Mapping[str, str]) -> None:
        """Give images new digests, wherever they are named. `digests` go by the present ones."""
        for table in filter(self.has_layer, ("coverage", "sightings", INSPECTED)):
            statement = f"UPDATE {table} SET digest = ?2 WHERE digest = ?1"  # nosec B608
            self._database.executemany(statement, digests.items())

    def drop_sources(self, flight: str, sources: Iterable[str]) -> None:
        """Take these images out of the flight's coverage."""
        named = [(flight, source) for source in sources]
        for table in ("coverage", "anchors"):
            self._database.executemany(f"DELETE FROM {table} WHERE flight = ? AND source = ?", named)  # nosec B608

    def add_coverage(self, coverage: Sequence[Coverage]) -> None:
        """With their anchors. Footprints are Shapely multipolygons."""
        details = {name: value for each in coverage for name, value in each.details.items() if value is not None}
        self.add_columns("coverage", {name: schema.type_for(value) for name, value in details.items()})
        for each in coverage:
            known = replace(each, details={name: value for name, value in each.details.items() if name in details})
            insert_row(self._database, "coverage", coverage_row(known, self.epsg))
            if each.anchors is not None:
                row = anchor_row(each.anchors.round(3).tolist())
                insert_row(self._database, "anchors", row | {"flight": each.flight, "source": each.source})

    def set_shapes(self, layer: str, rows: Sequence[Row]) -> None:
        """Make these the rows of `gaps` or `survey_boundary`. Each has a Shapely multipolygon under "geometry"."""
        schema.add_survey_table(self._database, layer, self.epsg)
        self._database.execute(f"DELETE FROM {quoted(layer)}")  # nosec B608
        for row in rows:
            values = {name: value for name, value in row.items() if name != "geometry"}
            insert_row(self._database, layer, values | {"geom": polygon_blob(row["geometry"], self.epsg)})

    def put_inspection(self, inspection: Inspection, ground: bytes | None) -> None:
        """Add it or, if it has a `fid`, store its new values. `ground` is its shape, ready to store."""
        if inspection.fid is None:
            schema.add_survey_table(self._database, INSPECTED, self.epsg)
        details = {name: value for name, value in inspection.details.items() if value is not None}
        if details:
            self.add_columns(INSPECTED, {name: schema.type_for(value) for name, value in details.items()})
        row = {name: value for name in schema.COLUMNS[INSPECTED] if (value := getattr(inspection, name)) != ""}
        self._put(INSPECTED, inspection.fid, {} if inspection.fid else None, {**details, **row, "geom": ground})

    def drop_inspection(self, uid: str) -> None:
        """Its ground no longer counts as inspected."""
        self._database.execute("DELETE FROM inspected_ground WHERE uid = ?", (uid,))

    def note_inspected_extent(self) -> None:
        """After inspections were added or dropped, so that QGIS zooms to all of them."""
        note_extent(self._database, INSPECTED)

    def clear(self) -> None:
        """Take out every flight, contact and decision. The file's other layers stay."""
        self._flights = None
        for table in filter(self.has_layer, schema.COLUMNS.keys() - {"runs"}):
            self._database.execute(f"DELETE FROM {table}")  # nosec B608

    def log_run(self, job: str, prefix: str, summary: Sequence[str], **more: Any) -> None:
        """End a job that changed the flights. `more` are other columns of `runs`."""
        run = {"format": FORMAT, "version": __version__, "time": now(), "job": job, "id_prefix": prefix}
        insert_row(self._database, "runs", {"parameters": "{}", **run, "summary": "\n".join(summary), **more})
        for layer in filter(self.has_layer, LAYERS):
            note_extent(self._database, layer)

    def add_decisions(self, decisions: Iterable[Decision], inverse: Inverse | None = None) -> None:
        """Append them to `reviews`. With `inverse`, they are a step that can be undone."""
        undo = json.dumps(inverse, default=lambda blob: {"hex": blob.hex()}) if inverse else None
        run = self._one("SELECT max(fid) FROM runs")
        for decision in decisions:
            insert_row(self._database, "reviews", decision_row(decision) | {"run": run, "undo": undo})
            undo = None

    def last_undoable(self, who: str) -> Undoable | None:
        """This person's latest step that still stands."""
        query = (
            "SELECT step, fid, run, undo FROM reviews AS made WHERE who = ? AND undo NOTNULL AND NOT EXISTS "
            "(SELECT 1 FROM reviews WHERE step = made.step AND action = 'undo') ORDER BY fid DESC LIMIT 1"
        )
        for row in self._rows(query, who):
            return Undoable(row["step"], row["fid"], row["run"], json.loads(row["undo"], object_hook=_blob_or_row))
        return None

    def take_back(self, inverse: Inverse) -> None:
        """Reverse the changes that `inverse` was recorded for."""
        for change, table, fid, values in reversed(inverse):
            if change == "insert":
                insert_row(self._database, table, values)
            elif change == "update":
                update_row(self._database, table, fid, values)
            else:
                delete_row(self._database, table, fid)

    def _put_sighting(self, sighting: Sighting, contact_id: str, stored: tuple[Sighting, str] | None) -> None:
        if stored and stored[0] is sighting and stored[1] == contact_id:
            return
        before = stored and sighting_row(*stored, self.epsg)
        fid = self._put("sightings", sighting.fid, before, sighting_row(sighting, contact_id, self.epsg))
        if sighting.crop and not (stored and stored[0].crop is sighting.crop):
            if sighting.fid:
                self._delete("crops", fid)
            self._put("crops", fid, None, {"jpeg": sighting.crop, "features": sighting.features})

    def _put(self, table: str, fid: int | None, before: Row | None, row: Row) -> int:
        if before is None or fid is None:
            fid = insert_row(self._database, table, {**row, "fid": fid})
            self._remember("delete", table, fid, {})
        elif changes := {name: value for name, value in row.items() if name not in before or before[name] != value}:
            if self.inverse is not None:
                stored = self._stored(table, fid)[0]
                self._remember("update", table, fid, {name: stored[name] for name in changes})
            update_row(self._database, table, fid, changes)
        return fid

    def _delete(self, table: str, fid: int) -> None:
        for row in self._stored(table, fid) if self.inverse is not None else ():
            self._remember("insert", table, fid, row)
        delete_row(self._database, table, fid)

    def _stored(self, table: str, fid: int) -> list[Row]:
        return self._rows(f"SELECT * FROM {table} WHERE fid = ?", fid)  # nosec B608

    def _remember(self, change: str, table: str, fid: int, values: Row) -> None:
        if self.inverse is not None:
            self.inverse.append((change, table, fid, values))

    def _catch_up(self, run: Row) -> None:
        """Bring an older survey up to date, and store the ids of contacts that were drawn or copied on the map."""
        if needs_upgrade(self._database, run):
            upgrade(self._database, run, epsg_of(self._database))
        with_own_id = self._one("SELECT count(DISTINCT contact_id) FROM contacts WHERE contact_id > ''")
        if with_own_id < self._one("SELECT count(*) FROM contacts"):
            for fid in self._column(WITHOUT_OWN_ID):
                update_row(self._database, "contacts", fid, {"contact_id": drawn_id(run["id_prefix"], fid)})


def _blob_or_row(item: Row) -> Any:
    return bytes.fromhex(item["hex"]) if list(item) == ["hex"] else item


@contextmanager
def editing(path: Path, wait_s: float | None = None) -> Iterator[SurveyEditor]:
    """One transaction on a survey that exists. It is in today's format, and every contact has an id."""
    check_survey(path)
    with transaction(path, wait_s) as database:
        check_survey(path, database)
        editor = SurveyEditor(path, database)
        editor._catch_up(last_run_of(database, path.name))
        yield editor


def change_survey(path: Path, change: Callable[[SurveyEditor], Outcome]) -> Outcome:
    """Call `change` in one transaction on a survey that may not exist yet. Then it `is_new`.

    A new file appears only when it is whole. If another job makes it first, `change` is called again, on that one.
    """

    def change_in(file: Path) -> Outcome:
        with transaction(file) as database:
            editor = SurveyEditor(path, database)
            if run := last_run_of(database, path.name):
                editor._catch_up(run)
            return change(editor)

    if not path.exists():
        with beside(path) as draft:
            outcome = change_in(draft)
            if take_new_name(draft, path):
                return outcome
    return change_in(path)
