"""The make-grid job."""

from pathlib import Path

import numpy as np
import shapely
from rasterio import Affine

from ..errors import InputError
from ..files.areas import Area, read_area
from ..files.geopackage import check_replaceable, record_of
from ..files.layers import Layer, blanks, checked_crs
from ..geometry.geodesy import WGS84, convert, convert_bending, km_per_unit, utm_epsg
from ..grids.cell_layers import write_cells
from ..grids.cells import CELLS_LAYER, DISTRICT_FIELD, MAX_CELLS, Grid, Lattice, squares
from ..grids.grid_file import GRID_JOBS
from ..grids.land_records import LandRecords, kept_open, stored_results, with_results
from ..grids.overlays import cells_met, district_names, skipped_shapes
from ..grids.status import OPEN_HAZARDS, RELEASED, LandStatus
from ..language import tr
from ..results.risk import GridResult
from ..work.progress import Progress
from .land_layers import LandLayers, LandShapes, read_shapes, records_of, unanswered

UTM_WIDTH_DEG = 4  # Of longitude. Wider areas get an equal-area projection of their own.


def _crs_for(area: Area) -> str:
    lon_lat = convert(shapely.get_coordinates(area.shapes), area.crs, WGS84)
    lon_lat[:, 0] = np.unwrap(lon_lat[:, 0], period=360)
    lon, lat = (lon_lat.min(axis=0) + lon_lat.max(axis=0)) / 2
    if np.ptp(lon_lat[:, 0]) <= UTM_WIDTH_DEG:
        return f"EPSG:{utm_epsg([(lon, lat)])}"
    return checked_crs(f"+proj=laea +lon_0={round(lon)} +lat_0={round(lat)} +datum=WGS84 +units=m")


def _cover(area: Area, cell_m: float, crs: str) -> tuple[Lattice, np.ndarray]:
    """A lattice over the area, and the mask of its pixels that meet the area."""
    if km_per_unit(crs) != 0.001:
        raise InputError(tr("The grid's coordinate system must be in metres, and {crs} is not.", crs=crs))
    placed = convert_bending(area.shapes, area.crs, crs)
    if not np.isfinite(shapely.get_coordinates(placed)).all():
        raise InputError(tr("{area} lies outside the coordinate system {crs}.", area=area.name, crs=crs))
    if (wanted := shapely.area(placed).sum() / cell_m**2) > MAX_CELLS:
        raise InputError(
            tr(
                "That is about {wanted:,.0f} cells, and the limit is {max_cells:,}. Use larger cells.",
                wanted=wanted,
                max_cells=MAX_CELLS,
            )
        )
    west, south, east, north = np.floor(shapely.total_bounds(placed) / cell_m) + np.array([0, 0, 1, 1])
    placing = Affine(cell_m, 0, west * cell_m, 0, -cell_m, north * cell_m)
    lattice = Lattice(placing, (int(north - south), int(east - west)), crs)
    return lattice, cells_met(lattice, placed)


def _with_field_results(
    recorded: LandRecords, grid: Grid, shapes: LandShapes, path: Path, warnings: list[str]
) -> LandRecords:
    """A hazard may be newer than the work on its land, as after an accident. It stays open unless dates say no."""
    results = stored_results(path)
    overruled = with_results(grid, "label", results)
    records = kept_open(recorded, overruled, grid.sample(unanswered(shapes, results, grid.lattice)))
    if kept := int((records.status != overruled.status).sum()):
        warnings.append(
            tr(
                "STILL OPEN: {cells:# cell|# cells} that the results in {name} would release. Your layers have a "
                "hazard there, and no dates show that the work came after it. If it did, take the hazard out of its "
                "layer, or give both the hazard and the result a date.",
                cells=kept,
                name=path.name,
            )
        )
    if closed := int((np.isin(recorded.status, OPEN_HAZARDS) & np.isin(records.status, RELEASED)).sum()):
        warnings.append(
            tr(
                "The results in {name} release {cells:# cell|# cells} where your layers have a hazard. If one was "
                "recorded after that work, give it its date, or give it as a confirmed hazard.",
                name=path.name,
                cells=closed,
            )
        )
    return records


def _result(records: LandRecords, cell_m: float, warnings: list[str]) -> GridResult:
    _, negative, positive = np.bincount(records.labels + 1, minlength=3).tolist()
    summary = [
        tr(
            "{cells:,} cells of {cell_m:g} m. Land status: {tally}.",
            cells=len(records.status),
            cell_m=cell_m,
            tally=records.tally(),
        ),
        tr(
            "To learn from: {positive:,} meet a recorded hazard (label 1), and {negative:,} were surveyed without a "
            "find (label 0).",
            positive=positive,
            negative=negative,
        ),
    ]
    statuses = {status.text: int((records.status == status).sum()) for status in LandStatus}
    return GridResult(
        summary, warnings, cells=len(records.status), positive=positive, negative=negative, statuses=statuses
    )


def make_grid(
    *,
    area: Path,
    cell_size: float,
    hazard: list[Path],
    surveyed: list[Path],
    suspected: list[Path],
    confirmed: list[Path],
    cleared: list[Path],
    in_progress: list[Path],
    land_status: list[Path],
    status_field: str | None,
    results: Path | None,
    surveyed_share: float,
    districts: Path | None,
    district_field: str | None,
    crs: str | None,
    out: Path,
    progress: Progress,
) -> GridResult:
    """Lay cells over the area, and give each its land status, label and district."""
    parameters = dict(locals())
    check_replaceable(out, [CELLS_LAYER], GRID_JOBS)
    outline = read_area(area)
    warnings = skipped_shapes(outline.name, outline.skipped)
    lattice, inside = _cover(outline, cell_size, checked_crs(crs) if crs else _crs_for(outline))

    progress.update(0.1, tr("Labelling cells"))
    by_status = {
        LandStatus.SUSPECTED: suspected,
        LandStatus.CONFIRMED: confirmed,
        LandStatus.CANCELLED: surveyed,
        LandStatus.CLEARED: cleared,
        LandStatus.IN_PROGRESS: in_progress,
    }
    shapes = read_shapes(LandLayers(hazard, by_status, land_status, status_field), lattice, inside, warnings)
    records = records_of(shapes, lattice, inside, surveyed_share)
    if surveyed and not (records.labels == 0).any():
        warnings.append(
            tr("No cell is {surveyed_share:.0%} surveyed, so none is labelled 0.", surveyed_share=surveyed_share)
        )
    centres = lattice.centres(*np.nonzero(inside))
    if results:
        owner = np.where(inside, np.cumsum(inside).reshape(inside.shape) - 1, -1)
        grid = Grid(Layer(out.name, out.stem, records.columns("label")), centres, lattice, owner, lattice.size)
        records = _with_field_results(records, grid, shapes, results, warnings)
    columns = records.columns("label")
    if districts or district_field:
        columns[DISTRICT_FIELD] = district_names(lattice, districts or area, district_field, warnings)[inside]
        if nameless := int(blanks(columns[DISTRICT_FIELD]).sum()):
            warnings.append(tr("{nameless:,} cells lie in no named district.", nameless=nameless))

    progress.update(0.4, tr("Writing the grid"))
    outlines = squares(centres, lattice.size)
    record = record_of("make-grid", parameters, columns=list(columns))
    warnings += write_cells(out, columns, outlines, lattice.crs, "land_status", record)
    return _result(records, cell_size, list(dict.fromkeys(warnings)))
