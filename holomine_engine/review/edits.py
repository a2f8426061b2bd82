"""The decisions that need geometry: adding a missed object, merging two contacts and splitting one."""

from pathlib import Path

import numpy as np
import shapely

from ..detection.boxes import Boxes
from ..detection.sightings import crops_of
from ..errors import InputError
from ..files.shape_blobs import point_blob, point_of
from ..results import Result
from ..survey.browse import merge_reach_m
from ..survey.by_hand import notice_moves
from ..survey.journal import Row, Step, step, writing
from ..survey.lookalikes import lookalike_groups
from ..survey.regroup import regrouped
from ..survey.schema import STATUSES, crop_side_px, epsg_of, open_survey, status_of
from ..survey.sources import anchors_of, on_ground, open_source
from ..survey.store import read_survey
from ..survey.tables import FIELDS, place_fields
from ..work.progress import Progress, count
from .windows import window_round

DEFAULT_BOX_PX = 32
_VERDICTS = ("found", "change", "old_status")  # Words that other jobs read. Any other texts are joined in a merge.


def _with_shape(row: Row) -> Row:
    point = point_of(row["geom"])
    return {**row, "geometry": point and shapely.Point(point)}


def _as_stored(row: Row, epsg: int) -> Row:
    stored = dict(row)
    point = stored.pop("geometry", None)
    return {**stored, "geom": point_blob(point.x, point.y, epsg) if point else None}


def _fused(made: Step, members: list[tuple[Row, Row]]) -> Row:
    epsg = epsg_of(made.database)
    members = [(_with_shape(seen), _with_shape(parent)) for seen, parent in members]
    notice_moves([parent for _, parent in members], epsg)
    return _as_stored(regrouped(members, epsg), epsg)


def _usual_length_px(made: Step, kind: str, gsd_cm: float | None) -> float:
    """How long the survey's other boxes, of this class if it has any, would be at this scale."""
    query = "SELECT max(w_px, h_px), gsd_cm FROM sightings WHERE class = coalesce(?, class) LIMIT 1000"
    rows = made.database.execute(query, (kind,)).fetchall() or made.database.execute(query, (None,))
    lengths = [length * (own / gsd_cm if own and gsd_cm else 1) for length, own in rows if length]
    return float(np.median(lengths)) if lengths else DEFAULT_BOX_PX


def _error_m(made: Step, source: str) -> float | None:
    """The source's own position error or, where it records none, the largest of its contacts'."""
    for query in (
        "SELECT max(error_m) FROM coverage WHERE source = ?",
        "SELECT max(error_m) FROM contacts JOIN sightings USING (contact_id) WHERE source = ?",
        "SELECT max(error_m) FROM contacts WHERE ? NOTNULL",
    ):
        if error_m := made.database.execute(query, (source,)).fetchone()[0]:
            return float(error_m)
    return None


def add_contact(
    *,
    survey: Path,
    source: str,
    x: float,
    y: float,
    width: float | None,
    height: float | None,
    class_name: str,
    who: str,
    folder: Path | None,
    progress: Progress,
) -> Result:
    with open_survey(survey) as (database, run):
        listed = database.execute("SELECT * FROM coverage WHERE source = ?", (source,)).fetchone()
        anchors, epsg = anchors_of(database, source), epsg_of(database)
    if not listed:
        raise InputError(f"{survey.name} lists no image called {source}.")
    picture = open_source(survey, run, source, folder)
    if x > picture.size[0] or y > picture.size[1]:
        raise InputError(f"The pixel {x:g}, {y:g} is outside {source}, which is {picture.size[0]} x {picture.size[1]}.")
    (position,), (size_m,) = on_ground(anchors, np.array([(x, y)]))
    gsd_cm = round(100 * float(size_m), 3) if size_m > 0 else listed["gsd_cm"]

    with step(survey, who) as made:
        usual = _usual_length_px(made, class_name, gsd_cm)
        size = np.array([width or usual, height or usual], float).round(2)
        window = window_round(picture, x, y, crop_side_px(*size) + 2)
        corners = np.array([[x, y, x, y]]) + np.r_[-size, size] / 2 - window[:2] * 2
        (crop,) = crops_of(picture.read(*window), Boxes(corners, np.ones(1), np.zeros(1, int)))
        identity = made.new_identity()
        place = place_fields(position, _error_m(made, source), epsg) if np.isfinite(position).all() else {}
        contact = {**identity, **place, "class": class_name, "views": 1, "chances": 1, "status": "confirmed"}
        made.insert("contacts", _as_stored(contact, epsg))
        box = {"source": source, "x_px": round(x, 2), "y_px": round(y, 2), "w_px": size[0], "h_px": size[1]}
        seen = {**box, "class": class_name, "contact_id": identity["contact_id"], "gsd_cm": gsd_cm}
        # Past every crop's id, in case a person deleted sightings and left their crops.
        fid = made.database.execute(
            "SELECT coalesce(max(fid), 0) + 1 FROM (SELECT fid FROM crops UNION ALL SELECT fid FROM sightings)"
        ).fetchone()[0]
        made.insert("sightings", _as_stored({**seen, "fid": fid, "geometry": place.get("geometry")}, epsg))
        made.insert("crops", {"fid": fid, "jpeg": crop})
        made.record("add", identity["contact_id"])
    warnings = (
        [] if place else [f"The ground at that pixel of {source} is not known, so the contact is not on the map."]
    )
    return Result([f"Added {identity['contact_id']}, confirmed."], warnings)


def merge_contacts(*, survey: Path, contact: str, other: str, who: str, progress: Progress) -> Result:
    if contact == other:
        raise InputError("A contact cannot be merged with itself.")
    with step(survey, who) as made:
        pair = [made.contact(contact), made.contact(other)]
        keep, drop = sorted(pair, key=lambda row: (STATUSES.index(status_of(row["status"])), row.get("found") != "yes"))
        here, there = (_with_shape(row)["geometry"] for row in pair)
        if here and there and (apart_m := here.distance(there)) > merge_reach_m(*pair):
            raise InputError(
                f"{contact} and {other} are {apart_m:.1f} m apart, more than their errors allow. "
                "Merging them would take one off the map."
            )
        # A contact that a person drew on the map has no sighting, and stands in for one.
        members = [(seen, row) for row in (keep, drop) for seen in made.sightings(row["contact_id"]) or [row]]
        made.record("absorbed", drop["contact_id"], keep["contact_id"])
        for seen in made.sightings(drop["contact_id"]):
            made.update("sightings", seen, {"contact_id": keep["contact_id"]})
        values = {name: drop[name] for name in keep if keep[name] is None} | _fused(made, members)
        for name in (name for name in keep if name == "note" or name not in (*FIELDS["contacts"], *_VERDICTS)):
            if isinstance(keep[name], str) and drop[name]:
                values[name] = "; ".join(dict.fromkeys((keep[name], str(drop[name]))))
        made.update("contacts", keep, values)
        made.delete("contacts", drop)
        made.record("merge", keep["contact_id"], drop["contact_id"])
    return Result([f"Merged {drop['contact_id']} into {keep['contact_id']}."])


def split_contact(*, survey: Path, contact: str, sightings: list[int], who: str, progress: Progress) -> Result:
    with step(survey, who) as made:
        parent, own = made.contact(contact), made.sightings(contact)
        leaving, staying = ([seen for seen in own if (seen["fid"] in sightings) is side] for side in (True, False))
        if len(leaving) < len(set(sightings)) or not leaving or not staying:
            listed = ", ".join(str(seen["fid"]) for seen in own)
            raise InputError(f"Choose some, but not all, of the sightings of {contact}: {listed}.")
        identity = made.new_identity()
        new = {**identity, "class": leaving[0]["class"], "status": "unreviewed", "lookalike": parent["lookalike"]}
        made.insert("contacts", new | _fused(made, [(seen, parent) for seen in leaving]))
        made.update("contacts", parent, _fused(made, [(seen, parent) for seen in staying]))
        for seen in leaving:
            made.update("sightings", seen, {"contact_id": identity["contact_id"]})
        made.record("split", identity["contact_id"], contact)
        made.record("split", contact, identity["contact_id"])
    return Result([f"Split {identity['contact_id']} from {contact}."])


def group_contacts(*, survey: Path, progress: Progress) -> Result:
    stored = read_survey(survey).stored
    groups = lookalike_groups(stored.contacts.rows, stored.sightings.rows)
    with writing(survey) as (database, _):
        fids = [row["fid"] for row in stored.contacts.rows]
        database.executemany("UPDATE contacts SET lookalike = ? WHERE fid = ?", zip(groups, fids, strict=True))
    return Result([f"Sorted the contacts into {count(len(set(groups) - {None}), 'look-alike group')}."])
