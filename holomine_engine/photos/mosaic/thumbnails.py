"""Each photo made as small as the mosaic needs it. Decoding the photos is most of the work, so these are kept."""

import math
from pathlib import Path

from ...files import images
from ...survey.sources import find_source
from ...work.cache import Cache
from ...work.identity import sample_of
from ..surveyed import SurveyedPhoto
from ..thumbnail import Thumbnail

# Scales are rounded up to one of this many steps in each doubling, so that aligning a flight again keeps most.
STEPS_A_DOUBLING = 4
# Detection knew the scale only roughly. Its thumbnail serves if it has this share of the scale that is needed.
SERVING = (0.75, 1.35)


class Thumbnails:
    """They are kept by the photo's content, so a stopped job goes on, and a grown survey reads only its new photos.

    Threads may share one. `folder` is where the photos are, if they have moved. `detected` is the survey's cache.
    """

    def __init__(self, cache: Cache, mosaic_pixel_m: float, folder: Path | None, detected: Cache | None) -> None:
        self._cache = cache
        self._mosaic_pixel_m = mosaic_pixel_m
        self._folder = folder
        self._detected = detected
        self._earlier = cache.keys()
        self._new: set[str] = set()

    @property
    def made(self) -> int:
        """The number of photos that had to be read."""
        return len(self._new)

    def fetch(self, photo: SurveyedPhoto) -> None:
        """See that the photo's thumbnail is kept, or raise an InputError."""
        key = self.key(photo)
        if key not in self._earlier and key not in self._new:
            path = find_source(photo.flight, photo.image, self._folder)
            self._cache.put(key, self._from_detection(photo) or _read(path, self._scale(photo)))
            self._new.add(key)

    def of(self, photo: SurveyedPhoto) -> Thumbnail:
        """The thumbnail of a photo that was fetched."""
        thumbnail: Thumbnail = self._cache.get(self.key(photo))
        return thumbnail

    def key(self, photo: SurveyedPhoto) -> str:
        """What the photo's thumbnail is kept under."""
        image = photo.image
        # A survey from an older HoloMine has no digests.
        content = image.digest or f"{image.source} {sample_of((self._folder or photo.flight.folder) / image.source)}"
        return f"thumbnail {content} {self._scale(photo):.5f}"

    def _from_detection(self, photo: SurveyedPhoto) -> Thumbnail | None:
        left: Thumbnail | None = self._detected.take(photo.image.digest) if self._detected else None
        needed = min(1, photo.pixel_map.pixel_m / self._mosaic_pixel_m)
        if not left or left.scale < SERVING[0] * needed:
            return None
        if left.scale > SERVING[1] * needed:
            return Thumbnail.of(images.from_jpeg(left.jpeg), left.photo_size, self._scale(photo))
        return left

    def _scale(self, photo: SurveyedPhoto) -> float:
        steps = math.ceil(STEPS_A_DOUBLING * math.log2(photo.pixel_map.pixel_m / self._mosaic_pixel_m))
        return float(min(1, 2 ** (steps / STEPS_A_DOUBLING)))


def _read(path: Path, scale: float) -> Thumbnail:
    with images.opened(path) as image:
        size = images.upright_size(image)
    return Thumbnail.of(images.read_rgb(path, scale), size, scale)
