"""The mosaic-sonar job."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache, partial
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
from ..language import tr
from ..results.sonar import SonarMosaicResult
from ..work.progress import Progress
from ..work.threads import in_parallel
from .levelling import to_soft_grey
from .line import STRIP_PX, SonarLine
from .navigation import axes
from .picture import FOREIGN_SUFFIXES, XTF, Listing, list_records, open_source
from .settings import ReadSettings

FORMAT = 1
BLOCK_PX = 2048
TILE_PX = 512
NODE_PX = 16  # The warp is solved at nodes this far apart, and interpolated between them.
MAX_PIXELS = 10**11
KEPT_STRIPS = 128
BEST_RANGE = 0.45  # Of the swath's half. Where lines overlap, the one that saw a spot nearest to this is shown.


def _rows_of(line: SonarLine, top: int, bottom: int, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The column and row of a strip that show each point. Rows beyond the strip run on in a straight line."""
    rows = np.arange(top, bottom + 1.0)
    position, heading = line.pose(rows)
    starboard, forward = axes(heading)

    def ahead(index: np.ndarray) -> np.ndarray:
        return np.asarray(((points - position[index]) * forward[index]).sum(axis=-1))

    # Halving finds a row that has the point abeam, even where the vehicle's yaw makes several.
    low = np.zeros(points.shape[:2], int)
    high = np.full(points.shape[:2], len(rows) - 1)
    for _ in range(math.ceil(math.log2(len(rows)))):
        passed = ahead(middle := (low + high) // 2) < 0
        low = np.where(passed, low, middle)
        high = np.where(passed, middle, high)
    before = ahead(low)
    after = ahead(high)
    within = (before >= 0) & (after < 0)
    beyond = np.where(before < 0, before / line.step_m, high - low + after / line.step_m)
    share = np.where(within, before / np.maximum(before - after, 1e-9), beyond)
    across = ((points - position[low]) * starboard[low]).sum(axis=-1)
    return across / line.step_m + line.size[0] / 2, low + share


def _block(
    corner: np.ndarray, pixel_m: float, strips: list[tuple[SonarLine, int, Any]], read: Callable[..., np.ndarray]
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


def _outline(line: SonarLine, number: int) -> Any:
    rows = np.linspace(number * STRIP_PX, min((number + 1) * STRIP_PX, line.size[1]), 33)
    edges = line.to_map(np.dstack(np.meshgrid([0, line.size[0]], rows))).reshape(-1, 2)
    return shapely.multipoints(edges).convex_hull.buffer(0.5)


def _open_lines(
    listing: Listing, settings: ReadSettings, pixel_m: float | None, progress: Progress
) -> tuple[list[SonarLine], list[str]]:
    """The lines that can be placed, all in the first one's zone, and what the user should know of any file."""
    lines = list[SonarLine]()
    errors = []
    warnings = []
    for done, path in enumerate(listing.paths):
        progress.update(done / len(listing.paths), tr("Reading {file}", file=path.name))
        try:
            if path.suffix.lower() in FOREIGN_SUFFIXES:
                open_source(path, settings)
            line = SonarLine(path, settings, lines[0].track.epsg if lines else None, pixel_m)
            if not line.track.epsg:
                raise InputError(tr("{file} cannot be placed. {remarks}", file=path.name, remarks=line.remarks[0]))
        except InputError as error:
            errors.append(error)
            warnings.append(tr("LEFT OUT: {error}", error=error))
        else:
            lines.append(line)
            warnings += [f"{listing.name(path)}: {remark}" for remark in line.remarks]
    if not lines:
        raise errors[0]
    return lines, warnings


class _Canvas:
    """The grid of a mosaic, and the strips that touch each of its blocks."""

    def __init__(self, lines: list[SonarLine], pixel_m: float) -> None:
        self.pixel_m = pixel_m
        self.epsg = lines[0].track.epsg
        self._strips = [
            (line, number, _outline(line, number)) for line in lines for number in range(-(-line.size[1] // STRIP_PX))
        ]
        index = shapely.STRtree([shape for _, _, shape in self._strips])
        west, south, east, north = shapely.total_bounds(index.geometries)
        self.corner = np.array([math.floor(west / pixel_m), math.ceil(north / pixel_m)]) * pixel_m
        self.width = math.ceil((east - self.corner[0]) / pixel_m)
        self.height = math.ceil((self.corner[1] - south) / pixel_m)
        if self.width * self.height > MAX_PIXELS:
            raise InputError(
                tr(
                    "The lines span {east:,.0f} by {north:,.0f} km, which is too much for one mosaic. Make one for "
                    "each site, or give a coarser ground resolution.",
                    east=(east - west) / 1000,
                    north=(north - south) / 1000,
                )
            )
        columns, rows = (np.arange(0, side, BLOCK_PX) for side in (self.width, self.height))
        self._starts = np.dstack(np.meshgrid(columns, rows)).reshape(-1, 2)
        self._corners = self.corner + self._starts * (1, -1) * pixel_m
        squares = shapely.box(*self._corners.T, *(self._corners + np.array([1, -1]) * BLOCK_PX * pixel_m).T)
        self._blocks, self._touching = index.query(squares, "intersects")
        self._read = lru_cache(KEPT_STRIPS)(partial(SonarLine.strip, tone=to_soft_grey))

    @property
    def blocks(self) -> list[int]:
        """Those that any strip touches."""
        return list(np.unique(self._blocks).tolist())

    def draw(self, block: int) -> tuple[np.ndarray, Window]:
        """A block's pixels, and where they belong."""
        strips = [self._strips[each] for each in np.sort(self._touching[self._blocks == block])]
        left, top = self._starts[block].tolist()
        grey = _block(self._corners[block], self.pixel_m, strips, self._read)[: self.height - top, : self.width - left]
        return grey, Window(left, top, grey.shape[1], grey.shape[0])


def _write(path: Path, canvas: _Canvas, parameters: dict[str, Any], progress: Progress) -> int:
    """Draw the mosaic into a GeoTIFF. Returns the number of pixels that have data."""
    placing = rasterio.Affine(canvas.pixel_m, 0, canvas.corner[0], 0, -canvas.pixel_m, canvas.corner[1])
    layout = {"tiled": True, "blockxsize": TILE_PX, "blockysize": TILE_PX, "bigtiff": "IF_SAFER"}
    pixels = 0
    with rasterio.open(
        path, "w", "GTiff", canvas.width, canvas.height, 1, f"EPSG:{canvas.epsg}", placing, "uint8", 0,
        compress="deflate", zlevel=1, **layout,
    ) as dataset:  # fmt: skip
        dataset.update_tags(HOLOMINE=json.dumps({"format": FORMAT, "version": __version__, "parameters": parameters}))
        for grey, window in in_parallel(canvas.draw, canvas.blocks, progress.part(0, 0.85), tr("Drawing")):
            dataset.write(grey, 1, window=window)
            pixels += int(np.count_nonzero(grey))
        progress.update(0.85, tr("Making overviews"))
        longest = max(canvas.width, canvas.height)
        dataset.build_overviews([4**level for level in range(1, 8) if longest > 256 * 4**level], Resampling.average)
    return pixels


def mosaic_sonar(
    *, records: Path, gsd: float | None, out: Path, progress: Progress, **reading: Any
) -> SonarMosaicResult:
    """Lay every line that can be placed on the map, as one GeoTIFF."""
    settings = ReadSettings(**reading)
    listing = list_records(records, FOREIGN_SUFFIXES | {XTF}, tr("XTF file"), out)
    lines, warnings = _open_lines(listing, settings, gsd and gsd / 100, progress.part(0, 0.15))
    pixel_m = gsd / 100 if gsd else min(line.step_m for line in lines)
    with beside(out) as draft, gdal_settings():
        pixels = _write(draft, _Canvas(lines, pixel_m), {**asdict(settings), "gsd": gsd}, progress.part(0.15, 1))
        if not pixels:
            raise InputError(tr("The files hold no echoes: every sample is zero."))
        put_in_place(draft, out)
    area_m2 = pixels * pixel_m**2
    pings = sum(len(line.recording) for line in lines)
    frequency_khz = lines[0].recording.frequency_khz
    frequency = tr(" at {frequency_khz:g} kHz", frequency_khz=frequency_khz) if frequency_khz else ""
    summary = tr(
        "{lines:# line|# lines} of {pings:# ping|# pings}{frequency}: {area_m2:,.0f} m2 at {pixel_cm:.3g} cm a pixel.",
        lines=len(lines),
        pings=pings,
        frequency=frequency,
        area_m2=area_m2,
        pixel_cm=100 * pixel_m,
    )
    return SonarMosaicResult(
        [summary], warnings + listing.warnings(tr("XTF files")), lines=len(lines), pings=pings, area_m2=area_m2
    )
