"""Why a cluster is in the plan, and why a cell is or is not, in plain words."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..files.layer_paths import layer_path
from ..files.layers import NO_VALUE, Layer, read_layer
from ..geometry.geodesy import WGS84, convert
from ..grids.cells import CELLS_LAYER
from ..grids.status import OPEN_HAZARDS, LandStatus, Work
from ..language import tr
from .land import Land
from .planner import Plan

_MODEL_FIELDS = ("reason_1", "reason_2", "reason_3", "unlike")


class LeftOut(IntEnum):
    """Why a cell is not in the plan."""

    RELEASED = 0
    IN_PROGRESS = 1
    EXCLUDED = 2
    NO_RISK = 3
    REMNANT = 4
    HAZARD_WAITS = 5
    SUSPECT_WAITS = 6
    NO_SURVEY = 7
    SCATTERED = 8
    LOWER = 9
    HAZARD_EXCLUDED = 10

    @property
    def text(self) -> str:
        """A sentence or two about the land."""
        return _LEFT_OUT[self]


_LEFT_OUT = {
    LeftOut.RELEASED: tr("It is recorded as released, and released land is never planned."),
    LeftOut.IN_PROGRESS: tr("Work there is in progress. It is planned again only if a result opens it."),
    LeftOut.EXCLUDED: tr("The planner excluded it."),
    LeftOut.NO_RISK: tr("Its risk is not known. That is not a low risk."),
    LeftOut.REMNANT: tr("Most of it is released. The rest is not, and is planned only if it is required."),
    LeftOut.HAZARD_WAITS: tr("It holds a confirmed hazard, but the budget for clearance did not reach it."),
    LeftOut.SUSPECT_WAITS: tr("It holds a suspected hazard, but the budget for survey did not reach it."),
    LeftOut.NO_SURVEY: tr("None of the budget is for survey."),
    LeftOut.SCATTERED: tr("Its risk is as high as that of planned land, but other risky land lies closer together."),
    LeftOut.LOWER: tr("Land with a higher risk for its cost would fill the budget. That does not make it safe."),
    LeftOut.HAZARD_EXCLUDED: tr("It holds a recorded hazard, but the planner excluded it."),
}


@dataclass(frozen=True)
class Reasons:
    """For one land, with what its risk model said of each cell, if that can be found."""

    land: Land

    @cached_property
    def _model_cells(self) -> tuple[Layer, np.ndarray]:
        """The layer with the model's reasons, and each cell's row in it or -1. Rows of another run are not used."""
        grid = self.land.grid
        if "reason_1" in grid.layer.columns:
            return grid.layer, np.arange(len(grid.centres))
        rows = np.full(len(grid.centres), -1)
        name = grid.layer.record.get("parameters", {}).get("cells")
        path = grid.file.with_name(name) if name and grid.file else None
        if not path or not path.is_file():
            return Layer("", "", {}), rows
        try:
            layer = read_layer(path.with_name(layer_path(path.name, CELLS_LAYER)))
            lon, lat, risk = (layer.numbers(layer.named(field)) for field in ("lon", "lat", "risk"))
        except InputError:  # A plan needs only the raster.
            return Layer("", "", {}), rows
        cells = grid.cells_at(convert(np.c_[lon, lat], WGS84, grid.crs))
        same = np.flatnonzero((cells >= 0) & np.isclose(self.land.risk[cells], risk))
        rows[cells[same]] = same
        return layer, rows

    def _model_says(self, field: str, cells: np.ndarray) -> np.ndarray:
        layer, rows = self._model_cells
        return np.asarray(np.append(layer.columns.get(field, np.full(len(layer), None)), NO_VALUE)[rows[cells]])

    @cached_property
    def _unknown_risks(self) -> np.ndarray:
        """Those of all unknown land, sorted."""
        risks = self.land.risk[self.land.status == LandStatus.UNKNOWN]
        return np.sort(risks[np.isfinite(risks)])

    def _standing(self, risk: float) -> str:
        """A risk beside those of all unknown land."""
        if math.isnan(risk) or not len(self._unknown_risks):
            return ""
        higher = 1 - self._unknown_risks.searchsorted(risk, "right") / len(self._unknown_risks)
        place = (
            tr("in the top {percent} %", percent=max(math.ceil(100 * higher), 1))
            if higher < 0.5
            else tr("in the lower half")
        )
        if self.land.is_ranking:
            return tr("It ranks {place} of the unknown land.", place=place)
        if risk < 0.01:
            return tr("The chance of mines is under 1 % a cell, which is {place} of the unknown land.", place=place)
        return tr(
            "The chance of mines is about {percent:.0f} % a cell, which is {place} of the unknown land.",
            percent=100 * risk,
            place=place,
        )

    def of_clusters(self, plan: Plan) -> np.ndarray:
        """A short text for each cluster, by rank. None gives a position or a distance."""
        land = self.land
        sizes = np.bincount(plan.ranks[plan.chosen])[1:]
        causes: dict[int, Counter[str]] = defaultdict(Counter)
        for rank, cause in zip(plan.ranks[plan.chosen].tolist(), self._model_says("cause", plan.chosen), strict=True):
            if cause:
                causes[rank - 1][cause] += 1
        confirmed, suspected, required = (
            plan.by_cluster(own).astype(int).tolist()
            for own in (land.status == LandStatus.CONFIRMED, land.status == LandStatus.SUSPECTED, plan.marks.required)
        )
        texts = []
        for index, mean_risk in enumerate((plan.by_cluster(land.risk) / sizes).tolist()):
            lines = [tr("The planner required land in it.")] if required[index] else []
            if confirmed[index]:
                lines.append(tr("Records confirm a hazard here."))
            elif suspected[index]:
                lines.append(tr("A suspected hazard is recorded in {cells:# cell|# cells}.", cells=suspected[index]))
            else:
                lines.append(self._standing(mean_risk))
            if index in causes:
                common = causes[index].most_common(2)
                lines.append(tr("What raises the risk: {common}.", common="; ".join((cause for cause, _ in common))))
            texts.append(" ".join(filter(None, lines)))
        return np.array(texts, object)

    def of_cell(self, plan: Plan, cell: int) -> list[str]:
        """Whether the cell is in the plan and why, and then what is known of it."""
        land = self.land
        status = LandStatus(land.status[cell])
        if rank := int(plan.ranks[cell]):
            work = Work.CLEARANCE if status is LandStatus.CONFIRMED else Work.SURVEY
            own = plan.ranks == rank
            cost = plan.amount(plan.costs[own].sum() + (plan.terms.move_cost or 0))
            lines = [
                tr("In the plan: cluster {rank}, for clearance.", rank=rank)
                if work is Work.CLEARANCE
                else tr("In the plan: cluster {rank}, for survey.", rank=rank),
                tr(
                    "The cluster covers {areas_km2:.4g} km2 and costs {cost}.",
                    areas_km2=land.areas_km2[own].sum(),
                    cost=cost,
                ),
                self.of_clusters(plan)[rank - 1],
            ]
            if not (plan.is_high_risk[cell] or plan.marks.required[cell] or work is Work.CLEARANCE):
                lines.append(tr("By its own risk this cell would not be chosen. It keeps the planned land together."))
        else:
            lines = [tr("Not in the plan."), LeftOut(why_left_out(plan)[cell]).text]
        standing = self._standing(land.risk[cell]) if status is LandStatus.UNKNOWN else ""
        lines.append(
            tr("This cell's land status is '{status}'. {standing}", status=tr(status.text), standing=standing).strip()
        )
        if land.is_weighted:
            lines.append(tr("Each cell's risk is multiplied by its weight."))
        return lines + [text for field in _MODEL_FIELDS if (text := self._model_says(field, np.array([cell]))[0])]


def why_left_out(plan: Plan) -> np.ndarray:
    """For each cell, the LeftOut number that holds if it is not planned."""
    land = plan.land
    causes = {
        LeftOut.RELEASED: land.is_released,
        LeftOut.IN_PROGRESS: land.status == LandStatus.IN_PROGRESS,
        LeftOut.HAZARD_EXCLUDED: plan.marks.excluded & np.isin(land.status, OPEN_HAZARDS),
        LeftOut.EXCLUDED: plan.marks.excluded,
        LeftOut.NO_RISK: np.isnan(land.risk),
        LeftOut.REMNANT: land.is_remnant,
        LeftOut.HAZARD_WAITS: land.status == LandStatus.CONFIRMED,
        LeftOut.SUSPECT_WAITS: land.status == LandStatus.SUSPECTED,
        LeftOut.NO_SURVEY: np.full(len(land.risk), Work.SURVEY not in plan.parts),
        LeftOut.SCATTERED: plan.is_high_risk,
    }
    return np.select(list(causes.values()), list(causes), LeftOut.LOWER)
