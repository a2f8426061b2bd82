"""Where each row of a table lies: in degrees, on a map grid, in UTM with a zone, or in MGRS."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..errors import InputError
from ..geometry.geodesy import legs
from ..language import tr
from .columns import Columns, as_numbers
from .notations import HEMISPHERE_OF, Square, half_diagonal_m, read_angle, read_reference, read_utm
from .spreadsheets import folded

# Column names, folded, from the surest to the least sure.
_LON = "(lon|lng|long|longitude?|довгота|долгота)"
_LAT = "(lat|latitude?|широта)"
_X = "(x|х|xcoord|coordx|easting|este)"  # noqa: RUF001
_Y = "(y|у|ycoord|coordy|northing|norte)"  # noqa: RUF001
X_NAMES = (_LON, rf"(.*\W)?{_LON}(\W.*)?", rf"(.* )?{_X}( coord.*| m| utm| ?[(\[].*)?")
Y_NAMES = (_LAT, rf"(.*\W)?{_LAT}(\W.*)?", rf"(.* )?{_Y}( coord.*| m| utm| ?[(\[].*)?")
REFERENCE_NAMES = (r"(.*\W)?mgrs(\W.*)?", r"utm|grid ?ref(erence)?|coordinates?|coordenadas?|координати")
_ZONE_NAMES = (r"utm ?(zone|zona)|(zone|zona|huso|зона) ?\(?utm\)?|huso", "zone|zona|зона")
_SIDE_NAMES = {
    "EW": r"e ?/? ?[wo]|(gps ?)?lon\w* ?(ref|dir|hem\w*)",
    "NS": r"n ?/? ?s|(gps ?)?lat\w* ?(ref|dir|hem\w*)",
}
MAX_DISAGREEMENT_M = 3  # Between a row's degrees and its grid reference, beyond the rounding of each.
METRES_PER_DEGREE = 111_320


@dataclass(frozen=True)
class Coordinates:
    """A table's positions, as (rows, 2) of x and y with NaN where blank."""

    points: np.ndarray
    are_degrees: bool  # If not, they are x and y in a system that the table does not name.
    square_m: np.ndarray  # The side of the square that a row's grid reference names; 0 for any other row.


def is_coordinate(name: str) -> bool:
    """Whether a column of this name gives positions."""
    return any(re.fullmatch(pattern, folded(name)) for pattern in (*X_NAMES, *Y_NAMES, *REFERENCE_NAMES))


def has_coordinates(table: Columns) -> bool:
    """Whether the table has columns that give positions."""
    has_pair = all(any(map(table.matching, names)) for names in (X_NAMES, Y_NAMES))
    return has_pair or any(map(table.matching, REFERENCE_NAMES))


def read_coordinates(table: Columns, cross_check: bool = False) -> Coordinates:
    """Each row's position. A grid reference stands in for blank degrees, and with `cross_check` must agree with any."""
    x = table.guess(*X_NAMES)
    y = table.guess(*Y_NAMES)
    reference = table.guess(*REFERENCE_NAMES)
    points = np.full((len(table), 2), np.nan)
    if x and y and x != y:
        is_angle = bool(re.fullmatch(X_NAMES[1], folded(x)))
        points = np.c_[_axis(table, x, "EW", is_angle), _axis(table, y, "NS", is_angle)]
        if not is_angle:
            zone = table.guess(*_ZONE_NAMES)
            if not (zone and mostly_beyond_degrees(points) and _holds_zones(table, zone)):
                return Coordinates(points, False, np.zeros(len(points)))
            points = _from_utm(table, zone, points)
    elif not reference:
        raise InputError(
            tr(
                "{table} has no shapes, and no columns called lon and lat, x and y, or mgrs. Its columns are: "
                "{columns}.",
                table=table.name,
                columns=", ".join(table.columns),
            )
        )
    square_m = np.zeros(len(points))
    blank = np.isnan(points).any(axis=1)
    # A column with a vaguer name may hold anything, so it counts only in a table that has nothing better.
    if reference and (not (x and y) or table.matching(REFERENCE_NAMES[0])) and (cross_check or blank.any()):
        for index, square in enumerate(table.read_each(reference, read_reference, blank | cross_check)):
            if square and blank[index]:
                points[index] = (square.lon, square.lat)
                square_m[index] = square.side_m
            elif square:
                _check_agreement(table, index, reference, points[index], square)
    return Coordinates(points, True, square_m)


def mostly_beyond_degrees(points: np.ndarray) -> bool:
    """Whether most of the filled rows cannot be a longitude and a latitude."""
    filled = points[np.isfinite(points).all(axis=1) & points.any(axis=1)]
    return bool(2 * (abs(filled) > (360, 90)).any(axis=1).sum() > len(filled))


def _axis(table: Columns, name: str, hemispheres: str, is_angle: bool) -> np.ndarray:
    """One column of coordinates. `hemispheres` are the letters of its positive and negative sides."""
    if table.columns[name].dtype.kind in "biuf":
        values = as_numbers(table.columns[name]).astype(float)
    else:
        try:
            values = table.numbers(name)
        except InputError:
            if not is_angle and not any(re.search("[°º'NSEW]", text or "") for text in table.texts(name)):
                raise
            values = np.array(table.read_each(name, partial(read_angle, hemispheres=hemispheres)), float)
    if is_angle:
        sides = table.texts(table.guess(_SIDE_NAMES[hemispheres]))
        in_title = [HEMISPHERE_OF.get(word) for word in re.findall(r"\w+", folded(name))]
        negative = np.array([HEMISPHERE_OF.get(folded(side)) == hemispheres[1] if side else False for side in sides])
        negative = negative | (hemispheres[1] in in_title and hemispheres[0] not in in_title)
        values = np.where(negative, -abs(values), values)
    return values


def _holds_zones(table: Columns, name: str) -> bool:
    """A column that is just called zone may as well hold a district, and then says nothing about positions."""
    filled = [text for text in table.texts(name) if text]
    return any(re.fullmatch(r"\d\d?\s*[^\W\d]+", text) for text in filled)


def _from_utm(table: Columns, zone: str, points: np.ndarray) -> np.ndarray:
    degrees = np.full_like(points, np.nan)
    for index, text in enumerate(table.texts(zone)):
        if np.isfinite(points[index]).all() and points[index].any():
            try:
                square = read_utm(text or "", *points[index])
            except ValueError as cause:
                raise InputError(f"{table.row(index)}, {zone}: '{text or ''}' {cause}.") from None
            degrees[index] = (square.lon, square.lat)
    return degrees


def _check_agreement(table: Columns, index: int, column: str, point: np.ndarray, square: Square) -> None:
    decimals = next(places for places in range(3, 20) if places > 8 or (point.round(places) == point).all())
    allowed_m = MAX_DISAGREEMENT_M + half_diagonal_m(square.side_m + METRES_PER_DEGREE * 10.0**-decimals)
    _, (apart_m,) = legs(point[None], np.array([(square.lon, square.lat)]))
    if not apart_m <= allowed_m:
        raise InputError(
            tr(
                "{where}: {column} is not at {lon:.6f}, {lat:.6f}. Empty whichever is wrong.",
                where=table.row(index),
                column=table.texts(column)[index],
                lon=point[0],
                lat=point[1],
            )
        )
