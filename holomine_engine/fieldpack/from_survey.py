"""What a survey gives to a pack: its live contacts, what it searched for, and how far its coverage can be trusted."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..files.layers import layer_names
from ..geometry.geodesy import WGS84
from ..geometry.shapes import polygons_of
from ..survey.browse import holds_survey
from ..survey.schema import LAYERS, standing_of
from ..survey.store import read_survey
from ..survey.tables import read_table
from .ground import within_world
from .names import cleaned
from .records import UNSTATED_ERROR_M, Doubt, Hazard, Inputs, Search, SurveyFacts
from .tables import type_of

ENDED = ("not ordnance", "destroyed", "removed")
_USED = ("contact_id", "status", "class", "score", "lon", "lat", "mgrs", "error_m", "note")
_INTERNAL = ("fid", "geometry", "lookalike", "chances", "by_hand")


def layers_of_survey(file: Path) -> tuple[str, ...]:
    """The layers that are a survey's own; none if the file holds no survey."""
    return LAYERS if holds_survey(file) else ()


def standing_of_row(row: Mapping[str, Any]) -> str:
    """The status by which a row that was copied from a survey goes to the field."""
    return standing_of({**row, "status": str(row.get("status"))})


def add_survey(inputs: Inputs, path: Path) -> None:
    """Add the whole survey, whatever filter it has in QGIS."""
    saved = read_survey(path, WGS84)
    crops, rejected = saved.sightings_by_contact(), 0
    inputs.note_types({key: type_of(kind) for key, kind in saved.stored.contacts.fields.items()})
    for row in saved.stored.contacts.rows:
        own = {key: cleaned(value) for key, value in row.items() if key not in _INTERNAL}
        status = standing_of(row)
        if status == "rejected":
            rejected += 1
        elif not row["geometry"] or row["geometry"].is_empty:
            inputs.list_apart(path.stem, own["contact_id"], "The contact has no position.", own)
        else:
            hazard = Hazard(
                name=own["contact_id"],
                lon=row["geometry"].x,
                lat=row["geometry"].y,
                error_m=own["error_m"] or UNSTATED_ERROR_M,
                is_confirmed=status == "confirmed",
                status=status,
                kind=own["class"],
                score=own["score"],
                note=own.get("note"),
                jpeg=next((seen["crop"] for seen in crops[row["contact_id"]] if seen["crop"]), None),
                own={key: value for key, value in own.items() if key not in _USED},
            )
            inputs.hazards.append(hazard)

    def joined(rows: list[Any]) -> Any:
        return shapely.union_all(within_world(np.array([row["geometry"] for row in rows if row["geometry"]], object)))

    good, poor = ([row for row in saved.coverage.rows if (row["status"] == "imaged") is side] for side in (True, False))
    gaps = read_table(path, "gaps", WGS84).rows if "gaps" in layer_names(path) else []
    imaged = polygons_of(joined(good))
    sought = json.loads(saved.run["parameters"]).get("sought", [])
    facts = SurveyFacts(
        name=path.stem,
        prefix=saved.stored.prefix,
        searches=[[Search(kind=each["class"], recall=each["recall"]) for each in sought]],
        imaged=imaged,
        not_imaged=polygons_of(joined(poor + gaps).difference(imaged)),
        rejected=rejected,
        contact_ids=frozenset(row["contact_id"] for row in saved.stored.contacts.rows),
        doubts={Doubt.POOR_IMAGES: len(poor)} if poor else {},
        doubts_in_words=[],
    )
    inputs.surveys.append(facts)
