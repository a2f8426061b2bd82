"""The plan as a GeoPackage."""

from pathlib import Path
from typing import Any

import numpy as np
import rasterio.features
import shapely

from ..files import geopackage
from ..geometry.geodesy import WGS84, convert
from ..grids.cells import Lattice, kind_of
from .land import Land
from .routes import Routes

LAYERS = ["clusters", "cells", "routes", "left_out", "no_data"]


def _outlines(lattice: Lattice, numbers: np.ndarray) -> np.ndarray:
    """One multipolygon for each number from 1 in a raster, as WKB."""
    pieces = sorted(
        rasterio.features.shapes(numbers, numbers > 0, transform=lattice.placing), key=lambda piece: piece[1]
    )
    if not pieces:
        return np.empty(0, object)
    rings = [ring for piece, _ in pieces for ring in piece["coordinates"]]
    counts = ([len(ring) for ring in rings], [len(piece["coordinates"]) for piece, _ in pieces])
    offsets = [np.cumsum([0, *own]) for own in (*counts, np.bincount([int(number) - 1 for _, number in pieces]))]
    points = np.array([point for ring in rings for point in ring])
    return np.asarray(shapely.to_wkb(shapely.from_ragged_array(shapely.GeometryType.MULTIPOLYGON, points, offsets)))


def write_plan(
    path: Path,
    land: Land,
    ranks: np.ndarray,
    move_cost: float,
    left_out: np.ndarray,
    routes: Routes,
    record: dict[str, Any],
) -> None:
    grid, known = land.grid, np.nan_to_num(land.risk)
    ranks_of = np.arange(1, ranks.max() + 1, dtype=np.int32)

    def total(amounts: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(ranks, amounts)[1:].round(9)

    def cells(which: np.ndarray, **first: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray, str]:
        lon, lat = convert(grid.centres[which], grid.crs, WGS84).round(7).T.copy()
        columns = {**first, "risk": land.risk, "cost": land.costs, "area_km2": land.areas_km2}
        columns |= {} if land.districts is None else {"district": land.districts}
        outlines = grid.outlines(which)
        table = {name: values[which] for name, values in columns.items()}
        return {**table, "lon": lon, "lat": lat}, outlines, kind_of(outlines)

    clusters = {"rank": ranks_of, "cells": total().astype(np.int32), "area_km2": total(land.areas_km2)}
    clusters |= {
        "cost": total(land.costs) + move_cost,
        "exp_mined": total(land.risk),
        "required": total(land.required) > 0,
    }
    chosen = np.flatnonzero(ranks)
    chosen, left_out = (
        chosen[np.argsort(ranks[chosen], kind="stable")],
        left_out[np.argsort(-known[left_out], kind="stable")],
    )

    risk = grid.paint(np.where(land.released, 0, land.risk))
    on_route, pixel_share = routes.pixels > 0, float((grid.lattice.size / grid.size).prod())

    def along(amounts: np.ndarray) -> np.ndarray:
        return pixel_share * np.bincount(routes.pixels[on_route], amounts[on_route], len(routes.ends) + 1)[1:]

    corridors = {
        "from_rank": routes.ends[:, 1].astype(np.int32),
        "to_rank": np.ma.masked_equal(routes.ends[:, 0].astype(np.int32), 0),
    }
    corridors["area_km2"] = along(np.nan_to_num(grid.paint(land.areas_km2), nan=land.areas_km2.mean()))
    corridors |= {"exp_mined": along(risk), "no_data": along(np.isnan(risk)).round().astype(np.int32)}
    corridors["use"] = np.full(len(routes.ends), "Land to survey. Not a safe lane.", object)

    blank = _outlines(grid.lattice, np.isnan(risk).astype(np.uint8))
    layers = {
        "clusters": (
            clusters,
            _outlines(grid.lattice, np.nan_to_num(grid.paint(ranks)).astype(np.int32)),
            "MultiPolygon",
        ),
        "cells": cells(chosen, rank=ranks.astype(np.int32)),
        "routes": (corridors, _outlines(grid.lattice, routes.pixels), "MultiPolygon"),
        "left_out": cells(left_out),
        "no_data": ({"meaning": np.full(len(blank), "Risk not known.", object)}, blank, "MultiPolygon"),
    }

    with geopackage.writing(path) as package:
        for name, (columns, shapes, kind) in layers.items():
            style = "plain_grid" if name == "cells" else name
            package.write_layer(name, columns, shapes, kind, grid.crs, style, record)
