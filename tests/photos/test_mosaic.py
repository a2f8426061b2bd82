"""Mosaics of rendered flights, compared with the field that was flown over."""

import math
import shutil

import cv2
import numpy as np
import pytest
import rasterio
import shapely
from PIL import Image

import holomine_engine
from holomine_engine.errors import InputError
from holomine_engine.files import images
from holomine_engine.photos.best_view import BestViews, Candidate
from holomine_engine.photos.mosaic.exposure import Exposure, Samples, even_out
from holomine_engine.photos.mosaic.seams import Mark, patches
from reviews import plain_survey
from scenes import dji, label, moved, photo

GAINS = (1.0, 0.7, 1.2, 0.8, 1.15, 0.65)


@pytest.fixture(scope="module")
def made(flight, tmp_path_factory):
    """The flight under passing clouds and with dark corners, its survey, and its mosaic at 1 cm a pixel."""
    folder = tmp_path_factory.mktemp("mosaic")
    (folder / "photos").mkdir()
    for path, gain in zip(sorted((flight[1] / "photos").iterdir()), GAINS, strict=True):
        with Image.open(path) as image:
            y, x = np.ogrid[-1 : 1 : image.height * 1j, -1 : 1 : image.width * 1j]
            shaded = (np.asarray(image) * gain * (1 - 0.12 * (x * x + y * y))[..., None]).clip(0, 255)
            tags = {"exif": image.getexif(), "xmp": image.info["xmp"]}
            Image.fromarray(shaded.astype(np.uint8)).save(folder / "photos" / path.name, quality=95, **tags)
    holomine_engine.locate_boxes(folder / "photos", labels=flight[1] / "labels", out=folder / "s.gpkg")
    holomine_engine.mosaic_photos(folder / "s.gpkg", resolution=1, out=folder / "m.tif")
    return folder


def against_the_field(field, path):
    """The mosaic, its mask, the field's true picture on the same pixels, and the map from the mosaic to the field."""
    with rasterio.open(path) as raster:
        mosaic, mask = raster.read().transpose(1, 2, 0).copy(), raster.read_masks(1) > 0
    truth = cv2.resize(
        field.picture, None, fx=field.pixel_m / 0.01, fy=field.pixel_m / 0.01, interpolation=cv2.INTER_AREA
    )
    sift = cv2.SIFT_create()
    (ours, our_looks), (theirs, their_looks) = (sift.detectAndCompute(each, None) for each in (mosaic, truth))
    matches = cv2.BFMatcher(crossCheck=True).match(our_looks, their_looks)
    pairs = np.float32([(ours[each.queryIdx].pt, theirs[each.trainIdx].pt) for each in matches])
    to_field = cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.RANSAC, 2)[0]
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    truth = cv2.warpPerspective(truth, to_field, mask.shape[::-1], flags=flags)
    return mosaic, mask & (truth.min(axis=2) > 0), truth, to_field


def test_every_contact_lies_on_its_mine_and_the_exposure_is_even(flight, made):
    field = flight[0]
    mosaic, mask, truth, to_field = against_the_field(field, made / "m.tif")
    with rasterio.open(made / "m.tif") as raster:
        pixels = [~raster.transform @ each.position for each in holomine_engine.open_survey(made / "s.gpkg").contacts()]
    assert len(pixels) == len(field.mines)
    for pixel in np.array(pixels):
        x, y = cv2.perspectiveTransform(pixel[None, None] - 0.5, to_field)[0, 0] + 0.5
        assert np.hypot(*(field.mines - (x / 100, field.size_m[1] - y / 100)).T).min() < 0.02
        column, row = pixel.astype(int)
        near = np.s_[row - 12 : row + 13, column - 12 : column + 13]
        assert cv2.matchTemplate(mosaic[near], truth[near], cv2.TM_CCOEFF_NORMED)[0, 0] > 0.7  # 3 cm off, it is 0.2.
    inside = cv2.erode(mask.astype(np.uint8), np.ones((41, 41)), borderValue=0) > 0
    ours, theirs = (cv2.blur(each.mean(axis=2), (31, 31))[inside] for each in (mosaic, truth))
    # Six photos cannot tell an even slope of brightness across the whole field from the ground's own.
    plane = np.c_[np.argwhere(inside), np.ones(len(ours))]
    uneven = np.log(ours / theirs) - plane @ np.linalg.lstsq(plane, np.log(ours / theirs))[0]
    assert np.ptp(np.percentile(uneven, [1, 99])) < 0.07  # The photos differ by 0.6.


def test_contacts_lie_on_their_mines_where_the_photos_are_not_aligned(flight, tmp_path):
    field, folder, _ = flight
    holomine_engine.locate_boxes(folder / "photos", labels=folder / "labels", no_align=True, out=tmp_path / "s.gpkg")
    holomine_engine.mosaic_photos(tmp_path / "s.gpkg", resolution=1, out=tmp_path / "m.tif")
    contacts = holomine_engine.open_survey(tmp_path / "s.gpkg").contacts()
    assert max(math.dist(each.position, each.sightings[0].position) for each in contacts) > 0.15
    centres = np.c_[field.mines[:, 0], field.size_m[1] - field.mines[:, 1]] / field.pixel_m
    mines = [images.cut_out(field.picture, x, y, 0.16 / field.pixel_m, 16) for x, y in centres]
    with rasterio.open(tmp_path / "m.tif") as raster:
        mosaic = raster.read().transpose(1, 2, 0)
        around = [images.cut_out(mosaic, *~raster.transform @ each.position, 22, 22) for each in contacts]
    for picture in around:  # Bare ground matches a mine by 0.35 at most.
        assert max(cv2.matchTemplate(picture, mine, cv2.TM_CCOEFF_NORMED).max() for mine in mines) > 0.5


def test_it_is_cloud_optimised_and_ground_in_no_photo_is_empty(made):
    survey = holomine_engine.open_survey(made / "s.gpkg")
    with survey.reading() as file:
        corners = [np.array(file.anchors(each.flight, each.source))[:, 2:] for each in file.coverage()]
    shown = shapely.union_all([shapely.MultiPoint(each).convex_hull for each in corners])
    with rasterio.open(made / "m.tif") as raster:
        assert (raster.tags(ns="IMAGE_STRUCTURE")["LAYOUT"], raster.crs.to_epsg()) == ("COG", survey.epsg)
        assert raster.overviews(1)
        mask = raster.read_masks(1) > 0
        x, y = raster.transform @ np.meshgrid(np.arange(raster.width) + 0.5, np.arange(raster.height) + 0.5)
    assert mask[shapely.contains_xy(shown.buffer(-0.02), x, y)].all()
    outside = ~shapely.contains_xy(shown.buffer(0.02), x, y)
    assert outside.any() and not mask[outside].any()


def test_it_goes_on_after_a_stop_and_grows_without_reading_the_old_photos(made, tmp_path):
    shutil.copytree(made, tmp_path / "day", ignore=shutil.ignore_patterns("m.tif*"))
    survey, out = tmp_path / "day/s.gpkg", tmp_path / "m.tif"

    def stop(event):
        if event["text"] == "Reading photos: 2 of 6":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        holomine_engine.mosaic_photos(survey, out=out, progress=stop)
    assert not out.exists()
    first = holomine_engine.mosaic_photos(survey, out=out)
    assert (first.resolution_cm, first.photos) == (3, 6) and first.photos_read <= 4

    photo(tmp_path / "next/a.jpg", dji(3), moved(30, 0, (36.41, 49.62)))
    label(tmp_path / "next/a.txt", [])
    holomine_engine.locate_boxes(tmp_path / "next", labels=tmp_path / "next", out=survey)
    second = holomine_engine.mosaic_photos(survey, out=out)
    assert (second.photos, second.photos_read) == (7, 1)
    assert second.area_m2 - first.area_m2 == pytest.approx(800 * 600 * (3 * np.hypot(36, 24) / 26_000) ** 2, rel=0.05)
    assert 0 < second.tiles_painted < second.tiles


def test_detection_has_decoded_the_photos_and_a_second_run_paints_nothing(flight, tmp_path, monkeypatch):
    def pixels():
        with rasterio.open(tmp_path / "m.tif") as raster:
            return raster.read(masked=True).astype(int)

    holomine_engine.locate_boxes(flight[1] / "photos", labels=flight[1] / "labels", out=tmp_path / "s.gpkg")
    monkeypatch.delattr(images, "read_rgb")
    first = holomine_engine.mosaic_photos(tmp_path / "s.gpkg", out=tmp_path / "m.tif")
    painted = pixels()
    second = holomine_engine.mosaic_photos(tmp_path / "s.gpkg", out=tmp_path / "m.tif")
    assert (first.tiles_painted, second.tiles_painted) == (second.tiles, 0)
    assert (pixels().mask == painted.mask).all() and abs(pixels() - painted).mean() < 3


def test_a_new_photo_takes_the_exposure_of_those_that_are_held():
    spots = np.arange(40) + 0j
    colours = np.random.default_rng(0).normal(4.5, 0.3, (40, 3))
    old, new = (Samples(spots, colours + gain, np.zeros((40, 3))) for gain in (0.2, -0.3))
    held = Exposure(np.full(3, 0.2), np.zeros(3))
    kept, fitted = even_out([old, new], [0, 1], [held, None])
    assert kept is held and fitted.gains == pytest.approx(-0.3, abs=0.02)


def test_a_photo_that_is_gone_is_named_and_left_out(made, tmp_path):
    shutil.copytree(made, tmp_path / "day", ignore=shutil.ignore_patterns("m.tif*"))
    (tmp_path / "day/photos/SIM_0002.JPG").unlink()
    result = holomine_engine.mosaic_photos(tmp_path / "day/s.gpkg", out=tmp_path / "m.tif")
    assert (result.photos, result.photos_missing) == (5, 1) and "SIM_0002.JPG" in result.warnings[1]


def test_another_raster_is_never_replaced_and_other_surveys_are_refused(made, tmp_path):
    holomine_engine.drape_photo(made / "s.gpkg", source="SIM_0001.JPG", out=tmp_path / "ortho.tif")
    with pytest.raises(InputError, match="not a mosaic that HoloMine made"):
        holomine_engine.mosaic_photos(made / "s.gpkg", out=tmp_path / "ortho.tif")
    plain_survey(tmp_path / "s.gpkg", [(0, 0)])
    with pytest.raises(InputError, match="no sharp photo with a place"):
        holomine_engine.mosaic_photos(tmp_path / "s.gpkg", out=tmp_path / "m.tif")


def random_candidates(rng, count):
    centres = rng.uniform(0, 30, (count, 2)) + (662_000, 5_485_000)
    centres[1] = centres[0]  # The drone hovered.
    shapes = [shapely.affinity.rotate(shapely.box(*(c - (6, 4)), *(c + (6, 4))), rng.uniform(0, 180)) for c in centres]
    sizes = np.r_[0.003, 0.003, rng.uniform(0.003, 0.004, count - 2)]
    ranks = np.r_[0, 0, rng.integers(0, 2, count - 2)]
    return [Candidate(*each) for each in zip(shapes, centres, sizes, ranks, strict=True)]


def test_each_spot_belongs_to_the_one_photo_that_shows_it_best():
    rng = np.random.default_rng(0)
    candidates = random_candidates(rng, 40)
    views = BestViews(candidates)
    spots = rng.uniform(-6, 36, (4000, 2)) + (662_000, 5_485_000)
    owners = np.array([shapely.contains_xy(views.share_of(index), *spots.T) for index in range(40)])
    costs = np.array(
        [
            np.where(shapely.contains_xy(each.shown, *spots.T), 1e6 * each.rank + each.cost(spots), np.inf)
            for each in candidates
        ]
    )
    shown = np.isfinite(costs).any(axis=0)
    assert (owners.sum(axis=0) == shown).all()
    assert (owners.argmax(axis=0) == costs.argmin(axis=0))[shown].all()


def test_no_seam_crosses_a_contact():
    rng = np.random.default_rng(1)
    candidates = random_candidates(rng, 60)
    views = BestViews(candidates)
    shares = [(index, views.share_of(index)) for index in range(60)]
    seams = shapely.union_all([share.boundary for _, share in shares]) & shapely.box(
        662_008, 5_485_008, 662_022, 5_485_022
    )
    spots = shapely.get_coordinates(shapely.line_interpolate_point(seams, rng.random(40), normalized=True))
    spots = np.vstack([spots, spots[:10] + (0.3, 0)])
    marks = [Mark(spot, 0.12, dict.fromkeys(views.showing(shapely.Point(spot)), spot)) for spot in spots]
    painted = shares + [(each.photo, each.ground) for each in patches(marks, candidates, views)]
    checked = 0
    for spot in spots:
        around = spot + 0.1 * np.array([(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 6.2, 12)])
        on_top = np.full(len(around), -1)
        for number, ground in painted:
            on_top[shapely.contains_xy(ground, *around.T)] = number
        if any(each.shown.covers(shapely.Point(spot).buffer(0.7)) for each in candidates):
            assert len(set(on_top)) == 1
            checked += 1
    assert checked > 40
