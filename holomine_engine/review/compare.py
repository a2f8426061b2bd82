"""The compare-surveys job."""

import hashlib
import json
import sqlite3
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from ..errors import InputError
from ..files.database import connect
from ..geometry.geodesy import WGS84
from ..results import LooseResult, Result
from ..survey.old_writing import check_writable, update
from ..survey.records import Status
from ..survey.schema import open_survey, source_folders, status_of
from ..survey.store import Saved, read_survey, write_run
from ..survey.tables import FIELDS, REAL, TEXT, Row, Table, write_table
from ..work.progress import Progress, count
from .pairing import Places, candidates, nearest_first, shared_shift

CHANGE_FIELDS = {"change": TEXT, "reason": TEXT, "old_id": TEXT, "old_status": TEXT, "moved_m": REAL}
UNSTATED_ERROR_M = 3.2  # For a contact that a person drew: a hand-held GPS unit's.
# Before a source's name, so that it is not taken for the new survey's image of that name.
EARLIER = "(earlier survey) "


def _places(rows: list[Row]) -> Places:
    points = shapely.get_coordinates([row["geometry"] for row in rows]) if rows else np.empty((0, 2))
    return Places(points, np.array([row["error_m"] or UNSTATED_ERROR_M for row in rows]))


def _names(saved: Saved) -> dict[str, set[str]]:
    """What the detector or a person called each contact."""
    sightings = saved.sightings_by_contact()
    return {
        row["contact_id"]: {row["class"], *(seen["class"] for seen in sightings[row["contact_id"]])}
        for row in saved.stored.contacts.rows
    }


def _imaged(saved: Saved, points: np.ndarray, radii_m: np.ndarray) -> np.ndarray:
    """Whether all the ground within each radius was imaged well enough."""
    imaged = shapely.union_all([row["geometry"] for row in saved.coverage.rows if row["status"] == Status.IMAGED])
    shapely.prepare(imaged)
    return np.asarray(shapely.covers(imaged, shapely.buffer(shapely.points(points), radii_m)))


def _footprint_error_m(saved: Saved) -> float:
    errors = [row.get("error_m") for row in saved.coverage.rows if row["status"] == Status.IMAGED]
    errors = errors if any(errors) else [row["error_m"] for row in saved.stored.contacts.rows]
    return float(np.median([error for error in errors if error] or [UNSTATED_ERROR_M]))


def _compare(old: Saved, new: Saved) -> tuple[list[Row], list[Row], str]:
    """The new contacts, the old ones that have no match, and how they were matched."""
    olds, news = ([row for row in saved.stored.contacts.rows if row["geometry"]] for saved in (old, new))
    before, after = _places(olds), _places(news)
    pairs, old_names, new_names = candidates(before, after), _names(old), _names(new)
    pairs = pairs[
        np.array([bool(old_names[olds[i]["contact_id"]] & new_names[news[j]["contact_id"]]) for i, j in pairs], bool)
    ]
    old_out, new_out = (
        np.array([status_of(row["status"]) == "rejected" for row in rows], bool) for rows in (olds, news)
    )
    aligned = shared_shift(before, after, pairs)
    shift, gate_m = aligned or (np.zeros(2), np.inf)
    apart_m = np.hypot(*(after.points[pairs[:, 1]] - shift - before.points[pairs[:, 0]]).T)
    # A rejection never stands in for a live contact. A new contact is tied to an old rejection only if that is sure.
    live = ~old_out[pairs[:, 0]] & ~new_out[pairs[:, 1]]
    rejected_before = old_out[pairs[:, 0]] & (new_out[pairs[:, 1]] | bool(aligned))
    taken: dict[int, int] = {}
    for which in (live, rejected_before):
        nearest_first(pairs[which & (apart_m <= gate_m)], apart_m[which & (apart_m <= gate_m)], taken)

    def looked_at(saved: Saved, places: Places, offset: np.ndarray) -> np.ndarray:
        radii_m = (
            np.full(len(places.points), gate_m) if aligned else np.hypot(places.errors_m, _footprint_error_m(saved))
        )
        # A contact that is far vaguer than its neighbours did not share in their alignment.
        vague = places.errors_m > 2 * np.median(places.errors_m) if len(radii_m) else np.zeros(0, bool)
        return _imaged(saved, places.points + offset, np.where(vague, np.maximum(places.errors_m, radii_m), radii_m))

    changes: dict[int, Row] = {}
    for index, (row, covered) in enumerate(zip(news, looked_at(old, after, -shift), strict=True)):
        if index in taken:
            earlier = olds[taken[index]]
            moved_m = round(float(np.hypot(*(after.points[index] - shift - before.points[taken[index]]))), 2)
            changes[row["fid"]] = {"change": "unchanged", "moved_m": moved_m, **_was(earlier)}
            # In case they are two objects, the circle takes in the earlier place.
            changes[row["fid"]]["error_m"] = max(float(after.errors_m[index]), moved_m)
        else:
            reason = None if covered else "The earlier survey did not image all of this spot."
            changes[row["fid"]] = {"change": "new", "reason": reason}
    unplaced = {"change": "unplaced", "reason": "It has no position, so it was not compared."}
    found = [row | dict.fromkeys(CHANGE_FIELDS) | changes.get(row["fid"], unplaced) for row in new.stored.contacts.rows]

    not_seen = {"change": "not_seen", "reason": "The spot was imaged again. The object may still be there."}
    not_imaged = {"change": "not_imaged", "reason": "The new survey did not image all of this spot."}
    verdicts = {
        row["fid"]: not_seen if covered else not_imaged
        for row, covered in zip(olds, looked_at(new, before, shift), strict=True)
    }
    matched = {olds[index]["fid"] for index in taken.values()}
    missing = [
        row | {"moved_m": None, "lookalike": None} | verdicts.get(row["fid"], unplaced) | _was(row)
        for row in old.stored.contacts.rows
        if row["fid"] not in matched and status_of(row["status"]) != "rejected"
    ]
    method = (
        f"The new survey lies {shift[0]:+.2f} m east and {shift[1]:+.2f} m north of the old. "
        f"With that taken out, contacts within {gate_m:.2f} m are one."
        if aligned
        else "Too few contacts agree to align the surveys, so contacts within their error circles are taken to be one."
    )
    return found, missing, method


def _was(row: Row) -> Row:
    return {"old_id": row["contact_id"], "old_status": status_of(row["status"])}


def _digest(database: sqlite3.Connection) -> str:
    return hashlib.sha256(repr([tuple(row) for row in database.execute("SELECT * FROM contacts")]).encode()).hexdigest()


def _check_destination(out: Path) -> None:
    """Only an earlier comparison may be replaced, and only while nobody has changed it."""
    if not check_writable(out):
        return
    with open_survey(out) as (database, run):
        if not (written := json.loads(run["parameters"]).get("compared")):
            raise InputError(f"{out.name} is not a comparison, and writing one would replace it. Choose another name.")
        if written != _digest(database):
            raise InputError(f"{out.name} holds decisions that would be lost. Choose another name.")


def compare_surveys(*, old: Path, new: Path, out: Path, progress: Progress) -> Result:
    if old.samefile(new) or (out.exists() and (out.samefile(old) or out.samefile(new))):
        raise InputError("The two surveys and the comparison must be three different files.")
    _check_destination(out)
    later = read_survey(new)
    if later.epsg == WGS84:
        raise InputError(f"Nothing in {new.name} has a position, so it cannot be compared.")
    earlier = read_survey(old, later.epsg)
    found, missing, method = _compare(earlier, later)

    ids, old_sightings = {row["contact_id"] for row in found}, earlier.sightings_by_contact()
    number = max([later.stored.last_number, *(row["fid"] for row in found)])
    sightings = list(later.stored.sightings.rows)
    for row in missing:
        number += 1
        row |= {"fid": number, "contact_id": row["old_id"] + "-OLD" * (row["old_id"] in ids)}
        sightings += [
            seen | {"source": EARLIER + (seen["source"] or ""), "contact_id": row["contact_id"]}
            for seen in old_sightings[row["old_id"]]
        ]
    stored = replace(
        later.stored,
        contacts=Table(
            FIELDS["contacts"] | earlier.stored.contacts.fields | later.stored.contacts.fields | CHANGE_FIELDS,
            found + missing,
        ),
        sightings=Table(
            FIELDS["sightings"] | earlier.stored.sightings.fields | later.stored.sightings.fields,
            [row | {"fid": fid} for fid, row in enumerate(sightings, 1)],
        ),
        last_number=number,
    )
    tally = Counter(row["change"] for row in found + missing if status_of(row["status"]) != "rejected")
    summary = [
        f"Compared {new.name} with {old.name}: {tally['new']:,} new, {tally['unchanged']:,} unchanged and "
        f"{tally['not_seen']:,} not seen again, leaving out rejected contacts.",
        method,
        "A contact that was not seen again may still be there.",
    ]
    warnings = [
        f"NOT COMPARED: {count(tally[change], 'contact')} {cause}."
        for change, cause in (("not_imaged", "on ground that was not imaged again"), ("unplaced", "without a position"))
        if tally[change]
    ]
    with connect(new) as database:
        anchors = dict(map(tuple, database.execute("SELECT source, points FROM anchors")))
    moved_with_it, recorded = source_folders(new, later.run)
    folder = moved_with_it.resolve() if moved_with_it.is_dir() else recorded

    def write(draft: Path) -> None:
        write_table(draft, "contacts", stored.contacts, later.epsg, "changes")
        write_table(draft, "sightings", stored.sightings, later.epsg)
        write_table(draft, "coverage", later.coverage, later.epsg)
        # The run stays the new survey's, as that says how its images are read.
        with connect(draft) as database:
            parameters = json.loads(later.run["parameters"]) | {"compared": _digest(database)}
        write_run(
            draft, stored, folder, later.run | {"parameters": json.dumps(parameters)}, anchors, summary + warnings
        )

    update(out, write)
    counts = {f"{change}_count": tally[change] for change in ("new", "unchanged", "not_seen", "not_imaged")}
    return LooseResult(summary, warnings, {"layers": ["contacts", "coverage"], **counts})
