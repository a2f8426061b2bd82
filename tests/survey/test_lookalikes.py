import cv2
import numpy as np

from holomine_engine.files.images import to_jpeg
from holomine_engine.survey.lookalikes import lookalike_groups
from holomine_engine.survey.records import Contact, Sighting
from scenes import ground


def test_things_of_one_colour_and_shape_share_groups_at_any_angle():
    rng, kinds = (
        np.random.default_rng(0),
        [((40, 120, 40), (16, 15)), ((40, 120, 40), (17, 4)), ((200, 60, 30), (16, 15))],
    )
    truth, contacts = rng.integers(3, size=120), []
    for index, kind in enumerate(truth):
        crop = cv2.ellipse(
            ground((96, 96), index), (48, 48), kinds[kind][1], rng.uniform(0, 180), 0, 360, kinds[kind][0], -1
        )
        score = rng.uniform(0.3, 0.6)
        contacts.append(Contact([Sighting("a.jpg", 48, 48, 32, 32, "PFM-1", score, to_jpeg(crop))], score, 1))
    *groups, drawn = lookalike_groups([*contacts, Contact([], None, 0)])
    assert (drawn, len(set(groups))) == (None, 10)
    assert all(len(set(truth[np.array(groups) == group])) == 1 for group in groups)
