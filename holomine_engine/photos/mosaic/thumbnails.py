"""Each photo made as small as the mosaic needs it. Decoding the photos is most of the work, so these are kept."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ...files import images
from ...survey.sources import find_source
from ...work.cache import Cache
from ...work.identity import sample_of
from ..surveyed import SurveyedPhoto

JPEG_QUALITY = 88
MIN_SIDE_PX = 48
# Scales are rounded up to one of this many steps in each doubling, so that aligning a flight again keeps most.
STEPS_A_DOUBLING = 4


@dataclass(frozen=True)
class Thumbnail:
    """A reduced photo, and the width and height of the photo itself."""

    jpeg: bytes
    photo_size: tuple[int, int]


class Thumbnails:
    """They are kept by the photo's content, so a stopped job goes on, and a grown survey reads only its new photos.

    Threads may share one. `folder` is where the photos are, if they have moved.
    """

    def __init__(self, cache: Cache, mosaic_pixel_m: float, folder: Path | None) -> None:
        self._cache = cache
        self._mosaic_pixel_m = mosaic_pixel_m
        self._folder = folder
        self._earlier = cache.keys()
        self._new: set[str] = set()

    @property
    def made(self) -> int:
        """The number of photos that had to be read."""
        return len(self._new)

    def of(self, photo: SurveyedPhoto) -> Thumbnail:
        """The photo's thumbnail, or an InputError."""
        key = self._key(photo)
        if key not in self._earlier and key not in self._new:
            path = find_source(photo.flight, photo.image, self._folder)
            self._cache.put(key, _make_thumbnail(path, self._scale(photo)))
            self._new.add(key)
        thumbnail: Thumbnail = self._cache.get(key)
        return thumbnail

    def keep_only(self, photos: Iterable[SurveyedPhoto]) -> None:
        """Forget all other photos, and other scales."""
        self._cache.keep_only({self._key(photo) for photo in photos})

    def _scale(self, photo: SurveyedPhoto) -> float:
        steps = math.ceil(STEPS_A_DOUBLING * math.log2(photo.pixel_map.pixel_m / self._mosaic_pixel_m))
        return float(min(1, 2 ** (steps / STEPS_A_DOUBLING)))

    def _key(self, photo: SurveyedPhoto) -> str:
        image = photo.image
        # A survey from an older HoloMine has no digests.
        content = image.digest or f"{image.source} {sample_of((self._folder or photo.flight.folder) / image.source)}"
        return f"{content} {self._scale(photo):.5f}"


def _make_thumbnail(path: Path, scale: float) -> Thumbnail:
    """Read a photo at `scale` of its width, or raise an InputError."""
    with images.opened(path) as image:
        width, height = images.upright_size(image)
    scale = min(1, max(scale, MIN_SIDE_PX / min(width, height)))
    reduced = images.read_rgb(path, scale)
    reduced = images.rescale(reduced, scale * width / reduced.shape[1])
    return Thumbnail(images.to_jpeg(reduced, JPEG_QUALITY), (width, height))
