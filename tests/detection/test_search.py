from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from holomine_engine.detection.boxes import Boxes
from holomine_engine.detection.card import Card
from holomine_engine.detection.search import Sweep, candidates, spans
from holomine_engine.photos.search import search, sweep
from holomine_engine.photos.sensor import PHOTOS
from holomine_engine.photos.simulation.mines import at_mine
from holomine_engine.photos.simulation.painting import Finish, paint
from holomine_engine.photos.simulation.projection import Light
from holomine_engine.photos.verdicts import verdicts
from scenes import ground, with_mines


@pytest.mark.parametrize("length", [10, 1024, 1025, 1977, 2001, 5280])
def test_tiles_cover_the_picture_and_overlap_enough(length):
    tiles = spans(length, 1024, 48)
    assert (tiles[0][0], tiles[-1][1]) == (0, length)
    assert all(end - start <= 1024 for start, end in tiles)
    assert all(before[1] - after[0] >= 48 for before, after in pairwise(tiles))


@pytest.mark.parametrize("lengths", [(20, 20), (30, 33), (22, 140), (300, 300), None])
def test_every_likely_size_is_seen_at_a_scale_that_the_model_knows(lengths):
    levels = np.array(sweep(Card(["mine"], object_px=24), (4000, 3000), lengths).scales)
    for length in np.geomspace(*(lengths or (20, 2000)), 40):
        # Below 18 px too many are missed, and training shows no object longer than 45 px.
        assert ((length * levels >= 18) & (length * levels <= 42)).any()


def test_a_mine_on_a_tile_seam_gives_one_whole_box():
    detector = PHOTOS.detector()
    (_, first_end), (second_start, _) = spans(1100, detector.card.tile_px, 41)
    across = np.linspace(second_start - 14, first_end + 14, 12)
    centres = np.c_[across, 40 + 60 * np.arange(12)]
    found = search(detector, with_mines(ground((1100, 760)), centres, 26), (26, 26), detector.card.threshold)
    assert found.centres[np.argsort(found.centres[:, 1])] == pytest.approx(centres, abs=4)
    assert found.sizes.max(axis=1).min() > 18


class BrightSpots:
    """Finds the white pixels of a tile as one box, and scores a piece of an object above the whole."""

    card = Card(["spot"], object_px=24, tile_px=128)

    def detect(self, tile, min_score):
        rows, columns = np.nonzero(tile[..., 0])
        if not len(rows):
            return Boxes()
        box = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        return Boxes(np.array([box], float), np.array([1 - len(rows) / 1000]), np.array([0]))


def test_a_whole_box_beats_a_cut_one_wherever_the_object_lies():
    for left in range(0, 276, 3):
        picture = np.zeros((300, 300, 3), np.uint8)
        picture[left : left + 12, left : left + 24] = 255
        assert candidates(BrightSpots(), picture, Sweep([1.0], 41), 0.1).corners.tolist() == [
            [left, left, left + 24, left + 12]
        ]


def test_a_box_that_the_scout_misnames_is_still_judged_and_named_by_its_size():
    detector = PHOTOS.detector()
    rng = np.random.default_rng(0)
    canvas = ground((128, 128)).astype(np.float32) / 255
    finish = Finish(np.float32([[0.25, 0.4, 0.25]] * 4))
    paint(canvas, replace(at_mine(rng), overturned_share=0), (64, 64), 30, finish, Light((0.4, 0.3, 0.87), 0.6, 1), rng)
    picture = (255 * canvas.clip(0, 1)).astype(np.uint8)
    names = detector.card.classes
    as_ap_mine = Boxes(np.array([[49.0, 49, 79, 79]]), np.array([0.3]), np.array([names.index("AP mine")]))
    fits = np.array([[name == "AT mine" for name in names]], float)
    found = verdicts(detector, picture, as_ap_mine, fits, 0)
    assert [names[kind] for kind in found.classes[found.scores >= detector.card.threshold]] == ["AT mine"]
