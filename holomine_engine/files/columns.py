"""A user's table as named columns, found by what they are called in any of the sheets' languages."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from ..errors import InputError
from ..language import tr
from .notations import METRES_IN, split_length
from .spreadsheets import BLANKS, folded, one_spelling, typed, without_accents

NO_VALUE = np.array(None)
Value = TypeVar("Value")


@dataclass(frozen=True)
class Columns:
    """Each column holds numbers (masked or NaN where blank) or text (None where blank)."""

    name: str  # For messages: the file, and the sheet if there are several.
    title: str  # The layer's own name, which names what is made from it.
    columns: dict[str, np.ndarray]
    lines: np.ndarray | None = field(default=None, kw_only=True)  # Each row's number in a spreadsheet.
    decimal_mark: str | None = field(default=None, kw_only=True)  # Of a spreadsheet, if it shows one.

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __bool__(self) -> bool:
        return True

    def has(self, name: str) -> bool:
        """Whether a column has this name, however it is spelt."""
        return folded(name) in map(folded, self.columns)

    def named(self, wanted: str) -> str:
        """The column that the user means."""
        if wanted in self.columns:
            return wanted
        if found := [name for name in self.columns if folded(name) == folded(wanted)]:
            return found[0]
        raise InputError(
            tr(
                "{name} has no field '{wanted}'. Its fields are: {columns}.",
                name=self.name,
                wanted=wanted,
                columns=", ".join(self.columns),
            )
        )

    def matching(self, pattern: str) -> list[str]:
        """Every column whose folded name fits the regular expression."""
        return [name for name in self.columns if re.fullmatch(without_accents(pattern), folded(name))]

    def guess(self, *patterns: str) -> str | None:
        """The one column that fits the first pattern that any fits."""
        for found in map(self.matching, patterns):
            if len(found) > 1:
                raise InputError(
                    tr(
                        "{name}: either '{first}' or '{second}' could be meant. Rename one.",
                        name=self.name,
                        first=found[0],
                        second=found[1],
                    )
                )
            if found:
                return found[0]
        return None

    def row(self, index: int) -> str:
        """How a message names the row at this index."""
        if self.lines is None:
            return tr("{name}, feature {number}", name=self.name, number=index + 1)
        return tr("{name}, row {number}", name=self.name, number=self.lines[index])

    def texts(self, name: str | None) -> list[str | None]:
        """A column as it was written, with None where blank. With no name, every row is blank."""
        if name is None:
            return [None] * len(self)
        values = self.columns[name]
        if values.dtype != object:
            return as_text(values).tolist()
        return [None if value is None else str(value).strip() or None for value in values.tolist()]

    def numbers(self, name: str) -> np.ndarray:
        """A column as floats, with NaN where blank."""
        values = self.columns[name]
        return self._as_numbers(name, self.texts(name)) if values.dtype.kind not in "biuf" else as_numbers(values)

    def read_each(self, name: str, read: Callable[[str], Value], rows: np.ndarray | None = None) -> list[Value | None]:
        """`read` applied to each cell that is not blank, or to those of the marked `rows`. Its errors name the row."""
        known: dict[str, Value] = {}
        values: list[Value | None] = []
        for index, text in enumerate(self.texts(name)):
            if text is None or text.lower() in BLANKS or (rows is not None and not rows[index]):
                values.append(None)
                continue
            if text not in known:
                try:
                    known[text] = read(text)
                except ValueError as cause:
                    raise InputError(f"{self.row(index)}, {name}: '{text}' {str(cause).rstrip('.')}.") from None
            values.append(known[text])
        return values

    def lengths_m(self, name: str, unit_m: float = 1.0) -> np.ndarray:
        """A column of lengths in metres, with NaN where a cell has no digit, as a blank or "unknown" has none.

        The unit is the cell's own, or else that in the column's name, or else `unit_m`.
        """
        unit_m = next((METRES_IN[word] for word in re.findall(r"\w+", folded(name))[1:] if word in METRES_IN), unit_m)
        if self.columns[name].dtype.kind in "biuf":
            return unit_m * self.numbers(name)
        is_length = np.array([bool(text and re.search(r"\d", text) and text[0] != "#") for text in self.texts(name)])
        parts = [part or (None, None) for part in self.read_each(name, split_length, is_length)]
        units_m = np.array([own_m or unit_m for _, own_m in parts])
        return np.asarray(units_m * self._as_numbers(name, [number for number, _ in parts]))

    def _as_numbers(self, name: str, texts: list[str | None]) -> np.ndarray:
        lines = np.arange(1, len(texts) + 1) if self.lines is None else self.lines
        values = typed(
            [text or "" for text in texts],
            tr("{table}, field '{field}'", table=self.name, field=name),
            lines,
            self.decimal_mark,
        )
        if values.dtype == object:
            filled = [text for text in texts if text and text.lower() not in BLANKS]
            odd = next((text for text in filled if not re.fullmatch(r"[-+]?\d*[.,]?\d+", text)), filled[0])
            raise InputError(
                tr(
                    "{where}: the field '{name}' must hold numbers, not '{text}'.",
                    where=self.row(texts.index(odd)),
                    name=name,
                    text=odd,
                )
            )
        return values


def as_numbers(values: np.ndarray) -> np.ndarray:
    """A column of numbers as floats, with NaN where blank."""
    return np.ma.filled(values if values.dtype.kind == "f" else values.astype(float), np.nan)


def blanks(values: np.ndarray) -> np.ndarray:
    """Which cells of a column are blank."""
    if values.dtype.kind == "M":
        return np.isnat(values)
    return np.asarray(values == NO_VALUE if values.dtype == object else np.isnan(as_numbers(values)))


def as_text(values: np.ndarray) -> np.ndarray:
    """Any column as text, with None where blank. A whole number is spelt alike however it is stored."""
    if values.dtype.kind in "OM":
        return one_spelling([None if value is None else str(value) for value in values.tolist()])
    distinct, which = np.unique(as_numbers(values), return_inverse=True)
    return np.array([f"{value:.15g}" if np.isfinite(value) else None for value in distinct], object)[which]
