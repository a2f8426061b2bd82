"""The focus-holograms job."""

import csv
import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..files.disk import write_whole
from ..files.geopackage import record_of
from ..results import LooseResult, Result
from ..work.progress import Progress, count
from .depth import Echo, strongest_echo
from .focusing import focus, wavenumber, without_background
from .record import SPACING_M
from .scans import list_scans, read_scan, write_scan

TABLE = "depths.csv"
LISTED = 10


def _row(source: str, echo: Echo) -> dict[str, Any]:
    return {
        "source": source,
        "depth_cm": round(100 * echo.depth_m, 2),
        "resol_cm": round(100 * echo.resolution_m, 1),
        "x_px": round(echo.x_m / SPACING_M + 0.5, 1),
        "y_px": round(echo.y_m / SPACING_M + 0.5, 1),
        "fit": round(echo.fit, 3),
        "reliable": int(echo.is_distinct),
        "conjugate": int(echo.conjugate),
    }


def _as_csv(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    # A spreadsheet would run a name that starts with = as a formula. With ./ before it, it is the same path.
    writer.writerows(row | {"source": "./" * (not row["source"][0].isalnum()) + row["source"]} for row in rows)
    return text.getvalue()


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
) -> Result:
    parameters = record_of("focus-holograms", locals())["parameters"]
    folder, paths = (scans, list_scans(scans)) if scans.is_dir() else (scans.parent, [scans])
    if out.resolve() == folder.resolve() or out.resolve().is_relative_to(scans.resolve()):
        raise InputError(
            "Choose a folder for the stacks outside that of the scans, where they would be taken for scans."
        )
    depths_m = np.linspace(0, max_depth / 100, slices)
    rows, skipped = [], []
    for done, path in enumerate(paths):
        progress.update(done / len(paths), f"Focusing scans: {done} of {len(paths)}")
        try:
            scan = read_scan(path)
        except InputError as error:
            skipped.append(f"  {error}")
            continue
        record = replace(scan.record, job="focus-holograms", parameters=parameters)
        record = replace(record, frequency_ghz=frequency or record.frequency_ghz)
        k = wavenumber(record.frequency_ghz, permittivity)
        echo = strongest_echo(scan.values, k, max_depth / 100)
        stack = focus(echo.facing(scan.values if keep_background else without_background(scan.values)), k, depths_m)
        source = path.relative_to(folder)
        write_scan(
            out / source.with_name(f"{source.stem}_stack.tif"),
            replace(scan, values=stack if keep_phase else abs(stack), record=record),
            tuple(f"{100 * depth:.4g} cm" for depth in depths_m),
        )
        rows.append(_row(source.as_posix(), echo))
    if not rows:
        raise InputError("\n".join(["No scan could be focused.", *skipped[:LISTED]]))
    write_whole(out / TABLE, _as_csv(rows))

    summary = [
        f"Focused {count(len(rows), 'scan')} at permittivity {permittivity:g}. Strongest echoes, also in {TABLE}:"
    ]
    summary += [
        f"  {row['source']}: {row['depth_cm']:.1f} cm below the antenna, with a resolution of {row['resol_cm']:.1f} cm"
        + ("." if row["reliable"] else "; unreliable, as no single point within these depths fits the scan.")
        for row in rows[:LISTED]
    ]
    warnings = [f"SKIPPED: {len(skipped)} of {count(len(paths), 'scan')}.", *skipped] if skipped else []
    return LooseResult(summary, warnings, {"depths": rows})
