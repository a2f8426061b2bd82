import numpy as np
import pytest
import shapely

from holomine_engine.detection.fusion import fuse, radius_95
from holomine_engine.survey.records import DRAWS, Coverage, Fix, Sighting, Status

SHARED = np.random.default_rng(0).normal(0, 1.3, (DRAWS, 2))


def seen(source, east, score=0.6, own_m=0.1, kind="PFM-1", length_m=0.0):
    own = np.random.default_rng(ord(source)).normal(0, own_m, (DRAWS, 2))
    fix = Fix(np.array([east, 0.0]), SHARED + own, own_m, length_m=length_m)
    return Sighting(source, east, 0, 20, 20, kind, score, b"", fix)


def showing(sources, status=Status.IMAGED):
    return [Coverage(source, status, footprint=shapely.box(-9, -9, 9, 9)) for source in sources]


def test_sightings_of_one_object_become_one_contact_at_their_mean():
    (contact,) = fuse([seen("a", 0.0), seen("b", 0.1), seen("c", 0.2)], showing("abc"))
    assert contact.position == pytest.approx([0.1, 0])
    assert contact.error_m == pytest.approx(2.45 * 1.3, rel=0.08)  # The shared shift does not average away.


@pytest.mark.parametrize("own_m", [0.05, 0.8])
def test_two_mines_half_a_metre_apart_in_one_photo_stay_two(own_m):
    sightings = [
        seen(source, east + off, own_m=own_m)
        for source, off in zip("abc", (0, 0.05, -0.05), strict=True)
        for east in (0, 0.5)
    ]
    contacts = fuse(sightings, showing("abc"))
    assert sorted(contact.position[0] for contact in contacts) == pytest.approx([0, 0.5], abs=0.01)


@pytest.mark.parametrize(
    ("one", "other", "apart_m", "contacts"),
    [
        (("projectile", 0.9), ("projectile", 0.9), 0.3, 1),
        (("projectile", 0.9), ("projectile", 0.3), 0.3, 1),  # The second photo shows only its end.
        (("projectile", 0.9), ("AT mine", 0.6), 0.25, 1),
        (("projectile", 0.9), ("projectile", 0.9), 0.9, 2),
        (("projectile", 0.9), ("PFM-1", 0.12), 0.2, 2),
        (("AT mine", 0.32), ("AT mine", 0.32), 0.32, 2),
        (("PFM-1", 0.12), ("PFM-1", 0.12), 0.2, 2),
    ],
)
def test_boxes_in_two_photos_may_differ_by_half_their_objects_length(one, other, apart_m, contacts):
    sightings = [
        seen(source, east, own_m=0.01, kind=kind, length_m=length_m)
        for source, east, (kind, length_m) in (("a", 0, one), ("b", apart_m, other))
    ]
    assert len(fuse(sightings, showing("ab"))) == contacts


def test_two_projectiles_side_by_side_stay_two():
    sightings = [
        seen(source, east + off, own_m=0.01, kind="projectile", length_m=0.9)
        for source, off in zip("abc", (0, 0.05, -0.05), strict=True)
        for east in (0, 0.2)
    ]
    contacts = fuse(sightings, showing("abc"))
    assert sorted(contact.position[0] for contact in contacts) == pytest.approx([0, 0.2], abs=0.01)


def test_a_shared_shift_does_not_widen_what_counts_as_one_object():
    assert len(fuse([seen("a", 0), seen("b", 1.5)], showing("ab"))) == 2


def test_views_that_disagree_on_the_class_are_one_contact():
    assert len(fuse([seen("a", 0), seen("b", 0, kind="AP mine")], showing("ab"))) == 1


def test_the_score_follows_agreement_and_a_single_sighting_is_kept():
    def score(seeing, coverage):
        (contact,) = fuse([seen(source, 0) for source in seeing], coverage)
        return contact.score

    once, twice, always = (score(seeing, showing("abcd")) for seeing in ("a", "ab", "abcd"))
    assert 0 < once < twice < always
    assert once < score("a", showing("a")) == pytest.approx(0.6)
    assert score("a", showing("a") + showing("bcd", Status.POOR_IMAGE)) == pytest.approx(0.6)


@pytest.mark.parametrize("minor_m", [0.01, 0.5, 1])
def test_the_error_circle_holds_95_in_100(minor_m):
    draws = np.random.default_rng(1).normal(0, (1, minor_m), (100_000, 2))
    assert np.mean(np.hypot(*draws.T) < radius_95(draws)) == pytest.approx(0.95, abs=0.005)
