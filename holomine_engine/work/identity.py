"""Telling whether two pieces of work are the same: the same engine, settings and files."""

import hashlib
import os
from functools import cache, lru_cache
from pathlib import Path
from typing import BinaryIO

ENGINE = Path(__file__).parents[1]
SAMPLE_BYTES = 2**16
INNER_SAMPLES = 16
INNER_SAMPLE_BYTES = 2**12
_PICTURE = "jpeg:"


@cache
def engine_digest() -> str:
    """Of the code and the shipped models. Two copies can share a version number and still differ."""
    digest = hashlib.sha256()
    for path in sorted([*ENGINE.rglob("*.py"), *ENGINE.glob("models/*.onnx")], key=Path.as_posix):
        content = path.read_bytes()
        digest.update(content.replace(b"\r\n", b"\n") if path.suffix == ".py" else content)
    return digest.hexdigest()


def content_digest(path: Path) -> str:
    """What a file is known by, whatever its name: its size, and a digest of samples of it.

    The samples are its two ends, where cameras write the time, and blocks throughout, where two mosaics of one extent
    differ. A file that cannot be read is known by its path.
    """
    try:
        state = path.stat()
        return _sampled(path, state.st_size, state.st_mtime_ns, state.st_ctime_ns)
    except OSError:
        return f"0 {hashlib.sha256(bytes(path)).hexdigest()[:32]}"


def size_in(digest: str) -> int:
    """The size in bytes of the file that has this digest."""
    return int(digest.partition(" ")[0])


def untagged_in(digest: str) -> str:
    """The part of a file's digest that stays when its tags are corrected: of a JPEG's picture, or of its last bytes."""
    return digest.rpartition(" ")[2]


def picture_in(digest: str) -> str:
    """What a JPEG's picture is known by, whatever its tags. It is empty for any other file."""
    return untagged_in(digest) if untagged_in(digest).startswith(_PICTURE) else ""


def _picture_start(file: BinaryIO) -> int | None:
    """Where a JPEG's tags end, which are its application segments and comments. None for any other file."""
    file.seek(0)
    if file.read(2) != b"\xff\xd8":
        return None
    while len(head := file.read(4)) == 4 and head[0] == 0xFF and (0xE0 <= head[1] <= 0xEF or head[1] == 0xFE):
        file.seek(max(int.from_bytes(head[2:], "big") - 2, 0), os.SEEK_CUR)
    return file.tell() - len(head)


def _samples(file: BinaryIO, first: int, end: int) -> list[bytes]:
    """The two ends of this range of the file's bytes, and blocks throughout it."""
    size = end - first
    inner = [(size * (index + 1) // (INNER_SAMPLES + 1), INNER_SAMPLE_BYTES) for index in range(INNER_SAMPLES)]
    samples = []
    for start, length in [(0, SAMPLE_BYTES), *inner, (max(0, size - SAMPLE_BYTES), SAMPLE_BYTES)]:
        file.seek(first + start)
        samples.append(file.read(length))
    return samples


@lru_cache(2**16)
def _sampled(path: Path, size: int, *changed_ns: int) -> str:
    with path.open("rb") as file:
        samples = _samples(file, 0, size)
        untagged = hashlib.sha256(samples[-1][-INNER_SAMPLE_BYTES:]).hexdigest()[:12]
        if (start := _picture_start(file)) and start < size:  # A JPEG's last bytes may be padding.
            untagged = _PICTURE + hashlib.sha256(b"".join(_samples(file, start, size))).hexdigest()[:16]
    return f"{size} {hashlib.sha256(b''.join(samples)).hexdigest()[:32]} {untagged}"


def sample_of(path: Path) -> str | None:
    """The file's `content_digest`, or None if it cannot be read."""
    return content_digest(path) if os.access(path, os.R_OK) else None


def stamp_of(path: Path) -> tuple[str | None, int | None]:
    """What changes when a file does. Its name is left out, so that a folder can be moved."""
    sample = sample_of(path)
    return sample, path.stat().st_mtime_ns if sample else None
