"""The ground that a photo shows well enough, and its row in the coverage layer."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from ..detection.fusion import radius_95
from ..geometry.geodesy import WGS84, convert, grid_factors
from ..survey.records import Coverage, Status
from .folder import Photo
from .priors import Prior
from .target import Target
from .view import View

ROWS, COLUMNS = 12, 16


@dataclass(frozen=True)
class Mesh:
    """A grid over a photo, laid on the ground."""

    pixels: np.ndarray  # (ROWS + 1, COLUMNS + 1, 2)
    ground: np.ndarray
    pixel_m: np.ndarray  # For each cell, at its coarsest corner.
    centre_m: float

    def outline(self, cells: np.ndarray) -> shapely.Geometry:
        quads = np.stack(
            [self.ground[:-1, :-1], self.ground[:-1, 1:], self.ground[1:, 1:], self.ground[1:, :-1]], axis=2
        )
        if cells.all():
            rim = np.vstack([self.ground[0], self.ground[:, -1], self.ground[-1, ::-1], self.ground[::-1, 0]])
            return shapely.make_valid(shapely.Polygon(rim)).simplify(0.002)
        return shapely.union_all(shapely.make_valid(shapely.polygons(quads[cells]))).simplify(0.002)


def mesh_of(view: View | None) -> Mesh | None:
    if not view or not view.has_height:
        return None
    width, height = view.camera.size
    pixels = np.stack(np.meshgrid(np.linspace(0, width, COLUMNS + 1), np.linspace(0, height, ROWS + 1)), axis=-1)
    ground = view.to_ground(pixels)[:, :2].reshape(pixels.shape)
    sizes = view.pixel_m(pixels).reshape(pixels.shape[:2])
    cells = np.maximum.reduce([sizes[:-1, :-1], sizes[:-1, 1:], sizes[1:, :-1], sizes[1:, 1:]])
    return Mesh(pixels, ground, cells, float(sizes[ROWS // 2, COLUMNS // 2]))


def describe(
    photo: Photo,
    prior: Prior | None,
    view: View | None,
    epsg: int,
    usable: np.ndarray,
    fault: str | None,
    target: Target,
    gsd_cm: float | None,
) -> Coverage:
    """`usable` marks the grid's cells that hold detail. `fault` is why the picture is poor, if it is."""
    faults = [fault] if fault else []
    mesh = mesh_of(view)
    if not (prior and view and mesh):
        if view:
            cause = (
                "No height above ground: its contacts are placed at the camera. "
                "Give a flight height or a terrain model."
            )
        elif photo.tags.lon_lat:
            cause = "Its GPS position is thousands of kilometres from the other photos. Run it in a survey of its own."
        else:
            cause = "No GPS position."
        if gsd_cm and gsd_cm / 100 > target.coarsest_m:
            faults.append(target.too_coarse(gsd_cm / 100))
        return Coverage(photo.source, Status.NO_POSITION, " ".join([cause, *faults]), gsd_cm)

    remarks, details = list(photo.tags.remarks), _details(prior, view, epsg)
    if details.get("turned", 0) > 25 and photo.tags.attitude.yaw_error_deg:
        remarks.append(
            f"Its yaw tag was {details['turned']:.0f} degrees off, and was corrected from overlapping photos."
        )
    shown, fine = np.isfinite(mesh.pixel_m), mesh.pixel_m <= target.coarsest_m
    status, cells = Status.IMAGED, fine & usable
    if not fine.any():
        status, cells = Status.TOO_COARSE, shown
        nearest = mesh.centre_m if target.coarsest_m < mesh.centre_m < math.inf else float(mesh.pixel_m.min())
        faults.insert(0, target.too_coarse(nearest) if shown.any() else "The camera does not point at the ground.")
    elif fault or not cells.any():
        status, cells, faults = Status.POOR_IMAGE, shown, faults or ["Badly exposed where it is fine enough."]
    elif not cells.all():
        remarks.append(
            f"{1 - cells.mean():.0%} of it is too coarse, black or burnt out, and is left out of its footprint."
        )

    footprint, anchors = mesh.outline(cells), None
    if view.has_heading:
        anchors = np.dstack([mesh.pixels, mesh.ground])[::2, ::2].reshape(-1, 4)
        anchors = anchors[np.isfinite(anchors).all(axis=1)]
    else:
        remarks.append("No heading: its contacts are placed at the camera.")
        # Whichever way it faced, it shows the circle that fits inside its footprint.
        below = shapely.Point(view.centre[:2])
        footprint = below.buffer(below.distance(footprint.boundary)) if footprint.contains(below) else shapely.Polygon()
        if footprint.is_empty and status is Status.IMAGED:
            status = Status.NO_POSITION
    gsd_cm = 100 * mesh.centre_m if math.isfinite(mesh.centre_m) else None
    return Coverage(
        photo.source,
        status,
        " ".join(faults + remarks),
        gsd_cm,
        None if footprint.is_empty else footprint,
        details,
        anchors,
        _error_m(view, mesh, cells) if view.has_heading and cells.any() else None,
    )


def _error_m(view: View, mesh: Mesh, cells: np.ndarray) -> float:
    """The largest position error in the marked cells, which is at one of their outermost corners."""
    corners = mesh.pixels[:-1, :-1][cells][:, None] + mesh.pixels[:2, :2].reshape(-1, 2)
    points = corners.reshape(-1, 2)
    outermost = points[(points @ [[1, 1, -1, -1], [1, -1, 1, -1]]).argmax(axis=0)]
    fixes = view.fixes(outermost, np.full(4, np.inf), np.random.default_rng(0))
    return max(radius_95(fix.draws) + fix.slack_m for fix in fixes)


def _details(prior: Prior, view: View, epsg: int) -> dict[str, float]:
    lon, lat = convert(view.centre[:2], epsg, WGS84).tolist()
    details = {
        "cam_lon": round(lon, 8),
        "cam_lat": round(lat, 8),
        "height_m": round(view.height_m, 2),
        "aligned": int(view.tie_error is not None),
        "moved_m": round(float(np.hypot(*(view.centre - prior.view.centre)[:2])), 2),
    }
    if view.has_heading:
        # The sensor's x axis stays level whatever the pitch, so it gives the heading even straight down.
        now, tagged = (
            math.degrees(math.atan2(-pose.rotation[1, 0], pose.rotation[0, 0])) for pose in (view, prior.view)
        )
        details["yaw_deg"] = round((now - grid_factors(epsg, lon, lat)[0]) % 360, 1)
        details["turned"] = round(abs((now - tagged + 180) % 360 - 180), 1)
    return details
