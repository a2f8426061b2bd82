import numpy as np
import pytest
import shapely

from holomine_engine.errors import InputError
from holomine_engine.files.layers import read_layer
from holomine_engine.geometry.geodesy import convert
from holomine_engine.grids.cell_layers import read_grid
from minefields import table, vector

INDICES = np.indices((12, 9)).reshape(2, -1).T
UTM = INDICES * 500 + (300_250, 5_400_250)


@pytest.mark.parametrize(
    "text",
    [
        "name,size\nПоле,1234.5\nb,-0.25\n",
        "\ufeffsep=;\r\nname;size\r\nПоле;1234,5\r\nb;-0,25\r\n;\r\n",
        'Survey of 2026,\n\nname,size\nПоле,"1,234.5"\n\nb,\N{MINUS SIGN}0.25',
        "name\tsize\t\nПоле\t1.234,50\t\n b \t-,25\t\n",
        "name; size\nПоле; 1 234,5\nb; -2,5E-1\n",
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    columns = read_layer(tmp_path / "t.csv").columns
    assert {name: values.tolist() for name, values in columns.items()} == {
        "name": ["Поле", "b"],
        "size": [1234.5, -0.25],
    }


@pytest.mark.parametrize("text", ["a;b\n0,5;3.476\n", 'a,b\n0.5,"3,476"\n'])
def test_one_columns_decimal_mark_settles_anothers_thousands(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    assert read_layer(tmp_path / "t.csv").columns["b"].tolist() == [3476]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('a,b\n1,"1,234"\n', "row 2: '1,234' could be a decimal or thousands"),
        ("a;b\n1;1,5\n2;2.5\n", "Use one of them"),
        ("a,b\n" + "".join(f"1,{n}\n" for n in range(20)) + "1,l2\n", "row 22: 'l2' is not a number"),
        ("a,b\n1,2\n1,2\n1,2,3\n", "row 4: it has more values"),
        ("a,A\n1,2\n", "two columns called 'a'"),
        ("", "no rows"),
    ],
)
def test_an_unclear_table_is_an_error_that_names_the_row(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_layer(tmp_path / "t.csv")


def lon_lat(path, points, digits=6):
    return table(path, lon=points[:, 0].round(digits), lat=points[:, 1].round(digits))


@pytest.mark.parametrize(
    ("make", "crs", "pixels"),
    [
        (lambda path: lon_lat(path, INDICES * 0.008974 + (-75, 6), 4), "EPSG:4326", 1),
        (lambda path: lon_lat(path, np.delete(INDICES, np.s_[18:60], 0) * (0.007, 0.0045) + (36, 49)), "EPSG:4326", 1),
        (lambda path: lon_lat(path, convert(UTM, 32636, 4326)), "EPSG:32636", 1),
        (lambda path: table(path, X=UTM[:, 0], Y=UTM[:, 1]), "EPSG:32636", 1),
        (
            lambda path: vector(path.with_suffix(".shp"), shapely.box(*(UTM[::2] - 250).T, *(UTM[::2] + 250).T)),
            "EPSG:32636",
            1,
        ),
        (lambda path: lon_lat(path, convert(UTM, 32637, 4326) - (1, 0)), "EPSG:32636", 9),
    ],
    ids=["rounded", "with a hole", "UTM in degrees", "x and y", "chequered polygons", "turned"],
)
def test_every_cell_gets_its_own_place_on_the_raster(tmp_path, make, crs, pixels):
    grid = read_grid(make(tmp_path / "g.csv"), "EPSG:32636")
    numbers = np.arange(len(grid.centres))
    assert (grid.crs, (grid.sample(grid.paint(numbers)) == numbers).all()) == (crs, True)
    assert (grid.owner >= 0).sum() / len(numbers) == pytest.approx(pixels, rel=0.1)


def test_a_cell_listed_twice_is_an_error(tmp_path):
    with pytest.raises(InputError, match="1 cells twice"):
        read_grid(lon_lat(tmp_path / "g.csv", np.vstack([INDICES, INDICES[:1]]) * 0.01))
