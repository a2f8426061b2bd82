"""Where the sonar was at each ping, and which way it pointed."""

from dataclasses import dataclass

import numpy as np
import pyproj
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, median_filter

from ..errors import InputError
from ..geometry.geodesy import WGS84, convert, grid_factors, utm_epsg, within_reach
from ..language import tr
from .recording import Recording
from .settings import ReadSettings

TICK_S = 0.1
# How long each is smoothed over.
POSITION_S = 0.7
COMPASS_S = 0.3
COURSE_S = 3.0
# Between fixes. Past both, a position between them is a guess.
MAX_GAP_S = 10
MAX_GAP_M = 3
MAX_SPEED_M_S = 12
MAX_LAYBACK_M = 5000
MAX_CRAB_DEG = 50  # A compass that is farther than this from the course is stuck or wrong.
NOTED_CRAB_DEG = 8
LEAST_SPEED_M_S = 0.3  # A slower sonar has no course to check its compass by.
COMPASS_STEP_DEG = 10  # From one ping to the next. A reading of zero that is reached by more is a lost reading.
JUMP_M = 2.0  # A fix this far from where the speed leads is a jump,
JUMP_TIMES = 6  # unless the fixes usually scatter by a sixth of that.
MAX_TILT_DEG = 45  # More pitch or roll than this is a fault of the sensor.
RESOLVED_M = 0.3  # A sonar's position that differs from the ship's by more than this has been worked out already.


@dataclass(frozen=True)
class Track:
    """An entry for each ping. Without an EPSG code the positions are only good for distances, and `remarks` say why."""

    positions: np.ndarray  # (pings, 2): metres east and north.
    headings: np.ndarray  # Radians clockwise from grid north, unwrapped.
    pitches: np.ndarray  # Radians, nose up.
    rolls: np.ndarray  # Radians, starboard down.
    sure: np.ndarray  # False where the position is a guess between distant fixes.
    crabs: np.ndarray  # Radians between heading and course, at least the line's usual: a current, or a compass error.
    jumps_m: np.ndarray  # The largest jump of the fixes nearby. Which side of it is right is not known.
    epsg: int | None
    remarks: list[str]
    scaled: bool = True  # Whether even distances are known.
    layback_m: float = 0.0


def axes(headings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors to starboard and ahead."""
    sine = np.sin(headings)
    cosine = np.cos(headings)
    return np.stack([cosine, -sine], axis=-1), np.stack([sine, cosine], axis=-1)


def _given(points: np.ndarray) -> np.ndarray:
    return np.asarray((abs(points) < 1e8).all(axis=1) & points.any(axis=1))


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
    """`np.interp` for each column of `points`."""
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


def _tilts(degrees: np.ndarray) -> np.ndarray:
    """Recorded pitch or roll in radians, without its spikes. Some sensors write -1 degree as 359."""
    degrees = (np.nan_to_num(degrees, nan=180, posinf=180, neginf=180) + 180) % 360 - 180
    good = np.flatnonzero(abs(degrees) < MAX_TILT_DEG)
    if not len(good):
        return np.zeros(len(degrees))
    steady = np.interp(np.arange(len(degrees)), good, median_filter(degrees[good], 5, mode="nearest"))
    return np.asarray(np.radians(gaussian_filter1d(steady, 1.5, mode="nearest")))


def _unplaced(recording: Recording, reason: str) -> Track:
    """A straight line, at the recorded speed if there is one."""
    count = len(recording)
    speeds = recording.speed_m_s[(recording.speed_m_s > 0) & (recording.speed_m_s < MAX_SPEED_M_S)]
    along = recording.seconds * np.median(speeds) if len(speeds) else 0.06 * np.arange(count)
    return Track(
        positions=np.c_[np.zeros(count), along],
        headings=np.zeros(count),
        pitches=_tilts(recording.pitch_deg),
        rolls=_tilts(recording.roll_deg),
        sure=np.ones(count, bool),
        crabs=np.zeros(count),
        jumps_m=np.zeros(count),
        epsg=None,
        remarks=[reason],
        scaled=len(speeds) > 0,
    )


def _system(recording: Recording, points: np.ndarray, settings: ReadSettings) -> str | int | None:
    """The coordinate system of these recorded positions, if it is known."""
    middle = np.median(points, axis=0)
    # The header's units are often left at their default, metres. No line is under a metre long, or a degree.
    small = np.median(abs(points - middle)) < 0.25
    degrees = (abs(middle) <= (360, 90)).all() and (small or recording.says_degrees)
    if settings.crs and pyproj.CRS(settings.crs).is_geographic == degrees:
        return settings.crs
    return WGS84 if degrees else None


def _zone(recording: Recording, points: np.ndarray, crs: str | int, epsg: int | None) -> tuple[int, float]:
    """The UTM zone to work in, and the degrees that turn a true heading into one on its grid."""
    name = recording.path.name
    lon, lat = convert(points[np.argmin(abs(points - np.median(points, axis=0)).sum(axis=1))], crs, WGS84)
    if not abs(lat) <= 90:
        raise InputError(tr("The positions in {name} do not fit {crs}.", name=name, crs=crs))
    epsg = epsg or utm_epsg([(lon, lat)])
    if not within_reach(epsg, lon):
        raise InputError(tr("{name} lies far from the other files.", name=name))
    return epsg, grid_factors(epsg, lon, lat)[0]


def _sure(
    seconds: np.ndarray, ticks: np.ndarray, path: np.ndarray, times: np.ndarray, points: np.ndarray, fixes: np.ndarray
) -> np.ndarray:
    """For each ping, whether a fix is near enough for its position to be believed."""
    jumps = np.hypot(*np.gradient(path, TICK_S, axis=0).T) > MAX_SPEED_M_S
    unsure = maximum_filter1d(jumps, round(6 * POSITION_S / TICK_S))[np.searchsorted(ticks, seconds)]
    gaps = (np.diff(times) > MAX_GAP_S) & (np.hypot(*np.diff(points[fixes], axis=0).T) > MAX_GAP_M)
    unsure |= np.r_[False, gaps, False][np.searchsorted(times, seconds)] & ~np.isin(np.arange(len(seconds)), fixes)
    unsure |= (seconds < times[0] - MAX_GAP_S / 2) | (seconds > times[-1] + MAX_GAP_S / 2)
    return np.asarray(~unsure)


def _jumps_m(ticks: np.ndarray, times: np.ndarray, points: np.ndarray, remarks: list[str]) -> np.ndarray:
    """For each tick, the largest jump within MAX_GAP_S among these fixes (n, 2), or 0."""
    seconds = np.diff(times)[:, None]
    steps = np.diff(points, axis=0)
    speeds = median_filter(steps / seconds.clip(1e-6), (11, 1), mode="mirror")
    off_m = np.hypot(*(steps - speeds * seconds).T)
    jumped = (off_m > max(JUMP_M, JUMP_TIMES * float(np.median(off_m)))) & (seconds[:, 0] <= MAX_GAP_S)
    jumps_m = np.zeros(len(ticks))
    np.maximum.at(jumps_m, np.searchsorted(ticks, times[1:][jumped]), off_m[jumped])
    if jumped.any():
        remarks.append(
            tr(
                "Its position jumps by up to {jumps_m:,.0f} m, so contacts near there are less certain.",
                jumps_m=jumps_m.max(),
            )
        )
    return np.asarray(maximum_filter1d(jumps_m, round(2 * MAX_GAP_S / TICK_S)))


def _read_headings(degrees: np.ndarray) -> np.ndarray:
    """Which of these are readings. A compass that drops out gives 0, and so does one that passes north."""
    zero = degrees == 0
    runs = np.cumsum(~zero)
    far = ~zero & (abs((degrees + 180) % 360 - 180) > COMPASS_STEP_DEG)
    abrupt = zero & (np.r_[False, far[:-1]] | np.r_[far[1:], False])
    return np.asarray(~(zero & np.isin(runs, runs[abrupt])))


def _compass(
    recording: Recording, valid: np.ndarray, ticks: np.ndarray, path: np.ndarray, north_deg: float, remarks: list[str]
) -> tuple[np.ndarray | None, np.ndarray]:
    """At each tick: the recorded heading, if it can be believed, and its angle to the course."""
    known = np.flatnonzero(valid & (abs(recording.heading_deg) <= 720))
    if not recording.heading_deg[known].any():
        return None, np.zeros(len(ticks))
    known = known[_read_headings(recording.heading_deg[known])]
    stated = recording.heading_deg[known]
    compass = _smooth(np.interp(ticks, recording.seconds[known], np.unwrap(np.radians(stated + north_deg))), COMPASS_S)
    crabs = abs((compass - _course(path) + np.pi) % (2 * np.pi) - np.pi)
    crab = float(np.median(crabs))
    degrees = np.degrees(crab)
    if np.degrees(crab) > MAX_CRAB_DEG:
        remarks.append(
            tr("Its compass is {degrees:.0f} degrees off its course, so the course was used.", degrees=degrees)
        )
        return None, np.zeros(len(ticks))
    if np.degrees(crab) > NOTED_CRAB_DEG:
        remarks.append(
            tr(
                "Its compass is {degrees:.0f} degrees off its course. If no current explains that, take the heading "
                "from the course (--heading course).",
                degrees=degrees,
            )
        )
    moving = np.hypot(*np.gradient(_smooth(path, COURSE_S), TICK_S, axis=0).T) > LEAST_SPEED_M_S
    return compass, (crabs * moving).clip(crab, np.pi / 2)


def _laybacks(recording: Recording, apart_m: float | None, remarks: list[str]) -> np.ndarray:
    """`apart_m` is how far the recorded sonar lies from the recorded ship, if the file has both."""
    count = len(recording)
    stated = np.flatnonzero((abs(recording.layback_m) > 0.01) & (abs(recording.layback_m) < MAX_LAYBACK_M))
    if len(stated) > max(3, count / 100):  # Fewer are damage.
        layback = np.interp(np.arange(count), stated, median_filter(recording.layback_m[stated], 5, mode="mirror"))
        # Some programs store a position that they have already moved, and the layback too.
        return layback * (apart_m is None or apart_m < np.median(abs(layback)) / 2)
    cable = median_filter(recording.cable_m, 5, mode="mirror")
    if np.median(cable) > 1 and apart_m is not None and apart_m < 1:
        remarks.append(tr("Its layback was worked out from the cable's length and the sonar's depth."))
        return np.asarray(np.sqrt((cable**2 - np.nan_to_num(recording.depth_m).clip(0, cable) ** 2).clip(0)))
    return np.zeros(count)


def _lever_m(recording: Recording, settings: ReadSettings, apart_m: float | None) -> tuple[float, float]:
    """From the recorded position to the transducers, to starboard and ahead."""
    right, ahead = np.mean([side.mount_m for side in recording.sides.values()], axis=0) - recording.antenna_m
    if apart_m is not None and apart_m > RESOLVED_M:
        right = ahead = 0.0
    return right if settings.offset is None else settings.offset, ahead


def track_of(recording: Recording, settings: ReadSettings, epsg: int | None = None) -> Track:
    """The sonar's track in the UTM zone `epsg`, or in its own."""
    seconds = recording.seconds
    ship = recording.ship_xy
    has_ship = _given(ship)
    points = recording.sonar_xy if _given(recording.sonar_xy).sum() >= has_ship.sum() / 2 else ship
    valid = _given(points)
    if not valid.any():
        return _unplaced(recording, tr("It holds no positions."))
    remarks = []
    north_deg = 0.0
    if crs := _system(recording, points[valid], settings):
        epsg, north_deg = _zone(recording, points[valid], crs, epsg)
        points = convert(points, crs, epsg)
        ship = convert(ship, crs, epsg)
    else:
        epsg = None
        remarks.append(
            tr("Its positions are in metres, on a grid that it does not name. Give the coordinate system (--crs).")
        )
    fixes = _screened(points, valid)
    if len(fixes) < 2:
        return _unplaced(recording, tr("Its position never changes."))

    ticks = np.arange(0, seconds[-1] + 2 * TICK_S, TICK_S)
    times = seconds[fixes] - np.clip(recording.latency_s, 0, 5)
    path = _path(ticks, times, points[fixes])
    sure = _sure(seconds, ticks, path, times, points, fixes)
    jumps_m = _jumps_m(ticks, times, points[fixes], remarks)
    compass, crabs = _compass(recording, valid & (settings.heading == "compass"), ticks, path, north_deg, remarks)

    both = valid & has_ship & np.isfinite(ship).all(axis=1)
    apart_m = float(np.median(np.hypot(*(points[both] - ship[both]).T))) if both.any() else None
    given = settings.layback
    layback = _laybacks(recording, apart_m, remarks) if given is None else np.full(len(recording), given)
    # A towed sonar points at its tow, but its quick yawing does not swing it round the ship.
    towed = axes(_course(path) if compass is None else _smooth(compass, COURSE_S))[1]
    path = path - _smooth(np.interp(ticks, seconds, layback), COURSE_S)[:, None] * towed
    headings = np.interp(seconds, ticks, _course(path) if compass is None else compass)
    right, ahead = _lever_m(recording, settings, apart_m)
    starboard, forward = axes(headings)
    return Track(
        positions=interpolated(seconds, ticks, path) + ahead * forward + right * starboard,
        headings=headings,
        pitches=_tilts(recording.pitch_deg),
        rolls=_tilts(recording.roll_deg),
        sure=sure,
        crabs=np.interp(seconds, ticks, crabs),
        jumps_m=np.interp(seconds, ticks, jumps_m),
        epsg=epsg,
        remarks=remarks,
        layback_m=float(np.median(abs(layback))),
    )
