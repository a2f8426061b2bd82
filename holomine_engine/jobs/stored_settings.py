"""A flight's settings as its survey stores them, and as its next run takes them up again."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import InputError
from ..files.disk import relative_to_folder
from ..files.layer_paths import split_layer_path
from ..language import tr
from ..survey.records import Flight
from .spec import Kind, Parameter


def is_given(value: Any) -> bool:
    """An option that is left blank, or a box that is not ticked, is not given. A zero is."""
    return value is not None and value is not False and value not in ("", [], ())


def settings_to_store(settings: Mapping[str, Any], survey: Path) -> dict[str, Any]:
    """A file is noted both from the survey's folder and in full, so that either may be moved."""

    def stored(value: Any) -> Any:
        if isinstance(value, list):
            return [stored(each) for each in value]
        if isinstance(value, Path):
            return {"relative": relative_to_folder(value, survey.parent), "path": str(value)}
        return value

    return {name: stored(value) for name, value in settings.items()}


def restored_settings(
    parameters: Iterable[Parameter], flight: Flight, survey: Path, new_names: Mapping[str, str]
) -> dict[str, Any]:
    """The flight's values for these parameters, where it has any. `new_names` are those of its renamed images."""
    settings = {}
    for parameter in (each for each in parameters if is_given(flight.settings.get(each.name))):
        stored = flight.settings[parameter.name]
        values = stored if isinstance(stored, list) else [stored]
        if parameter.kind is Kind.TEXT:
            values = [_with_new_names(value, new_names) for value in values]
        elif parameter.kind.is_path:
            values = [_found(parameter, value, flight, survey) for value in values]
        if None not in values:
            settings[parameter.name] = values if isinstance(stored, list) else values[0]
    return settings


def _found(parameter: Parameter, stored: dict[str, Any] | str, flight: Flight, survey: Path) -> Path | None:
    if isinstance(stored, dict):
        places = [survey.parent / (stored["relative"] or stored["path"]), Path(stored["path"])]
    else:  # An older HoloMine noted only the file's name.
        places = [folder / stored for folder in (survey.parent, flight.folder, flight.folder.parent)]
    found = next((place for place in places if split_layer_path(place)[0].exists()), None)
    if found or parameter.name == "boundary":  # The survey holds the boundary's shape itself.
        return found
    raise InputError(
        tr(
            "The flight {flight} was run with {flag} {places}, which is no longer there. Give it again, or give "
            "--new-settings to run without it.",
            flight=flight.name,
            flag=parameter.flag,
            places=places[0].name,
        )
    )


def _with_new_names(text: str, names: Mapping[str, str]) -> str:
    """A control point begins with its photo's name, and must follow that photo when it is renamed."""
    by_file_name = {PurePosixPath(old).name.casefold(): new for old, new in names.items()}
    spellings = by_file_name | {old.casefold(): new for old, new in names.items()}
    if not spellings:
        return text
    pattern = rf"^\s*({'|'.join(map(re.escape, spellings))})(?=\s*[,;])"
    return re.sub(pattern, lambda found: spellings[found[1].casefold()], text, flags=re.IGNORECASE | re.MULTILINE)
