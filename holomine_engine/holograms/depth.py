"""The place and depth of a scan's strongest echo. A depth that cannot be trusted is not given."""

import math
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from ..language import noted
from .calibration import MIN_EXPLAINED, DepthCalibration, calibration_for, fit_for_calibration, less_background
from .focusing import DEPTHS_M, depth_resolution_m, direct_signal, focus, relative, wavenumber
from .point_fit import PointFit, fit_point, remainder

DEEPEST_M = float(DEPTHS_M[-1])
MIN_FIT = 0.5  # Where a point explains less of the scan than this, its place means little.
# An echo that fades faster than this power of the distance comes from a wide antenna or a wide object. The scan then
# holds too little of its wavefront to fix a depth without a calibration, unless the fit is all but exact.
MAX_FADING = 5.5
EXACT_FIT = 0.97
WIDTH_MARGIN = 1.05  # An echo may be this many times as wide as the widest that was calibrated.
FAINTEST = 0.01  # A second echo counts if it explains this share of the scan's variance,
ABOVE_M = 0.02  # and lies this much less deep than the strongest.


class Doubt(str, Enum):  # noqa: UP042 - QGIS may run Python 3.10, which has no StrEnum.
    """Why no depth is given."""

    NO_POINT = noted("no single object explains the scan")
    OUT_OF_RANGE = noted("the echo lies outside the depths searched or calibrated")
    UNCALIBRATED = noted("the echo is too broad to give a depth without a calibration")
    TOO_WIDE = noted("the echo is wider than those calibrated, so it would seem too deep")
    SHALLOWER = noted("a fainter echo lies less deep than the strongest")


@dataclass(frozen=True)
class Echo:
    """A scan's strongest echo."""

    point: PointFit
    k: float  # With which the point was fitted, in radians a metre.
    depth_m: float | None  # None if there is a doubt.
    doubt: Doubt | None
    resolution_m: float
    conjugate: bool = False  # The scan's phase runs the other way, as some programs write it.
    error_m: float | None = None  # 90 % of errors are smaller. Only a calibration measures it.

    @property
    def x_m(self) -> float:
        """From the centre of the first pixel, along a row."""
        return self.point.x_m

    @property
    def y_m(self) -> float:
        """From the centre of the first pixel, down a column."""
        return self.point.y_m

    @property
    def is_distinct(self) -> bool:
        """Whether it is clearly one object's, so that its place and depth can be used."""
        return self.doubt is None


def _has_shallower(echoes: np.ndarray, echo: Echo, scale: float) -> bool:
    """Whether a second reflector explains most of the rest, and lies higher. `scale` is distance over depth."""
    unexplained = 1 - echo.point.explained
    if unexplained < FAINTEST:
        return False
    second = fit_for_calibration(remainder(echoes, echo.point, echo.k), echo.k, conjugate=False)
    is_clear = second.explained >= max(MIN_EXPLAINED, FAINTEST / unexplained)
    return is_clear and second.distance_m < echo.point.distance_m - scale * ABOVE_M


def strongest_echo(field: np.ndarray, k: float, deepest_m: float = DEEPEST_M) -> Echo:
    """By geometry alone. The field is taken as conjugate only where that fits far better, which soil never does."""
    point = fit_point(field, k, deepest_m)
    mirrored = fit_point(field.conj(), k, deepest_m)
    conjugate = 1 - mirrored.explained < min(1 - MIN_FIT, (1 - point.explained) / 3)
    if conjugate:
        point = mirrored

    doubt = None
    if point.explained < MIN_FIT:
        doubt = Doubt.NO_POINT
    elif point.at_limit:
        doubt = Doubt.OUT_OF_RANGE
    elif point.beam + k * point.spread_m > MAX_FADING and point.explained < EXACT_FIT:
        doubt = Doubt.UNCALIBRATED
    resolution_m = depth_resolution_m(field.shape, k, point.distance_m)
    return Echo(point, k, None if doubt else point.distance_m, doubt, resolution_m, conjugate)


def calibrated_echo(echoes: np.ndarray, calibration: DepthCalibration, deepest_m: float = DEEPEST_M) -> Echo:
    """From echoes (rows, columns) without their background, in the medium of the calibration."""
    point = fit_for_calibration(echoes, calibration.k, calibration.conjugate)
    depth_m = calibration.depth_m(point.distance_m)
    resolution_m = depth_resolution_m(echoes.shape, calibration.k, point.distance_m) / calibration.scale
    if point.explained < MIN_EXPLAINED:
        doubt = Doubt.NO_POINT
    elif point.at_limit or not calibration.shallowest_m <= depth_m <= min(calibration.deepest_m, deepest_m):
        doubt = Doubt.OUT_OF_RANGE
    elif point.radius_m(calibration.k) > WIDTH_MARGIN * calibration.widest_m:
        doubt = Doubt.TOO_WIDE
    else:
        return Echo(point, calibration.k, depth_m, None, resolution_m, calibration.conjugate, calibration.error_m)
    return Echo(point, calibration.k, None, doubt, resolution_m, calibration.conjugate)


@dataclass(frozen=True)
class Sounding:
    """A scan that is ready to be focused, with its strongest echo."""

    echoes: np.ndarray  # (rows, columns), with the phase running as `focus` expects.
    direct: complex  # The signal of which the echoes are a share.
    k: float  # For the permittivity that was asked for.
    echo: Echo
    calibration: DepthCalibration | None

    @property
    def is_in_its_medium(self) -> bool:
        """False if the scan is calibrated for another permittivity. The slices then do not agree with the depth."""
        return math.isclose(self.k, self.echo.k, rel_tol=0.02)

    def distances_m(self, depths_m: np.ndarray) -> np.ndarray:
        """The distances at which to focus, for slices at these depths."""
        return self.calibration.distances_m(depths_m) if self.calibration and self.is_in_its_medium else depths_m

    def slices(self, depths_m: np.ndarray = DEPTHS_M) -> np.ndarray:
        """Complex (depths, rows, columns), as a share of the direct signal."""
        return focus(self.echoes, self.k, self.distances_m(depths_m))

    def slice_at_echo(self) -> np.ndarray:
        """Complex (rows, columns), focused on the strongest echo."""
        return np.asarray(focus(self.echoes, self.echo.k, np.array([self.echo.point.distance_m]))[0])


def sound(
    field: np.ndarray,
    frequency_ghz: float,
    permittivity: float,
    own_calibration: DepthCalibration | None = None,
    deepest_m: float = DEEPEST_M,
) -> Sounding:
    """Find the strongest echo of a field (rows, columns): by a calibration where one holds, or else by geometry."""
    k = wavenumber(frequency_ghz, permittivity)
    echoes = relative(field)
    direct = complex(direct_signal(field).item())
    if calibration := calibration_for(echoes, frequency_ghz, own_calibration):
        echoes = less_background(echoes, calibration.background)
        echo = calibrated_echo(echoes, calibration, deepest_m)
    else:
        echo = strongest_echo(field, k, deepest_m)
    if echo.conjugate:
        echoes = echoes.conj()
        direct = direct.conjugate()
    if echo.is_distinct and _has_shallower(echoes, echo, calibration.scale if calibration else 1):
        echo = replace(echo, depth_m=None, doubt=Doubt.SHALLOWER, error_m=None)
    return Sounding(echoes, direct, k, echo, calibration)
