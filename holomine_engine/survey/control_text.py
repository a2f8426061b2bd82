"""Control points as text, which the engine reads and the QGIS panel writes. Standard library only."""

import re
from dataclasses import dataclass

from ..errors import InputError
from ..language import tr

NO_POINTS = "none"  # Drops the points that a flight was last run with.
_NUMBER = r"\s*[,;\t]\s*([-+]?\d+(?:\.\d*)?)"


@dataclass(frozen=True)
class Picked:
    """A pixel of an upright photo, and its surveyed place in WGS 84."""

    photo: str
    x_px: float
    y_px: float
    lon: float
    lat: float

    def text(self, photo: str) -> str:
        """As `parse_point` reads it, with this name for its photo."""
        return f"{photo}, {self.x_px:.2f}, {self.y_px:.2f}, {self.lon:.9f}, {self.lat:.9f}"

    def named_among(self, sources: list[str]) -> list[str]:
        """The photos that it may mean: the one with exactly its path, or else all whose paths end so, in any case."""
        if self.photo in sources:
            return [self.photo]
        return [source for source in sources if f"/{source.lower()}".endswith(f"/{self.photo.lower()}")]


def lines_of(texts: list[str]) -> list[str]:
    """One line for each point in the option's values."""
    lines = (line.strip() for text in texts for line in text.splitlines())
    return [line for line in lines if line and line.lower() != NO_POINTS]


def parse_point(line: str, name: str = tr("The control point")) -> Picked:
    """From 'photo, x, y, longitude, latitude'. Where semicolons separate the values, commas are decimal commas."""
    plain = re.sub(r"(?<=\d),(?=\d)", ".", line) if ";" in line else line
    match = re.fullmatch(r"(.+?)" + 4 * _NUMBER, plain)
    if not match or re.search(_NUMBER + "$", match[1]):
        raise InputError(tr("{name} must read 'photo, x, y, longitude, latitude', not '{line}'.", name=name, line=line))
    return Picked(match[1].strip().replace("\\", "/"), *map(float, match.groups()[1:]))
