"""Every table and column of a survey. Standard library only."""

import sqlite3
from typing import Any

from ..files.catalogue import add_layer, add_style, add_table
from ..files.database import columns_of
from .signature import INSPECTED, SHAPES

FORMAT = 3
TEXT = "TEXT"
REAL = "REAL"
WHOLE = "MEDIUMINT"
TIME = "DATETIME"
BLOB = "BLOB"

Row = dict[str, Any]

# Field names keep to 10 characters, so that shapefiles keep them.
# fmt: off
COLUMNS = {
    "contacts": {
        "contact_id": TEXT, "class": TEXT, "score": REAL, "views": WHOLE, "chances": WHOLE, "error_m": REAL,
        "lon": REAL, "lat": REAL, "mgrs": TEXT, "status": TEXT, "lookalike": WHOLE, "note": TEXT, "by_hand": WHOLE,
        "decided_by": TEXT, "decided_on": TEXT, "disputed": WHOLE,
    },
    "sightings": {
        "source": TEXT, "x_px": REAL, "y_px": REAL, "w_px": REAL, "h_px": REAL, "class": TEXT, "score": REAL,
        "contact_id": TEXT, "gsd_cm": REAL, "flight": TEXT, "digest": TEXT, "estimate": TEXT,
    },
    "coverage": {
        "source": TEXT, "status": TEXT, "reason": TEXT, "gsd_cm": REAL, "error_m": REAL, "flight": TEXT, "digest": TEXT,
    },
    "gaps": {"area_m2": REAL},
    "survey_boundary": {"flight": TEXT},
    INSPECTED: {
        "who": TEXT, "when": TIME, "flight": TEXT, "source": TEXT, "gsd_cm": REAL, "new_m2": REAL, "digest": TEXT,
        "uid": TEXT, "pixels": TEXT,
    },
    "survey_flights": {
        "name": TEXT, "job": TEXT, "folder": TEXT, "folder_rel": TEXT, "prefix": TEXT, "id_last": "INTEGER",
        "settings": TEXT, "parameters": TEXT, "model_hash": TEXT, "columns": TEXT, "added": TIME, "searched": TIME,
        "removed": WHOLE, "imaged_m2": REAL, "imaged": BLOB, "changed": TIME,
    },
    "reviews": {
        "source": TEXT, "x_px": REAL, "y_px": REAL, "who": TEXT, "when": TIME, "status": TEXT, "note": TEXT,
        "contact_id": TEXT, "class": TEXT, "action": TEXT, "other_id": TEXT, "step": "INTEGER", "run": "INTEGER",
        "undo": TEXT, "reason": TEXT, "uid": TEXT, "changed": TEXT, "after": TEXT,
    },
    "runs": {
        "format": "INTEGER", "version": TEXT, "time": TIME, "job": TEXT, "parameters": TEXT, "model_hash": TEXT,
        "folder": TEXT, "folder_rel": TEXT, "id_prefix": TEXT, "id_last": "INTEGER", "summary": TEXT, "flight": TEXT,
        "imaged_m2": REAL, "task_m2": REAL,
    },
    "crops": {"jpeg": BLOB, "features": BLOB},
    "anchors": {
        "source": TEXT, "points": TEXT, "flight": TEXT, "west": REAL, "south": REAL, "east": REAL, "north": REAL,
    },
}
# fmt: on
TASK_LAYERS = ("gaps", "survey_boundary")  # A survey has them once it is given a boundary.
_OPTIONAL = (*TASK_LAYERS, INSPECTED)
_INDEXES = {
    "contacts_by_id": "contacts (contact_id)",
    "contacts_by_status": "contacts (status)",
    "contacts_by_group": "contacts (lookalike)",
    "sightings_by_id": "sightings (contact_id)",
    "sightings_by_source": "sightings (source)",
    "sightings_by_digest": "sightings (digest)",
    "sightings_by_flight": "sightings (flight)",
    "coverage_by_flight": "coverage (flight, source)",
    "coverage_by_digest": "coverage (digest)",
    "coverage_by_source": "coverage (source)",
    "anchors_by_flight": "anchors (flight, source)",
    "reviews_by_id": "reviews (contact_id)",
    "reviews_by_step": "reviews (step)",
}

# When a person gives a contact another id in the attribute table, its sightings and decisions go with it.
_FOLLOW_NEW_ID = """
CREATE TRIGGER IF NOT EXISTS contacts_follow_new_id AFTER UPDATE OF contact_id ON contacts
WHEN NEW.contact_id != '' AND NOT EXISTS
    (SELECT 1 FROM contacts WHERE contact_id IN (OLD.contact_id, NEW.contact_id) AND fid != NEW.fid)
BEGIN
    UPDATE sightings SET contact_id = NEW.contact_id WHERE contact_id = OLD.contact_id;
    UPDATE reviews SET contact_id = NEW.contact_id WHERE contact_id = OLD.contact_id;
END"""


def add_tables(database: sqlite3.Connection, epsg: int) -> None:
    """Add the tables, columns and indexes that the file lacks, but for the TASK_LAYERS and INSPECTED."""
    for name in COLUMNS:
        if name not in _OPTIONAL:
            add_survey_table(database, name, epsg)
    for name, indexed in _INDEXES.items():
        database.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {indexed}")
    database.execute(_FOLLOW_NEW_ID)


def is_complete(database: sqlite3.Connection) -> bool:
    """Whether no table or column is missing, as one is after a person has deleted it."""
    tables = (name for name in COLUMNS if name not in _OPTIONAL)
    return all(COLUMNS[name].keys() <= {column.lower() for column in columns_of(database, name)} for name in tables)


def add_survey_table(database: sqlite3.Connection, name: str, epsg: int, style: str | None = None) -> None:
    """One of the COLUMNS. A layer gets the style of its own name, unless another is named."""
    if name in SHAPES:
        add_layer(database, name, COLUMNS[name], SHAPES[name], epsg)
        add_style(database, name, style or name)
    else:
        add_table(database, name, COLUMNS[name])


def type_for(value: Any) -> str:
    """The type of a new column that is to hold the value."""
    return REAL if isinstance(value, float) else TEXT if isinstance(value, str) else WHOLE
