"""Painting the mosaic tile by tile, and writing it as a cloud-optimised GeoTIFF."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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

from ... import __version__
from ...files import images
from ...files.disk import folder_beside, put_in_place
from ...files.rasters import gdal_settings
from ...language import tr
from ...survey.pixel_map import PixelMap
from ...work.cache import Cache
from ...work.progress import Progress
from ...work.threads import WORKERS, in_parallel
from ..thumbnail import Thumbnail
from .exposure import Exposure
from .seams import Patch

TILE_PX = 1024
STEP_PX = 16  # The warp is smooth, so it is worked out on a coarse grid and enlarged.
JPEG_QUALITY = 88
KEPT_QUALITY = 94  # Of the tiles in the cache, which are compressed once more on their way into the mosaic.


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

    def tiles(self) -> dict[tuple[int, int], Window]:
        """Windows that cover it, by their row and column. These stay when it grows, so they may reach beyond it."""
        left = round(self.transform.c / self.transform.a)
        top = round(self.transform.f / self.transform.e)
        return {
            (row, column): Window(column * TILE_PX - left, row * TILE_PX - top, TILE_PX, TILE_PX)
            for row in range(top // TILE_PX, math.ceil((top + self.height) / TILE_PX))
            for column in range(left // TILE_PX, math.ceil((left + self.width) / TILE_PX))
        }

    def write(self, tiles: Iterable[tuple[Window, np.ndarray]], out: Path, tags: Mapping[str, str]) -> None:
        """From windows with their RGBA, (rows, columns, 4). All else is transparent."""
        size = (self.width, self.height, 4)
        layout = {"tiled": True, "sparse_ok": True, "bigtiff": "yes", "photometric": "RGB", "alpha": "yes"}
        with folder_beside(out) as scratch, gdal_settings():
            plain, finished = (scratch / name for name in ("plain.tif", "finished.tif"))
            with rasterio.open(plain, "w", "GTiff", *size, self.epsg, self.transform, "uint8", **layout) as raster:
                for tile, colours in tiles:
                    inside = tile.crop(self.height, self.width)
                    part = colours[inside.row_off - tile.row_off :, inside.col_off - tile.col_off :]
                    raster.write(np.array(cv2.split(part[: inside.height, : inside.width])), window=inside)
                raster.update_tags(**tags)
            options = {"overview_resampling": "average", "bigtiff": "if_safer", "num_threads": WORKERS}
            with rasterio.Env(COG_TMP_COMPRESSION="NONE"):  # Compressing GDAL's own scratch file doubles the time.
                rasterio.shutil.copy(plain, finished, "COG", compress="JPEG", quality=JPEG_QUALITY, **options)
            put_in_place(finished, out)


@dataclass(frozen=True)
class Source:
    """A photo to paint from. Its `key` changes with its content and with its place."""

    key: str
    pixel_map: PixelMap
    exposure: Exposure
    thumbnail: Callable[[], Thumbnail]


@dataclass(frozen=True)
class Tile:
    """A square of the mosaic and the patches in it, later ones on top. Its `key` changes with all that it shows."""

    window: Window
    patches: list[Patch]
    key: str


class Painter:
    """Paints each patch from its photo, which it gives by its place in `sources`. Painted tiles are kept."""

    def __init__(self, canvas: Canvas, patches: Sequence[Patch], sources: Sequence[Source], cache: Cache) -> None:
        self._canvas = canvas
        self._sources = sources
        self._cache = cache
        self._kept = cache.keys()
        tree = shapely.STRtree([patch.ground for patch in patches])
        self.tiles = [
            self._tile(place, window, [patches[number] for number in np.sort(inside)])
            for place, window in canvas.tiles().items()
            if len(inside := tree.query(canvas.ground_of(window)))
        ]

    @property
    def changed(self) -> int:
        """The number of tiles that no earlier run has painted."""
        return sum(tile.key not in self._kept for tile in self.tiles)

    def painted(self, progress: Progress) -> Iterator[tuple[Window, np.ndarray]]:
        """Each tile's window and RGBA, (rows, columns, 4). Ground in no patch is transparent."""
        colours = in_parallel(self._colours, self.tiles, progress.part(0, 0.7), tr("Painting tiles"))
        yield from zip((tile.window for tile in self.tiles), colours, strict=True)
        progress.update(0.7, tr("Making overviews"))

    def _tile(self, place: tuple[int, int], window: Window, patches: list[Patch]) -> Tile:
        digest = hashlib.sha256(repr((__version__, self._canvas.epsg, self._canvas.transform.a, place)).encode())
        for patch in patches:
            source = self._sources[patch.photo]
            digest.update(
                source.key.encode() + np.r_[source.exposure.gains, patch.shift_m].tobytes() + patch.ground.wkb
            )
        return Tile(window, patches, f"tile {digest.hexdigest()}")

    def _colours(self, tile: Tile) -> np.ndarray:
        if tile.key in self._kept:
            jpeg, mask = self._cache.get(tile.key)
            colours = images.from_jpeg(jpeg)
            shown = np.unpackbits(mask).reshape(TILE_PX, TILE_PX)
        else:
            colours, shown = self._paint(tile)
            self._cache.put(tile.key, (images.to_jpeg(colours, KEPT_QUALITY), np.packbits(shown)))
        rgba = cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA)
        rgba[..., 3] = np.uint8(255) * shown
        return np.asarray(rgba)

    def _paint(self, tile: Tile) -> tuple[np.ndarray, np.ndarray]:
        """RGB, of shape (rows, columns, 3), and which pixels show ground."""
        transform = self._canvas.transform @ rasterio.Affine.translation(tile.window.col_off, tile.window.row_off)
        views = sorted({(patch.photo, patch.shift_m) for patch in tile.patches})
        label_of = {view: label for label, view in enumerate(views, 1)}
        shapes = [(patch.ground, label_of[patch.photo, patch.shift_m]) for patch in tile.patches]
        labels = rasterio.features.rasterize(shapes, (TILE_PX, TILE_PX), transform=transform, dtype="int32")
        colours = np.full((TILE_PX, TILE_PX, 3), images.GREY, np.uint8)
        for label, box in enumerate(ndimage.find_objects(labels), 1):
            if box:
                photo, shift_m = views[label - 1]
                corner = transform @ rasterio.Affine.translation(box[1].start, box[0].start)
                drawn = _warped(
                    self._sources[photo], ~rasterio.Affine.translation(*shift_m) @ corner, labels[box].shape
                )
                colours[box] = cv2.copyTo(drawn, (labels[box] == label).view(np.uint8), colours[box].copy())
        return colours, labels > 0


def _warped(source: Source, transform: rasterio.Affine, shape: tuple[int, ...]) -> np.ndarray:
    """The photo's evened colours on a window of the mosaic."""
    thumbnail = source.thumbnail()
    picture = images.from_jpeg(thumbnail.jpeg)
    # The middles of blocks of pixels, with one more block all round, as enlarging is wrong in the outermost.
    rows, columns = ((np.arange(math.ceil(side / STEP_PX) + 2) - 0.5) * STEP_PX for side in shape)
    ground = np.stack(transform @ np.meshgrid(columns, rows), axis=-1)
    points = ground.reshape(-1, 2)
    pixel_map = source.pixel_map
    size = np.array(picture.shape[1::-1])
    indices = (pixel_map.to_pixels(points) * size / thumbnail.photo_size - 0.5).clip(-size, 2 * size)
    correction = source.exposure.correction(pixel_map, points)

    def enlarged(values: np.ndarray) -> np.ndarray:
        coarse = values.astype(np.float32).reshape(*ground.shape[:2], -1)
        fine = cv2.resize(coarse, None, fx=STEP_PX, fy=STEP_PX)
        return np.asarray(fine[STEP_PX : STEP_PX + shape[0], STEP_PX : STEP_PX + shape[1]])

    x, y = (enlarged(axis) for axis in indices.T)
    colours = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.multiply(colours, enlarged(correction), dtype=cv2.CV_8U))
