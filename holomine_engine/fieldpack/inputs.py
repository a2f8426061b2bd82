"""Reading all that goes into a pack or a draft, and accounting for every layer."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyproj
import shapely

from ..errors import InputError
from ..files import sheets
from ..files.coordinates import has_coordinates
from ..files.layer_paths import layer_path, split_layer_path
from ..files.layers import Layer, checked_crs, read_layer, read_layers, record_of_layers
from ..files.places import check_near, features_of
from ..geometry.strays import distances_km
from ..language import tr
from ..survey.classes import one_name_each
from .from_layers import add_source, control_points_in
from .from_survey import add_survey, layers_of_survey
from .own_layers import DRAFT_JOB, PACK_JOB, PLAN_JOB, RESULTS_JOB, UNNEEDED, Role, role_of
from .records import Inputs, places_of
from .sources import Source

MAX_CONTACTS = 200_000
_SAME_PLACE_KM = 0.0001
_TRUSTED = (Role.DRAFTS, Role.CLUSTERS, Role.CELLS, Role.ROUTES, Role.RECORDED_HAZARDS)  # Nobody typed these.
# The layers for which each job's whole file stands.
_MAIN_LAYERS = {
    DRAFT_JOB: ("areas",),
    PLAN_JOB: ("clusters", "routes", "hazards"),
    PACK_JOB: ("contacts", "areas", "routes"),
    RESULTS_JOB: ("finds", "hazard_areas"),
}


def read_inputs(
    paths: list[Path], control_points: Path | None, crs: str | None, confirmed: bool, pictures: bool = True
) -> Inputs:
    """Any of a survey's own layers stands for the whole survey.

    `crs` is for tables whose x and y are not degrees. With `confirmed`, the user vouches for unusual positions.
    """
    inputs = Inputs()
    crs = crs if crs and pyproj.CRS(checked_crs(crs)).is_projected else None
    surveys, others = _sorted_out(inputs, paths)
    for survey in surveys:
        add_survey(inputs, survey, pictures)
        _check_size(len(inputs.hazards))
    controls = [_source(layer, Role.USERS, crs) for layer in _tables(inputs, control_points, confirmed)]
    inputs.controls = [point for source in controls for point in control_points_in(source)]
    layers = [layer for path in others for layer in _tables(inputs, path, confirmed)]
    sources = _needed(inputs, layers, crs)
    if not confirmed:
        _check_positions(inputs, sources, controls)
    for source in sources:
        add_source(inputs, source)
    _check_size(len(inputs.hazards))
    _name_classes_alike(inputs)
    return inputs


def _name_classes_alike(inputs: Inputs) -> None:
    """One class gets one line and one symbol on the sheets, however people have spelt it."""
    sought = [search.kind for facts in inputs.surveys for searches in facts.searches for search in searches]
    names = one_name_each([*(each.kind for each in inputs.hazards), *(each.kind for each in inputs.dealt_with)], sought)
    inputs.hazards = [replace(each, kind=names[each.kind]) for each in inputs.hazards]
    inputs.dealt_with = [replace(each, kind=names[each.kind]) for each in inputs.dealt_with]


def _check_size(contacts: int) -> None:
    if contacts > MAX_CONTACTS:
        raise InputError(
            tr(
                "A pack holds at most {max_contacts:,} contacts. Review the survey, or export it in parts.",
                max_contacts=MAX_CONTACTS,
            )
        )


def _sorted_out(inputs: Inputs, paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """The surveys, and the other layers or files. Each comes once."""
    surveys = []
    others = []
    passed_over = []
    for path in paths:
        file, name = split_layer_path(path)
        file = file.resolve()
        records = record_of_layers(file) if file.suffix.lower() == ".gpkg" else {}
        of_survey = layers_of_survey(file) if records else ()
        main = [each for each, record in records.items() if each in _MAIN_LAYERS.get(record.get("job", ""), ())]
        is_survey = bool(of_survey) and name in ("", *of_survey)
        if is_survey:
            surveys.append(file)
        if main and not name:  # Drafts, a plan or results may share their file with a survey.
            others += [layer_path(file, each) for each in main]
        elif not is_survey:
            others.append(layer_path(file, name or (next(iter(records)) if len(records) == 1 else "")))
        if name and records.get(name, {}).get("job") == PLAN_JOB and "hazards" in main:
            others.append(layer_path(file, "hazards"))  # The community map needs those that the plan did not reach.
        if (of_survey or main) and not name:
            passed_over += [(file, each) for each, record in records.items() if not record and each not in of_survey]
    inputs.warnings += [
        tr(
            "The layer {name} of {file} is not in the pack. To add it, give '{example}'.",
            name=name,
            file=file.name,
            example=layer_path(file.name, name),
        )
        for file, name in dict.fromkeys(passed_over)
        if layer_path(file, name) not in others and not re.fullmatch(r".+_edited_\d+", name)
    ]
    return list(dict.fromkeys(surveys)), list(map(Path, dict.fromkeys(others)))


def _tables(inputs: Inputs, path: Path | None, confirmed: bool) -> list[Layer]:
    """Every sheet or KML folder of the file. A sheet without positions is listed, unless it only holds notes."""
    if not path:
        return []
    suffix = split_layer_path(path)[0].suffix.lower()
    if suffix not in (*sheets.SUFFIXES, ".kml", ".kmz", ".gpx"):
        return [read_layer(path, confirmed=confirmed)]
    layers = [layer for layer in read_layers(path, lambda name: True, confirmed) if len(layer)]
    if not layers:
        raise InputError(tr("{file} holds no rows of data.", file=path.name))
    placed = [layer for layer in layers if layer.wkb is not None or has_coordinates(layer)]
    if not placed:
        return [max(layers, key=lambda layer: len(layer.columns))]  # Reading it names the columns that it lacks.
    for layer in (layer for layer in layers if not any(layer is each for each in placed)):
        if len(layer.columns) == 1:
            inputs.left_out.append(tr("{layer} holds only notes.", layer=layer.name))
        else:
            reason = tr("This sheet of {rows:# row|# rows} has no columns of coordinates.", rows=len(layer))
            inputs.list_apart(layer.name, layer.title, reason, {"columns": ", ".join(layer.columns)})
    return placed


def _source(layer: Layer, role: Role, crs: str | None) -> Source:
    return Source(layer, role, *features_of(layer, crs))


def _needed(inputs: Inputs, layers: list[Layer], crs: str | None) -> list[Source]:
    """The layers that hold hazards or areas. Each of the others is named, with what it holds."""
    roles = [role_of(layer) for layer in layers]
    sources = []
    for layer, role in zip(layers, roles, strict=True):
        if role not in UNNEEDED and not (role is Role.CELLS and Role.CLUSTERS in roles):
            _check_size(len(layer))
            source = _source(layer, role, crs)
            if not _repeats_the_control_points(source, inputs):
                sources.append(source)
                continue
            role = Role.CONTROL_POINTS
        title = (
            layer.name if layer.title in layer.name else tr("{title} of {layer}", title=layer.title, layer=layer.name)
        )
        inputs.left_out.append(tr("Left out {title}: it holds {contents}.", title=title, contents=tr(role.value)))
    return sources


def _repeats_the_control_points(source: Source, inputs: Inputs) -> bool:
    """As when every layer of a project is chosen. The layer must hold those points, with their names, and no more."""
    if not inputs.controls or not 0 < len(source.features) == len(inputs.controls):
        return False
    try:
        points = control_points_in(source)
    except InputError:
        return False
    is_near = distances_km(places_of(points), places_of(inputs.controls)) < _SAME_PLACE_KM
    return bool(is_near.all()) and {point.name for point in points} == {point.name for point in inputs.controls}


def _check_positions(inputs: Inputs, sources: list[Source], controls: list[Source]) -> None:
    """What people typed or drew must lie near what HoloMine measured, and control points near either."""
    covered = [ground for facts in inputs.surveys for ground in (facts.imaged, facts.not_imaged)]
    anchors = [places_of(inputs.hazards), shapely.get_coordinates(covered)]
    anchors += [feature.places for source in sources if source.role in _TRUSTED for feature in source.features]
    typed = [feature for source in sources if source.role not in _TRUSTED for feature in source.features]
    check_near(typed, np.concatenate(anchors), tr("the surveys and plans in the pack"))
    everything = np.concatenate([*anchors, *(feature.places for feature in typed)])
    check_near([feature for source in controls for feature in source.features], everything, tr("every hazard and area"))
