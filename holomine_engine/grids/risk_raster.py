"""The risk raster, which predict-risk writes and plan-clearance reads."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

from ..files.disk import beside, put_in_place, write_whole
from ..files.formats import check_format
from ..files.geopackage import FORMAT, RECORD_KEY
from ..files.rasters import open_raster
from ..styles.land import risk_qml
from .cell_layers import read_raster_grid
from .cells import DISTRICT_FIELD, Grid
from .status import OPEN_FIELD, STATUS_FIELD, Band, LandStatus

_EARLIER_STYLE = "0c8faa1668940"  # The digest of the style of releases 0.1.0 and 0.2.0.
RISK_FIELD = "risk"
ESTIMATE_FIELD = "estimate"
# English: programs find the bands by these.
_DESCRIPTIONS = {
    Band.RISK: "risk",
    Band.UNCERTAINTY: "uncertainty",
    Band.UNLIKE: "unlike the training data",
    Band.STATUS: "land status: " + ", ".join(f"{status.value} {status.text}" for status in LandStatus),
    Band.OPEN_SHARE: "share not released",
    Band.ESTIMATE: "the model's estimate, whatever the land status",
    Band.DISTRICT: "district number",
}
_LAYOUT = {"nodata": np.nan, "tiled": True, "compress": "DEFLATE", "zlevel": 1, "predictor": 3, "interleave": "band"}


def numbered(texts: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The distinct texts in order, and each entry's index among them, or -1 for None."""
    names = sorted(set(texts) - {None})
    index = {None: -1} | {name: number for number, name in enumerate(names)}
    return names, np.fromiter(map(index.get, texts), np.int32, len(texts))


def _write_style(path: Path, is_ranking: bool) -> None:
    """A style that a person has saved stays."""
    ours = [risk_qml(ranking).encode() for ranking in (False, True)]
    stored = path.read_bytes() if path.exists() else ours[0]
    if stored in ours or hashlib.sha256(stored).hexdigest().startswith(_EARLIER_STYLE):
        write_whole(path, ours[is_ranking])


def write_risk_raster(
    path: Path, grid: Grid, bands: dict[Band, np.ndarray], districts: np.ndarray | None, record: dict[str, Any]
) -> None:
    """`bands` and `districts` have one value for each cell."""
    if districts is not None:
        names, numbers = numbered(districts)
        bands = bands | {Band.DISTRICT: numbers}
        record = record | {"districts": names}
    descriptions = _DESCRIPTIONS | ({Band.RISK: "ranking, not a probability"} if record["ranking"] else {})
    lattice = grid.lattice
    shape = (lattice.shape[1], lattice.shape[0], len(bands))
    with beside(path) as draft:
        with rasterio.open(draft, "w", "GTiff", *shape, lattice.crs, lattice.placing, "float32", **_LAYOUT) as raster:
            for band, values in bands.items():
                raster.write(grid.paint(values), band.value)
            raster.descriptions = [descriptions[band] for band in sorted(bands)]
            raster.update_tags(**{RECORD_KEY: json.dumps(record)})
        put_in_place(draft, path)
    _write_style(path.with_suffix(".qml"), record["ranking"])


def read_risk_raster(path: Path, keep_blanks: bool) -> Grid:
    """Any raster's pixels as cells, with band 1 as the field `risk`, and with the other fields that ours carry.

    The land status is in numbers. A clipped or warped copy has lost its record, and is known by its bands' names.
    """
    grid = read_raster_grid(path, RISK_FIELD, keep_blanks)
    with open_raster(path) as dataset:
        record = json.loads(dataset.tags().get(RECORD_KEY, "{}"))
        check_format(record.get("format", FORMAT), FORMAT, path.name)
        wanted = {STATUS_FIELD: Band.STATUS, OPEN_FIELD: Band.OPEN_SHARE, ESTIMATE_FIELD: Band.ESTIMATE}
        wanted |= {DISTRICT_FIELD: Band.DISTRICT} if "districts" in record else {}
        named = {description: number for number, description in enumerate(dataset.descriptions, 1)}
        if record.get("format", 1) > 1 and dataset.count >= Band.ESTIMATE:
            named = {_DESCRIPTIONS[band]: band.value for band in Band if band <= dataset.count}
        columns = {
            field: dataset.read(named[_DESCRIPTIONS[band]], masked=True).astype(float).filled(np.nan)[grid.owner >= 0]
            for field, band in wanted.items()
            if _DESCRIPTIONS[band] in named
        }
    if DISTRICT_FIELD in columns:
        numbers = np.nan_to_num(columns[DISTRICT_FIELD], nan=-1).astype(int)
        columns[DISTRICT_FIELD] = np.array([*record["districts"], None], object)[numbers]
    return replace(grid, layer=replace(grid.layer, columns=grid.layer.columns | columns, record=record), file=path)
