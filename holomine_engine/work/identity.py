"""Telling whether two pieces of work are the same: the same engine, settings and files."""

import hashlib
from functools import cache
from pathlib import Path

ENGINE = Path(__file__).parents[1]
SAMPLE_BYTES = 2**16


@cache
def engine_digest() -> str:
    """Of the code and the shipped models. Two copies can share a version number and still differ."""
    digest = hashlib.sha256()
    for path in sorted([*ENGINE.rglob("*.py"), *ENGINE.glob("models/*.onnx")], key=Path.as_posix):
        content = path.read_bytes()
        digest.update(content.replace(b"\r\n", b"\n") if path.suffix == ".py" else content)
    return digest.hexdigest()


def sample_of(path: Path) -> str | None:
    """A file's size and a digest of its two ends, where cameras write the time. None if it cannot be read."""
    try:
        with path.open("rb") as file:
            head, size = file.read(SAMPLE_BYTES), file.seek(0, 2)
            file.seek(max(0, size - SAMPLE_BYTES))
            return f"{size} {hashlib.sha256(head + file.read()).hexdigest()}"
    except OSError:
        return None


def stamp_of(path: Path) -> tuple[str | None, int | None]:
    """What changes when a file does. Its name is left out, so that a folder can be moved."""
    sample = sample_of(path)
    return sample, path.stat().st_mtime_ns if sample else None
