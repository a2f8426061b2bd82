"""A rendered flight: photos of a field with known mines, tagged as a drone with imperfect sensors would tag them."""

import io
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from ...detection.labels import yolo_text
from ...detection.simulation import Rng
from ...files.disk import write_whole
from ...geometry.geodesy import WGS84, convert, grid_factors, utm_epsg
from ..camera import attitude, focal_from_35mm
from .ground import made_ground
from .ordnance import PFM1_LENGTH_M
from .photographing import to_bytes
from .projection import random_light
from .scene import Props, Scene


@dataclass(frozen=True)
class Field:
    """Ground seen from above. Metres run east and north from its south-west corner."""

    picture: np.ndarray
    pixel_m: float
    mines: np.ndarray
    corner: tuple[float, float] = (36.41, 49.62)  # Longitude and latitude.

    @property
    def epsg(self) -> int:
        """Its UTM zone."""
        return utm_epsg([self.corner])

    @property
    def size_m(self) -> np.ndarray:
        """East to west, and south to north."""
        return np.array(self.picture.shape[1::-1]) * self.pixel_m

    def on_grid(self, metres: np.ndarray) -> np.ndarray:
        """(n, 2) metres in the field, in its UTM zone."""
        return np.asarray(metres + convert(self.corner, WGS84, self.epsg))


@dataclass(frozen=True)
class Drone:
    """A camera, and the standard deviations of its tags' errors."""

    size: tuple[int, int] = (4000, 3000)
    equivalent_mm: int = 24
    height_m: float = 10.0
    shared_gps_m: float = 1.3
    own_gps_m: float = 0.5
    compass_deg: float = 5.0
    tilt_deg: float = 0.5
    barometer_m: float = 0.15
    rtk: bool = False  # Whether its tags claim an RTK fix.

    @property
    def focal_px(self) -> float:
        """The focal length in pixels."""
        return focal_from_35mm(self.equivalent_mm, self.size)


def make_field(
    size_m: tuple[float, float],
    pixel_m: float,
    mines: int,
    rng: Rng,
    ground: np.ndarray | None = None,
    clutter_per_m2: float = 0.5,
) -> Field:
    """Mines and look-alikes on grass, or on the given 8-bit picture of ground. Mines keep a metre from the edge."""
    light = random_light(rng, oblique_share=0)
    shape = (round(size_m[1] / pixel_m), round(size_m[0] / pixel_m))
    canvas = made_ground("grass", shape, 1 / pixel_m, light, rng) if ground is None else ground.astype(np.float32) / 255
    scene = Scene(canvas, PFM1_LENGTH_M / pixel_m, light, Props(int(rng.integers(2**31)), 12), rng)
    for _ in range(round(clutter_per_m2 * size_m[0] * size_m[1])):
        scene.add_look_alike(scene.anywhere(), rng.random() < 0.3)
    places: list[np.ndarray] = []
    while len(places) < mines:
        place = rng.uniform(1, np.subtract(size_m, 1))
        if all(np.hypot(*(place - other)) > 0.5 for other in places):
            places.append(place)
            scene.add_target((place[0] / pixel_m, canvas.shape[0] - place[1] / pixel_m), rng.random() < 0.2)
    return Field(to_bytes(canvas), pixel_m, np.array(places).reshape(-1, 2))


def lawnmower(field: Field, drone: Drone, lines: int, photos_a_line: int) -> list[tuple[float, float, float]]:
    """East, north and heading of photos on north-south lines, spread to show the whole field."""
    margin = np.minimum(0.52 * np.array(drone.size) * drone.height_m / drone.focal_px, field.size_m / 2)
    east, north = (
        np.linspace(margin[axis], field.size_m[axis] - margin[axis], count)
        for axis, count in enumerate((lines, photos_a_line))
    )
    return [(x, y, 180.0 * (line % 2)) for line, x in enumerate(east) for y in north[:: -1 if line % 2 else 1]]


def tagged_jpeg(
    picture: np.ndarray, lon_lat: tuple[float, float], xmp: dict[str, float], equivalent_mm: int, time: datetime
) -> bytes:
    """The picture with the tags that a DJI drone writes."""
    exif = Image.Exif()
    exif.update({Base.Make: "DJI", Base.Model: "Simulated"})
    exif[IFD.Exif] = {Base.FocalLengthIn35mmFilm: equivalent_mm, Base.DateTimeOriginal: f"{time:%Y:%m:%d %H:%M:%S}"}
    lon, lat = ((abs(value) // 1, abs(value) * 60 % 60 // 1, round(abs(value) * 3600 % 60, 5)) for value in lon_lat)
    hemispheres = {GPS.GPSLongitudeRef: "EW"[int(lon_lat[0] < 0)], GPS.GPSLatitudeRef: "NS"[int(lon_lat[1] < 0)]}
    exif[IFD.GPSInfo] = {GPS.GPSLongitude: lon, GPS.GPSLatitude: lat, **hemispheres}
    attributes = " ".join(f'drone-dji:{name}="{value:+.2f}"' for name, value in xmp.items())
    packet = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/" {attributes}/></rdf:RDF></x:xmpmeta>'
    )
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "JPEG", quality=92, exif=exif, xmp=packet.encode())
    return buffer.getvalue()


def fly(field: Field, drone: Drone, stations: list[tuple[float, float, float]], folder: Path, rng: Rng) -> np.ndarray:
    """Write `photos` and their true `labels` into the folder. Returns the GPS shift that the photos share."""
    shift = rng.normal(0, drone.shared_gps_m, 2)
    north_deg, stretch = grid_factors(field.epsg, *field.corner)
    lens = np.array([[drone.focal_px, 0, drone.size[0] / 2], [0, drone.focal_px, drone.size[1] / 2], [0, 0, 1]])
    # From the field's pixel indices to metres, and from our pixel frame to OpenCV's.
    to_metres = np.array([[1, 0, 0.5], [0, -1, field.picture.shape[0] - 0.5], [0, 0, 1 / field.pixel_m]])
    to_indices = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
    write_whole(folder / "labels" / "classes.txt", "PFM-1\n")
    for number, (east, north, heading) in enumerate(stations, 1):
        yaw, pitch, roll = rng.normal((heading, -90, 0), (2, drone.tilt_deg, drone.tilt_deg))
        height_m = rng.normal(drone.height_m, 0.1)
        rotation = attitude(yaw, pitch + 90, roll, zero_is_down=True)
        to_photo = lens @ rotation.T @ np.array([[1, 0, -east], [0, 1, -north], [0, 0, -height_m * stretch]])
        picture = cv2.warpPerspective(
            field.picture, to_indices @ to_photo @ to_metres, drone.size, borderMode=cv2.BORDER_REFLECT
        )

        gps = field.on_grid(np.array([east, north]) + shift + rng.normal(0, drone.own_gps_m, 2))
        xmp = {
            "RelativeAltitude": rng.normal(height_m, drone.barometer_m),
            "GimbalYawDegree": (rng.normal(yaw - north_deg, drone.compass_deg) + 180) % 360 - 180,
            "GimbalPitchDegree": -90,
            "GimbalRollDegree": 0,
            **({"RtkFlag": 50} if drone.rtk else {}),
        }
        lon, lat = convert(gps, field.epsg, WGS84).tolist()
        time = datetime(2026, 5, 4, 10) + timedelta(seconds=2 * number)
        write_whole(
            folder / "photos" / f"SIM_{number:04}.JPG", tagged_jpeg(picture, (lon, lat), xmp, drone.equivalent_mm, time)
        )

        seen = np.c_[field.mines, np.ones(len(field.mines))] @ to_photo.T
        centres = seen[:, :2] / seen[:, 2:]
        half = PFM1_LENGTH_M * drone.focal_px / height_m / 2
        centres = centres[((centres > half) & (centres < np.subtract(drone.size, half))).all(axis=1)]
        text = yolo_text(np.c_[centres - half, centres + half], [0] * len(centres), *drone.size)
        write_whole(folder / "labels" / f"SIM_{number:04}.txt", text)
    return shift
