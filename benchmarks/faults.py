"""Whether circles and "imaged" stay true when tags or ground are faulty.

    python benchmarks/faults.py [--flights 34] [--rendered] [FAULT...]

A flight is 20 photos from 6 to 12 m, with the named fault. One in four has a second fault, and one in eight is not
aligned. Real files carry the tags. To save time the features are made up, from spots on the true ground, and the job's
steps are called one by one; with --rendered, pixels are rendered and locate-boxes itself runs.
"""

import argparse
import json
import tempfile
import zlib
from dataclasses import astuple, dataclass
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import shapely
from scipy import ndimage

import holomine_engine
from faulty_flights import EPSG, FAULTS, SIZE, Flight, make_flight, write_flight
from holomine_engine.detection.boxes import Boxes
from holomine_engine.detection.card import ClassSize
from holomine_engine.detection.labels import read_boxes
from holomine_engine.geometry.geodesy import WGS84, convert_shape
from holomine_engine.photos.folder import list_photos
from holomine_engine.photos.footprint import COLUMNS, ROWS, Condition
from holomine_engine.photos.mapping import Examined, map_photos
from holomine_engine.photos.placing import place_photos
from holomine_engine.photos.priors import Known, make_priors
from holomine_engine.photos.target import Target
from holomine_engine.survey.records import Sighting, Status
from holomine_engine.work.progress import Progress
from uneven_ground import sample

TARGET = Target(
    {"PFM-1": ClassSize(0.12, 0.12, 1)}
)  # The photos are small, to be quick. None is to count as too coarse.
BLANK = np.full((*SIZE[::-1], 3), 128, np.uint8)
INNER_M = 4.0  # Ground this far inside the true coverage is its inner part.
STEP_M = 0.4


@dataclass(frozen=True)
class Mapped:
    """Each placed contact's position, radius and sightings (photo number and pixel); and the ground called imaged."""

    contacts: list[tuple[np.ndarray, float, list[tuple[int, np.ndarray]]]]
    imaged: shapely.Geometry


@dataclass(frozen=True)
class Tally:
    """Sums over flights. Areas are in square metres."""

    mines: float = 0  # That some photo shows.
    placed: float = 0
    pairs: float = 0  # Of a mine and a contact that holds a sighting of it.
    within: float = 0
    radii_m: float = 0
    imaged: float = 0
    unseen: float = 0  # Called imaged, but in no photo.
    inner: float = 0
    inner_imaged: float = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*np.add(astuple(self), astuple(other)).tolist())

    def __str__(self) -> str:
        pairs = max(self.pairs, 1)
        return (
            f"{self.placed / max(self.mines, 1):.0%} | {self.within / pairs:.1%} | {self.radii_m / pairs:.2f} m | "
            f"{self.pairs / max(self.placed, 1):.2f} | {self.unseen / max(self.imaged, 1):.2%} | "
            f"{self.inner_imaged / max(self.inner, 1):.1%}"
        )


def by_steps(
    flight: Flight,
    folder: Path,
    align: bool,
    rng: np.random.Generator,
    gaps: float = np.nan,
    height_m: float | None = None,
) -> Mapped:
    """`gaps` stands for what the photos show of leaves. By default they are not green. `height_m` is --height."""
    dem = write_flight(flight, [BLANK] * len(flight.poses), folder)
    photos = list_photos(folder)[0]
    features = flight.world.features(flight.poses, flight.height_m, rng)
    priors = make_priors([photo.tags for photo in photos], EPSG, Known(height_m=height_m, dem=dem))
    features_of = (lambda index: features[int(photos[index].source[:3])]) if align else None
    condition = Condition(np.ones((ROWS, COLUMNS), bool), gaps=np.full((ROWS, COLUMNS), gaps))
    examined = []
    for photo, placement in zip(photos, place_photos(priors, features_of, [], Progress()).placements, strict=True):
        boxes = Boxes(read_boxes(photo.path.with_suffix(".txt"), *SIZE)[0])
        seen = [Sighting(photo.source, *centre, 5, 5, TARGET.name, 1, b"") for centre in boxes.centres]
        examined.append(Examined(photo, placement, condition, seen))
    contacts, coverage = map_photos(examined, TARGET, EPSG, None)
    return Mapped(
        [
            (own.position, own.error_m, [(int(seen.source[:3]), (seen.x_px, seen.y_px)) for seen in own.sightings])
            for own in contacts
            if own.position is not None
        ],
        shapely.union_all([row.footprint for row in coverage if row.status is Status.IMAGED]),
    )


def by_the_job(flight: Flight, folder: Path, align: bool, texture: np.ndarray) -> Mapped:
    dem = write_flight(flight, [flight.world.render(pose, texture, 0.025) for pose in flight.poses], folder)
    with mock.patch("holomine_engine.photos.locate_boxes.Target", lambda: TARGET):
        holomine_engine.locate_boxes(
            folder,
            labels=folder,
            classes=TARGET.name,
            dem=dem,
            no_align=not align,
            out=folder / "s.gpkg",
            json=folder / "s.json",
        )
    survey = json.loads((folder / "s.json").read_text())

    def shape_of(row: dict) -> shapely.Geometry:
        return convert_shape(shapely.from_geojson(json.dumps(row["geometry"])), WGS84, EPSG)

    def seen_in(contact: dict) -> list:
        own = (row for row in survey["sightings"] if row["contact_id"] == contact["contact_id"])
        return [(int(row["source"][:3]), (row["x_px"], row["y_px"])) for row in own]

    return Mapped(
        [(shape_of(row).coords[0], row["error_m"], seen_in(row)) for row in survey["contacts"] if row["geometry"]],
        shapely.union_all(
            [shape_of(row) for row in survey["coverage"] if row["status"] == "imaged" and row["geometry"]]
        ),
    )


def score(flight: Flight, mapped: Mapped) -> Tally:
    world = flight.world
    pixels = np.nan_to_num([world.seen_at(pose, flight.mines) for pose in flight.poses], nan=1e6)
    pairs = [
        (mine, np.hypot(*(position - flight.origin - flight.mines[mine, :2])) <= radius_m, radius_m)
        for position, radius_m, sightings in mapped.contacts
        for mine in {np.hypot(*(pixels[photo] - pixel).T).argmin() for photo, pixel in sightings}
    ]
    mines, within, radii_m = np.reshape(pairs, (-1, 3)).T

    places = np.dstack(np.meshgrid(*[np.arange(-38, 38, STEP_M)] * 2))
    points = world.on_top(places.reshape(-1, 2))
    in_frame = np.zeros(len(points), bool)
    seen = np.zeros(len(points), bool)
    for pose in flight.poses:
        near = np.flatnonzero(
            ~seen & (abs(points[:, :2] - pose.centre[:2]).max(axis=1) < pose.centre[2] - points[:, 2])
        )
        in_frame[near] |= np.isfinite(pose.pixels_of(points[near])[:, 0])
        seen[near] = np.isfinite(world.seen_at(pose, points[near])[:, 0])
    seen &= sample(world.cover, points) == 0
    inner = seen & (ndimage.distance_transform_edt(in_frame.reshape(places.shape[:2])).ravel() * STEP_M > INNER_M)
    imaged = shapely.contains_xy(mapped.imaged, *(points[:, :2] + flight.origin).T)
    # The whole map is off by the flight's GPS shift, which loses no coverage.
    kept = shapely.contains_xy(mapped.imaged, *(points[inner, :2] + flight.origin + flight.shift_m).T)
    areas = (STEP_M**2 * marked.sum() for marked in (imaged, imaged & ~seen, inner, kept))
    return Tally(
        (pixels[..., 0] < 1e6).any(axis=0).sum(), len(set(mines)), len(mines), within.sum(), radii_m.sum(), *areas
    )


def fly(fault: str, number: int, count: int, seed: int = 0, texture: np.ndarray | None = None) -> Tally:
    """Flight `number` of `count` with this fault."""
    rng = np.random.default_rng([seed, number, zlib.crc32(fault.encode())])
    # The flights' GPS shifts are spread evenly over their distribution, as so few would not be by chance.
    shift = np.sqrt(-2 * np.log(1 - (number + 0.5) / count)) * np.exp(2j * np.pi * rng.random())
    faults = {fault}
    align = True
    if fault != "clean":
        faults |= {rng.choice(FAULTS)} if rng.random() < 1 / 4 else set()
        align = rng.random() > 1 / 8
    flight = make_flight(faults, np.array([shift.real, shift.imag]), rng)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        mapped = by_steps(flight, folder, align, rng) if texture is None else by_the_job(flight, folder, align, texture)
    return score(flight, mapped)


def made_texture() -> np.ndarray:
    """Mottled soil, 50 m square at 2.5 cm a pixel."""
    rng = np.random.default_rng(0)
    grain = sum(
        cv2.resize(rng.standard_normal((2000 // step,) * 2, np.float32), (2000, 2000)) for step in (2, 5, 16, 60)
    )
    return np.clip(12 * grain[..., None] + np.float32([120, 105, 80]), 0, 255).astype(np.uint8)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("faults", nargs="*", default=("clean", *FAULTS))
    parser.add_argument("--flights", type=int, default=34)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rendered", action="store_true")
    options = parser.parse_args()
    texture = made_texture() if options.rendered else None
    print(
        "| Fault | Mines placed | In their circles | Mean `error_m` | Contacts a mine "
        "| Imaged, but in no photo | Inner ground imaged |"
    )
    total = Tally()
    for fault in options.faults:
        tally = sum((fly(fault, n, options.flights, options.seed, texture) for n in range(options.flights)), Tally())
        total += tally
        print(f"| {fault} | {tally} |", flush=True)
    print(f"| All | {total} |")
