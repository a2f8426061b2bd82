"""The mosaic-sonar job."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio
import shapely
from rasterio.enums import Resampling
from rasterio.windows import Window

from .. import __version__
from ..errors import InputError
from ..files.disk import beside, put_in_place
from ..files.rasters import gdal_settings
from ..results import LooseResult, Result
from ..work.progress import Progress, count
from ..work.threads import in_parallel
from .navigation import Settings, axes
from .picture import FOREIGN_SUFFIXES, XTF, list_records, open_source
from .waterfall import STRIP_PX, Waterfall

FORMAT = 1
BLOCK_PX, TILE_PX = 2048, 512
NODE_PX = 16  # The warp is solved at nodes this far apart, and interpolated between them.
MAX_PIXELS = 10**11
KEPT_STRIPS = 128
BEST_RANGE = 0.45  # Of the swath's half. Where lines overlap, the one that saw a spot nearest to this is shown.


def _rows_of(line: Waterfall, top: int, bottom: int, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The column and row of a strip that show each point. Rows beyond the strip run on in a straight line."""
    rows = np.arange(top, bottom + 1.0)
    position, heading = line.pose(rows)
    starboard, forward = axes(heading)

    def ahead(index: np.ndarray) -> np.ndarray:
        return np.asarray(((points - position[index]) * forward[index]).sum(axis=-1))

    # Halving finds a row that has the point abeam, even where the vehicle's yaw makes several.
    low, high = np.zeros(points.shape[:2], int), np.full(points.shape[:2], len(rows) - 1)
    for _ in range(math.ceil(math.log2(len(rows)))):
        passed = ahead(middle := (low + high) // 2) < 0
        low, high = np.where(passed, low, middle), np.where(passed, middle, high)
    before, after = ahead(low), ahead(high)
    within = (before >= 0) & (after < 0)
    beyond = np.where(before < 0, before / line.step_m, high - low + after / line.step_m)
    share = np.where(within, before / np.maximum(before - after, 1e-9), beyond)
    across = ((points - position[low]) * starboard[low]).sum(axis=-1)
    return across / line.step_m + line.size[0] / 2, low + share


def _block(
    corner: np.ndarray, pixel_m: float, strips: list[tuple[Waterfall, int, Any]], read: Callable[..., np.ndarray]
) -> np.ndarray:
    """The block with this top left corner, from the strips that touch it."""
    grey, merit = np.zeros((2, BLOCK_PX, BLOCK_PX), np.uint8)
    for line, number, shape in strips:
        picture = read(line, number)
        nodes = (np.reshape(shape.bounds, (2, 2)) - corner) * (1, -1) / (pixel_m * NODE_PX)
        first = np.floor(nodes.min(axis=0)).astype(int).clip(0, BLOCK_PX // NODE_PX)
        last = np.ceil(nodes.max(axis=0)).astype(int).clip(0, BLOCK_PX // NODE_PX)
        if (last <= first).any():
            continue
        # One more node all round, as interpolation stops half a node inside them.
        grid = np.dstack(np.meshgrid(*(np.arange(a - 1, b + 1) + 0.5 for a, b in zip(first, last, strict=True))))
        top = number * STRIP_PX
        maps = _rows_of(line, top, top + len(picture), corner + grid * (1, -1) * pixel_m * NODE_PX)
        x, y = (
            cv2.resize(each.astype(np.float32) - 0.5, None, fx=NODE_PX, fy=NODE_PX)[NODE_PX:-NODE_PX, NODE_PX:-NODE_PX]
            for each in maps
        )
        out = abs(np.linspace(-1, 1, line.size[0]))
        worth = 255 - 254 * np.where(out < BEST_RANGE, 1 - out / BEST_RANGE, 0.7 * (out - BEST_RANGE)) ** 2
        # Two rows more at each end hide the seam between strips.
        merits = np.pad((picture > 0) * worth.astype(np.uint8), ((2, 2), (0, 0)), "edge")
        new_merit = np.asarray(cv2.remap(merits, x, y + 2, cv2.INTER_NEAREST), np.uint8)
        new_merit[(y < -0.5) | (y > len(picture) - 0.5)] //= 2
        part = np.s_[first[1] * NODE_PX : last[1] * NODE_PX, first[0] * NODE_PX : last[0] * NODE_PX]
        warped = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        np.copyto(grey[part], np.maximum(warped, 1), where=new_merit > merit[part])
        np.maximum(merit[part], new_merit, out=merit[part])
    return np.asarray(grey)


def _outline(line: Waterfall, number: int) -> Any:
    rows = np.linspace(number * STRIP_PX, min((number + 1) * STRIP_PX, line.size[1]), 33)
    edges = line.to_map(np.dstack(np.meshgrid([0, line.size[0]], rows))).reshape(-1, 2)
    return shapely.multipoints(edges).convex_hull.buffer(0.5)


def _open_lines(
    folder: Path, paths: list[Path], settings: Settings, pixel_m: float | None, progress: Progress
) -> tuple[list[Waterfall], list[str]]:
    """The lines that can be placed, all in the first one's zone, and what the user should know of any file."""
    lines, warnings = list[Waterfall](), []
    for done, path in enumerate(paths):
        progress.update(done / len(paths), f"Reading {path.name}")
        try:
            if path.suffix.lower() in FOREIGN_SUFFIXES:
                open_source(path, settings)
            line = Waterfall(path, settings, lines[0].epsg if lines else None, pixel_m)
            if not line.epsg:
                raise InputError(f"{path.name} cannot be placed. {line.remarks[0]}")
        except InputError as error:
            warnings.append(f"LEFT OUT: {error}")
        else:
            lines.append(line)
            warnings += [f"{path.relative_to(folder).as_posix()}: {remark}" for remark in line.remarks]
    if not lines:
        raise InputError(warnings[0].removeprefix("LEFT OUT: "))
    return lines, warnings


def mosaic_sonar(*, records: Path, gsd: float | None, out: Path, progress: Progress, **reading: Any) -> Result:
    settings = Settings(**reading)
    folder, paths = list_records(records, FOREIGN_SUFFIXES | {XTF}, "XTF file")
    lines, warnings = _open_lines(folder, paths, settings, gsd and gsd / 100, progress.part(0, 0.15))
    pixel_m = gsd / 100 if gsd else min(line.step_m for line in lines)
    strips = [
        (line, number, _outline(line, number)) for line in lines for number in range(-(-line.size[1] // STRIP_PX))
    ]
    index = shapely.STRtree([shape for _, _, shape in strips])
    west, south, east, north = shapely.total_bounds(index.geometries)
    corner = np.array([math.floor(west / pixel_m), math.ceil(north / pixel_m)]) * pixel_m
    width, height = math.ceil((east - corner[0]) / pixel_m), math.ceil((corner[1] - south) / pixel_m)
    if width * height > MAX_PIXELS:
        raise InputError(
            f"The lines span {(east - west) / 1000:,.0f} by {(north - south) / 1000:,.0f} km, which is too much for "
            "one mosaic. Make one for each site, or give a coarser ground resolution."
        )

    starts = np.dstack(np.meshgrid(np.arange(0, width, BLOCK_PX), np.arange(0, height, BLOCK_PX))).reshape(-1, 2)
    corners = corner + starts * (1, -1) * pixel_m
    squares = shapely.box(*corners.T, *(corners + np.array([1, -1]) * BLOCK_PX * pixel_m).T)
    blocks, touching = index.query(squares, "intersects")
    read = lru_cache(KEPT_STRIPS)(Waterfall.strip)

    def draw(block: int) -> np.ndarray:
        return _block(corners[block], pixel_m, [strips[each] for each in np.sort(touching[blocks == block])], read)

    placing = rasterio.Affine(pixel_m, 0, corner[0], 0, -pixel_m, corner[1])
    layout = {"tiled": True, "blockxsize": TILE_PX, "blockysize": TILE_PX, "bigtiff": "IF_SAFER"}
    made = {"format": FORMAT, "version": __version__, "parameters": {**asdict(settings), "gsd": gsd}}
    wanted, pixels = np.unique(blocks).tolist(), 0
    with (
        beside(out) as draft,
        gdal_settings(),
    ):
        with rasterio.open(
            draft, "w", "GTiff", width, height, 1, f"EPSG:{lines[0].epsg}", placing, "uint8", 0,
            compress="deflate", zlevel=1, **layout,
        ) as dataset:  # fmt: skip
            dataset.update_tags(HOLOMINE=json.dumps(made))
            for block, grey in zip(
                wanted, in_parallel(draw, wanted, progress.part(0.15, 0.85), "Drawing"), strict=True
            ):
                left, top = starts[block].tolist()
                grey = grey[: height - top, : width - left]
                dataset.write(grey, 1, window=Window(left, top, grey.shape[1], grey.shape[0]))
                pixels += int(np.count_nonzero(grey))
            progress.update(0.85, "Making overviews")
            dataset.build_overviews(
                [4**level for level in range(1, 8) if max(width, height) > 256 * 4**level], Resampling.average
            )
        if not pixels:
            raise InputError("The files hold no echoes: every sample is zero.")
        put_in_place(draft, out)
    out.with_name(f"{out.name}.aux.xml").unlink(missing_ok=True)  # QGIS's statistics of the mosaic that was there.
    area_m2, pings = pixels * pixel_m**2, sum(len(line.recording.pings) for line in lines)
    summary = (
        f"{count(len(lines), 'line')} of {count(pings, 'ping')} at {lines[0].recording.frequency_khz:g} kHz: "
        f"{area_m2:,.0f} m2 at {100 * pixel_m:.3g} cm a pixel."
    )
    return LooseResult([summary], warnings, {"lines": len(lines), "pings": pings, "area_m2": area_m2})
