"""Each maker's tags, and the faults that real files have. Expected places come from trigonometry."""

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

from holomine_engine.photos.tags import read_tags
from scenes import FOCAL_PX, HOME, dji, ground, label, land, locate, offset, packet, photo, rows

UP_RIGHT = (600, 200)  # 200 px right of the centre and 100 px above it.
RIGHT_M, AHEAD_M = 2000 / FOCAL_PX, 1000 / FOCAL_PX
FACING_EAST = (AHEAD_M, -RIGHT_M)


def near(expected):
    return pytest.approx(expected, abs=0.01)


SKYDIO = "<drone-skydio:Roll>0</drone-skydio:Roll><drone-skydio:Pitch>-90</drone-skydio:Pitch>"
SKYDIO += "<drone-skydio:Yaw>90</drone-skydio:Yaw>"
MAKERS = {
    "DJI": dji(None, 90),
    "Autel newer": packet('drone:GimbalYawDegree="90" drone:GimbalPitchDegree="-90" drone:GimbalRollDegree="0"'),
    "Autel older": packet('Camera:Yaw="90" Camera:Pitch="0" Camera:Roll="0"'),
    "Autel XL715": packet('Camera:Yaw="90" Camera:Pitch="-90" Camera:Roll="0"'),
    "Skydio elements": packet(
        elements=f'<drone-skydio:CameraOrientationNED rdf:parseType="Resource">{SKYDIO}'
        "</drone-skydio:CameraOrientationNED>"
        '<drone-skydio:VehicleOrientationNED drone-skydio:Yaw="10" drone-skydio:Pitch="3"/>'
    ),
    "Skydio attributes": packet(
        elements='<drone-skydio:CameraOrientationNED drone-skydio:Roll="0" drone-skydio:Pitch="-90" '
        'drone-skydio:Yaw="90"/>'
    ),
    "Parrot Anafi": packet(
        'Camera:Pitch="-90"',
        "<drone-parrot:CameraYawDegree>90</drone-parrot:CameraYawDegree>"
        "<drone-parrot:CameraPitchDegree>-90</drone-parrot:CameraPitchDegree>",
    ),
}


@pytest.mark.parametrize("make", MAKERS)
def test_each_makers_straight_down_lands_in_the_same_place(tmp_path, make):
    assert offset(land(tmp_path, UP_RIGHT, MAKERS[make], make=make, options={"height": 10})) == near(FACING_EAST)


def test_a_fixed_camera_looks_ahead_when_the_nose_rises_and_left_when_the_right_wing_drops(tmp_path):
    tilted = packet('Camera:Yaw="0" Camera:Pitch="20" Camera:Roll="10" Camera:AboveGroundAltitude="1000/100"')
    ahead, left = 10 * np.tan(np.radians(20)), 10 * np.tan(np.radians(10)) / np.cos(np.radians(20))
    assert offset(land(tmp_path, (400, 300), tilted, make="Parrot")) == near((-left, ahead))


@pytest.mark.parametrize("suffix", [".jpg", ".tif", ".png", ".heic"])
def test_every_format_gives_its_tags(tmp_path, suffix):
    assert offset(land(tmp_path, UP_RIGHT, dji(yaw=90), name=f"deep/folder/a{suffix}")) == near(FACING_EAST)


@pytest.mark.parametrize("angles", [(-90, -90, 180), (0, -90, 90), (90, -90, 0)])
def test_nadir_written_with_roll_is_the_same_rotation(tmp_path, angles):
    assert offset(land(tmp_path, UP_RIGHT, dji(10, *angles))) == near(FACING_EAST)


def test_pitch_past_straight_down_looks_backwards(tmp_path):
    assert offset(land(tmp_path, (400, 300), dji(pitch=-120))) == near((0, -10 * np.tan(np.radians(30))))


def test_gimbal_yaw_wins_over_the_airframes(tmp_path):
    assert offset(land(tmp_path, UP_RIGHT, dji(yaw=90, FlightYawDegree=-40))) == near(FACING_EAST)


def test_gimbal_angles_that_are_all_zero_count_as_missing(tmp_path):
    guessed = land(tmp_path / "zero", UP_RIGHT, dji(10, 0, 0, 0, FlightYawDegree=90))
    assert offset(guessed) == near(FACING_EAST)
    assert guessed["error_m"] > land(tmp_path / "known", UP_RIGHT, dji(yaw=90))["error_m"] + 1


@pytest.mark.parametrize(
    "xmp",
    [
        packet(
            elements="".join(
                f"<drone-dji:{name}>{value}</drone-dji:{name}>"
                for name, value in (("RelativeAltitude", "+10.0"), ("GimbalYawDegree", 90), ("GimbalPitchDegree", -90))
            )
        ),
        dji("100/10", "180/2", "-900/10"),
        "<?xpacket begin='\ufeff'?>" + dji(yaw=90) + "<?xpacket end='w'?>\0\0",
    ],
    ids=["elements", "fractions", "padded"],
)
def test_xmp_reads_alike_however_it_is_written(tmp_path, xmp):
    assert offset(land(tmp_path, UP_RIGHT, xmp, make="DJI\0\0\0\0")) == near(FACING_EAST)
    assert read_tags(tmp_path / "a.jpg").device == "DJI"


def test_position_comes_from_djis_misspelt_tag_when_exif_has_none(tmp_path):
    contact = land(tmp_path, (400, 300), dji(GpsLatitude=-12.5, GpsLongtitude=-45.25), at=None)
    assert offset(contact, (-45.25, -12.5)) == near((0, 0))


@pytest.mark.parametrize("xmp_sign", [1, -1])
def test_south_and_west_are_applied_once(tmp_path, xmp_sign):
    xmp = dji(yaw=90, GpsLatitude=xmp_sign * 12.5, GpsLongitude=xmp_sign * 45.25)
    assert offset(land(tmp_path, UP_RIGHT, xmp, at=(-45.25, -12.5)), (-45.25, -12.5)) == near(FACING_EAST)


def test_a_position_of_zero_zero_is_no_position(tmp_path):
    assert land(tmp_path, UP_RIGHT, at=(0.0, 0.0))["geometry"] is None


@pytest.mark.parametrize(
    ("make", "equivalent", "ratio", "zoom"),
    [("DJI", 26, 2, 2), ("DJI", 52, 2, 2), ("Apple", 52, 2, 2), ("DJI", 26, IFDRational(0, 0), 1), ("DJI", 26, 0, 1)],
)
def test_digital_zoom_is_applied_once(tmp_path, make, equivalent, ratio, zoom):
    exif = {Base.FocalLengthIn35mmFilm: equivalent, Base.DigitalZoomRatio: ratio}
    assert offset(land(tmp_path, UP_RIGHT, make=make, exif=exif)) == near((RIGHT_M / zoom, AHEAD_M / zoom))


@pytest.mark.parametrize("size", [(800, 600), (800, 450)], ids=["resized", "16:9"])
@pytest.mark.parametrize("exif_size", [(4000, 3000), None], ids=["exif size kept", "exif size rewritten"])
def test_full_sensor_calibration_is_scaled_and_cropped(tmp_path, size, exif_size):
    xmp = dji(CalibratedFocalLength=2800, CalibratedOpticalCenterX=2000, CalibratedOpticalCenterY=1500)
    exif = dict(zip((Base.ExifImageWidth, Base.ExifImageHeight), exif_size or size, strict=True))
    contact = land(tmp_path, (600, size[1] / 2 - 100), xmp, size, exif=exif)
    assert offset(contact) == near((2000 / 560, 1000 / 560))


@pytest.mark.parametrize(("flag", "radius"), [(0, 0.5 * (1 - 0.2 * 0.5**2)), (1, 0.5)])
def test_lens_distortion_is_undone_unless_the_drone_already_did(tmp_path, flag, radius):
    xmp = dji(CalibratedFocalLength=600, DewarpData="2020-01-01;600,600,0,0,-0.2,0,0,0,0", DewarpFlag=flag)
    assert offset(land(tmp_path, (400 + 600 * radius, 300), xmp)) == near((5, 0))


@pytest.mark.parametrize("suffix", [".jpg", ".tif", ".png", ".heic"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, -1), (8, 1)])
def test_exif_rotation_changes_the_pixel_frame_but_not_the_ground(tmp_path, suffix, orientation, turns):
    marked = np.zeros((600, 800), bool)
    marked[200, 600] = True
    upright = np.rot90(marked, turns)
    photo(tmp_path / f"a{suffix}", main={Base.Orientation: orientation})
    label(tmp_path / "a.txt", [np.argwhere(upright)[0, ::-1] + 0.5], upright.shape[::-1])
    (contact,) = rows(locate(tmp_path)[0], "contacts")
    assert offset(contact) == pytest.approx((RIGHT_M, AHEAD_M), abs=0.02)


def test_a_phones_compass_gives_the_top_of_the_upright_picture(tmp_path):
    photo(tmp_path / "a.heic", "", make="Apple", main={Base.Orientation: 6}, gps={GPS.GPSImgDirection: 90.0})
    label(tmp_path / "a.txt", [(300, 100)], (600, 800))
    (contact,) = rows(locate(tmp_path, height=1.5)[0], "contacts")
    assert offset(contact) == near((1.5 * 300 / FOCAL_PX, 0))
    assert contact["error_m"] > 6


def test_thermal_twins_are_skipped_and_listed(tmp_path):
    photo(tmp_path / "DJI_0001_W.JPG")
    photo(tmp_path / "DJI_0001_T.JPG", picture=ground((640, 512)))
    photo(tmp_path / "DJI_0002.JPG", dji(ImageSource="InfraredCamera"))
    label(tmp_path / "DJI_0001_W.txt", [UP_RIGHT])
    thermal = {row["source"] for row in rows(locate(tmp_path)[0], "coverage") if "thermal" in row["reason"]}
    assert thermal == {"DJI_0001_T.JPG", "DJI_0002.JPG"}


@pytest.mark.parametrize(
    "xmp", [dji(height=None), dji(yaw=None), dji(height=-3), "<broken"], ids=["height", "yaw", "below take-off", "all"]
)
def test_with_a_tag_missing_the_contact_is_at_the_camera_and_its_error_holds_the_truth(tmp_path, xmp):
    contact = land(tmp_path, UP_RIGHT, xmp)
    assert offset(contact, HOME) == near((0, 0))
    assert contact["error_m"] > np.hypot(RIGHT_M, AHEAD_M) + 3


def test_real_cameras_without_a_height(data):
    sequoia, canon = (
        read_tags(data / "flights/other-cameras" / name) for name in ("parrot-sequoia.JPG", "canon-gps-only.jpg")
    )
    assert sequoia.camera.focal_px == pytest.approx(4.812073 / 0.00134, rel=1e-3)
    assert canon.camera.focal_px == pytest.approx(4.5 * 4000 / 6.2, rel=1e-2)
    assert canon.lon_lat == pytest.approx((-98.089992, 30.171223), abs=1e-6)
    assert (canon.attitude.yaw_error_deg, canon.altitudes.above_takeoff_m, sequoia.altitudes.above_ground_m) == (
        None,
        None,
        None,
    )


@pytest.mark.parametrize(("reference", "altitude_m"), [(0, 40), (1, -40), (2, 40), (3, -40)])
def test_each_altitude_reference_gives_its_sign(tmp_path, reference, altitude_m):
    exif = Image.Exif()
    exif[IFD.GPSInfo] = {GPS.GPSAltitudeRef: bytes([reference]), GPS.GPSAltitude: IFDRational(40)}
    Image.new("RGB", (80, 60)).save(tmp_path / "a.jpg", exif=exif)
    assert read_tags(tmp_path / "a.jpg").altitudes.absolute_m == altitude_m
