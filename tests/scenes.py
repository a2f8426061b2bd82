"""Photos with chosen tags, and reading a survey back without the code under test."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pyogrio.raw
import pyproj
import rasterio
import shapely
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from holomine_engine.jobs.api import run_job
from holomine_engine.photos.simulation.mines import pfm1
from holomine_engine.photos.simulation.painting import Finish, paint
from holomine_engine.photos.simulation.projection import Light

DATA = Path(__file__).parents[2] / "shared" / "data"
HOME = (35.25, 49.5)  # Well off its zone's central meridian, so grid north is 1.7 degrees from true north.
SIZE = (800, 600)
FOCAL_PX = 26 * 1000 / np.hypot(36, 24)  # A 26 mm equivalent on a picture whose diagonal is 1000 px.
GEOD = pyproj.Geod(ellps="WGS84")


def moved(east, north, origin=HOME):
    return GEOD.fwd(*origin, np.degrees(np.arctan2(east, north)), np.hypot(east, north))[:2]


def offset(row, origin=HOME):
    """True metres east and north from the origin to a row's lon and lat."""
    bearing, _, distance = GEOD.inv(*origin, row["lon"], row["lat"])
    return distance * np.array([np.sin(np.radians(bearing)), np.cos(np.radians(bearing))])


def ground(size=SIZE, seed=0):
    rng = np.random.default_rng(seed)
    grain = sum(
        cv2.resize(rng.normal(0, 9, (size[1] // step + 1, size[0] // step + 1)), size) for step in (1, 3, 12, 60)
    )
    return (grain[..., None] + (120, 105, 80)).clip(0, 255).astype(np.uint8)


def with_mines(picture, centres, length_px=32):
    canvas, rng = picture.astype(np.float32) / 255, np.random.default_rng(1)
    finish = Finish(np.float32([[0.25, 0.5, 0.25], *[[1.2, 1.2, 1.2]] * 3]))
    light = Light((0.4, 0.3, 0.87), 0.6, 1)
    mine = replace(pfm1(rng), overturned_share=0)
    for centre in centres:
        paint(canvas, mine, centre, length_px, finish, light, rng)
    return (canvas.clip(0, 1) * 255).astype(np.uint8)


def packet(attributes="", elements=""):
    makers = ("drone-dji", "drone", "drone-skydio", "drone-parrot", "Camera", "exif")
    spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in makers)
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f"<rdf:Description {spaces} {attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>"
    )


def dji(height=10, yaw=0, pitch=-90, roll=0, **more):
    tags = {"RelativeAltitude": height, "GimbalYawDegree": yaw, "GimbalPitchDegree": pitch, "GimbalRollDegree": roll}
    return packet(" ".join(f'drone-dji:{name}="{value}"' for name, value in (tags | more).items() if value is not None))


def photo(path, xmp=None, at=HOME, picture=None, make="DJI", main=None, exif=None, gps=None):
    """Write a photo, by default from a DJI drone looking straight down from 10 m with north at the top."""
    tags = Image.Exif()
    tags.update({Base.Make: make, **(main or {})})
    tags[IFD.Exif] = {
        key: value for key, value in {Base.FocalLengthIn35mmFilm: 26, **(exif or {})}.items() if value is not None
    }
    if at:
        lon, lat = ((abs(value) // 1, abs(value) * 60 % 60 // 1, round(abs(value) * 3600 % 60, 5)) for value in at)
        signs = {GPS.GPSLongitudeRef: "W" if at[0] < 0 else "E", GPS.GPSLatitudeRef: "S" if at[1] < 0 else "N"}
        tags[IFD.GPSInfo] = {GPS.GPSLongitude: lon, GPS.GPSLatitude: lat, **signs, **(gps or {})}
    xmp = dji() if xmp is None else xmp
    options = {"xmp": xmp.encode(), "quality": 95}
    if path.suffix == ".tif":
        tags[Base.XMLPacket], options = xmp.encode(), {}
    elif path.suffix == ".png":
        from PIL.PngImagePlugin import PngInfo

        options = {"pnginfo": PngInfo()}
        options["pnginfo"].add_itxt("XML:com.adobe.xmp", xmp)
    elif path.suffix == ".heic":
        # Under Wine, the encoder's threads print errors to a handle that pytest has closed, and a file may have it now.
        options["enc_params"] = {"x265:pools": "none"}
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(ground() if picture is None else picture).save(path, exif=tags.tobytes(), **options)
    return path


def label(path, pixels, size=SIZE, score=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "".join(f"0 {x / size[0]} {y / size[1]} {20 / size[0]} {20 / size[1]} {score}\n" for x, y in pixels)
    )


def rows(survey, layer):
    """A layer's rows. Points also get their lon and lat from their geometry."""
    meta, fids, shapes, columns = pyogrio.raw.read(survey, layer, return_fids=True)
    to_degrees = pyproj.Transformer.from_crs(meta["crs"], 4326, always_xy=True)
    found = []
    for fid, shape, *values in zip(fids, shapely.from_wkb(shapes), *columns, strict=True):
        row = {"fid": fid, "geometry": shape}
        if shape and shape.geom_type == "Point":
            row["lon"], row["lat"] = to_degrees.transform(shape.x, shape.y)
        found.append(row | dict(zip(meta["fields"], values, strict=True)))
    return found


def sql(survey, statement, *values):
    with closing(sqlite3.connect(survey)) as database, database:
        # GDAL's spatial index has triggers that name these. Changing an attribute never calls them with effect.
        for name in ("ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY"):
            database.create_function(name, 1, lambda shape: 0)
        return database.execute(statement, values).fetchall()


def locate(folder, /, **options):
    """Run locate-boxes on `folder`, whose labels lie beside the photos."""
    survey = folder / "survey.gpkg"
    return survey, run_job("locate-boxes", {"folder": folder, "labels": folder, "out": survey, **options})


def land(folder, pixel, xmp=None, size=SIZE, name="a.jpg", options=None, **tags):
    """The contact that one box in one photo makes."""
    photo(folder / name, xmp, **{"picture": ground(size), **tags})
    label((folder / name).with_suffix(".txt"), [pixel], size)
    (contact,) = rows(locate(folder, **(options or {}))[0], "contacts")
    return contact


def polygon_file(path, corners):
    """A GeoJSON polygon from corners in metres east and north of HOME."""
    ring = [moved(*corner) for corner in [*corners, corners[0]]]
    path.write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    return path


def local_crs(units="m"):
    return f"+proj=aeqd +lon_0={HOME[0]} +lat_0={HOME[1]} +ellps=WGS84 +units={units}"


def raster_file(path, bands, placing, crs, **options):
    count, height, width = bands.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, crs, placing, bands.dtype, **options) as raster:
        raster.write(bands)
    return path


def terrain_file(path, elevation, unit=None, **options):
    """A 200 m square round HOME; `elevation` takes metres east and north."""
    east, north = np.meshgrid(np.arange(-99.5, 100), np.arange(99.5, -100, -1))
    raster_file(
        path, np.float32([elevation(east, north)]), rasterio.Affine(1, 0, -100, 0, -1, 100), local_crs(), **options
    )
    if unit:
        with rasterio.open(path, "r+") as raster:
            raster.units = [unit]
    return path


def contents(survey):
    """All that a run puts in a survey, but for its own record, its flight's name and its images' row ids."""

    def stored(table):
        left_out = ("flight", "fid") if table in ("coverage", "anchors") else ("flight",)
        names = [name for (name,) in sql(survey, "SELECT name FROM pragma_table_info(?)", table)]
        return sql(survey, f"SELECT {', '.join(name for name in names if name not in left_out)} FROM {table}")

    return {table: stored(table) for table in ("contacts", "sightings", "coverage", "crops", "anchors")}
