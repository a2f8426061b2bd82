"""A country of 2.4 million cells through the risk jobs, and add-features beside QGIS's own algorithms.

HOLOMINE_QGIS=.build/qgis-3.44 PYTHONPATH=tests python benchmarks/risk_speed.py
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyogrio.raw
import rasterio
import shapely

from desktop import Desktop
from speed import HOLOMINE, measured

CRS = "EPSG:32636"
CORNER = np.array([0, 5_100_000])
TYPES = np.array(["accident", "find", "report", "clearance", "seizure", "battle"], object)


def write(path: Path, shapes: np.ndarray, **columns: np.ndarray) -> Path:
    wkb, kind = shapely.to_wkb(shapes), shapes[0].geom_type
    pyogrio.raw.write(path, wkb, list(columns.values()), list(columns), geometry_type=kind, crs=CRS)
    return path


def country(folder: Path, size_km: tuple[int, int], events: int) -> list[object]:
    """Clustered events, hazards near some of them, roads and elevation. Returns the options of add-features."""
    rng, size = np.random.default_rng(0), 1000.0 * np.array(size_km)
    folder.mkdir()
    towns = CORNER + rng.random((events // 100, 2)) * size
    places = towns[rng.integers(len(towns), size=events)] + rng.normal(0, 5000, (events, 2))
    write(folder / "area.gpkg", np.array([shapely.box(*CORNER, *CORNER + size)]))
    write(folder / "events.gpkg", shapely.points(places), event_type=rng.choice(TYPES, events))
    write(folder / "hazard.gpkg", shapely.points(places[::5] + rng.normal(0, 600, places[::5].shape)))
    write(folder / "surveyed.gpkg", shapely.buffer(shapely.points(towns[::20]), 8000))
    write(
        folder / "roads.gpkg", shapely.linestrings(towns[:, None] + rng.normal(0, 3000, (len(towns), 40, 2)).cumsum(1))
    )
    width, height = (size // 250).astype(int).tolist()
    placing = rasterio.Affine(250, 0, CORNER[0], 0, -250, CORNER[1] + size[1])
    with rasterio.open(folder / "height.tif", "w", "GTiff", width, height, 1, CRS, placing, "float32") as raster:
        raster.write(rng.normal(200, 30, (1, height, width)))
    return [
        "--events",
        folder / "events.gpkg",
        "--distance-to",
        folder / "roads.gpkg",
        "--raster",
        folder / "height.tif",
    ]


def timed(job: str, *arguments: object) -> float:
    seconds, memory, _ = measured(*HOLOMINE, job, *arguments)
    print(f"  {job:16}{seconds:6.1f} s {memory:5.2f} GB", flush=True)
    return seconds


def featured(folder: Path, size_km: tuple[int, int], events: int) -> float:
    print(f"{4 * size_km[0] * size_km[1]:,} cells, {events:,} events")
    options, labels = country(folder, size_km, events), ["--hazard", folder / "hazard.gpkg"]
    timed(
        "make-grid",
        folder / "area.gpkg",
        *labels,
        "--surveyed",
        folder / "surveyed.gpkg",
        "--crs",
        CRS,
        "--out",
        folder / "grid.gpkg",
    )
    return timed("add-features", folder / "grid.gpkg", *options, "--out", folder / "features.gpkg")


def main(work: Path) -> None:
    ours = featured(work / "province", (160, 160), 4300)
    theirs = Desktop(Path(os.environ["HOLOMINE_QGIS"]).absolute(), work).drive("own_features", folder=work / "province")
    print(f"  QGIS            {theirs:6.1f} s, {theirs / ours:.1f} times as long, for 8 of the 43 features")
    timed("train-risk", work / "province/features.gpkg", "--no-neural", "--out", work / "model.json")
    timed("train-risk", work / "province/features.gpkg", "--models", "trees", "--out", work / "trees.json")
    featured(work / "country", (1000, 600), 100_000)
    for model in ("model.json", "trees.json"):
        timed("predict-risk", work / "country/features.gpkg", "--model", work / model, "--out", work / "risk.tif")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1] if sys.argv[1:] else name))
