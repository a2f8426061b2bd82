import math
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from shapely.affinity import translate

import faults
from faulty_flights import make_flight
from holomine_engine.detection.metadata import read_metadata
from holomine_engine.detection.model import open_session
from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from holomine_engine.photos.camera import Camera, focal_from_35mm
from holomine_engine.photos.mission.pattern import flight_lines, plan_for
from holomine_engine.photos.sensor import PHOTOS
from holomine_engine.photos.target import Target
from scenes import dji, offset, photo, polygon_file, rows

CORNERS = [(0, 0), (80, 30), (70, 60), (40, 45), (30, 70), (-10, 40)]


def plan(tmp_path, **options):
    area = polygon_file(tmp_path / "area.geojson", CORNERS)
    return run_job("plan-flight", {"area": area, "out": tmp_path / "f.kml", **options}).figures


@pytest.mark.parametrize("views", [2, 4, 9])
def test_flying_the_lines_shows_every_spot_as_often_as_asked(tmp_path, views):
    figures = plan(tmp_path, camera="4000 x 3000, 24 mm", views=views)
    spots = np.random.default_rng(0).uniform((-10, 0), (80, 70), (4000, 2))
    spots = np.vstack([spots[shapely.contains_xy(shapely.Polygon(CORNERS), *spots.T)], CORNERS])
    seen = np.zeros(len(spots))
    for element in ElementTree.parse(tmp_path / "f.kml").iterfind(".//{*}coordinates"):
        ends = [[float(value) for value in point.split(",")] for point in element.text.split()]
        start, end = (offset({"lon": lon, "lat": lat}) for lon, lat, _ in ends)
        length, pixel_m = np.hypot(*(end - start)), ends[0][2] / (24 * 5000 / np.hypot(36, 24))
        along = (end - start) / length
        for distance in np.arange(0, length, figures["photo_spacing_m"]):
            local = (spots - start - distance * along) @ np.array([along, (along[1], -along[0])]).T
            seen += (abs(local) <= (1500 * pixel_m, 2000 * pixel_m)).all(axis=1)
    assert views <= seen.min() and seen.mean() < 2.2 * views


@pytest.mark.parametrize("camera", ["4000 x 3000, 24 mm", "1920 x 1080, 24 mm"])
def test_the_photos_reach_farther_beyond_the_area_than_their_edge_is_trimmed(tmp_path, camera):
    figures = plan(tmp_path, camera=camera, views=2)
    spacing_m = figures["photo_spacing_m"]
    half_m = spacing_m / (1 - figures["forward_overlap"]) / 2
    strips = []
    for element in ElementTree.parse(tmp_path / "f.kml").iterfind(".//{*}coordinates"):
        ends = [[float(value) for value in point.split(",")] for point in element.text.split()]
        start, end = (offset({"lon": lon, "lat": lat}) for lon, lat, _ in ends)
        length = np.hypot(*(end - start))
        shown = start + np.outer([-half_m, length - length % spacing_m + half_m], (end - start) / length)
        strips.append(shapely.LineString(shown).buffer(figures["swath_m"] / 2, cap_style="flat"))
    assert shapely.union_all(strips).buffer(-4).contains(shapely.Polygon(CORNERS))


@pytest.mark.parametrize(("size", "views"), [((4000, 3000), 4), ((2400, 1800), 2)])
def test_a_flight_along_the_lines_with_plain_gps_leaves_no_gap_in_the_task(tmp_path, size, views):
    task = shapely.box(-7, -5, 7, 5)
    camera = Camera(size, focal_from_35mm(24, size))
    pattern = plan_for(camera, Target(), 22.4, views, 1000, 2)
    lines = flight_lines(shapely.MultiPolygon([task]), task.buffer(pattern.reach_m), pattern)
    stations = [
        (start + (end - start) * distance_m / math.dist(start, end), math.degrees(math.atan2(*(end - start))))
        for start, end in lines
        for distance_m in np.arange(0, math.dist(start, end), pattern.photo_spacing_m)
    ]
    rng = np.random.default_rng(0)
    flight = make_flight(set(), np.zeros(2), rng, (pattern.height_m, stations))
    assert faults.by_steps(flight, tmp_path, True, rng).imaged.covers(translate(task, *flight.origin))


@pytest.mark.parametrize(("figure", "factor", "status"), [("height_m", 1, "imaged"), ("limit_m", 1.05, "too_coarse")])
def test_the_planned_heights_agree_with_detect_photos(tmp_path, figure, factor, status):
    figures = plan(tmp_path, photo=photo(tmp_path / "camera.jpg"))
    photo(tmp_path / "flown/a.jpg", dji(factor * figures[figure], LRFTargetDistance=factor * figures[figure]))
    run_job("detect-photos", {"folder": tmp_path / "flown", "out": tmp_path / "s.gpkg"})
    assert rows(tmp_path / "s.gpkg", "coverage")[0]["status"] == status


def test_a_slow_shutter_limits_the_speed_to_5_mm_of_blur(tmp_path):
    assert plan(tmp_path, camera="5280,3956,24", shutter=100)["speed_m_s"] == pytest.approx(0.5)


@pytest.mark.parametrize("options", [{}, {"camera": "Mavic 3"}, {"camera": "4000, 3000, 4.5"}])
def test_the_camera_must_be_given_in_full(tmp_path, options):
    with pytest.raises(InputError, match="focal length"):
        plan(tmp_path, **options)


def test_a_models_metadata_is_read_as_onnx_runtime_reads_it():
    content = PHOTOS.shipped.read_bytes()
    assert read_metadata(content) == open_session(content, []).get_modelmeta().custom_metadata_map
    for damaged in (content[: len(content) // 2], b"\xff" * 40, b"not a model"):
        with pytest.raises(ValueError, match="not a protobuf"):
            read_metadata(damaged)
