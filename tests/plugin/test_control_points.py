import numpy as np
import pytest

import holomine_engine
from scenes import rows


def test_clicks_in_photos_and_on_the_map_move_the_flight_onto_its_control_points(qgis, flight, tmp_path):
    field, folder, shift = flight
    survey = tmp_path / "s.gpkg"
    holomine_engine.locate_boxes(folder / "photos", labels=folder / "labels", out=survey)
    mines = field.on_grid(field.mines)
    points = []
    for seen in list({row["contact_id"]: row for row in rows(survey, "sightings")}.values())[:4]:
        mine = mines[np.hypot(*(mines + shift - seen["geometry"].coords[0]).T).argmin()]
        points.append([seen["source"], [seen["x_px"], seen["y_px"]], mine.tolist()])
    points[3][2][0] += 2

    seen = qgis.drive("control_scenarios.pick", survey=survey, points=points)
    assert np.float64(seen["off"][:3]) == pytest.approx([np.hypot(*shift)] * 3, abs=0.5)
    assert np.float64(seen["residuals"]) == pytest.approx([0, 0, 0, 2], abs=0.4)
    assert seen["tool_returned"]
    assert seen["typo"] == ["Type decimal degrees, such as 36.230112.", seen["off"]]
    assert seen["applied"].startswith("Applied")
    assert np.float64(seen["after"]) == pytest.approx([0, 0, 0], abs=0.1)
    found = np.array([row["geometry"].coords[0] for row in rows(survey, "contacts")])
    assert np.linalg.norm(found[:, None] - mines, axis=2).min(axis=0).max() < 0.15
