"""What the user says about how to read sonar records."""

from dataclasses import dataclass

import pyproj

from ..errors import InputError
from ..language import tr


@dataclass(frozen=True)
class ReadSettings:
    """The options of the sonar jobs that have these names."""

    crs: str | None = None
    layback: float | None = None
    offset: float | None = None
    heading: str = "compass"
    frequency: float | None = None
    gsd: float | None = None
    shadows: str = "auto"

    def __post_init__(self) -> None:
        try:
            system = pyproj.CRS(self.crs) if self.crs else None
        except pyproj.exceptions.CRSError:
            raise InputError(
                tr("'{crs}' is not a coordinate system. Write it like EPSG:32619.", crs=self.crs)
            ) from None
        if system and not (system.is_projected or system.is_geographic):
            raise InputError(tr("{crs} is not a system for positions on a map.", crs=self.crs))
