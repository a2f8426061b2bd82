"""How far contacts land from the truth, over simulated flights at 10 m: python benchmarks/positions.py [FLIGHTS]

Each flight is 20 rendered photos, aligned from their pixels by locate-boxes, with the true boxes as labels.
"""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from holomine_engine.geometry.geodesy import WGS84, convert
from holomine_engine.jobs.api import run_job
from holomine_engine.photos.simulation.flight import Drone, Field, fly, lawnmower, make_field

DRONE = Drone(size=(640, 480))  # Alignment works at this size whatever the camera's.


def one_flight(field: Field, folder: Path, rng: np.random.Generator) -> dict[str, list[float]]:
    shift = fly(field, DRONE, lawnmower(field, DRONE, 4, 5), folder, rng)
    mines = field.on_grid(field.mines)

    def locate(name: str, **options: object) -> dict[str, list[dict]]:
        files = {"out": folder / f"{name}.gpkg", "json": folder / f"{name}.json"}
        run_job("locate-boxes", {"folder": folder / "photos", "labels": folder / "labels", **files, **options})
        return json.loads(files["json"].read_text())

    def at(row: dict) -> np.ndarray:
        return convert(row["geometry"]["coordinates"], WGS84, field.epsg)

    aligned, tags = locate("aligned"), locate("tags", no_align=True)
    mine_of = {
        (row["source"], row["x_px"], row["y_px"]): mines[np.hypot(*(mines + shift - at(row)).T).argmin()]
        for row in aligned["sightings"]
    }
    (source, x, y), surveyed = next(iter(mine_of.items()))
    lon, lat = convert(surveyed, field.epsg, WGS84)
    controlled = locate("control", control=f"{source}, {x}, {y}, {lon:.9f}, {lat:.9f}")

    cameras = {row["source"]: convert([row["cam_lon"], row["cam_lat"]], WGS84, field.epsg) for row in tags["coverage"]}
    figures = defaultdict(list)
    for (source, _, _), mine in mine_of.items():
        figures["photo centre: error"].append(np.hypot(*(cameras[source] - mine)))
        figures["photo centre: less the shift"].append(np.hypot(*(cameras[source] - mine - shift)))
    for name, survey in (("tags alone", tags), ("aligned", aligned), ("control point", controlled)):
        truths = {
            row["contact_id"]: mine_of[row["source"], row["x_px"], row["y_px"]] for row in survey["sightings"][::-1]
        }
        figures[f"{name}: contacts a mine"].append(len(truths) / len({tuple(mine) for mine in mine_of.values()}))
        for contact in survey["contacts"]:
            off = at(contact) - truths[contact["contact_id"]]
            figures[f"{name}: error"].append(np.hypot(*off))
            figures[f"{name}: error_m"].append(contact["error_m"])
            figures[f"{name}: within error_m"].append(np.hypot(*off) <= contact["error_m"])
            if survey is not controlled:
                figures[f"{name}: less the shift"].append(np.hypot(*(off - shift)))
    return figures


def measure(flights: int) -> dict[str, float]:
    rng = np.random.default_rng(0)
    figures = defaultdict(list)
    for number in range(flights):
        if number % 10 == 0:
            field = make_field((32, 26), 0.02, 15, rng)
        with tempfile.TemporaryDirectory() as folder:
            for name, values in one_flight(field, Path(folder), rng).items():
                figures[name] += values
    return {name: float(np.mean(values)) for name, values in figures.items()}


if __name__ == "__main__":
    for name, value in measure(int(sys.argv[1]) if sys.argv[1:] else 50).items():
        print(f"{name:36}{value:.3f}")
