"""Whether a crop that fills a whole flight counts as imaged, and open ground does: python benchmarks/cover.py [FLIGHTS]

First the leaves' rule, on real pictures. Then simulated flights over one kind of field each, as in faults.py.
"""

import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import faults
from faulty_flights import TAKEOFF_M, make_flight
from holomine_engine.files import images
from holomine_engine.photos.foliage import LEAFY, leaf_gaps
from uneven_ground import EAST, World, bumps

DATA = Path(__file__).parents[2] / "shared/data"
SQUARE_M = 1.4
EVEN_GREEN = 0.1  # The depth of a lawn's gaps. The green crops get no more, so that parallax has to show them.
# Each with a pattern of files, the metres in a pixel, and the rows and columns to take.
PICTURES = {
    "Wood at Brighton": ("flights/brighton/DJI_002[123].JPG", 0.017, np.s_[:, :2600]),
    "Lawn at Brighton": ("flights/brighton/DJI_0025.JPG", 0.017, np.s_[900:1900, 3050:3300]),
    "Playing field": ("flights/other-cameras/parrot-sequoia.JPG", 0.02, np.s_[2000:, :3200]),
    "Grass, soil and stones of 28 sites": ("ground-sites/*/00[0-5]*.jpg", 0.003, np.s_[:, :]),
    "Ground with PFM-1s": ("pfm1/**/*0*.jpg", 0.0027, np.s_[:, :]),
}


@dataclass(frozen=True)
class Field:
    """Metres: the ground's level above the take-off point, the crop's height, and the spread of the surface."""

    level_m: float = 0.0
    crop_m: float = 0.0
    spread_m: float = 0.02
    is_green: bool = False
    furrow_m: float = 0.0  # From top to bottom.
    has_model: bool = False
    has_height: bool = False  # The user gives the height above the ground.
    is_hilly: bool = False
    is_sloping: bool = False


FIELDS = {
    "Green crop, 1 m, uneven by 15 cm": Field(crop_m=1, spread_m=0.15, is_green=True),
    "Dry crop, 2 m, uneven by 15 cm": Field(crop_m=2, spread_m=0.15),
    "Leafless scrub, uneven by 35 cm": Field(level_m=-1, crop_m=1, spread_m=0.35),
    "Even green crop, 2 m, with a terrain model": Field(crop_m=2, is_green=True, has_model=True),
    "Even green crop, 2 m, with none": Field(crop_m=2, is_green=True),
    "Even green crop, 1.5 m": Field(crop_m=1.5, is_green=True),
    "Even green crop, 0.7 m": Field(crop_m=0.7, is_green=True),
    "Grass": Field(is_green=True),
    "Grass 2 m above the take-off point": Field(level_m=2, is_green=True),
    "Grass 2 m above it, with --height": Field(level_m=2, is_green=True, has_height=True),
    "Grass on a slope": Field(is_green=True, is_sloping=True),
    "Grass on hills": Field(is_green=True, is_hilly=True),
    "Soil on the same hills": Field(is_hilly=True),
    "Soil with furrows 25 cm deep": Field(furrow_m=0.25),
    "Soil 2 m above the take-off point": Field(level_m=2),
}


def leafy_share(pattern: str, pixel_m: float, part: tuple[slice, ...]) -> tuple[float, int]:
    """Of the pictures' squares; and their number."""
    gaps = []
    for path in sorted(DATA.glob(pattern)):
        picture = images.read_rgb(path)[part]
        rows, columns = (max(1, round(side * pixel_m / SQUARE_M)) for side in picture.shape[:2])
        gaps += leaf_gaps(picture, pixel_m, rows, columns).ravel().tolist()
    return float(np.mean(np.greater(gaps, LEAFY))), len(gaps)


def imaged_share(field: Field, seed: int, folder: Path) -> float:
    """Of the flight's inner ground."""
    rng = np.random.default_rng(seed)
    relief = {"hills"} if field.is_hilly else {"slope"} if field.is_sloping else set()
    flight = make_flight(relief, rng.normal(0, 0.7, 2), rng)
    ground = flight.world.ground + field.level_m + field.furrow_m / 2 * np.sin(EAST * (2 * np.pi / 0.75))
    surface = ground + field.crop_m + field.spread_m * bumps(rng, 0.3)
    # The scoring takes the crop's top for ground, so that it counts how much of that is called imaged.
    flight = replace(flight, world=World(surface, np.zeros_like(surface)))
    flight.mines = flight.world.on_top(flight.mines[:, :2])
    flight.terrain = np.full((120, 120), TAKEOFF_M + field.level_m) if field.has_model else None
    height_m = flight.height_m - field.level_m if field.has_height else None
    mapped = faults.by_steps(flight, folder, True, rng, EVEN_GREEN if field.is_green else np.nan, height_m)
    tally = faults.score(flight, mapped)
    return tally.inner_imaged / tally.inner


if __name__ == "__main__":
    for title, picture in PICTURES.items() if DATA.is_dir() else ():
        print("| {} | {:.1%} | {:,} |".format(title, *leafy_share(*picture)), flush=True)
    for title, field in FIELDS.items():
        shares = []
        for seed in range(int(sys.argv[1]) if sys.argv[1:] else 5):
            with tempfile.TemporaryDirectory() as name:
                shares.append(imaged_share(field, seed, Path(name)))
        print(f"| {title} | {np.mean(shares):.0%} | {max(shares):.0%} | {min(shares):.0%} |", flush=True)
