"""Finding input files, and writing outputs so that none is ever seen half-written."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError


def walk(folder: Path) -> list[Path]:
    """Every visible file under a folder, sorted. Links are followed once; a locked folder is an error."""

    def refuse(error: OSError) -> None:
        raise InputError(f"The folder {error.filename} cannot be read: {error.strerror}.")

    found: list[Path] = []
    visited: set[str] = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


@contextmanager
def beside(path: Path) -> Iterator[Path]:
    """A hidden scratch name in the same folder as `path`, removed afterwards."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".holomine-{secrets.token_hex(4)}{path.suffix}")
    try:
        yield scratch
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def folder_beside(path: Path) -> Iterator[Path]:
    """A hidden scratch folder next to `path`, removed afterwards unless it was renamed."""
    with beside(path) as scratch:
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def write_whole(path: Path, content: str | bytes) -> None:
    """Write under a scratch name, then rename. Not for GeoPackages: see `geopackage`."""
    with beside(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
        scratch.replace(path)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
