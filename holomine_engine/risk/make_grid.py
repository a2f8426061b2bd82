"""The make-grid job."""

from pathlib import Path

import numpy as np
import shapely
from rasterio import Affine

from ..errors import InputError
from ..files.areas import read_area
from ..files.geopackage import check_replaceable, record_of
from ..files.layers import blanks, checked_crs, read_layer
from ..geometry.geodesy import WGS84, convert, convert_bending, km_per_unit, utm_epsg
from ..grids.cells import MAX_CELLS, Lattice, squares, write_cells
from ..grids.overlays import cells_met, district_names, polygons_on, share_covered
from ..results import LooseResult, Result
from ..work.progress import Progress

GRID_JOBS = ("make-grid", "add-features")
UTM_WIDTH_DEG = 4  # Of longitude. Wider areas get an equal-area projection of their own.


def _crs_for(lon_lat: np.ndarray) -> str:
    lon_lat[:, 0] = np.unwrap(lon_lat[:, 0], period=360)
    lon, lat = (lon_lat.min(axis=0) + lon_lat.max(axis=0)) / 2
    if np.ptp(lon_lat[:, 0]) <= UTM_WIDTH_DEG:
        return f"EPSG:{utm_epsg([(lon, lat)])}"
    return checked_crs(f"+proj=laea +lon_0={round(lon)} +lat_0={round(lat)} +datum=WGS84 +units=m")


def make_grid(
    *,
    area: Path,
    cell_size: float,
    hazard: list[Path],
    surveyed: list[Path],
    surveyed_share: float,
    districts: Path | None,
    district_field: str | None,
    crs: str | None,
    out: Path,
    progress: Progress,
) -> Result:
    parameters = dict(locals())
    check_replaceable(out, ["cells"], GRID_JOBS)
    outline = read_area(area)
    crs = checked_crs(crs) if crs else _crs_for(convert(shapely.get_coordinates(outline.shapes), outline.crs, WGS84))
    if km_per_unit(crs) != 0.001:
        raise InputError(f"The grid's coordinate system must be in metres, and {crs} is not.")
    placed = convert_bending(outline.shapes, outline.crs, crs)
    if not np.isfinite(shapely.get_coordinates(placed)).all():
        raise InputError(f"{outline.name} lies outside the coordinate system {crs}.")
    if (wanted := shapely.area(placed).sum() / cell_size**2) > MAX_CELLS:
        raise InputError(f"That is about {wanted:,.0f} cells, and the limit is {MAX_CELLS:,}. Use larger cells.")
    west, south, east, north = np.floor(shapely.total_bounds(placed) / cell_size) + np.array([0, 0, 1, 1])
    placing = Affine(cell_size, 0, west * cell_size, 0, -cell_size, north * cell_size)
    lattice = Lattice(placing, (int(north - south), int(east - west)), crs)
    inside = cells_met(lattice, placed, crs)

    progress.update(0.1, "Labelling cells")
    label, warnings = np.full(lattice.shape, -1, np.int32), []
    if surveyed:
        label[share_covered(lattice, polygons_on(lattice, surveyed)) >= surveyed_share] = 0
        if not (label[inside] == 0).any():
            warnings.append(f"No cell is {surveyed_share:.0%} surveyed, so none is labelled 0.")
    for path in hazard:
        layer = read_layer(path, lambda name: False)
        shapes, own_crs = layer.shapes()
        if lost := int(shapely.is_missing(shapes).sum()):
            warnings.append(f"{lost} features of {layer.name} have no position, and label no cell.")
        met = cells_met(lattice, shapes, own_crs)
        label[met] = 1
        if not met[inside].any():
            warnings.append(f"Nothing in {layer.name} meets the area. Check its coordinate system.")
    columns = {"label": np.ma.masked_less(label[inside], 0)}
    if districts or district_field:
        columns["district"] = district_names(lattice, districts or area, district_field)[inside]
        if nameless := int(blanks(columns["district"]).sum()):
            warnings.append(f"{nameless:,} cells lie in no named district.")

    progress.update(0.4, "Writing the grid")
    outlines = squares(lattice.centres(*np.nonzero(inside)), lattice.size)
    write_cells(out, columns, outlines, crs, "grid", record_of("make-grid", parameters))
    unknown, negative, positive = np.bincount(label[inside] + 1, minlength=3).tolist()
    summary = (
        f"{len(outlines):,} cells of {cell_size:g} m: {positive:,} meet a hazard (label 1), "
        f"{negative:,} were surveyed without a find (label 0), and {unknown:,} are unknown."
    )
    return LooseResult([summary], warnings, {"cells": len(outlines), "positive": positive, "negative": negative})
