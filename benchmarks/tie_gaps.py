"""How far apart two photos put one spot, over relief: python benchmarks/tie_gaps.py DATA [OTHER_CHECKOUT]

On real photos the spots are SIFT matches, which the alignment never sees, kept if they lie on their epipolar lines and
within 4 pixels in 1,000 of the pair's main plane. On rendered hills they are true. OTHER_CHECKOUT is another version
of HoloMine to measure as well.
"""

import itertools
import json
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np

from faults import made_texture
from faulty_flights import make_flight, write_flight
from holomine_engine.files import images
from holomine_engine.geometry.geodesy import EARTH
from holomine_engine.photos.camera import focal_from_35mm
from holomine_engine.photos.simulation.flight import tagged_jpeg

WIDTH_PX = 1000
KITE_WIDTH_M = 17.5  # Of a photo's ground, by the data's own note of 0.41 cm a pixel.
KITE_35MM = 28  # A guess: the photos have no tags.

Tie = tuple[tuple[str, float, float], tuple[str, float, float]]  # A photo and a place in it, as fractions, twice.


def sift_ties(paths: list[Path]) -> tuple[dict[str, np.ndarray], dict[tuple[str, str], np.ndarray]]:
    """Small copies of the photos, and (n, 2, 2) matched pixels for each pair that overlaps."""
    pictures = {}
    for path in paths:
        picture = images.read_rgb(path, 0.25)
        pictures[path.name] = images.rescale(picture, WIDTH_PX / picture.shape[1])
    found = {
        name: cv2.SIFT.create(2500, contrastThreshold=0.01).detectAndCompute(own, None)
        for name, own in pictures.items()
    }
    ties = {}
    for one, other in itertools.combinations(found, 2):
        matches = cv2.BFMatcher().knnMatch(found[one][1], found[other][1], 2)
        good = [best for best, second in matches if best.distance < 0.75 * second.distance]
        pixels = np.array([(found[one][0][m.queryIdx].pt, found[other][0][m.trainIdx].pt) for m in good]) + 0.5
        if len(good) >= 30:
            on_line = cv2.findFundamentalMat(pixels[:, 0], pixels[:, 1], cv2.FM_RANSAC, 1.5)[1].ravel() > 0
            near_plane = cv2.findHomography(pixels[:, 0], pixels[:, 1], cv2.RANSAC, 4)[1].ravel() > 0
            if (on_line & near_plane).sum() >= 25:
                ties[one, other] = pixels[on_line & near_plane][:: 1 + (on_line & near_plane).sum() // 40]
    return pictures, ties


def as_ties(names: tuple[str, str], pixels: np.ndarray, size: tuple[int, int]) -> list[Tie]:
    return [((names[0], *one), (names[1], *other)) for one, other in (pixels / size).tolist()]


def mean_gap_m(photos: Path, ties: list[Tie], checkout: Path) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ends = sorted({end for tie in ties for end in tie})
        for photo, own in itertools.groupby(ends, lambda end: end[0]):
            # Each box's score is its number, by which it is known again.
            lines = [f"0 {end[1]} {end[2]} 0.004 0.004 {1 - ends.index(end) / 1e4}\n" for end in own]
            (folder / photo).with_suffix(".txt").write_text("".join(lines))
        job = ["locate-boxes", photos, "--labels", folder, "--out", folder / "s.gpkg", "--json", folder / "s.json"]
        subprocess.run(
            [sys.executable, checkout / "run_engine.py", *job], check=True, capture_output=True, cwd=checkout
        )
        sightings = json.loads((folder / "s.json").read_text())["sightings"]
    landed = {ends[round((1 - row["score"]) * 1e4)]: row["geometry"]["coordinates"] for row in sightings}
    return float(np.mean([EARTH.inv(*landed[one], *landed[other])[2] for one, other in ties]))


def kite_flight(data: Path, folder: Path) -> list[Tie]:
    """The photos that overlap, tagged with the place, heading and height that a flat fit gives, and no tilt."""
    pictures, pairs = sift_ties(sorted((data / "ground-sites/kite-dunes").glob("*.jpg")))
    size = next(iter(pictures.values())).shape[1::-1]
    ties = []
    for number, (names, pixels) in enumerate(pairs.items()):
        first, second = ((pixels - np.divide(size, 2)) @ (1, -1j) * KITE_WIDTH_M / WIDTH_PX).T
        factor, shift = np.polyfit(second, first, 1)
        files = (f"{number}a.jpg", f"{number}b.jpg")
        for name, file, scale, place in zip(names, files, (1, factor), (0, shift), strict=True):
            height_m = abs(scale) * KITE_WIDTH_M / WIDTH_PX * focal_from_35mm(KITE_35MM, size)
            lon_lat = EARTH.fwd(-119.8801 + number / 100, 34.4071, 90 - np.angle(place, deg=True), abs(place))[:2]
            tags = {"RelativeAltitude": height_m, "FlightYawDegree": -np.angle(scale, deg=True)}
            time = datetime(2026, 5, 4, 8 + number) + timedelta(seconds=5 * files.index(file))
            (folder / file).write_bytes(tagged_jpeg(pictures[name], lon_lat, tags, KITE_35MM, time))
        ties += as_ties(files, pixels, size)
    return ties


def rendered_flight(folder: Path) -> list[Tie]:
    flight = make_flight({"hills"}, np.zeros(2), np.random.default_rng(11))
    texture = made_texture()
    write_flight(flight, [flight.world.render(pose, texture, 0.025) for pose in flight.poses], folder)
    seen = [flight.world.seen_at(pose, flight.mines) for pose in flight.poses]
    ties = []
    for one, other in itertools.combinations(range(len(seen)), 2):
        pixels = np.stack([seen[one], seen[other]], axis=1)
        ties += as_ties(
            (f"{one:03}.jpg", f"{other:03}.jpg"), pixels[np.isfinite(pixels).all(axis=(1, 2))], flight.poses[0].size
        )
    return ties


def report(title: str, photos: Path, ties: list[Tie]) -> None:
    checkouts = [Path(__file__).absolute().parents[1], *map(Path, sys.argv[2:])]
    gaps = " | ".join(f"{mean_gap_m(photos, ties, checkout):.3f} m" for checkout in checkouts)
    print(f"| {title} | {len(ties)} | {gaps} |", flush=True)


if __name__ == "__main__":
    data = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as name:
        report("Kite photos of dunes", Path(name), kite_flight(data, Path(name)))
    with tempfile.TemporaryDirectory() as name:
        report("Rendered hills", Path(name), rendered_flight(Path(name)))
    pictures, pairs = sift_ties(sorted((data / "flights/brighton").glob("*.JPG")))
    ties = [tie for names, pixels in pairs.items() for tie in as_ties(names, pixels, pictures[names[0]].shape[1::-1])]
    report("Brighton Beach", data / "flights/brighton", ties)
