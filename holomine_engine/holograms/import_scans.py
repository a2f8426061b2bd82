"""The import-scans job."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

from ..errors import InputError
from ..files.disk import walk
from ..files.geopackage import record_of
from ..language import tr
from ..results.holograms import ImportScansResult
from ..work.progress import Progress
from . import footprints as listing
from .gridding import on_grid, scan_height_m
from .logs import is_gantry_log, read_gantry, read_radar
from .positions import Position, key_of, placed, read_positions
from .record import SPACING_M, Record, check_size
from .scans import Scan, checked, read_array, read_scan, write_scan

ODD_HEIGHT_MM = 10
LISTED = 10


@dataclass(frozen=True)
class _Source:
    """The files of one scan: two logs, or an array."""

    gantry: Path | None = None
    radar: Path | None = None
    array: Path | None = None


def _sources(folder: Path) -> dict[str, _Source]:
    """By the scan's name. Where sub-folders repeat a name, theirs go before it."""
    files: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path in walk(folder):
        files[path.relative_to(folder).with_suffix("")][path.suffix.lower()] = path
    found = {
        stem: _Source(kinds.get(".csv"), kinds.get(".log"), kinds.get(".npy"))
        for stem, kinds in files.items()
        if ".log" in kinds or ".npy" in kinds or (".csv" in kinds and is_gantry_log(kinds[".csv"]))
    }
    if not found:
        raise InputError(
            tr("{folder} holds no scans: no pairs of NAME.csv and NAME.log, and no NAME.npy.", folder=folder)
        )
    uses = Counter(key_of(stem.name) for stem in found)
    names = {stem: stem.name if uses[key_of(stem.name)] == 1 else "_".join(stem.parts) for stem in found}
    taken: dict[str, Path] = {}
    for stem, name in names.items():
        if taken.setdefault(key_of(name), stem) != stem:
            raise InputError(
                tr(
                    "The scans {taken} and {stem} have names too alike. Rename one.",
                    taken=taken[key_of(name)],
                    stem=stem,
                )
            )
    return {names[stem]: source for stem, source in found.items()}


def _from_array(path: Path, spacing_mm: float) -> np.ndarray:
    values = read_array(path)
    zoom = spacing_mm / 1000 / SPACING_M
    if zoom == 1 or values.ndim != 2:
        return checked(values, path.name)
    from scipy.ndimage import map_coordinates  # Few imports need it, and it is slow to load.

    sides = [round((side - 1) * zoom) + 1 for side in values.shape]
    check_size(sides, path.name)
    return np.asarray(map_coordinates(checked(values, path.name), np.indices(sides) / zoom, mode="nearest"))


def _read(source: _Source, record: Record, offset_s: float, spacing_mm: float) -> Scan:
    if source.array and source.radar:
        raise InputError(tr("It has both an array and raw logs. Move one of them away."))
    if source.array:
        return Scan(_from_array(source.array, spacing_mm), record)
    if not source.gantry or not source.radar:
        raise InputError(
            tr("Its radar log (.log) is missing.") if source.gantry else tr("Its gantry file (.csv) is missing.")
        )
    gantry = read_gantry(source.gantry)
    radar = read_radar(source.radar)
    record = replace(record, frequency_ghz=radar.frequency_ghz, gantry_z_mm=round(1000 * scan_height_m(gantry), 1))
    return Scan(checked(on_grid(gantry, radar, offset_s), source.radar.name), record)


def _already_in(out: Path, names: list[str]) -> dict[str, Scan]:
    """The scans of earlier imports. Any other raster must not be written over."""
    scans = {}
    wanted = {name.casefold() for name in names}
    for path in sorted(out.glob("[!.]*.tif")):
        try:
            scans[path.name] = read_scan(path)
        except InputError as error:
            if path.stem.casefold() in wanted:
                raise InputError(
                    tr("{error} Importing would replace it: move it, or choose another folder.", error=error)
                ) from None
    return scans


def _some(names: list[str]) -> str:
    shown = ", ".join(names[:LISTED])
    return tr("{names} and {more} more.", names=shown, more=len(names) - LISTED) if len(names) > LISTED else f"{shown}."


def _odd_heights(scans: dict[str, Scan]) -> list[str]:
    heights = {name: z for name, scan in scans.items() if (z := scan.record.gantry_z_mm) is not None}
    usual = np.median(list(heights.values()) or [0])
    odd = [
        tr("{name} ({height:+.0f} mm)", name=name, height=z - usual)
        for name, z in heights.items()
        if abs(z - usual) > ODD_HEIGHT_MM
    ]
    return [tr("Imported, but made at another gantry height than the rest: {odd}", odd=_some(odd))] if odd else []


def _offset_s(position: Position | None, usual_s: float) -> float:
    return position.clock_s if position and not math.isnan(position.clock_s) else usual_s


def _causes(skipped: dict[str, str]) -> list[str]:
    return [f"  {name}: {cause}" for name, cause in skipped.items()]


def _list_folder(
    layers: list[Path], out: Path, scans: dict[str, Scan], skipped: dict[str, str], record: dict[str, Any]
) -> list[str]:
    """Write the footprints of every scan in `out`, which `scans` has by file name. Returns warnings."""
    newly_absent = {f"{name}.tif": why for name, why in skipped.items() if f"{name}.tif" not in scans}
    absent = listing.skipped_in(out) | newly_absent
    return [note for path in layers for note in listing.write_footprints(path, out, scans, absent, record)]


def _warnings(scans: dict[str, Scan], skipped: dict[str, str], table: dict[str, Position]) -> list[str]:
    names = [*scans, *skipped]
    warnings = (
        [tr("SKIPPED: {skipped} of {scans:# scan|# scans}.", skipped=len(skipped), scans=len(names)), *_causes(skipped)]
        if skipped
        else []
    )
    warnings += _odd_heights(scans)
    unplaced = [name for name, scan in scans.items() if not scan.crs]
    if table and unplaced:
        warnings.append(tr("NOT ON THE MAP, as the positions lack them: {unplaced}", unplaced=_some(unplaced)))
    if unused := [table[key].name for key in sorted(table.keys() - set(map(key_of, names)))]:
        warnings.append(tr("In the positions, but not in the folder: {unused}", unused=_some(unused)))
    return warnings


def _summary(scans: dict[str, Scan], earlier: dict[str, Scan]) -> list[str]:
    on_map = sum(bool(scan.crs) for scan in scans.values())
    summary = [
        tr("Imported {scans:# scan|# scans}, of which {on_map} are on the map.", scans=len(scans), on_map=on_map)
    ]
    if replaced := [name for name in scans if f"{name}.tif" in earlier]:
        summary.append(tr("Replaced the earlier import of {replaced}", replaced=_some(replaced)))
    return summary


def import_scans(
    *,
    folder: Path,
    positions: Path | None,
    crs: str | None,
    position_error: float,
    clock_offset: float,
    frequency: float,
    spacing: float,
    out: Path,
    footprints: Path | None,
    progress: Progress,
) -> ImportScansResult:
    """Write each sound scan as a GeoTIFF, and list the whole folder in its footprints."""
    made = record_of("import-scans", locals())
    table = read_positions(positions, crs, position_error) if positions else {}
    sources = _sources(folder)
    if positions and not table.keys() & set(map(key_of, sources)):
        raise InputError(tr("The positions name none of the scans, which are {sources}", sources=_some(list(sources))))
    footprints = footprints or out / listing.FILE
    layers = list(dict.fromkeys([out / listing.FILE, footprints]))
    for path in layers:
        listing.check_footprints(path)

    scans = {}
    skipped = {}
    record = Record(frequency, parameters=made["parameters"])
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="TRUE"):
        earlier = _already_in(out, list(sources))
        for done, (name, source) in enumerate(sources.items()):
            progress.update(
                done / len(sources), tr("Importing scans: {done} of {sources}", done=done, sources=len(sources))
            )
            position = table.get(key_of(name))
            try:
                scan = _read(source, record, _offset_s(position, clock_offset), spacing)
            except (InputError, OSError) as error:
                skipped[name] = str(error)
                continue
            scans[name] = placed(scan, position) if position else scan
            write_scan(out / f"{name}.tif", scans[name])
    if not scans:
        raise InputError("\n".join([tr("No scan could be imported."), *_causes(skipped)[:LISTED]]))

    present = earlier | {f"{name}.tif": scan for name, scan in scans.items()}
    kept_edits = _list_folder(layers, out, present, skipped, made)
    return ImportScansResult(
        summary=_summary(scans, earlier),
        warnings=_warnings(scans, skipped, table) + kept_edits,
        imported=len(scans),
        skipped=len(skipped),
        causes=skipped,
        footprints=str(footprints),
        layers=[listing.LAYER],
    )
