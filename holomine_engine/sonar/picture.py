"""Opening any sonar record, for the search and for a reviewer."""

from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import images
from ..files.disk import walk
from ..files.rasters import is_placed, open_raster
from .imagery import Mosaic, Plain
from .navigation import Settings
from .source import Source
from .waterfall import Waterfall

XTF = ".xtf"
RASTER_SUFFIXES = frozenset({".vrt", ".jp2", ".img"})
# Other sonar formats. They are listed as unreadable, so that a line is never passed over in silence.
FOREIGN_SUFFIXES = frozenset({".jsf", ".sdf", ".sds", ".mst", ".s7k", ".sl2", ".sl3", ".son", ".rsd", ".hsx", ".dvs"})
SUFFIXES = images.SUFFIXES | RASTER_SUFFIXES | FOREIGN_SUFFIXES | {XTF}


def list_records(records: Path, suffixes: frozenset[str], what: str) -> tuple[Path, list[Path]]:
    """The folder that sources are named from, and the files."""
    if records.is_file():
        return records.parent, [records]
    if not (paths := [path for path in walk(records) if path.suffix.lower() in suffixes]):
        raise InputError(f"{records} holds no {what}.")
    return records, paths


def _is_mosaic(path: Path) -> bool:
    try:
        with open_raster(path) as dataset:
            return is_placed(dataset)
    except InputError:
        return False


def open_source(path: Path, settings: Settings) -> Source:
    suffix = path.suffix.lower()
    if suffix == XTF:
        return Waterfall(path, settings)
    if suffix in FOREIGN_SUFFIXES:
        raise InputError(f"{path.name} is in a sonar maker's own format. Export it as XTF.")
    return Mosaic(path, settings) if _is_mosaic(path) else Plain(path, settings)


@lru_cache(4)
def _kept_open(path: Path, modified_ns: int, settings: Settings) -> Source:
    return open_source(path, settings)


def open_picture(path: Path, parameters: dict[str, Any]) -> images.Picture:
    """As the run with these parameters saw it."""
    given = {field.name: parameters[field.name] for field in fields(Settings) if field.name in parameters}
    return _kept_open(path, path.stat().st_mtime_ns, Settings(**given))
