"""Reading the layers that go into a pack. Whatever cannot be put on a map is listed, never dropped."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import InputError
from ..files.layer_paths import layer_path, split_layer_path
from ..files.layers import Layer, as_text, blanks, layer_names, read_layer
from ..files.spreadsheets import folded
from ..geometry.geodesy import WGS84, convert_bending, convert_shape, ground_area_m2
from ..geometry.shapes import polygons_of
from ..survey.browse import holds_survey
from ..survey.records import Status
from ..survey.schema import LAYERS, standing_of
from ..survey.store import Saved, read_survey
from ..survey.tables import REAL, TEXT, WHOLE, Row, read_table
from ..work.progress import count
from .ground import within_world
from .names import cleaned
from .outline import area_through, outline

MAX_CONTACTS, MAX_AREAS = 200_000, 20_000
_AREA_IDS = ("area id", "task id", "id", "name|nombre|назва")
_POINT_IDS = ("contact id", "id", "name|nombre|назва")
_INTERNAL = ("fid", "geometry", "lookalike", "chances", "by_hand")


@dataclass
class Inputs:
    """Rows with shapes in degrees. Each row's own columns, from the user's layer, are under "own"."""

    contacts: list[Row] = field(default_factory=list)
    areas: list[Row] = field(default_factory=list)  # Each has its `outline` under "points".
    routes: list[Row] = field(default_factory=list)
    coverage: list[Row] = field(default_factory=list)
    not_on_map: list[Row] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)  # Of the own columns.
    about: list[str] = field(default_factory=list)
    tests: list[Row] = field(default_factory=list)  # Each survey's held-out figures.
    warnings: list[str] = field(default_factory=list)

    def list_apart(self, layer: str, name: str, reason: str, row: Row) -> None:
        facts = "; ".join(f"{key}: {value}" for key, value in row.items() if value is not None)
        self.not_on_map.append({"layer": layer, "id": name, "reason": reason, "details": facts})

    def note_types(self, types: dict[str, str]) -> None:
        """A column that is of two kinds in two layers becomes text."""
        for name, kind in types.items():
            before = self.types.setdefault(name, kind)
            self.types[name] = kind if kind == before else TEXT if TEXT in (kind, before) else REAL


def is_name(field: str) -> bool:
    """In a table, such a column is text even if it looks like numbers: 1.1 and 1.10 are two areas."""
    return bool(re.fullmatch("|".join((*_AREA_IDS, *_POINT_IDS, "point")), folded(field)))


def _type_of(dtype: Any) -> str:
    return {"f": REAL, "i": "int64", "u": "int64", "b": WHOLE}.get(np.dtype(dtype).kind, TEXT)


def rows_of(layer: Layer) -> list[Row]:
    columns = {}
    for name, values in layer.columns.items():
        missing = np.isnat(values) if values.dtype.kind == "M" else blanks(values)
        columns[name] = [
            None if blank else cleaned(value) for value, blank in zip(values.tolist(), missing, strict=True)
        ]
    size = len(layer.wkb) if layer.wkb is not None else len(next(iter(columns.values())))
    return [{name: values[index] for name, values in columns.items()} for index in range(size)]


def ids_of(layer: Layer, patterns: tuple[str, ...], prefix: str, size: int) -> list[str]:
    """From the first of these fields that the layer has. Features without one are numbered."""
    names = (layer.guess(pattern) for pattern in patterns)
    given = as_text(layer.columns[name]) if (name := next(filter(None, names), None)) else [None] * size
    return [cleaned(text) if text else f"{prefix}-{number}" for number, text in enumerate(given, 1)]


def _test_of(saved: Saved) -> Row:
    """The held-out recall of the survey's detector, and whether the survey was stricter than that test."""
    parameters = json.loads(saved.run["parameters"])
    tested = parameters.get("held_out") or {}
    stricter = parameters.get("min_score", 0) > tested.get("threshold", 1)
    return {"model": parameters.get("model"), "stricter": stricter} | {
        key: tested.get(key) for key in ("recall", "objects")
    }


def _recall(test: Row) -> str:
    if test["recall"] is None:
        return "Its detector records no test on real data, so the share of objects that it misses is not known."
    text = (
        f"The model {test['model']} found {test['recall']:.0%} of {test['objects']} objects that it was not trained on."
    )
    if test["stricter"]:
        text += " This survey kept only higher scores than that test did, so it finds fewer."
    return f"{text} On other ground it may find fewer."


def _add_survey(inputs: Inputs, path: Path) -> None:
    saved, name = read_survey(path, WGS84), path.stem
    crops, rejected = saved.sightings_by_contact(), 0
    inputs.note_types(
        {key: _type_of(kind) for key, kind in saved.stored.contacts.fields.items() if key not in _INTERNAL}
    )
    for row in saved.stored.contacts.rows:
        own = {key: cleaned(value) for key, value in row.items() if key not in _INTERNAL}
        own["status"] = standing_of(row)
        if own["status"] == "rejected":
            rejected += 1
        elif not row["geometry"] or row["geometry"].is_empty:
            inputs.list_apart(name, own["contact_id"], "The contact has no position.", own)
        else:
            picture = next((seen["crop"] for seen in crops[row["contact_id"]] if seen["crop"]), None)
            inputs.contacts.append({"id": own["contact_id"], "own": own, "geometry": row["geometry"], "jpeg": picture})

    def joined(rows: list[Row]) -> Any:
        shapes = within_world(np.array([row["geometry"] for row in rows if row["geometry"]], object))
        return shapely.union_all(shapes)

    good, poor = (
        [row for row in saved.coverage.rows if (row["status"] == Status.IMAGED) is side] for side in (True, False)
    )
    gaps = read_table(path, "gaps", WGS84).rows if "gaps" in layer_names(path) else []
    imaged = polygons_of(joined(good))
    for status, shape in (("imaged", imaged), ("not_imaged", polygons_of(joined(poor + gaps).difference(imaged)))):
        if not shape.is_empty:
            inputs.coverage.append({"survey": name, "status": status, "geometry": shape})
    area_m2 = ground_area_m2(imaged)
    inputs.tests.append(_test_of(saved))
    inputs.about += [
        f"Survey {name}: {area_m2:,.0f} m2 imaged; {count(len(poor), 'image')} not good enough; "
        f"{count(rejected, 'rejected contact')} left out.",
        _recall(inputs.tests[-1]),
    ]


def _add_layer(inputs: Inputs, layer: Layer) -> None:
    shapes, crs = layer.shapes()
    rows, dimensions = rows_of(layer), shapely.get_dimensions(shapes)
    if (dimensions == 1).any():
        raise InputError(
            f"{layer.name} holds lines, and a pack takes points and polygons. Buffer them or leave them out."
        )
    if (dimensions == 2).sum() > MAX_AREAS:
        raise InputError(
            f"{layer.name} holds {len(rows):,} areas, and a pack at most {MAX_AREAS:,}. Export it in parts."
        )
    inputs.note_types({name: _type_of(values.dtype) for name, values in layer.columns.items()})
    is_plan = layer.has("exp_mined") or (layer.has("rank") and layer.has("risk"))
    if is_plan and layer.has("rank"):
        ids = [f"P-{rank}" for rank in as_text(layer.columns[layer.named("rank")])]
    else:
        patterns, prefix = (_POINT_IDS, "X") if 0 in dimensions else (_AREA_IDS, "A")
        ids = ids_of(layer, patterns, prefix, len(rows))
    for name, own, shape in zip(ids, rows, shapes, strict=True):
        degrees = shapely.get_coordinates(convert_shape(shape, crs, WGS84))
        if not len(degrees) or not (abs(degrees) <= (360, 90)).all():
            inputs.list_apart(
                layer.title, name, "Its coordinates are not on the Earth." if shape else "It has no shape.", own
            )
        elif shapely.get_dimensions(shape) == 0:
            # In a table from elsewhere, a status may mean anything. Only a survey's own can leave a point out.
            if not (layer.has("contact_id") and standing_of(own | {"status": str(own.get("status"))}) == "rejected"):
                points = shapely.points(np.c_[(degrees[:, 0] + 180) % 360 - 180, degrees[:, 1]])
                inputs.contacts += [{"id": name, "own": own, "geometry": point, "jpeg": None} for point in points]
        elif not (whole := polygons_of(shape)).area:
            inputs.list_apart(layer.title, name, "Its shape has no area.", own)
        elif layer.has("from_rank") and is_plan:
            route = within_world(convert_bending(np.array([whole]), crs, f"EPSG:{WGS84}"))[0]
            inputs.routes.append({"own": own, "geometry": route})
        else:
            points = outline(name, whole, crs)
            inputs.areas.append(
                {"id": name, "own": own, "geometry": area_through(points), "points": points, "is_plan": is_plan}
            )
    given = shapes if layer.wkb is None else shapely.from_wkb(layer.wkb, on_invalid="fix")
    if mended := int((shapely.is_valid(shapes) & ~shapely.is_valid(given)).sum()):
        inputs.warnings.append(f"Repaired {count(mended, 'invalid shape')} of {layer.name}. Check them in the pack.")


def read_inputs(paths: list[Path]) -> Inputs:
    """Any of a survey's own layers stands for the whole survey."""
    inputs, wanted = Inputs(), {}
    for path in paths:
        file, name = split_layer_path(path)
        file = file.resolve()
        if holds_survey(file) and (not name or name in LAYERS):
            wanted[file] = True
        elif not name and (layers := _main_layers(file)):
            wanted |= {Path(layer_path(file, layer)): False for layer in layers}
        else:
            wanted[Path(layer_path(file, name))] = False
    for path, is_survey in wanted.items():
        _add_survey(inputs, path) if is_survey else _add_layer(inputs, read_layer(path, as_written=is_name))
        if len(inputs.contacts) > MAX_CONTACTS:
            raise InputError(
                f"A pack holds at most {MAX_CONTACTS:,} contacts. Review the survey, or export it in parts."
            )
    return inputs


def _main_layers(file: Path) -> tuple[str, ...]:
    """Those that a plan's or a draft's file stands for."""
    names = set(layer_names(file)) if file.suffix.lower() == ".gpkg" else set()
    if {"clusters", "routes", "left_out"} <= names:
        return "clusters", "routes"
    return ("areas",) if names == {"areas", "points", "layer_styles"} else ()
