"""The user's table of where each scan was made."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import rasterio
import shapely

from ..errors import InputError
from ..files.layers import Layer, as_text, read_layer
from ..files.spreadsheets import folded
from ..geometry.geodesy import WGS84, convert, grid_factors, utm_epsg
from ..language import tr
from .record import SPACING_M
from .scans import Scan

SCAN_COLUMNS = ("scan( ?(name|id))?", "name|file( ?name)?|source", "id")
_HEADING_COLUMNS = (r"heading( ?\(?(deg|degrees|°)\)?)?", r"(azimuth|bearing|yaw)( ?\(?(deg|degrees|°)\)?)?")


@dataclass(frozen=True)
class Position:
    """One row of the table. Numbers that it leaves blank are NaN."""

    name: str
    lon: float
    lat: float
    heading_deg: float  # The true bearing of the picture's top.
    error_m: float  # The 95 % radius.
    patch: str | None
    clock_s: float  # Added to the radar's times.


def key_of(name: str) -> str:
    """Alike for all spellings of a scan's name. Spreadsheets drop the zeros of 007."""
    bare = folded(re.sub(r"\.(csv|log|npy|tiff?)$", "", name.strip(), flags=re.IGNORECASE).replace("/", " "))
    return str(int(bare)) if bare.isdecimal() else bare


def required_column(layer: Layer, patterns: tuple[str, ...], called: str) -> str:
    """The column whose name fits one of the patterns. The error says what it should be `called`."""
    if not (found := layer.guess(*patterns)):
        raise InputError(
            tr(
                "{layer} has no column called '{called}'. Its columns are: {columns}.",
                layer=layer.name,
                called=called,
                columns=", ".join(layer.columns),
            )
        )
    return found


def _places(layer: Layer, crs: str | None) -> np.ndarray:
    """Rows of longitude and latitude, with NaN where blank."""
    shapes, crs = layer.shapes(crs)
    present = shapely.is_geometry(shapes)
    if (shapely.get_num_coordinates(shapes[present]) != 1).any():
        raise InputError(tr("{layer} must hold one point for each scan: its centre.", layer=layer.name))
    places = np.full((len(shapes), 2), np.nan)
    places[present] = convert(shapely.get_coordinates(shapes[present]), crs, WGS84)
    return places


def _check(position: Position, where: str) -> None:
    lon = position.lon
    lat = position.lat
    is_placed = not math.isnan(lon)
    if is_placed and not (abs(lon) <= 360 and abs(lat) <= 84 and (lon or lat)):
        raise InputError(
            tr(
                "{where}: longitude {lon:g}, latitude {lat:g} is not a place that can be mapped.",
                where=where,
                lon=lon,
                lat=lat,
            )
        )
    if (is_placed or position.patch) and not abs(position.heading_deg) <= 360:
        raise InputError(
            tr("{where}: it needs a heading from 0 to 360 degrees, clockwise from true north.", where=where)
        )
    if position.error_m <= 0:
        raise InputError(tr("{where}: its position error must be more than 0 m.", where=where))


def read_positions(path: Path, crs: str | None, error_m: float) -> dict[str, Position]:
    """By `key_of` the scan's name. `error_m` is for rows that give none."""
    layer = read_layer(path)
    names = as_text(layer.columns[required_column(layer, SCAN_COLUMNS, "scan")])
    headings_deg = layer.numbers(required_column(layer, _HEADING_COLUMNS, "heading")).tolist()
    blank = np.full(len(layer), np.nan)
    error_column = layer.guess(r"error( ?\(?m\)?)?")
    errors_m = np.nan_to_num(layer.lengths_m(error_column) if error_column else blank, nan=error_m).tolist()
    clock_column = layer.guess(r"clock( offset)?( ?\(?s\)?)?")
    clocks_s = (layer.numbers(clock_column) if clock_column else blank).tolist()
    patch_column = layer.guess("patch( ?(name|id))?")
    patches = as_text(layer.columns[patch_column]) if patch_column else [None] * len(layer)

    positions: dict[str, Position] = {}
    for row, (lon, lat) in enumerate(_places(layer, crs).tolist()):
        if names[row] is None:
            continue
        position = Position(names[row], lon, lat, headings_deg[row], errors_m[row], patches[row], clocks_s[row])
        where = tr("{layer}, scan {position}", layer=layer.name, position=position.name)
        _check(position, where)
        if key_of(position.name) in positions:
            raise InputError(tr("{where}: it is listed twice. Keep one row.", where=where))
        positions[key_of(position.name)] = position
    return positions


def placed(scan: Scan, position: Position) -> Scan:
    """Centred on the position, in its UTM zone, with the top of the picture towards the heading."""
    heading_deg = None if math.isnan(position.heading_deg) else position.heading_deg % 360
    record = replace(scan.record, heading_deg=heading_deg, patch=position.patch)
    if math.isnan(position.lon):
        return replace(scan, record=record)
    epsg = utm_epsg([(position.lon, position.lat)])
    north_deg, stretch = grid_factors(epsg, position.lon, position.lat)
    placing = (
        rasterio.Affine.translation(*convert((position.lon, position.lat), WGS84, epsg))
        @ rasterio.Affine.rotation(-position.heading_deg - north_deg)
        @ rasterio.Affine.scale(stretch * SPACING_M, -stretch * SPACING_M)
        @ rasterio.Affine.translation(*-scan.size / 2)
    )
    return Scan(scan.values, replace(record, error_m=position.error_m), f"EPSG:{epsg}", placing)
