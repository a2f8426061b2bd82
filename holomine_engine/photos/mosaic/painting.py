"""Painting the mosaic tile by tile, and writing it as a cloud-optimised GeoTIFF."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import rasterio
import rasterio.features
import rasterio.shutil
import shapely
from rasterio.windows import Window
from scipy import ndimage

from ...files import images
from ...files.disk import folder_beside, put_in_place
from ...files.rasters import gdal_settings
from ...language import tr
from ...survey.pixel_map import PixelMap
from ...work.progress import Progress
from ...work.threads import WORKERS, in_parallel
from .exposure import Exposure
from .seams import Patch
from .thumbnails import Thumbnail

TILE_PX = 1024
STEP_PX = 16  # The warp is smooth, so it is worked out on a coarse grid and enlarged.
JPEG_QUALITY = 88


@dataclass(frozen=True)
class Canvas:
    """The mosaic's pixels on the survey's grid, with north at the top."""

    epsg: int
    transform: rasterio.Affine
    width: int
    height: int

    @classmethod
    def over(cls, bounds: Sequence[float], pixel_m: float, epsg: int) -> "Canvas":
        """Its pixels lie on multiples of `pixel_m`, so they stay in place when the mosaic grows."""
        west, south = (math.floor(edge / pixel_m) for edge in bounds[:2])
        east, north = (math.ceil(edge / pixel_m) for edge in bounds[2:])
        transform = rasterio.Affine(pixel_m, 0, west * pixel_m, 0, -pixel_m, north * pixel_m)
        return cls(epsg, transform, east - west, north - south)

    def ground_of(self, tile: Window) -> shapely.Polygon:
        """The rectangle that a window covers."""
        corners = (tile.col_off, tile.row_off + tile.height), (tile.col_off + tile.width, tile.row_off)
        return shapely.box(*self.transform @ corners[0], *self.transform @ corners[1])

    def tiles(self) -> list[Window]:
        """Windows that cover it, row by row."""
        return [
            Window(left, top, min(TILE_PX, self.width - left), min(TILE_PX, self.height - top))
            for top in range(0, self.height, TILE_PX)
            for left in range(0, self.width, TILE_PX)
        ]


@dataclass(frozen=True)
class Painter:
    """Paints each patch from its photo, later patches over earlier ones. Photos are known by their numbers."""

    canvas: Canvas
    patches: Sequence[Patch]
    pixel_maps: Sequence[PixelMap]
    exposures: Sequence[Exposure]
    thumbnail_of: Callable[[int], Thumbnail]

    def write(self, out: Path, tags: Mapping[str, str], progress: Progress) -> None:
        """Ground in no patch is transparent."""
        canvas = self.canvas
        tree = shapely.STRtree([ground for _, ground in self.patches])
        boxes = [(tile, canvas.ground_of(tile)) for tile in canvas.tiles()]
        work = [(tile, np.sort(inside)) for tile, box in boxes if len(inside := tree.query(box))]
        size = (canvas.width, canvas.height, 4)
        layout = {"tiled": True, "sparse_ok": True, "bigtiff": "yes", "photometric": "RGB", "alpha": "yes"}
        with folder_beside(out) as scratch, gdal_settings():
            plain, finished = (scratch / name for name in ("plain.tif", "finished.tif"))
            with rasterio.open(plain, "w", "GTiff", *size, canvas.epsg, canvas.transform, "uint8", **layout) as raster:
                painted = in_parallel(
                    lambda each: self._paint(*each), work, progress.part(0, 0.7), tr("Painting tiles")
                )
                for (tile, _), colours in zip(work, painted, strict=True):
                    raster.write(colours.transpose(2, 0, 1), window=tile)
                raster.update_tags(**tags)
            progress.update(0.7, tr("Making overviews"))
            options = {"overview_resampling": "average", "bigtiff": "if_safer", "num_threads": WORKERS}
            with rasterio.Env(COG_TMP_COMPRESSION="NONE"):  # Compressing GDAL's own scratch file doubles the time.
                rasterio.shutil.copy(plain, finished, "COG", compress="JPEG", quality=JPEG_QUALITY, **options)
            put_in_place(finished, out)

    def _paint(self, tile: Window, patch_numbers: np.ndarray) -> np.ndarray:
        """RGBA, of shape (rows, columns, 4)."""
        transform = self.canvas.transform @ rasterio.Affine.translation(tile.col_off, tile.row_off)
        patches = [self.patches[number] for number in patch_numbers]
        photos = sorted({photo for photo, _ in patches})
        label_of = {photo: label for label, photo in enumerate(photos, 1)}
        shapes = [(ground, label_of[photo]) for photo, ground in patches]
        labels = rasterio.features.rasterize(shapes, (tile.height, tile.width), transform=transform, dtype="int32")
        colours = np.full((tile.height, tile.width, 3), images.GREY, np.uint8)
        for label, box in enumerate(ndimage.find_objects(labels), 1):
            if box:
                corner = transform @ rasterio.Affine.translation(box[1].start, box[0].start)
                drawn = self._warped(photos[label - 1], corner, labels[box].shape)
                colours[box] = cv2.copyTo(drawn, (labels[box] == label).view(np.uint8), colours[box].copy())
        return np.dstack([colours, np.uint8(255) * (labels > 0)])

    def _warped(self, photo: int, transform: rasterio.Affine, shape: tuple[int, ...]) -> np.ndarray:
        """The photo's evened colours on a window of the mosaic."""
        thumbnail = self.thumbnail_of(photo)
        picture = images.from_jpeg(thumbnail.jpeg)
        # The middles of blocks of pixels, with one more block all round, as enlarging is wrong in the outermost.
        rows, columns = ((np.arange(math.ceil(side / STEP_PX) + 2) - 0.5) * STEP_PX for side in shape)
        ground = np.stack(transform @ np.meshgrid(columns, rows), axis=-1)
        points = ground.reshape(-1, 2)
        pixel_map = self.pixel_maps[photo]
        size = np.array(picture.shape[1::-1])
        indices = (pixel_map.to_pixels(points) * size / thumbnail.photo_size - 0.5).clip(-size, 2 * size)
        correction = self.exposures[photo].correction(pixel_map, points)

        def enlarged(values: np.ndarray) -> np.ndarray:
            coarse = values.astype(np.float32).reshape(*ground.shape[:2], -1)
            fine = cv2.resize(coarse, None, fx=STEP_PX, fy=STEP_PX)
            return np.asarray(fine[STEP_PX : STEP_PX + shape[0], STEP_PX : STEP_PX + shape[1]])

        x, y = (enlarged(axis) for axis in indices.T)
        colours = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(cv2.multiply(colours, enlarged(correction), dtype=cv2.CV_8U))
