"""What a job declaration is. The command line and the Processing dialogs are both built from these."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.layer_paths import split_layer_path
from ..language import LANGUAGES, any_of, tr
from .choices import key_to
from .loading import engine_function


class Kind(Enum):
    """What a parameter holds."""

    FOLDER = auto()
    FILE = auto()
    FILE_OR_FOLDER = auto()
    SURVEY = auto()  # A survey's file. Any layer name after it is dropped.
    RASTER = auto()
    POLYGONS = auto()  # A file, optionally followed by |layername=NAME.
    TABLE = auto()  # Any vector layer or table, named in the same way.
    LAYERS = auto()  # Tables too, but a layer of a survey stands for its whole file.
    MAP = auto()  # A raster or a table.
    FIELD = auto()  # Of the `parent` parameter's layer.
    NUMBER = auto()
    INTEGER = auto()
    TEXT = auto()
    CHOICE = auto()
    FLAG = auto()
    SURVEY_OUT = auto()
    LAYER_OUT = auto()
    RASTER_OUT = auto()
    FILE_OUT = auto()
    FOLDER_OUT = auto()

    @cached_property
    def is_output(self) -> bool:
        """Whether the job writes it."""
        return self.name.endswith("_OUT")

    @property
    def is_path(self) -> bool:
        """Whether it is a file or a folder, read or written."""
        return self not in (Kind.FIELD, Kind.NUMBER, Kind.INTEGER, Kind.TEXT, Kind.CHOICE, Kind.FLAG)

    @property
    def is_map(self) -> bool:
        """Whether it is an output that QGIS can show."""
        return self in (Kind.SURVEY_OUT, Kind.LAYER_OUT, Kind.RASTER_OUT)


@dataclass(frozen=True)
class Parameter:
    """One input, option or output of a job. `label` and `help` are what users read."""

    name: str
    kind: Kind
    label: str
    help: str
    default: float | str | None = None
    required: bool = False
    positional: bool = False
    advanced: bool = False
    limits: tuple[float, float] = (-math.inf, math.inf)
    choices: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    multiple: bool = False  # Its value is a list.
    repeated: bool = False  # On the command line, each of the list's values has a flag of its own.
    parent: str | None = None  # The parameter from whose layer a dialog offers this one's values.
    alias: str | None = None  # Its name in Processing, where the usual rule would give two the same.
    changed: bool = False  # A survey that the job writes to.
    always: bool = False  # An output that is written beside the main one if it is not named.
    # An output that people work on. Where QGIS would make it a temporary file, it gets a name that ends in this word.
    lasting: str | None = None
    layers: tuple[tuple[str, str], ...] = ()  # An output's layers and their shapes, from the top of the map down.
    counts: tuple[tuple[str, str], ...] = ()  # Figures that a Processing model can branch on, and their titles.

    @property
    def flag(self) -> str:
        """Its name on the command line."""
        return "--" + self.name.replace("_", "-")

    @property
    def description(self) -> str:
        """Its label, help and default, for the command line's and Python's help."""
        default = "" if self.default is None else " " + tr("Default: {default}.", default=self.default)
        return f"{tr(self.label)}. {tr(self.help)}{key_to(self.choices)}{default}"

    @property
    def processing_name(self) -> str:
        """Its name in Processing."""
        return self.alias or ("INPUT" if self.positional else "OUTPUT" if self.name == "out" else self.name.upper())

    def checked(self, value: Any) -> Any:
        """The value as the job's function takes it, or an InputError."""
        if self.multiple:
            values = value if isinstance(value, list | tuple) else [value]
            given = [each for each in values if each not in (None, "")]
            return [self._one(each) for each in given or [None] * self.required]
        return self._one(value)

    def _one(self, value: Any) -> Any:
        if value is None or value == "":
            if self.required:
                raise InputError(tr("{label}: a value is needed.", label=tr(self.label)))
            return False if self.kind is Kind.FLAG else self.default
        if self.kind in (Kind.NUMBER, Kind.INTEGER):
            return self._number(value)
        if self.kind is Kind.CHOICE and value not in self.choices:
            raise InputError(
                tr(
                    "{label}: choose one of {choices}, not '{value}'.",
                    label=tr(self.label),
                    choices=", ".join(self.choices),
                    value=value,
                )
            )
        if self.kind in (Kind.TEXT, Kind.FIELD, Kind.CHOICE, Kind.FLAG):
            return value
        return self._path(Path(value).expanduser().absolute())

    def _number(self, value: Any) -> float:
        low, high = self.limits
        try:
            number = float(value)
        except ValueError:
            raise InputError(
                tr(
                    "{label}: '{value}' is not a number. Write it like 12.5, with no unit.",
                    label=tr(self.label),
                    value=value,
                )
            ) from None
        if not low <= number <= high:
            raise InputError(
                tr(
                    "{label}: {value} is not between {low:.10g} and {high:.10g}.",
                    label=tr(self.label),
                    value=value,
                    low=low,
                    high=high,
                )
            )
        if self.kind is Kind.INTEGER and number % 1:
            raise InputError(tr("{label}: {value} is not a whole number.", label=tr(self.label), value=value))
        return int(number) if self.kind is Kind.INTEGER else number

    def _path(self, path: Path) -> Path:
        layered = self.kind in (Kind.POLYGONS, Kind.TABLE, Kind.LAYERS, Kind.MAP, Kind.SURVEY)
        file = split_layer_path(path)[0] if layered else path
        wants_folder = self.kind in (Kind.FOLDER, Kind.FOLDER_OUT)
        if not self.kind.is_output and not file.exists():
            raise InputError(tr("{label}: {file} does not exist.", label=tr(self.label), file=file))
        if file.exists() and file.is_dir() != wants_folder and self.kind is not Kind.FILE_OR_FOLDER:
            if wants_folder:
                raise InputError(tr("{label}: {file} is not a folder.", label=tr(self.label), file=file))
            raise InputError(tr("{label}: {file} is not a file.", label=tr(self.label), file=file))
        if self.suffixes and file.suffix.lower() not in self.suffixes:
            raise InputError(
                tr(
                    "{label}: the name {file} must end in {suffixes}.",
                    label=tr(self.label),
                    file=file.name,
                    suffixes=any_of(self.suffixes),
                )
            )
        return file if self.kind is Kind.SURVEY else path


# fmt: off
NEW_SETTINGS = Parameter(
    "new_settings", Kind.FLAG, "Forget the flight's stored settings",
    "A flight that the survey knows is run again with the settings that it had, unless you give others. With this, "
    "only those that you give now count.",
    advanced=True,
)
REPORT = Parameter(
    "report", Kind.FILE_OUT, "Report", "Default: beside the model.", suffixes=(".html",), always=True,
    lasting="model-report",
)
LANGUAGE = Parameter(
    "language", Kind.CHOICE, "Language", "English (en), Spanish (es) or Ukrainian (uk). Default: your own.",
    choices=LANGUAGES,
)
# fmt: on
HOW_TO_RUN = ("new_settings", "watch", "idle")  # These steer the runs of a job's function, which does not get them.


@dataclass(frozen=True)
class Job:
    """One command, algorithm and Python function."""

    name: str
    title: str
    group: str
    help: str
    function: str  # "module:name" inside the engine. It is imported only when the job runs.
    parameters: tuple[Parameter, ...]
    hidden: bool = False  # From the toolbox, as a panel runs it.
    makes_engine: bool = False  # So QGIS must run it on its own Python.
    returns: str | None = None  # "module:name" inside results/, if its result has figures.
    texts: tuple[tuple[str, str], ...] = ()  # Fields of its result that Processing gives as text, and their titles.
    # For a job that adds a flight to a survey: the "module:name" of what lists the files of its first parameter.
    sources: str | None = None
    # And of what tells when a file was taken, if files that were taken far apart are two flights.
    clock: str | None = None

    @cached_property
    def settings(self) -> list[Parameter]:
        """The parameters that a survey stores with each flight, for the next run."""
        options = [each for each in self.parameters if not (each.positional or each.kind.is_output)]
        return [each for each in options if self.sources and each.name not in (*HOW_TO_RUN, "scheduler")]

    @property
    def result_type(self) -> Any:
        """The class of its result. It is loaded only now, as all of them together would slow every start."""
        return engine_function(f"results.{self.returns}" if self.returns else "results:Result")

    @property
    def python_name(self) -> str:
        """Its name in Python and in Processing."""
        return self.name.replace("-", "_")

    def checked(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Every parameter's value as the job's function takes it, with defaults filled in, or an InputError."""
        checked = {parameter.name: parameter.checked(values.get(parameter.name)) for parameter in self.parameters}
        # These outputs replace their file whole. A GeoPackage keeps its other layers.
        for output in (each for each in self.parameters if each.kind in (Kind.FILE_OUT, Kind.RASTER_OUT)):
            for other in (each for each in self.parameters if each is not output and checked[output.name]):
                if checked[other.name] == checked[output.name]:
                    raise InputError(
                        tr(
                            "{label} and {other_label} are the same file. Choose another name.",
                            label=tr(output.label),
                            other_label=tr(other.label),
                        )
                    )
        return checked


def command_line(job: Job, values: Mapping[str, Any], *more: str) -> list[str]:
    """The job's arguments, written so that a value that starts with a dash is still a value."""
    options = []
    positional = ["--"]
    for parameter in job.parameters:
        value = values.get(parameter.name)
        if parameter.kind is Kind.FLAG:
            options += [parameter.flag] if value else []
        elif parameter.positional:
            positional += map(str, value if parameter.multiple and value else [value or ""])
        elif parameter.multiple:
            options += [f"{parameter.flag}={each}" for each in value or ()]
        elif value not in (None, "") or parameter.required:
            options.append(f"{parameter.flag}={'' if value is None else value}")
    return [job.name, *more, *options, *(positional if positional[1:] else [])]
