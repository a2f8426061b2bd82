"""Searching a survey by eye without a window: planning the screens, and recording them as the window does."""

import secrets

import shapely

import holomine_engine
from holomine_engine.survey.editor import editing
from holomine_engine.survey.records import Inspection
from holomine_engine.survey.rows import polygon_blob


def planned(survey, **options):
    options = {"width": 700, "height": 500, **options}
    return holomine_engine.plan_eye_search(survey, out=survey.with_name("screens.json"), **options)


def inspect(survey, screens, who="Ana", when="2026-05-05T10:00:00Z"):
    with editing(survey) as editor:
        for screen in screens:
            same = {name: getattr(screen, name) for name in ("flight", "source", "digest", "gsd_cm", "pixels")}
            earlier = shapely.union_all([each.ground for each in editor.inspections(shapely.from_wkb)])
            new_m2 = (shapely.from_wkt(screen.in_task) - earlier).area
            ground = shapely.from_wkt(screen.ground)
            made = Inspection(uid=secrets.token_hex(8), who=who, when=when, ground=ground, new_m2=new_m2, **same)
            editor.put_inspection(made, polygon_blob(ground, editor.epsg))


def controls_from(survey, east_deg=0.0):
    """Its contacts as control points. With these, a flight as small as the tests' keeps most of its footprints."""
    contacts = holomine_engine.open_survey(survey).contacts()
    views = [(each, next(seen for seen in each.sightings if seen.source != "SIM_0002.JPG")) for each in contacts]
    return [f"{seen.source}, {seen.x_px}, {seen.y_px}, {each.lon + east_deg}, {each.lat}" for each, seen in views]
