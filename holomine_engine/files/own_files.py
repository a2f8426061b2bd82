"""Telling the files that a job wrote into a folder from those that a person made or changed there."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from .disk import read_text, write_whole

LIST = ".holomine-files.json"


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:20]


def _listed(folder: Path) -> dict[str, list[str]]:
    return dict(json.loads(read_text(folder / LIST))) if (folder / LIST).is_file() else {}


def note_written(folder: Path, made_from: Mapping[str, str]) -> None:
    """Note these files as ours. They are named from `folder`, each with what it was made from, such as a digest."""
    written = {name: [_digest(folder / name), origin] for name, origin in made_from.items()}
    write_whole(folder / LIST, json.dumps(_listed(folder) | written))


def not_ours(folder: Path, made_from: Mapping[str, str] | Iterable[str]) -> list[str]:
    """Those of the named files that exist, and that a job did not leave as they are or made from something else."""
    listed = _listed(folder)
    origins = made_from if isinstance(made_from, Mapping) else dict.fromkeys(made_from, "")
    present = {name: origin for name, origin in origins.items() if (folder / name).exists()}
    return [name for name, origin in present.items() if listed.get(name) != [_digest(folder / name), origin]]
