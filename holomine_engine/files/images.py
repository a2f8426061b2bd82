"""Decoding images into the one pixel frame that HoloMine uses.

That frame is the picture as a viewer shows it, with its EXIF orientation applied. (0, 0) is the top
left corner of the top left pixel. Colours are RGB.
"""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np
import pillow_heif
import simplejpeg
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from ..errors import InputError
from ..language import tr

SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".heic", ".heif", ".bmp", ".webp"})
FORMATS = ("JPEG", "PNG", "TIFF", "HEIF", "BMP", "WEBP")
# Above the largest survey and phone cameras (150 and 200 megapixels).
MAX_PIXELS = 250_000_000
GREY = 114  # Where there is no picture. Detectors learn it as padding.
# For each EXIF orientation, the matrix from offsets in the upright picture to offsets on the sensor.
TO_SENSOR = {
    1: ((1, 0), (0, 1)), 2: ((-1, 0), (0, 1)), 3: ((-1, 0), (0, -1)), 4: ((1, 0), (0, -1)),
    5: ((0, 1), (1, 0)), 6: ((0, 1), (-1, 0)), 7: ((0, -1), (-1, 0)), 8: ((0, -1), (1, 0)),
}  # fmt: skip

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `opened` applies MAX_PIXELS, with a message that says what to do.
# A third faster: Pillow reuses its memory from photo to photo, and hands NumPy the pixels in one piece.
Image.core.set_blocks_max(16)
ImageFile.MAXBLOCK = 2**26
warnings.filterwarnings("ignore", module="PIL")  # Damaged tags are reported as missing ones.


class Picture(Protocol):
    """A survey's source in the pixel frame of its sightings, whatever the sensor. It may be too large to read whole."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""

    def read(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        """The RGB pixels of a window that lies within the picture."""


@dataclass(frozen=True)
class ArrayPicture:
    """A Picture that is held whole in memory."""

    pixels: np.ndarray

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    def read(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        """The RGB pixels of a window that lies within the picture."""
        return self.pixels[top:bottom, left:right]


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """An image with its header read. Any failure to decode it becomes an InputError."""
    try:
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(
                    tr(
                        "{file} has more than {max_pixels} megapixels. Use detect-raster for orthomosaics.",
                        file=path.name,
                        max_pixels=MAX_PIXELS // 10**6,
                    )
                )
            yield image
    except UnidentifiedImageError:
        if path.stat().st_size == 0:
            raise InputError(tr("{file} is empty.", file=path.name)) from None
        raise InputError(tr("{file} is damaged, or is not a JPEG, TIFF, PNG or HEIC image.", file=path.name)) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(
            tr("{file} cannot be read: {error}.", file=path.name, error=getattr(error, "strerror", None) or error)
        ) from None


def orientation(image: Image.Image) -> int:
    """The EXIF orientation, 1 to 8, that turns the sensor's picture into the upright one."""
    value: Any = image.info.get("original_orientation") or image.getexif().get(ExifTags.Base.Orientation)
    return int(value) if value in range(1, 9) else 1


def upright_size(image: Image.Image) -> tuple[int, int]:
    """Width and height, with the EXIF orientation applied."""
    # The TIFF and HEIF readers turn the picture themselves.
    turned = orientation(image) > 4 and image.format not in ("TIFF", "HEIF")
    return (image.height, image.width) if turned else image.size


def read_rgb(path: Path, least_scale: float = 1.0) -> np.ndarray:
    """The upright picture. A JPEG is decoded at reduced size where that keeps `least_scale` of its width.

    OpenCV does not decode it, as it fills the rest of a file that is cut short with grey.
    """
    with opened(path) as image:
        image.draft("RGB", (math.ceil(image.width * least_scale), math.ceil(image.height * least_scale)))
        if image.format in ("JPEG", "MPO") and image.mode == "RGB" and orientation(image) == 1:
            with suppress(ValueError):  # It refuses the least fault. Pillow then reads the file, or names the fault.
                return _decoded(path.read_bytes(), image.size)
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            deep = np.asarray(image, np.float32)
            grey = np.clip(deep * (255 / max(float(deep.max()), 1e-6)), 0, 255).astype(np.uint8)
            return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _decoded(jpeg: bytes, size: tuple[int, int]) -> np.ndarray:
    """The same pixels as Pillow's in half its time, as they are written straight into the array."""
    return np.asarray(simplejpeg.decode_jpeg(jpeg, min_width=size[0], min_height=size[1]))


def halved(picture: np.ndarray, least_scale: float) -> np.ndarray:
    """The picture, halved as often as keeps `least_scale` of its width."""
    least_px = round(least_scale * picture.shape[1])
    while picture.shape[1] // 2 >= least_px and min(picture.shape[:2]) >= 2:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))
    return picture


def rescale(picture: np.ndarray, scale: float) -> np.ndarray:
    """Resize by halvings and then one bilinear step: five times faster than area averaging."""
    height, width = picture.shape[:2]
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    picture = halved(picture, max(size[0] / width, size[1] / height))
    return picture if size == picture.shape[1::-1] else cv2.resize(picture, size)


def cut_out(picture: np.ndarray, x: float, y: float, side: float, size: int) -> np.ndarray:
    """The square of `side` pixels centred on (x, y), at `size` pixels. Beyond the picture it is grey."""
    whole = max(2, round(side))
    left = round(x - whole / 2)
    top = round(y - whole / 2)
    square = np.full((whole, whole, 3), GREY, np.uint8)
    part = picture[max(top, 0) : max(top + whole, 0), max(left, 0) : max(left + whole, 0)]
    square[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]] = part
    return rescale(square, size / whole)


def to_jpeg(picture: np.ndarray, quality: int = 92) -> bytes:
    """An RGB picture, (rows, columns, 3), as a JPEG file's bytes."""
    bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def from_jpeg(data: bytes) -> np.ndarray:
    """The RGB picture, (rows, columns, 3), that `to_jpeg` stored."""
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB))


def window_round(picture: Picture, x: float, y: float, side: float) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of a square round the pixel, moved or cut to lie within the picture."""
    size = np.minimum(round(side), picture.size)
    left, top = (np.array([x, y]) - size / 2).round().clip(0, picture.size - size).astype(int).tolist()
    return left, top, left + int(size[0]), top + int(size[1])
