"""Flights whose tags or ground are faulty. The truth comes from the simulation in benchmarks/."""

import itertools

import numpy as np
import pytest
import shapely

import faults
from faulty_flights import EPSG, make_flight, write_flight
from holomine_engine.errors import InputError
from holomine_engine.photos.alignment import patches
from holomine_engine.photos.control import read_control
from holomine_engine.photos.folder import list_photos
from holomine_engine.photos.placing import place_photos
from holomine_engine.photos.priors import Known, make_priors
from holomine_engine.work.progress import Progress
from uneven_ground import sample

SHIFT = np.array([0.9, -0.6])


def flown(tmp_path, *kinds, seed=0, change=lambda flight: None, align=True):
    rng = np.random.default_rng(seed)
    flight = make_flight(set(kinds), SHIFT, rng)
    change(flight)
    mapped = faults.by_steps(flight, tmp_path, align, rng)
    return flight, mapped, faults.score(flight, mapped)


@pytest.mark.parametrize(
    "fault", ["slope", "step", "high ground", "wrong datum", "terrain voids", "frozen GPS", "coarse GPS", "GPS jumps"]
)
def test_mines_lie_in_their_circles_and_imaged_ground_is_in_a_photo(tmp_path, fault):
    tally = flown(tmp_path, fault)[2]
    assert tally.placed == tally.mines > 10
    assert tally.within == tally.pairs < 1.4 * tally.mines
    assert tally.unseen <= 0.01 * tally.imaged


def test_a_clean_flight_keeps_its_circles_and_its_inner_coverage(tmp_path):
    tally = flown(tmp_path)[2]
    # A round error of 1.3 m a side has a 95 % radius of 3.18 m.
    assert 3.18 < tally.radii_m / tally.pairs < 3.5
    assert tally.inner_imaged > 0.95 * tally.inner
    assert tally.unseen == 0


@pytest.mark.parametrize("fault", ["trees", "tall crop"])
def test_ground_under_trees_and_crops_is_not_imaged(tmp_path, fault):
    flight, mapped, tally = flown(tmp_path, fault, seed=1)
    cameras = np.array([pose.centre[:2] for pose in flight.poses])
    covered = cameras[sample(flight.world.cover, cameras) > 0]
    assert len(covered)
    assert not shapely.contains_xy(mapped.imaged, *(covered + flight.origin).T).any()
    assert tally.imaged > tally.unseen == 0


@pytest.mark.parametrize("align", [True, False])
def test_a_position_that_is_frozen_throughout_places_nothing(tmp_path, align):
    def freeze(flight):
        flight.exif_places[:] = flight.exif_places[0] + (300, 0)

    tally = flown(tmp_path, change=freeze, align=align)[2]
    assert (tally.placed, tally.imaged) == (0, 0)


def test_a_small_jump_shows_as_a_kink_in_the_line_where_photos_are_not_aligned(tmp_path):
    def spoil(flight):
        step = flight.exif_places[7] - flight.exif_places[6]
        flight.exif_places[7] += 7 * step[::-1] * (1, -1) / np.hypot(*step)

    _, mapped, tally = flown(tmp_path, change=spoil, align=False)
    radii_m = {photo: radius_m for _, radius_m, sightings in mapped.contacts for photo, _ in sightings}
    assert tally.within == tally.pairs
    assert radii_m[7] > 7 > np.median(list(radii_m.values()))


@pytest.mark.parametrize("scatter_m", [0, 4])
def test_of_exif_and_xmp_the_one_that_moves_with_the_photos_is_used_or_else_both_are_covered(tmp_path, scatter_m):
    def spoil(flight):
        for tags, (lon, lat) in zip(flight.xmp, flight.lon_lat(flight.exif_places), strict=True):
            tags |= {"GpsLongitude": lon, "GpsLatitude": lat}
        flight.exif_places = np.random.default_rng(0).normal(flight.exif_places + (12, 0), scatter_m)

    tally = flown(tmp_path, change=spoil)[2]
    assert tally.within == tally.pairs > 10
    assert tally.radii_m / tally.pairs == pytest.approx(3.4 if scatter_m else 15, rel=0.15)


def test_a_source_that_fails_later_still_counts_while_it_moves_with_the_photos(tmp_path):
    def spoil(flight):
        for tags, (lon, lat) in zip(flight.xmp, flight.lon_lat(flight.exif_places + (8, 0)), strict=True):
            tags |= {"GpsLongitude": lon, "GpsLatitude": lat}
        flight.exif_places[8:] = flight.exif_places[8]

    tally = flown(tmp_path, change=spoil)[2]
    assert tally.within == tally.pairs > 10
    assert tally.unseen == 0


def placed(tmp_path, flight, control=()):
    write_flight(flight, [faults.BLANK] * len(flight.poses), tmp_path)
    photos = list_photos(tmp_path)[0]
    priors = make_priors([photo.tags for photo in photos], EPSG, Known())
    features = flight.world.features(flight.poses, flight.height_m, np.random.default_rng(0))
    return place_photos(priors, features.__getitem__, read_control(control, photos, priors, EPSG), Progress())


def landings(flight, placing):
    """Where each photo puts each mine: (photos, mines, 2), NaN where it does not show it."""
    pixels = [flight.world.seen_at(pose, flight.mines) for pose in flight.poses]
    views = [placement.view for placement in placing.placements]
    return np.array([view.to_ground(own)[:, :2] for view, own in zip(views, pixels, strict=True)]) - flight.origin


@pytest.mark.parametrize("patch_photos", [200, 6])
def test_views_of_a_mine_meet_over_hills_and_across_the_seams_of_patches(tmp_path, monkeypatch, patch_photos):
    monkeypatch.setattr(patches, "PATCH_PHOTOS", patch_photos)
    flight = make_flight({"hills"}, SHIFT, np.random.default_rng(2))
    placing = placed(tmp_path, flight)
    gaps_m = [np.hypot(*(one - other).T) for one, other in itertools.combinations(landings(flight, placing), 2)]
    assert np.nanmean(gaps_m) < 0.05
    # The flight's shift is one error, in every patch.
    first, *_, last = (placement.view.draws[:, 0] for placement in placing.placements)
    assert np.corrcoef(first, last)[0, 1] > 0.75
    assert 1.3 < last.std() < 1.8


def test_control_points_check_each_other(tmp_path):
    flight = make_flight(set(), 3 * SHIFT, np.random.default_rng(3))

    flight.mines = flight.mines[np.hypot(*flight.mines[:, :2].T).argsort()[:12:3]]

    def point(mine, east_m=0):
        pixels = np.array([pose.pixels_of(flight.mines[[mine]])[0] for pose in flight.poses])
        photo = np.nanargmin(np.hypot(*(pixels - (320, 240)).T))
        lon, lat = flight.lon_lat(flight.mines[mine, :2] + (east_m, 0))
        return f"{photo:03}.jpg, {pixels[photo, 0]}, {pixels[photo, 1]}, {lon:.9f}, {lat:.9f}"

    placing = placed(tmp_path, flight, [point(0), f"{point(1)}\n{point(2, east_m=3)}", point(3)])
    assert np.nanmax(np.linalg.norm(landings(flight, placing) - flight.mines[:, :2], axis=2)) < 0.2
    assert [line[:30] for line in placing.warnings] == ["Control point 3 was LEFT OUT: "]
    assert sum("residual 0.0" in line for line in placing.notes) == 3
    with pytest.raises(InputError, match="Control point 1 and control point 2 disagree"):
        placed(tmp_path, flight, [point(0), point(1, east_m=15)])


def test_circles_hold_both_places_where_gps_contradicts_the_only_surveyed_mark(tmp_path):
    flight = make_flight(set(), SHIFT, np.random.default_rng(3))
    flight.mines = flight.mines[np.hypot(*flight.mines[:, :2].T).argsort()]
    lon, lat = flight.lon_lat(flight.mines[0, :2] + (14, 0))
    pixels = [flight.world.seen_at(pose, flight.mines[:1])[0] for pose in flight.poses]
    control = [f"{n:03}.jpg, {x}, {y}, {lon:.9f}, {lat:.9f}" for n, (x, y) in enumerate(pixels) if np.isfinite(x)]
    placing = placed(tmp_path, flight, control[:2])
    assert [line[:23] for line in placing.warnings] == ["CHECK THE CONTROL POINT"]
    misses_m = np.linalg.norm(landings(flight, placing) - flight.mines[:, :2], axis=2)
    radius_m = np.quantile(np.hypot(*placing.placements[0].view.draws[:, :2].T), 0.95)
    assert 12 < np.nanmax(misses_m) < radius_m < 22


@pytest.mark.parametrize("wrong", [{"RelativeAltitude": 90}, {"RelativeAltitude": 0.5}, {"GimbalPitchDegree": -55}])
def test_matches_overrule_heights_and_tilts_that_are_far_off(tmp_path, wrong):
    def spoil(flight):
        for tags in flight.xmp:
            tags |= wrong

    tally = flown(tmp_path, change=spoil)[2]
    assert tally.within == tally.pairs < 1.1 * tally.mines
    assert tally.radii_m / tally.pairs < 4.5
    assert tally.imaged > tally.unseen == 0


def test_rendered_relief_is_measured_by_the_job_itself(tmp_path):
    flight = make_flight({"slope", "high ground"}, SHIFT, np.random.default_rng(4))
    tally = faults.score(flight, faults.by_the_job(flight, tmp_path, True, faults.made_texture()))
    assert tally.within == tally.pairs == tally.mines
    assert tally.unseen == 0
    assert tally.inner_imaged > 0.9 * tally.inner
