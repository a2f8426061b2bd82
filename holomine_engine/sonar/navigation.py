"""Where the sonar was at each ping, and which way it pointed."""

from dataclasses import dataclass

import numpy as np
import pyproj
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, median_filter

from ..errors import InputError
from ..geometry.geodesy import WGS84, convert, grid_factors, utm_epsg, within_reach
from .xtf import Recording

TICK_S = 0.1
POSITION_S, COMPASS_S, COURSE_S = 0.7, 0.3, 3.0  # How long each is smoothed over.
MAX_GAP_S, MAX_GAP_M = 10, 3  # Between fixes. Past both, a position between them is a guess.
MAX_SPEED_M_S, MAX_LAYBACK_M = 12, 5000
MAX_CRAB_DEG = 50  # A compass that is farther than this from the course is stuck or wrong.
NOTED_CRAB_DEG = 8
KNOT_M_S = 0.5144


@dataclass(frozen=True)
class Settings:
    """What the user says about how to read the records."""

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
            raise InputError(f"'{self.crs}' is not a coordinate system. Write it like EPSG:32619.") from None
        if system and not (system.is_projected or system.is_geographic):
            raise InputError(f"{self.crs} is not a system for positions on a map.")


@dataclass(frozen=True)
class Track:
    """An entry for each ping. Without an EPSG code the positions are only good for distances, and `remarks` say why."""

    positions: np.ndarray
    headings: np.ndarray  # Radians clockwise from grid north, unwrapped.
    sure: np.ndarray
    epsg: int | None
    remarks: list[str]
    scaled: bool = True  # Whether even distances are known.
    layback_m: float = 0.0
    crab: float = 0.0  # The usual angle between heading and course: a current, or an error of the compass.


def axes(headings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors to starboard and ahead."""
    sine, cosine = np.sin(headings), np.cos(headings)
    return np.stack([cosine, -sine], axis=-1), np.stack([sine, cosine], axis=-1)


def _recorded(pings: np.ndarray, who: str) -> tuple[np.ndarray, np.ndarray]:
    points = np.c_[pings[f"{who}Xcoordinate"], pings[f"{who}Ycoordinate"]]
    return points, (abs(points) < 1e8).all(axis=1) & points.any(axis=1)


def _screened(points: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The pings that bring a new and believable fix. `points` are in metres."""
    fixes = np.flatnonzero(valid & np.isfinite(points).all(axis=1))
    fixes = fixes[np.diff(points[fixes], axis=0, prepend=np.nan).any(axis=1)]
    if len(fixes) < 5:
        return fixes
    step = np.median(np.hypot(*np.diff(points[fixes], axis=0).T))
    off = np.hypot(*(points[fixes] - median_filter(points[fixes], (11, 1), mode="mirror")).T)
    allowed = np.full(len(fixes), 2 + 2 * step)
    allowed[:5] = allowed[-5:] = 2 + 6 * step  # At the ends, the median lies some steps inward.
    return fixes[off <= allowed]


def _smooth(values: np.ndarray, seconds: float) -> np.ndarray:
    """Over ticks. Mirroring the ends through themselves keeps a steady motion as it is."""
    pad = round(4 * seconds / TICK_S)
    padded = np.pad(values, [(pad, pad)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    return np.asarray(gaussian_filter1d(padded, seconds / TICK_S, axis=0)[pad:-pad])


def interpolated(wanted: np.ndarray, known: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(wanted, known, column) for column in points.T], axis=-1)


def _path(ticks: np.ndarray, times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Between the fixes, and on at the same speed before the first and after the last."""
    path = interpolated(ticks, times, points)
    span = min(COURSE_S, times[-1] - times[0])
    for end, inward, beyond in ((times[0], span, np.minimum), (times[-1], -span, np.maximum)):
        there, near = interpolated(np.array([end, end + inward]), times, points)
        path += beyond(ticks - end, 0)[:, None] * (near - there) / inward
    return _smooth(path, POSITION_S)


def _course(path: np.ndarray) -> np.ndarray:
    return np.asarray(np.unwrap(np.arctan2(*np.gradient(_smooth(path, COURSE_S), axis=0).T)))


def _unplaced(recording: Recording, reason: str) -> Track:
    """A straight line, at the recorded speed if there is one."""
    count, knots = len(recording.pings), recording.pings["SensorSpeed"]
    knots = knots[(knots > 0) & (knots < MAX_SPEED_M_S / KNOT_M_S)]
    along = recording.seconds * np.median(knots) * KNOT_M_S if len(knots) else 0.06 * np.arange(count)
    return Track(np.c_[np.zeros(count), along], np.zeros(count), np.ones(count, bool), None, [reason], len(knots) > 0)


def _laybacks(pings: np.ndarray, apart_m: float | None, remarks: list[str]) -> np.ndarray:
    """`apart_m` is how far the recorded sonar lies from the recorded ship, if the file has both."""
    layback = pings["Layback"].astype(float)
    stated = np.flatnonzero((abs(layback) > 0.01) & (abs(layback) < MAX_LAYBACK_M))
    if len(stated) > max(3, len(pings) / 100):  # Fewer are damage.
        layback = np.interp(np.arange(len(pings)), stated, median_filter(layback[stated], 5, mode="mirror"))
        # Some programs store a position that they have already moved, and the layback too.
        return layback * (apart_m is None or apart_m < np.median(abs(layback)) / 2)
    cable = median_filter(pings["CableOut"] + pings["CableOutHundredths"] / 100, 5, mode="mirror")
    if np.median(cable) > 1 and apart_m is not None and apart_m < 1:
        remarks.append("Its layback was worked out from the cable's length and the sonar's depth.")
        return np.asarray(np.sqrt((cable**2 - np.nan_to_num(pings["SensorDepth"]).clip(0, cable) ** 2).clip(0)))
    return np.zeros(len(pings))


def track_of(recording: Recording, settings: Settings, epsg: int | None = None) -> Track:
    """In the zone `epsg`, or in its own."""
    pings, seconds, remarks = recording.pings, recording.seconds, list[str]()
    (sensor, has_sensor), (ship, has_ship) = _recorded(pings, "Sensor"), _recorded(pings, "Ship")
    points, valid = (sensor, has_sensor) if has_sensor.sum() >= has_ship.sum() / 2 else (ship, has_ship)
    if not valid.any():
        return _unplaced(recording, "It holds no positions.")
    middle = np.median(points[valid], axis=0)
    # The header's units are often left at their default, metres. No line is under a metre long, or a degree.
    small = np.median(abs(points[valid] - middle)) < 0.25
    degrees = (abs(middle) <= (360, 90)).all() and (small or recording.header.NavUnits == 3)
    crs = (
        settings.crs
        if settings.crs and pyproj.CRS(settings.crs).is_geographic == degrees
        else WGS84
        if degrees
        else None
    )
    north = 0.0
    if crs:
        lon, lat = convert(points[valid][np.argmin(abs(points[valid] - middle).sum(axis=1))], crs, WGS84)
        if not abs(lat) <= 90:
            raise InputError(f"The positions in {recording.path.name} do not fit {settings.crs}.")
        epsg = epsg or utm_epsg([(lon, lat)])
        if not within_reach(epsg, lon):
            raise InputError(f"{recording.path.name} lies far from the other files.")
        points, ship, north = convert(points, crs, epsg), convert(ship, crs, epsg), grid_factors(epsg, lon, lat)[0]
    else:
        epsg = None
        remarks.append(
            "Its positions are in metres, on a grid that it does not name. Give the coordinate system (--crs)."
        )
    fixes = _screened(points, valid)
    if len(fixes) < 2:
        return _unplaced(recording, "Its position never changes.")

    ticks = np.arange(0, seconds[-1] + 2 * TICK_S, TICK_S)
    times = seconds[fixes] - np.clip(recording.header.NavigationLatency / 1000, 0, 5)
    path = _path(ticks, times, points[fixes])
    jumps = np.hypot(*np.gradient(path, TICK_S, axis=0).T) > MAX_SPEED_M_S
    unsure = maximum_filter1d(jumps, round(6 * POSITION_S / TICK_S))[np.searchsorted(ticks, seconds)]
    gaps = (np.diff(times) > MAX_GAP_S) & (np.hypot(*np.diff(points[fixes], axis=0).T) > MAX_GAP_M)
    unsure |= np.r_[False, gaps, False][np.searchsorted(times, seconds)] & ~np.isin(np.arange(len(pings)), fixes)
    unsure |= (seconds < times[0] - MAX_GAP_S / 2) | (seconds > times[-1] + MAX_GAP_S / 2)

    course, crab, compass = _course(path), 0.0, None
    stated = pings["SensorHeading"].astype(float)
    known = valid & (abs(stated) <= 720)
    if settings.heading == "compass" and stated[known].any():
        compass = _smooth(np.interp(ticks, seconds[known], np.unwrap(np.radians(stated[known] + north))), COMPASS_S)
        crab = float(np.median(abs((compass - course + np.pi) % (2 * np.pi) - np.pi)))
        if np.degrees(crab) > MAX_CRAB_DEG:
            remarks.append(f"Its compass is {np.degrees(crab):.0f} degrees off its course, so the course was used.")
            compass, crab = None, 0.0
        elif np.degrees(crab) > NOTED_CRAB_DEG:
            remarks.append(
                f"Its compass is {np.degrees(crab):.0f} degrees off its course. If no current explains that, "
                "take the heading from the course (--heading course)."
            )

    both = valid & has_ship & np.isfinite(ship).all(axis=1)
    apart_m = float(np.median(np.hypot(*(points[both] - ship[both]).T))) if both.any() else None
    layback = _laybacks(pings, apart_m, remarks) if settings.layback is None else np.full(len(pings), settings.layback)
    # A towed sonar points at its tow, but its quick yawing does not swing it round the ship.
    towed = axes(course if compass is None else _smooth(compass, COURSE_S))[1]
    path = path - _smooth(np.interp(ticks, seconds, layback), COURSE_S)[:, None] * towed
    headings = np.interp(seconds, ticks, _course(path) if compass is None else compass)
    right, ahead = np.mean([side.mount_m for side in recording.sides.values()], axis=0)
    starboard, forward = axes(headings)
    positions = interpolated(seconds, ticks, path) + ahead * forward
    positions += (right if settings.offset is None else settings.offset) * starboard
    return Track(positions, headings, ~unsure, epsg, remarks, True, float(np.median(abs(layback))), crab)
