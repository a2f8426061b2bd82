"""The steps at the seams of the Brighton mosaic, and its time beside detection's: python benchmarks/mosaic_seams.py

At every metre of each seam, the same ground is cut from both photos as the mosaic places them. The step is the shift
between the two cuts, in a square of 1.3 m. The ground is flat if that square and the eight round it all match, and
their shifts lie on one plane. That says nothing of how large the shifts are. A picture of the worst places is saved
under the name that is given as an argument, if any.
"""

import itertools
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely
from PIL import Image

from day_speed import timed
from holomine_engine.files.images import read_rgb
from holomine_engine.photos.mosaic.job import choose_views
from holomine_engine.photos.surveyed import surveyed_photos
from holomine_engine.survey.opening import reading
from holomine_engine.survey.pixel_map import PixelMap

BRIGHTON = Path(__file__).parents[2] / "shared/data/flights/brighton"
PIXEL_M = 0.035
SQUARE_PX = 37
SEARCH_PX = 20
REACH_PX = 3 * SQUARE_PX // 2 + SEARCH_PX
INSET_M = 3  # From the edge of a photo to the middle of nine squares that are all within it.
MIN_CORRELATION = 0.5
OFF_PLANE_M = 0.04
SQUARES = np.array(list(itertools.product(range(3), repeat=2)))


@dataclass(frozen=True)
class Place:
    """A point of a seam at which the two photos match."""

    step_m: float
    is_flat: bool
    cuts: list[np.ndarray]


def cut(picture: np.ndarray, pixel_map: PixelMap, middle: np.ndarray) -> np.ndarray:
    """Ground round `middle`, with north at the top, from a photo at half its size."""
    offsets = np.linspace(-REACH_PX, REACH_PX, 7)
    grid = np.stack(np.meshgrid(offsets, offsets), axis=-1).reshape(-1, 2)
    in_photo = pixel_map.to_pixels(middle + grid * (PIXEL_M, -PIXEL_M)) / 2 - 0.5
    warp = cv2.findHomography(grid + REACH_PX, in_photo)[0]
    return cv2.warpPerspective(picture, warp, (2 * REACH_PX + 1,) * 2, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)


def compared(cuts: list[np.ndarray]) -> Place | None:
    """None if the middle square does not match, as in the crown of a tree."""
    greys = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY).astype(np.float32) for each in cuts)
    one, other = (grey - cv2.blur(grey, (15, 15)) for grey in greys)
    shifts_m = np.full((len(SQUARES), 2), np.nan)
    for number, (top, left) in enumerate(SQUARE_PX * SQUARES):
        square = one[top + SEARCH_PX :, left + SEARCH_PX :][:SQUARE_PX, :SQUARE_PX]
        around = other[top:, left:][: SQUARE_PX + 2 * SEARCH_PX, : SQUARE_PX + 2 * SEARCH_PX]
        _, best, _, at = cv2.minMaxLoc(cv2.matchTemplate(around, square, cv2.TM_CCOEFF_NORMED))
        if best > MIN_CORRELATION:
            shifts_m[number] = PIXEL_M * np.subtract(at, SEARCH_PX)
    plane = np.c_[SQUARES, np.ones(len(SQUARES))]
    is_flat = np.hypot(*(shifts_m - plane @ np.linalg.pinv(plane) @ shifts_m).T).max() < OFF_PLANE_M
    step_m = float(np.hypot(*shifts_m[len(SQUARES) // 2]))
    return Place(step_m, bool(is_flat), cuts) if np.isfinite(step_m) else None


def along_seams(survey: Path, folder: Path) -> list[Place | None]:
    """Where a seam runs along a photo's edge, the nearest ground that both photos show is taken."""
    with reading(survey) as file:
        photos = surveyed_photos(file)
    shares = {share.photo: share.ground for share in choose_views(photos, [])[0]}
    pictures = [read_rgb(folder / photo.image.source, 0.5) for photo in photos]
    places = []
    for pair in itertools.combinations(shares, 2):
        one, other = pair
        seam = shapely.line_merge(shares[one].boundary & shares[other].buffer(0.001))
        in_both = (photos[one].pixel_map.outline & photos[other].pixel_map.outline).buffer(-INSET_M)
        for distance_m in np.arange(0.5, seam.length):
            middle = np.array(shapely.shortest_line(in_both, seam.interpolate(distance_m)).coords[0])
            places.append(compared([cut(pictures[each], photos[each].pixel_map, middle) for each in pair]))
    return places


def main(folder: Path) -> None:
    survey = folder / "survey.gpkg"
    print("Detection {:.1f} s ({:.1f} of all cores).".format(*timed("detect-photos", BRIGHTON, "--out", survey)))
    print("Mosaic {:.1f} s ({:.1f}).".format(*timed("mosaic-photos", survey, "--out", folder / "mosaic.tif")))
    places = along_seams(survey, BRIGHTON)
    matched = sorted(filter(None, places), key=lambda place: -place.step_m)
    kinds = {
        "flat": [each for each in matched if each.is_flat],
        "other": [each for each in matched if not each.is_flat],
    }
    for kind, own in kinds.items():
        steps_cm = [round(100 * place.step_m) for place in own]
        print(f"{len(own)} of {len(places)} places, {kind}: median {np.median(steps_cm)} cm; largest {steps_cm[:6]}.")
    if sys.argv[1:]:
        worst = [np.hstack([np.vstack(place.cuts) for place in own[:8]]) for own in kinds.values()]
        Image.fromarray(np.vstack(worst)).save(sys.argv[1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
