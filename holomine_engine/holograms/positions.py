"""The user's table of where each scan was made."""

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
from .record import SPACING_M
from .scans import Scan

_NAMES = ("scan( ?(name|id))?", "name|file( ?name)?|source", "id")
_HEADINGS = (r"heading( ?\(?(deg|degrees|°)\)?)?", r"(azimuth|bearing|yaw)( ?\(?(deg|degrees|°)\)?)?")


@dataclass(frozen=True)
class Position:
    name: str
    lon: float  # NaN where the table gives no place.
    lat: float
    heading_deg: float
    error_m: float
    patch: str | None
    clock_s: float | None


def key_of(name: str) -> str:
    """Alike for all spellings of a scan's name. Spreadsheets drop the zeros of 007."""
    bare = folded(re.sub(r"\.(csv|log|npy|tiff?)$", "", name.strip(), flags=re.IGNORECASE).replace("/", " "))
    return str(int(bare)) if bare.isdecimal() else bare


def _column(layer: Layer, patterns: tuple[str, ...], called: str) -> str:
    if not (found := layer.guess(*patterns)):
        raise InputError(f"{layer.name} has no column called '{called}'. Its columns are: {', '.join(layer.columns)}.")
    return found


def _places(layer: Layer, crs: str | None) -> np.ndarray:
    shapes, crs = layer.shapes(crs)
    present = shapely.is_geometry(shapes)
    if (shapely.get_num_coordinates(shapes[present]) != 1).any():
        raise InputError(f"{layer.name} must hold one point for each scan: its centre.")
    places = np.full((len(shapes), 2), np.nan)
    places[present] = convert(shapely.get_coordinates(shapes[present]), crs, WGS84)
    return places


def read_positions(path: Path, crs: str | None, error_m: float) -> dict[str, Position]:
    """By `key_of` the scan's name. `error_m` is for rows that give none."""
    layer = read_layer(path)
    names = as_text(layer.columns[_column(layer, _NAMES, "scan")])
    headings = layer.numbers(_column(layer, _HEADINGS, "heading"))
    errors, clocks = (
        layer.numbers(column) if (column := layer.guess(pattern)) else np.full(len(names), np.nan)
        for pattern in (r"error( ?\(?m\)?)?", r"clock( offset)?( ?\(?s\)?)?")
    )
    patches = as_text(layer.columns[column]) if (column := layer.guess("patch( ?(name|id))?")) else [None] * len(names)
    positions: dict[str, Position] = {}
    for name, (lon, lat), heading, error, patch, clock in zip(
        names, _places(layer, crs).tolist(), headings.tolist(), errors.tolist(), patches, clocks.tolist(), strict=True
    ):
        if name is None:
            continue
        placed, where = not np.isnan(lon), f"{layer.name}, scan {name}"
        if placed and not (abs(lon) <= 360 and abs(lat) <= 84 and (lon or lat)):
            raise InputError(f"{where}: longitude {lon:g}, latitude {lat:g} is not a place that can be mapped.")
        if (placed or patch) and not abs(heading) <= 360:
            raise InputError(f"{where}: it needs a heading from 0 to 360 degrees, clockwise from true north.")
        if error <= 0:
            raise InputError(f"{where}: its position error must be more than 0 m.")
        if key_of(name) in positions:
            raise InputError(f"{where}: it is listed twice. Keep one row.")
        error, clock = error_m if np.isnan(error) else error, None if np.isnan(clock) else clock
        positions[key_of(name)] = Position(name, lon, lat, heading % 360, error, patch, clock)
    return positions


def placed(scan: Scan, position: Position) -> Scan:
    """Centred on the position, in its UTM zone, with the top of the picture towards the heading."""
    heading = None if np.isnan(position.heading_deg) else position.heading_deg
    record = replace(scan.record, heading_deg=heading, patch=position.patch)
    if np.isnan(position.lon):
        return replace(scan, record=record)
    epsg = utm_epsg([(position.lon, position.lat)])
    north_deg, stretch = grid_factors(epsg, position.lon, position.lat)
    affine = rasterio.Affine
    placing = (
        affine.translation(*convert((position.lon, position.lat), WGS84, epsg))
        @ affine.rotation(-position.heading_deg - north_deg)
        @ affine.scale(stretch * SPACING_M, -stretch * SPACING_M)
        @ affine.translation(*-scan.size / 2)
    )
    return Scan(scan.values, replace(record, error_m=position.error_m), f"EPSG:{epsg}", placing)
