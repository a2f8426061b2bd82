"""Simulated flights with a fault in their tags or their ground, and the truth about them. See faults.py."""

import io
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import rasterio
from PIL import Image
from PIL.ExifTags import IFD, Base

from holomine_engine.geometry.geodesy import WGS84, convert, grid_factors
from holomine_engine.photos.camera import attitude, focal_from_35mm
from uneven_ground import EAST, NORTH, Pose, World, bumps, sample

SIZE = (640, 480)
EPSG = 32637
TAKEOFF_M = 150.0
LINES, PHOTOS_A_LINE = 4, 5
GROUND_FAULTS = ("slope", "hills", "step", "high ground", "trees", "tall crop")
TAG_FAULTS = (
    "wrong datum", "terrain voids", "frozen GPS", "coarse GPS", "GPS jumps", "EXIF against XMP", "RTK base", "copies",
)  # fmt: skip
FAULTS = GROUND_FAULTS + TAG_FAULTS


@dataclass
class Flight:
    """The truth, and the tags that each photo gets. Places are metres from `origin`, in the grid of EPSG."""

    origin: np.ndarray
    height_m: float
    world: World
    poses: list[Pose]
    mines: np.ndarray
    shift_m: np.ndarray  # Of all its GPS positions.
    exif_places: np.ndarray
    xmp: list[dict]
    rounding_deg: float = 0.0
    copied: list[int] = field(default_factory=list)
    terrain: np.ndarray | None = None  # Elevations at 5 m, round the origin.

    def lon_lat(self, places: np.ndarray) -> np.ndarray:
        return convert(places + self.origin, EPSG, WGS84)


def make_world(faults: set[str], height_m: float, rng: np.random.Generator) -> World:
    angle = rng.uniform(0, 2 * np.pi)
    along = EAST * np.float32(np.cos(angle)) + NORTH * np.float32(np.sin(angle))
    ground = 0.03 * bumps(rng, 2)
    cover = np.zeros_like(ground)
    if "slope" in faults:
        ground += rng.uniform(0.08, 0.3) * along
    if "hills" in faults:
        ground += rng.uniform(0.04, 0.12) * height_m * bumps(rng, height_m)
    if "step" in faults:
        ground += rng.choice([-1, 1]) * rng.uniform(0.1, 0.45) * height_m * (along > rng.uniform(-4, 4))
    if "high ground" in faults:
        ground += rng.uniform(-0.6, 0.65) * height_m
    if "trees" in faults:
        leaves = bumps(rng, 0.5)
        for east, north in rng.uniform(-1.2, 1.2, (rng.integers(1, 5), 2)) * height_m:
            crown = 1 - np.hypot(EAST - east, NORTH - north) ** 2 / rng.uniform(1.2, 4) ** 2
            cover = np.maximum(
                cover, (crown > 0) * (rng.uniform(0.15, 0.45) * height_m * (0.7 + 0.3 * crown) + 0.15 * leaves)
            )
    if "tall crop" in faults:
        start = rng.uniform(-5, 5)
        cover += ((along > start) & (along < start + rng.uniform(5, 30))) * (
            rng.uniform(1.2, 2.5) + 0.1 * bumps(rng, 0.4)
        )
    # The drone keeps clear of the ground.
    return World(np.minimum(ground, 0.7 * height_m), np.minimum(cover, np.maximum(0.85 * height_m - ground, 0)))


def lawnmower(height_m: float, rng: np.random.Generator) -> list[tuple[np.ndarray, float]]:
    """Each photo's place and heading, at some usual overlaps."""
    across, ahead = np.array(SIZE) * height_m / focal_from_35mm(24, SIZE) * rng.uniform((0.35, 0.3), (0.5, 0.45))
    course = rng.uniform(0, 360)
    stations = []
    for line, step in np.ndindex(LINES, PHOTOS_A_LINE):
        place = complex((line - (LINES - 1) / 2) * across, (step - (PHOTOS_A_LINE - 1) / 2) * ahead * (-1) ** line)
        place *= np.exp(-1j * np.radians(course))
        stations.append((np.array([place.real, place.imag]), course + 180 * line))
    return stations


def make_flight(faults: set[str], shift: np.ndarray, rng: np.random.Generator, plan: tuple | None = None) -> Flight:
    """`shift` is the GPS error that the flight shares, in standard deviations. A `plan` is a height and stations."""
    height_m = plan[0] if plan else rng.uniform(6, 12)
    world = make_world(faults, height_m, rng)
    focal_px = focal_from_35mm(24, SIZE)
    stations = plan[1] if plan else lawnmower(height_m, rng)
    barrel = rng.uniform(-0.01, 0.04)
    origin = convert((36.41, 49.62), WGS84, EPSG) + rng.uniform(-500, 500, 2)
    north_deg = grid_factors(EPSG, 36.41, 49.62)[0]
    compass_bias = rng.normal(0, 2)
    poses, xmp = [], []
    for place, heading in stations:
        yaw, pitch, roll = rng.normal((heading, 0, 0), (2, 0.5, 0.5))
        centre = rng.normal((*place, height_m), 0.1)
        poses.append(Pose(centre, attitude(yaw, pitch, roll, zero_is_down=True), SIZE, focal_px, barrel))
        above_takeoff_m = rng.normal(centre[2], 0.15)
        xmp.append({
            "RelativeAltitude": above_takeoff_m,
            "AbsoluteAltitude": TAKEOFF_M + above_takeoff_m,
            "GimbalYawDegree": (rng.normal(yaw - north_deg + compass_bias, 5) + 180) % 360 - 180,
            "GimbalPitchDegree": -90,
            "GimbalRollDegree": 0,
        })  # fmt: skip
    truth = np.array([pose.centre[:2] for pose in poses])
    places = rng.uniform(truth.min(axis=0) - 3, truth.max(axis=0) + 3, (25, 2))
    mines = world.on_top(places[sample(world.cover, places) == 0])
    is_rtk = "RTK base" in faults
    shift_m = shift / np.hypot(*shift) * rng.uniform(0, 1.5) if is_rtk else 1.3 * shift
    tagged = rng.normal(truth + shift_m, 0.02 if is_rtk else 0.5)
    flight = Flight(origin, height_m, world, poses, mines, shift_m, tagged, xmp)
    if is_rtk:
        for tags in xmp:
            tags |= {"RtkFlag": 50, "RtkStdLon": 0.012, "RtkStdLat": 0.011}
    _spoil_positions(flight, faults, rng)
    _spoil_heights(flight, faults, rng)
    if "copies" in faults:
        flight.copied = rng.choice(len(poses), rng.integers(1, len(poses) + 1), replace=False).tolist()
    return flight


def _spoil_positions(flight: Flight, faults: set[str], rng: np.random.Generator) -> None:
    places = flight.exif_places
    good = places.copy()
    if "frozen GPS" in faults:
        start = rng.integers(0, len(places) - 2)
        places[start : start + rng.integers(3, len(places))] = places[start]
    if "GPS jumps" in faults:
        for start in rng.integers(0, len(places), rng.integers(1, 3)):
            places[start : start + rng.choice([1, 1, 3, 8])] += rng.normal(0, rng.choice([5, 30]), 2)
    if "coarse GPS" in faults:
        flight.rounding_deg = rng.choice([1 / 3600, 1e-4, 0.1 / 3600, 0.01 / 60])
    if "EXIF against XMP" in faults:
        wrong = good + rng.normal(0, 8, 2) + rng.normal(0, rng.choice([0, 4]), good.shape)
        in_xmp, flight.exif_places = (wrong, places) if rng.random() < 0.5 else (places, wrong)
        for tags, (lon, lat) in zip(flight.xmp, flight.lon_lat(in_xmp), strict=True):
            tags |= {"GpsLongitude": lon, "GpsLatitude": lat}


def _spoil_heights(flight: Flight, faults: set[str], rng: np.random.Generator) -> None:
    if not faults & {"wrong datum", "terrain voids"}:
        return
    places = np.dstack(np.meshgrid(np.arange(-297.5, 300, 5), np.arange(297.5, -300, -5)))
    flight.terrain = TAKEOFF_M + sample(flight.world.ground, places)
    if "terrain voids" in faults:
        middle = rng.uniform(-15, 15, 2)
        void = np.linalg.norm(places - middle, axis=-1) < rng.uniform(3, 25)
        flight.terrain[void] = rng.choice([-32768, -9999, 0, np.nan])
    if "wrong datum" in faults:
        hill = np.linalg.norm(places - rng.uniform(120, 250, 2) * rng.choice([-1, 1], 2), axis=-1)
        flight.terrain += 40 * np.exp(-((hill / 60) ** 2))
        datum_m = rng.uniform(-30, 45)
        is_labelled, has_relative = rng.random(2) < (0.6, 0.65)
        for tags in flight.xmp:
            tags["AbsoluteAltitude"] += datum_m
            tags |= {"AltitudeType": "RtkAlt"} if is_labelled else {}
            if not has_relative:
                del tags["RelativeAltitude"]


def write_flight(flight: Flight, pictures: list[np.ndarray], folder: Path) -> Path | None:
    """Write each photo with its tags, and its true boxes. Returns the terrain model's file, if there is one."""
    lon_lats = flight.lon_lat(flight.exif_places)
    if flight.rounding_deg:
        lon_lats = np.floor(lon_lats / flight.rounding_deg) * flight.rounding_deg
    for number, (picture, lon_lat, tags) in enumerate(zip(pictures, lon_lats, flight.xmp, strict=True)):
        jpeg = _tagged(picture, lon_lat, tags, datetime(2026, 5, 4, 10) + timedelta(seconds=2 * number))
        pixels = flight.world.seen_at(flight.poses[number], flight.mines) / SIZE
        boxes = "".join(f"0 {x:.6f} {y:.6f} 0.008 0.01\n" for x, y in pixels[np.isfinite(pixels[:, 0])])
        for name in (f"{number:03}", f"{number:03} copy")[: 1 + (number in flight.copied)]:
            (folder / f"{name}.jpg").write_bytes(jpeg)
            (folder / f"{name}.txt").write_text(boxes)
    if flight.terrain is None:
        return None
    placing = rasterio.Affine(5, 0, flight.origin[0] - 300, 0, -5, flight.origin[1] + 300)
    path = folder / "terrain.gtiff"
    with rasterio.open(path, "w", "GTiff", *flight.terrain.shape, 1, f"EPSG:{EPSG}", placing, "float32") as raster:
        raster.write(flight.terrain.astype(np.float32), 1)
    return path


def _tagged(picture: np.ndarray, lon_lat: np.ndarray, tags: dict, time: datetime) -> bytes:
    exif = Image.Exif()
    exif[Base.Make] = "DJI"
    exif[IFD.Exif] = {Base.FocalLengthIn35mmFilm: 24, Base.DateTimeOriginal: f"{time:%Y:%m:%d %H:%M:%S}"}
    lon, lat = ((seconds // 3600, seconds // 60 % 60, round(seconds % 60, 5)) for seconds in (lon_lat * 3600).round(5))
    exif[IFD.GPSInfo] = {1: "N", 2: lat, 3: "E", 4: lon}
    attributes = " ".join(f'drone-dji:{name}="{value}"' for name, value in tags.items())
    packet = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/" {attributes}/></rdf:RDF></x:xmpmeta>'
    )
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "JPEG", quality=90, exif=exif, xmp=packet.encode())
    return buffer.getvalue()
