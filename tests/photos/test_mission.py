"""DJI missions, read back as an aircraft would read them, and flown over ground that the test defines."""

import json
import zipfile
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pyproj
import pytest
import rasterio
import shapely

import holomine_engine
from holomine_engine.errors import InputError
from holomine_engine.jobs import JOBS
from holomine_engine.photos.mission.wpml import AIRCRAFT
from reviews import plain_survey
from scenes import HOME, local_crs, moved, offset, photo, polygon_file, raster_file, terrain_file

CORNERS = [(-40, -30), (40, -30), (40, 30), (-40, 30)]
TAKEOFF = (-80, -70)
FOCAL_PX = 24 * 5000 / np.hypot(36, 24)
# The elements that DJI's specification marks as required, for a waypoint mission.
SETTINGS = "flyToWaylineMode finishAction exitOnRCLost executeRCLostAction takeOffSecurityHeight"
REQUIRED = {
    "template.kml": {
        "missionConfig": f"{SETTINGS} globalTransitionalSpeed",
        "Folder": "templateType templateId autoFlightSpeed globalWaypointTurnMode gimbalPitchMode globalHeight",
        "waylineCoordinateSysParam": "coordinateMode heightMode",
        "payloadParam": "payloadPositionIndex imageFormat",
        "Placemark": "Point index useGlobalHeight ellipsoidHeight height useGlobalSpeed waypointSpeed "
        "useGlobalHeadingParam waypointHeadingParam useGlobalTurnParam waypointTurnParam gimbalPitchAngle",
    },
    "waylines.wpml": {
        "missionConfig": f"{SETTINGS} globalTransitionalSpeed globalRTHHeight",
        "Folder": "templateId waylineId autoFlightSpeed executeHeightMode",
        "Placemark": "Point index executeHeight waypointSpeed waypointHeadingParam waypointTurnParam useStraightLine",
        "droneInfo": "droneEnumValue droneSubEnumValue",
        "payloadInfo": "payloadEnumValue payloadPositionIndex",
        "waypointHeadingParam": "waypointHeadingMode waypointHeadingPathMode",
        "actionGroup": "actionGroupId actionGroupStartIndex actionGroupEndIndex actionGroupMode actionTrigger action",
        "action": "actionId actionActuatorFunc",
    },
}


def hills(east, north):
    """A slope with swells, a 9 m step across the lines, and a ridge between the take-off point and the area."""
    ridge = 45 * np.exp(-((east + 65) ** 2 + (north + 55) ** 2) / 30)
    return 300 + 0.1 * east + 3 * np.sin(east / 12 + north / 20) + 9 * (east > 20) + ridge


def plan(folder, corners=CORNERS, **options):
    area = options.pop("area", None) or polygon_file(folder / "area.geojson", corners)
    options = {"camera": "4000, 3000, 24", "takeoff": "{}, {}".format(*moved(*TAKEOFF)), **options}
    return holomine_engine.plan_flight(area, out=folder / "m.kmz", **options)


def document(path, name="waylines.wpml"):
    with zipfile.ZipFile(path) as archive:
        return ElementTree.fromstring(archive.read(f"wpmz/{name}"))


def value(element, name):
    return element.findtext(f".//{{*}}{name}")


def waypoints(path):
    """Rows of true metres east and north, height above take-off and speed."""
    found = []
    for mark in document(path).iterfind(".//{*}Placemark"):
        lon, lat = map(float, value(mark, "coordinates").split(","))
        numbers = [float(value(mark, name)) for name in ("executeHeight", "waypointSpeed")]
        found.append([*offset({"lon": lon, "lat": lat}), *numbers])
    return np.array(found)


def photo_points(path):
    """Where the camera fires if it waits one whole spacing before its first photo, and the direction of flight."""
    points = waypoints(path)[:, :3]
    for group in document(path).iterfind(".//{*}actionGroup"):
        if value(group, "actionActuatorFunc") == "takePhoto":
            assert value(group, "actionTriggerType") == "multipleDistance"
            line = points[int(value(group, "actionGroupStartIndex")) : int(value(group, "actionGroupEndIndex")) + 1]
            along = np.hypot(*(line - line[0])[:, :2].T)
            spacing = float(value(group, "actionTriggerParam"))
            for distance in np.arange(spacing, along[-1], spacing):
                yield np.array([np.interp(distance, along, axis) for axis in line.T]), (line[-1] - line[0])[:2]


def views_of(spots, files):
    seen = np.zeros(len(spots))
    for point, direction in (shot for path in files for shot in photo_points(path)):
        along = direction / np.hypot(*direction)
        local = (spots - point[:2]) @ np.array([along, (along[1], -along[0])]).T
        seen += (abs(local) <= np.array([1500, 2000]) * point[2] / FOCAL_PX).all(axis=1)
    return seen


@pytest.fixture(scope="module")
def hilly(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mission")
    return plan(folder, dem=terrain_file(folder / "dem.tif", hills), battery=5)


def test_the_files_have_every_element_that_dji_requires(hilly):
    for name, required in REQUIRED.items():
        root = document(hilly.files[0], name)
        assert root.find(".//{http://www.dji.com/wpmz/1.0.2}missionConfig") is not None
        for parent, children in required.items():
            elements = root.findall(f".//{{*}}{parent}")
            assert elements
            assert all(set(children.split()) <= {child.tag.split("}")[1] for child in each} for each in elements)
        for counter in ("index", "actionGroupId"):
            numbers = [int(each.text) for each in root.iterfind(f".//{{*}}{counter}")]
            assert numbers == list(range(len(numbers)))
        assert {each.text for each in root.iterfind(".//{*}gimbalPitchRotateAngle")} == {"-90"}
    heights = [float(each.text) for each in document(hilly.files[0], "template.kml").iterfind(".//{*}height")]
    assert heights == waypoints(hilly.files[0])[:, 2].tolist()


def test_the_drone_follows_the_ground_and_never_comes_near_it(hilly):
    base = hills(*np.array(TAKEOFF))
    for path in hilly.files:
        points = waypoints(path)
        flown = np.vstack([np.linspace(start, end, 60) for start, end in pairwise(points)])
        for drift in ((0, 0), (2, 0), (-2, 0), (0, 2), (0, -2)):
            assert (flown[:, 2] + base - hills(*(flown[:, :2] + drift).T)).min() > hilly.height_m / 2
        legs = np.diff(points[:, :3], axis=0)
        assert np.linalg.norm(legs, axis=1).min() >= 0.49
        assert (points[:-1, 3] * abs(legs[:, 2]) / np.linalg.norm(legs, axis=1)).max() < 2.05
    shots = np.array([point for path in hilly.files for point, _ in photo_points(path)])
    shots = shots[abs(shots[:, 0] - 20) > 12]
    assert shots[:, 2] + base - hills(*shots[:, :2].T) == pytest.approx(hilly.height_m, rel=0.06)


def test_a_lost_link_brings_the_drone_home_over_the_ridge(hilly):
    ridge_m = hills(*np.mgrid[-70:-60:0.5, -60:-50:0.5]).max() - hills(*np.array(TAKEOFF))
    for path in hilly.files:
        root = document(path)
        actions = [value(root, name) for name in ("exitOnRCLost", "executeRCLostAction", "finishAction")]
        assert actions == ["executeLostAction", "goBack", "goHome"]
        for height in (value(root, "globalRTHHeight"), value(root, "takeOffSecurityHeight"), waypoints(path)[0, 2]):
            assert float(height) == pytest.approx(ridge_m + 40, abs=2)


@pytest.mark.parametrize("corners", [CORNERS, [(-40, 0), (900, 0), (900, 6), (-40, 6)]])
def test_each_mission_fits_its_battery_and_together_they_show_every_spot(tmp_path, corners):
    minutes = 4 if corners is CORNERS else 9
    result = plan(tmp_path, corners, relief=0, battery=minutes)
    assert len(result.files) > 1
    for path in result.files:
        points = waypoints(path)
        on_route_s = (np.linalg.norm(np.diff(points[:, :3], axis=0), axis=1) / points[:-1, 3]).sum()
        out_and_back_s = np.hypot(*(points[[0, -1], :2] - TAKEOFF).T).sum() / 8 + 2 * points[0, 2] / 2
        assert on_route_s + out_and_back_s < 60 * minutes
    spots = np.random.default_rng(0).uniform(corners[0], corners[2], (3000, 2))
    assert views_of(np.vstack([spots, corners]), result.files).min() >= 4


def test_between_far_polygons_the_drone_flies_at_the_return_height(tmp_path):
    squares = [shapely.box(east, 0, east + 20, 20) for east in (0, 300)]
    rings = [[[moved(*corner) for corner in square.exterior.coords]] for square in squares]
    (tmp_path / "two.geojson").write_text(json.dumps({"type": "MultiPolygon", "coordinates": rings}))
    (path,) = plan(tmp_path, area=tmp_path / "two.geojson", relief=1).files
    flown = np.vstack([np.linspace(start, end, 60) for start, end in pairwise(waypoints(path))])
    assert set(flown[abs(flown[:, 0] - 160) < 110, 2]) == {41}


def test_a_mission_for_the_gaps_shows_them_and_leaves_the_rest(tmp_path):
    zone = pyproj.Transformer.from_crs(4326, 32636, always_xy=True)
    plain_survey(tmp_path / "s.gpkg", [], imaged=(-45, -38, 30, 25), corner=np.array(zone.transform(*HOME)))
    whole = plan(tmp_path, relief=0)
    gaps = plan(tmp_path, relief=0, gaps_of=tmp_path / "s.gpkg")
    spots = np.random.default_rng(0).uniform(CORNERS[0], CORNERS[2], (3000, 2))
    assert views_of(spots[(spots > (30, 25)).any(axis=1)], gaps.files).min() >= 4
    assert views_of(np.array([(-15.0, -15.0)]), gaps.files)[0] == 0
    assert gaps.photos < 0.7 * whole.photos
    with pytest.raises(InputError, match="no gap to fly"):
        plan(tmp_path, [(0, 0), (9, 0), (9, 9)], relief=0, gaps_of=tmp_path / "s.gpkg")


def test_a_new_plan_removes_its_own_old_missions_and_no_other_file(tmp_path):
    assert len(plan(tmp_path, relief=0, battery=3).files) > 2
    (tmp_path / "m-2.kmz").write_bytes(b"saved again by the pilot")
    with pytest.raises(InputError, match=r"m-2\.kmz would be replaced"):
        plan(tmp_path, relief=0, battery=3)
    plan(tmp_path, relief=0)
    assert {path.name for path in tmp_path.glob("*.kmz")} == {"m.kmz", "m-2.kmz"}


def test_the_aircraft_is_the_one_that_took_the_photo(tmp_path):
    plan(tmp_path, [(0, 0), (9, 0), (9, 9)], camera=None, photo=photo(tmp_path / "a.jpg", main={272: "M30T"}), relief=0)
    names = ("droneEnumValue", "droneSubEnumValue", "payloadEnumValue")
    assert [value(document(tmp_path / "m.kmz"), name) for name in names] == ["67", "1", "53"]
    assert [each.choices for each in JOBS["plan-flight"].parameters if each.name == "drone"] == [tuple(AIRCRAFT)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "could hit rising ground"),
        ({"relief": 2.8}, "not over 2.8 m"),
        ({"dem": hills, "takeoff": None}, "Give the take-off point"),
        ({"dem": lambda east, north: np.where(np.hypot(east, north) < 6, np.nan, 300)}, "has holes"),
        ({"dem": hills, "takeoff": "{}, {}".format(*moved(-150, 0))}, "does not cover the take-off"),
        ({"relief": 0, "takeoff": "{}, {}".format(*moved(0, 0))}, "inside the area"),
        ({"relief": 0, "takeoff": "{1}, {0}".format(*moved(*TAKEOFF))}, "longitude first"),
        ({"relief": 0, "takeoff": "{}, {}".format(*moved(-6000, 0))}, "not enough to reach"),
    ],
)
def test_an_unsafe_mission_is_refused(tmp_path, options, cause):
    if "dem" in options:
        options = {**options, "dem": terrain_file(tmp_path / "dem.tif", options["dem"])}
    with pytest.raises(InputError, match=cause):
        plan(tmp_path, **options)
    assert not list(tmp_path.glob("*.kmz"))


def flown_through(files):
    return np.vstack([np.linspace(start, end, 60) for path in files for start, end in pairwise(waypoints(path))])


def test_the_drone_does_not_fly_low_through_a_wood_that_was_cut_out_of_the_area(tmp_path):
    area = shapely.box(-50, -40, 50, 40) - shapely.box(-20, -20, 20, 20)
    rings = [[moved(*corner) for corner in ring.coords] for ring in shapely.get_rings(area)]
    (tmp_path / "a.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": rings}))
    result = plan(tmp_path, area=tmp_path / "a.geojson", relief=1)
    flown = flown_through(result.files)
    assert "12 m round it" in result.summary[1]
    assert area.distance(shapely.points(flown[flown[:, 2] < 40, :2])).max() < 12.1
    spots = np.random.default_rng(0).uniform(-50, 50, (3000, 2))
    assert views_of(spots[shapely.contains_xy(area, *spots.T)], result.files).min() >= 4


def test_a_take_off_point_on_the_edge_of_a_roof_does_not_lower_the_flight(tmp_path):
    dem = terrain_file(tmp_path / "dem.tif", lambda east, north: 300 + 10 * (east < TAKEOFF[0] + 1))
    result = plan(tmp_path, dem=dem)
    assert flown_through(result.files)[:, 2].min() > result.height_m / 2


def test_a_coarse_terrain_model_keeps_the_drone_a_whole_cell_from_a_step_or_is_refused(tmp_path):
    def model(cell_m):
        elevation = np.float32([[[300] * 12 + [330] * 8] * 20])
        placing = rasterio.Affine(cell_m, 0, -10 * cell_m, 0, -cell_m, 10 * cell_m)
        return raster_file(tmp_path / "dem.tif", elevation, placing, local_crs())

    result = plan(tmp_path, dem=model(30))
    assert result.warnings[0].startswith("COARSE TERRAIN MODEL: its cells are 30 m")
    flown = flown_through(result.files)
    assert flown[flown[:, 0] > 45, 2].min() > 29 + result.height_m / 2  # The first high cell's middle is at 75.
    with pytest.raises(InputError, match="are 90 m wide"):
        plan(tmp_path, dem=model(90))


def test_a_swapped_take_off_point_is_refused_where_longitude_and_latitude_are_alike(tmp_path):
    (tmp_path / "a.geojson").write_text(shapely.to_geojson(shapely.box(36.61, 36.6, 36.6103, 36.6003)))
    options = {"area": tmp_path / "a.geojson", "relief": 0}
    assert "(22 m from the area)" in " ".join(plan(tmp_path, takeoff="36.6101, 36.5998", **options).summary)
    with pytest.raises(InputError, match="22 m with its numbers swapped"):
        plan(tmp_path, takeoff="36.5998, 36.6101", **options)


def test_a_photo_from_another_aircraft_is_named(tmp_path):
    mini = photo(tmp_path / "a.jpg", main={272: "FC3582"})
    result = plan(tmp_path, [(0, 0), (9, 0), (9, 9)], camera=None, photo=mini, relief=0)
    assert "'FC3582', but the missions are for a DJI M3E" in result.warnings[0]
