"""What the project knows of scans: which lie under a click, and what the classifier said of one."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from qgis import core, gui
from qgis.PyQt.QtCore import Qt, pyqtSignal

from ...holomine_engine.errors import InputError
from ...holomine_engine.survey.file import reading
from ..project_layers import source_of

WAIT_S = 0.2  # For a survey that is being written.


def _classified(survey: Path, source: str = "") -> tuple[list[Path], dict[str, Any] | None]:
    """For a survey of holograms, the folders in which its scans may be, and the sighting in one of them."""
    with suppress(InputError), reading(survey, WAIT_S) as file:
        flights = [flight for flight in file.flights() if flight.job == "classify-holograms"]
        rows = [
            {
                **seen.details,
                **vars(seen),
                "class": seen.kind,
                "contact_id": contact.contact_id,
                "time": flight.searched,
            }
            for flight in flights
            for contact in file.contacts_of(flight.name, source)
            for seen in contact.sightings
            if (seen.flight, seen.source) == (flight.name, source)
        ]
        return [flight.folder for flight in flights], rows[-1] if rows else None
    return [], None


def _layers() -> Iterator[tuple[core.QgsVectorLayer, Path, str | None]]:
    for layer in core.QgsProject.instance().mapLayers().values():
        path, name = source_of(layer)
        if isinstance(layer, core.QgsVectorLayer) and path and path.suffix.lower() == ".gpkg":
            yield layer, path, name


def sighting_of(scan: Path) -> dict[str, Any] | None:
    """From the newest of the project's surveys that has one."""
    found = []
    for survey in {path for _, path, _ in _layers()}:
        for folder in {folder.resolve() for folder in _classified(survey)[0]}:
            if scan.resolve().is_relative_to(folder):
                found.append(_classified(survey, scan.resolve().relative_to(folder).as_posix())[1])
    return max(filter(None, found), key=lambda sighting: sighting["time"], default=None)


def scans_in(area: core.QgsRectangle, canvas: gui.QgsMapCanvas) -> dict[Path, str]:
    """The scans whose footprints meet an area of the map, each with the id of the layer that shows it."""
    found: dict[Path, str] = {}
    for layer, path, _ in _layers():
        names = layer.fields().names()
        if layer.geometryType() != core.Qgis.GeometryType.Polygon or "source" not in names:
            continue
        request = core.QgsFeatureRequest(canvas.mapSettings().mapToLayerCoordinates(layer, area))
        for feature in layer.getFeatures(request.setFlags(core.Qgis.FeatureRequestFlag.ExactIntersect)):
            # The copy that lies beside the layer comes first, in case the two were moved together.
            folders = [path.parent, Path(str(feature["folder"]))] if "folder" in names else _classified(path)[0]
            places = [(folder / str(feature["source"])).resolve() for folder in folders]
            if places:
                found.setdefault(next(filter(Path.is_file, places), places[-1]), layer.id())
    return found


class Picker(gui.QgsMapTool):
    picked = pyqtSignal(object, bool)  # What `scans_in` found, and whether Shift was held.

    def __init__(self, canvas: gui.QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(core.QgsApplication.getThemeCursor(core.QgsApplication.Cursor.Identify))

    def canvasReleaseEvent(self, event: gui.QgsMapMouseEvent) -> None:
        point, reach = event.mapPoint(), self.searchRadiusMU(self.canvas())
        # A scan is tiny at most scales, so a near miss counts, unless another scan is hit squarely.
        exact, near = (core.QgsRectangle.fromCenterAndSize(point, side, side) for side in (reach / 100, 2 * reach))
        found = scans_in(exact, self.canvas()) or scans_in(near, self.canvas())
        self.picked.emit(found, bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
