"""Simulated scans: ideal points under rough ground."""

from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from ..files.disk import write_whole
from ..geometry.geodesy import WGS84, convert, utm_epsg
from .focusing import wavenumber
from .record import SPACING_M, USUAL_GHZ

SHAPE = (51, 62)
DIRECT = 2000  # The signal that passes straight between the antennas, in the radar's counts.
PERMITTIVITY = 6
# Each scan's heading, and its points: x, y and depth in metres, and strength as a share of the direct signal.
_SCENES: tuple[tuple[int, list[tuple[float, ...]]], ...] = (
    (0, [(0.15, 0.12, 0.06, 0.09)]),
    (25, [(0.10, 0.15, 0.11, 0.06)]),
    (90, [(0.09, 0.09, 0.05, 0.07), (0.21, 0.17, 0.09, 0.05)]),
    (0, []),
)


def point_echo(x_m: float, y_m: float, depth_m: float, k: float, shape: tuple[int, int] = SHAPE) -> np.ndarray:
    """The field (rows, columns) of an ideal point. Its size is 1 straight above the point."""
    down, along = np.indices(shape) * SPACING_M
    distance = np.sqrt((along - x_m) ** 2 + (down - y_m) ** 2 + depth_m**2)
    return np.asarray(np.exp(-1j * k * distance) * (depth_m / distance) ** 2)


def rough_ground(rng: np.random.Generator, share: float, shape: tuple[int, int] = SHAPE) -> np.ndarray:
    """The direct signal, 1, and echoes of this typical size from the surface."""
    noise = rng.normal(size=(2, *shape, 2)) @ (1, 1j)
    bumps = gaussian_filter(noise[0], 5)
    return np.asarray(1 + share * bumps / bumps.std() + 0.0005 * noise[1])


def write_sample(folder: Path, lon: float, lat: float) -> Path:
    """Writes a row of scans, half a metre apart, that import-scans reads. Returns their table of positions."""
    rng = np.random.default_rng(0)
    k = wavenumber(USUAL_GHZ, PERMITTIVITY)
    epsg = utm_epsg([(lon, lat)])
    lines = ["scan,lon,lat,heading,error_m"]
    folder.mkdir(parents=True, exist_ok=True)
    for index, (heading, points) in enumerate(_SCENES):
        field = rough_ground(rng, 0.012) + sum(size * point_echo(x, y, depth, k) for x, y, depth, size in points)
        name = f"simulated_{index + 1}"
        np.save(folder / f"{name}.npy", (DIRECT * np.exp(2j * np.pi * rng.random()) * field).astype(np.complex64))
        centre = convert(convert((lon, lat), WGS84, epsg) + np.array([0.5 * index, 0]), epsg, WGS84)
        lines.append(f"{name},{centre[0]:.8f},{centre[1]:.8f},{heading},0.05")
    write_whole(folder / "positions.csv", "\n".join(lines) + "\n")
    return folder / "positions.csv"
