"""Looking for an object in the other images of its flight that show its spot."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from ..detection.boxes import Boxes
from ..detection.sightings import crops_of
from ..files.images import Picture, from_jpeg, window_round
from ..survey.anchors import on_ground, to_pixels
from ..survey.file import SurveyFile
from ..survey.places import as_point
from ..survey.records import Coverage, Flight, Sighting, crop_side_px
from ..survey.sources import anchors_of, open_source

MAX_VIEWS = 12
# Aligned images agree to a few decimetres, and others to a metre or two.
SEARCH_M = 2.0
MAX_SEARCH_PX = 500
MIN_CORRELATION = 0.6
MAX_RIVAL_SHARE = 0.85  # Of the best correlation, for any other place.
WIDE_VIEW_M = 1.2  # The ground that is shown where the spot itself cannot be picked out.


@dataclass(frozen=True)
class Spot:
    """Where an image should show a place on the ground."""

    image: Coverage
    anchors: np.ndarray  # (n, 4)
    pixel: np.ndarray  # (2,)
    slopes: np.ndarray  # (2, 2): the pixels that a metre east and a metre north make.


@dataclass(frozen=True)
class OtherView:
    """A spot as another image shows it. If it `is_matched`, the sighting's box is on the very object."""

    sighting: Sighting
    is_matched: bool


def spots_of(survey: SurveyFile, flight: str, position: tuple[float, float]) -> list[Spot]:
    """In each image of the flight that shows this place, those that have it nearest their middle first."""
    spots = []
    for image in survey.images_at(flight, *position):
        if (anchors := anchors_of(survey, image)) is not None:
            (pixel,), (slopes,) = to_pixels(anchors, np.array([position]))
            if np.isfinite(pixel).all():
                spots.append(Spot(image, anchors, pixel, slopes))
    return sorted(spots, key=lambda spot: np.hypot(*spot.pixel - spot.anchors[:, :2].mean(axis=0)))


def boxed(
    picture: Picture, image: Coverage, anchors: np.ndarray | None, centre: np.ndarray, size: np.ndarray, kind: str
) -> Sighting:
    """A sighting that no detector made, with its crop and its place. `centre` and `size` (2,) are in pixels."""
    window = window_round(picture, centre[0], centre[1], crop_side_px(*size) + 2)
    corners = np.r_[centre - size / 2, centre + size / 2] - window[:2] * 2
    (crop,) = crops_of(picture.read(*window), Boxes(corners[None], np.ones(1), np.zeros(1, int)))
    (position,), (pixel_m,) = on_ground(anchors, centre[None])
    x_px, y_px, w_px, h_px = np.r_[centre, size].round(2).tolist()
    return Sighting(
        image.source,
        x_px,
        y_px,
        w_px,
        h_px,
        kind,
        None,
        crop,
        flight=image.flight,
        digest=image.digest,
        position=as_point(position) if np.isfinite(position).all() else None,
        gsd_cm=round(100 * float(pixel_m), 3) if pixel_m > 0 else image.gsd_cm,
    )


def view_at(spot: Spot, known: Sighting, known_at: Spot | None, flight: Flight, folder: Path | None) -> OtherView:
    """Look near the `spot` for what the `known` sighting's crop shows. `known_at` is its spot in its own image."""
    picture = open_source(flight, spot.image, folder)
    if known_at and known.crop:
        turn = spot.slopes @ np.linalg.inv(known_at.slopes)
        if (centre := _matched_pixel(picture, spot, known, turn)) is not None:
            size = np.sqrt(turn**2 @ np.square([known.w_px, known.h_px]))
            return OtherView(boxed(picture, spot.image, spot.anchors, centre, size, known.kind), True)
    pixels_a_metre = np.sqrt(abs(np.linalg.det(spot.slopes)))
    size = np.full(2, max(WIDE_VIEW_M * pixels_a_metre / 3, known.w_px, known.h_px))
    wide = boxed(picture, spot.image, spot.anchors, spot.pixel, size, known.kind)
    return OtherView(replace(wide, position=None), False)


def _matched_pixel(picture: Picture, spot: Spot, known: Sighting, turn: np.ndarray) -> np.ndarray | None:
    """`turn` (2, 2) takes an offset in the known sighting's image to one in this picture."""
    template = from_jpeg(known.crop or b"")
    to_picture = turn * crop_side_px(known.w_px, known.h_px) / len(template)
    step_px = np.sqrt(abs(np.linalg.det(to_picture)))
    # Near the picture's edge, only the middle of the crop can be in view.
    to_edge = min(*spot.pixel, *(picture.size - spot.pixel)) / step_px
    trim = int(np.clip(len(template) / 2 - to_edge + 4, 0, 0.3 * len(template)))
    template = template[trim : len(template) - trim, trim : len(template) - trim]
    reach = int(min(SEARCH_M * np.sqrt(abs(np.linalg.det(spot.slopes))) / step_px, MAX_SEARCH_PX))
    side = 2 * reach + len(template)
    window = window_round(picture, spot.pixel[0], spot.pixel[1], 1.5 * side * step_px)
    # OpenCV counts from the middle of the first pixel, and a sighting from its corner.
    origin = spot.pixel - window[:2] - 0.5 - to_picture @ np.full(2, (side - 1) / 2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    around = cv2.warpAffine(picture.read(*window), np.c_[to_picture, origin], (side, side), flags=flags)
    correlation = np.nan_to_num(cv2.matchTemplate(around, template, cv2.TM_CCOEFF_NORMED))
    _, best, _, peak = cv2.minMaxLoc(correlation)
    cv2.circle(correlation, peak, len(template) // 3, -1.0, cv2.FILLED)
    centre = spot.pixel + to_picture @ (np.array(peak) - reach)
    is_inside = ((centre >= 0) & (centre <= picture.size)).all()
    return centre if is_inside and best >= MIN_CORRELATION and correlation.max() < MAX_RIVAL_SHARE * best else None
