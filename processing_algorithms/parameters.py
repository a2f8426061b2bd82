"""From a job's parameters to Processing's, and from what the user chose back to plain values."""

from dataclasses import replace
from typing import Any

from qgis import core
from qgis.core import Qgis

from ..holomine_engine.jobs.choices import choice_name
from ..holomine_engine.jobs.spec import Job, Kind, Parameter
from ..holomine_engine.language import tr
from .layer_files import is_of_survey, layer_file, raster_file, survey_file, vector_file
from .offers import offered


def define(parameter: Parameter, job: Job) -> core.QgsProcessingParameterDefinition:
    """The Processing parameter for one of the job's."""
    if parameter in job.settings and parameter.default is not None:
        # A dialog would send its default as if the user had chosen it, and that would replace the flight's own value.
        default = choice_name(str(parameter.default)) if parameter.choices else parameter.default
        blank = tr("Left blank, it is the flight's stored value, or else {default}.", default=default)
        parameter = replace(parameter, default=None, help=f"{tr(parameter.help)} {blank}")
    made = _output(parameter) if parameter.kind.is_output else _input(parameter, job)
    lasting = tr(" Left as a temporary file, it is saved beside the project, or else beside the input.")
    made.setHelp(tr(parameter.help) + (lasting if parameter.lasting else ""))
    if offer := offered(parameter, job):
        made.setGuiDefaultValueOverride(offer)
    if parameter.advanced:
        made.setFlags(made.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return made


def _is_optional(parameter: Parameter) -> bool:
    return not parameter.required and parameter.default is None


def _file_filter(parameter: Parameter) -> str:
    patterns = " ".join(f"*{suffix}" for suffix in parameter.suffixes)
    return f"{tr(parameter.label)} ({patterns})" if patterns else ""


def _input(parameter: Parameter, job: Job) -> core.QgsProcessingParameterDefinition:
    named = (parameter.processing_name, tr(parameter.label))
    kind = parameter.kind
    optional = _is_optional(parameter)
    sources = Qgis.ProcessingSourceType
    source = {
        Kind.RASTER: sources.Raster,
        Kind.POLYGONS: sources.VectorPolygon,
        Kind.TABLE: sources.Vector,
        Kind.LAYERS: sources.Vector,
        Kind.SURVEY: sources.VectorAnyGeometry,
    }.get(kind)
    if parameter.multiple and source is not None:
        made = core.QgsProcessingParameterMultipleLayers(*named, source, optional=optional)
    elif parameter.multiple:
        lines = tr("{named}, one on each line", named=named[1])
        made = core.QgsProcessingParameterString(named[0], lines, multiLine=True, optional=True)
        if parameter.parent:  # By name, so that the module is loaded only where there are dialogs.
            made.setDescription(named[1])
            made.setMetadata({"widget_wrapper": {"class": f"{__package__}.event_types.EventTypes"}})
    elif kind is Kind.FIELD:
        (parent,) = (other.processing_name for other in job.parameters if other.name == parameter.parent)
        made = core.QgsProcessingParameterField(*named, parameter.default, parent, optional=not parameter.required)
    elif kind is Kind.MAP:
        made = core.QgsProcessingParameterMapLayer(*named, optional=optional, types=[sources.Raster, sources.Vector])
    elif kind in (Kind.FOLDER, Kind.FILE_OR_FOLDER):  # A file's path can be typed or dropped into a folder box.
        made = core.QgsProcessingParameterFile(*named, Qgis.ProcessingFileParameterBehavior.Folder, optional=optional)
    elif kind is Kind.FILE:
        made = core.QgsProcessingParameterFile(*named, optional=optional, fileFilter=_file_filter(parameter))
    elif kind is Kind.SURVEY:
        made = core.QgsProcessingParameterVectorLayer(*named, [sources.VectorAnyGeometry], optional=optional)
    elif kind is Kind.RASTER:
        made = core.QgsProcessingParameterRasterLayer(*named, optional=optional)
    elif kind in (Kind.POLYGONS, Kind.TABLE):
        made = core.QgsProcessingParameterFeatureSource(*named, [source], optional=optional)
    elif kind in (Kind.NUMBER, Kind.INTEGER):
        types = Qgis.ProcessingNumberParameterType
        number = types.Double if kind is Kind.NUMBER else types.Integer
        made = core.QgsProcessingParameterNumber(*named, number, parameter.default, optional, *parameter.limits)
    elif kind is Kind.TEXT:
        made = core.QgsProcessingParameterString(*named, parameter.default, optional=optional)
        if parameter.parent:
            made.setMetadata({"widget_wrapper": {"class": f"{__package__}.flight_names.FlightNames"}})
    elif kind is Kind.CHOICE:
        made = core.QgsProcessingParameterEnum(
            *named, parameter.choices, defaultValue=parameter.default, optional=optional, usesStaticStrings=True
        )
    else:
        made = core.QgsProcessingParameterBoolean(*named, False)
    return made


def _output(parameter: Parameter) -> core.QgsProcessingParameterDefinition:
    named = (parameter.processing_name, tr(parameter.label))
    created = {"optional": _is_optional(parameter), "createByDefault": parameter.always or not _is_optional(parameter)}
    if parameter.kind is Kind.SURVEY_OUT:
        return core.QgsProcessingParameterVectorDestination(*named, Qgis.ProcessingSourceType.VectorPoint)
    if parameter.kind is Kind.LAYER_OUT:
        return core.QgsProcessingParameterVectorDestination(*named, Qgis.ProcessingSourceType.VectorPolygon, **created)
    if parameter.kind is Kind.RASTER_OUT:
        return core.QgsProcessingParameterRasterDestination(*named, **created)
    if parameter.kind is Kind.FILE_OUT:
        files = _file_filter(parameter) or tr("All files (*.*)")
        return core.QgsProcessingParameterFileDestination(*named, files, **created)
    return core.QgsProcessingParameterFolderDestination(*named, **created)


def value_of(
    algorithm: core.QgsProcessingAlgorithm,
    parameter: Parameter,
    chosen: dict[str, Any],
    context: core.QgsProcessingContext,
) -> Any:
    """What the user chose, as the engine's command line takes it. A layer becomes a file."""
    name = parameter.processing_name
    kind = parameter.kind
    raw = chosen.get(name)
    if raw is None or raw == "" or raw == core.NULL:
        return None
    asked = (chosen, name, context)
    if kind is Kind.SURVEY and not parameter.multiple:
        return survey_file(algorithm.parameterAsVectorLayer(*asked), raw, parameter, context)
    if parameter.multiple and kind in (Kind.TEXT, Kind.INTEGER):
        return [line.strip() for line in algorithm.parameterAsString(*asked).splitlines() if line.strip()]
    if kind is Kind.MAP:
        return layer_file(algorithm.parameterAsLayer(*asked), parameter, context)
    if parameter.multiple:
        layers = algorithm.parameterAsLayerList(*asked)
        if len(layers) < (len(raw) if isinstance(raw, list) else 1):  # QGIS drops those that it cannot open.
            raise core.QgsProcessingException(tr("{label}: a layer cannot be opened.", label=tr(parameter.label)))
        return [
            survey_file(layer, raw, parameter, context)
            if kind is Kind.SURVEY or (kind is Kind.LAYERS and is_of_survey(layer))
            else layer_file(layer, parameter, context)
            for layer in layers
        ]
    if kind is Kind.RASTER:
        return raster_file(algorithm.parameterAsRasterLayer(*asked), parameter)
    if kind in (Kind.POLYGONS, Kind.TABLE):
        narrowed = isinstance(raw, core.QgsProcessingFeatureSourceDefinition)
        layer = None if narrowed else algorithm.parameterAsVectorLayer(*asked)
        return vector_file(layer, algorithm.parameterAsSource(*asked), parameter, context)
    if kind in (Kind.NUMBER, Kind.INTEGER):
        return algorithm.parameterAsDouble(*asked)
    if kind is Kind.FLAG:
        return algorithm.parameterAsBoolean(*asked)
    if kind.is_map:
        return algorithm.parameterAsOutputLayer(*asked)
    if kind.is_output:
        return algorithm.parameterAsFileOutput(*asked)
    on_disk = kind in (Kind.FILE, Kind.FOLDER, Kind.FILE_OR_FOLDER)
    return algorithm.parameterAsFile(*asked) if on_disk else algorithm.parameterAsString(*asked)
