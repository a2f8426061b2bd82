"""The project's layers that come from a file."""

from pathlib import Path

from qgis import core

from ..holomine_engine.errors import InputError
from ..holomine_engine.files.database import LockedError
from ..holomine_engine.files.layer_paths import layer_path
from ..holomine_engine.language import tr
from ..holomine_engine.survey.signature import holds_survey

_SURVEY_ENTRY = ("HoloMine", "survey")
GLANCE_WAIT_S = 0.05  # For a lock, where the window must not freeze.


def source_of(layer: core.QgsMapLayer) -> tuple[Path | None, str | None]:
    """The layer's file and its name in that file."""
    if layer.providerType() not in ("ogr", "gdal"):
        return None, None
    parts = core.QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return Path(parts["path"]), parts.get("layerName")


def layers_of(path: Path, project: core.QgsProject | None) -> list[core.QgsMapLayer]:
    """The project's layers that are read from this file."""
    return [layer for layer in (project.mapLayers().values() if project else ()) if source_of(layer)[0] == path]


def refresh(path: Path, project: core.QgsProject | None) -> set[str | None]:
    """Reload the file's layers that are open, and return their names in it."""
    layers = layers_of(path, project)
    for layer in layers:
        layer.reload()
        if isinstance(layer, core.QgsVectorLayer):
            layer.updateFields()
            layer.updateExtents()
        layer.triggerRepaint()
    return {source_of(layer)[1] for layer in layers}


def title_of(layer_name: str) -> str:
    """A layer's name as the map's legend shows it."""
    return layer_name.replace("_", " ").capitalize()


def named_layer(path: Path, name: str) -> core.QgsVectorLayer:
    """One layer of a GeoPackage, called after its file, so that two surveys' contacts can be told apart."""
    return core.QgsVectorLayer(layer_path(path, name), f"{path.stem} · {tr(title_of(name))}")


def mosaic_path(survey: Path) -> Path:
    """Where the survey's mosaic is made after detection."""
    return survey.with_name(f"{survey.stem}-mosaic.tif")


def remember_survey(path: str, project: core.QgsProject | None) -> None:
    """A job has written this survey, so it is the task's own. That is saved with the project."""
    if project:
        project.writeEntry(*_SURVEY_ENTRY, project.writePath(path))


def surveys_in_project() -> list[Path]:
    """The surveys whose contacts are in the project. The task's own comes first.

    That is the one that a job last wrote, as a colleague's copy may lie above it. The rest follow from the top of
    the map down. Hidden ones come last.
    """
    project = core.QgsProject.instance()
    latest = Path(project.readPath(project.readEntry(*_SURVEY_ENTRY)[0]))
    nodes = [node for node in project.layerTreeRoot().findLayers() if project.mapLayer(node.layerId())]
    nodes.sort(key=lambda node: (not node.isVisible(), source_of(node.layer())[0] != latest))
    from_the_top = [node.layer() for node in nodes]
    sources = map(source_of, [*from_the_top, *project.mapLayers().values()])
    return list(filter(_may_hold_survey, dict.fromkeys(path for path, name in sources if path and name == "contacts")))


def _may_hold_survey(path: Path) -> bool:
    """A file that is being saved to stays on offer, and a damaged one is left out."""
    try:
        return holds_survey(path, GLANCE_WAIT_S)
    except InputError as error:
        return isinstance(error, LockedError)


def add_group(title: str, layers: list[core.QgsMapLayer], on_top: bool = True) -> core.QgsLayerTreeGroup:
    """`layers` run from the top of the map down."""
    project = core.QgsProject.instance()
    group = project.layerTreeRoot().insertGroup(0 if on_top else -1, title)
    for layer in layers:
        group.addLayer(project.addMapLayer(layer, False))
    return group


def add_under_points(photo: core.QgsRasterLayer, layer_id: str) -> None:
    """Under the points, so that it hides no contact, and over the footprints and base maps."""
    project = core.QgsProject.instance()
    node = project.layerTreeRoot().findLayer(layer_id)
    group = node.parent() if node else project.layerTreeRoot()
    layers = [getattr(child, "layer", lambda: None)() for child in group.children()]
    points = [
        index
        for index, layer in enumerate(layers)
        if isinstance(layer, core.QgsVectorLayer) and layer.geometryType() == core.Qgis.GeometryType.Point
    ]
    group.insertLayer(max(points, default=-1) + 1, project.addMapLayer(photo, False)).setExpanded(False)
