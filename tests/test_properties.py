"""What must hold for any input, tried on seeded random ones. The planner's are in planning/test_solver.py."""

import csv
import io

import cv2
import numpy as np
import pygeodesy
import pytest
from scipy.spatial.transform import Rotation

from holomine_engine.detection.fusion import fuse
from holomine_engine.detection.labels import read_boxes, yolo_text
from holomine_engine.files.layers import read_layer
from holomine_engine.geometry.geodesy import WGS84, convert, mgrs_of, utm_epsg
from holomine_engine.photos.camera import Camera, attitude
from holomine_engine.photos.view import View
from holomine_engine.survey.records import DRAWS, Fix, Sighting

seeds = pytest.mark.parametrize("seed", range(20))


@seeds
def test_a_pixel_lands_on_the_ground_that_opencv_projects_onto_it(seed):
    rng = np.random.default_rng(seed)
    yaw, pitch, roll = rng.uniform((-180, -90, -20), (180, -55, 20))
    lens = rng.normal(0, (0.04, 0.01, 0.001, 0.001, 0))
    camera = Camera(
        (4000, 3000), rng.uniform(3000, 6000), offset_px=tuple(rng.normal(0, 30, 2)), distortion=tuple(lens)
    )
    centre, slopes = rng.uniform((3e5, 1e6, 5), (7e5, 9e6, 120)), rng.normal(0, 0.05, 2)
    pixels = rng.random((30, 2)) * camera.size
    ground = View(camera, centre, attitude(yaw, pitch, roll), np.r_[0, slopes]).to_ground(pixels) - centre

    # Aircraft angles turn north, east and down into forward, right and down.
    body = Rotation.from_euler("ZYX", (yaw, pitch, roll), degrees=True).inv().apply(ground[:, [1, 0, 2]] * (1, 1, -1))
    x, y = np.add((2000, 1500), camera.offset_px)
    matrix = np.array([[camera.focal_px, 0, x], [0, camera.focal_px, y], [0, 0, 1]])
    again = cv2.projectPoints(np.ascontiguousarray(body[:, [1, 2, 0]]), np.zeros(3), np.zeros(3), matrix, lens)[0][:, 0]
    assert again == pytest.approx(pixels, abs=0.01)
    assert ground[:, 2] + centre[2] == pytest.approx(ground[:, :2] @ slopes, abs=1e-6)


@seeds
def test_utm_and_mgrs_agree_with_another_implementation(seed):
    for lon, lat in np.random.default_rng(seed).uniform((-180, -79), (180, 83), (20, 2)).tolist():
        square = pygeodesy.toUtm8(lat, lon).toMgrs()
        assert (
            mgrs_of(lon, lat)
            == f"{square.zone:02}{square.band}{square.EN}{int(square.easting):05}{int(square.northing):05}"
        )
        epsg = utm_epsg([(lon, lat)])
        theirs = pygeodesy.toUtm8(lat, lon, zone=epsg % 100)
        assert convert((lon, lat), WGS84, epsg) == pytest.approx((theirs.easting, theirs.northing), abs=0.001)


@seeds
def test_fusion_loses_no_sighting_and_leaves_none_outside_its_circle(seed):
    rng = np.random.default_rng(seed)
    objects, own_m = rng.uniform(0, rng.uniform(2, 40), (25, 2)), rng.uniform(0.03, 1)
    shared, sightings = rng.normal(0, 1.3, (DRAWS, 2)), []
    for source in "abcdef":
        shift, draws = rng.normal(0, own_m, 2), shared + rng.normal(0, own_m, (DRAWS, 2))
        for index in np.flatnonzero(rng.random(len(objects)) < 0.6):
            fix = Fix(objects[index] + shift, draws, own_m) if rng.random() < 0.95 else None
            sightings.append(Sighting(source, index, 0, 9, 9, "AB"[index % 2], rng.uniform(0.05, 1), b"", fix))
    contacts = fuse(sightings, [])
    assert sorted(id(seen) for contact in contacts for seen in contact.sightings) == sorted(map(id, sightings))
    for contact in contacts:
        assert len({seen.source for seen in contact.sightings}) == len(contact.sightings)
        assert 0 < contact.score <= 1
        assert all(
            np.hypot(*seen.fix.position - contact.position) <= contact.error_m for seen in contact.sightings if seen.fix
        )
    assert len(contacts) >= max(sum(seen.source == source for seen in sightings) for source in "abcdef")


@seeds
def test_a_table_gives_its_numbers_however_a_spreadsheet_saved_it(seed, tmp_path):
    rng = np.random.default_rng(seed)
    points = rng.uniform((-179, -80), (179, 80), (int(rng.integers(3, 30)), 2)).round(6)
    names = rng.choice(["Ворота; схід", 'the "old" well', "cañón, norte", "=1+1"], len(points))
    mark, order = rng.choice([".", ","]), rng.permutation(3)
    header = rng.choice([["lon", "lat", "name"], ["LONGITUDE", " Latitude ", "Name"], ["Довгота", "Широта", "NAME"]])
    table = [
        header,
        *(
            [*(f"{value:.6f}".replace(".", mark) for value in point), name]
            for point, name in zip(points, names, strict=True)
        ),
    ]
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=rng.choice(list(",;\t")),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=int(rng.integers(2)),
    )
    writer.writerows([["Events, 2027", "", ""], []] * int(rng.integers(2)))
    for row in table:
        writer.writerows([[row[index] for index in order], *[["", "", ""]] * (rng.random() < 0.1)])
    (tmp_path / "t.csv").write_bytes(text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig"])))
    layer = read_layer(tmp_path / "t.csv")
    assert layer.coordinates()[0] == pytest.approx(points, abs=1e-9)
    assert layer.columns[layer.named("name")].tolist() == names.tolist()


@seeds
def test_boxes_come_back_from_a_label_file(seed, tmp_path):
    rng = np.random.default_rng(seed)
    size = rng.integers(100, 9000, 2)
    corners = (np.sort(rng.random((12, 2, 2)), axis=1) * size).reshape(-1, 4)
    kinds = rng.integers(5, size=12).tolist()
    text = (
        yolo_text(corners, kinds, *size)
        .replace(".", rng.choice([".", ","]))
        .replace("\n", rng.choice(["\r\n", " \n\n"]))
    )
    (tmp_path / "a.txt").write_text(text, newline="")
    read, read_kinds, _ = read_boxes(tmp_path / "a.txt", *size)
    assert (read, read_kinds) == (pytest.approx(corners, abs=0.01), kinds)
