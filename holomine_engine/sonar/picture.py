"""Opening any sonar record, for the search and for a reviewer."""

from contextlib import suppress
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import images
from ..files.disk import walk
from ..files.rasters import is_placed, open_raster
from ..language import tr
from . import bottom_edits
from .imagery import Mosaic, Plain
from .settings import ReadSettings
from .source import Source
from .waterfall import Waterfall

XTF = ".xtf"
RASTER_SUFFIXES = frozenset({".vrt", ".jp2", ".img"})
# Other sonar formats. They are listed as unreadable, so that a line is never passed over in silence.
FOREIGN_SUFFIXES = frozenset({".jsf", ".sdf", ".sds", ".mst", ".s7k", ".sl2", ".sl3", ".son", ".rsd", ".hsx", ".dvs"})
SUFFIXES = images.SUFFIXES | RASTER_SUFFIXES | FOREIGN_SUFFIXES | {XTF}
# Files that belong to a record or to a survey, and are no record themselves.
COMPANIONS = (bottom_edits.SUFFIX, ".tfw", ".jgw", ".pgw", ".wld", ".prj", ".ovr", ".aux.xml", ".gpkg", ".cache")
LISTED = 50


@dataclass(frozen=True)
class Listing:
    """The files that a job was pointed at."""

    folder: Path  # Sources are named from here.
    paths: list[Path]
    skipped: list[Path]

    def name(self, path: Path) -> str:
        """A file's name as a source."""
        return path.relative_to(self.folder).as_posix()

    def warnings(self, what: str) -> list[str]:
        """A line that lists the skipped files. `what` names the files that the job reads."""
        if not self.skipped:
            return []
        names = ", ".join(self.name(path) for path in self.skipped[:LISTED])
        if len(self.skipped) > LISTED:
            names = tr("{names}, and {more} more", names=names, more=len(self.skipped) - LISTED)
        return [tr("SKIPPED, as this job reads only {what}: {names}.", what=what, names=names)]


def list_records(records: Path, suffixes: frozenset[str], what: str, out: Path | None = None) -> Listing:
    """One file, or those in a folder that have these suffixes. The job's own output is not among them."""
    if records.is_file():
        return Listing(records.parent, [records], [])
    files = [path for path in walk(records) if not (out and str(path).startswith(str(out)))]
    paths = [path for path in files if path.suffix.lower() in suffixes]
    if not paths:
        raise InputError(tr("{records} holds no {what}.", records=records, what=what))
    skipped = [
        path for path in files if path.suffix.lower() not in suffixes and not path.name.lower().endswith(COMPANIONS)
    ]
    return Listing(records, paths, skipped)


def parts_of(path: Path) -> list[Path]:
    """The other files that a record is read from."""
    if path.suffix.lower() == XTF:
        return [edits] if (edits := bottom_edits.edits_path(path)).is_file() else []
    with suppress(InputError), open_raster(path) as dataset:  # The search says what is wrong with it.
        return [Path(name) for name in dataset.files]
    return []


def _is_mosaic(path: Path) -> bool:
    try:
        with open_raster(path) as dataset:
            return is_placed(dataset)
    except InputError:
        return False


def open_source(path: Path, settings: ReadSettings) -> Source:
    """An XTF file, a mosaic or a plain picture."""
    suffix = path.suffix.lower()
    if suffix == XTF:
        return Waterfall(path, settings)
    if suffix in FOREIGN_SUFFIXES:
        raise InputError(tr("{file} is in a sonar maker's own format. Export it as XTF.", file=path.name))
    return Mosaic(path, settings) if _is_mosaic(path) else Plain(path, settings)


@lru_cache(4)
def _kept_open(path: Path, modified_ns: tuple[int, ...], settings: ReadSettings) -> Source:
    return open_source(path, settings)


def open_picture(path: Path, parameters: dict[str, Any]) -> images.Picture:
    """As the run with these parameters saw it."""
    given = {field.name: parameters[field.name] for field in fields(ReadSettings) if field.name in parameters}
    return _kept_open(path, tuple(each.stat().st_mtime_ns for each in (path, *parts_of(path))), ReadSettings(**given))
