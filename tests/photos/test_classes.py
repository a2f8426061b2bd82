import numpy as np
import pytest
import rasterio

from holomine_engine import detect_raster, open_survey
from holomine_engine.errors import InputError
from holomine_engine.photos.search import search
from holomine_engine.photos.sensor import PHOTOS
from holomine_engine.photos.simulation.ordnance import SHIPPED_CLASSES
from holomine_engine.photos.simulation.painting import Finish, paint
from holomine_engine.photos.simulation.photographing import to_bytes
from holomine_engine.photos.simulation.projection import Light
from holomine_engine.photos.target import Target
from scenes import ground

PLACES_M = [(0.5, 0.5), (1.5, 0.5), (2.5, 0.5), (0.8, 1.6), (2.2, 1.6)]


def one_of_each(pixel_m):
    canvas = ground((round(3.2 / pixel_m), round(2.4 / pixel_m))).astype(np.float32) / 255
    rng = np.random.default_rng(3)
    for ordnance, place in zip(SHIPPED_CLASSES, PLACES_M, strict=True):
        finish = Finish(np.float32([palette[0] for palette in ordnance.palettes]) / 255, 0.3, ordnance.metal_parts)
        centre = np.divide(place, pixel_m)
        paint(
            canvas,
            ordnance.shape(rng),
            centre,
            ordnance.length_m / pixel_m,
            finish,
            Light((0.4, 0.3, 0.87), 0.6, 1),
            rng,
        )
    return to_bytes(canvas)


def test_each_class_is_found_once_at_its_own_size_and_named():
    detector = PHOTOS.detector()
    found = search(detector, one_of_each(0.004), (30, 30), detector.card.threshold)
    found = found[np.argsort(found.classes)]
    assert found.classes.tolist() == [0, 1, 2, 3, 4]
    assert found.centres * 0.004 == pytest.approx(np.array(PLACES_M), abs=0.08)


@pytest.mark.parametrize(("classes", "status"), [(None, "too_coarse"), ("at MINE, projectile", "imaged")])
def test_coarse_ground_is_imaged_only_for_the_classes_that_it_shows(tmp_path, classes, status):
    picture = one_of_each(0.012)
    placing = rasterio.Affine(0.012, 0, 500_000, 0, -0.012, 5_500_000)
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", *picture.shape[1::-1], 3, 32637, placing, "uint8") as raster:
        raster.write(picture.transpose(2, 0, 1))
    detect_raster(tmp_path / "a.tif", classes=classes, out=tmp_path / "s.gpkg")
    survey = open_survey(tmp_path / "s.gpkg")
    [coverage] = survey.coverage()
    assert (coverage.status, coverage.details["classes"]) == (status, "AT mine, projectile")
    assert len(survey.flights()[0].sought) == (2 if classes else 5)
    [mine] = [contact for contact in survey.contacts(crops=True) if contact.kind == "AT mine"]
    assert mine.position == pytest.approx((500_002.5, 5_499_999.5), abs=0.1)
    assert len(mine.sightings[0].features) == 2 * 128


def test_the_smallest_chosen_class_sets_the_limit():
    card = PHOTOS.detector().card
    assert [Target.of(card, chosen).name for chosen in (None, "AT mine,submunition")] == ["PFM-1", "submunition"]
    with pytest.raises(InputError, match=r"no class 'TM-62'\. Its classes are: PFM-1, AP mine"):
        Target.of(card, "TM-62")
