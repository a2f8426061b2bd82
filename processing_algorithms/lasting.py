"""Named files for outputs that people work on. QGIS's default is a temporary file, which it deletes when it closes."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from qgis import core

from ..holomine_engine.files.layer_paths import split_layer_path
from ..holomine_engine.jobs.spec import Job, Parameter
from ..holomine_engine.survey.signature import holds_survey


def lasting_outputs(
    job: Job, chosen: Mapping[str, Any], values: Mapping[str, Any], context: core.QgsProcessingContext
) -> dict[str, Any]:
    """A named file for each lasting output that the user left temporary, by its name in Processing.

    `values` are the job's inputs, as the engine gets them. Main thread only.
    """
    inputs = [value for each in job.parameters if each.kind.is_path for value in _as_list(values.get(each.name))]
    named = {}
    for parameter in (each for each in job.parameters if each.lasting):
        given: Any = chosen.get(parameter.processing_name)
        is_definition = isinstance(given, core.QgsProcessingOutputLayerDefinition)
        target = given.sink.valueAsString(context.expressionContext())[0] if is_definition else given
        if not (isinstance(target, str) and is_temporary(target, context)):
            continue
        path = str(_file_for(parameter, inputs, context, adds_flight=bool(job.sources)))
        named[parameter.processing_name] = _redirected(given, path) if is_definition else path
    return named


def is_temporary(target: str, context: core.QgsProcessingContext) -> bool:
    """Whether QGIS will delete this output or input."""
    if target == core.QgsProcessing.TEMPORARY_OUTPUT or target.startswith("memory:"):
        return True
    return Path(target).is_relative_to(core.QgsProcessingUtils.tempFolder(context))


def lasting_name(word: str, suffix: str, inputs: Iterable[str], context: core.QgsProcessingContext) -> Iterator[Path]:
    """Names to try in turn: beside the project if that is saved, else beside an input, else in the home folder."""
    project = context.project()
    files = [split_layer_path(each)[0] for each in inputs if not is_temporary(each, context)]
    if project and project.absoluteFilePath() and not is_temporary(project.absoluteFilePath(), context):
        files.insert(0, Path(project.absoluteFilePath()))
    beside = files[0].absolute() if files else Path.home() / "HoloMine"
    stem = beside.name if beside.is_dir() else beside.stem
    for number in itertools.count(1):
        yield beside.parent / f"{stem}-{word}{f'-{number}' if number > 1 else ''}{suffix}"


def _file_for(parameter: Parameter, inputs: list[str], context: core.QgsProcessingContext, adds_flight: bool) -> Path:
    """A flight joins the survey that is there. Nothing else that is there is written over."""
    names = lasting_name(parameter.lasting or "", next(iter(parameter.suffixes), ""), inputs, context)
    return next(path for path in names if not path.exists() or (adds_flight and holds_survey(path)))


def _redirected(definition: core.QgsProcessingOutputLayerDefinition, path: str) -> Any:
    """It is still loaded into the project afterwards, if it was to be."""
    changed = core.QgsProcessingOutputLayerDefinition(definition)
    changed.sink = core.QgsProperty.fromValue(path)
    return changed


def _as_list(value: Any) -> list[str]:
    return [str(each) for each in (value if isinstance(value, list) else [value]) if each]
