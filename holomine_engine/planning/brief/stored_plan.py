"""A plan as its file holds it, with any edits that a person has made there."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ...errors import InputError
from ...files.layer_paths import layer_path
from ...files.layers import Layer, layer_names, read_layer
from ...geometry.geodesy import WGS84, convert, convert_bending
from ...grids.cells import DISTRICT_FIELD
from ...grids.status import WORK_FIELD, Work
from ...language import tr


@dataclass(frozen=True)
class PlanLayer:
    """One layer of the plan. Plans of format 1 lack some layers and fields, which are then empty."""

    fields: Layer
    shapes: np.ndarray  # In the plan's local system. None where a row has none.

    def numbers(self, name: str) -> np.ndarray:
        """A field, with NaN where it is blank."""
        return self.fields.numbers(name) if name in self.fields.columns else np.full(len(self.shapes), np.nan)

    def texts(self, name: str) -> list[str | None]:
        """A field, with None where it is blank."""
        return self.fields.texts(name) if name in self.fields.columns else [None] * len(self.shapes)


@dataclass(frozen=True)
class StoredPlan:
    """The layers that a brief tells of."""

    clusters: PlanLayer
    left_out: PlanLayer
    hazards: PlanLayer
    districts: PlanLayer
    crs: str  # Equal-area, in metres, centred near the plan.
    record: dict[str, Any]

    @property
    def is_clearance(self) -> np.ndarray:
        """For each cluster. The others are for survey."""
        return np.array([work == Work.CLEARANCE for work in self.clusters.texts(WORK_FIELD)], bool)

    @property
    def cell_m(self) -> float:
        """The side of a cell."""
        return 1000 * float(np.sqrt(np.nanmedian(self.clusters.numbers("area_km2") / self.clusters.numbers("cells"))))

    @property
    def is_edited(self) -> bool:
        """Whether clusters were added or deleted, so that they no longer add up to the districts' figures."""
        planned_km2 = np.nansum([self.districts.numbers(name) for name in ("survey_km2", "clear_km2")])
        return bool(planned_km2) and not np.isclose(self.clusters.numbers("area_km2").sum(), planned_km2, rtol=1e-7)

    @property
    def has_districts(self) -> bool:
        """Whether any land lies in a named one."""
        return any(self.districts.texts(DISTRICT_FIELD))


def read_plan(path: Path) -> StoredPlan:
    """From the GeoPackage that plan-clearance wrote."""
    present = layer_names(path)
    layers = {
        name: read_layer(Path(layer_path(path, name))) if name in present else Layer(path.name, name, {})
        for name in ("clusters", "left_out", "hazards", "districts")
    }
    clusters = layers["clusters"]
    if clusters.record.get("job") != "plan-clearance" or not len(clusters):
        raise InputError(
            tr(
                "{file} holds no clusters from plan-clearance. In QGIS, save any edits and remove any filter.",
                file=path.name,
            )
        )
    shapes, own_crs = clusters.shapes()
    if (empty := shapely.is_missing(shapes)).any():
        raise InputError(
            tr("{where}: this cluster has no shape. Draw it or delete it.", where=clusters.row(int(empty.argmax())))
        )
    lon, lat = convert(shapely.total_bounds(shapes).reshape(2, 2).mean(axis=0), own_crs, WGS84)
    crs = f"+proj=laea +lon_0={round(lon)} +lat_0={round(lat)} +datum=WGS84 +units=m"
    placed = {
        name: PlanLayer(layer, convert_bending(*layer.shapes(), crs) if len(layer) else np.empty(0, object))
        for name, layer in layers.items()
    }
    return StoredPlan(**placed, crs=crs, record=clusters.record)
