"""The ground on the community map: what to keep out of, and what is only to be surveyed.

No shape here lets anyone work out where an object lies.
"""

from typing import Any

import numpy as np
import shapely

from . import ground
from .records import Area, Inputs, Reason
from .stand_offs import Circles
from .tables import TEXT, Row, Table

KEEP_OUT = "keep_out"
TO_SURVEY = "to_survey"


def community_table(inputs: Inputs, reasons: list[str], held: list[int], circles: Circles, drawn: np.ndarray) -> Table:
    """`reasons` and `held` give each area's reason in words and its number of contacts. `drawn` are the stand-offs."""
    rows = [
        _row(area.name, reason, _advice(area), _public_shape(area, contacts))
        for area, reason, contacts in zip(inputs.areas, reasons, held, strict=True)
        if area.reason is not Reason.RELEASED
    ]
    rows += [_row(None, Reason.RECORDED_HAZARD, KEEP_OUT, recorded.shape) for recorded in inputs.recorded_hazards]
    # A contact on land that is only to be surveyed, or near an area's edge, needs a mark of its own.
    closed = np.array([row["geometry"] for row in rows if row["advice"] == KEEP_OUT], object)
    is_unmarked = np.ones(len(drawn), bool)
    is_unmarked[shapely.STRtree(drawn).query(closed, "covers")[1]] = False
    squares = ground.blocks(circles.centres[is_unmarked], ground.DRAWN_SCALE * circles.radii_m[is_unmarked])
    rows += [_row(f"K-{number}", Reason.OBJECTS_SEEN, KEEP_OUT, shape) for number, shape in enumerate(squares, 1)]
    return Table({"name": TEXT, "reason": TEXT, "advice": TEXT}, rows)


def _row(name: str | None, reason: str, advice: str, shape: Any) -> Row:
    return {"name": name, "reason": str(reason), "advice": advice, "geometry": shape}


def _advice(area: Area) -> str:
    """An area that someone drew without saying why may be a minefield."""
    return TO_SURVEY if area.reason is Reason.PREDICTED_RISK else KEEP_OUT


def _public_shape(area: Area, contacts: int) -> Any:
    may_centre_on_an_object = area.is_drafted or (contacts and area.reason is not Reason.PREDICTED_RISK)
    return ground.coarsened(area.shape) if may_centre_on_an_object else area.shape
