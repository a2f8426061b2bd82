"""The drape-photo job: one photo of a survey as a GeoTIFF on the ground."""

from pathlib import Path

import cv2
import numpy as np
import rasterio

from .. import __version__
from ..errors import InputError
from ..files import images
from ..files.disk import beside, put_in_place
from ..language import tr
from ..results import Result
from ..survey.anchors import AnchorGrid
from ..survey.opening import reading
from ..survey.pixel_map import PixelMap
from ..survey.sources import anchors_of, open_source
from ..work.progress import Progress

MAX_SIDE_PX = 6000
MAX_SOURCE_PX = 32_766  # OpenCV warps nothing longer.
STEP_PX = 24


def drape_photo(
    *, survey: Path, source: str, flight: str | None, folder: Path | None, out: Path, progress: Progress
) -> Result:
    """Warp the photo through its anchors, with north at the top. Ground that it does not show is transparent."""
    with reading(survey) as file:
        image = file.image(source, flight)
        flown = file.flight(image.flight)
        anchors = anchors_of(file, image)
        epsg = file.epsg
    if anchors is None:
        raise InputError(
            tr(
                "{source} cannot be draped, as the ground that it shows is not known. {reason}",
                source=source,
                reason=image.reason,
            )
        )
    if not PixelMap.possible(anchors):
        raise InputError(tr("{source} shows too little ground to be draped.", source=source))
    picture = open_source(flown, image, folder)
    if picture.size[0] * picture.size[1] > images.MAX_PIXELS or max(picture.size) > MAX_SOURCE_PX:
        raise InputError(tr("{source} is too large to be draped. Open it, or its mosaic, as a layer.", source=source))
    draped, transform = _draped(picture.read(0, 0, *picture.size), anchors)
    _write(out, draped, transform, epsg, {"HOLOMINE_VERSION": __version__, "SOURCE": source, "SURVEY": survey.name})
    return Result(
        [
            tr(
                "Draped {source} at {gsd_cm:.2f} cm a pixel. It has the same position error as its contacts.",
                source=source,
                gsd_cm=100 * transform.a,
            )
        ]
    )


def _draped(picture: np.ndarray, anchors: np.ndarray) -> tuple[np.ndarray, rasterio.Affine]:
    """RGBA of shape (rows, columns, 4), and its place. `anchors` are rows of x_px, y_px, east and north."""
    pixels = anchors[:, :2]
    west = anchors[:, 2].min()
    north = anchors[:, 3].max()
    right_and_down_m = (anchors[:, 2:] - (west, north)) * (1, -1)
    span_m = right_and_down_m.max(axis=0)
    own_pixel_m = np.sqrt(_hull_area(right_and_down_m) / _hull_area(pixels))
    pixel_m = max(own_pixel_m, span_m.max() / MAX_SIDE_PX)
    # The warp is smooth, so it is worked out on a coarse grid and enlarged.
    columns, rows = np.ceil(span_m / pixel_m / STEP_PX).astype(int).tolist()
    east, south = ((np.arange(-1, count + 1) + 0.5) * STEP_PX * pixel_m for count in (columns, rows))
    grid = AnchorGrid(anchors)
    ground = np.stack(np.meshgrid(west + east, north - south), axis=-1)
    coarse = np.array([grid.to_pixels(line) for line in ground])
    # A pixel that is far outside the photo may not be the one that was sought.
    is_found = np.linalg.norm(grid.to_ground(coarse.reshape(-1, 2)) - ground.reshape(-1, 2), axis=1) < pixel_m
    coarse[~is_found.reshape(coarse.shape[:2])] = np.nan
    fine = cv2.resize((coarse - 0.5).astype(np.float32), None, fx=STEP_PX, fy=STEP_PX)
    warp = np.nan_to_num(fine[STEP_PX:-STEP_PX, STEP_PX:-STEP_PX], nan=-10)
    placed = cv2.fillConvexPoly(np.zeros(picture.shape[:2], np.uint8), cv2.convexHull(pixels.astype(np.int32)), 255)
    draped = cv2.remap(np.dstack([picture, placed]), warp[..., 0], warp[..., 1], cv2.INTER_LINEAR)
    return draped, rasterio.Affine(pixel_m, 0, west, 0, -pixel_m, north)


def _hull_area(points: np.ndarray) -> float:
    return float(cv2.contourArea(cv2.convexHull(points.astype(np.float32))))


def _write(out: Path, draped: np.ndarray, transform: rasterio.Affine, epsg: int, tags: dict[str, str]) -> None:
    height, width, bands = draped.shape
    layout = {"tiled": True, "photometric": "RGB", "alpha": "YES"}
    with beside(out) as draft:
        with rasterio.open(draft, "w", "GTiff", width, height, bands, epsg, transform, "uint8", **layout) as raster:
            raster.write(draped.transpose(2, 0, 1))
            raster.update_tags(**tags)
        put_in_place(draft, out)
