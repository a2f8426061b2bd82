"""Does a pack ever lead a team into a stand-off? python benchmarks/pack_safety.py [PACKS]

Each pack has 40 random fields, somewhere on Earth: two surveys and a list of hazards, stand-offs by class, and control
points. It is drafted, approved, and measured from its GPX and shapefiles alone, against the contacts as they were made
up. Polygons drawn at random then go into a second pack, which must mark exactly the legs that are too near.
Nothing of HoloMine's geometry is used to measure.
"""

import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyproj
import shapely
from defusedxml import ElementTree

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import holomine_engine
from minefields import table, vector
from packs import read
from reviews import decide, plain_survey

GEOD = pyproj.Geod(ellps="WGS84")
CLASSES = ("PFM-1", "PMN-2", "TM-62", "OZM-72")
FIELD_SPACING_M = 2500
ROUNDING_M = 0.02  # A leg this near to the edge of a stand-off may be marked or not.


@dataclass(frozen=True)
class Truth:
    """The live contacts in degrees, and how far everything must keep from each."""

    places: np.ndarray
    radii_m: np.ndarray

    def clearance_m(self, start: tuple[float, float], end: tuple[float, float]) -> float:
        """How far the leg keeps out of the nearest stand-off, by true bearings and distances from its start."""
        targets = np.vstack([end, self.places])
        bearings, _, distances_m = GEOD.inv(*np.broadcast_to(start, targets.shape).T, *targets.T)
        points = distances_m[:, None] * np.c_[np.sin(np.radians(bearings)), np.cos(np.radians(bearings))]
        near = distances_m[1:] - self.radii_m < distances_m[0] + 50
        leg = shapely.LineString([(0, 0), points[0]]) if distances_m[0] else shapely.Point(0, 0)
        return float((shapely.distance(leg, shapely.points(points[1:][near])) - self.radii_m[near]).min(initial=50))


def make_up(folder: Path, rng: np.random.Generator, fields: int) -> tuple[dict, Truth, list]:
    """The options for both jobs, the truth, and a polygon in degrees round each field."""
    epsg = int(rng.choice([32600, 32700]) + rng.choice([1, 18, 33, 36, 37, 48, 60]))
    corner = rng.uniform((2.6e5, 2.5e6), (7.2e5, 7.0e6))
    to_degrees = pyproj.Transformer.from_crs(epsg, 4326, always_xy=True)
    if epsg % 100 == 60:  # The 180th meridian then runs through the first field.
        corner = np.array(to_degrees.transform(180, to_degrees.transform(*corner)[1], direction="INVERSE"))

    def degrees(points: np.ndarray) -> np.ndarray:
        return np.transpose(to_degrees.transform(*(corner + points).T.tolist()))

    centres = FIELD_SPACING_M * np.c_[np.divmod(np.arange(fields), 7)]
    spreads_m = np.exp(rng.uniform(np.log(5), np.log(300), fields))
    general_m = round(float(np.exp(rng.uniform(0, np.log(100)))), 1)
    by_class_m = {kind: round(float(rng.uniform(1, 150))) for kind in CLASSES[2:]}
    sources, places, radii_m = [], [], []
    for name in ("first.gpkg", "second.gpkg", "list.csv"):
        owners = np.repeat(np.arange(fields), rng.integers(1, 5, fields))
        points = centres[owners] + spreads_m[owners, None] * rng.normal(size=(len(owners), 2))
        kinds = rng.choice(CLASSES, len(points)).tolist()
        statuses = np.full(len(points), "confirmed", object)
        if name.endswith(".csv"):
            errors_m = rng.uniform(0.5, 40, len(points)).round(1)
            lon, lat = degrees(points).round(8).T
            table(folder / name, lon=lon, lat=lat, error_m=errors_m, **{"class": kinds})
        else:
            errors_m = np.full(len(points), round(rng.uniform(0.3, 12), 1))
            ids = np.array(
                plain_survey(folder / name, points, error_m=errors_m[0], epsg=epsg, corner=corner, kinds=kinds)
            )
            statuses = rng.choice(["confirmed", "unsure", "unreviewed", "rejected"], len(points))
            for status in ("confirmed", "unsure", "rejected"):
                decide(folder / name, ids[statuses == status].tolist(), status)
        live = statuses != "rejected"
        sources.append(folder / name)
        places.append(degrees(points)[live])
        radii_m.append((errors_m + [by_class_m.get(kind, general_m) for kind in kinds])[live])
    truth = Truth(np.concatenate(places), np.concatenate(radii_m))

    # Users choose control points that are clear, but some only just.
    gates = degrees(
        np.repeat(centres, 3, axis=0) + (100 + 2 * np.repeat(spreads_m, 3))[:, None] * rng.normal(size=(3 * fields, 2))
    )
    gates = np.array([gate for gate in gates.round(8) if truth.clearance_m(gate, gate) > ROUNDING_M])
    options = {"stand_off": general_m, "class_stand_off": [f"{kind}={metres}" for kind, metres in by_class_m.items()]}
    options["control_points"] = table(folder / "gates.csv", lon=gates[:, 0], lat=gates[:, 1])
    clouds = centres[:, None] + (60 + 2 * spreads_m)[:, None, None] * rng.normal(size=(fields, 6, 2))
    hulls = shapely.convex_hull(shapely.multipoints(corner + clouds))
    # As cancelled land, they may overlap without closing each other's legs.
    drawn = vector(folder / "drawn.gpkg", hulls, f"EPSG:{epsg}", status=["cancelled"] * fields)
    return options, truth, [sources, drawn]


def legs_in_gpx(pack: Path) -> list[tuple]:
    """Each waypoint that is not a hazard as a leg of no length, and each piece of each track."""
    legs = []
    for path in pack.glob("*.gpx"):
        document = ElementTree.parse(path)
        for waypoint in document.iterfind("{*}wpt"):
            if not waypoint.findtext("{*}name").startswith("HAZ"):
                legs.append(((float(waypoint.get("lon")), float(waypoint.get("lat"))),) * 2)
        for segment in document.iterfind(".//{*}trkseg"):
            points = [(float(point.get("lon")), float(point.get("lat"))) for point in segment]
            legs += pairwise(points)
    return legs


def legs_in_shapefiles(pack: Path) -> list[tuple]:
    """Each control point, and each leg as it is walked by its bearing and distance, with its row."""
    legs = [(row["geometry"].coords[0],) * 2 + (row,) for row in read(pack / "shapefiles/control_points.zip")]
    for row in read(pack / "shapefiles/turning_points.zip"):
        start = row["geometry"].coords[0]
        if np.isfinite(row["bearing"]):
            legs.append((start, GEOD.fwd(*start, row["bearing"], row["distance_m"])[:2], row))
    return legs


def try_pack(seed: int, fields: int = 40) -> tuple[Counter, float]:
    """What was measured, with any faults; and the least clearance of the approved pack, in metres."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        options, truth, (sources, drawn) = make_up(folder, np.random.default_rng(seed), fields)
        holomine_engine.draft_hazard_areas(sources, out=folder / "areas.gpkg", **options)
        layers = [*sources, folder / "areas.gpkg"]
        packed = holomine_engine.export_field_pack(layers, approved_by="the leader", out=folder / "pack", **options)
        given = legs_in_shapefiles(folder / "pack")
        clearances_m = [truth.clearance_m(*leg[:2]) for leg in (*legs_in_gpx(folder / "pack"), *given)]
        tally = Counter(fields=fields, contacts=len(truth.places), legs=len(clearances_m))
        tally["benchmark legs"] = sum(row.get("edge") == "benchmark" for *_, row in given)
        tally["FAULT: in a stand-off"] = sum(clearance_m < 0 for clearance_m in clearances_m)
        tally["FAULT: contacts lost"] = abs(len(truth.places) - packed.contact_count)

        holomine_engine.export_field_pack([*sources, drawn], out=folder / "drawn", **options)
        rows = read(folder / "drawn/shapefiles/turning_points.zip")
        place_of = {(row["area_id"], row["point"]): row["geometry"].coords[0] for row in rows}
        for row in rows:
            clearance_m = truth.clearance_m(row["geometry"].coords[0], place_of[row["area_id"], row["to"]])
            is_marked = bool(row["check"])
            tally["drawn legs marked" if is_marked else "drawn legs passed"] += 1
            tally["FAULT: wrongly marked or passed"] += clearance_m > ROUNDING_M if is_marked else clearance_m < 0
    return tally, min(clearances_m)


if __name__ == "__main__":
    tallies, clearances_m = zip(*map(try_pack, range(int(sys.argv[1]) if sys.argv[1:] else 50)), strict=True)
    for key in tallies[0]:
        print(f"{key}: {sum(tally[key] for tally in tallies):,}")
    print(f"least clearance of an approved pack: {min(clearances_m):.2f} m")
