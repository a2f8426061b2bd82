"""Surveys with known contacts, and deciding on them as the panel does."""

import numpy as np
import pyogrio.raw
import shapely

from holomine_engine import open_survey
from holomine_engine.files.images import to_jpeg
from holomine_engine.survey.finish import finish
from holomine_engine.survey.observations import Observations, Run
from holomine_engine.survey.records import Contact, Coverage, Sighting, Status
from scenes import ground, rows

CORNER = np.array([662_000.0, 5_485_000.0])


def decide(survey, contact_ids, value, field="status", who="analyst"):
    opened = open_survey(survey)
    {"status": opened.decide, "class": opened.set_class, "note": opened.set_note}[field](contact_ids, value, who)


def undo(survey, who="analyst"):
    return open_survey(survey).undo(who)


def draw(survey, point, **fields):
    """Through GDAL, as QGIS does."""
    crs = pyogrio.read_info(survey, "contacts")["crs"]
    values = [np.array([value], object) for value in fields.values()]
    pyogrio.raw.write(
        survey,
        shapely.to_wkb([point]),
        values,
        list(fields),
        layer="contacts",
        geometry_type="Point",
        crs=crs,
        append=True,
    )


def by_id(survey):
    return {row["contact_id"]: row for row in rows(survey, "contacts")}


def plain_survey(
    path,
    points,
    imaged=(-20, -20, 120, 120),
    error_m=3.0,
    views=1,
    epsg=32636,
    corner=CORNER,
    kinds=None,
    flight=None,
    boundary=None,
):
    """Contacts at these metres from the corner, best first; None has no position. Returns their ids."""
    crops = [to_jpeg(ground((96, 96), seed)) for seed in range(min(len(points), 50))]
    contacts = []
    for index, point in enumerate(points):
        score, kind = 0.99 - 0.6 * index / len(points), kinds[index] if kinds else "PFM-1"
        seen = [
            Sighting(
                f"{index // 10}-{view}.jpg", 50.0 * (1 + index % 10), 90.0, 32.0, 30.0, kind, score, crops[index % 50]
            )
            for view in range(views)
        ]
        contacts.append(Contact(seen, score, views, *(() if point is None else (corner + point, error_m))))
    footprint = shapely.box(*(np.tile(corner, 2) + imaged))
    coverage = [Coverage("0-0.jpg", Status.IMAGED, "", 0.4, footprint, error_m=error_m)]
    task = boundary and shapely.box(*(np.tile(corner, 2) + boundary))
    run = Run("detect-photos", path.parent / (flight or path.stem), {})
    finish(Observations(epsg, contacts, coverage, run, task), path, "photo", [])
    return list(by_id(path))
