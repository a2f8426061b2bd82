"""Telling whether two pieces of work are the same: the same engine, settings and files."""

import hashlib
import os
from functools import cache, lru_cache
from pathlib import Path

ENGINE = Path(__file__).parents[1]
SAMPLE_BYTES = 2**16
INNER_SAMPLES = 16
INNER_SAMPLE_BYTES = 2**12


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


def ending_in(digest: str) -> str:
    """What stands for the file's last bytes in its digest. Correcting a photo's tags does not change those."""
    return digest.rpartition(" ")[2]


@lru_cache(2**16)
def _sampled(path: Path, size: int, *changed_ns: int) -> str:
    inner = [(size * (index + 1) // (INNER_SAMPLES + 1), INNER_SAMPLE_BYTES) for index in range(INNER_SAMPLES)]
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for start, length in [(0, SAMPLE_BYTES), *inner, (max(0, size - SAMPLE_BYTES), SAMPLE_BYTES)]:
            file.seek(start)
            digest.update(sample := file.read(length))
    return f"{size} {digest.hexdigest()[:32]} {hashlib.sha256(sample[-INNER_SAMPLE_BYTES:]).hexdigest()[:12]}"


def sample_of(path: Path) -> str | None:
    """The file's `content_digest`, or None if it cannot be read."""
    return content_digest(path) if os.access(path, os.R_OK) else None


def stamp_of(path: Path) -> tuple[str | None, int | None]:
    """What changes when a file does. Its name is left out, so that a folder can be moved."""
    sample = sample_of(path)
    return sample, path.stat().st_mtime_ns if sample else None
