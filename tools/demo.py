"""Search the tutorial's sample photos, and draw the result on their mosaic: python tools/demo.py FOLDER"""

import sys
from pathlib import Path

import numpy as np
import rasterio
import shapely
from PIL import Image, ImageDraw, ImageFont

from holomine_engine import open_survey
from holomine_engine.geometry.geodesy import WGS84, convert
from holomine_engine.geometry.shapes import polygons_of
from holomine_engine.jobs.cli import main as holomine
from holomine_engine.styles import looks

PX_PER_M = 56
LEGEND_PX = 100
LIKELY = 0.8  # Contacts with a lower score are drawn small, with no name.
FONT = ImageFont.load_default(15)
# For each of the map's shapes, the corners' distances from the centre, clockwise from the top.
RADII = {
    "triangle": [1.2] * 3,
    "diamond": [1.1] * 4,
    "pentagon": [1.1] * 5,
    "star": [1.4, 0.6] * 5,
    "cross_fill": [1.3, 0.5] * 4,
}


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(map(int, colour.split(",")))


def draw_marker(pen: ImageDraw.ImageDraw, centre: np.ndarray, kind: str, size_px: float) -> None:
    radii = np.array(RADII.get(looks.CLASS_SHAPES.get(kind, ""), [1.0] * 16))
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    corners = centre + size_px * radii[:, None] * np.c_[np.sin(angles), -np.cos(angles)]
    pen.polygon(corners.ravel().tolist(), rgb(looks.STATUS_COLOURS["unreviewed"]), "black")


def draw_legend(pen: ImageDraw.ImageDraw, top: int) -> None:
    for number, kind in enumerate(looks.CLASS_SHAPES):
        draw_marker(pen, np.array([24 + 130 * number, top + 22]), kind, 8)
        pen.text((40 + 130 * number, top + 13), kind, "black", FONT)
    pen.line([(720, top + 22), (720 + 2 * PX_PER_M, top + 22)], "black", 4)
    pen.text((730 + 2 * PX_PER_M, top + 13), "2 m. North is up.", "black", FONT)
    text = (
        f"Yellow: contacts. Those that score under {LIKELY} are small. White ring: where a made-up mine really is.\n"
        "Purple: task area that was not imaged. Ground with no contact is not known to be safe."
    )
    pen.text((14, top + 46), text, "black", FONT)


def draw_map(folder: Path) -> None:
    """Write map.png, from the survey, its mosaic and the true places of the mines."""
    survey = open_survey(folder / "survey.gpkg")
    with rasterio.open(folder / "survey-mosaic.tif") as mosaic:
        west, south, east, north = mosaic.bounds
        size = (round((east - west) * PX_PER_M), round((north - south) * PX_PER_M))
        ground = Image.fromarray(mosaic.read((1, 2, 3)).transpose(1, 2, 0)).resize(size)
        has_data = Image.fromarray(mosaic.dataset_mask()).resize(size)
    sheet = Image.new("RGB", (size[0], size[1] + LEGEND_PX), "white")
    sheet.paste(ground, (0, 0), has_data)
    pen = ImageDraw.Draw(sheet, "RGBA")

    def on_sheet(places: np.ndarray) -> np.ndarray:
        return (np.asarray(places) - (west, north)) * (PX_PER_M, -PX_PER_M)

    for gap in polygons_of(shapely.union_all(survey.gaps())).geoms:
        corners = on_sheet(shapely.get_coordinates(gap.exterior))
        pen.polygon(corners.ravel().tolist(), (*rgb(looks.NOT_IMAGED), 110), rgb(looks.NOT_IMAGED))
    mines = np.loadtxt(folder / "truth.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    for mine in on_sheet(convert(mines, WGS84, survey.epsg)):
        pen.circle(mine.tolist(), 22, outline="white", width=2)
    for contact in sorted(survey.contacts(), key=lambda each: each.score):
        centre = on_sheet(contact.position)
        draw_marker(pen, centre, contact.kind, 9 if contact.score >= LIKELY else 4)
        if contact.score >= LIKELY:
            name = f"{contact.kind} {contact.score:.2f}"
            pen.text((centre + np.array([28, -9])).tolist(), name, "black", FONT, stroke_width=2, stroke_fill="white")
    draw_legend(pen, size[1])
    sheet.save(folder / "map.png")


def main(folder: Path) -> int:
    survey = folder / "survey.gpkg"
    for command in (
        ("make-sample", "--only-photos", "--out", folder),
        ("detect-photos", folder / "photos", "--boundary", folder / "task.geojson", "--out", survey),
        ("mosaic-photos", survey, "--out", folder / "survey-mosaic.tif"),
    ):
        print("holomine", *command, flush=True)
        if status := holomine(list(map(str, command))):
            return status
    draw_map(folder)
    print(f"Look at {folder / 'map.png'}, or open {survey} in QGIS. docs/tutorial.md goes on from here.")
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
