"""How far contacts lie from their objects in the mosaic: python benchmarks/mosaic_contacts.py [FLIGHTS OF EACH KIND]

The flights are those of faults.py, rendered. Each mine is a red disc 20 cm wide, which is easy to find in the mosaic.
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import rasterio

import faults
import holomine_engine
from faulty_flights import make_flight

KINDS = {
    "level": (set(), True),
    "slope": ({"slope"}, True),
    "hills": ({"hills"}, True),
    "step": ({"step"}, True),
    "frozen GPS": ({"frozen GPS"}, True),
    "not aligned": (set(), False),
}
TEXTURE_M = 0.025
RADIUS_M = 0.1


def misses_m(spoilt: set[str], align: bool, seed: int, folder: Path) -> np.ndarray:
    """From each contact to the middle of the nearest disc in the mosaic."""
    rng = np.random.default_rng(seed)
    flight = make_flight(spoilt, rng.normal(0, 1, 2), rng)
    soil = faults.made_texture()
    texture = cv2.add(soil, rng.integers(0, 50, (*soil.shape[:2], 1), np.uint8).repeat(3, axis=2))  # Or it is blurred.
    for centre in flight.mines[:, :2] * (1, -1) / TEXTURE_M + len(texture) / 2:
        cv2.circle(
            texture, (16 * centre).round().astype(int), round(16 * RADIUS_M / TEXTURE_M), (255, 0, 0), -1, shift=4
        )
    mapped = faults.by_the_job(flight, folder, align, texture)
    holomine_engine.mosaic_photos(folder / "s.gpkg", out=folder / "m.tif")
    with rasterio.open(folder / "m.tif") as raster:
        red, green, _ = raster.read().astype(int)
        middles = cv2.connectedComponentsWithStats((red > green + 80).astype(np.uint8))[3][1:]
        discs = np.transpose(raster.transform @ (middles + 0.5).T)
    return np.array([np.hypot(*(discs - position).T).min() for position, _, _ in mapped.contacts])


if __name__ == "__main__":
    print("| Flights | Contacts | On their objects | Median | Farthest |")
    for number, (kind, (spoilt, align)) in enumerate(KINDS.items()):
        misses = []
        for flight in range(int(sys.argv[1]) if sys.argv[1:] else 2):
            with tempfile.TemporaryDirectory() as name:
                misses += misses_m(spoilt, align, 100 * number + flight, Path(name)).tolist()
        figures = f"{100 * np.median(misses):.0f} cm | {100 * max(misses):.0f} cm"
        print(f"| {kind} | {len(misses)} | {np.less(misses, RADIUS_M).sum()} | {figures} |", flush=True)
