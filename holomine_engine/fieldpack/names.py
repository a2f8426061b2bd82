"""Users' text made fit to leave the office: no paths, and ids and names that are short and unique."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from anyascii import anyascii

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ROOT = r"(?:file:/*)?(?:[A-Za-z]:/|~/|/(?:home|Users|root|tmp|var|private|opt|srv|mnt|media|Volumes|data|work)/)"
# A folder's name may hold spaces, but not a file's ending or the end of a sentence: the words after a path must stay.
_FOLDER = r"(?:(?!\.\w{2,5}[\s,;]|[.,;]\s)[^\\/\n:])+"
_FOLDERS = re.compile(
    rf"(?<![\w/\\])(?:(?:[A-Za-z]:\\|\\\\)(?:{_FOLDER}\\)*"
    rf"|{_ROOT}(?:(?:{_FOLDER}/)*(?={_FOLDER}\.[A-Za-z]\w{{1,4}}\b)|(?:[^\s/]+/)*))"
)


def cleaned(value: Any) -> Any:
    """Text without control characters, and with only the last part of any path on the analyst's computer."""
    if not isinstance(value, str):
        return value
    text = _NOT_IN_XML.sub(" ", unicodedata.normalize("NFC", value)).replace("\N{NO-BREAK SPACE}", " ")
    return _FOLDERS.sub("", text) if "/" in text or "\\" in text else text


def unique(names: Iterable[str], most: int = 200, taken: Iterable[str] = ()) -> list[str]:
    """The names cut to `most` bytes, and numbered where two would be alike in all but case."""
    used = {name.casefold() for name in taken}
    numbers: dict[str, int] = {}
    result = []
    for name in names:
        stem = candidate = clipped(name, most)
        while candidate.casefold() in used:
            number = numbers[stem] = numbers.get(stem, 1) + 1
            candidate = f"{clipped(name, most - 1 - len(str(number)))}_{number}"
        used.add(candidate.casefold())
        result.append(candidate)
    return result


def clipped(text: str, most_bytes: int) -> str:
    """The start of the text that fits in this many bytes of UTF-8."""
    return text.encode()[:most_bytes].decode(errors="ignore")


def plain(text: str) -> str:
    """A name in the Latin letters, digits and dashes that every GPS unit and file system takes."""
    latin = re.sub("['`]", "", anyascii(text))
    return re.sub(r"[^A-Za-z0-9-]+", " ", latin).strip(" -")
