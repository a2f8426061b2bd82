"""The proposed hazardous areas, with the evidence that lies in each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import InputError
from ..files.areas import Area, polygons_in
from ..files.layer_paths import layer_path, split_layer_path
from ..files.layers import read_layer, record_of_layers
from ..geometry.geodesy import WGS84, convert, convert_shape, ground_area_m2
from ..grids.status import OPEN_HAZARDS, LandStatus
from ..grids.status_words import status_meant
from ..language import tr
from ..results.report import AreaRow, CornerRow
from ..survey.places import degree_fields
from ..survey.records import Contact

MAX_DISTANCE_M = 10_000  # From the survey.
_ID_FIELDS = ("task_id", "area_id", "id", "name")


@dataclass(frozen=True)
class ProposedArea:
    """A polygon of the user's layer, in the survey's zone, and what the analyst has called it."""

    area_id: str
    shape: shapely.MultiPolygon
    status: LandStatus | None


def read_areas(path: Path, epsg: int, surveyed: shapely.Geometry) -> list[ProposedArea]:
    """Each polygon of a layer, or of a file from draft-hazard-areas. `surveyed` is the survey's ground."""
    file, name = split_layer_path(path)
    if not name and file.suffix.lower() == ".gpkg" and "areas" in record_of_layers(file):
        path = Path(layer_path(file, "areas"))
    layer = read_layer(path)
    if epsg == WGS84:
        raise InputError(
            tr("Nothing in the survey has a position, so it holds no evidence for {layer}.", layer=layer.name)
        )
    shapes, crs = polygons_in(layer)
    ids = layer.texts(next((layer.named(field) for field in _ID_FIELDS if layer.has(field)), None))
    statuses = layer.texts(layer.named("status") if layer.has("status") else None)
    areas = []
    for index, (area_id, status) in enumerate(zip(ids, statuses, strict=True)):
        shape = Area(layer.name, shapes[index : index + 1], crs).in_crs(epsg)
        if shape.is_empty:
            raise InputError(tr("{where} has no area. Remove or redraw it.", where=layer.row(index)))
        if shape.distance(surveyed) > MAX_DISTANCE_M:
            raise InputError(
                tr(
                    "{where} lies more than {max_distance_km} km from the survey.",
                    where=layer.row(index),
                    max_distance_km=MAX_DISTANCE_M // 1000,
                )
            )
        said = status_meant(status)
        areas.append(ProposedArea(area_id or str(index + 1), shape, said if said in OPEN_HAZARDS else None))
    if len({area.area_id for area in areas}) < len(areas):
        raise InputError(tr("Two areas in {layer} have the same id. Give each its own.", layer=layer.name))
    return areas


def contacts_in(area: ProposedArea, contacts: Sequence[Contact]) -> list[Contact]:
    """Those whose position lies in the area."""
    placed = [contact for contact in contacts if contact.position is not None]
    points = np.reshape([contact.position for contact in placed], (-1, 2))
    return [placed[index] for index in np.flatnonzero(shapely.intersects_xy(area.shape, *points.T))]


def area_row(area: ProposedArea, inside: Sequence[Contact], imaged: shapely.Geometry, epsg: int) -> AreaRow:
    """Ordnance that a person has seen is direct evidence. The analyst's own word goes before it."""
    ordnance = [contact for contact in inside if contact.standing.is_ordnance]
    by_evidence = LandStatus.CONFIRMED if ordnance else LandStatus.SUSPECTED
    area_m2 = ground_area_m2(convert_shape(area.shape, epsg, WGS84))
    return AreaRow(
        area_id=area.area_id,
        proposed=(area.status or by_evidence).text,
        basis="analyst" if area.status else "evidence",
        area_m2=round(area_m2, 1),
        **place_of(area.shape.point_on_surface().coords[0], epsg),
        ordnance=len(ordnance),
        unresolved=sum(contact.standing.is_live and not contact.standing.is_ordnance for contact in inside),
        devices=", ".join(sorted({contact.kind for contact in ordnance if contact.kind})),
        imaged_m2=round(area_m2 * (1 - (area.shape - imaged).area / area.shape.area), 1),
    )


def corner_rows(area: ProposedArea, epsg: int) -> list[CornerRow]:
    """Each ring's corners in order, without the first again."""
    return [
        CornerRow(area_id=area.area_id, part=part, ring=ring_number, corner=corner, **place_of(point, epsg))
        for part, polygon in enumerate(area.shape.geoms, 1)
        for ring_number, ring in enumerate(shapely.get_rings(polygon), 1)
        for corner, point in enumerate(ring.coords[:-1], 1)
    ]


def place_of(point: Sequence[float], epsg: int) -> dict[str, Any]:
    """The fields lon, lat and mgrs."""
    return degree_fields(*convert(point, epsg, WGS84).tolist())
