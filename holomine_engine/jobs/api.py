"""The Python API: a function for each job, built from its declaration. The command line runs jobs through it too."""

import difflib
import inspect
import os
import textwrap
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.disk import SCRATCH
from ..files.in_use import telling
from ..language import tr
from ..results import Result
from ..work.libraries import missing_library
from ..work.progress import Event, Progress
from . import JOBS
from .loading import engine_function
from .spec import Job, Kind, Parameter

_TYPES = {Kind.NUMBER: float, Kind.INTEGER: int, Kind.FLAG: bool, Kind.TEXT: str, Kind.FIELD: str, Kind.CHOICE: str}
# English: for programmers.
_PROGRESS_HELP = "Called with each event of the running job: a dict with 'type', 'text' and perhaps 'fraction'."


def run_job(name: str, values: Mapping[str, Any], progress: Progress | None = None) -> Result:
    """Check the values against the declaration of the job called `name`, then import and run it."""
    job = JOBS[name]
    _refuse_unknown(job, values)
    arguments = job.checked(values)
    progress = progress or Progress()
    try:
        _sweep_near_outputs(job, arguments)
        with telling(progress.waiting_for):
            if job.sources:
                result: Result = engine_function("jobs.batching:run_flights")(job, values, progress)
            else:
                result = engine_function(job.function)(**arguments, progress=progress)
    except ModuleNotFoundError as error:
        raise InputError(missing_library(error.name or "")) from None
    except OSError as error:
        raise InputError(
            tr(
                "{filename} cannot be used: {strerror}.",
                filename=error.filename or tr("A file"),
                strerror=error.strerror or error,
            )
        ) from None
    return result


def function_for(job: Job) -> Callable[..., Result]:
    """The public function of a job: its inputs first, and then its options as keywords."""
    signature = signature_of(job)

    def function(*inputs: Any, progress: Callable[[Event], None] | None = None, **options: Any) -> Result:
        _refuse_unknown(job, options, TypeError)
        values = signature.bind(*inputs, **options).arguments
        return run_job(job.name, values, Progress(progress) if progress else None)

    function.__name__ = function.__qualname__ = job.python_name
    function.__module__ = __name__.rsplit(".", 2)[0]
    function.__doc__ = docstring_of(job)
    function.__signature__ = signature  # type: ignore[attr-defined]
    function.__annotations__ = {each.name: each.annotation for each in signature.parameters.values()}
    function.__annotations__["return"] = job.result_type
    return function


def signature_of(job: Job) -> inspect.Signature:
    """Each of the job's parameters with its type and default, and the type of its result."""
    inputs_first = sorted(job.parameters, key=lambda parameter: not parameter.positional)
    progress = inspect.Parameter(
        "progress", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Callable[[Event], None] | None
    )
    return inspect.Signature([*map(_argument, inputs_first), progress], return_annotation=job.result_type)


def docstring_of(job: Job) -> str:
    """The job's help, and that of each parameter."""
    helps = {each.name: each.description for each in job.parameters} | {"progress": _PROGRESS_HELP}
    arguments = [
        textwrap.fill(f"{name}: {text}", 110, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, text in helps.items()
    ]
    # English: for programmers.
    raises = "Raises:\n    InputError: An input cannot be used. The message names the cause."
    return "\n\n".join([f"{job.title}.", textwrap.fill(job.help, 110), "\n".join(["Args:", *arguments]), raises])


def _argument(parameter: Parameter) -> inspect.Parameter:
    annotation: Any = _TYPES.get(parameter.kind, str | os.PathLike)
    if parameter.multiple:
        annotation = annotation | Sequence[annotation]
    default: Any = False if parameter.kind is Kind.FLAG else parameter.default
    if parameter.required:
        default = inspect.Parameter.empty
    elif default is None:
        annotation = annotation | None
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD if parameter.positional else inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(parameter.name, kind, default=default, annotation=annotation)


def _refuse_unknown(job: Job, values: Mapping[str, Any], error: type[Exception] = InputError) -> None:
    known = [parameter.name for parameter in job.parameters]
    for name in values:
        if name not in known:
            nearest = difflib.get_close_matches(name, known, n=1)
            advice = (
                tr("Did you mean '{nearest}'?", nearest=nearest[0])
                if nearest
                else tr("Its options are: {known}.", known=", ".join(known))
            )
            raise error(tr("{job} has no option '{name}'. {advice}", job=job.name, name=name, advice=advice))


def _sweep_near_outputs(job: Job, arguments: Mapping[str, Any]) -> None:
    """Remove the scratch files that killed jobs left where this one will write."""
    outputs: list[Path] = [arguments[each.name] for each in job.parameters if each.kind.is_output]
    folders = {folder for path in outputs if path for folder in (path.parent, path)}
    if left := [path for folder in folders for path in folder.glob(f"{SCRATCH}*-*")]:
        engine_function("work.sweep:sweep")(left)
