"""A survey of 40 flights and 50,000 contacts, for the benchmarks.

One flight is stored as a job stores it. The others are copies of its rows on other ground, which is ten times quicker.
"""

from pathlib import Path

import numpy as np
import shapely

from holomine_engine.files.database import columns_of, transaction
from holomine_engine.files.images import to_jpeg
from holomine_engine.files.shape_blobs import point_blob, point_of, wkb_of
from holomine_engine.geometry.geodesy import WGS84, convert
from holomine_engine.scores.review_order import stored_features
from holomine_engine.survey.editor import editing
from holomine_engine.survey.finish import finish
from holomine_engine.survey.observations import Observations, Run
from holomine_engine.survey.places import degree_fields
from holomine_engine.survey.records import Contact, Coverage, Sighting, Status
from holomine_engine.survey.rows import polygon_blob
from holomine_engine.survey.store import log_run
from holomine_engine.survey.task import boundary_rows, update_ground
from scenes import ground

FLIGHTS = 40
IN_A_ROW = 8  # The flights tile the task.
CONTACTS = 1250  # In each flight.
VIEWS = 3
FEATURES = 128
PHOTOS_A_SIDE = 19
SIDE_M = 100
_TABLES = ("survey_flights", "contacts", "sightings", "crops", "coverage")
# How a column of the first flight becomes that of the flight :number, which lies :east and :north of it.
_COPIED = {
    "fid": "fid + :number * :rows",
    "name": "'flight-' || :number",
    "flight": "'flight-' || :number",
    "prefix": "printf('F%03d', :number)",
    "contact_id": "printf('F%03d', :number) || substr(contact_id, 5)",
    "digest": "replace(digest, ' ', ' ' || :number)",
    "lookalike": "lookalike + 100 * :number",
    "geom": "moved(geom, :east, :north)",
    "estimate": "json_set(estimate, '$[0][0]', json_extract(estimate, '$[0][0]') + :east, "
    "'$[0][1]', json_extract(estimate, '$[0][1]') + :north)",
}


def _first_flight(survey: Path, corner: np.ndarray, epsg: int) -> None:
    rng = np.random.default_rng(0)
    crops = [to_jpeg(ground((96, 96), seed)) for seed in range(50)]
    coverage = []
    for index in range(PHOTOS_A_SIDE**2):
        middle = corner + SIDE_M * (np.array(divmod(index, PHOTOS_A_SIDE)) + rng.uniform(0.3, 0.7, 2)) / PHOTOS_A_SIDE
        coverage.append(Coverage(f"{index}.jpg", Status.IMAGED, "", 0.3, shapely.box(*middle - 5, *middle + 5)))
    contacts = []
    for index in range(CONTACTS):
        score = rng.uniform(0.3, 1)
        looks = {"crop": crops[index % 50], "features": stored_features(rng.normal(0, 0.1, FEATURES))}
        seen = [
            Sighting(f"{view}.jpg", *rng.uniform(0, 3000, 2), 32, 30, "PFM-1", score, **looks)
            for view in rng.choice(len(coverage), VIEWS, replace=False)
        ]
        contacts.append(Contact(seen, score, VIEWS, corner + rng.uniform(0, SIDE_M, 2), 3.4))
    boundary = shapely.box(*corner, *corner + SIDE_M * np.array([IN_A_ROW, FLIGHTS // IN_A_ROW]))
    run = Run("detect-photos", survey.parent / "flight-0", {})
    finish(Observations(epsg, contacts, coverage, run, boundary), survey, "photo", [])


def write_survey(survey: Path, corner: np.ndarray, epsg: int, flights: int = FLIGHTS) -> None:
    """`corner` is the task's south-west corner."""

    def moved(blob: bytes, east: float, north: float) -> bytes | None:
        if len(wkb := wkb_of(blob)) == 21:
            x, y = point_of(blob)
            return point_blob(x + east, y + north, epsg)
        shift = np.array([east, north])
        return polygon_blob(shapely.transform(shapely.from_wkb(wkb), lambda points: points + shift), epsg)

    _first_flight(survey, corner, epsg)
    with transaction(survey) as database:
        database.create_function("moved", 3, moved)
        for table in _TABLES:
            values = ", ".join(_COPIED.get(name, f'"{name}"') for name in columns_of(database, table))
            (rows,) = database.execute(f"SELECT max(fid) FROM {table}").fetchone()
            for number in range(1, flights):
                north, east = (SIDE_M * steps for steps in divmod(number, IN_A_ROW))
                statement = f"INSERT INTO {table} SELECT {values} FROM {table} WHERE fid <= :rows"
                database.execute(statement, {"number": number, "rows": rows, "east": east, "north": north})
        fids, blobs = zip(*database.execute("SELECT fid, geom FROM contacts"), strict=True)
        degrees = convert(np.array(list(map(point_of, blobs))), epsg, WGS84).tolist()
        places = [degree_fields(*place) | {"fid": fid} for fid, place in zip(fids, degrees, strict=True)]
        database.executemany("UPDATE contacts SET lon = :lon, lat = :lat, mgrs = :mgrs WHERE fid = :fid", places)
    with editing(survey) as editor:
        names = [flight.name for flight in editor.flights()]
        log_run(editor, "detect-photos", update_ground(editor, names, boundary_rows(editor)), [])
