"""What the project knows of scans: which lie under a click, and what the classifier said of one."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from qgis import core, gui
from qgis.PyQt.QtCore import Qt, pyqtSignal

from ...holomine_engine.errors import InputError
from ...holomine_engine.survey.opening import reading
from ...holomine_engine.survey.records import Flight, Sighting
from ..project_layers import source_of

WAIT_S = 0.2  # For a survey that is being written.


def _layers() -> Iterator[tuple[core.QgsVectorLayer, Path]]:
    """The project's GeoPackage layers, each with its file."""
    for layer in core.QgsProject.instance().mapLayers().values():
        path, _ = source_of(layer)
        if isinstance(layer, core.QgsVectorLayer) and path and path.suffix.lower() == ".gpkg":
            yield layer, path


def _radar_flights(survey: Path) -> list[Flight]:
    """Empty if the file is no survey, or cannot be read now."""
    with suppress(InputError), reading(survey, WAIT_S) as file:
        return [flight for flight in file.flights() if flight.job == "classify-holograms"]
    return []


def _verdicts(survey: Path, flight: Flight, scan: Path) -> list[Sighting]:
    """The model's sightings in the scan, without any that a person added."""
    if not scan.resolve().is_relative_to(flight.folder.resolve()):
        return []
    source = scan.resolve().relative_to(flight.folder.resolve()).as_posix()
    with suppress(InputError), reading(survey, WAIT_S) as file:
        sightings = [seen for contact in file.contacts_of(flight.name, source) for seen in contact.sightings]
        return [
            seen for seen in sightings if (seen.flight, seen.source) == (flight.name, source) and seen.score is not None
        ]
    return []


def sighting_of(scan: Path) -> Sighting | None:
    """From the latest run among the project's surveys that has one."""
    flights = [(survey, flight) for survey in {path for _, path in _layers()} for flight in _radar_flights(survey)]
    flights.sort(key=lambda pair: pair[1].searched, reverse=True)
    return next((seen for survey, flight in flights for seen in _verdicts(survey, flight, scan)), None)


def _folders_of(feature: core.QgsFeature, path: Path) -> list[Path]:
    """Where the scan of a footprint, or of a row of coverage, in the file `path` may be."""
    names = feature.fields().names()
    if "folder" in names:
        # The copy that lies beside the layer comes first, in case the two were moved together.
        return [path.parent, Path(str(feature["folder"]))]
    return [each.folder for each in _radar_flights(path) if "flight" not in names or each.name == feature["flight"]]


def scans_in(area: core.QgsRectangle, canvas: gui.QgsMapCanvas) -> dict[Path, str]:
    """The scans whose footprints meet an area of the map, each with the id of the layer that shows it."""
    found: dict[Path, str] = {}
    for layer, path in _layers():
        if layer.geometryType() != core.Qgis.GeometryType.Polygon or "source" not in layer.fields().names():
            continue
        request = core.QgsFeatureRequest(canvas.mapSettings().mapToLayerCoordinates(layer, area))
        for feature in layer.getFeatures(request.setFlags(core.Qgis.FeatureRequestFlag.ExactIntersect)):
            places = [(folder / str(feature["source"])).resolve() for folder in _folders_of(feature, path)]
            if places:
                found.setdefault(next(filter(Path.is_file, places), places[-1]), layer.id())
    return found


class Picker(gui.QgsMapTool):
    """The map tool that finds the scans under a click."""

    picked = pyqtSignal(object, bool)  # What `scans_in` found, and whether Shift was held.

    def __init__(self, canvas: gui.QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(core.QgsApplication.getThemeCursor(core.QgsApplication.Cursor.Identify))

    def canvasReleaseEvent(self, event: gui.QgsMapMouseEvent) -> None:
        point = event.mapPoint()
        reach = self.searchRadiusMU(self.canvas())
        # A scan is tiny at most scales, so a near miss counts, unless another scan is hit squarely.
        exact, near = (core.QgsRectangle.fromCenterAndSize(point, side, side) for side in (reach / 100, 2 * reach))
        found = scans_in(exact, self.canvas()) or scans_in(near, self.canvas())
        self.picked.emit(found, bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
