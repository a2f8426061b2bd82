"""The layer that lists a folder's scans: where each lies, or why it was skipped."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..files.geopackage import check_replaceable, writing
from ..files.layer_paths import layer_path
from ..files.layers import read_layer
from ..geometry.geodesy import WGS84, utm_epsg
from .scans import Scan

FILE = "footprints.gpkg"
LAYER = "scans"
SKIPPED = "skipped"
# Columns, and the fields of a scan's record that they hold.
_NUMBERS = {"heading": "heading_deg", "error_m": "error_m", "freq_ghz": "frequency_ghz", "gantry_mm": "gantry_z_mm"}


def zone_of(scans: Iterable[Scan]) -> int:
    """The EPSG code of the scans' UTM zone, or of WGS 84 if none has a position."""
    places = [tuple(scan.on_map((0, 0), WGS84)) for scan in scans if scan.crs]
    return utm_epsg(places) if places else WGS84


def check_footprints(path: Path) -> None:
    """Refuse a file in which the footprints would replace someone else's layer."""
    check_replaceable(path, [LAYER], ("import-scans",))


def skipped_in(folder: Path) -> dict[str, str]:
    """The scans that could not be imported into the folder, and why."""
    if not (folder / FILE).exists():
        return {}
    columns = read_layer(Path(layer_path(folder / FILE, LAYER))).columns
    rows = zip(columns["source"], columns["status"], columns["reason"], strict=True)
    return {source: reason for source, status, reason in rows if status == SKIPPED and not (folder / source).exists()}


def write_footprints(
    path: Path, folder: Path, scans: Mapping[str, Scan], skipped: Mapping[str, str], record: dict[str, Any]
) -> list[str]:
    """Both mappings are by the name of the scan's file in `folder`. Returns notes on edits that were kept."""
    epsg = zone_of(scans.values())
    blanks = [None] * len(skipped)
    records = [scan.record for scan in scans.values()]
    texts: dict[str, list[Any]] = {
        "source": [*scans, *skipped],
        "status": ["placed" if scan.crs else "no_position" for scan in scans.values()] + [SKIPPED] * len(skipped),
        "reason": [""] * len(scans) + list(skipped.values()),
        "patch": [*(each.patch for each in records), *blanks],
        "folder": [str(folder)] * (len(scans) + len(skipped)),
    }
    columns = {name: np.array(values, object) for name, values in texts.items()}
    for name, attribute in _NUMBERS.items():
        columns[name] = np.array([*(getattr(each, attribute) for each in records), *blanks], float)
    shapes = shapely.to_wkb(np.array([*(scan.footprint(epsg) for scan in scans.values()), *blanks], object))
    with writing(path) as package:
        package.write_layer(LAYER, columns, shapes, "Polygon", f"EPSG:{epsg}", LAYER, record)
    return package.notes
