"""Naming one layer of a file, as QGIS does: `FILE|layername=NAME`. Standard library only."""

from pathlib import Path

_MARK = "|layername="


def layer_path(file: Path | str, layer: str | None) -> str:
    """The text that names `layer` of `file`, or the whole file if there is no layer."""
    return f"{file}{_MARK}{layer}" if layer else str(file)


def split_layer_path(path: Path | str) -> tuple[Path, str]:
    """The file, and the layer's name. The name is empty if the path stands for the whole file."""
    file, _, layer = str(path).partition(_MARK)
    return Path(file), layer
