"""A job's files as Processing outputs, and on the map."""

from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import Qgis

from ..holomine_engine.files.layer_paths import layer_path
from ..holomine_engine.jobs.spec import Kind, Parameter
from ..holomine_engine.language import tr
from ..holomine_engine.survey.signature import LAYERS
from ..holomine_qgis.project_layers import named_layer, refresh, source_of, surveys_in_project, title_of
from .stacking import Sinker

_SHAPES = {"points": Qgis.ProcessingSourceType.VectorPoint, "polygons": Qgis.ProcessingSourceType.VectorPolygon}


def definitions(parameter: Parameter) -> list[core.QgsProcessingOutputDefinition]:
    """The layers and counts that come with an output."""
    # Left to QGIS, a report would be an HTML output, on which its batch dialog raises an error in 3.40 and 3.44.
    file = core.QgsProcessingOutputFile(parameter.processing_name, tr(parameter.label))
    return [
        *[file] * (parameter.kind is Kind.FILE_OUT),
        *(
            core.QgsProcessingOutputVectorLayer(name.upper(), tr(title_of(name)), _SHAPES[shape])
            for name, shape in parameter.layers
        ),
        *(core.QgsProcessingOutputNumber(name.upper(), tr(title)) for name, title in parameter.counts),
    ]


def results(parameter: Parameter, path: str, figures: dict[str, Any]) -> dict[str, Any]:
    """The values of the `definitions`, once the job has written `path`."""
    layers = {name.upper(): layer_path(path, name) for name, _ in parameter.layers if name in figures["layers"]}
    return layers | {name.upper(): figures[name] for name, _ in parameter.counts}


def show(
    parameter: Parameter, path: str, made: dict[str, Any], context: core.QgsProcessingContext, of_survey: bool
) -> None:
    """Refresh the file's layers that are open. If the user asked to load it, load the others. Main thread only.

    A raster `of_survey`, such as a mosaic, goes into that survey's group.
    """
    already = refresh(Path(path), context.project())
    if not context.willLoadLayerOnCompletion(path):
        return
    to_load = context.layersToLoadOnCompletion()
    asked = to_load.pop(path)
    # A temporary file is named after its parameter, in capitals.
    title = tr(parameter.label) if Path(path).stem in made else Path(path).stem
    # Layers are opened here, because Processing would open them without their styles.
    if parameter.layers:
        wanted = [name for name, _ in parameter.layers if name.upper() in made and name not in already]
        layers = [named_layer(Path(path), name) for name in wanted]
    elif already:
        layers = []
    elif Path(path).suffix.lower() == ".gpkg":
        layers = [core.QgsVectorLayer(layer_path(path, "cells"), title)]
    else:
        layers = [core.QgsRasterLayer(path, title)]
    for order, layer in enumerate(reversed(layers), 1):
        details = core.QgsProcessingContext.LayerDetails(layer.name(), asked.project, asked.outputName)
        details.forceName = True
        details.layerSortKey = order * isinstance(layer, core.QgsVectorLayer)
        details.groupName = title if parameter.layers else ""
        above = _above(layer, parameter, made)
        details.setPostProcessor(Sinker(above, stays_apart=not (parameter.layers or of_survey)))
        to_load[context.temporaryLayerStore().addMapLayer(layer).id()] = details
    context.setLayersToLoadOnCompletion(to_load)


def _above(layer: core.QgsMapLayer, parameter: Parameter, made: dict[str, Any]) -> set[tuple[Path | None, str | None]]:
    """The layers that this one must not hide: those listed before it in its file, or for a raster, all results."""
    path, own_name = source_of(layer)
    if parameter.layers:
        names = [name for name, _ in parameter.layers]
        return {(path, name) for name in names[: names.index(str(own_name))]}
    if isinstance(layer, core.QgsVectorLayer):
        return set()
    surveys = {(survey, name) for survey in surveys_in_project() for name in LAYERS}
    files = [Path(value) for value in made.values() if isinstance(value, str) and value.endswith(".gpkg")]
    return surveys | {(file, name) for file in files for name in ("cells", "clusters")}
