"""What a pack holds, as tables in degrees. Each kind of file is written from these."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import shapely

from .. import __version__
from ..errors import InputError
from ..files.layers import read_layer
from ..geometry.geodesy import WGS84, convert_shape, ground_area_m2
from ..survey.tables import REAL, TEXT, WHOLE, Row, Table, position_fields
from ..work.progress import count
from . import ground
from .inputs import Inputs, ids_of, is_name
from .names import cleaned, plain, unique
from .outline import MAX_POINTS, POINT_FIELDS, benchmark_row, leg_fields

DRAFT = "DRAFT"
NOT_KNOWN_SAFE = "Unmarked ground is not known to be safe."
UNSTATED_ERROR_M = 10.0  # For a point that does not say: a hand-held GPS unit under trees.
MAX_BENCHMARK_M = 2000  # A control point farther off than this is of no use for measuring from.
# The columns that field teams fill in.
RESULT_FIELDS = {
    "found": TEXT, "device": TEXT, "condition": TEXT, "depth_cm": REAL, "date": TEXT, "team": TEXT, "remarks": TEXT,
}  # fmt: skip
_PLACE = {"lon": REAL, "lat": REAL, "mgrs": TEXT}
_CONTACT = {
    "contact_id": TEXT, "status": TEXT, "class": TEXT, "score": REAL, **_PLACE, "error_m": REAL, "standoff_m": REAL,
    "area_id": TEXT, "control": TEXT, "bearing": REAL, "distance_m": REAL, "note": TEXT, "picture": TEXT,
}  # fmt: skip
_AREA = {"area_id": TEXT, "reason": TEXT, "area_m2": REAL, "contacts": WHOLE}
SHAPES = {
    "control_points": "Point", "contacts": "Point", "turning_points": "Point", "error_circles": "MultiPolygon",
    "stand_off": "MultiPolygon", "areas": "MultiPolygon", "blocks": "MultiPolygon", "routes": "MultiPolygon",
    "coverage": "MultiPolygon", "community": "MultiPolygon",
}  # fmt: skip


@dataclass(frozen=True)
class Pack:
    title: str
    date: str
    approval: str  # DRAFT, or who approved it and when.
    about: list[str]
    tables: dict[str, Table]  # Those of SHAPES, and `not_on_map`.
    pictures: dict[str, bytes]  # By the path that a contact's `picture` gives.
    warnings: list[str]


def read_control_points(path: Path | None) -> list[Row]:
    if not path:
        return []
    layer = read_layer(path, as_written=is_name)
    shapes, crs = layer.shapes()
    if not len(shapes) or (shapely.get_num_coordinates(shapes) != 1).any():
        raise InputError(f"Every feature of {layer.name} must be one point, with both coordinates.")
    places = shapely.get_coordinates(convert_shape(shapes, crs, WGS84))
    if not (abs(places) <= (180, 90)).all():
        raise InputError(f"A point of {layer.name} is not on the Earth. Check its coordinates.")
    names = unique(ids_of(layer, ("name|nombre|назва", "point", "id"), "CP", len(shapes)))
    return [
        {"name": name, **position_fields(*place), "geometry": shapely.Point(place)}
        for name, place in zip(names, places.tolist(), strict=True)
    ]


def places_of(rows: list[Row]) -> np.ndarray:
    return np.array([(row["lon"], row["lat"]) for row in rows]).reshape(-1, 2)


def shapes_of(rows: list[Row]) -> np.ndarray:
    return np.array([row["geometry"] for row in rows], object)


def _with_own_columns(fields: dict[str, str], rows: list[Row], types: dict[str, str], used: tuple[str, ...]) -> Table:
    """Add the users' columns, but for those that were `used`. One that has a name of ours is renamed."""
    own = list(dict.fromkeys(name for row in rows for name in row["own"] if name not in used))
    reserved = [*fields, *RESULT_FIELDS, "approval", "fid", "geom", "geometry"]
    names = dict(zip(own, unique(own, taken=reserved), strict=True))
    for row in rows:
        for name, value in row.pop("own").items():
            if name in names and value is not None:
                row[names[name]] = str(value) if types[name] == TEXT else value
    return Table(fields | {names[name]: types[name] for name in own}, rows)


def _number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and value >= 0 else None


def _contacts(inputs: Inputs, stand_off_m: float, controls: list[Row]) -> tuple[list[Row], dict[str, bytes]]:
    ids = unique(row["id"] for row in inputs.contacts)
    files = unique(plain(name).replace(" ", "-")[:40] or "contact" for name in ids)
    rows, pictures = [], {}
    for given, name, file in zip(inputs.contacts, ids, files, strict=True):
        own, point = given["own"], given["geometry"]
        row = {key: own.get(key) and str(own[key]) for key in ("status", "class", "note")}
        row |= {"contact_id": name, "score": _number(own.get("score")), **position_fields(point.x, point.y)}
        row |= {"error_m": _number(own.get("error_m")) or UNSTATED_ERROR_M, "standoff_m": stand_off_m}
        if given["jpeg"]:
            row["picture"] = f"pictures/{file}.jpg"
            pictures[row["picture"]] = given["jpeg"]
        rows.append(row | {"own": own, "geometry": point})
    if controls and rows:
        near = ground.nearest(places_of(rows), places_of(controls))
        for row, index, *leg in zip(rows, near, *ground.legs(places_of(controls)[near], places_of(rows)), strict=True):
            row |= {"control": controls[index]["name"], **leg_fields(*leg)}
    return rows, pictures


def _areas(inputs: Inputs, contacts: list[Row], controls: list[Row]) -> tuple[list[Row], list[Row]]:
    """The areas and their boundary points. Each contact is given the smallest area that holds it."""
    rows, points = list[Row](), list[Row]()
    index = shapely.STRtree(shapes_of(contacts))
    for given, name in zip(inputs.areas, unique(row["id"] for row in inputs.areas), strict=True):
        shape, own, boundary = given["geometry"], given["own"], [row | {"area_id": name} for row in given["points"]]
        inside = index.query(shape, "intersects")
        reason = own.get("reason") or (
            "objects_seen"
            if len(inside) or own.get("confirmed")
            else "predicted_risk"
            if given["is_plan"]
            else "marked"
        )
        area_m2 = round(ground_area_m2(shape), 1)
        row: Row = {"area_id": name, "reason": str(reason), "area_m2": area_m2, "contacts": len(inside)}
        rows.append(row | {"own": own, "geometry": shape, "inside": inside})
        if controls:
            control = controls[ground.nearest(places_of(boundary[:1]), places_of(controls))[0]]
            benchmark = benchmark_row(name, places_of([control])[0], boundary[0], control["name"])
            points += [benchmark] * (benchmark["distance_m"] <= MAX_BENCHMARK_M)
        points += boundary
    if len(points) > MAX_POINTS:
        raise InputError(f"The areas have {len(points):,} boundary points, and a pack at most {MAX_POINTS:,}.")
    for row in sorted(rows, key=lambda row: -row["area_m2"]):
        for place in row.pop("inside"):
            contacts[place]["area_id"] = row["area_id"]
    return rows, points


def _check_control_points(controls: list[Row], stand_off: list[Row], areas: list[Row]) -> list[str]:
    """Teams walk to a control point, so one beside a contact is refused."""
    points = shapely.STRtree(shapes_of(controls))
    for circle, control in points.query(shapes_of(stand_off), "intersects").T:
        raise InputError(
            f"The control point {controls[control]['name']} lies within the stand-off of the contact "
            f"{stand_off[circle]['contact_id']}. Move it."
        )
    return [
        f"The control point {controls[control]['name']} lies inside the area {areas[area]['area_id']}."
        for area, control in points.query(shapes_of(areas), "intersects").T
    ]


def _for_the_public(areas: list[Row], blocks: list[Row]) -> list[Row]:
    """The marked ground, in shapes from which no contact's position can be worked out."""
    rows = [
        {"name": row["area_id"], "reason": row["reason"]}
        | {
            "geometry": ground.coarsened(row["geometry"])
            if row["contacts"] or row.get("confirmed")
            else row["geometry"]
        }
        for row in areas
    ]
    return rows + [{"name": row["block_id"], "reason": "objects_seen", "geometry": row["geometry"]} for row in blocks]


def assemble(inputs: Inputs, controls: list[Row], stand_off_m: float, title: str, approved_by: str | None) -> Pack:
    contacts, pictures = _contacts(inputs, stand_off_m, controls)
    areas, points = _areas(inputs, contacts, controls)
    if not (contacts or areas or inputs.coverage or inputs.routes or inputs.not_on_map):
        raise InputError("The layers hold nothing to put in a pack.")
    centres, errors_m = places_of(contacts), np.array([row["error_m"] for row in contacts])

    def circles(radii_m: np.ndarray) -> list[Row]:
        return [
            {
                "contact_id": row["contact_id"],
                "status": row["status"],
                "radius_m": round(radius_m, 2),
                "geometry": shape,
            }
            for row, radius_m, shape in zip(contacts, radii_m.tolist(), ground.circles(centres, radii_m), strict=True)
        ]

    stand_off, error_circles, loose = circles(errors_m + stand_off_m), circles(errors_m), np.ones(len(contacts), bool)
    loose[shapely.STRtree(shapes_of(error_circles)).query(shapes_of(areas), "covers")[1]] = False
    squares = ground.blocks(centres[loose], errors_m[loose] + stand_off_m)
    blocks = [{"block_id": f"B-{number}", "geometry": shape} for number, shape in enumerate(squares, 1)]
    warnings = inputs.warnings + _check_control_points(controls, stand_off, areas)
    if inputs.not_on_map:
        listed = ", ".join(row["id"] for row in inputs.not_on_map[:10])
        warnings.insert(
            0, f"NOT ON THE MAP: {count(len(inputs.not_on_map), 'feature')} ({listed}). The spreadsheet lists them."
        )
    if unstated := sum(not _number(row["own"].get("error_m")) for row in contacts):
        warnings.append(f"{count(unstated, 'contact')} without a position error, taken as {UNSTATED_ERROR_M:g} m.")

    circle_fields = {"contact_id": TEXT, "status": TEXT, "radius_m": REAL}
    used = ("contact_id", "status", "class", "score", "lon", "lat", "mgrs", "error_m", "note")
    tables = {
        "control_points": Table({"name": TEXT, **_PLACE}, controls),
        "contacts": _with_own_columns(_CONTACT, contacts, inputs.types, used),
        "turning_points": Table(POINT_FIELDS, points),
        "error_circles": Table(circle_fields, error_circles),
        "stand_off": Table(circle_fields, stand_off),
        "areas": _with_own_columns(_AREA, areas, inputs.types, ("area_id", "reason", "area_m2", "contacts")),
        "blocks": Table({"block_id": TEXT}, blocks),
        "community": Table({"name": TEXT, "reason": TEXT}, _for_the_public(areas, blocks)),
        "routes": _with_own_columns({}, inputs.routes, inputs.types, ()),
        "coverage": Table({"survey": TEXT, "status": TEXT}, inputs.coverage),
        "not_on_map": Table(dict.fromkeys(("layer", "id", "reason", "details"), TEXT), inputs.not_on_map),
    }
    today = f"{datetime.now(UTC):%Y-%m-%d}"
    approval = f"Approved by {approved_by} on {today}" if approved_by else DRAFT
    stamped = {
        name: Table(table.fields | {"approval": TEXT}, [row | {"approval": approval} for row in table.rows])
        for name, table in tables.items()
    }
    about = [
        f"{approval}." if approved_by else f"{DRAFT}: nobody has approved this pack for use in the field.",
        NOT_KNOWN_SAFE,
        f"{count(len(contacts), 'contact')}, {count(len(areas), 'area')} and {count(len(controls), 'control point')}.",
        "A contact is a hazard, not a destination. Navigate only to control points.",
        f"An object lies within its error circle 19 times in 20. The stand-off is {stand_off_m:g} m beyond that "
        "circle.",
        *(["Routes are land to survey, not safe lanes."] if inputs.routes else []),
        *inputs.about,
        *warnings,
        "Coordinates are WGS 84. Bearings are in degrees from true north, not magnetic.",
        f"Made by HoloMine {__version__} on {today}.",
    ]
    return Pack(cleaned(title), today, approval, about, stamped, pictures, warnings)
