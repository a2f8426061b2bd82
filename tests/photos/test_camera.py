import cv2
import numpy as np
import pytest

from holomine_engine.photos.camera import Camera


def test_rays_undo_opencvs_projection_out_to_the_corners_of_a_wide_lens():
    distortion = (-0.267, 0.112, 0.0009, 0.0001, -0.033)
    camera = Camera((5472, 3648), 3657, aspect=0.998, offset_px=(-4, 23), distortion=distortion)
    rays = np.c_[np.random.default_rng(0).uniform(-1, 1, (500, 2)) * (0.95, 0.62), np.ones(500)]
    matrix = np.array([[3657, 0, 2732], [0, 3657 * 0.998, 1847], [0, 0, 1]])
    pixels = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), matrix, np.array(distortion))[0]
    assert camera.rays(pixels) == pytest.approx(rays, abs=1e-4)
