"""A contact made from sightings that a person, not the fusion, says are one object."""

import numpy as np
import shapely

from .tables import Row, place_fields


def regrouped(members: list[tuple[Row, Row]], epsg: int) -> Row:
    """The new contact's measured fields, from its sightings and the contact that each belonged to."""
    scores = [seen["score"] for seen, _ in members if seen["score"] is not None]
    chances = max(len(members), *(parent["chances"] or 0 for _, parent in members))
    row: Row = {"score": max(scores, default=None), "views": len(members), "chances": chances}
    # Where a person has placed a contact, that stands for its sightings' own places.
    members = [(parent if parent.get("by_hand") else seen, parent) for seen, parent in members]
    row["by_hand"] = max(parent.get("by_hand") or 0 for _, parent in members) or None
    placed = [(seen, parent) for seen, parent in members if seen.get("geometry") and parent.get("geometry")]
    if not placed:
        return row | dict.fromkeys(("lon", "lat", "mgrs", "geometry", "error_m"))
    points, centres = (shapely.get_coordinates([pair[which]["geometry"] for pair in placed]) for which in (0, 1))
    errors_m = np.array([parent["error_m"] or np.nan for _, parent in placed])
    position = np.average(points, axis=0, weights=np.nan_to_num(errors_m, nan=np.inf) ** -2 + 1e-9)
    # The circle holds the tightest of the old ones, and every sighting in case the person is wrong.
    holding_m = np.fmin.reduce(errors_m + np.hypot(*(centres - position).T))
    error_m = float(np.maximum(holding_m, np.hypot(*(points - position).T).max()))
    return row | place_fields(position, error_m if np.isfinite(error_m) else None, epsg)
