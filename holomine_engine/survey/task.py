"""The task's ground: its boundary, what all its flights have imaged, and the gaps that are left."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from ..geometry.shapes import polygons_of
from .editor import SurveyEditor
from .file import SurveyFile
from .inspected import place_inspections
from .records import Coverage, Status
from .schema import COLUMNS, Row

MIN_GAP_M2 = 1e-4  # Anything smaller is rounding.
SAME_OUTLINE_M = 0.01


@dataclass(frozen=True)
class TaskGround:
    """Areas in square metres. The last two are None for a survey without a boundary."""

    imaged_m2: float
    task_m2: float | None
    gaps_m2: float | None


def coverage_of(survey: SurveyFile, flight: str | None = None, anchors: bool = False) -> list[Coverage]:
    """Of one flight or of all, with Shapely footprints. With `anchors`, each image's first row holds those."""
    coverage = survey.coverage(flight, shapely.from_wkb)
    seen = set()
    for index, each in enumerate(coverage if anchors else ()):
        if (each.flight, each.source) not in seen and (points := survey.anchors(each.flight, each.source)):
            coverage[index] = replace(each, anchors=np.array(points))
        seen.add((each.flight, each.source))
    return coverage


def gaps_of(survey: SurveyFile) -> list[Any]:
    """The parts of the task that were not imaged, as Shapely shapes."""
    return [row["geometry"] for row in survey.shapes("gaps", shapely.from_wkb)]


def imaged_in(coverage: list[Coverage]) -> Any:
    """All the ground that these images show well enough, as one shape."""
    return shapely.union_all([each.footprint for each in coverage if each.status is Status.IMAGED])


def imaged_by_both(coverage_in: Callable[[str], list[Coverage]], one: str, other: str) -> Any:
    """The ground that two flights both show well enough. `coverage_in` gives a flight's coverage by its name."""
    return imaged_in(coverage_in(one)) & imaged_in(coverage_in(other))


def imaged_ground(survey: SurveyFile) -> Any:
    """All the ground that the survey's flights show well enough, as one shape."""
    flights = survey.imaged_by_flight().items()
    return shapely.union_all([shapely.from_wkb(wkb) or imaged_in(coverage_of(survey, name)) for name, wkb in flights])


def ground_of(survey: SurveyFile) -> TaskGround:
    """The areas as they stand."""
    boundaries = boundary_rows(survey)
    imaged_m2 = imaged_ground(survey).area
    if not boundaries:
        return TaskGround(imaged_m2, None, None)
    return TaskGround(imaged_m2, task_of(boundaries).area, sum(gap.area for gap in gaps_of(survey)))


def task_of(boundaries: list[Row]) -> Any:
    """All the ground within the `boundary_rows`, as one shape."""
    return shapely.union_all([shapely.make_valid(row["geometry"]) for row in boundaries])


def task_in(survey: SurveyFile) -> Any:
    """All the ground within the survey's boundaries, as one shape. None if it has none."""
    return task_of(boundaries) if (boundaries := boundary_rows(survey)) else None


def boundary_rows(survey: SurveyFile) -> list[Row]:
    """Each boundary that was given, with the flight that it came with.

    An older survey holds only its gaps. Those and its imaged ground stand for its boundary.
    """
    if survey.has_layer("survey_boundary") or not survey.has_layer("gaps"):
        return survey.shapes("survey_boundary", shapely.from_wkb)
    whole = polygons_of(shapely.union_all([*gaps_of(survey), imaged_ground(survey)]))
    return [{"flight": survey.flights(removed=True)[0].name, "geometry": whole}]


def with_boundary(rows: list[Row], flight: str, boundary: Any) -> list[Row]:
    """A flight's boundary replaces the one that it had. Another flight's is never replaced: the task is all of them."""
    shape = polygons_of(boundary)
    if any(shapely.equals_exact(row["geometry"], shape, SAME_OUTLINE_M) for row in rows):
        return rows
    earlier = next((row for row in rows if row["flight"] == flight), {"flight": flight})
    return [*(row for row in rows if row is not earlier), earlier | {"geometry": shape}]


def update_ground(survey: SurveyEditor, flights: list[str], boundaries: list[Row]) -> TaskGround:
    """After the coverage of these `flights` has changed, store the task's `boundaries` and work out its gaps."""
    unknown = [name for name, wkb in survey.imaged_by_flight().items() if wkb is None]
    for name in {*flights, *unknown}:
        survey.set_imaged(name, imaged_in(coverage_of(survey, name)))
    imaged = imaged_ground(survey)
    place_inspections(survey, [*flights, *unknown], task_of(boundaries) if boundaries else None)
    if not (boundaries or survey.has_layer("gaps")):
        return TaskGround(imaged.area, None, None)
    task = task_of(boundaries)
    gaps = [gap for gap in polygons_of(task.difference(imaged)).geoms if gap.area > MIN_GAP_M2]
    survey.set_shapes("gaps", _gap_rows(gaps, survey.shapes("gaps", shapely.from_wkb)))
    survey.set_shapes("survey_boundary", boundaries)
    if not boundaries:
        return TaskGround(imaged.area, None, None)
    return TaskGround(imaged.area, task.area, sum(gap.area for gap in gaps))


def own_values(row: Row, layer: str) -> Row:
    """What a person wrote in columns of their own, in a row of `gaps` or `survey_boundary`."""
    standard = {"fid", "geometry", *COLUMNS[layer]}
    return {name: value for name, value in row.items() if name not in standard and value is not None}


def _gap_rows(gaps: list[Any], earlier: list[Row]) -> list[Row]:
    """What a person wrote on a gap passes to what is left of it."""
    rows = [{"area_m2": round(gap.area, 4), "geometry": polygons_of(gap)} for gap in gaps]
    index = shapely.STRtree(gaps)
    for old in earlier:
        own = own_values(old, "gaps")
        for which in index.query(old["geometry"], "intersects") if own else ():
            rows[which] |= own
    return rows
