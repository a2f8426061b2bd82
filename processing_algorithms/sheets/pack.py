"""A field pack as the sheets need it: its layers with legends in one language, and its manifest."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from qgis import core

from ...holomine_engine.fieldpack import FORMAT, MANIFEST
from ...holomine_engine.files.layer_paths import layer_path
from ...holomine_qgis.settings import ROOT, tr

# From the top of the map down.
LAYERS = ("control_points", "contacts", "turning_points", "error_circles", "stand_off", "areas", "routes", "coverage")
DEGREES = "EPSG:4326"
Row = dict[str, Any]


class Pack:
    def __init__(self, folder: Path, language: str) -> None:
        if not (folder / MANIFEST).is_file():
            raise core.QgsProcessingException(tr("{} holds no field pack. Export one first.").format(folder))
        self.folder, self.facts = folder, json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        if self.facts["format"] > FORMAT:
            raise core.QgsProcessingException(tr("The pack was made by a newer HoloMine. Update HoloMine to print it."))
        self.words = json.loads((ROOT / "resources" / "sheet_words.json").read_text(encoding="utf-8"))[language]
        self.layers = {name: self._open(name) for name in (*LAYERS, "blocks", "community", "not_on_map")}
        for name, other in (("contacts", "unreviewed"), ("coverage", "not_imaged")):
            renderer = self.layers[name].renderer()
            for index, category in enumerate(renderer.categories()):
                renderer.updateCategoryLabel(index, self.words[category.value() or other])

    def _open(self, name: str) -> core.QgsVectorLayer:
        layer = core.QgsVectorLayer(layer_path(self.folder / "pack.gpkg", name), self.words.get(name, name))
        if not layer.isValid():
            raise core.QgsProcessingException(tr("pack.gpkg is missing or damaged. Export the pack again."))
        return layer

    def rows(self, name: str) -> list[Row]:
        """With None for null, and the shape in degrees under "shape"."""
        request = core.QgsFeatureRequest().setDestinationCrs(
            core.QgsCoordinateReferenceSystem(DEGREES), core.QgsCoordinateTransformContext()
        )
        return [
            {key: None if value == core.NULL else value for key, value in feature.attributeMap().items()}
            | {"shape": feature.geometry()}
            for feature in self.layers[name].getFeatures(request)
        ]

    def by_area(self, name: str) -> dict[str | None, list[Row]]:
        grouped = defaultdict(list)
        for row in self.rows(name):
            grouped[row["area_id"]].append(row)
        return grouped

    @property
    def stamp(self) -> str:
        name = self.facts["approved_by"]
        return str(self.words["approved"].format(name=name, date=self.facts["date"]) if name else self.words["draft"])


def utm_zone(shape: core.QgsGeometry) -> tuple[str, str]:
    """The zone of a shape in degrees: its name and its coordinate system."""
    point = shape.pointOnSurface().asPoint()
    number, north = int((point.x() + 180) // 6) % 60 + 1, point.y() >= 0
    return f"{number} {'N' if north else 'S'}", f"EPSG:{(32600 if north else 32700) + number}"


def bounds_in(shapes: list[core.QgsGeometry], crs: str) -> core.QgsRectangle:
    systems = (core.QgsCoordinateReferenceSystem(name) for name in (DEGREES, crs))
    bounds, transform = core.QgsRectangle(), core.QgsCoordinateTransform(*systems, core.QgsCoordinateTransformContext())
    for shape in shapes:
        moved = core.QgsGeometry(shape)
        moved.transform(transform)
        bounds.combineExtentWith(moved.boundingBox())
    return bounds
