"""Users' tables and layers, saved and typed in the ways that people really do."""

from datetime import date

import numpy as np
import pygeodesy
import pyogrio.raw
import pyproj
import pytest
import shapely
import xlsxwriter

from holomine_engine.errors import InputError
from holomine_engine.files.areas import read_area
from holomine_engine.files.dates import meanings, readings
from holomine_engine.files.layers import read_layer, read_layers
from holomine_engine.files.places import AT_ZERO, check_near, features_of
from minefields import vector
from scenes import GEOD

GATE = (36.4105, 49.6215)  # 36°24'37.8" and 49°37'17.4".
UTM = pygeodesy.toUtm8(GATE[1], GATE[0])
EAST, NORTH = round(UTM.easting), round(UTM.northing)
SQUARE = f"{UTM.toMgrs().EN} {int(UTM.easting) % 100_000:05} {int(UTM.northing) % 100_000:05}"
NOWHERE = np.zeros((0, 2))


def saved(folder, text, encoding="utf-8"):
    (folder / "t.csv").write_bytes(text.encode(encoding))
    return read_layer(folder / "t.csv")


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                sheet.write_row(line, 0, row)
    return path


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Portón del cañón", "cp1252"),
        ("Ворота біля мосту", "cp1251"),
        ("Ворота", "utf-16"),
        ("لغم قرب البئر", "cp1256"),
    ],
)
def test_what_excel_saves_is_read(tmp_path, text, encoding):
    assert saved(tmp_path, f"name\tlon\tlat\r\n{text}\t36,4\t49,6\r\n", encoding).texts("name") == [text]


@pytest.mark.parametrize(
    ("text", "crs"),
    [
        ("lon;lat\n36°24'37.8\"E;49°37'17.4\"N", None),
        ("longitud;latitud\nE 36º 24′ 37,8″;N49 37 17,4", None),
        ("Довгота;Широта\n36°24.63' сх. д.;49°37.29' пн. ш.", None),
        ("X;Y\n36°24.63';49°37.29'", None),
        ("lon;lat\n36:24:37.8;49-37-17.4", None),
        (f"name;MGRS\nGate;37u {SQUARE}", None),
        (f"lon;lat;mgrs\n;;37U{SQUARE.replace(' ', '').replace('C', 'С')}", None),
        (f"name;utm\nGate;37U {EAST}mE {NORTH}mN", None),
        (f"zone;easting;northing\n37N;{EAST};{NORTH}", None),
        (f"este;norte\n{EAST:,};{NORTH:,}".replace(",", "."), "EPSG:32637"),
        (f"x;y\n{EAST:,};{NORTH:,}".replace(",", " "), "EPSG:32637"),
    ],
)
def test_every_notation_gives_the_same_place(tmp_path, text, crs):
    (feature,), _ = features_of(saved(tmp_path, text), crs)
    assert GEOD.inv(*feature.points[0], *GATE)[2] < 0.8


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("lon;lat\n0°31.5';-0°42.3'", (0.525, -0.705)),
        ("lon;lat\n75.5-;5.25", (-75.5, 5.25)),
        ("lon;lat\n75°30' O;5°15'S", (-75.5, -5.25)),
        ("Longitude (W);Latitude (N)\n75.5;5.25", (-75.5, 5.25)),
        ("lon;E/W;lat;N/S\n75.5;W;5.25;N", (-75.5, 5.25)),
        ("zone;x;y\n33S;500000;10000000", (15, 0)),
        (f"zone;x;y\n37S;500000;{pygeodesy.toUtm8(35, 39).northing:.4f}", (39, 35)),
    ],
)
def test_signs_and_hemispheres_are_kept(tmp_path, text, place):
    assert saved(tmp_path, text).coordinates()[0][0] == pytest.approx(place, abs=1e-7)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lon;lat\n49°37'N;36°24'E", "row 2, lon: .* swapped"),
        ("lon;lat\n36°64';49°37'", "minutes or seconds"),
        ("lon;lat\nnear 36.4;49.6", "not an angle"),
        ("name;mgrs\na;37UCQ129509982", "not an MGRS position"),
        ("name;mgrs\na;37UCG1295099820", "square that exists"),
        (f"lon;lat;mgrs\n36.41123;49.62151;37U{SQUARE}", "is not at"),
        ("zone;x;y\n21S;440000;4270000", "band S or the south"),
        (f"x;y\n{NORTH};{EAST}", "x and y swapped"),
        ('id,lon,lat,note\nA,1,2,"Frog mine\nB,1,2,well\n', "row 2: a quote"),
        ('id,lon,lat,note\nA,1,2,"Frog mine\nB,1,2,well\nC,1,2,a shell of 5"\nD,1,2,road', "row 2: a quote"),
        ("lon,lat,error\ndeg,deg,km\n1,2,3", "row of units"),
        ("id,lon,lat\nA,1,2\nB,3,4\nTotal,4,6", "row of totals"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        features_of(saved(tmp_path, text), "EPSG:32637")


def test_a_note_may_hold_commas_and_line_breaks(tmp_path):
    note = "wire, red, north of the well, low\nask the farmer"
    assert saved(tmp_path, f'id,lon,lat,note\nA,1,2,"{note}"\nB,1,2,x').texts("note") == [" ".join(note.split()), "x"]


def test_lengths_are_read_in_their_units(tmp_path):
    layer = saved(tmp_path, "id;error (ft)\na;25,5 m\nb;±0,1 km\nc;unknown\nd;100\ne;#DIV/0!")
    assert layer.lengths_m("error (ft)") == pytest.approx([25.5, 100, np.nan, 30.48, np.nan], nan_ok=True)
    with pytest.raises(InputError, match="row 2, error: '50-100' is not a length"):
        saved(tmp_path, "id;error\na;50-100").lengths_m("error")


def test_a_workbook_gives_all_of_each_cell_and_every_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("Read me").write_column(0, 0, ["Exported today", "by the office"])
        sheet = book.add_worksheet("events")
        sheet.write_row(0, 0, ["type", "size", "mark"])
        sheet.write_rich_string(1, 0, "acci", book.add_format({"bold": True}), "dent")
        sheet.write_row(2, 0, ["find", None, "2,5"])
        sheet.merge_range(1, 1, 2, 1, 1.234)
    layer = read_layer(tmp_path / "a.xlsx")
    assert (layer.texts("type"), layer.numbers("size").tolist()) == (["accident", "find"], [1.234, 1.234])

    two = workbook(tmp_path / "b.xlsx", north=[["lon", "lat"], [1, 2]], south=[["lon", "lat"], [1, -2]], empty=[])
    assert [(layer.title, layer.numbers("lat")[0]) for layer in read_layers(two)] == [("north", 2), ("south", -2)]
    with pytest.raises(InputError, match="Choose one"):
        read_layer(two)


@pytest.mark.parametrize("encoding", ["UTF-8", "CP1251"])
def test_a_shapefile_without_its_cpg_file_keeps_its_names(tmp_path, encoding):
    names = np.array(["Ізюм, біля мосту", "Балаклія"], object)
    wkb = shapely.to_wkb(shapely.points([GATE, GATE]))
    pyogrio.raw.write(
        tmp_path / "a.shp", wkb, [names], ["name"], geometry_type="Point", crs="EPSG:4326", encoding=encoding
    )
    (tmp_path / "a.cpg").unlink()
    assert read_layer(tmp_path / "a.shp").texts("name") == names.tolist()


def test_a_datum_with_no_known_shift_is_refused_until_it_is_confirmed(tmp_path):
    point = shapely.Point(pyproj.Transformer.from_crs(4326, 28407, always_xy=True).transform(*GATE))
    (known,), _ = features_of(read_layer(vector(tmp_path / "known.shp", [point], "EPSG:28407")))
    assert GEOD.inv(*known.points[0], *GATE)[2] < 0.01
    path = vector(tmp_path / "unknown.shp", [point], "+proj=tmerc +lon_0=39 +x_0=7500000 +ellps=krass")
    with pytest.raises(InputError, match="No datum shift"):
        read_layer(path).shapes()
    (guessed,), _ = features_of(read_layer(path, confirmed=True))
    assert GEOD.inv(*guessed.points[0], *GATE)[2] > 100


def test_every_part_of_a_shape_is_accounted_for(tmp_path):
    bow_tie = shapely.Polygon([(36, 49), (36.01, 49.01), (36.01, 49), (36, 49.01)])
    mixed = shapely.GeometryCollection([bow_tie, shapely.MultiPoint([GATE, (0, 0)])])
    path = vector(tmp_path / "a.gpkg", [mixed], "EPSG:4326")
    (feature,), _ = features_of(read_layer(path))
    assert (feature.points.tolist(), feature.polygons.area) == ([list(GATE)], pytest.approx(0.00005))
    assert feature.fault == AT_ZERO
    with pytest.raises(InputError, match="point or line outside its polygons"):
        read_area(path)


def test_a_position_far_from_the_rest_is_refused_but_a_countrys_list_is_not(tmp_path):
    features, _ = features_of(saved(tmp_path, "lon,lat\n36.41,49.62\n49.61,36.42\n36.43,49.63\n0,0"))
    with pytest.raises(InputError, match=r"row 3: .* 1,8\d\d km from the rest. Are its longitude and latitude swapped"):
        check_near(features, NOWHERE, "")
    with pytest.raises(InputError, match=r"row 2: .* 100 km from the survey"):
        check_near(features[:1], np.array([GEOD.fwd(36.41, 49.62, 0, 100_000)[:2]]), "the survey")
    country = np.random.default_rng(0).uniform((23, 46), (40, 52), (60, 2))
    features, _ = features_of(saved(tmp_path, "lon,lat\n" + "\n".join(f"{x:.5f},{y:.5f}" for x, y in country)))
    check_near(features, NOWHERE, "")


@pytest.mark.parametrize(
    "text",
    [
        "2019-03-04", "2019/3/4 10:30", "04.03.2019", "04.03.19", "20190304", "43528", "43528.75", "4 Mar 2019",
        "March 4th, 2019", "4 de marzo de 2019", "4 березня 2019 р.", "04-Mar-19",
    ],
)  # fmt: skip
def test_a_date_is_read_however_it_is_written(text):
    assert set(meanings(text).values()) == {date(2019, 3, 4)}


def test_a_column_shows_whether_its_days_or_its_months_come_first():
    assert [way["04/03/2019"] for way in readings(["04/03/2019", "04/30/2019"], "")] == [date(2019, 4, 3)]
    assert len(readings(["04/03/2019", "2018"], "")) == 2
    with pytest.raises(InputError, match="not a date like the others"):
        readings(["30/04/2019", "04/30/2019"], "")


def test_a_file_of_another_type_is_refused_in_plain_words(tmp_path):
    (tmp_path / "photo.jpg").write_bytes(b"\xff\xd8\xff\xe0" + bytes(100))
    with pytest.raises(InputError, match=r"^photo.jpg is not a table or a vector layer, or it is damaged.$"):
        read_layer(tmp_path / "photo.jpg")
