"""XTF lines drawn from plain geometry, without the simulator: speckled flat seabed with one block on it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import cv2
import numpy as np
import pyproj
import rasterio

from holomine_engine.jobs.api import run_job
from holomine_engine.sonar.simulation.writer import file_header, ping_packet
from scenes import HOME, moved, offset

PINGS, PING_M, SAMPLES, RANGE_M = 300, 0.08, 512, 20.0


@dataclass(frozen=True)
class Line:
    """It starts at HOME. The block is 1.2 m along the track and 0.5 m across, and `across` is to starboard."""

    heading: float = 40.0
    altitude: float = 3.0
    across: float = 11.0
    along: float = 8.0
    height: float = 0.4

    def place(self, along, across=0.0):
        """True metres east and north of HOME."""
        angle = np.radians(self.heading)
        return along * np.array([np.sin(angle), np.cos(angle)]) + across * np.array([np.cos(angle), -np.sin(angle)])

    @property
    def block(self):
        return self.place(self.along, self.across)

    @property
    def shadow_m(self):
        return (abs(self.across) + 0.25) * self.height / (self.altitude - self.height)

    def echoes(self, number, side, rng, range_m=RANGE_M):
        slant = (np.arange(SAMPLES) + 0.5) * range_m / SAMPLES
        level = np.where(slant > self.altitude, 3000 * (self.altitude / slant) ** 0.7, 100)
        if abs(number * PING_M - self.along) < 0.6 and side * self.across > 0:
            near, far = (np.hypot(abs(self.across) + edge, self.altitude - self.height) for edge in (-0.25, 0.25))
            end = np.hypot(abs(self.across) + 0.25 + self.shadow_m, self.altitude)
            level *= np.select([slant < near, slant < far, slant < end], [1, 4, 0.15], 1)
        return level * np.sqrt(rng.gamma(4, 1 / 4, SAMPLES))

    def write(self, path, edit=None, header=None):
        """`edit` may change each ping's keywords, or return several packets' in their place."""
        rng, packets = np.random.default_rng(0), []
        for number in range(PINGS):
            lon, lat = moved(*self.place(number * PING_M))
            ping = {
                "time": datetime(2024, 5, 1, 23, 59, 50) + timedelta(seconds=number * 0.08),
                "samples": {0: self.echoes(number, -1, rng)[::-1], 1: self.echoes(number, 1, rng)},
                "range_m": RANGE_M, "PingNumber": number, "SensorXcoordinate": lon, "SensorYcoordinate": lat,
                "SensorHeading": self.heading, "SensorPrimaryAltitude": self.altitude, "SoundVelocity": 750,
            }  # fmt: skip
            packets += [ping_packet(**each) for each in (edit and edit(number, ping)) or [ping]]
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(bytes(header or file_header([(1, 600), (2, 600)])) + b"".join(packets))
        return path


def set_position(ping, east_north, who="Sensor"):
    ping[f"{who}Xcoordinate"], ping[f"{who}Ycoordinate"] = moved(*east_north)


def from_home(points, crs):
    lon, lat = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(*points)
    return offset({"lon": lon, "lat": lat}, HOME)


def brightest(path, **options):
    """Where the mosaic of this file is brightest, and the job's result."""
    result = run_job("mosaic-sonar", {"records": path, "out": path.with_suffix(".tif"), **options})
    with rasterio.open(path.with_suffix(".tif")) as mosaic:
        smooth = cv2.GaussianBlur(mosaic.read(1).astype(np.float32), (0, 0), 6)
        return from_home(mosaic.xy(*np.unravel_index(smooth.argmax(), smooth.shape)), mosaic.crs), result
