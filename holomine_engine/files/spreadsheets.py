"""What people type into the cells of a table: names in several spellings, and numbers in several notations."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from ..errors import InputError
from ..language import tr

BLANKS = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "#n/a", "nan", "null", "none", "<null>"}
MAX_WORD_SHARE = 0.1  # A column with more words than this among its values is text, not numbers with typing errors.
NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_OTHER_MARK = {".": ",", ",": "."}
_PLAIN_DECIMAL = re.compile(r"-?\d+([.,])(\d\d?|\d{4,})")
_MILLIONS = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}\1\d{3}")
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SPACED_THOUSANDS = re.compile(r"[-+]?\d{1,3}([\s']\d{3})+([.,]\d*)?")
_SIGNS = str.maketrans(
    {
        "\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{FULLWIDTH HYPHEN-MINUS}": "-", "\N{FULLWIDTH FULL STOP}": ".",
        "\N{ARABIC DECIMAL SEPARATOR}": ".", "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    }
)  # fmt: skip


def without_accents(text: str) -> str:
    """The text in plain letters: ñ becomes n, and a full-width A becomes A."""
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


def folded(name: str) -> str:
    """A name without the case, accents and spacing in which two spellings of it may differ."""
    return " ".join(without_accents(name).casefold().replace("_", " ").split())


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


def plain_signs(text: str) -> str:
    """The text with the minus signs, points and apostrophes of a plain keyboard."""
    return text.strip().translate(_SIGNS)


def decimal_mark_in(cells: Iterable[str]) -> str | None:
    """The decimal mark of a table, if its cells show one beyond doubt. Then 1.234 can be read to match."""
    marks = set()
    for cell in cells:
        if found := _PLAIN_DECIMAL.fullmatch(cell):
            marks.add(found[1])
        elif found := _MILLIONS.fullmatch(cell):
            marks.add(_OTHER_MARK[found[1]])
    return marks.pop() if len(marks) == 1 else None


def typed(texts: Sequence[str], where: str, lines: np.ndarray, usual_mark: str | None = None) -> np.ndarray:
    """Floats, with NaN for blanks, if the column holds numbers. Otherwise text, with None for blanks.

    `lines` has each cell's row number for messages, and `usual_mark` is the decimal mark of the rest of the table.
    """
    if usual_mark != "," and "_" not in "".join(texts):  # Python would read 1_2 as 12.
        with suppress(ValueError):
            plain = np.array(texts, float)
            if np.isfinite(plain).all():
                return plain
    distinct = {text: _bare(text) for text in dict.fromkeys(texts)}
    values = {text: bare for text, bare in distinct.items() if bare.lower() not in BLANKS}

    def refusal(text: str, cause: str) -> InputError:
        return InputError(
            tr(
                "{where}, row {line}: '{text}' {cause}",
                where=where,
                line=lines[texts.index(text)],
                text=text.strip(),
                cause=cause,
            )
        )

    if words := [text for text, bare in values.items() if not NUMBER.fullmatch(bare)]:
        if len(words) > MAX_WORD_SHARE * len(values):
            return one_spelling(texts)
        raise refusal(words[0], tr("is not a number, though the rest of the column is. Correct it or leave it empty."))
    certain = {mark: text for text, bare in values.items() if (mark := _certain_decimal_mark(bare))}
    if not certain and not usual_mark and (unclear := [text for text, bare in values.items() if "," in bare]):
        raise refusal(unclear[0], tr("could be a decimal or thousands. Save it with a point and no thousands mark."))
    decimal = "," if "," in (certain or [usual_mark]) else "."
    thousands = _OTHER_MARK[decimal]
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{thousands}\d{{3}})+(\{decimal}\d*)?")
    if any((thousands in bare and not grouped.fullmatch(bare)) or bare.count(decimal) > 1 for bare in values.values()):
        if len(certain) > 1 and all(bare.count(",") + bare.count(".") < 2 for bare in values.values()):
            raise refusal(
                certain[","], tr("has a decimal comma, but '{other}' has a point. Use one of them.", other=certain["."])
            )
        return one_spelling(texts)  # Dates, or codes such as 1.2.3.
    numbers = {text: float(bare.replace(thousands, "").replace(decimal, ".")) for text, bare in values.items()}
    return np.array([numbers.get(text, np.nan) for text in texts])


def _bare(text: str) -> str:
    """A number without the spaces between its thousands or a last degree sign, and with its minus in front."""
    bare = plain_signs(text).removesuffix("°").rstrip()
    if bare.endswith("-"):
        bare = "-" + bare[:-1].rstrip()
    if bare.startswith("- "):
        bare = "-" + bare[1:].lstrip()
    return re.sub(r"[\s']", "", bare) if _SPACED_THOUSANDS.fullmatch(bare) else bare


def _certain_decimal_mark(number: str) -> str | None:
    """The mark that comes last, unless it comes twice, or could as well stand between thousands."""
    last = max(",.", key=number.rfind)
    if last not in number or _THOUSANDS_OR_DECIMAL.fullmatch(number):
        return None
    return last if number.count(last) == 1 else _OTHER_MARK[last]
