"""One square of ground, saved in the ways that people really have it, given to each job that takes polygons."""

import numpy as np
import pyogrio.raw
import pyproj
import pytest
import shapely

from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from minefields import cells_of
from packs import read
from scenes import GEOD, HOME, label, moved, photo, rows

SIDE_M = 200
PLACES = {"Ukraine": HOME, "antimeridian": (180, -16.8)}


def local(at, units="m"):
    return f"+proj=aeqd +lon_0={at[0]} +lat_0={at[1]} +ellps=WGS84 +units={units}"


def save(path, shapes, crs, **options):
    kind = "Unknown" if path.suffix == ".gpkg" else "Polygon"
    pyogrio.raw.write(
        path, shapely.to_wkb(shapes), [np.arange(len(shapes))], ["n"], geometry_type=kind, crs=crs, **options
    )
    return path


def in_degrees(shape, at, cut):
    """GeoJSON asks for a shape to be cut at the 180th meridian. QGIS leaves it whole."""
    to_degrees = pyproj.Transformer.from_crs(f"{local(at)} +over", "+proj=longlat +ellps=WGS84 +over", always_xy=True)
    whole = shapely.transform(shape, lambda xy: np.transpose(to_degrees.transform(*xy.T)))
    if not cut:
        return shapely.transform(whole, lambda xy: np.c_[(xy[:, 0] + 180) % 360 - 180, xy[:, 1]])
    west, east = (whole.intersection(shapely.box(edge, -90, edge + 180, 90)) for edge in (0, 180))
    return west.union(shapely.transform(east, lambda xy: xy - (360, 0)))


def forms(folder, at):
    square = shapely.box(*np.array([-1, -1, 1, 1]) * SIDE_M / 2)
    overlapping = shapely.MultiPolygon([shapely.box(-100, -100, 30, 100), shapely.box(-30, -100, 100, 100)])
    save(folder / "many.gpkg", [shapely.Point(0, 0)], local(at), layer="wells")
    return {
        "metres": save(folder / "m.gpkg", [square], local(at)),
        "feet": save(folder / "ft.shp", [shapely.transform(square, lambda xy: xy / 0.3048)], local(at, "ft")),
        "degrees": save(folder / "deg.gpkg", [in_degrees(square, at, False)], "EPSG:4326"),
        "cut": save(folder / "cut.gpkg", [in_degrees(square, at, True)], "EPSG:4326"),
        "with z": save(folder / "z.gpkg", [shapely.force_3d(square, 150)], local(at)),
        "invalid": save(folder / "bad.gpkg", [overlapping], local(at)),
        "collection": save(
            folder / "mixed.gpkg", [shapely.GeometryCollection([square, shapely.Point(0, 0)])], local(at)
        ),
        "one of many": f"{save(folder / 'many.gpkg', [square], local(at), layer='task')}|layername=task",
    }


def searched(area, out, at):
    photo(out / "a.jpg", at=moved(-1, 0, at))
    label(out / "a.txt", [(700, 300)])
    run_job("locate-boxes", {"folder": out, "labels": out, "boundary": area, "out": out / "s.gpkg"})
    return sum(row["geometry"].area for row in rows(out / "s.gpkg", "gaps"))


def flown(area, out, at):
    run_job("plan-flight", {"area": area, "camera": "4000, 3000, 24", "out": out / "lines.kml"})
    lines = [row["geometry"] for row in read(out / "lines.kml")]
    apart_m = GEOD.inv(*lines[0].coords[0], *lines[1].coords[-1])[2]
    return sum(GEOD.geometry_length(line) for line in lines) * apart_m


def gridded(area, out, at):
    run_job("make-grid", {"area": area, "cell_size": 5, "hazard": [area], "out": out / "g.gpkg"})
    return 25 * np.nansum(cells_of(out / "g.gpkg")["label"])


def packed(area, out, at):
    run_job("export-field-pack", {"layers": [area], "out": out / "pack"})
    return sum(row["area_m2"] for row in read(out / "pack/pack.gpkg", "areas"))


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("job", "slack"), [(searched, 0.003), (packed, 0.002), (gridded, 0.11), (flown, 0.15)])
def test_every_form_gives_the_squares_area(tmp_path, place, job, slack):
    found = {name: job(area, tmp_path / name, PLACES[place]) for name, area in forms(tmp_path, PLACES[place]).items()}
    assert found == pytest.approx(dict.fromkeys(found, SIDE_M**2), rel=slack)


@pytest.mark.parametrize("job", [searched, packed, gridded, flown])
def test_a_layer_that_cannot_be_placed_is_refused_with_its_cause(tmp_path, job):
    forms(tmp_path, HOME)
    (tmp_path / "ft.prj").unlink()
    wrong = save(tmp_path / "wrong.gpkg", [shapely.box(662_000, 5_485_000, 662_200, 5_485_200)], "EPSG:4326")
    for area, cause in (
        (tmp_path / "ft.shp", "no coordinate system"),
        (wrong, "do not fit"),
        (tmp_path / "many.gpkg", "Choose one"),
    ):
        with pytest.raises(InputError, match=cause):
            job(area, tmp_path / "out", HOME)
