"""The map through an image's anchors, against the geometry that made them."""

import numpy as np
import pytest

from holomine_engine.photos.camera import Camera, attitude
from holomine_engine.photos.footprint import mesh_of
from holomine_engine.photos.view import View
from holomine_engine.survey.anchors import on_ground, to_pixels

SIZE = (4000, 3000)


@pytest.mark.parametrize(("pitch", "roll", "limit_px"), [(-90, 0, 1), (-60, 0, 2), (-25, 12, 8)])
def test_pixels_of_a_bent_and_slanted_photo_land_where_their_rays_do(pitch, roll, limit_px):
    camera = Camera(SIZE, 2800, distortion=(-0.05, 0, 0, 0, 0))
    view = View(camera, np.array([662_000, 5_485_000, 12.0]), attitude(40, pitch, roll), np.zeros(3))
    anchors = mesh_of(view).anchors()
    pixels = np.random.default_rng(0).uniform(0, SIZE, (400, 2))
    truth = view.to_ground(pixels)
    near = np.linalg.norm(truth - view.centre, axis=1) < 30
    positions, sizes_m = on_ground(anchors, pixels)
    assert near.sum() > 150 and np.isnan(positions[np.isnan(truth[:, 0])]).all()
    assert (np.hypot(*(positions - truth[:, :2]).T) / sizes_m)[near].max() < limit_px
    assert sizes_m[near] == pytest.approx(view.pixel_m(pixels, truth)[near], rel=0.04)
    found, slopes = to_pixels(anchors, positions[near])
    assert found == pytest.approx(pixels[near], abs=0.02)
    moved = to_pixels(anchors, positions[near] + (0.001, 0))[0]
    assert np.nanmax(abs((moved - found) / 0.001 - slopes[:, :, 0])) < 0.02 * abs(slopes).max()


def test_a_track_runs_straight_between_its_uneven_anchors():
    track = {0: (0, 0), 500: (0, 50), 501: (0.1, 50), 1000: (50, 50)}
    anchors = np.array(
        [(x, y, east + x / 100, north - x / 100) for y, (east, north) in track.items() for x in (0, 200)]
    )
    assert on_ground(anchors, np.array([(0, 400), (100, 750.5)]))[0] == pytest.approx(np.array([(0, 40), (26.05, 49)]))


def test_what_lies_outside_the_anchors_has_no_place():
    anchors = np.array([(x, y, x / 10, -y / 10) for x in (0, 100) for y in (0, 50)], float)
    assert np.isfinite(on_ground(anchors, np.array([(100, 50), (101, 50), (5, -1)]))[1]).tolist() == [
        True,
        False,
        False,
    ]
    assert np.isfinite(to_pixels(anchors, np.array([(5, -2), (5, 1), (9e5, 0)]))[0][:, 0]).tolist() == [
        True,
        False,
        False,
    ]
    assert np.isnan(on_ground(anchors[:2], np.array([(0, 25)]))[0]).all()
