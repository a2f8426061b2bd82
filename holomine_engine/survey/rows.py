"""Each record of a survey as a row of its table, and back. Standard library only."""

import json
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..files.disk import relative_to_folder
from ..files.shape_blobs import point_blob, point_of, shape_blob, wkb_of
from .records import Contact, ContactStatus, Coverage, Decision, Estimate, Flight, Inspection, Sighting, Status
from .schema import COLUMNS, Row
from .signature import INSPECTED


def as_json(values: Any) -> str:
    """Files are named without their folders."""
    return json.dumps(values, default=lambda path: Path(path).name)


def _details(row: Mapping[str, Any], table: str, *more: str) -> Row:
    return {name: row[name] for name in _detail_names(tuple(row), table, *more)}


@lru_cache(64)
def _detail_names(names: tuple[str, ...], table: str, *more: str) -> list[str]:
    return [name for name in names if name not in (*COLUMNS[table], "fid", "geom", *more)]


def _point(position: Any, epsg: int) -> bytes | None:
    return None if position is None else point_blob(position[0], position[1], epsg)


def polygon_blob(shape: Any, epsg: int) -> bytes | None:
    """A Shapely multipolygon, ready to store."""
    return None if shape is None or shape.is_empty else shape_blob(shape.wkb, shape.bounds, epsg)


def contact_from(row: Mapping[str, Any], sightings: list[Sighting]) -> Contact:
    """Any other text that a person typed as its status leaves the contact unreviewed, and so on the map."""
    status = ContactStatus.named(row["status"])
    return Contact(
        sightings,
        row["score"],
        row["chances"] or 0,
        point_of(row["geom"]),
        row["error_m"],
        _details(row, "contacts"),
        contact_id=row["contact_id"] or "",
        kind=row["class"],
        status=status or ContactStatus.UNREVIEWED,
        views=row["views"] or 0,
        lon=row["lon"],
        lat=row["lat"],
        mgrs=row["mgrs"],
        lookalike=row["lookalike"],
        note=row["note"],
        by_hand=bool(row["by_hand"]),
        decided_by=row["decided_by"],
        decided_on=row["decided_on"],
        disputed=bool(row["disputed"]),
        typed_status=None if status else row["status"],
        fid=row["fid"],
    )


def contact_row(contact: Contact, epsg: int) -> Row:
    """Its columns, without the feature id."""
    values = vars(contact) | {"class": contact.kind}
    row = {name: values[name] for name in COLUMNS["contacts"]}
    typed = contact.typed_status if contact.status is ContactStatus.UNREVIEWED else None
    row["status"] = typed or contact.status.value
    row["by_hand"] = int(contact.by_hand) or None
    row["disputed"] = int(contact.disputed) or None
    return {**contact.details, **row, "geom": _point(contact.position, epsg)}


def sighting_from(row: Mapping[str, Any]) -> Sighting:
    """The row may hold its crop's columns too."""
    return Sighting(
        row["source"] or "",
        row["x_px"] or 0.0,
        row["y_px"] or 0.0,
        row["w_px"] or 0.0,
        row["h_px"] or 0.0,
        kind=row["class"],
        score=row["score"],
        crop=row.get("crop_jpeg"),
        details=_details(row, "sightings", "crop_jpeg", "crop_features"),
        features=row.get("crop_features"),
        flight=row["flight"] or "",
        digest=row["digest"] or "",
        position=point_of(row["geom"]),
        gsd_cm=row["gsd_cm"],
        estimate=_estimate_from(row["estimate"]) if row["estimate"] else None,
        fid=row["fid"],
    )


@lru_cache(1)  # A contact's sightings share one, and follow each other.
def _estimate_from(text: str) -> Estimate:
    position, *rest = json.loads(text)
    return Estimate(position and tuple(position), *rest)


def sighting_row(sighting: Sighting, contact_id: str, epsg: int) -> Row:
    """Its columns, without the feature id and the crop."""
    same = ("source", "x_px", "y_px", "w_px", "h_px", "score", "gsd_cm", "flight", "digest")
    return {
        **sighting.details,
        **{name: getattr(sighting, name) for name in same},
        "class": sighting.kind,
        "contact_id": contact_id,
        "estimate": estimate_text(sighting.estimate),
        "geom": _point(sighting.position, epsg),
    }


@lru_cache(1)
def estimate_text(estimate: Estimate | None) -> str | None:
    """As the sightings layer holds it."""
    return json.dumps(list(vars(estimate).values())) if estimate else None


def coverage_from(row: Mapping[str, Any]) -> Coverage:
    """Its footprint is WKB."""
    return Coverage(
        row["source"] or "",
        Status.of(row["status"]),
        row["reason"] or "",
        row["gsd_cm"],
        wkb_of(row["geom"]),
        _details(row, "coverage"),
        error_m=row["error_m"],
        flight=row["flight"] or "",
        digest=row["digest"] or "",
        fid=row["fid"],
    )


def coverage_row(coverage: Coverage, epsg: int) -> Row:
    """Its columns, without the feature id. The footprint is a Shapely multipolygon."""
    row = {name: getattr(coverage, name) for name in COLUMNS["coverage"]}
    return {**coverage.details, **row, "status": coverage.status.value, "geom": polygon_blob(coverage.footprint, epsg)}


def inspection_from(row: Mapping[str, Any], ground: Any) -> Inspection:
    """One that a person drew on the map has no photo, and perhaps no name or time."""
    texts: Row = {name: row[name] or "" for name in ("uid", "who", "when", "flight", "source", "digest", "pixels")}
    numbers: Row = {name: row[name] or 0.0 for name in ("gsd_cm", "new_m2")}
    return Inspection(**texts, **numbers, ground=ground, details=_details(row, INSPECTED), fid=row["fid"])


def anchor_row(points: list[list[float]]) -> Row:
    """The columns for an image's anchors, which are rows of x_px, y_px, east and north."""
    easts = [point[2] for point in points]
    norths = [point[3] for point in points]
    bounds = {"west": min(easts), "south": min(norths), "east": max(easts), "north": max(norths)} if points else {}
    return {"points": json.dumps(points), **bounds}


def flight_from(row: Mapping[str, Any], survey: Path) -> Flight:
    """A survey that was moved together with its images still finds them."""
    beside = survey.parent / row["folder_rel"] if row["folder_rel"] else None
    return Flight(
        row["name"],
        row["job"],
        beside.resolve() if beside and beside.is_dir() else Path(row["folder"]),
        row["prefix"],
        row["id_last"],
        json.loads(row["settings"]),
        json.loads(row["parameters"]),
        row["model_hash"],
        json.loads(row["columns"]),
        row["added"],
        row["searched"],
        bool(row["removed"]),
        row["imaged_m2"],
        row["changed"] or row["added"],
        row["fid"],
    )


def flight_row(flight: Flight, survey: Path) -> Row:
    """Its columns, without the feature id and the ground that it imaged."""
    same = ("name", "job", "prefix", "model_hash", "added", "searched", "imaged_m2", "changed")
    return {
        **{name: getattr(flight, name) for name in same},
        **{name: as_json(getattr(flight, name)) for name in ("settings", "parameters", "columns")},
        "folder": str(flight.folder),
        "folder_rel": relative_to_folder(flight.folder, survey.parent),
        "id_last": flight.last_number,
        "removed": int(flight.removed),
    }


def decision_from(row: Mapping[str, Any]) -> Decision:
    """Of a row of `reviews`."""
    same = ("who", "when", "status", "note", "reason", "other_id", "source", "x_px", "y_px", "step", "fid")
    return Decision(
        row["contact_id"] or "",
        row["action"] or "",
        kind=row["class"],
        uid=row["uid"] or "",
        changed=json.loads(row["changed"] or "{}"),
        after=json.loads(row["after"] or "[]"),
        **{name: row[name] for name in same},
    )


def decision_row(decision: Decision) -> Row:
    """Its columns, without the feature id."""
    row = {name: value for name, value in vars(decision).items() if name in COLUMNS["reviews"]}
    return row | {"class": decision.kind, "changed": json.dumps(decision.changed), "after": json.dumps(decision.after)}
