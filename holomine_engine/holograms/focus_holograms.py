"""The focus-holograms job."""

import csv
import io
from dataclasses import asdict, fields, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files.disk import write_whole
from ..files.geopackage import record_of
from ..language import tr
from ..results.holograms import FocusResult, ScanDepth
from ..work.progress import Progress
from .calibration import folder_calibration
from .depth import Echo, Sounding, sound
from .focusing import focus
from .record import SPACING_M
from .scans import Scan, list_scans, read_scan, write_scan

TABLE = "depths.csv"
LISTED = 10


def depth_of(source: str, echo: Echo) -> ScanDepth:
    """The echo in centimetres and pixels. Its depth, resolution and error are None together."""
    return ScanDepth(
        source=source,
        depth_cm=None if echo.depth_m is None else round(100 * echo.depth_m, 1),
        resol_cm=None if echo.depth_m is None else round(100 * echo.resolution_m, 1),
        x_px=round(echo.x_m / SPACING_M + 0.5, 1),
        y_px=round(echo.y_m / SPACING_M + 0.5, 1),
        fit=round(echo.point.explained, 3),
        reliable=int(echo.is_distinct),
        conjugate=int(echo.conjugate),
        error_cm=None if echo.error_m is None else round(100 * echo.error_m, 1),
        reason=echo.doubt.value if echo.doubt else "",
    )


def _as_csv(depths: list[ScanDepth]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, [each.name for each in fields(ScanDepth)])
    writer.writeheader()
    for depth in depths:
        # A spreadsheet would run a name that starts with = as a formula. With ./ before it, it is the same path.
        source = depth.source if depth.source[0].isalnum() else f"./{depth.source}"
        writer.writerow(asdict(replace(depth, source=source)))
    return text.getvalue()


def _in_words(depth: ScanDepth) -> str:
    if depth.depth_cm is None:
        return "  " + tr("{source}: no depth, as {reason}.", source=depth.source, reason=tr(depth.reason))
    if depth.error_cm is None:
        return "  " + tr(
            "{source}: {depth_cm:.1f} cm below the antenna, by geometry alone.",
            source=depth.source,
            depth_cm=depth.depth_cm,
        )
    return "  " + tr(
        "{source}: {depth_cm:.1f} cm below the antenna, give or take {error_cm:.1f} cm.",
        source=depth.source,
        depth_cm=depth.depth_cm,
        error_cm=depth.error_cm,
    )


def _stack(scan: Scan, sounding: Sounding, depths_m: np.ndarray, keep_background: bool) -> np.ndarray:
    """Complex (depths, rows, columns), in the radar's own units."""
    if not keep_background:
        return sounding.slices(depths_m) * np.complex64(sounding.direct)
    field = scan.values.conj() if sounding.echo.conjugate else scan.values
    return focus(field, sounding.k, sounding.distances_m(depths_m))


def _warnings(skipped: list[str], total: int, other_media: list[float]) -> list[str]:
    warnings = (
        [tr("SKIPPED: {skipped} of {scans:# scan|# scans}.", skipped=len(skipped), scans=total), *skipped]
        if skipped
        else []
    )
    if other_media:
        warnings.append(
            tr(
                "The calibration of {scans:# scan|# scans} is for permittivity {other_media:g}, and their depths come "
                "from it. Focus at that permittivity to make their stacks agree with those depths.",
                scans=len(other_media),
                other_media=other_media[0],
            )
        )
    return warnings


def focus_holograms(
    *,
    scans: Path,
    permittivity: float,
    frequency: float | None,
    max_depth: float,
    slices: int,
    keep_phase: bool,
    keep_background: bool,
    out: Path,
    progress: Progress,
) -> FocusResult:
    """Write each scan's stack of slices, and the table of their strongest echoes."""
    parameters = record_of("focus-holograms", locals())["parameters"]
    folder = scans if scans.is_dir() else scans.parent
    paths = list_scans(scans) if scans.is_dir() else [scans]
    if out.resolve() == folder.resolve() or out.resolve().is_relative_to(scans.resolve()):
        raise InputError(
            tr("Choose a folder for the stacks outside that of the scans, or they will be taken for scans.")
        )
    calibrations = {parent: folder_calibration(parent) for parent in {path.parent for path in paths}}
    depths_m = np.linspace(0, max_depth / 100, slices)
    band_names = tuple(f"{100 * depth_m:.4g} cm" for depth_m in depths_m)

    depths = []
    skipped = []
    other_media = []
    for done, path in enumerate(paths):
        progress.update(done / len(paths), tr("Focusing scans: {done} of {paths}", done=done, paths=len(paths)))
        try:
            scan = read_scan(path)
        except InputError as error:
            skipped.append(f"  {error}")
            continue
        frequency_ghz = frequency or scan.record.frequency_ghz
        sounding = sound(scan.values, frequency_ghz, permittivity, calibrations[path.parent], max_depth / 100)
        if sounding.calibration and not sounding.is_in_its_medium:
            other_media.append(sounding.calibration.permittivity)
        stack = _stack(scan, sounding, depths_m, keep_background)
        record = replace(scan.record, job="focus-holograms", parameters=parameters, frequency_ghz=frequency_ghz)
        source = path.relative_to(folder)
        focused = replace(scan, values=stack if keep_phase else abs(stack), record=record)
        write_scan(out / source.with_name(f"{source.stem}_stack.tif"), focused, band_names)
        depths.append(depth_of(source.as_posix(), sounding.echo))
    if not depths:
        raise InputError("\n".join([tr("No scan could be focused."), *skipped[:LISTED]]))
    write_whole(out / TABLE, _as_csv(depths))

    summary = [
        tr(
            "Focused {scans:# scan|# scans} at permittivity {permittivity:g}. A depth is given for {depths}. "
            "Strongest echoes, also in {table}:",
            scans=len(depths),
            permittivity=permittivity,
            depths=sum(depth.reliable for depth in depths),
            table=TABLE,
        ),
        *map(_in_words, sorted(depths, key=lambda depth: not depth.reliable)[:LISTED]),
    ]
    return FocusResult(summary=summary, warnings=_warnings(skipped, len(paths), other_media), depths=depths)
