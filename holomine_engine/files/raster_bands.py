"""Which of a raster's bands hold what. Bands are numbered from 1."""

import re
from typing import Any

from rasterio.enums import ColorInterp

from ..errors import InputError
from ..language import tr

_COLOURS = ("red", "green", "blue")
_INVISIBLE = re.compile(r"edge|nir|infra|thermal|lwir|swir|^re$")
_ELEVATION = {"elevation", "elev", "height", "altitude", "dem", "dtm", "dsm", "z"}


def _words(dataset: Any, band: int) -> list[str]:
    return re.findall(r"[a-z]+", (dataset.descriptions[band - 1] or "").lower())


def alpha_bands(dataset: Any) -> list[int]:
    """The bands that say where there is data. GDAL itself heeds only the last of two or four."""
    return [
        band
        for band, role in enumerate(dataset.colorinterp, 1)
        if dataset.count > 1 and (role == ColorInterp.alpha or _words(dataset, band) == ["alpha"])
    ]


def data_bands(dataset: Any) -> list[int]:
    """All bands but alpha."""
    alpha = alpha_bands(dataset)
    return [band for band in dataset.indexes if band not in alpha]


def colour_bands(dataset: Any, name: str) -> list[int]:
    """The red, green and blue bands, or the one band of a grey picture.

    A band's name comes before its role, because writers give the first three bands those roles unasked.
    """
    bands = data_bands(dataset)
    invisible = [band for band in bands if any(map(_INVISIBLE.search, _words(dataset, band)))]
    visible = [band for band in bands if band not in invisible]
    by_name = [[band for band in visible if {colour, colour[0]} & set(_words(dataset, band))] for colour in _COLOURS]
    by_role = [[band for band in visible if dataset.colorinterp[band - 1].name == colour] for colour in _COLOURS]
    if all(by_name):
        return [found[0] for found in by_name]
    if all(by_role) and not any(by_name):
        return [found[0] for found in by_role]
    if not visible or (len(visible) < 3 and (invisible or any(by_name))):
        names = ", ".join(filter(None, dataset.descriptions))
        raise InputError(
            tr(
                "{name} lacks a red, a green or a blue band: it has {names}. The search needs colour.",
                name=name,
                names=names,
            )
        )
    if len(bands) > 4 or any(by_name):
        raise InputError(
            tr(
                "{name} does not say which of its {bands} bands are red, green and blue. Put those three in that "
                "order (Raster > Conversion > Rearrange bands).",
                name=name,
                bands=len(bands),
            )
        )
    return visible[:3] if len(visible) >= 3 else visible[:1]


def elevation_band(dataset: Any) -> int:
    """The band that is named as elevation, or else the first."""
    bands = data_bands(dataset)
    return next((band for band in bands if _ELEVATION & set(_words(dataset, band))), bands[0])
