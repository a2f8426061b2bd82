"""The draft-hazard-areas job."""

import hashlib
from pathlib import Path

import numpy as np
import pyproj
import shapely

from ..errors import InputError
from ..files.geopackage import check_replaceable, record_of, writing
from ..files.layer_paths import layer_path
from ..files.layers import layer_names, read_layer
from ..geometry.geodesy import WGS84, convert, convert_shape, ground_area_m2, utm_epsg, within_reach
from ..language import tr
from ..results.fieldpack import DraftResult
from ..work.progress import Progress
from .benchmarks import Benchmark, first_clear, from_control_points
from .contents import DRAFT
from .enclosing import Enclosure, enclose
from .ground import DRAWN_SCALE, within_world
from .inputs import read_inputs
from .outline import POINT_FIELDS, area_within, outline_of, point_rows
from .own_layers import DRAFT_JOB
from .records import Hazard, Inputs, places_of
from .stand_offs import Circles, StandOffs
from .tables import REAL, TEXT, WHOLE, Row, Table

MGRS_ALLOWANCE_M = 1.5  # A ten-digit reference names a square metre, any corner of which must be clear.
BENCHMARK_GAP_M = 25  # Between a proposed spot and any area or stand-off.
PROPOSED = "Proposed from the map. Not checked on the ground."  # English: a column's value.
NO_BENCHMARK = "None: no leg to this area is clear."  # English: a column's value.
_FIELDS = {
    "task_id": TEXT, "status": TEXT, "area_m2": REAL, "confirmed": WHOLE, "unresolved": WHOLE, "devices": TEXT,
    "standoff_m": REAL, "benchmark": TEXT, "bm_source": TEXT,
}  # fmt: skip


def draft_hazard_areas(
    *,
    survey: list[Path],
    stand_off: float | None,
    class_stand_off: list[str],
    margin: float | None,
    control_points: Path | None,
    crs: str | None,
    confirm_positions: bool,
    task_prefix: str | None,
    out: Path,
    progress: Progress,
) -> DraftResult:
    """Draw areas whose boundaries keep out of the stand-off of every live contact."""
    parameters = dict(locals())
    _check_destination(out)
    stand_offs = StandOffs.parse(stand_off or margin, class_stand_off)
    inputs = read_inputs(survey, control_points, crs, confirm_positions, pictures=False)
    stand_offs.check_classes(inputs)
    if not any(hazard.is_confirmed for hazard in inputs.hazards):
        names = ", ".join(path.name for path in survey)
        raise InputError(tr("{names} has no confirmed contact with a position. Review it first.", names=names))

    circles = Circles.round(inputs.hazards, stand_offs)
    kept_m = np.maximum(stand_offs.of(inputs.hazards), margin or 0)
    epsg = _zone_for(circles.centres)
    enclosures = _enclosures(inputs.hazards, kept_m, epsg)
    benchmarks = _benchmarks(enclosures, epsg, places_of(inputs.controls), circles)
    prefix = task_prefix or next((facts.prefix for facts in inputs.surveys), "X")
    areas, points = _tables(inputs, enclosures, benchmarks, kept_m, prefix, epsg)
    notes = _write(out, areas, points, epsg, parameters)

    confirmed = sum(row["confirmed"] for row in areas.rows)
    others = sum(row["unresolved"] for row in areas.rows)
    least_m, most_m = kept_m.min(), kept_m.max()
    widths = f"{least_m:g}" if least_m == most_m else tr("{low:g} to {high:g}", low=least_m, high=most_m)
    summary = [
        tr(
            "Drafted {areas:# area|# areas} round {confirmed:# confirmed contact|# confirmed contacts} and "
            "{others:# other|# others} near them, {widths} m beyond their error circles. They are drafts: an analyst "
            "decides what is a hazardous area.",
            areas=len(areas.rows),
            confirmed=confirmed,
            others=others,
            widths=widths,
        ),
        *inputs.left_out,
    ]
    warnings = [*_warnings(inputs, areas, circles), *stand_offs.warnings(inputs.hazards), *inputs.warnings, *notes]
    return DraftResult(summary, warnings, layers=["areas", "points"], area_count=len(areas.rows))


def _check_destination(out: Path) -> None:
    check_replaceable(out, ["areas", "points"], (DRAFT_JOB,))
    if out.exists() and "areas" in layer_names(out):
        earlier = read_layer(Path(layer_path(out, "areas")))
        statuses = earlier.columns["status"].tolist() if "status" in earlier.columns else []
        if _fingerprint(shapely.from_wkb(earlier.wkb), statuses) != earlier.record["drafted"]:
            raise InputError(
                tr("The areas in {out} have been redrawn or decided on. Choose another name.", out=out.name)
            )


def _fingerprint(shapes: np.ndarray, statuses: list[str]) -> str:
    return hashlib.sha256(repr((shapely.get_coordinates(shapes).tolist(), statuses)).encode()).hexdigest()


def _zone_for(places: np.ndarray) -> int:
    epsg = utm_epsg(places.tolist())
    if not all(within_reach(epsg, lon) for lon in places[:, 0].tolist()):
        raise InputError(tr("The contacts lie thousands of kilometres apart. Draft each region by itself."))
    return epsg


def _enclosures(hazards: list[Hazard], kept_m: np.ndarray, epsg: int) -> list[Enclosure]:
    """On the zone's grid, which stretches distances away from its middle."""
    places = places_of(hazards)
    stretch = np.array(pyproj.Proj(epsg).get_factors(*places.T.tolist()).meridional_scale)
    radii_m = DRAWN_SCALE * (np.array([hazard.error_m for hazard in hazards]) + kept_m) + MGRS_ALLOWANCE_M
    is_confirmed = np.array([hazard.is_confirmed for hazard in hazards])
    return enclose(convert(places, WGS84, epsg), stretch * radii_m, is_confirmed)


def _benchmarks(
    enclosures: list[Enclosure], epsg: int, controls: np.ndarray, circles: Circles
) -> list[Benchmark | None]:
    """For each area, the nearest control point with a clear leg to a corner or, failing that, a proposed spot."""
    on_grid = np.array([enclosure.corners for enclosure in enclosures])
    polygons = shapely.polygons(on_grid)
    areas = within_world(convert_shape(polygons, epsg, WGS84))
    corners = convert(on_grid, epsg, WGS84)
    in_an_area, _ = shapely.STRtree(areas).query(shapely.points(controls), "intersects")
    choices = from_control_points(list(corners), controls, ~np.isin(np.arange(len(controls)), in_an_area))

    sides = np.roll(on_grid, -1, axis=1) - on_grid
    sides /= np.linalg.norm(sides, axis=2, keepdims=True)
    outwards = np.roll(sides, 1, axis=1) - sides
    spots = on_grid + BENCHMARK_GAP_M * outwards / np.linalg.norm(outwards, axis=2, keepdims=True)
    places = convert(spots, epsg, WGS84)
    is_free = Circles(circles.centres, circles.radii_m + BENCHMARK_GAP_M).holding(places.reshape(-1, 2)) < 0
    crowded, _ = shapely.STRtree(polygons).query(shapely.points(spots).ravel(), "dwithin", BENCHMARK_GAP_M - 0.01)
    is_free[crowded] = False
    for area, corner in np.argwhere(is_free.reshape(len(enclosures), -1)).tolist():
        choices[area].append(Benchmark(places[area, corner], corner, corners[area, corner]))
    return first_clear(choices, circles, areas)


def _tables(
    inputs: Inputs,
    enclosures: list[Enclosure],
    benchmarks: list[Benchmark | None],
    kept_m: np.ndarray,
    prefix: str,
    epsg: int,
) -> tuple[Table, Table]:
    """The areas, with shapes on the zone's grid; and their points, in degrees. Each starts where its leg arrives."""
    areas: list[Row] = []
    points: list[Row] = []
    for number, (enclosure, benchmark) in enumerate(zip(enclosures, benchmarks, strict=True), 1):
        task_id = f"{prefix}-T{number}"
        corners = np.roll(enclosure.corners, -benchmark.corner if benchmark else 0, axis=0)
        shape = shapely.MultiPolygon([shapely.Polygon(corners)])
        outline = outline_of(shape, epsg)
        members = [inputs.hazards[index] for index in enclosure.members]
        confirmed = [hazard for hazard in members if hazard.is_confirmed]
        row = {
            "task_id": task_id,
            "status": DRAFT,
            "area_m2": round(ground_area_m2(area_within(outline)), 1),
            "confirmed": len(confirmed),
            "unresolved": len(members) - len(confirmed),
            "devices": ", ".join(sorted({hazard.kind or "unknown" for hazard in confirmed})),
            "standoff_m": kept_m[enclosure.members].min(),
            "bm_source": NO_BENCHMARK,
            "geometry": shape,
        }
        if benchmark:
            points.append(benchmark.row(task_id, "BM", "SP"))
            row["benchmark"] = points[-1]["mgrs"]
            is_proposed = benchmark.control is None
            # English: a column's value.
            row["bm_source"] = (
                PROPOSED if is_proposed else f"Control point {inputs.controls[benchmark.control or 0].name}"
            )
        areas.append(row)
        points += point_rows(task_id, outline)
    return Table(_FIELDS, areas), Table(POINT_FIELDS, points)


def _write(out: Path, areas: Table, points: Table, epsg: int, parameters: dict[str, object]) -> list[str]:
    """Returns a note on each edited layer that was kept."""
    crs = f"EPSG:{epsg}"
    record = record_of(DRAFT_JOB, parameters, drafted=_fingerprint(areas.shapes(), [DRAFT] * len(areas.rows)))
    polygons = shapely.to_wkb(areas.shapes())
    marks = shapely.to_wkb(convert_shape(points.shapes(), WGS84, crs))
    with writing(out) as package:
        package.write_layer("areas", areas.columns(), polygons, "MultiPolygon", crs, "draft_areas", record)
        package.write_layer("points", points.columns(), marks, "Point", crs, "turning_points", record)
    return package.notes


def _warnings(inputs: Inputs, areas: Table, circles: Circles) -> list[str]:
    warnings = []
    if outside := len(inputs.hazards) - sum(row["confirmed"] + row["unresolved"] for row in areas.rows):
        warnings.append(
            tr(
                "OUTSIDE THE DRAFTS: {contacts:# contact|# contacts} that nobody has confirmed or rejected.",
                contacts=outside,
            )
        )
    if inputs.unplaced:
        warnings.append(
            tr("NOT ON THE MAP: {contacts:# contact|# contacts} without a position.", contacts=len(inputs.unplaced))
        )
    sources = [row["bm_source"] for row in areas.rows]
    if proposed := sources.count(PROPOSED):
        warnings.append(
            tr(
                "{benchmarks:# benchmark|# benchmarks} proposed from the map, on ground that is not known to be safe.",
                benchmarks=proposed,
            )
        )
    if lacking := sources.count(NO_BENCHMARK):
        warnings.append(tr("{areas:# area|# areas} without a benchmark, as no leg to it is clear.", areas=lacking))
    for control, hazard in zip(inputs.controls, circles.holding(places_of(inputs.controls)), strict=True):
        if hazard >= 0:
            name = inputs.hazards[hazard].name
            warnings.append(
                tr(
                    "The control point {control} lies within the stand-off of {name}, and is not used.",
                    control=control.name,
                    name=name,
                )
            )
    if inputs.areas:
        warnings.append(
            tr(
                "The layers' own {areas:# area|# areas} played no part: drafts follow contacts.",
                areas=len(inputs.areas),
            )
        )
    return warnings
