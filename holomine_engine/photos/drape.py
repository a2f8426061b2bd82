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
from ..results import Result
from ..survey.file import reading
from ..survey.sources import anchors_of, open_source
from ..work.progress import Progress

MAX_SIDE_PX = 6000
MAX_SOURCE_PX = 32_766  # OpenCV warps nothing longer.
STEP_PX = 8


def drape_photo(
    *, survey: Path, source: str, flight: str | None, folder: Path | None, out: Path, progress: Progress
) -> Result:
    with reading(survey) as file:
        image = file.image(source, flight)
        flown = file.flight(image.flight)
        anchors = anchors_of(file, image)
        epsg = file.epsg
    if anchors is None:
        raise InputError(f"{source} cannot be draped, as the ground that it shows is not known. {image.reason}")
    picture = open_source(flown, image, folder)
    pixels, ground = anchors[:, :2], anchors[:, 2:]
    if len(anchors) < 6 or np.ptp(pixels, axis=0).min() == 0:
        raise InputError(f"{source} shows too little ground to be draped.")
    if picture.size[0] * picture.size[1] > images.MAX_PIXELS or max(picture.size) > MAX_SOURCE_PX:
        raise InputError(f"{source} is too large to be draped. Open it, or its mosaic, as a layer.")

    (west, south), (east, north) = ground.min(axis=0), ground.max(axis=0)
    areas = [cv2.contourArea(cv2.convexHull(points.astype(np.float32))) for points in (ground - (west, south), pixels)]
    cell_m = max(np.sqrt(areas[0] / areas[1]), max(east - west, north - south) / MAX_SIDE_PX)
    # The warp is smooth, so it is worked out on a coarse grid and enlarged.
    columns, rows = (int(np.ceil(span / cell_m / STEP_PX)) for span in (east - west, north - south))
    x, y = np.meshgrid(*((np.arange(count) + 0.5) * STEP_PX * cell_m for count in (columns, rows)))
    warp = CloughTocher2DInterpolator((ground - (west, north)) * (1, -1), pixels - 0.5)(x, y).astype(np.float32)
    warp = np.nan_to_num(cv2.resize(warp, (columns * STEP_PX, rows * STEP_PX)), nan=-10)
    draped = cv2.remap(
        cv2.cvtColor(picture.read(0, 0, *picture.size), cv2.COLOR_RGB2RGBA),
        warp[..., 0],
        warp[..., 1],
        cv2.INTER_LINEAR,
    )

    placing = rasterio.Affine(cell_m, 0, west, 0, -cell_m, north)
    layout = {"tiled": True, "photometric": "RGB", "alpha": "YES"}
    with beside(out) as draft:
        with rasterio.open(
            draft, "w", "GTiff", *draped.shape[1::-1], 4, f"EPSG:{epsg}", placing, "uint8", **layout
        ) as raster:
            raster.write(draped.transpose(2, 0, 1))
            raster.update_tags(HOLOMINE_VERSION=__version__, SOURCE=source, SURVEY=survey.name)
        put_in_place(draft, out)
    return Result(
        [f"Draped {source} at {100 * cell_m:.2f} cm a pixel. It has the same position error as its contacts."]
    )
