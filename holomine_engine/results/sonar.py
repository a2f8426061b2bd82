"""What the sonar jobs return."""

from dataclasses import dataclass

from . import Result


@dataclass(frozen=True, kw_only=True)
class SonarMosaicResult(Result):
    """A mosaic that was written."""

    lines: int  # The files that it shows.
    pings: int
    area_m2: float  # The seabed that has data.


@dataclass(frozen=True, kw_only=True)
class SonarSimulationResult(Result):
    """A simulated data set or survey."""

    objects: int
    images: int | None = None  # None for a survey.


@dataclass(frozen=True, kw_only=True)
class ShadowResult(Result):
    """What an analyst measured, as it was stored in the contact."""

    contact_id: str
    shadow_m: float  # Over the ground.
    height_m: float
