"""A surveyed control point, as the user types it."""

import re

import numpy as np

from ..errors import InputError
from ..geometry.geodesy import WGS84, convert
from .adjustment import Control
from .folder import Photo
from .priors import Prior

MAX_SHIFT_M = 25  # More than this is a typing error, not a GPS error.
_NUMBER = r"\s*[,;\t]\s*([-+]?\d+(?:\.\d*)?)"


def read_control(text: str, photos: list[Photo], priors: list[Prior], epsg: int) -> Control:
    """`photos` are those with a position, and `priors` theirs."""
    # Where semicolons part the values, commas are decimal commas.
    match = re.fullmatch(
        r"\s*([^,;]+?)" + 4 * _NUMBER + r"\s*", re.sub(r"(?<=\d),(?=\d)", ".", text) if ";" in text else text
    )
    if not match:
        raise InputError(f"The control point must read 'photo, x, y, longitude, latitude', not '{text}'.")
    name, (x, y, lon, lat) = match[1].replace("\\", "/"), map(float, match.groups()[1:])
    named = [index for index, photo in enumerate(photos) if f"/{photo.source.lower()}".endswith(f"/{name.lower()}")]
    named = [index for index in named if photos[index].source == name] or named
    if len(named) != 1:
        cause = "is in several sub-folders: give its path" if named else "is not among the photos that have a position"
        raise InputError(f"The control point's photo, {name}, {cause}.")
    prior = priors[named[0]]
    width, height = prior.view.camera.size
    if not (0 <= x <= width and 0 <= y <= height):
        raise InputError(f"The control point's pixel ({x:g}, {y:g}) is outside {name}, which is {width} x {height}.")
    position = convert([lon, lat], WGS84, epsg)
    if not (away_m := np.hypot(*(position - prior.view.centre[:2]))) < 2000:
        raise InputError(
            f"The control point is {away_m / 1000:,.0f} km from where {name} was taken. Give longitude first, "
            "then latitude."
        )
    return Control(named[0], np.array([x, y]), position)
