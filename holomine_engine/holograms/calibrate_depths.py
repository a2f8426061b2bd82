"""The calibrate-depths job."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from scipy.stats import theilslopes

from ..errors import InputError
from ..files.disk import write_whole
from ..files.layers import read_layer
from ..language import tr
from ..results.holograms import DepthCalibrationResult
from ..work.progress import Progress
from .calibration import FILE, MIN_EXPLAINED, DepthCalibration, common_background, fit_for_calibration, less_background
from .focusing import relative, wavenumber
from .library import pose_of, read_alike
from .objects import PUBLISHED
from .positions import SCAN_COLUMNS, key_of, required_column
from .scans import list_scans

MIN_OBJECTS = 3  # So that each can be left out in turn.
MAX_DEPTH_M = 0.5
ERROR_QUANTILE = 0.9
LEAST_ERROR_M = 0.005  # Nobody measures a burial depth better.
REACH = 0.5  # Depths are given this share of the calibrated range beyond each of its ends.


@dataclass(frozen=True)
class Reference:
    """A scan of an object at a known depth."""

    path: Path
    object: str
    depth_m: float


@dataclass(frozen=True)
class Distances:
    """Where each reference came into focus, with its scan read in one of the possible ways."""

    metres: np.ndarray  # NaN where no single object explains the scan.
    radii_m: np.ndarray  # Of each echo.
    explained: float  # The mean share of the scans' variance.
    background: np.ndarray
    conjugate: bool


def references_by_name(paths: list[Path]) -> list[Reference]:
    """Those whose names give an object and a depth, as the published scans' names do."""
    poses = {path: pose for path in paths if (pose := pose_of(path.stem))}
    empty_scenes = [number for number, item in PUBLISHED.items() if not item]
    return [
        Reference(path, str(pose.number), pose.depth_m)
        for path, pose in poses.items()
        if pose.number not in empty_scenes
    ]


def references_in_table(table: Path, paths: list[Path]) -> list[Reference]:
    """From a table of scan, object and depth. Each row must name one of the scans."""
    layer = read_layer(table, as_written=lambda name: True)
    names = layer.texts(required_column(layer, SCAN_COLUMNS, "scan"))
    objects = layer.texts(required_column(layer, ("object",), "object"))
    depths_m = layer.lengths_m(required_column(layer, (r"depth( ?\(?[cm]?m\)?)?",), "depth_cm"), unit_m=0.01)
    references: dict[Path, Reference] = {}
    for index, (name, shown, depth_m) in enumerate(zip(names, objects, depths_m.tolist(), strict=True)):
        if not name or not shown or not 0 <= depth_m <= MAX_DEPTH_M:
            raise InputError(
                tr("{where}: it needs a scan, an object, and a depth from 0 to 50 cm.", where=layer.row(index))
            )
        matches = [path for path in paths if key_of(path.stem) == key_of(name)]
        if len(matches) != 1:
            raise InputError(
                tr(
                    "{where}: the folder holds {scans:# scan|# scans} called {name}.",
                    where=layer.row(index),
                    scans=len(matches),
                    name=name,
                )
            )
        if matches[0] in references:
            raise InputError(tr("{where}: {name} is listed twice. Keep one row.", where=layer.row(index), name=name))
        references[matches[0]] = Reference(matches[0], key_of(shown), depth_m)
    return list(references.values())


def _distances(echoes: np.ndarray, k: float, progress: Progress) -> Distances:
    """The best of four readings: with and without the scans' common background, and with the phase either way."""
    background = common_background(echoes)
    readings = []
    for done, (removed, conjugate) in enumerate(product((0 * background, background), (False, True))):
        progress.update(done / 4, tr("Fitting the scans"))
        points = [fit_for_calibration(less_background(each, removed), k, conjugate) for each in echoes]
        metres = [
            each.distance_m if each.explained >= MIN_EXPLAINED and not each.at_limit else np.nan for each in points
        ]
        explained = float(np.mean([each.explained for each in points]))
        radii_m = np.array([each.radius_m(k) for each in points])
        readings.append(Distances(np.array(metres), radii_m, explained, removed, conjugate))
    return max(readings, key=lambda reading: reading.explained)


def _line(depths_m: np.ndarray, distances_m: np.ndarray) -> tuple[float, float]:
    """The offset in metres and the scale, by medians, so that one odd object cannot tilt them."""
    if len(set(depths_m)) < 2:
        raise InputError(tr("The scans that can be used must show two depths or more, each with two objects or more."))
    line = theilslopes(distances_m, depths_m, method="joint")
    if not line.slope > 0:
        raise InputError(tr("The deeper objects do not come into focus farther away. Check the depths and the scans."))
    return float(line.intercept), float(line.slope)


def _held_out_errors_m(objects: np.ndarray, depths_m: np.ndarray, distances_m: np.ndarray) -> np.ndarray:
    """Each scan's error, by the line through the other objects."""
    errors_m = np.zeros(len(objects))
    for left_out in np.unique(objects):
        own = objects == left_out
        offset_m, scale = _line(depths_m[~own], distances_m[~own])
        errors_m[own] = abs((distances_m[own] - offset_m) / scale - depths_m[own])
    return errors_m


def _check_objects(objects: list[str], which: str) -> None:
    if len(set(objects)) < MIN_OBJECTS:
        raise InputError(
            tr(
                "A calibration needs {min_objects} objects, so that it can be tested on one that it has not seen. The "
                "scans {which} show {objects}.",
                min_objects=MIN_OBJECTS,
                which=which,
                objects=len(set(objects)),
            )
        )


def calibrate_depths(
    *, scans: Path, depths: Path | None, permittivity: float, out: Path, progress: Progress
) -> DepthCalibrationResult:
    """Fit the line from true depths to the distances at which echoes focus, and test it on objects left out."""
    paths = list_scans(scans)
    references = references_in_table(depths, paths) if depths else references_by_name(paths)
    _check_objects([each.object for each in references], tr("with a known depth"))
    fields, frequency_ghz = read_alike([each.path for each in references])
    distances = _distances(relative(fields), wavenumber(frequency_ghz, permittivity), progress)

    usable = np.isfinite(distances.metres)
    objects = np.array([each.object for each in references])[usable]
    depths_m = np.array([each.depth_m for each in references])[usable]
    _check_objects(
        objects.tolist(), tr("that one object explains, at permittivity {permittivity:g},", permittivity=permittivity)
    )
    offset_m, scale = _line(depths_m, distances.metres[usable])
    errors_m = _held_out_errors_m(objects, depths_m, distances.metres[usable])
    error_m = max(float(np.quantile(errors_m, ERROR_QUANTILE)), LEAST_ERROR_M)
    span_m = float(np.ptp(depths_m))
    if error_m > span_m:
        raise InputError(
            tr(
                "These scans cannot tell depths apart: the error is {error_cm:.1f} cm, and their depths differ by "
                "only {span_cm:.1f} cm. Check the depths and the permittivity.",
                error_cm=100 * error_m,
                span_cm=100 * span_m,
            )
        )

    calibration = DepthCalibration(
        frequency_ghz=frequency_ghz,
        permittivity=permittivity,
        offset_m=offset_m,
        scale=scale,
        shallowest_m=max(float(depths_m.min()) - REACH * span_m, 0),
        deepest_m=float(depths_m.max()) + REACH * span_m,
        widest_m=float(distances.radii_m[usable].max()),
        error_m=error_m,
        conjugate=distances.conjugate,
        background=distances.background,
    )
    write_whole(out, calibration.to_json())
    median_cm = 100 * float(np.median(errors_m))
    others = "" if usable.all() else " " + tr("No single object explains the others.")
    summary = [
        tr("Calibrated on {usable} of {scans:# scan|# scans}.", usable=usable.sum(), scans=len(references)) + others,
        tr(
            "An object comes into focus at {scale:.2f} times its depth {offset_cm:+.1f} cm.",
            scale=scale,
            offset_cm=100 * offset_m,
        ),
        tr(
            "On objects left out, half of the errors are under {median_cm:.1f} cm, and 90 % under {error_cm:.1f} cm.",
            median_cm=median_cm,
            error_cm=100 * error_m,
        ),
        tr("To use it, put it in the folder of the scans to be measured, as {file}.", file=FILE),
    ]
    return DepthCalibrationResult(
        summary=summary,
        scans=len(references),
        used=int(usable.sum()),
        offset_cm=100 * offset_m,
        scale=scale,
        median_error_cm=median_cm,
        error_cm=100 * error_m,
    )
