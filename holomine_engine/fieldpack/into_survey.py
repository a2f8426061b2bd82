"""Writing field results into a survey. Where a row and its contact disagree, both places stay on the map."""

from collections import defaultdict

import numpy as np
import shapely

from ..errors import InputError
from ..files.database import columns_of
from ..files.shape_blobs import point_blob, point_of
from ..geometry.geodesy import WGS84, convert, legs
from ..survey.journal import Step
from ..survey.schema import epsg_of
from ..survey.tables import REAL, Row, place_fields
from ..work.progress import count
from .records import UNSTATED_ERROR_M
from .tables import RESULT_FIELDS

SLACK_M = 1.0  # An MGRS square.


def _listed_contact(made: Step, name: str) -> Row | None:
    """The contact that has this id, or into which it was merged after the pack was made. Its point is in degrees."""
    query = "SELECT contact_id FROM contacts WHERE contact_id IN (?, upper(?))"
    while not (found := made.database.execute(query, (name, name)).fetchone()):
        merges = "SELECT other_id FROM reviews WHERE action = 'absorbed' AND contact_id = upper(?) ORDER BY fid DESC"
        if not (merged := made.database.execute(merges, (name,)).fetchone()):
            return None
        name = merged[0]
    return _contact(made, found[0])


def _contact(made: Step, contact_id: str) -> Row:
    contact = {key.lower(): value for key, value in made.contact(contact_id).items()}
    point = point_of(contact["geom"])
    return contact | {"point": point and shapely.Point(convert(point, epsg_of(made.database), WGS84))}


def _new_contact(made: Step, row: Row, used: set[str]) -> Row:
    """The contact for a find that the survey does not list. Importing it twice makes one."""
    epsg, lon_lat = epsg_of(made.database), row["geometry"].coords[0]
    query = "SELECT contact_id FROM contacts WHERE views = 0 AND abs(lon - ?) + abs(lat - ?) < 1e-7 AND device IS ?"
    for (contact_id,) in made.database.execute(query, (*lon_lat, row["device"])).fetchall():
        if contact_id not in used:
            return _contact(made, contact_id)
    identity, place = made.new_identity(), place_fields(convert(lon_lat, WGS84, epsg), UNSTATED_ERROR_M, epsg)
    point = place.pop("geometry")
    blob = point_blob(point.x, point.y, epsg)
    made.insert("contacts", {**identity, **place, "geom": blob, "class": row["device"], "views": 0, "chances": 0})
    return _contact(made, identity["contact_id"])


def _lies_elsewhere(row: Row, contact: Row) -> bool:
    """As when a team corrects a position, or a spreadsheet fills in the next id by itself."""
    if not (row["geometry"] and contact["point"]):
        return bool(row["geometry"] and row["found"] == "yes")
    (apart_m,) = legs(*(np.array(point.coords) for point in (row["geometry"], contact["point"])))[1]
    return bool(apart_m > (contact["error_m"] or UNSTATED_ERROR_M) + SLACK_M)


def _record(made: Step, contact: Row, row: Row, reject_not_found: bool) -> None:
    values = {field: row[field] for field in RESULT_FIELDS if row[field] is not None}
    if contact["found"] == "yes":
        values.pop("found", None)  # Finding nothing on a later visit does not undo a find.
    if row["found"] == "yes" or (row["found"] == "no" and reject_not_found and contact["found"] != "yes"):
        values["status"] = "confirmed" if row["found"] == "yes" else "rejected"
    if changes := {field: value for field, value in values.items() if contact[field] != value}:
        made.update("contacts", contact, changes)
        made.record("field", contact["contact_id"])


def update_survey(made: Step, rows: list[Row], reject_not_found: bool, name: str) -> list[str]:
    """Returns warnings. Rows get the id, and if they lack one the position, that the survey has."""
    present = {column.lower() for column in columns_of(made.database, "contacts")}
    for field in (field for field in RESULT_FIELDS if field not in present):
        kind = "REAL" if RESULT_FIELDS[field] == REAL else "TEXT"
        made.database.execute(f"ALTER TABLE contacts ADD COLUMN {field} {kind}")
    odd, used = defaultdict(list), set[str]()
    # A find comes last, so that it stands if two rows are now one contact.
    for row in sorted(rows, key=lambda row: row["found"] == "yes"):
        given = row["id"] or ""
        contact = _listed_contact(made, given) if given else None
        # One of this survey's that is not there was dropped by a later run while it was unreviewed.
        ours = bool(contact) or not given or given.upper().startswith(f"{made.run['id_prefix']}-")
        if contact and _lies_elsewhere(row, contact):
            odd["NOT WHERE THE SURVEY HAS THEM, so left as they were; any find is a new contact"].append(given)
            contact = None
        elif given and not contact:
            odd["NOT IN THE SURVEY"].append(given)
        if not contact and ours and row["found"] == "yes" and row["geometry"]:
            contact = _new_contact(made, row, used)
            row["id"] = contact["contact_id"]
        if contact:
            _record(made, contact, row, reject_not_found)
            used.add(contact["contact_id"])
            row["geometry"] = row["geometry"] or contact["point"]
    if not used and len(odd.get("NOT IN THE SURVEY", ())) == len(rows):
        raise InputError(
            f"None of the filled-in contacts, such as {rows[0]['id']}, is in {name}. Is it the right survey?"
        )
    return [f"{title}: {count(len(ids), 'contact')} ({', '.join(ids[:10])})." for title, ids in odd.items()]
