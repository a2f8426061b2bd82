"""One angle, grid reference or length, as people write it. Each reader raises ValueError with the cause."""

import math
import re
import warnings
from dataclasses import dataclass

import mgrs

from ..geometry.geodesy import WGS84, convert
from ..language import tr
from .spreadsheets import folded, plain_signs

METRES_IN = {
    **dict.fromkeys(("m", "м", "meter", "meters", "metre", "metres", "metro", "metros", "метрів", "метри"), 1.0),
    **dict.fromkeys(("km", "км"), 1000.0), **dict.fromkeys(("cm", "см"), 0.01),
    **dict.fromkeys(("mm", "мм"), 0.001),
    **dict.fromkeys(("ft", "feet"), 0.3048), **dict.fromkeys(("yd", "yards"), 0.9144),
}  # fmt: skip
# The words for each hemisphere, folded and without points or spaces. O is the Spanish oeste.
_HEMISPHERES = {
    "E": ("e", "east", "este", "сх", "схд", "вд", "е"), "W": ("w", "o", "west", "oeste", "зх", "зхд", "зд"),  # noqa: RUF001
    "N": ("n", "north", "norte", "пн", "пнш", "сш"), "S": ("s", "south", "sur", "пд", "пдш", "юш"),
}  # fmt: skip
HEMISPHERE_OF = {word: letter for letter, words in _HEMISPHERES.items() for word in words}
_MARKS = str.maketrans({"º": "°", "˚": "°", "′": "'", "‘": "'", "´": "'", "`": "'", "″": '"', "”": '"', "“": '"'})  # noqa: RUF001
_DECIMAL = r"\d+(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"""(?P<before>[^\W\d][^\d+-]*)?(?P<sign>[-+]?)\s*(?P<degrees>{_DECIMAL})
    (?:(?:\s*[°:d-]\s*|\s+)(?P<minutes>{_DECIMAL})
        (?:(?:\s*[':m-]\s*|\s+)(?P<seconds>{_DECIMAL})\s*(?:"|'')?|\s*')?
    |\s*°)?
    \s*(?P<after>-|[^\W\d]\D*)?""",
    re.VERBOSE,
)
_BANDS = "CDEFGHJKLMNPQRSTUVWX"  # Of 8 degrees of latitude each, from 80 S.
_LATIN = str.maketrans("АВСЕНКМРТХ", "ABCEHKMPTX")  # Cyrillic letters that look the same.  # noqa: RUF001
_MGRS = re.compile(r"(\d\d?)\s*([C-X])\s*([A-Z]\s*[A-Z])\s*(\d+)[\s,]*(\d*)")
_UTM = re.compile(
    r"(\d\d?\s*[A-Z])[\s,;]+(\d{6,7}(?:[.,]\d+)?)\s*(?:M?\s*E)?[\s,;]+(\d{1,8}(?:[.,]\d+)?)\s*(?:M?\s*N)?"
)
_ZONES_WITH_TWO_S = range(18, 22)  # Here there is land both in the band S and at the same northings in the south.
_LENGTH = re.compile(r"(?:±|\+/?-|[~≈<≤]|<=)?\s*(-?[\d\s.,']*\d(?:[eE][-+]?\d+)?)\s*([^\W\d]*)\.?")


@dataclass(frozen=True)
class Square:
    """The square that a grid reference names: its centre in degrees, and its side."""

    lon: float
    lat: float
    side_m: float


def read_angle(text: str, hemispheres: str) -> float:
    """Degrees, from decimals or minutes and seconds. `hemispheres` is "EW" for a longitude and "NS" for a latitude."""
    found = _ANGLE.fullmatch(plain_signs(text).translate(_MARKS))
    if not found:
        raise ValueError(tr("is not an angle. Write it like 36.4105 or 36°24'37.8\""))
    parts = [float(part.replace(",", ".")) for part in found.group("degrees", "minutes", "seconds") if part]
    if any(part % 1 for part in parts[:-1]) or any(part >= 60 for part in parts[1:]):
        raise ValueError(tr("has minutes or seconds that cannot be right"))
    is_negative = "-" in (found["sign"], found["after"])
    for word in (word for word in found.group("before", "after") if word and word != "-"):
        letter = HEMISPHERE_OF.get(re.sub(r"\W", "", folded(word)))
        if not letter:
            raise ValueError(tr("is not an angle. Write it like 36.4105 or 36°24'37.8\""))
        if letter not in hemispheres:
            raise ValueError(
                tr(
                    "must lie {one} or {other}. Are longitude and latitude swapped?",
                    one=hemispheres[0],
                    other=hemispheres[1],
                )
            )
        if is_negative and letter == hemispheres[0]:
            raise ValueError(tr("has both a minus and {letter}", letter=letter))
        is_negative = letter == hemispheres[1]
    degrees = sum(part / 60**place for place, part in enumerate(parts))
    return -degrees if is_negative else degrees


def read_reference(text: str) -> Square:
    """An MGRS reference such as 37U CQ 12950 99820, or a UTM one such as 37U 312950 5499820."""
    bare = text.strip().upper().translate(_LATIN)
    if found := _UTM.fullmatch(bare):
        easting, northing = (float(number.replace(",", ".")) for number in found.group(2, 3))
        return read_utm(found[1], easting, northing)
    found = _MGRS.fullmatch(bare)
    digits = found[4] + found[5] if found else ""
    if not found or len(digits) not in (4, 6, 8, 10) or len(found[5]) not in (0, len(found[4])):
        raise ValueError(tr("is not an MGRS position such as 36UXV6291085473, or a UTM one such as 36U 662910 5485473"))
    try:
        with warnings.catch_warnings(action="error"):  # The library only warns of a square outside its band.
            lat, lon = mgrs.MGRS().toLatLon(f"{int(found[1]):02}{found[2]}{''.join(found[3].split())}{digits}")
    except (mgrs.core.MGRSError, RuntimeWarning):
        raise ValueError(tr("is not an MGRS square that exists. Check its letters")) from None
    return Square(lon, lat, 10.0 ** (5 - len(digits) // 2))


def read_utm(zone: str, easting: float, northing: float) -> Square:
    """The zone is a number and a letter: N or S for the hemisphere, or the band of latitude."""
    found = re.fullmatch(r"(\d\d?)\s*([C-HJ-NP-X])(?:ORTH|ORTE|OUTH|UR)?", zone.strip().upper().translate(_LATIN))
    if not found or not 1 <= int(found[1]) <= 60:
        raise ValueError(tr("is not a UTM zone with its letter, such as 37N or 37U"))
    if not (100_000 <= easting <= 900_000 and 0 <= northing <= 10_000_000):
        raise ValueError(tr("has an easting and northing that are not in a UTM zone. Are they swapped?"))
    number = int(found[1])
    letter = found[2]
    places = (convert((easting, northing), base + number, WGS84).tolist() for base in (32600, 32700))
    north, south = (Square(lon, lat, 0) for lon, lat in places)
    by_band = north if letter >= "N" else south
    in_band = abs(by_band.lat - (8 * _BANDS.index(letter) - 76)) < 4.1 + 4 * (letter == "X")
    if letter == "S" and (not in_band or found[0][-1] != "S"):
        return south
    if letter == "S" and number in _ZONES_WITH_TWO_S:
        raise ValueError(tr("may mean the band S or the south. Write {number}N or {number} south", number=number))
    if not in_band and letter != "N":
        raise ValueError(tr("has a northing that is not in the band {letter}", letter=letter))
    return by_band


def split_length(text: str) -> tuple[str, float | None]:
    """The number of a length such as "±25.5 m", still as text, and the metres in its unit if it has one."""
    found = _LENGTH.fullmatch(plain_signs(text))
    if not found or (found[2] and found[2].lower() not in METRES_IN):
        raise ValueError(tr("is not a length. Write it like 25 or 25.5 m"))
    return found[1], METRES_IN.get(found[2].lower())


def half_diagonal_m(side_m: float) -> float:
    """How far from the centre of a square a point in it can lie."""
    return side_m / math.sqrt(2)
