"""A photo made as small as the mosaic needs it. Detection makes one in passing, so the photo is decoded only once."""

import math
from dataclasses import dataclass

import numpy as np

from ..files import images

USUAL_RESOLUTION_CM = (3, 5)  # By default a mosaic's pixel is three of the photos' pixels wide, within these limits.
JPEG_QUALITY = 88
MIN_SIDE_PX = 48
NEARLY = 0.85


@dataclass(frozen=True)
class Thumbnail:
    """A reduced photo, the width and height of the photo itself, and the share of those that it has."""

    jpeg: bytes
    photo_size: tuple[int, int]
    scale: float

    @classmethod
    def of(cls, picture: np.ndarray, photo_size: tuple[int, int], scale: float) -> "Thumbnail":
        """From an RGB picture of the photo at any size. It is never enlarged."""
        own_scale = picture.shape[1] / photo_size[0]
        scale = min(own_scale, max(scale, MIN_SIDE_PX / min(photo_size)))
        return cls(images.to_jpeg(images.rescale(picture, scale / own_scale), JPEG_QUALITY), photo_size, scale)


def usual_resolution_cm(pixel_m: float) -> int:
    """The pixel of a mosaic of photos that have this pixel: a few centimetres, but no finer than the photos."""
    return max(int(np.clip(round(300 * pixel_m), *USUAL_RESOLUTION_CM)), round(100 * pixel_m))


def usual_scale(pixel_m: float) -> float:
    """The share of a photo's width that such a mosaic needs: a halving, if one is nearly enough."""
    scale = min(1.0, 100 * pixel_m / usual_resolution_cm(pixel_m))
    halving = 2.0 ** math.floor(math.log2(scale))
    return halving if halving > NEARLY * scale else scale
