"""A field pack as the sheets need it: its layers, its manifest, and the words of one language."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from qgis import core
from qgis.PyQt.QtXml import QDomDocument

from ...holomine_engine.errors import InputError
from ...holomine_engine.fieldpack import FORMAT, GEOPACKAGE, MANIFEST
from ...holomine_engine.files.formats import check_format
from ...holomine_engine.files.layer_paths import layer_path
from ...holomine_engine.language import speaking, tr
from ...holomine_engine.printed_words import words_in
from ...holomine_engine.styles import qml_of
from ...holomine_engine.styles.pack import style_in_pack

DEGREES = "EPSG:4326"
_LAYERS = (
    "control_points", "contacts", "turning_points", "error_circles", "stand_off", "areas", "routes", "coverage",
    "blocks", "community", "not_on_map",
)  # fmt: skip
# What a manifest of format 1 does not say.
_FORMAT_1 = {
    "class_stand_off_m": {}, "stand_off_is_set": True, "breaches": 0, "dealt_with": 0, "tests": [], "not_sought": [],
    "doubts": {},
}  # fmt: skip
Row = dict[str, Any]  # A feature's fields, with None for null, and its shape in degrees under "shape".


class Pack:
    """`facts` are the manifest's, and `words` those of printed_words.py."""

    def __init__(self, folder: Path, language: str) -> None:
        if not (folder / MANIFEST).is_file():
            raise core.QgsProcessingException(tr("{folder} holds no field pack. Export one first.", folder=folder))
        self.folder = folder
        self._manifest = (folder / MANIFEST).read_bytes()
        try:
            self.facts = json.loads(self._manifest)
            check_format(self.facts["format"], FORMAT, tr("The pack"))
        except InputError as error:
            raise core.QgsProcessingException(str(error)) from None
        except (ValueError, KeyError, TypeError):
            raise core.QgsProcessingException(
                tr("{manifest} is damaged. Export the pack again.", manifest=MANIFEST)
            ) from None
        self.is_checked = self.facts["format"] > 1
        if not self.is_checked:
            self.facts |= _FORMAT_1 | {"surveys": len(self.facts["tests"])}
        self.words = words_in(language)
        self._language = language
        self.layers = {name: self._open(name) for name in (*_LAYERS, *["breaches"] * self.is_checked)}

    def _open(self, name: str) -> core.QgsVectorLayer:
        layer = core.QgsVectorLayer(layer_path(self.folder / GEOPACKAGE, name), self.words.get(name, name))
        if not layer.isValid():
            raise core.QgsProcessingException(
                tr("{geopackage} is damaged. Export the pack again.", geopackage=GEOPACKAGE)
            )
        # A style that someone saved in the pack might hide a stand-off, so the sheets always use HoloMine's.
        if layer.isSpatial():
            style = QDomDocument()
            style.setContent(qml_of(style_in_pack(name)))
            layer.importNamedStyle(style)
        return layer

    def translated(self, stored: str) -> str:
        """One of the English phrases that HoloMine stores in a column, in the sheets' language."""
        with speaking(self._language):
            return tr(stored)

    def is_replaced(self) -> bool:
        """Whether another export has taken its place since it was opened."""
        return (self.folder / MANIFEST).read_bytes() != self._manifest

    def rows(self, name: str) -> list[Row]:
        """Every feature of a layer."""
        request = core.QgsFeatureRequest().setDestinationCrs(
            core.QgsCoordinateReferenceSystem(DEGREES), core.QgsCoordinateTransformContext()
        )
        return [
            {key: None if value == core.NULL else value for key, value in feature.attributeMap().items()}
            | {"shape": feature.geometry()}
            for feature in self.layers[name].getFeatures(request)
        ]

    @property
    def stamp(self) -> str:
        """Who approved the pack, or why nobody may use it."""
        if self.facts["breaches"]:
            return str(self.words["fails"])
        name = self.facts["approved_by"]
        return str(self.words["approved"].format(name=name, date=self.facts["date"]) if name else self.words["draft"])


def by_area(rows: list[Row]) -> dict[str | None, list[Row]]:
    """The rows of each area, in their order. Those of no area are under None."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["area_id"]].append(row)
    return grouped


def utm_zone(shape: core.QgsGeometry) -> tuple[str, str]:
    """The zone of a shape in degrees: its name and its coordinate system."""
    point = shape.pointOnSurface().asPoint()
    number = int((point.x() + 180) // 6) % 60 + 1
    return (f"{number} N", f"EPSG:{32600 + number}") if point.y() >= 0 else (f"{number} S", f"EPSG:{32700 + number}")


def moved_to(crs: str, shapes: list[core.QgsGeometry]) -> list[core.QgsGeometry]:
    """Copies of shapes in degrees, in another system."""
    systems = (core.QgsCoordinateReferenceSystem(name) for name in (DEGREES, crs))
    transform = core.QgsCoordinateTransform(*systems, core.QgsCoordinateTransformContext())
    copies = [core.QgsGeometry(shape) for shape in shapes]
    for copy in copies:
        copy.transform(transform)
    return copies


def bounds_of(shapes: list[core.QgsGeometry]) -> core.QgsRectangle:
    """The rectangle round all the shapes."""
    bounds = core.QgsRectangle()
    for shape in shapes:
        bounds.combineExtentWith(shape.boundingBox())
    return bounds
