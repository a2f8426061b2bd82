"""What people do to contacts with QGIS's own tools: drawing, copying and moving them."""

import numpy as np
import shapely

from ..geometry.geodesy import WGS84, convert_shape
from .schema import id_for
from .tables import Row, position_fields

PLACE_FIELDS = ("geometry", "lon", "lat", "mgrs", "error_m", "by_hand")
SAME_DEGREES = 5e-7  # About 5 cm.


def give_ids(contacts: list[Row], prefix: str) -> None:
    """A drawn contact has no id, and a copied one has its original's."""
    seen = set()
    for row in sorted(contacts, key=lambda row: row["fid"]):
        if not row["contact_id"] or row["contact_id"] in seen:
            row["contact_id"] = id_for(prefix, row["fid"])
        seen.add(row["contact_id"])


def notice_moves(contacts: list[Row], epsg: int) -> None:
    """A contact whose point is not at its lon and lat was placed by a person. Those fields follow the point."""
    placed = [row for row in contacts if row["geometry"]]
    points = convert_shape(np.array([row["geometry"] for row in placed], object), epsg, WGS84)
    for row, (lon, lat) in zip(placed, shapely.get_coordinates(points).tolist(), strict=True):
        if row["lon"] is None or row["lat"] is None or abs(row["lon"] - lon) + abs(row["lat"] - lat) > SAME_DEGREES:
            row |= {**position_fields(lon, lat), "by_hand": 1}
