"""Recording decisions. Standard library only, so that the review panel saves each one itself, at once.

A step is one transaction: it changes contacts, and appends rows to `reviews` that say who, when and how to undo it.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.database import allow_shape_edits, now, quoted
from .schema import FORMAT, complete, id_for, open_survey

Row = dict[str, Any]
STANDING = "SELECT * FROM reviews WHERE step NOT IN (SELECT step FROM reviews WHERE action = 'undo')"
# Drawn or copied in QGIS.
_WITHOUT_OWN_ID = (
    "SELECT fid FROM contacts AS one WHERE coalesce(contact_id, '') = '' "
    "OR EXISTS (SELECT 1 FROM contacts WHERE contact_id = one.contact_id AND fid < one.fid)"
)


class Step:
    def __init__(self, database: sqlite3.Connection, run: Row, who: str) -> None:
        self.database, self.run, self.who = database, run, who
        self.number = database.execute("SELECT coalesce(max(fid), 0) + 1 FROM reviews").fetchone()[0]
        self._inverse: list[tuple[str, str, int, Row]] = []
        self._entries: list[Row] = []

    def contact(self, contact_id: str) -> Row:
        if row := self.database.execute("SELECT * FROM contacts WHERE contact_id = ?", (contact_id,)).fetchone():
            return dict(row)
        raise InputError(f"The survey has no contact called {contact_id}.")

    def sightings(self, contact_id: str) -> list[Row]:
        """Best first."""
        query = "SELECT * FROM sightings WHERE contact_id = ? ORDER BY coalesce(score, 1) DESC, fid"
        return [dict(row) for row in self.database.execute(query, (contact_id,))]

    def new_identity(self) -> Row:
        """A feature id and a contact id that were never used, and stay used if the step is undone."""
        highest = self.database.execute("SELECT coalesce(max(fid), 0) FROM contacts").fetchone()[0]
        number = self.run["id_last"] = max(self.run["id_last"], highest) + 1
        self.database.execute("UPDATE runs SET id_last = ? WHERE fid = ?", (number, self.run["fid"]))
        return {"fid": number, "contact_id": id_for(self.run["id_prefix"], number)}

    def insert(self, table: str, values: Row) -> int:
        fid = _insert(self.database, table, values)
        self._inverse.append(("delete", table, fid, {}))
        return fid

    def update(self, table: str, row: Row, values: Row) -> None:
        self._inverse.append(("update", table, row["fid"], {name: row[name] for name in values}))
        _update(self.database, table, row["fid"], values)

    def delete(self, table: str, row: Row) -> None:
        self._inverse.append(("insert", table, row["fid"], row))
        _delete(self.database, table, row["fid"])

    def record(self, action: str, contact_id: str, other_id: str | None = None) -> None:
        """Note the contact as it stands now, if it still exists, tied to its best sighting's pixel."""
        found = self.database.execute("SELECT class, status, note FROM contacts WHERE contact_id = ?", (contact_id,))
        best = next(iter(self.sightings(contact_id)), {})
        entry = dict(found.fetchone() or {}) | {name: best.get(name) for name in ("source", "x_px", "y_px")}
        self._entries.append({**entry, "contact_id": contact_id, "action": action, "other_id": other_id})

    def append(self) -> None:
        inverse = json.dumps(self._inverse, default=lambda blob: {"hex": blob.hex()}) if self._inverse else None
        shared = {"who": self.who, "when": now(), "step": self.number, "run": self.run["fid"]}
        for index, entry in enumerate(self._entries):
            _insert(self.database, "reviews", {**entry, **shared, "undo": None if index else inverse})


# In these three, names are quoted and values are bound.
def _insert(database: sqlite3.Connection, table: str, values: Row) -> int:
    names, marks = ", ".join(map(quoted, values)), ", ".join("?" * len(values))
    statement = f"INSERT INTO {quoted(table)} ({names}) VALUES ({marks})"  # nosec B608
    return database.execute(statement, list(values.values())).lastrowid or 0


def _update(database: sqlite3.Connection, table: str, fid: int, values: Row) -> None:
    changes = ", ".join(f"{quoted(name)} = ?" for name in values)
    database.execute(f"UPDATE {quoted(table)} SET {changes} WHERE fid = ?", [*values.values(), fid])  # nosec B608


def _delete(database: sqlite3.Connection, table: str, fid: int) -> None:
    database.execute(f"DELETE FROM {quoted(table)} WHERE fid = ?", (fid,))  # nosec B608


@contextmanager
def writing(path: Path, wait_s: float | None = None) -> Iterator[tuple[sqlite3.Connection, Row]]:
    """One transaction on a survey in today's format, in which every contact has an id."""
    with open_survey(path, wait_s) as (database, run), database:
        allow_shape_edits(database)
        database.execute("PRAGMA synchronous = FULL")
        database.execute("BEGIN IMMEDIATE")
        complete(database)
        if run["format"] < FORMAT:
            database.execute("UPDATE runs SET format = ? WHERE fid = ?", (FORMAT, run["fid"]))
        for (fid,) in database.execute(_WITHOUT_OWN_ID).fetchall():
            _update(database, "contacts", fid, {"contact_id": id_for(run["id_prefix"], fid)})
        yield database, run


@contextmanager
def step(path: Path, who: str, wait_s: float | None = None) -> Iterator[Step]:
    if not who.strip():
        raise InputError("Give the reviewer's name: every decision is recorded with it.")
    with writing(path, wait_s) as (database, run):
        made = Step(database, run, who.strip())
        yield made
        made.append()


def decide(made: Step, contact_ids: Iterable[str], field: str, value: str | None) -> None:
    """Set the `status`, `class` or `note` of contacts."""
    for contact_id in contact_ids:
        made.update("contacts", made.contact(contact_id), {field: value})
        made.record(field, contact_id)


def undo(made: Step) -> list[str]:
    """Take back the latest step that still stands. Returns the contacts that it touched."""
    database = made.database
    last = database.execute(f"{STANDING} AND undo NOTNULL ORDER BY fid DESC").fetchone()
    if not last or last["run"] != made.run["fid"]:
        raise InputError("There is nothing to undo since the detector last ran.")
    if last["who"] != made.who:
        raise InputError(f"The latest decision is {last['who']}'s. Decide on that contact again to change it.")
    touched = [row[0] for row in database.execute("SELECT contact_id FROM reviews WHERE step = ?", (last["step"],))]
    inverse = json.loads(
        last["undo"], object_hook=lambda item: bytes.fromhex(item["hex"]) if list(item) == ["hex"] else item
    )
    made.number = last["step"]
    for change, table, fid, values in reversed(inverse):
        if change == "insert":
            _insert(database, table, values)
        elif change == "update":
            _update(database, table, fid, values)
        else:
            _delete(database, table, fid)
    for contact_id in touched:
        made.record("undo", contact_id)
    return touched
