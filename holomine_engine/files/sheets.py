"""Tables as people and spreadsheets save them: code pages, delimiters, sheets, and titles above the header."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import chardet
import numpy as np
import python_calamine

from ..errors import InputError
from ..language import tr
from .spreadsheets import NUMBER, folded

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
SUFFIXES = (*TEXT_SUFFIXES, ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Unicode, and the code pages in which Excel for Windows saves text.
_ENCODINGS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1250", "cp1251", "cp1252", "cp1254",
    "cp1256", "cp874", "cp932", "cp949", "gb18030",
)  # fmt: skip
_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 200  # Enough to tell a table's delimiter and width.
_END = "\x00"  # Stands after the last line, where an open quote would swallow it.
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|totales|sum|suma|разом|[ву]сього|итого|всего):?")
_UNIT = re.compile(r"[(\[]?(|°|deg|degrees|grados|[ck]?m|[ск]?м|ft|%|-|text|date|yyyy.mm.dd|id)[)\]]?")

Rows = list[list[str]]


@dataclass(frozen=True)
class Sheet:
    """A table's cells as text, by column title. `lines` has the number by which its user knows each row."""

    columns: dict[str, tuple[str, ...]]
    lines: np.ndarray


def encoding_of(content: bytes) -> str:
    """The encoding in which a user's text was saved."""
    return chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def read_sheets(path: Path) -> dict[str, Rows]:
    """The rows of each sheet of a workbook, hidden or not. A text file has one sheet, whose name is empty."""
    if path.suffix.lower() in TEXT_SUFFIXES:
        return {"": _delimited_rows(path)}
    try:
        with path.open("rb") as file, python_calamine.load_workbook(file) as book:
            return {name: _cells_of(book.get_sheet_by_name(name, load_merged_cells=True)) for name in book.sheet_names}
    except python_calamine.CalamineError as error:
        raise InputError(tr("{file} cannot be read as a workbook: {error}.", file=path.name, error=error)) from None


def table_in(rows: Rows, name: str) -> Sheet:
    """The table among these rows, without the titles above it and empty rows. It may have no rows, or no columns."""
    filled = np.array([len(row) - row.count("") if "".join(row).strip() else 0 for row in rows], int)
    used = np.flatnonzero(filled)
    if not len(used):
        return Sheet({}, used)
    first = _header_row(rows, filled)
    header = [title.strip() for title in rows[first]]
    lines = np.array([line for line in used[used > first].tolist() if rows[line] != rows[first]], int)
    if repeated := [title for title, times in Counter(map(str.casefold, header)).items() if title and times > 1]:
        raise InputError(tr("{name} has two columns called '{repeated}'. Rename one.", name=name, repeated=repeated[0]))
    body = [rows[line] for line in lines.tolist()]
    for line, row in zip(lines.tolist(), body, strict=True):
        if len(row) != len(header):
            if "".join(row[len(header) :]).strip():
                raise InputError(
                    tr("{name}, row {line}: it has more values than the header has names.", name=name, line=line + 1)
                )
            row[:] = (row + [""] * len(header))[: len(header)]
    if len(header) > 1 and body and _TOTAL.fullmatch(folded(next(filter(str.strip, body[-1])))):
        raise InputError(
            tr(
                "{name}, row {line}: it looks like a row of totals. Delete it, or rename it.",
                name=name,
                line=lines[-1] + 1,
            )
        )
    if body and all(_UNIT.fullmatch(folded(cell)) for cell in body[0]) and sum(map(bool, body[0])) > 1 and body[1:]:
        raise InputError(
            tr(
                "{name}, row {line}: it looks like a row of units. Put them in the header's names.",
                name=name,
                line=lines[0] + 1,
            )
        )
    cells = zip(*body, strict=True) if body else [()] * len(header)
    columns = {
        title or f"Unnamed: {number}": values
        for number, (title, values) in enumerate(zip(header, cells, strict=True), 1)
        if title or "".join(values).strip()
    }
    return Sheet(columns, lines + 1)


def _header_row(rows: Rows, filled: np.ndarray) -> int:
    """The first row that is about as full as the table, unless a much fuller one comes before any number does."""
    used = np.flatnonzero(filled)[:_SAMPLE_ROWS]
    usual = np.median(filled[used])
    candidates = used[filled[used] >= usual - (filled[used] > 2)].tolist()
    header = candidates[0]
    for line in candidates[1:]:
        if any(NUMBER.fullmatch(cell.strip()) for cell in rows[line]):
            break
        if filled[line] > filled[header] + 1:
            header = line
    return int(header)


def _delimited_rows(path: Path) -> Rows:
    content = path.read_bytes()
    text = content.decode(encoding_of(content), "replace").replace(_END, "")
    text = re.sub(r"\A\"?sep=.\"?\n", "\n", io.StringIO(text, newline=None).read())
    sample = text.split("\n", _SAMPLE_ROWS)[:_SAMPLE_ROWS]

    def evenness(delimiter: str) -> tuple[int, bool]:
        widths = Counter(len(row) for row in _parsed(sample, delimiter, path) if len(row) > 1)
        return max(widths.values(), default=0), delimiter != ","

    delimiter = max(_DELIMITERS, key=evenness)
    rows = _parsed(io.StringIO(f"{text}\n{_END}"), delimiter, path)
    if (line := _stray_quote(rows, delimiter) if '"' in text else None) is not None:
        raise InputError(
            tr(
                '{file}, row {line}: a quote (") is not closed, and hides the rows below. Remove it.',
                file=path.name,
                line=line + 1,
            )
        )
    return rows[:-1]


def _parsed(lines: Any, delimiter: str, path: Path) -> Rows:
    try:
        return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(
            tr("{file} cannot be read as a table: {error}. Look for a stray quote.", file=path.name, error=error)
        ) from None


def _stray_quote(rows: Rows, delimiter: str) -> int | None:
    """The row whose cell runs on to the end of the file, or over lines that look like rows of the table."""
    if rows[-1] != [_END]:
        return len(rows) - 1
    breaks = max(len(row) for row in rows[:_SAMPLE_ROWS]) - 1
    for line, row in enumerate(rows):
        for column, cell in enumerate(row):
            if "\n" in cell and cell.count(delimiter) >= breaks > 0:
                _, *between, last = (part.count(delimiter) for part in cell.split("\n"))
                if last >= column or breaks in between:
                    return line
    return None


def _cells_of(sheet: python_calamine.CalamineSheet) -> Rows:
    """A cell that is merged down over several rows holds for each of them."""
    rows = [list(map(_as_typed, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(row):
                row[left] = rows[top][left]
    return rows


def _as_typed(value: Any) -> str:
    if isinstance(value, python_calamine.CellError):
        return str(value.value)
    if not isinstance(value, float):
        return str(value)
    text = f"{value:.15g}"
    return text + "0" if text[-4:-3] == "." and "e" not in text else text  # So that 1.234 is not taken for thousands.
