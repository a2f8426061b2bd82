"""The steps at the seams of the Brighton mosaic, and its time beside detection's: python benchmarks/mosaic_seams.py

Every 2 m along each seam, a 2 m square of ground is cut from both photos as the mosaic places them, and one is
searched for in the other. Crowns of trees do not match, and are not counted. Bushes do, and are.
"""

import itertools
import tempfile
from pathlib import Path

import cv2
import numpy as np
import shapely

from holomine_engine.files.images import read_rgb
from holomine_engine.photos.mosaic.job import choose_views
from holomine_engine.photos.surveyed import surveyed_photos
from holomine_engine.survey.opening import reading
from holomine_engine.survey.pixel_map import PixelMap
from speed import HOLOMINE, measured

BRIGHTON = Path(__file__).parents[2] / "shared/data/flights/brighton"
PIXEL_M = 0.035
SQUARE_PX = 28  # From the middle to the edge.
SEARCH_PX = 27
MIN_CORRELATION = 0.6


def cut(grey: np.ndarray, pixel_map: PixelMap, middle: np.ndarray, reach_px: int) -> np.ndarray:
    """Ground round `middle`, with north at the top, from a photo at half its size."""
    offsets = np.linspace(-reach_px, reach_px, 5)
    grid = np.stack(np.meshgrid(offsets, offsets), axis=-1).reshape(-1, 2)
    in_photo = pixel_map.to_pixels(middle + grid * (PIXEL_M, -PIXEL_M)) / 2 - 0.5
    warp = cv2.findHomography(grid + reach_px, in_photo)[0]
    return cv2.warpPerspective(grey, warp, (2 * reach_px + 1,) * 2, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)


def steps_m(survey: Path, folder: Path) -> tuple[np.ndarray, int]:
    """The step at each place that matches, and the number of places."""
    with reading(survey) as file:
        photos = surveyed_photos(file)
    shares = dict(choose_views(photos, [])[0])
    greys = [cv2.cvtColor(read_rgb(folder / photo.image.source, 0.5), cv2.COLOR_RGB2GRAY) for photo in photos]
    steps = []
    places = 0
    for one, other in itertools.combinations(shares, 2):
        seam = shapely.line_merge(shares[one].boundary & shares[other].buffer(0.001))
        in_both = (photos[one].pixel_map.outline & photos[other].pixel_map.outline).buffer(-1.6)
        for distance_m in np.arange(0.5, seam.length, 2):
            middle = np.array(shapely.shortest_line(in_both, seam.interpolate(distance_m)).coords[0])
            square = cut(greys[one], photos[one].pixel_map, middle, SQUARE_PX)
            around = cut(greys[other], photos[other].pixel_map, middle, SQUARE_PX + SEARCH_PX)
            _, best, _, at = cv2.minMaxLoc(cv2.matchTemplate(around, square, cv2.TM_CCOEFF_NORMED))
            places += 1
            if best > MIN_CORRELATION:
                steps.append(PIXEL_M * np.hypot(*np.subtract(at, SEARCH_PX)))
    return np.sort(steps), places


def main(folder: Path) -> None:
    survey = folder / "survey.gpkg"
    detecting_s, _, _ = measured(*HOLOMINE, "detect-photos", BRIGHTON, "--out", survey)
    mosaic_s, _, _ = measured(*HOLOMINE, "mosaic-photos", survey, "--out", folder / "mosaic.tif")
    print(f"Detection {detecting_s:.1f} s, mosaic {mosaic_s:.1f} s.")
    steps, places = steps_m(survey, BRIGHTON)
    largest = ", ".join(f"{100 * step:.0f}" for step in steps[-5:])
    print(f"{len(steps)} of {places} places match: median {100 * np.median(steps):.0f} cm; the largest {largest} cm.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
