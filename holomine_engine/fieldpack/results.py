"""Reading what teams wrote into a pack's spreadsheet or GeoPackage. Anything unclear is refused."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, fields, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import InputError
from ..files.coordinates import has_coordinates
from ..files.dates import meanings
from ..files.layer_paths import split_layer_path
from ..files.layers import Layer, read_layers
from ..files.places import NO_POSITION, NO_SHAPE, Feature, features_of
from ..files.spreadsheets import BLANKS
from ..geometry.geodesy import WGS84, convert_shape
from ..grids.status import WORK_FIELD, LandStatus
from ..grids.status_words import status_meant
from ..language import tr
from .outline import area_through
from .reports import COLUMN_NAMES, Outcome, Report, outcome_meant

MAX_DEPTH_CM = 2000
_CONTACT_IDS = ("contact id", "contact|(id (de )?)?contacto|(id )?об.?єкта?", "id")  # noqa: RUF001
_AREA_IDS = ("area id", "area|(id (de )?)?area|(id )?ділянк[аи]")


@dataclass
class Results:
    """The rows that were filled in, and what is needed to check their positions."""

    contacts: list[Report] = field(default_factory=list)
    areas: list[Report] = field(default_factory=list)
    typed: list[Feature] = field(default_factory=list)  # Positions that a person may have typed or drawn.
    printed: list[np.ndarray] = field(default_factory=list)  # (places, 2) that the pack itself gave, in degrees.
    warnings: list[str] = field(default_factory=list)


def read_results(path: Path, crs: str | None = None, confirmed: bool = False) -> Results:
    """Every sheet or layer that has the form's columns, whatever it is called. `crs` is for x and y."""
    file, _ = split_layer_path(path)
    layers = read_layers(file, lambda name: True, confirmed)  # QGIS names one layer, but the whole file is meant.
    forms = [layer for layer in layers if _answer_columns(layer)]
    if not forms:
        widest = max(layers, key=lambda layer: len(layer.columns), default=None)
        columns = " " + tr("Its columns are: {columns}.", columns=", ".join(widest.columns)) if widest else ""
        raise InputError(tr("{file} has no column called found.", file=file.name) + columns)
    results = Results()
    contacts = []
    areas = []
    for layer in forms:
        if layer.guess(*_AREA_IDS) and not layer.guess(*_CONTACT_IDS[:2]):
            areas.append(_area_reports(layer, results, _outlines(layers), crs))
        else:
            contacts.append(_contact_reports(layer, results, crs))
    for layer in (layer for layer in layers if not _answer_columns(layer)):
        _account_for(layer, results)
    results.contacts = _once_each(contacts)
    results.areas = _once_each(areas)
    return results


def holds_results(path: Path) -> bool:
    """Whether anyone has written in a pack's file, rightly or not."""
    try:
        results = read_results(path, confirmed=True)
    except InputError:
        return True
    return bool(results.contacts or results.areas)


def _answer_columns(layer: Layer) -> list[str]:
    """A pack's list of what was dealt with has an outcome too, but is no form."""
    if layer.has("was_at"):
        return []
    return list(filter(None, (layer.guess(*COLUMN_NAMES[name]) for name in ("found", "outcome"))))


def _account_for(layer: Layer, results: Results) -> None:
    """A sheet that is no form is the pack's own, holds notes, or may hold results in a way that cannot be read."""
    if layer.has("approval") or layer.wkb is not None or len(layer.columns) < 2 or not len(layer):
        return
    if layer.guess(*_CONTACT_IDS[:2], *_AREA_IDS) or has_coordinates(layer):
        raise InputError(
            tr(
                "{layer} lists ids or positions, but has no column called found. Add one, or delete it.",
                layer=layer.name,
            )
        )
    results.warnings.append(tr("NOT READ: {layer}, which has no column called found.", layer=layer.name))


def _written(layer: Layer) -> list[dict[str, Any]]:
    """Each row's values in the form's columns, with None for blanks."""
    names = {key: layer.guess(*patterns) for key, patterns in COLUMN_NAMES.items()}
    columns: dict[str, list[Any]] = {key: layer.texts(name) for key, name in names.items()}
    if depth := names["depth_cm"]:
        depths_cm = (100 * layer.lengths_m(depth, unit_m=0.01)).round(4).tolist()
        for index, (text, depth_cm) in enumerate(zip(columns["depth_cm"], depths_cm, strict=True)):
            if text and text.lower() not in BLANKS and not 0 <= depth_cm <= MAX_DEPTH_CM:
                raise InputError(
                    tr(
                        "{where}: a depth of {text} is not between 0 and {max_depth_cm} cm.",
                        where=layer.row(index),
                        text=text,
                        max_depth_cm=MAX_DEPTH_CM,
                    )
                )
        columns["depth_cm"] = [None if np.isnan(depth_cm) else depth_cm for depth_cm in depths_cm]
    columns["date"] = _dates(columns["date"])
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _dates(texts: list[str | None]) -> list[str | None]:
    """Each as 2027-03-04, if it is surely that day and says no more. Otherwise as it was written."""
    meant = {
        text: meanings(text)
        for text in set(texts)
        if text and (re.fullmatch(r"\d{5}|\d{8}", text) or len(re.findall(r"\d+|[^\W\d]{3,}", text)) == 3)
    }
    # A date such as 13/05/2027 shows the order of the whole column.
    shown = {order for days in meant.values() if len(days) == 1 for order in days}
    written = {}
    for text, days in meant.items():
        possible = {day for order, day in days.items() if len(shown) != 1 or order in shown}
        written[text] = possible.pop().isoformat() if len(possible) == 1 else text
    return [text and written.get(text, text) for text in texts]


def _outcome(row: dict[str, Any], where: str, is_needed: bool) -> Outcome | None:
    """From the columns found and outcome, which are taken out of the row."""
    texts = [text for text in (row.pop("found"), row.pop("outcome")) if text]
    outcomes = list(map(outcome_meant, texts))
    is_needed = is_needed or any(row[name] is not None for name in ("device", "condition", "depth_cm"))
    if None in outcomes or (is_needed and not texts):
        odd = texts[outcomes.index(None)] if texts else ""
        raise InputError(
            tr(
                "{where}: under found, write yes, no, not ordnance, destroyed or removed, not '{odd}'.",
                where=where,
                odd=odd,
            )
        )
    if len(set(outcomes)) < 2:
        return outcomes[0] if outcomes else None
    answer, detail = outcomes
    # Something was found and then dealt with, or no ordnance was found because it was scrap.
    if (answer is Outcome.FOUND and detail is not Outcome.NOT_FOUND) or outcomes == [
        Outcome.NOT_FOUND,
        Outcome.NOT_ORDNANCE,
    ]:
        return detail
    if detail is Outcome.FOUND and answer and answer.is_ordnance:
        return answer
    raise InputError(
        tr(
            "{where}: '{first}' and '{second}' cannot both be right. Empty one.",
            where=where,
            first=texts[0],
            second=texts[1],
        )
    )


def _contact_reports(layer: Layer, results: Results, crs: str | None) -> list[Report]:
    id_column = layer.guess(*_CONTACT_IDS)
    is_placed = layer.wkb is not None or has_coordinates(layer)
    if not (id_column or is_placed):
        layer.named("contact_id")
    features = features_of(layer, crs)[0] if is_placed and len(layer) else [None] * len(layer)
    # Degrees and an MGRS reference that agree were not typed by hand.
    both = [layer.texts(layer.guess(name)) for name in ("lon", "mgrs")]
    classes = layer.texts(layer.guess("class"))
    reports = []
    for index, (name, row, feature) in enumerate(zip(layer.texts(id_column), _written(layer), features, strict=True)):
        where = f"{layer.row(index)} ({name})" if name else layer.row(index)
        is_printed = bool(name and all(texts[index] for texts in both))
        if feature and is_printed:
            results.printed.append(feature.places)
        has_position = bool(feature and feature.fault not in (NO_POSITION, NO_SHAPE))
        # A new row is a find by being there. In a listed one, `found` must say what the other columns mean.
        is_new = not name and has_position
        if not is_new and all(value is None for value in row.values()):
            continue
        outcome = _outcome(row, where, is_new)
        if is_new:  # In a listed row, the class is what the survey says, and not what the team found.
            row["device"] = row["device"] or classes[index]
        point = _point(feature, where) if feature and has_position else None
        if not (name or point):
            raise InputError(tr("{where}: a row without an id needs a position.", where=where))
        if feature and not is_printed:
            results.typed.append(feature)
        reports.append(Report(where=where, name=name, outcome=outcome, shape=point, **row))
    return reports


def _point(feature: Feature, where: str) -> shapely.Point:
    if feature.fault or len(feature.places) != 1 or not len(feature.points):
        raise InputError(tr("{where}: it must be one point. {fault}", where=where, fault=feature.fault or "").strip())
    if feature.square_m > 1:
        raise InputError(tr("{where}: it needs a ten-digit MGRS position, such as 36UXV6291085473.", where=where))
    return shapely.Point(feature.points[0])


def _area_reports(layer: Layer, results: Results, outlines: dict[str, Any], crs: str | None) -> list[Report]:
    names = layer.texts(layer.guess(*_AREA_IDS))
    shapes = [outlines.get((name or "").casefold()) for name in names]
    if layer.wkb is not None and len(layer):
        features, crs = features_of(layer)
        shapes = [feature.polygons and convert_shape(feature.polygons, crs, WGS84) for feature in features]
    results.printed.append(shapely.get_coordinates([shape for name, shape in zip(names, shapes, strict=True) if name]))
    works = layer.texts(layer.guess(WORK_FIELD))
    reports = []
    for index, (name, row, shape) in enumerate(zip(names, _written(layer), shapes, strict=True)):
        if all(value is None for value in row.values()):
            continue
        where = f"{layer.row(index)} ({name})" if name else layer.row(index)
        stated = row["outcome"]
        land = status_meant(stated) if stated else None
        if stated and land in (None, LandStatus.UNKNOWN):
            choices = ", ".join(status.text for status in LandStatus if status)
            raise InputError(
                tr(
                    "{where}: under outcome, write one of {choices}, not '{stated}'.",
                    where=where,
                    choices=choices,
                    stated=stated,
                )
            )
        row["outcome"] = None
        outcome = _outcome(row, where, is_needed=False)
        if not shape:
            raise InputError(
                tr("{where}: its outline is not in this file. Import the pack's whole workbook.", where=where)
            )
        reports.append(
            Report(where=where, name=name, outcome=outcome, shape=shape, land=land, work=works[index], **row)
        )
    return reports


def _outlines(layers: list[Layer]) -> dict[str, Any]:
    """Each area of a workbook's sheet of boundary points, by its id in lower case."""
    layer = next((each for each in layers if each.wkb is None and all(map(each.has, ("ring", "edge", "lon")))), None)
    if not (layer and len(layer)):
        return {}
    names, edges, points = (layer.texts(layer.named(column)) for column in ("area_id", "edge", "point"))
    numbers, lon, lat = (layer.numbers(layer.named(column)) for column in ("ring", "lon", "lat"))
    onward = layer.texts(layer.named("to"))
    rings = defaultdict(list)
    on_rings = sorted(np.flatnonzero(numbers > 0), key=lambda index: (names[index] or "", numbers[index]))
    for (name, _), group in groupby(on_rings, lambda index: (names[index] or "", numbers[index])):
        # Someone may have sorted the sheet, so each ring is followed from its start point.
        rows = {points[index]: index for index in group}
        point = next((each for each in rows if each and each.startswith("SP")), None)
        order = []
        while point in rows:
            order.append(rows.pop(point))
            point = onward[order[-1]]
        if rows or len(order) < 3 or point != points[order[0]] or np.isnan([lon[order], lat[order]]).any():
            raise InputError(
                tr(
                    "{layer}: boundary points of the area {name} are missing. Use the pack's own sheet.",
                    layer=layer.name,
                    name=name,
                )
            )
        rings[name.casefold()].append((np.c_[lon[order], lat[order]], edges[order[0]] == "hole"))
    return {name: area_through(own) for name, own in rings.items()}


def _once_each(sheets: list[list[Report]]) -> list[Report]:
    """A row that was copied to another sheet counts once. Two alike on one sheet, with no id, are two objects."""
    listed: dict[str, Report] = {}
    new: Counter[Report] = Counter()
    for reports in sheets:
        new |= Counter(report for report in reports if not report.name)
        for report in reports:
            if report.name:
                key = report.name.casefold()
                listed[key] = _joined(listed[key], report) if key in listed else report
    return [*listed.values(), *new.elements()]


def _joined(first: Report, second: Report) -> Report:
    """Two rows on one contact or area may each fill in what the other left empty."""
    values: dict[str, Any] = {}
    for name in (each.name for each in fields(Report) if each.compare and each.name != "name"):
        given = {getattr(report, name) for report in (first, second)} - {None}
        if len(given) > 1:
            raise InputError(
                tr(
                    "{where} is filled in twice, in two ways: see {first_where}. Empty one, or give a second object a "
                    "row with no id.",
                    where=second.where,
                    first_where=first.where,
                )
            )
        values[name] = given.pop() if given else None
    return replace(first, **values)
