"""The import-scans job."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import rasterio

from ..errors import InputError
from ..files.disk import walk
from ..files.geopackage import record_of
from ..results import LooseResult, Result
from ..work.progress import Progress, count
from . import footprints as listing
from .gridding import on_grid, scan_height_m
from .logs import is_gantry_log, read_gantry, read_radar
from .positions import key_of, placed, read_positions
from .record import SPACING_M, Record, check_size
from .scans import Scan, checked, read_array, read_scan, write_scan

ODD_HEIGHT_MM = 10
LISTED = 10


@dataclass(frozen=True)
class _Source:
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
        raise InputError(f"{folder} holds no scans: no pairs of NAME.csv and NAME.log, and no NAME.npy.")
    uses = Counter(key_of(stem.name) for stem in found)
    names = {stem: stem.name if uses[key_of(stem.name)] == 1 else "_".join(stem.parts) for stem in found}
    taken: dict[str, Path] = {}
    for stem, name in names.items():
        if taken.setdefault(key_of(name), stem) != stem:
            raise InputError(f"The scans {taken[key_of(name)]} and {stem} have names too alike. Rename one.")
    return {names[stem]: source for stem, source in found.items()}


def _from_array(path: Path, spacing_mm: float) -> np.ndarray:
    values, zoom = read_array(path), spacing_mm / 1000 / SPACING_M
    if zoom == 1 or values.ndim != 2:
        return checked(values, path.name)
    from scipy.ndimage import map_coordinates  # Few imports need it, and it is slow to load.

    sides = [round((side - 1) * zoom) + 1 for side in values.shape]
    check_size(sides, path.name)
    return np.asarray(map_coordinates(checked(values, path.name), np.indices(sides) / zoom, mode="nearest"))


def _read(source: _Source, record: Record, offset_s: float, spacing_mm: float) -> Scan:
    if source.array and source.radar:
        raise InputError("It has both an array and raw logs. Move one of them away.")
    if source.array:
        return Scan(_from_array(source.array, spacing_mm), record)
    if not source.gantry or not source.radar:
        raise InputError(f"Its {'radar log (.log)' if source.gantry else 'gantry file (.csv)'} is missing.")
    gantry, radar = read_gantry(source.gantry), read_radar(source.radar)
    record = replace(record, frequency_ghz=radar.frequency_ghz, gantry_z_mm=round(1000 * scan_height_m(gantry), 1))
    return Scan(checked(on_grid(gantry, radar, offset_s), source.radar.name), record)


def _already_in(out: Path, names: list[str]) -> dict[str, Scan]:
    """The scans of earlier imports. Any other raster must not be written over."""
    scans, wanted = {}, {name.casefold() for name in names}
    for path in sorted(out.glob("[!.]*.tif")):
        try:
            scans[path.name] = read_scan(path)
        except InputError as error:
            if path.stem.casefold() in wanted:
                raise InputError(f"{error} Importing would replace it: move it, or choose another folder.") from None
    return scans


def _some(names: list[str]) -> str:
    return ", ".join(names[:LISTED]) + (f" and {len(names) - LISTED} more." if len(names) > LISTED else ".")


def _odd_heights(scans: dict[str, Scan]) -> list[str]:
    heights = {name: z for name, scan in scans.items() if (z := scan.record.gantry_z_mm) is not None}
    usual = np.median(list(heights.values()) or [0])
    odd = [f"{name} ({z - usual:+.0f} mm)" for name, z in heights.items() if abs(z - usual) > ODD_HEIGHT_MM]
    return [f"Imported, but made at another gantry height than the rest: {_some(odd)}"] if odd else []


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
) -> Result:
    made = record_of("import-scans", locals())
    table = read_positions(positions, crs, position_error) if positions else {}
    sources = _sources(folder)
    if positions and not table.keys() & set(map(key_of, sources)):
        raise InputError(f"The positions name none of the scans, which are {_some(list(sources))}")
    layers = dict.fromkeys([out / listing.FILE, footprints or out / listing.FILE])
    for path in layers:
        listing.check_footprints(path)

    scans, skipped = {}, {}
    record = Record(frequency, parameters=made["parameters"])
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="TRUE"):
        earlier = _already_in(out, list(sources))
        for done, (name, source) in enumerate(sources.items()):
            progress.update(done / len(sources), f"Importing scans: {done} of {len(sources)}")
            position = table.get(key_of(name))
            offset_s = position.clock_s if position and position.clock_s is not None else clock_offset
            try:
                scan = _read(source, record, offset_s, spacing)
            except (InputError, OSError) as error:
                skipped[name] = str(error)
                continue
            scans[name] = placed(scan, position) if position else scan
            write_scan(out / f"{name}.tif", scans[name])
    causes = [f"  {name}: {cause}" for name, cause in skipped.items()]
    if not scans:
        raise InputError("\n".join(["No scan could be imported.", *causes[:LISTED]]))

    present = earlier | {f"{name}.tif": scan for name, scan in scans.items()}
    absent = listing.skipped_in(out) | {
        f"{name}.tif": why for name, why in skipped.items() if f"{name}.tif" not in present
    }
    for path in layers:
        listing.write_footprints(path, out, present, absent, made)

    warnings = [f"SKIPPED: {len(skipped)} of {count(len(sources), 'scan')}.", *causes] if skipped else []
    warnings += _odd_heights(scans)
    unplaced = [name for name, scan in scans.items() if not scan.crs]
    if positions and unplaced:
        warnings.append(f"NOT ON THE MAP, as the positions lack them: {_some(unplaced)}")
    if unused := [table[key].name for key in sorted(table.keys() - set(map(key_of, sources)))]:
        warnings.append(f"In the positions, but not in the folder: {_some(unused)}")
    summary = [f"Imported {count(len(scans), 'scan')}, of which {len(scans) - len(unplaced)} are on the map."]
    if replaced := [name for name in scans if f"{name}.tif" in earlier]:
        summary.append(f"Replaced the earlier import of {_some(replaced)}")
    figures = {"imported": len(scans), "skipped": len(skipped), "causes": skipped, "layers": [listing.LAYER]}
    return LooseResult(summary, warnings, figures | {"footprints": str(footprints or out / listing.FILE)})
