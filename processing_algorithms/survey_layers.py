"""A survey's layers as Processing outputs, and on the map."""

from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import Qgis

from ..holomine_qgis.settings import tr

# From the top of the map down.
LAYERS = {
    "contacts": ("Contacts", Qgis.ProcessingSourceType.VectorPoint),
    "sightings": ("Sightings", Qgis.ProcessingSourceType.VectorPoint),
    "gaps": ("Gaps", Qgis.ProcessingSourceType.VectorPolygon),
    "coverage": ("Coverage", Qgis.ProcessingSourceType.VectorPolygon),
}


def outputs() -> list[core.QgsProcessingOutputDefinition]:
    return [
        *(core.QgsProcessingOutputVectorLayer(name.upper(), tr(title), kind) for name, (title, kind) in LAYERS.items()),
        core.QgsProcessingOutputNumber("CONTACT_COUNT", tr("Number of contacts")),
        core.QgsProcessingOutputNumber("NOT_IMAGED", tr("Number of inputs that were not imaged well enough")),
    ]


def results(path: str, figures: dict[str, Any]) -> dict[str, Any]:
    present = [name for name in LAYERS if name != "gaps" or figures["gaps_m2"] is not None]
    counts = {"CONTACT_COUNT": figures["contacts"], "NOT_IMAGED": figures["not_imaged"]}
    return {**{name.upper(): f"{path}|layername={name}" for name in present}, **counts}


def show(made: dict[str, Any], context: core.QgsProcessingContext) -> None:
    """Refresh the survey's layers that are open. If the user asked to load it, load the others, as a group.

    Call this on the main thread.
    """
    path, project = made["OUTPUT"], context.project()
    already = set()
    for layer in project.mapLayers().values() if project else ():
        parts = core.QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
        if layer.providerType() == "ogr" and Path(parts["path"]) == Path(path):
            layer.reload()
            layer.updateExtents()
            layer.triggerRepaint()
            already.add(parts.get("layerName"))
    if not context.willLoadLayerOnCompletion(path):
        return
    to_load = context.layersToLoadOnCompletion()
    asked = to_load.pop(path)
    for order, (name, (title, _)) in enumerate(reversed(LAYERS.items())):
        if name.upper() in made and name not in already:
            details = core.QgsProcessingContext.LayerDetails(
                tr(title), asked.project, name.upper(), core.QgsProcessingUtils.LayerHint.Vector
            )
            details.forceName, details.layerSortKey = True, order
            details.groupName = tr("Survey") if Path(path).stem == "OUTPUT" else Path(path).stem
            # Opened here, because Processing would open it without the style that the file holds.
            layer = context.temporaryLayerStore().addMapLayer(core.QgsVectorLayer(made[name.upper()], tr(title)))
            to_load[layer.id()] = details
    context.setLayersToLoadOnCompletion(to_load)
