"""Tables as people and spreadsheets save them: delimiters, titles, blanks and the spelling of numbers."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from .disk import read_text

SUFFIXES = (".csv", ".tsv", ".txt")
BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "<null>"}
_DIGITS = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_PLAIN_DECIMAL = re.compile(r"-?\d+([.,])(\d\d?|\d{4,})")
_SPELLING = str.maketrans({"\N{MINUS SIGN}": "-", "\xa0": "", "\u202f": "", " ": "", "'": "", "°": ""})


def folded(name: str) -> str:
    """A name without the case, accents and spacing in which two spellings of it may differ."""
    letters = (letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    return " ".join("".join(letters).casefold().replace("_", " ").split())


def listed(texts: Iterable[str | None], whole: Iterable[str] = ()) -> list[str]:
    """The names in lists as users type them. A text that is one of the `whole` names keeps its commas."""
    known = set(map(folded, whole))
    parts = (part for text in texts if text for part in ([text] if folded(text) in known else re.split("[,;]", text)))
    return [part.strip() for part in parts if part.strip()]


def one_spelling(texts: Sequence[str | None]) -> np.ndarray:
    """The texts, with names that differ only as `folded` allows spelt in the commonest way. Blanks become None."""
    usual: dict[str, str] = {}
    spelt = {
        text: usual.setdefault(folded(text), " ".join(text.split()))
        for text, _ in Counter(texts).most_common()
        if text is not None and text.strip()
    }
    return np.array([spelt.get(text or "") for text in texts], object)


def read_rows(path: Path) -> list[list[str]]:
    text = re.sub(r"\A\"?sep=.\"?\n", "\n", read_text(path))

    def parsed(lines: Iterable[str], delimiter: str) -> list[list[str]]:
        try:
            return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{path.name} cannot be read as a table: {error}. Look for a stray quote.") from None

    def evenness(delimiter: str) -> tuple[int, bool]:
        widths = Counter(len(row) for row in parsed(text.split("\n", 200)[:200], delimiter) if len(row) > 1)
        return max(widths.values(), default=0), delimiter != ","

    return parsed(io.StringIO(text), max(",;\t|", key=evenness))


def columns_of(rows: list[list[str]], name: str, as_written: Callable[[str], bool]) -> dict[str, np.ndarray]:
    """Columns of numbers or text. The header is the first row about as full as those that follow it."""
    filled = np.array([len(row) - row.count("") if "".join(row).strip() else 0 for row in rows], int)
    used = np.flatnonzero(filled)
    if len(used) < 2:
        raise InputError(f"{name} holds no rows of data under a header.")
    first = used[np.argmax(filled[used] >= np.median(filled[used[:200]]) - (filled[used] > 2))]
    header = [title.strip() for title in rows[first]]
    lines = np.array([line for line in used[used > first] if rows[line] != rows[first]], int)
    for line in lines:
        if any(cell.strip() for cell in rows[line][len(header) :]):
            raise InputError(f"{name}, row {line + 1}: it has more values than the header has names.")
        rows[line] += [""] * (len(header) - len(rows[line]))
    if repeated := [title for title, times in Counter(map(str.casefold, header)).items() if title and times > 1]:
        raise InputError(f"{name} has two columns called '{repeated[0]}'. Rename one.")
    cells = zip(header, zip(*(rows[line] for line in lines), strict=False), strict=False)
    # Where one column shows the decimal mark beyond doubt, 1.234 in another is read to match.
    marks = {found[1] for line in lines[:1000] for cell in rows[line] if (found := _PLAIN_DECIMAL.fullmatch(cell))}
    usual = marks.pop() if len(marks) == 1 else None
    return {
        title: np.array([text.strip() or None for text in values], object)
        if as_written(title)
        else typed(values, f"{name}, column '{title}'", lines + 1, usual)
        for title, values in cells
        if title
    }


def typed(texts: Sequence[str], where: str, lines: np.ndarray, usual_mark: str | None = None) -> np.ndarray:
    """Numbers, with NaN for blanks, if the column holds numbers. Otherwise text."""
    distinct = {text: text.strip().translate(_SPELLING) for text in dict.fromkeys(texts)}
    values = {text: bare for text, bare in distinct.items() if bare.lower() not in BLANKS}
    words = [text for text, bare in values.items() if not _DIGITS.fullmatch(bare)]

    def refuse(text: str, cause: str) -> InputError:
        return InputError(f"{where}, row {lines[texts.index(text)]}: '{text.strip()}' {cause}")

    if words:
        if len(words) > 0.1 * len(values):
            return one_spelling(texts)
        raise refuse(words[0], "is not a number, though the rest of the column is. Correct it or leave it empty.")
    # The mark that comes last is the decimal one, unless it comes twice or could be parting thousands.
    marks = {text: max(",.", key=bare.rfind) for text, bare in values.items() if "," in bare or "." in bare}
    certain = {
        mark if values[text].count(mark) == 1 else ",."[mark == ","]: text
        for text, mark in marks.items()
        if not re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", values[text])
    }
    if not certain and not usual_mark and "," in marks.values():
        raise refuse(next(iter(marks)), "could be a decimal or thousands. Save it with a point and no thousands mark.")
    decimal = "," if "," in (certain or [usual_mark]) else "."
    thousands = ",."[decimal == ","]
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{thousands}\d{{3}})+(\{decimal}\d*)?")
    if any((thousands in bare and not grouped.fullmatch(bare)) or bare.count(decimal) > 1 for bare in values.values()):
        if len(certain) > 1 and all(bare.count(",") + bare.count(".") < 2 for bare in values.values()):
            raise refuse(certain[","], f"has a decimal comma, but '{certain['.']}' has a point. Use one of them.")
        return one_spelling(texts)  # Dates, or codes such as 1.2.3.
    numbers = {text: float(bare.replace(thousands, "").replace(decimal, ".")) for text, bare in values.items()}
    return np.array([numbers.get(text, np.nan) for text in texts])
