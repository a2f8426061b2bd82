"""Telling a survey and its layers from others. Standard library only, and small, as QGIS loads it when it starts."""

import sqlite3
from pathlib import Path

from ..files.database import columns_of, connect, tables_of

INSPECTED = "inspected_ground"  # A survey has this layer once someone has searched it by eye.
SHAPES = {
    "contacts": "POINT",  # It comes first: a bare path hands the next Processing step the first layer.
    "sightings": "POINT",
    "coverage": "MULTIPOLYGON",
    "gaps": "MULTIPOLYGON",
    "survey_boundary": "MULTIPOLYGON",
    INSPECTED: "MULTIPOLYGON",
}
LAYERS = tuple(SHAPES)


def is_survey(database: sqlite3.Connection) -> bool:
    """In any format."""
    return "id_prefix" in columns_of(database, "runs") and "contacts" in tables_of(database)


def holds_survey(path: Path, wait_s: float | None = None) -> bool:
    """Whether the file is a survey, in any format."""
    if path.suffix.lower() != ".gpkg" or not path.is_file():
        return False
    with connect(path, wait_s) as database:
        return is_survey(database)
