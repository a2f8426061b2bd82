"""From a job's parameters to Processing's, and from what the user chose back to plain values."""

from typing import Any

from qgis import core
from qgis.core import Qgis, QgsProcessingException

from ..holomine_engine.jobs.spec import Kind, Parameter
from ..holomine_qgis.settings import tr


def processing_name(parameter: Parameter) -> str:
    return "INPUT" if parameter.positional else "OUTPUT" if parameter.name == "out" else parameter.name.upper()


def define(parameter: Parameter) -> core.QgsProcessingParameterDefinition:
    named, kind = (processing_name(parameter), tr(parameter.label)), parameter.kind
    optional = not parameter.required and parameter.default is None
    patterns = " ".join(f"*{suffix}" for suffix in parameter.suffixes)
    files = f"{parameter.label} ({patterns})" if patterns else ""
    if kind is Kind.FOLDER:
        made = core.QgsProcessingParameterFile(*named, Qgis.ProcessingFileParameterBehavior.Folder, optional=optional)
    elif kind is Kind.FILE:
        made = core.QgsProcessingParameterFile(*named, optional=optional, fileFilter=files)
    elif kind is Kind.RASTER:
        made = core.QgsProcessingParameterRasterLayer(*named, optional=optional)
    elif kind is Kind.POLYGONS:
        made = core.QgsProcessingParameterFeatureSource(
            *named, [Qgis.ProcessingSourceType.VectorPolygon], optional=optional
        )
    elif kind in (Kind.NUMBER, Kind.INTEGER):
        types = Qgis.ProcessingNumberParameterType
        number = types.Double if kind is Kind.NUMBER else types.Integer
        made = core.QgsProcessingParameterNumber(*named, number, parameter.default, optional, *parameter.limits)
    elif kind is Kind.TEXT:
        made = core.QgsProcessingParameterString(*named, parameter.default, optional=optional)
    elif kind is Kind.CHOICE:
        made = core.QgsProcessingParameterEnum(
            *named, parameter.choices, defaultValue=parameter.default, usesStaticStrings=True
        )
    elif kind is Kind.FLAG:
        made = core.QgsProcessingParameterBoolean(*named, False)
    elif kind is Kind.SURVEY_OUT:
        made = core.QgsProcessingParameterVectorDestination(*named, Qgis.ProcessingSourceType.VectorPoint)
    elif kind is Kind.RASTER_OUT:
        made = core.QgsProcessingParameterRasterDestination(*named)
    elif kind is Kind.FILE_OUT:
        made = core.QgsProcessingParameterFileDestination(
            *named, files, optional=optional, createByDefault=not optional
        )
    else:
        made = core.QgsProcessingParameterFolderDestination(*named, optional=optional, createByDefault=not optional)
    made.setHelp(tr(parameter.help))
    if parameter.advanced:
        made.setFlags(made.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return made


def value_of(
    algorithm: core.QgsProcessingAlgorithm,
    parameter: Parameter,
    chosen: dict[str, Any],
    context: core.QgsProcessingContext,
) -> Any:
    name, kind = processing_name(parameter), parameter.kind
    raw = chosen.get(name)
    if raw is None or raw == "" or raw == core.NULL:
        return None
    asked = (chosen, name, context)
    if kind is Kind.RASTER:
        return _raster_file(algorithm.parameterAsRasterLayer(*asked), parameter)
    if kind is Kind.POLYGONS:
        return _polygons_file(algorithm.parameterAsSource(*asked), parameter, context)
    if kind in (Kind.NUMBER, Kind.INTEGER):
        return algorithm.parameterAsDouble(*asked)
    if kind is Kind.FLAG:
        return algorithm.parameterAsBoolean(*asked)
    if kind in (Kind.SURVEY_OUT, Kind.RASTER_OUT):
        return algorithm.parameterAsOutputLayer(*asked)
    if kind.is_output:
        return algorithm.parameterAsFileOutput(*asked)
    return (
        algorithm.parameterAsFile(*asked) if kind in (Kind.FILE, Kind.FOLDER) else algorithm.parameterAsString(*asked)
    )


def _raster_file(layer: core.QgsRasterLayer | None, parameter: Parameter) -> str:
    if layer is None or layer.providerType() != "gdal":
        raise QgsProcessingException(tr("{}: choose a raster that is stored in a file.").format(tr(parameter.label)))
    if layer.crs() != layer.dataProvider().crs():
        raise QgsProcessingException(
            tr(
                "{} has one coordinate system in the project and another, or none, in its file. "
                "Write it into the file with Raster > Projections > Assign Projection."
            ).format(layer.name())
        )
    return str(layer.source())


def _polygons_file(
    source: core.QgsProcessingFeatureSource | None, parameter: Parameter, context: core.QgsProcessingContext
) -> str:
    """Always a copy, so that selections, filters, unsaved edits and a CRS set in the project all reach the engine."""
    if source is None:
        raise QgsProcessingException(tr("{}: the layer cannot be opened.").format(tr(parameter.label)))
    path = core.QgsProcessingUtils.generateTempFilename(f"{parameter.name}.gpkg", context)
    options = core.QgsVectorFileWriter.SaveVectorOptions()
    writer = core.QgsVectorFileWriter.create(
        path, core.QgsFields(), Qgis.WkbType.Unknown, source.sourceCrs(), context.transformContext(), options
    )
    # The engine repairs invalid shapes. QGIS's own check would stop at them, or skip them.
    for feature in source.getFeatures(
        core.QgsFeatureRequest(), Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
    ):
        bare = core.QgsFeature()
        bare.setGeometry(feature.geometry())
        if not writer.addFeature(bare):
            raise QgsProcessingException(writer.errorMessage())
    del writer  # This closes the file.
    return str(path)
