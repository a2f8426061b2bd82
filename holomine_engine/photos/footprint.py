"""The ground that a photo shows well enough, and its row in the coverage layer."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import shapely

from ..detection.fusion import NORMAL_95, radius_95
from ..geometry.geodesy import WGS84, convert, grid_factors
from ..geometry.shapes import polygons_of
from ..language import noted, tr
from ..survey.green import with_green
from ..survey.inspected import INSPECTABLE
from ..survey.records import Coverage, Status
from .cover import hidden_ground
from .placing import Placement
from .tags import Tags
from .target import Target
from .view import View

ROWS = 12
COLUMNS = 16
NO_FOLIAGE = np.full((ROWS, COLUMNS), np.nan, np.float32)
WRONG_YAW_DEG = 25
ANCHOR_TOLERANCE = 0.002  # Of the picture's width. Where every second anchor misses the ground by more, all are kept.


@dataclass(frozen=True)
class Mesh:
    """A grid over a photo, laid on the ground."""

    pixels: np.ndarray  # (ROWS + 1, COLUMNS + 1, 2)
    ground: np.ndarray  # (ROWS + 1, COLUMNS + 1, 3), NaN above the horizon.
    pixel_m: np.ndarray  # (ROWS, COLUMNS): for each cell, at its coarsest corner.
    centre_m: float  # The size of the middle pixel.

    def outline(self, cells: np.ndarray) -> shapely.Geometry:
        """The ground under the marked cells."""
        ground = self.ground[..., :2]
        if cells.all():
            rim = np.vstack([ground[0], ground[:, -1], ground[-1, ::-1], ground[::-1, 0]])
            return polygons_of(shapely.make_valid(shapely.Polygon(rim))).simplify(0.005)
        strips = []
        for row, marked in enumerate(cells):
            for start, end in np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2):
                upper, lower = ground[row : row + 2, start : end + 1]
                strips.append(shapely.Polygon(np.vstack([upper, lower[::-1]])))
        return polygons_of(shapely.union_all(shapely.make_valid(np.array(strips, object)))).simplify(0.005)

    def anchors(self) -> np.ndarray:
        """Rows of x_px, y_px, east and north, as close together as the lens and the relief need."""
        ground = self.ground[..., :2]
        bend_m = np.linalg.norm((ground[:-2:2, :-2:2] + ground[2::2, 2::2]) / 2 - ground[1::2, 1::2], axis=-1)
        step = 1 if (bend_m > ANCHOR_TOLERANCE * self.centre_m * self.pixels.max()).any() else 2
        anchors = np.dstack([self.pixels, ground])[::step, ::step].reshape(-1, 4)
        return anchors[np.isfinite(anchors).all(axis=1)]


@dataclass(frozen=True)
class Condition:
    """What a photo's pixels say of it."""

    usable: np.ndarray  # (ROWS, COLUMNS): the cells that hold detail.
    fault: str | None = None  # Why the picture is poor, if it is.
    unsearched: str | None = None  # Why nobody is known to have looked at it.
    gaps: np.ndarray = field(default_factory=lambda: NO_FOLIAGE)  # (ROWS, COLUMNS): see `leaf_gaps`.


def mesh_of(view: View | None) -> Mesh | None:
    """None where the photo has no place or no height."""
    if not view or not view.has_height:
        return None
    width, height = view.camera.size
    pixels = np.stack(np.meshgrid(np.linspace(0, width, COLUMNS + 1), np.linspace(0, height, ROWS + 1)), axis=-1)
    ground = view.to_ground(pixels)
    sizes = view.pixel_m(pixels, ground).reshape(pixels.shape[:2])
    cells = np.maximum.reduce([sizes[:-1, :-1], sizes[:-1, 1:], sizes[1:, :-1], sizes[1:, 1:]])
    return Mesh(pixels, ground.reshape(ROWS + 1, -1, 3), cells, float(sizes[ROWS // 2, COLUMNS // 2]))


def describe_unplaced(
    source: str, tags: Tags, placement: Placement | None, fault: str | None, target: Target, gsd_cm: float | None
) -> Coverage:
    """The row of a photo that has no mesh."""
    if placement and placement.view:
        causes = [
            tr(
                "No height above ground: its contacts are placed at the camera. Give a flight height or a terrain "
                "model."
            )
        ]
        if tags.altitudes.absolute_m is not None:
            causes.append(tr("Or give the take-off point's elevation as the drone measures it."))
    elif placement:
        causes = [tr("Its position is not known."), *placement.prior.remarks]
    elif tags.lon_lat:
        causes = [
            tr("Its GPS position is thousands of kilometres from the other photos. Run it in a survey of its own.")
        ]
    else:
        causes = [tr("No GPS position.")]
    if fault:
        causes.append(fault)
    if gsd_cm and gsd_cm / 100 > target.coarsest_m:
        causes.append(target.too_coarse(gsd_cm / 100))
    return Coverage(source, Status.NO_POSITION, " ".join(causes), gsd_cm)


def describe(
    source: str, placement: Placement, view: View, mesh: Mesh, condition: Condition, target: Target, epsg: int
) -> tuple[Coverage, shapely.Geometry | None]:
    """The row of a photo that lies on the ground, and the open ground that it shows at a verified scale, if any.

    Neither is yet trimmed at the coverage's edge.
    """
    status, cells, reasons = _judge(mesh, condition, placement.doubt, target)
    details = _details(placement.prior.view, view, epsg)
    reasons += placement.prior.remarks
    if details.get("turned", 0) > WRONG_YAW_DEG and placement.prior.view.has_heading:
        reasons.append(
            tr(
                "Its yaw tag was {turned:.0f} degrees off, and was corrected from overlapping photos.",
                turned=details["turned"],
            )
        )
    if status in (Status.IMAGED, Status.TOO_COARSE) and cells.any():
        details |= target.coverage_details(float(mesh.pixel_m[cells].max()))
    gsd_cm = 100 * mesh.centre_m if math.isfinite(mesh.centre_m) else None
    row = Coverage(source, status, gsd_cm=gsd_cm, details=details)

    footprint = mesh.outline(cells)
    if view.has_heading:
        row = replace(row, anchors=mesh.anchors(), error_m=worst_error_m(view, footprint) if cells.any() else None)
    else:
        reasons.append(tr("No heading: its contacts are placed at the camera."))
        # Whichever way it faced, it shows the circle that fits inside its footprint.
        below = shapely.Point(view.centre[:2])
        footprint = below.buffer(below.distance(footprint.boundary)) if footprint.contains(below) else shapely.Polygon()
        row = replace(row, error_m=radius_95(view.draws[:, :2]))
        if footprint.is_empty and status is Status.IMAGED:
            status = Status.NO_POSITION
    in_view = None
    green_share = 0.0
    if status in INSPECTABLE and not (placement.doubt or condition.fault or footprint.is_empty):
        shown = np.isfinite(mesh.pixel_m)
        hidden = hidden_ground(footprint, placement, condition.gaps, lambda marked: mesh.outline(marked & shown))
        open_status, left, remarks = _open_ground(footprint, hidden, placement)
        in_view = left if open_status is Status.IMAGED else None
        is_green = (condition.gaps >= 0) & shown
        if placement.is_raised_off_ground and is_green.any():
            remarks.append(
                tr(
                    "It is green, and higher than the ground should be, as a tall crop is. If it is short grass on "
                    "higher ground, give the flight height above that ground."
                )
            )
        if status is Status.IMAGED:
            status = open_status
            footprint = left
            reasons = remarks + reasons
            if in_view and is_green.any():
                green_share = (in_view & mesh.outline(is_green)).area / in_view.area
        elif in_view and not condition.usable.all():
            in_view = polygons_of(in_view & mesh.outline(condition.usable & shown))
    row = replace(row, status=status, reason=" ".join(reasons), footprint=None if footprint.is_empty else footprint)
    return with_green(row, green_share), in_view


def _judge(mesh: Mesh, condition: Condition, doubt: str | None, target: Target) -> tuple[Status, np.ndarray, list[str]]:
    """The photo's status, the cells of its footprint, and the reasons."""
    faults = [condition.fault] if condition.fault else []
    shown = np.isfinite(mesh.pixel_m)
    fine = mesh.pixel_m <= target.coarsest_m
    cells = fine & condition.usable
    if not shown.any():
        return Status.TOO_COARSE, shown, [tr("The camera does not point at the ground."), *faults]
    if not fine.any():
        nearest_m = mesh.centre_m if target.coarsest_m < mesh.centre_m < math.inf else float(mesh.pixel_m.min())
        return Status.TOO_COARSE, shown, [target.too_coarse(nearest_m), *faults]
    if faults or not cells.any():
        return Status.POOR_IMAGE, shown, faults or [tr("Badly exposed where it is fine enough.")]
    if condition.unsearched:
        return Status.NOT_SEARCHED, shown, [condition.unsearched]
    reasons = [doubt] if doubt else []
    if not cells.all():
        reasons.append(
            tr(
                "{share:.0%} of it is too coarse, black or burnt out, and is left out of its footprint.",
                share=1 - cells.mean(),
            )
        )
    return Status.NOT_VERIFIED if doubt else Status.IMAGED, cells, reasons


def _open_ground(
    footprint: shapely.Geometry, hidden: shapely.Geometry, placement: Placement
) -> tuple[Status, shapely.Geometry, list[str]]:
    """The footprint without the ground that is hidden, or that no tie is near. If that is all of it, it stays whole."""
    parts = [
        (
            Status.HIDDEN,
            hidden,
            noted("{share:.0%} of its ground is under trees, tall crops or something else that stands up."),
        )
    ]
    if placement.ground and not placement.prior.height.basis.is_evidence:
        parts.append(
            (
                Status.NOT_VERIFIED,
                placement.ground.unmatched,
                noted("{share:.0%} of its ground matches no other photo, and is not verified."),
            )
        )
    remarks = []
    left = footprint
    for status, shape, cause in parts:
        if not shape.intersects(left):
            continue
        rest = polygons_of(left.difference(shape))
        share = (left.area - rest.area) / footprint.area
        if share >= 0.005:
            remarks.append(tr(cause, share=share))
        if rest.area < 0.01 * footprint.area:
            return status, footprint, remarks
        left = rest
    return Status.IMAGED, left, remarks


def worst_error_m(view: View, footprint: shapely.Geometry, less: np.ndarray | float = 0.0) -> float:
    """The largest 95 % radius in a footprint, which is at an outermost corner. `less` are draws to leave out."""
    points = shapely.get_coordinates(footprint)
    if not len(points):
        return radius_95(view.draws[:, :2] - less)
    corners = points[(points @ [[1, 1, -1, -1], [1, -1, 1, -1]]).argmax(axis=0)]
    levels = view.terrain.elevation(corners) if view.terrain else 0
    levels = levels + view.plane[0] + (corners - view.centre[:2]) @ view.plane[1:]
    draws, own_m = view.ground_errors(np.column_stack([corners, levels]))
    return max(math.hypot(radius_95(shared - less), NORMAL_95 * own) for shared, own in zip(draws, own_m, strict=True))


def _details(tagged: View, view: View, epsg: int) -> dict[str, Any]:
    lon, lat = convert(view.centre[:2], epsg, WGS84).tolist()
    details = {
        "cam_lon": round(lon, 8),
        "cam_lat": round(lat, 8),
        "height_m": round(view.height_m, 2),
        "aligned": int(view.tie_error is not None),
        "moved_m": round(math.dist(view.centre[:2], tagged.centre[:2]), 2),
    }
    if view.has_heading:
        details["yaw_deg"] = round((_heading_deg(view) - grid_factors(epsg, lon, lat)[0]) % 360, 1)
        details["turned"] = round(abs((_heading_deg(view) - _heading_deg(tagged) + 180) % 360 - 180), 1)
    return details


def _heading_deg(view: View) -> float:
    """The sensor's x axis stays level whatever the pitch, so it gives the heading even straight down."""
    return math.degrees(math.atan2(-view.rotation[1, 0], view.rotation[0, 0]))
