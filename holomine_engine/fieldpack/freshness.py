"""Whether a pack still shows what its surveys hold. Standard library only, as the sheets ask before they print."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import InputError
from ..files.disk import relative_to_folder
from ..language import tr
from ..survey.file import SurveyFile
from ..survey.opening import reading
from ..survey.records import ContactStatus
from ..survey.signature import holds_survey

MAX_NAMED_FOLDERS = 1  # On the way from a pack to its survey. A pack leaves the office, and must not show its disks.


def state_of_survey(survey: SurveyFile) -> str:
    """A digest that changes with any contact that a team must know of, and with the area that was imaged."""
    contacts = sorted(
        repr((each.contact_id, each.standing.value, each.kind, each.position, each.error_m, each.disputed))
        for each in survey.contacts(bare=True)
        if each.standing is not ContactStatus.REJECTED
    )
    imaged_m2 = round(survey.last_run.get("imaged_m2") or 0)
    return hashlib.sha256(repr((contacts, imaged_m2)).encode()).hexdigest()


def survey_entry(survey: Path, state: str, folder: Path) -> dict[str, str | None]:
    """What the manifest of the pack in `folder` keeps of one of its surveys."""
    way = relative_to_folder(survey, folder)
    named = [part for part in PurePosixPath(way or "").parent.parts if part != ".."]
    return {"file": survey.name, "path": way if len(named) <= MAX_NAMED_FOLDERS else None, "state": state}


def check_fresh(manifest: Mapping[str, Any], folder: Path, open_surveys: Iterable[Path]) -> list[str]:
    """Refuse a pack whose survey has changed since the export. Returns a warning on each that cannot be checked.

    A survey is looked for where it lay at the export, and then by its name among the `open_surveys`.
    """
    if manifest["surveys"] and "survey_states" not in manifest:
        return [tr("This pack does not record the state of its surveys, so it may be out of date. Export it again.")]
    others = list(open_surveys)
    warnings = []
    for entry in manifest.get("survey_states", ()):
        name = entry["file"]
        if entry["path"] and holds_survey(path := (folder.resolve() / entry["path"]).resolve()):
            found = [path]
        else:
            found = [path for path in others if path.name == name]
        if not found:
            warnings.append(
                tr(
                    "{file} was not found, so the pack may be out of date. To check it, open that survey in QGIS and "
                    "print again.",
                    file=name,
                )
            )
        elif entry["state"] not in map(_state_now, found):
            raise InputError(
                tr(
                    "The contacts or the coverage of {file} have changed since this pack was exported. Export the "
                    "pack again, and then print it.",
                    file=name,
                )
            )
    return warnings


def _state_now(path: Path) -> str:
    with reading(path) as survey:
        return state_of_survey(survey)
