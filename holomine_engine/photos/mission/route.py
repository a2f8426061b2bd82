"""From flight lines to waypoints: following the ground, and coming home before the battery is empty.

Points are east, north and height above the take-off point, in metres.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely

from ...errors import InputError
from ...language import tr
from .ground import Ground
from .pattern import FlightPattern

STEP_M = 1.0  # Between samples of the ground. DJI's waypoints must be at least half of this apart.
MIN_CLEARANCE = 0.5  # Of the flight height, above the highest ground nearby.
HEIGHT_TOLERANCE = 0.03  # Of the flight height. A smaller rise or dip gets no waypoint.
MAX_GRADIENT = 1.0  # Before a cliff, the climb starts early enough to be no steeper.
CLIMB_M_S = 2.0
TRANSIT_M_S = 8.0
STOP_S = 3.0  # To brake, turn and speed up again.
MAX_ROUTE_KM = 2000


@dataclass(frozen=True)
class Waypoint:
    """A point of a mission, and how the drone flies on from it."""

    point: np.ndarray
    speed_m_s: float
    stops: bool = True
    photos_for: int = 0  # Photos are taken from here until this many waypoints later.


@dataclass(frozen=True)
class Mission:
    """One battery's flight."""

    waypoints: list[Waypoint]
    transit_m: float  # The height at which the drone flies out, between far-apart lines, and home.
    duration_s: float  # From take-off to landing.


@dataclass(frozen=True)
class Route:
    """The missions in order, and the length of line that had to be flown too high for the detector."""

    missions: list[Mission]
    too_high_m: float


@dataclass(frozen=True)
class _FlownLine:
    points: np.ndarray  # (N, 3)
    turn: np.ndarray | None  # (M, 3): from the end of the line before. None if the way is at the transit height.


def plan_route(
    lines: list[np.ndarray],
    low_ground: shapely.Geometry,
    pattern: FlightPattern,
    ground: Ground,
    takeoff: np.ndarray | None,
    battery_s: float,
    return_height_m: float,
) -> Route:
    """Fly the lines, of shape (2, 2), in their order. The drone flies low only over `low_ground`.

    Without a take-off point, each mission has time to reach the farthest end of the lines.
    """
    length_km = sum(math.dist(*line) for line in lines) / 1000
    if length_km > MAX_ROUTE_KM:
        raise InputError(
            tr(
                "The lines are {length_km:,.0f} km long, and a plan at most {max_route_km:,}. Plan in parts.",
                length_km=length_km,
                max_route_km=MAX_ROUTE_KM,
            )
        )
    pieces = [piece for line in lines for piece in _cut(line, battery_s * pattern.speed_m_s / 4, pattern)]
    hull = shapely.multipoints(np.vstack([*lines, *([] if takeoff is None else [takeoff])])).convex_hull
    flown = []
    too_high_m = 0.0
    for block in _low_blocks(pieces, low_ground):
        followed, high_m = _follow(block, pattern, ground)
        flown += followed
        too_high_m += high_m
    highest_m = max(float(line.points[:, 2].max()) for line in flown)
    transit_m = math.ceil(max(ground.highest_in(hull) + return_height_m, highest_m + STEP_M))
    homes = shapely.get_coordinates(hull) if takeoff is None else takeoff[None]
    return Route(_by_battery(flown, pattern.speed_m_s, transit_m, homes, battery_s), too_high_m)


def _cut(line: np.ndarray, longest_m: float, pattern: FlightPattern) -> list[np.ndarray]:
    """A mission ends only at the end of a line, so a very long line becomes several. They overlap by one photo."""
    length_m = math.dist(*line)
    points = np.linspace(line[0], line[1], math.ceil(length_m / longest_m) + 1)
    overlap = (line[1] - line[0]) / length_m * max(pattern.photo_spacing_m, STEP_M)
    return [points[:2], *(np.array([start - overlap, end]) for start, end in pairwise(points[1:]))]


def _low_blocks(lines: list[np.ndarray], low_ground: shapely.Geometry) -> list[list[np.ndarray]]:
    """Runs of lines whose turns stay over the ground that the pilot has checked for trees and wires."""
    blocks = [lines[:1]]
    for before, line in pairwise(lines):
        if low_ground.covers(shapely.LineString([before[1], line[0]])):
            blocks[-1].append(line)
        else:
            blocks.append([line])
    return blocks


def _follow(lines: list[np.ndarray], pattern: FlightPattern, ground: Ground) -> tuple[list[_FlownLine], float]:
    """Heights for a run of lines and the turns between them, and the metres of line that are too high."""
    legs = [np.linspace(*ends, math.ceil(math.dist(*ends) / STEP_M) + 1) for ends in pairwise(np.vstack(lines))]
    samples = np.vstack(legs)
    along_m = np.r_[0, np.hypot(*np.diff(samples, axis=0).T).cumsum()]
    below = ground.height(samples)
    lowest_safe = ground.highest_near(samples) + (MIN_CLEARANCE + 2 * HEIGHT_TOLERANCE) * pattern.height_m
    heights = _no_steeper(np.maximum(below + pattern.height_m, lowest_safe), along_m)

    profiles = []
    too_high_m = 0.0
    for number, rows in enumerate(np.split(np.arange(len(samples)), np.cumsum([len(leg) for leg in legs[:-1]]))):
        kept = rows[_bends(along_m[rows], heights[rows], HEIGHT_TOLERANCE * pattern.height_m)]
        profiles.append(np.c_[samples[kept], heights[kept]])
        if number % 2 == 0:
            too_high_m += float((heights[rows] - below[rows] > pattern.limit_m).mean() * np.ptp(along_m[rows]))
    turns = [None, *(profile[1:-1] for profile in profiles[1::2])]
    return [_FlownLine(points, turn) for points, turn in zip(profiles[::2], turns, strict=True)], too_high_m


def _no_steeper(heights: np.ndarray, along_m: np.ndarray) -> np.ndarray:
    """The lowest profile that is nowhere below `heights`, and nowhere steeper than MAX_GRADIENT."""
    ramp = MAX_GRADIENT * along_m
    coming_down = np.maximum.accumulate(heights + ramp) - ramp
    going_up = np.maximum.accumulate((heights - ramp)[::-1])[::-1] + ramp
    return np.asarray(np.maximum(coming_down, going_up))


def _bends(along_m: np.ndarray, heights: np.ndarray, tolerance_m: float) -> np.ndarray:
    """The indices of the samples between which the profile is straight, within the tolerance."""
    if len(along_m) < 3:
        return np.arange(len(along_m))
    profile = shapely.LineString(np.c_[along_m, heights]).simplify(tolerance_m, preserve_topology=False)
    return np.searchsorted(along_m, shapely.get_coordinates(profile)[:, 0])


def _by_battery(
    lines: list[_FlownLine], speed_m_s: float, transit_m: float, homes: np.ndarray, battery_s: float
) -> list[Mission]:
    """Each mission takes as many lines as leave it time to fly home to the farthest of `homes`, of shape (N, 2)."""

    def to_or_from_home_s(waypoint: Waypoint) -> float:
        level_s = float(np.hypot(*(homes - waypoint.point[:2]).T).max()) / TRANSIT_M_S
        return level_s + (2 * transit_m - float(waypoint.point[2])) / CLIMB_M_S + STOP_S

    missions = []
    waypoints: list[Waypoint] = []
    spent_s = 0.0
    number = 0
    while number < len(lines):
        added = _waypoints_of(lines[number], waypoints[-1] if waypoints else None, speed_m_s, transit_m)
        added_s = _duration_s([*waypoints[-1:], *added]) + (0 if waypoints else to_or_from_home_s(added[0]))
        if spent_s + added_s + to_or_from_home_s(added[-1]) <= battery_s:
            waypoints += added
            spent_s += added_s
            number += 1
            if number < len(lines):
                continue
        if not waypoints:
            raise InputError(
                tr(
                    "A battery of {battery_minutes:g} minutes is not enough to reach the lines, fly one and come "
                    "back. Take off nearer to the area, or plan it in parts.",
                    battery_minutes=battery_s / 60,
                )
            )
        duration_s = spent_s + to_or_from_home_s(waypoints[-1])
        missions.append(Mission(_climbing_gently(waypoints), transit_m, duration_s))
        waypoints = []
        spent_s = 0.0
    return missions


def _waypoints_of(line: _FlownLine, last: Waypoint | None, speed_m_s: float, transit_m: float) -> list[Waypoint]:
    """The way from the mission's last waypoint to the line, and the line."""
    start, *middle, end = line.points
    if last is None or line.turn is None:
        above_start = _above(start, line.points[1], transit_m)
        above_last = [] if last is None else [Waypoint(_above(last.point, start, transit_m), TRANSIT_M_S)]
        way = [*above_last, Waypoint(above_start, CLIMB_M_S)]
    else:
        way = [Waypoint(point, speed_m_s, stops=False) for point in line.turn]
    return [
        *way,
        Waypoint(start, speed_m_s, photos_for=len(middle) + 1),
        *(Waypoint(point, speed_m_s, stops=False) for point in middle),
        Waypoint(end, speed_m_s),
    ]


def _above(point: np.ndarray, towards: np.ndarray, height_m: float) -> np.ndarray:
    """Nearly straight above the point. A leg that is exactly vertical has no heading."""
    step = (towards - point)[:2]
    return np.r_[point[:2] + STEP_M * step / np.hypot(*step), height_m]


def _leg_speed_m_s(start: Waypoint, end: Waypoint) -> float:
    rise_m = abs(end.point[2] - start.point[2])
    length_m = math.dist(start.point, end.point)
    return float(min(start.speed_m_s, CLIMB_M_S * length_m / rise_m)) if rise_m else start.speed_m_s


def _duration_s(waypoints: list[Waypoint]) -> float:
    return sum(
        math.dist(start.point, end.point) / _leg_speed_m_s(start, end) + STOP_S * end.stops
        for start, end in pairwise(waypoints)
    )


def _climbing_gently(waypoints: list[Waypoint]) -> list[Waypoint]:
    """Steep legs are flown more slowly, so that the drone can climb as fast as the ground does."""
    slowed = [replace(start, speed_m_s=_leg_speed_m_s(start, end)) for start, end in pairwise(waypoints)]
    return [*slowed, waypoints[-1]]
