"""The drape-photo job: one photo of a survey as a GeoTIFF on the ground."""

from pathlib import Path

import cv2
import numpy as np
import rasterio
from scipy.interpolate import CloughTocher2DInterpolator

from .. import __version__
from ..errors import InputError
from ..files import images
from ..files.disk import beside, put_in_place
from ..language import tr
from ..results import Result
from ..survey.opening import reading
from ..survey.pixel_map import PixelMap
from ..survey.sources import anchors_of, open_source
from ..work.progress import Progress

MAX_SIDE_PX = 6000
MAX_SOURCE_PX = 32_766  # OpenCV warps nothing longer.
STEP_PX = 8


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
    x, y = np.meshgrid(*((np.arange(count) + 0.5) * STEP_PX * pixel_m for count in (columns, rows)))
    coarse = CloughTocher2DInterpolator(right_and_down_m, pixels - 0.5)(x, y).astype(np.float32)
    warp = np.nan_to_num(cv2.resize(coarse, (columns * STEP_PX, rows * STEP_PX)), nan=-10)
    draped = cv2.remap(cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA), warp[..., 0], warp[..., 1], cv2.INTER_LINEAR)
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
