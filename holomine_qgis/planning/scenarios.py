"""A planner's choices, and those that are kept in the project under a name."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from qgis import core

_SCOPE = "holomine"
_KEY = "plan_scenarios"


@dataclass(frozen=True)
class Scenario:
    """As the engine's explore-plans job takes it. Shapes are WKT, in the risk map's system."""

    terms: dict[str, Any]  # By the names of plan-clearance's parameters.
    required: str | None = None
    excluded: str | None = None

    def marked(self, cells: str, as_required: bool) -> "Scenario":
        """With these cells required, or excluded. Cells that all were so already lose the mark."""
        land = core.QgsGeometry.fromWkt(cells)
        own, other = (self.required, self.excluded) if as_required else (self.excluded, self.required)
        if own and not _without(cells, core.QgsGeometry.fromWkt(own)):
            own = _without(own, land)
        else:
            own = (core.QgsGeometry.fromWkt(own).combine(land) if own else land).asWkt()
        other = _without(other, land)
        return (
            replace(self, required=own, excluded=other) if as_required else replace(self, required=other, excluded=own)
        )


def _without(wkt: str | None, land: core.QgsGeometry) -> str | None:
    left = core.QgsGeometry.fromWkt(wkt).difference(land) if wkt else None
    return str(left.asWkt()) if left and left.area() > 0 else None


def _stored() -> dict[str, dict[str, Any]]:
    return dict(json.loads(core.QgsProject.instance().readEntry(_SCOPE, _KEY, "{}")[0]))


def kept_scenarios(layer_id: str) -> dict[str, Scenario]:
    """Those of one risk layer, by name."""
    return {name: Scenario(**values) for name, values in _stored().get(layer_id, {}).items()}


def keep_scenarios(layer_id: str, scenarios: dict[str, Scenario]) -> None:
    """They are saved when the project is."""
    stored = _stored() | {layer_id: {name: asdict(scenario) for name, scenario in scenarios.items()}}
    core.QgsProject.instance().writeEntry(_SCOPE, _KEY, json.dumps(stored))
