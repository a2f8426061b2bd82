"""A file for the engine to read, for any layer that the user chose."""

import re
from pathlib import Path

from qgis import core
from qgis.core import Qgis, QgsProcessingException

from ..holomine_engine.files.layer_paths import layer_path
from ..holomine_engine.jobs.spec import Parameter
from ..holomine_engine.language import tr
from ..holomine_engine.survey.signature import LAYERS, holds_survey
from ..holomine_qgis.project_layers import layers_of, source_of


def raster_file(layer: core.QgsRasterLayer | None, parameter: Parameter) -> str:
    """The raster's own file, if the engine will read it as the project shows it."""
    if layer is None or layer.providerType() != "gdal":
        raise QgsProcessingException(
            tr("{label}: choose a raster that is stored in a file.", label=tr(parameter.label))
        )
    if layer.crs() != layer.dataProvider().crs():
        raise QgsProcessingException(
            tr(
                "{layer} has one coordinate system in the project and another, or none, in its file. Write it into "
                "the file with Raster > Projections > Assign Projection.",
                layer=layer.name(),
            )
        )
    return str(layer.source())


def is_of_survey(layer: core.QgsMapLayer) -> bool:
    """Whether the layer is one of a survey's own."""
    path, name = source_of(layer)
    return bool(path and name in (None, *LAYERS) and holds_survey(path))


def survey_file(
    layer: core.QgsVectorLayer | None, chosen: object, parameter: Parameter, context: core.QgsProcessingContext
) -> str:
    """The whole file that the layer is from. If QGIS cannot open what was chosen, the engine says why."""
    path = source_of(layer)[0] if layer else Path(str(chosen))
    if not path:
        raise QgsProcessingException(tr("{label}: choose a layer of a survey's GeoPackage.", label=tr(parameter.label)))
    for each in layers_of(path, context.project()):
        if each.isModified():
            raise QgsProcessingException(
                tr("{layer} has unsaved edits. Save or discard them first.", layer=each.name())
            )
    return str(path)


def _own_file(layer: core.QgsVectorLayer) -> str | None:
    """The layer's file, if that holds just what the project shows."""
    parts = core.QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    provider = layer.dataProvider()
    changed = layer.isModified() or layer.subsetString() or layer.fields().count() != provider.fields().count()
    if layer.providerType() != "ogr" or changed or layer.crs() != provider.crs():
        return None
    if (
        any(value for name, value in parts.items() if name not in ("path", "layerName"))
        or not Path(parts["path"]).is_file()
    ):
        return None
    return layer_path(parts["path"], parts.get("layerName"))


def vector_file(
    layer: core.QgsVectorLayer | None,
    source: core.QgsProcessingFeatureSource | None,
    parameter: Parameter,
    context: core.QgsProcessingContext,
) -> str:
    """A copy where needed, so that selections, filters, joins, unsaved edits and a CRS set in the project all count."""
    if source is None:
        raise QgsProcessingException(tr("{label}: the layer cannot be opened.", label=tr(parameter.label)))
    if layer is not None and (own := _own_file(layer)):
        return own
    # Features are named after their file.
    path = core.QgsProcessingUtils.generateTempFilename(re.sub(r"\W+", "_", source.sourceName()) + ".gpkg", context)
    options = core.QgsVectorFileWriter.SaveVectorOptions()
    options.layerName = "copy"
    options.layerOptions = ["FID=holomine_fid", "SPATIAL_INDEX=NO"]
    shapes = Qgis.WkbType.NoGeometry if source.wkbType() == Qgis.WkbType.NoGeometry else Qgis.WkbType.Unknown
    writer = core.QgsVectorFileWriter.create(
        path, source.fields(), shapes, source.sourceCrs(), context.transformContext(), options
    )
    # The engine repairs invalid shapes. QGIS's own check would stop at them, or skip them.
    features = source.getFeatures(core.QgsFeatureRequest(), Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks)
    if not writer.addFeatures(features):
        raise QgsProcessingException(writer.errorMessage())
    del writer  # This closes the file.
    return str(path)


def layer_file(layer: core.QgsMapLayer | None, parameter: Parameter, context: core.QgsProcessingContext) -> str:
    """A file for a raster or a vector layer."""
    if isinstance(layer, core.QgsRasterLayer):
        return raster_file(layer, parameter)
    source = None if layer is None else core.QgsProcessingFeatureSource(layer, context)
    return vector_file(layer, source, parameter, context)
