"""A pack's folder. It is replaced whole or not at all, and nothing that a person put or wrote in it is lost."""

import hashlib
import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..files.database import connect
from ..files.disk import check_room, read_text
from ..files.folders import State, carry, exchange, state_of
from ..files.formats import check_format
from ..files.in_use import InUseError, free_name, kept_if_in_use, when_free
from ..files.report import is_edited
from ..language import tr
from . import FORMAT, GEOPACKAGE, MANIFEST, WORKBOOK
from .results import holds_results

# Printed sheets show the earlier pack, and SQLite's side files belong to the earlier GeoPackage.
_OUTDATED = re.compile(r"(task-sheets|community-map)-..(_edited_\d+)?\.pdf|pack\.gpkg-(wal|shm|journal)")
_OF_FORMAT_1 = re.compile(
    r"README\.txt|pack\.(json|gpkg|gpx|kml|kmz|xlsx)|shapefiles/\w+\.zip|pictures/[\w-]+\.(jpg|png)"
)


@dataclass(frozen=True)
class Earlier:
    """What lies in the folder before an export."""

    folder: Path
    state: State
    own_files: list[str]  # A person's, which pass into the new pack.
    is_geopackage_changed: bool = False
    must_stay: bool = False  # Someone wrote on its printed sheets, or its format has no checksums to show edits by.


def inspect(folder: Path) -> Earlier:
    """Refuse a folder that holds no pack, or a pack in which someone has written what a new one cannot keep."""
    if (folder / f"{GEOPACKAGE}-wal").exists():
        with connect(folder / GEOPACKAGE) as database:  # Closing it tidies up after a program that crashed.
            database.execute("SELECT count(*) FROM sqlite_master")
        if (folder / f"{GEOPACKAGE}-wal").exists():
            raise InputError(
                tr("{folder} is open for editing. Close it, or choose a new folder.", folder=folder / GEOPACKAGE)
            )
    state = state_of(folder)
    if not state:
        return Earlier(folder, state, [])
    if MANIFEST not in state and GEOPACKAGE not in state:
        raise InputError(tr("{folder} is not empty, and holds no field pack. Choose a new folder.", folder=folder))
    checksums = _checksums_in(folder)
    if checksums is None:
        ours = set(filter(_OF_FORMAT_1.fullmatch, state))
        changed = ours
    else:
        ours = {MANIFEST, *checksums}
        changed = {name for name in checksums.keys() & state if _checksum(folder / name) != checksums[name]}
    for name in sorted(changed & {WORKBOOK, GEOPACKAGE}, reverse=True):
        if holds_results(folder / name):
            raise InputError(
                tr("{folder} holds field results, which would be lost. Choose a new folder.", folder=folder / name)
            )
    if checksums is not None and (edited := sorted(changed - {GEOPACKAGE})):
        raise InputError(
            tr(
                "{folder} was changed after the export, and the changes would be lost. Rename or delete that file, or "
                "choose a new folder.",
                folder=folder / edited[0],
            )
        )
    own_files = [name for name in state if name not in ours and not _OUTDATED.fullmatch(name)]
    sheets = [folder / name for name in state if _OUTDATED.fullmatch(name) and name.endswith(".pdf")]
    must_stay = checksums is None or any(map(is_edited, sheets))
    return Earlier(folder, state, own_files, GEOPACKAGE in changed, must_stay)


def checksums_of(draft: Path, earlier: Earlier) -> dict[str, str]:
    """For the manifest, so that the next export knows which files are its own and unchanged."""
    checksums = {name: _checksum(draft / name) for name in sorted(state_of(draft))}
    if earlier.is_geopackage_changed:
        checksums[GEOPACKAGE] = "holds a person's work"
    return checksums


def put_in_place(draft: Path, earlier: Earlier) -> list[str]:
    """Make the finished draft the pack. Afterwards, `draft` may hold the earlier one. Returns warnings."""
    out = earlier.folder
    check_room(out)
    for path in filter(Path.is_file, [*draft.iterdir(), *(draft / "shapefiles").iterdir()]):
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    if state_of(out) != earlier.state:
        raise InputError(
            tr("Something else wrote into {out} during this export, so it is left as it is. Export again.", out=out)
        )
    if not out.exists():
        when_free(out, lambda: draft.rename(out))
        return []
    for name in earlier.own_files:
        if (draft / name).exists():
            raise InputError(
                tr("{out} is yours, but the pack needs its name. Rename it, or choose a new folder.", out=out / name)
            )
        carry(out / name, draft / name)
    shutil.copymode(out, draft)
    # The earlier pack gets the draft's name. If it must stay, that cannot be a scratch name, which a later job removes.
    kept = draft.rename(free_name(out, "earlier")) if earlier.must_stay else None
    with kept_if_in_use(draft, out):
        try:
            exchange(kept or draft, out)
        except (InUseError, OSError):
            if kept:
                kept.rename(draft)
            raise
    if not kept and state_of(draft) != earlier.state:
        kept = draft.rename(free_name(out, "earlier"))
    return (
        [tr("The earlier pack may hold edits, so it is kept as {kept}. Do not hand it out.", kept=kept.name)]
        if kept
        else []
    )


def _checksums_in(folder: Path) -> dict[str, str] | None:
    try:
        manifest = json.loads(read_text(folder / MANIFEST))
        check_format(manifest["format"], FORMAT, tr("The pack in {folder}", folder=folder))
        return dict(manifest["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
