"""What a survey gives to a pack: its live contacts, what it searched for, and how far its coverage can be trusted."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..geometry.geodesy import WGS84, convert_shape
from ..geometry.shapes import polygons_of
from ..survey.file import holds_survey
from ..survey.handle import open_survey
from ..survey.records import Contact, ContactStatus
from ..survey.schema import COLUMNS, LAYERS, contact_row
from .ground import within_world
from .names import cleaned
from .records import UNSTATED_ERROR_M, Doubt, Hazard, Inputs, Search, SurveyFacts
from .tables import type_of

ENDED = ("not ordnance", "destroyed", "removed")
_USED = ("contact_id", "status", "class", "score", "lon", "lat", "mgrs", "error_m", "note")
_INTERNAL = ("geom", "lookalike", "chances", "by_hand")
_DTYPES = {"REAL": float, "FLOAT": float, "DOUBLE": float, "MEDIUMINT": int, "INTEGER": int, "BOOLEAN": bool}


def layers_of_survey(file: Path) -> tuple[str, ...]:
    """The layers that are a survey's own; none if the file holds no survey."""
    return LAYERS if holds_survey(file) else ()


def standing_of_row(row: Mapping[str, Any]) -> str:
    """The status by which a row that was copied from a survey goes to the field."""
    status = ContactStatus.named(row.get("status")) or ContactStatus.UNREVIEWED
    return Contact([], None, 0, details=dict(row), status=status).standing.value


def add_survey(inputs: Inputs, path: Path) -> None:
    """Add the whole survey, whatever filter it has in QGIS."""
    survey = open_survey(path)
    contacts = survey.contacts(crops=True)
    rejected = 0
    with survey.reading() as file:
        epsg = file.epsg
        prefix = file.prefix
        columns = COLUMNS["contacts"] | file.detail_columns("contacts")
    inputs.note_types({key: type_of(_DTYPES.get(kind, object)) for key, kind in columns.items()})
    for contact in contacts:
        row = contact_row(contact, epsg)
        own = {key: cleaned(value) for key, value in row.items() if key not in _INTERNAL}
        status = contact.standing.value
        if not contact.standing.is_live:
            rejected += 1
        elif contact.position is None:
            inputs.list_apart(path.stem, own["contact_id"], "The contact has no position.", own)
        else:
            hazard = Hazard(
                name=own["contact_id"],
                lon=contact.lon,
                lat=contact.lat,
                error_m=own["error_m"] or UNSTATED_ERROR_M,
                is_confirmed=status == "confirmed",
                status=status,
                kind=own["class"],
                score=own["score"],
                note=own.get("note"),
                jpeg=next((seen.crop for seen in contact.sightings if seen.crop), None),
                own={key: value for key, value in own.items() if key not in _USED},
            )
            inputs.hazards.append(hazard)

    def joined(shapes: list[Any]) -> Any:
        return shapely.union_all(within_world(convert_shape(np.array([*filter(None, shapes)], object), epsg, WGS84)))

    coverage = survey.coverage()
    good, poor = ([each.footprint for each in coverage if (each.status == "imaged") is side] for side in (True, False))
    gaps = survey.gaps()
    imaged = polygons_of(joined(good))
    facts = SurveyFacts(
        name=path.stem,
        prefix=prefix,
        searches=[
            [Search(kind=each.kind, recall=each.recall) for each in flight.sought] for flight in survey.flights()
        ],
        imaged=imaged,
        not_imaged=polygons_of(joined(poor + gaps).difference(imaged)),
        rejected=rejected,
        contact_ids=frozenset(contact.contact_id for contact in contacts),
        doubts={Doubt.POOR_IMAGES: len(poor)} if poor else {},
        doubts_in_words=[],
    )
    inputs.surveys.append(facts)
