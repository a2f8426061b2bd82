"""CPU time and peak memory of detect-photos as a flight grows: python benchmarks/scale.py [COUNT...]

Each flight is one block of overlapping photos, all aligned together. The job itself runs on real, tagged files, but no
pixel is looked at: each photo's features and boxes are made up from spots on gently rolling ground. So this times
all that can grow with the flight: tags, the cache, matching, alignment, relief, fusion, coverage and the survey.
The default counts take about a minute. Give 500 and 15000 for a whole day.
"""

import math
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

import numpy as np

import holomine_engine
from holomine_engine.detection.boxes import Boxes
from holomine_engine.files.images import to_jpeg
from holomine_engine.geometry.geodesy import WGS84, convert, grid_factors
from holomine_engine.photos.alignment.features import DESCRIPTOR_LENGTH, Features
from holomine_engine.photos.camera import attitude, focal_from_35mm
from holomine_engine.photos.footprint import COLUMNS, ROWS
from holomine_engine.photos.look import Look, Task
from holomine_engine.photos.simulation.flight import tagged_jpeg
from uneven_ground import Pose

SIZE = (800, 600)
HEIGHT_M = 3.0
SPACING_M = (1.8, 1.35)  # The overlaps of plan-flight: each spot is in about six photos.
CORNER = (36.41, 49.62)
EPSG = 32637
SPOT_M = 0.22  # One spot in each square of this side: about 290 a photo, of which four in five are found.
MINE_SHARE = 0.002  # Of the spots.
TABLE = np.random.default_rng(0).standard_normal((2**16, 3 + DESCRIPTOR_LENGTH), np.float32)
CROP = to_jpeg(np.random.default_rng(0).integers(60, 160, (72, 72, 3), np.uint8))


@dataclass(frozen=True)
class Flight:
    """Lines of photos over a square field."""

    count: int

    def pose(self, number: int) -> Pose:
        rng = np.random.default_rng(number)
        per_line = math.ceil(math.sqrt(self.count * SPACING_M[0] / SPACING_M[1]))
        line, step = divmod(number, per_line)
        place = np.multiply(SPACING_M, (line, per_line - 1 - step if line % 2 else step))
        rotation = attitude(*rng.normal((180 * line, 0, 0), (2, 0.5, 0.5)), zero_is_down=True)
        return Pose(rng.normal((*place, HEIGHT_M), 0.03), rotation, SIZE, focal_from_35mm(24, SIZE), 0.02)

    def write(self, folder: Path) -> None:
        rng = np.random.default_rng(0)
        origin = convert(CORNER, WGS84, EPSG)
        north_deg = grid_factors(EPSG, *CORNER)[0]
        blank = np.zeros(SIZE[::-1], np.uint8)
        for number in range(self.count):
            pose = self.pose(number)
            yaw_deg = math.degrees(math.atan2(-pose.rotation[1, 0], pose.rotation[0, 0])) - north_deg
            xmp = {
                "RelativeAltitude": rng.normal(pose.centre[2], 0.1),
                "GimbalYawDegree": (rng.normal(yaw_deg, 5) + 180) % 360 - 180,
                "GimbalPitchDegree": -90,
                "GimbalRollDegree": 0,
            }
            lon_lat = convert(rng.normal(origin + pose.centre[:2], 0.2), EPSG, WGS84).tolist()
            taken = datetime(2026, 5, 4, 7) + timedelta(seconds=2 * number)
            (folder / f"{number:05}.jpg").write_bytes(tagged_jpeg(blank, lon_lat, xmp, 24, taken))

    def look_at(self, task: Task) -> Look:
        """What stands in for the work on the photo's pixels."""
        pose = self.pose(int(task.path.stem))
        rng = np.random.default_rng(int(task.path.stem))
        squares = np.mgrid[-12:13, -9:10].reshape(2, -1).T + (pose.centre[:2] / SPOT_M).astype(int)
        rows = (squares @ (2654435761, 40503 * 7919)) ** 2 >> 20 & 0xFFFF
        places = (squares + 0.3 * TABLE[rows, :2]) * SPOT_M
        pixels = pose.pixels_of(np.c_[places, 0.05 * np.sin(places / 3).sum(axis=1)])
        inside = np.isfinite(pixels[:, 0])
        found = inside & (rng.random(len(rows)) < 0.8)
        looks = 20 * TABLE[rows[found], 3:] + 8 * rng.standard_normal((found.sum(), DESCRIPTOR_LENGTH), np.float32)
        features = Features(rng.normal(pixels[found], 0.35).astype(np.float32), looks.clip(-127, 127).astype(np.int8))
        mines = pixels[inside & (rows < MINE_SHARE * len(TABLE))]
        boxes = Boxes(np.c_[mines - 11, mines + 11], np.full(len(mines), 0.95), np.zeros(len(mines), int))
        return Look(task.lengths, None, boxes, [CROP] * len(mines), features, np.ones((ROWS, COLUMNS), bool))


def measure(count: int) -> str:
    flight = Flight(count)
    with tempfile.TemporaryDirectory() as name, mock.patch("holomine_engine.photos.flight.look_at", flight.look_at):
        (photos := Path(name, "photos")).mkdir()
        flight.write(photos)
        starts = {"Tags": time.process_time()}  # Of each stage, by the progress that it reports.

        def note(event: dict) -> None:
            starts.setdefault(event["text"].partition(":")[0], time.process_time())

        result = holomine_engine.detect_photos(photos, out=Path(name, "s.gpkg"), progress=note)
        each_ms = 1000 * np.diff([*starts.values(), time.process_time()]) / count
        radii_m = [each.error_m for each in holomine_engine.open_survey(Path(name, "s.gpkg")).contacts()]
    stages = "; ".join(f"{stage[:20]} {ms:.1f}" for stage, ms in zip(starts, each_ms, strict=True) if ms > 0.1)
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    circles = f"Circles: median {np.median(radii_m):.2f} m, widest {max(radii_m):.2f} m."
    figures = f"{count:,} photos: {each_ms.sum():.0f} CPU ms each ({stages}), {peak_gb:.2f} GB."
    return " ".join([figures, circles, *result.summary])


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (250, 750)):
        with ProcessPoolExecutor(1) as pool:  # So that each has a peak of its own.
            print(pool.submit(measure, count).result(), flush=True)
