"""How right focusing and depths are: python benchmarks/hologram_depths.py SCANS

SCANS is the folder into which import-scans wrote the published scans.
"""

import sys
from pathlib import Path

import numpy as np

from holomine_engine.holograms.depth import strongest_echo
from holomine_engine.holograms.focusing import focus, relative, wavenumber, without_background
from holomine_engine.holograms.library import read_library
from holomine_engine.holograms.record import SPACING_M
from holomine_engine.holograms.sample import SHAPE, point_echo


def diffraction_sum(field: np.ndarray, k: float, depth_m: float) -> np.ndarray:
    """The first Rayleigh-Sommerfeld integral, run backwards, from every pixel to every pixel."""
    y, x = SPACING_M * np.indices(field.shape).reshape(2, -1)
    distance = np.sqrt((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2 + depth_m**2)
    kernel = depth_m / (2 * np.pi * distance**2) * (1 / distance - 1j * k) * np.exp(1j * k * distance)
    return (kernel @ field.ravel()).reshape(field.shape) * SPACING_M**2


def simulated() -> None:
    rng = np.random.default_rng(1)
    for permittivity in (1, 6, 20):
        k, errors, misfits = wavenumber(1.9, permittivity), [], []
        for depth in rng.uniform(0.04, 0.15, 100):
            echo = point_echo(*rng.uniform(0.03, (0.28, 0.22)), depth, k)
            # Beams from 1 / r to 1 / r^5, and noise of 5 % of the peak.
            field = 20 + echo * abs(echo) ** rng.uniform(-0.5, 1.5) + rng.normal(0, 0.035, (*SHAPE, 2)) @ (1, 1j)
            errors.append(abs(strongest_echo(field, k).depth_m - depth))
        for depth in (0.04, 0.08, 0.15):
            field = without_background(point_echo(0.1, 0.13, depth, k))
            direct = diffraction_sum(field, k, depth)
            misfits.append(np.linalg.norm(focus(field, k, np.array([depth]))[0] - direct) / np.linalg.norm(direct))
        print(
            f"Permittivity {permittivity}: depths within {1000 * max(errors):.1f} mm; {max(misfits):.1%} from the sum"
        )


def real(folder: Path) -> None:
    library, _ = read_library(folder, None)
    deep, k = library.stance >= 2, wavenumber(library.frequency_ghz, 1)
    for title, fields in (("As imported", library.air), ("Less the room's echo", relative(library.air) - library.room)):
        echoes = [strongest_echo(field, k, 0.3) for field in fields]
        depths = np.array([100 * echo.depth_m for echo in echoes])
        for which, kept in (
            ("all", np.ones(len(deep), bool)),
            ("reliable", np.array([each.is_distinct for each in echoes])),
        ):
            near, far = depths[kept & ~deep], depths[kept & deep]
            alike = (library.item[kept & deep, None] == library.item[kept & ~deep]) & (
                library.stance[kept & deep, None] - 2 == library.stance[kept & ~deep]
            )
            gaps = (far[:, None] - near)[alike]
            print(
                f"{title}, {which} ({len(near)} and {len(far)} scans): medians {np.median(near):.1f} and "
                f"{np.median(far):.1f} cm; ROC-AUC {(far[:, None] > near).mean():.2f}; for one object and tilt, "
                f"{(gaps > 0).mean():.0%} in order, {np.median(gaps):.1f} cm apart"
            )


if __name__ == "__main__":
    simulated()
    real(Path(sys.argv[1]))
