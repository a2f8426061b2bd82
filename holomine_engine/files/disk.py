"""Finding input files, and writing outputs so that none is ever seen half-written."""

import errno
import os
import platform
import secrets
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError
from ..language import tr
from .in_use import kept_if_in_use, when_free

ROOM_BYTES = 2**17
SCRATCH = f".holomine-{zlib.crc32(platform.node().encode()):08x}-"  # For this computer. The process's id follows.
_SIDE_FILES = ("-journal", "-wal", "-shm")  # SQLite's.
# What Windows and macOS leave in a user's folders. The first two may be locked, or hold deleted photos.
_SYSTEMS_OWN = ("system volume information", "$recycle.bin", "thumbs.db", "desktop.ini", "__macosx")
_RASTER_SIDE_FILES = (".ovr", ".aux.xml")  # QGIS would go on showing an earlier raster's overviews and statistics.


def is_hidden(name: str) -> bool:
    """Whether a file or folder of this name is no work of a person's. Office marks an open document with ~$."""
    return name.startswith((".", "~$")) or name.lower() in _SYSTEMS_OWN


def walk(folder: Path) -> list[Path]:
    """Every visible file under a folder, sorted. Links are followed once; a locked folder is an error."""

    def refuse(error: OSError) -> None:
        raise InputError(
            tr("The folder {filename} cannot be read: {strerror}.", filename=error.filename, strerror=error.strerror)
        )

    found: list[Path] = []
    visited: set[str] = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        found += [Path(parent, name) for name in names if not is_hidden(name)]
    return sorted(found)


def only_file(path: Path) -> list[Path]:
    """The files of an input that is one file."""
    return [path]


@contextmanager
def beside(path: Path) -> Iterator[Path]:
    """A hidden scratch name in the same folder as `path`, removed afterwards."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{SCRATCH}{os.getpid()}-{secrets.token_hex(3)}{path.suffix}")
    try:
        yield scratch
    except Exception:
        check_room(path)  # Each library has its own way to fail on a full disk, and most do not say why.
        raise
    finally:
        for ending in ("", *_SIDE_FILES):
            # Windows refuses while a library that failed still has it open. Then the next job here removes it.
            with suppress(PermissionError):
                remove(scratch.with_name(scratch.name + ending))


def remove(path: Path) -> None:
    """A file or a whole folder, if it is there."""
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def check_empty(out: Path) -> None:
    """Refuse an output folder that holds anything."""
    if out.exists() and any(out.iterdir()):
        raise InputError(tr("{out} is not empty. Choose a new folder, so that two data sets are not mixed.", out=out))


def check_room(path: Path) -> None:
    """Fail if the disk that `path` is on is full."""
    try:
        with tempfile.TemporaryFile(dir=path.parent) as probe:
            probe.write(bytes(ROOM_BYTES))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise InputError(
                tr("The disk is full, so {file} was not written. Free some space and try again.", file=path.name)
            ) from None


def make_durable(scratch: Path, path: Path) -> None:
    """For a file that GDAL wrote to become `path`, as it may close one that it could not finish and say nothing."""
    check_room(path)
    with scratch.open("r+b") as file:
        os.fsync(file.fileno())


def put_in_place(scratch: Path, path: Path) -> None:
    """Rename a finished scratch file to `path`."""
    make_durable(scratch, path)
    rename_over(scratch, path)


def rename_over(scratch: Path, path: Path) -> None:
    """Give a finished scratch file the name `path`. If another program keeps that open, it gets a name beside it."""

    def change() -> None:
        if scratch.exists():
            scratch.replace(path)
        for ending in _RASTER_SIDE_FILES if path.suffix.lower() in (".tif", ".tiff") else ():
            path.with_name(path.name + ending).unlink(missing_ok=True)

    scratch.stat()  # A file that was never written is an error.
    with kept_if_in_use(scratch, path):
        when_free(path, change)


def take_new_name(scratch: Path, path: Path) -> bool:
    """Give a finished scratch file the name `path`, unless a file has that name. Returns whether it was done.

    A rename would replace what another job has just saved there. It is not done on a disk that has no links.
    """
    try:
        if os.name == "nt":  # There a rename replaces nothing, and works on any disk.
            scratch.rename(path)
        else:
            os.link(scratch, path)
    except OSError:
        return False
    return True


def relative_to_folder(path: Path, folder: Path) -> str | None:
    """The way from the folder to the path, with forward slashes. None if they are on different drives."""
    return Path(os.path.relpath(path, folder)).as_posix() if path.drive == folder.drive else None


@contextmanager
def folder_beside(path: Path) -> Iterator[Path]:
    """A hidden scratch folder next to `path`, removed afterwards unless it was renamed."""
    with beside(path) as scratch:
        scratch.mkdir()
        yield scratch


def write_whole(path: Path, content: str | bytes) -> None:
    """Write under a scratch name, then rename. Not for GeoPackages: see `geopackage`."""
    with beside(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
        rename_over(scratch, path)


def read_text(path: Path) -> str:
    """A file that HoloMine wrote, or one whose format is UTF-8."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(tr("{path} is not UTF-8 text. Save it as UTF-8.", path=path)) from None
