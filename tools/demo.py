"""Render a sample flight, run detect-photos on it, and draw the survey: python tools/demo.py FOLDER"""

import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont

from holomine_engine import open_survey
from holomine_engine.geometry.geodesy import WGS84, convert_shape
from holomine_engine.geometry.shapes import polygons_of
from holomine_engine.jobs.cli import main as holomine
from holomine_engine.photos.simulation.flight import Drone, Field, fly, lawnmower, make_field

PX_PER_M = 44
MARGIN_M = 4


def render_flight(folder: Path) -> Field:
    """Twenty photos from 6 m over twelve mines. The task area runs past the flight, which leaves a gap."""
    rng = np.random.default_rng(5)
    field = make_field((18, 14), 0.004, 12, rng)
    drone = Drone(size=(2400, 1800), height_m=6)
    fly(field, drone, lawnmower(field, drone, 4, 5), folder, rng)
    corners = field.on_grid(np.array([(2, 2), (21, 2), (21, 9), (16, 12), (2, 12)]))
    (folder / "task.geojson").write_text(shapely.to_geojson(convert_shape(shapely.Polygon(corners), field.epsg, WGS84)))
    return field


def draw_map(field: Field, survey: Path, picture: Path) -> None:
    width, height = ((field.size_m + 2 * MARGIN_M) * PX_PER_M).astype(int).tolist()
    sheet = Image.new("RGB", (width, height + 60), "white")
    ground = cv2.resize(field.picture, (field.size_m * PX_PER_M).astype(int).tolist(), interpolation=cv2.INTER_AREA)
    sheet.paste(Image.fromarray(ground), (MARGIN_M * PX_PER_M,) * 2)
    pen, font = ImageDraw.Draw(sheet, "RGBA"), ImageFont.load_default(14)
    top_left = field.on_grid(np.array([-MARGIN_M, field.size_m[1] + MARGIN_M]))

    def on_sheet(shape: shapely.Geometry) -> list[tuple[float, float]]:
        return [(x, y) for x, y in (shapely.get_coordinates(shape) - top_left) * (PX_PER_M, -PX_PER_M)]

    footprints = [each.footprint for each in open_survey(survey).coverage() if each.footprint]
    gaps = open_survey(survey).gaps()
    for shapes, fill, line in ((footprints, None, (0, 114, 178)), (gaps, (204, 60, 150, 110), (204, 60, 150))):
        for shape in shapes:
            for polygon in polygons_of(shape).geoms:
                pen.polygon(on_sheet(polygon.exterior), fill, line)
    for spot in on_sheet(shapely.MultiPoint(field.on_grid(field.mines))):
        pen.circle(spot, 4, "white", "black")
    for row in open_survey(survey).contacts():
        ((x, y),) = on_sheet(shapely.Point(row.position))
        pen.circle((x, y), row["error_m"] * PX_PER_M, outline=(255, 214, 0, 130))
        pen.regular_polygon((x, y, 9), 4, 45, (255, 214, 0), "black")
        pen.text(
            (x + 11, y - 8),
            f"{row['contact_id']}  {row['score']:.2f}",
            "black",
            font,
            stroke_width=2,
            stroke_fill="white",
        )
    pen.line([(20, height - 15), (20 + 5 * PX_PER_M, height - 15)], "black", 4)
    pen.text((20, height - 38), "5 m. North is up.", "black", font)
    legend = (
        "Yellow: contacts, with score and 95 % error circle. White: where the simulated mines really are; "
        "GPS shifts the whole flight.\n"
        "Blue: ground imaged by each photo. Pink: task area not imaged. Ground with no contact is not known to be safe."
    )
    pen.text((20, height + 8), legend, "black", font)
    sheet.save(picture)


def main(folder: Path) -> int:
    print("Rendering a sample flight...", flush=True)
    field = render_flight(folder)
    shutil.rmtree(folder / "labels")
    survey = folder / "survey.gpkg"
    status = holomine(
        ["detect-photos", str(folder / "photos"), "--boundary", str(folder / "task.geojson"), "--out", str(survey)]
    )
    if not status:
        draw_map(field, survey, folder / "map.png")
        print(f"The field holds {len(field.mines)} mines among leaves and litter. Contacts are numbered by score.")
        print(f"Open {survey} in QGIS, or look at {folder / 'map.png'}.")
    return status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
