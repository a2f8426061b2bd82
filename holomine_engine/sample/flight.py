"""The made-up task of the tutorial, the demo and the sample project: a field with known mines, and its photos."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import shapely

from ..detection.simulation import Rng, fractal, noise
from ..files.disk import write_whole
from ..geometry.geodesy import WGS84, convert, convert_shape
from ..photos.simulation.flight import Drone, Field, fly, lawnmower
from ..photos.simulation.ordnance import PFM1, SHIPPED_CLASSES
from ..photos.simulation.painting import paint_blades
from ..photos.simulation.photographing import to_bytes
from ..photos.simulation.projection import random_light
from ..photos.simulation.scene import Props, Scene
from ..photos.simulation.texture import blend

SIZE_M = (20, 15)
PIXEL_M = 0.005
LOOK_ALIKES = 30
SEED = 5
# Places are in metres east and north of the field's south-west corner.
TASK = ((4, 4.4), (18.5, 4.4), (18.5, 8), (15, 11), (4, 11))  # Its east end is too near the flight's edge: a gap.
GATE = (-60, -45)
BLADES_PER_M2 = 500
_SOIL = np.array([0.60, 0.52, 0.41], np.float32)
_GRASS = np.array([0.43, 0.50, 0.27], np.float32)
_DRONE = Drone(size=(1800, 1350), height_m=6.2, shared_gps_m=0.3, own_gps_m=0.2)


@dataclass(frozen=True)
class Mine:
    """One object that really lies in the field."""

    kind: str
    place_m: tuple[float, float]
    look: int  # The seed of its colours and its pose.


MINES = (
    Mine("PFM-1", (5.4, 9.6), 0),
    Mine("PFM-1", (7.1, 8.2), 2),
    Mine("PFM-1", (6.0, 5.6), 3),
    Mine("AP mine", (10.2, 7.3), 1),
    Mine("AP mine", (12.3, 9.4), 6),
    Mine("AT mine", (11.4, 4.9), 0),
    Mine("AT mine", (14.6, 6.2), 5),
    Mine("PFM-1", (9.2, 10.1), 1),
)
LATER_MINE = Mine("PFM-1", (8.0, 6.4), 6)  # It comes to light between the two flights.


def _meadow(rng: Rng) -> np.ndarray:
    """Patchy grass with a farm track, (rows, columns, 3) in 0..1."""
    width, height = (round(side_m / PIXEL_M) for side_m in SIZE_M)
    step = 4  # The patches need no finer pixels than this many.
    coarse = (height // step, width // step)
    south_m, east_m = np.indices(coarse, np.float32) * step * PIXEL_M
    off_track_m = abs(abs(south_m - 1.8 - 0.006 * east_m**2) - 0.7)
    cover = 0.8 + 0.3 * fractal(rng, coarse, 1.2 / (step * PIXEL_M)) - np.exp(-((off_track_m / 0.3) ** 2))
    shade = 1 + 0.06 * fractal(rng, coarse, 0.15 / (step * PIXEL_M))
    canvas = cv2.resize((blend(_SOIL, _GRASS, cover) * shade[..., None]).astype(np.float32), (width, height))
    canvas *= 1 + 0.05 * noise(rng, (height, width), 1.5)[..., None]

    roots = rng.random((BLADES_PER_M2 * SIZE_M[0] * SIZE_M[1], 2)) * (width, height)
    columns, rows = (roots // step).astype(int).T
    colours = _GRASS * np.linspace(0.8, 1.3, 16)[:, None]
    paint_blades(canvas, roots[cover[rows, columns] > rng.random(len(roots))], 0.06 / PIXEL_M, 1, colours, rng)
    return canvas


class SampleField:
    """Grass with leaves, stones and litter. The MINES lie in full view, so they are easier to find than real ones."""

    def __init__(self) -> None:
        rng = np.random.default_rng(SEED)
        light = random_light(rng, oblique_share=0)
        self._scene = Scene(_meadow(rng), PFM1.length_m / PIXEL_M, light, Props(SEED, 12), rng)
        for _ in range(LOOK_ALIKES):
            self._scene.add_look_alike(self._scene.anywhere(), covered=rng.random() < 0.3)
        self.mines: list[Mine] = []
        for mine in MINES:
            self.add(mine)

    def add(self, mine: Mine) -> None:
        """Lay one more object."""
        (ordnance,) = (each for each in SHIPPED_CLASSES if each.name == mine.kind)
        rng = np.random.default_rng(mine.look)
        scene = replace(self._scene, ordnance=ordnance, length_px=ordnance.length_m / PIXEL_M, rng=rng)
        east_m, north_m = mine.place_m
        scene.add_target((east_m / PIXEL_M, (SIZE_M[1] - north_m) / PIXEL_M), covered=False)
        self.mines.append(mine)

    def photograph(self, folder: Path, lines: int = 3, seed: int = 0) -> None:
        """Write `photos` of the westernmost `lines` of three into the folder, with the task's files beside them.

        `truth.csv` says where the mines are, `task.geojson` is the boundary, and `gate.csv` a control point.
        """
        field = Field(to_bytes(self._scene.canvas), PIXEL_M, np.array([mine.place_m for mine in self.mines]))
        photos_a_line = 4
        stations = lawnmower(field, _DRONE, 3, photos_a_line)[: lines * photos_a_line]
        fly(field, _DRONE, stations, folder, np.random.default_rng(seed))
        shutil.rmtree(folder / "labels")

        def degrees(place_m: tuple[float, float]) -> str:
            lon, lat = convert(field.on_grid(np.array(place_m)), field.epsg, WGS84)
            return f"{lon:.8f},{lat:.8f}"

        task = convert_shape(shapely.Polygon(field.on_grid(np.array(TASK))), field.epsg, WGS84)
        write_whole(folder / "task.geojson", shapely.to_geojson(task))
        write_whole(folder / "gate.csv", f"name,lon,lat\nGate,{degrees(GATE)}\n")
        rows = "".join(f"{mine.kind},{degrees(mine.place_m)}\n" for mine in self.mines)
        write_whole(folder / "truth.csv", f"class,lon,lat\n{rows}")
