"""What a job declaration is. The command line and the Processing dialogs are both built from these."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

from ..errors import InputError


class Kind(Enum):
    FOLDER = auto()
    FILE = auto()
    RASTER = auto()
    POLYGONS = auto()  # A file, optionally followed by |layername=NAME.
    NUMBER = auto()
    INTEGER = auto()
    TEXT = auto()
    CHOICE = auto()
    FLAG = auto()
    SURVEY_OUT = auto()
    RASTER_OUT = auto()
    FILE_OUT = auto()
    FOLDER_OUT = auto()

    @property
    def is_output(self) -> bool:
        return self.name.endswith("_OUT")


@dataclass(frozen=True)
class Parameter:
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

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def checked(self, value: Any) -> Any:
        """The value as the job's function takes it, or an InputError."""
        if value is None or value == "":
            if self.required:
                raise InputError(f"{self.label}: a value is needed.")
            return False if self.kind is Kind.FLAG else self.default
        if self.kind in (Kind.NUMBER, Kind.INTEGER):
            return self._number(value)
        if self.kind is Kind.CHOICE and value not in self.choices:
            raise InputError(f"{self.label}: choose one of {', '.join(self.choices)}, not '{value}'.")
        if self.kind in (Kind.TEXT, Kind.CHOICE, Kind.FLAG):
            return value
        return self._path(Path(value).expanduser().absolute())

    def _number(self, value: Any) -> float:
        low, high = self.limits
        try:
            number = float(value)
        except ValueError:
            raise InputError(f"{self.label}: '{value}' is not a number. Write it like 12.5, with no unit.") from None
        if not low <= number <= high:
            raise InputError(f"{self.label}: {value} is not between {low:.10g} and {high:.10g}.")
        if self.kind is Kind.INTEGER and number % 1:
            raise InputError(f"{self.label}: {value} is not a whole number.")
        return int(number) if self.kind is Kind.INTEGER else number

    def _path(self, path: Path) -> Path:
        file = Path(str(path).partition("|layername=")[0]) if self.kind is Kind.POLYGONS else path
        wants_folder = self.kind in (Kind.FOLDER, Kind.FOLDER_OUT)
        if not self.kind.is_output and not file.exists():
            raise InputError(f"{self.label}: {file} does not exist.")
        if file.exists() and file.is_dir() != wants_folder:
            raise InputError(f"{self.label}: {file} is not a {'folder' if wants_folder else 'file'}.")
        if self.suffixes and file.suffix.lower() not in self.suffixes:
            raise InputError(f"{self.label}: the name {file.name} must end in {' or '.join(self.suffixes)}.")
        return path


@dataclass(frozen=True)
class Job:
    name: str
    title: str
    group: str
    help: str
    function: str  # "module:name" inside the engine. It is imported only when the job runs.
    parameters: tuple[Parameter, ...]

    def checked(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {parameter.name: parameter.checked(values.get(parameter.name)) for parameter in self.parameters}
