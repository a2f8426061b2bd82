"""A whole survey as XTF: straight lines on opposite headings over one seabed, with the truth."""

import csv
import io
import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ...detection.simulation import Rng, noise
from ...files.disk import beside, rename_over, write_whole
from ...geometry.geodesy import WGS84, convert, grid_factors, utm_epsg
from ...work.progress import Progress
from ...work.threads import in_parallel
from ..navigation import axes
from ..xtf import KNOT_M_S
from . import library
from .meshes import extent, turned
from .props import Catalogue
from .receiver import FREQUENCY_KHZ, SOUND_M_S, Receiver, stray_echoes, transmission_loss_db
from .seabed import made_seabed
from .tracing import Body, SideView, trace
from .writer import file_header, ping_packet

HOME = (31.0, 45.5)  # Open water in the Black Sea.
START = datetime(2024, 6, 1, 8)
SPEED_M_S = 1.0
PING_S = 0.05
PING_M = SPEED_M_S * PING_S
FIX_PINGS = 4
SAMPLES = 1024
PINGS_AT_ONCE = 400
OVERLAP_PINGS = 4
CELL_M = 0.04
TILE_CELLS = 1024
SPACING = 0.6  # Of the range. Lines this close see the gap under each other.
ALTITUDE = 0.13  # Of the range.
APART_M = 7
RECEIVER = Receiver((0.7, 0.9), (1, 1), 3, 0.04)
LEVEL = 4000  # The counts of near seabed.
GAIN_SHARE = 0.8  # Of the transmission loss, which the sonar's gain makes up.


@dataclass(frozen=True)
class SurveyPlan:
    """How the lines are run."""

    lines: int
    length_m: float
    range_m: float
    layback_m: float


@dataclass(frozen=True)
class World:
    """x runs across the lines, to starboard of the first, and y along them."""

    relief: np.ndarray
    backscatter: np.ndarray
    bodies: list[Body]
    places: np.ndarray
    truth: list[tuple[str, np.ndarray]]  # For the first bodies: the kind, and its length, width and height.


def make_world(plan: SurveyPlan, kinds: Catalogue, objects: int, rng: Rng) -> World:
    """A seabed with rocks, and up to this many objects that lie clear of the tracks and of each other."""
    relief, backscatter = made_seabed(rng, (TILE_CELLS, TILE_CELLS), CELL_M, rough=0.5)
    low = np.array([-0.6 * plan.range_m, 4])
    high = np.array([((plan.lines - 1) * SPACING + 0.6) * plan.range_m, plan.length_m - 4])
    bodies = []
    places = np.empty((0, 2))
    truth = list[tuple[str, np.ndarray]]()

    def add(mesh: np.ndarray, place: np.ndarray, diffuse: float, glint: float) -> None:
        nonlocal places
        floor = _sample(relief, place[:1], place[1:])[0, 0]
        bodies.append(Body(turned(mesh, 2, rng.uniform(0, 2 * np.pi)) + np.r_[place, floor], diffuse, glint, 0.5, 1.5))
        places = np.vstack([places, place])

    for _ in range(30 * objects):
        place = rng.uniform(low, high)
        if len(truth) == objects:
            break
        under = np.min(abs(place[0] - np.arange(plan.lines) * SPACING * plan.range_m)) < ALTITUDE * plan.range_m
        if not under and (np.hypot(*(places - place).T) > APART_M).all():
            kind, mesh = kinds.draw(rng)
            add(mesh, place, rng.uniform(0.3, 1), rng.uniform(0, 1))
            truth.append((kind, np.r_[np.sort(extent(mesh)[:2])[::-1], extent(mesh)[2]]))
    for place in rng.uniform(low, high, (round(np.prod(high - low) / 60), 2)):
        add(library.rock(rng, rng.uniform(0.08, 0.25)), place, rng.uniform(0.3, 1), 0)
    return World(relief, backscatter, bodies, places, truth)


def _sample(tile: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The tile repeats, mirrored."""
    cells = np.meshgrid(*((each / CELL_M % (2 * TILE_CELLS)).astype(np.float32) for each in (x, y)))
    return cv2.remap(tile, cells[0], cells[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def _side(world: World, view: SideView, start: np.ndarray, ways: np.ndarray, rng: Rng) -> np.ndarray:
    """Samples from near to far. From `start`, range and the track run in these directions of x and y."""
    along = (np.arange(view.shape[0]) + 0.5) * view.ping_m
    x = start[0] + ways[0] * view.ground_m
    y = start[1] + ways[1] * along
    local = (world.places - start) * ways
    reach = max([20, *(size[0] for _, size in world.truth)])
    near = np.flatnonzero(((local > (0, -reach)) & (local < (view.ground_m[-1] + 5, along[-1] + reach))).all(axis=1))
    bodies = [world.bodies[index] for index in near]
    bodies = [replace(body, mesh=(body.mesh - np.r_[start, 0]) * np.r_[ways, 1]) for body in bodies]
    echoes = trace(view, _sample(world.relief, x, y), _sample(world.backscatter, x, y), bodies)
    ranges = (np.arange(SAMPLES, dtype=np.float32) + 0.5) * view.pixel_m
    intensity = RECEIVER.blurred(echoes.seabed + echoes.bodies + 0.3 * stray_echoes(view.shape, rng))
    intensity += np.where(ranges > view.altitude_m, RECEIVER.floor, RECEIVER.floor / 40).astype(np.float32)
    lambert = np.minimum(view.altitude_m / ranges, 1) ** 0.5
    level = LEVEL * lambert * 10 ** (-(1 - GAIN_SHARE) * transmission_loss_db(ranges) / 20)
    roll = np.exp(0.04 * noise(rng, (view.shape[0], 1), 30))
    return np.asarray((RECEIVER.speckled(intensity, rng) * level * roll).clip(0, 65535).astype(np.uint16))


class _Voyage:
    """The lines over one world, on a random bearing."""

    def __init__(self, plan: SurveyPlan, world: World, seed: int, rng: Rng) -> None:
        self._plan = plan
        self._world = world
        self._seed = seed
        self._epsg = utm_epsg([HOME])
        self._bearing = rng.uniform(0, 2 * np.pi)
        self.pings = round(plan.length_m / PING_M)

    def degrees(self, places: np.ndarray) -> np.ndarray:
        """Longitude and latitude of the world's places (..., 2)."""
        on_grid = convert(HOME, WGS84, self._epsg) + places @ np.array(axes(np.array(self._bearing)))
        return convert(on_grid, self._epsg, WGS84)

    def packets(self, line: int, first: int) -> bytes:
        """PINGS_AT_ONCE pings of one line, as XTF."""
        plan = self._plan
        way = -1 if line % 2 else 1
        rng = np.random.default_rng([self._seed, line, first])
        numbers = np.arange(first, min(first + PINGS_AT_ONCE, self.pings))
        altitude = ALTITUDE * plan.range_m
        start = np.array([line * SPACING * plan.range_m, 0 if way > 0 else self.pings * PING_M])
        view = SideView(altitude, 0, plan.range_m / SAMPLES, PING_M, (len(numbers) + 2 * OVERLAP_PINGS, SAMPLES), True)
        begins = start + np.array([0, way * (first - OVERLAP_PINGS) * PING_M])
        port, starboard = (
            _side(self._world, view, begins, np.array([side * way, way]), rng)[OVERLAP_PINGS:] for side in (-1, 1)
        )
        # The antenna is ahead of the sonar, and its position is repeated until the next fix.
        fixed_m = (numbers - numbers % FIX_PINGS + 0.5) * PING_M + plan.layback_m
        antenna = self.degrees(start + way * fixed_m[:, None] * (0, 1)).tolist()
        true_bearing = math.degrees(self._bearing) - grid_factors(self._epsg, *HOME)[0]
        headings = (true_bearing + 180 * (way < 0) + rng.normal(0, 0.3, len(numbers))) % 360
        return b"".join(
            ping_packet(
                START + timedelta(seconds=line * (self.pings * PING_S + 120) + number * PING_S),
                {0: port[row, ::-1], 1: starboard[row]}, plan.range_m,
                PingNumber=number, SoundVelocity=SOUND_M_S / 2, SensorSpeed=SPEED_M_S / KNOT_M_S,
                SensorXcoordinate=lon, SensorYcoordinate=lat, ShipXcoordinate=lon, ShipYcoordinate=lat,
                SensorHeading=headings[row], SensorPrimaryAltitude=altitude, Layback=plan.layback_m,
            )
            for row, (number, (lon, lat)) in enumerate(zip(numbers.tolist(), antenna, strict=True))
        )  # fmt: skip


def write_survey(out: Path, plan: SurveyPlan, world: World, seed: int, rng: Rng, progress: Progress) -> None:
    """Write an XTF file for each line, and truth.csv, into `out`."""
    voyage = _Voyage(plan, world, seed, rng)
    for line in range(plan.lines):
        path = out / f"line-{line + 1:02}.xtf"
        part = progress.part(line / plan.lines, (line + 1) / plan.lines)
        firsts = range(0, voyage.pings, PINGS_AT_ONCE)
        with beside(path) as draft:
            with draft.open("wb") as file:
                file.write(bytes(file_header([(1, FREQUENCY_KHZ), (2, FREQUENCY_KHZ)])))
                file.writelines(in_parallel(partial(voyage.packets, line), firsts, part, path.name))
            rename_over(draft, path)

    table = io.StringIO()
    rows = csv.writer(table, lineterminator="\n")
    rows.writerow(["kind", "lon", "lat", "length_m", "width_m", "height_m"])
    for (kind, size), place in zip(world.truth, world.places, strict=False):
        rows.writerow([kind, *voyage.degrees(place).round(8), *size.round(2)])
    write_whole(out / "truth.csv", table.getvalue())
