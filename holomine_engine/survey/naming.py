"""Names for flights and ids for contacts. Standard library only."""

import hashlib
import itertools
import re
from collections.abc import Container, Iterable
from pathlib import Path

# Letters and digits that are not mistaken for each other in handwriting.
_ID_ALPHABET = "ACDEFHJKMNPRTUVWXY3479"
# Folders that every card or every day has, so that their names tell no flight from another.
_USUAL_FOLDER = re.compile(r"dcim|photos?|images?|pictures|\d{3}(media|mtask|_\w+)", re.IGNORECASE)


def code_for(facts: object, length: int) -> str:
    """Characters for an id, which are the same wherever the same facts are met."""
    digest = hashlib.sha256(repr(facts).encode()).digest()
    return "".join(_ID_ALPHABET[byte % len(_ID_ALPHABET)] for byte in digest[:length])


def prefix_for(job: str, digests: Iterable[str], taken: Container[str]) -> str:
    """A flight's four characters. They come from its images, so two surveys share ids only if they share those."""
    facts = (job, sorted(digests))
    return next(code for attempt in itertools.count() if (code := code_for((facts, attempt), 4)) not in taken)


def drawn_id(prefix: str, fid: int) -> str:
    """A contact that a person drew on the map has this id before anything has stored it."""
    return f"{prefix}-D{fid}"


def is_telling(folder_name: str) -> bool:
    """Whether a person chose it, and not a camera or habit."""
    return not _USUAL_FOLDER.fullmatch(folder_name)


def flight_name_for(place: Path) -> str:
    """After its file or folder or, if that is one such as DCIM, after the folder above."""
    if place.is_file():
        return place.stem
    telling = (folder.name for folder in (place, *place.parents) if is_telling(folder.name))
    return next(telling) or place.name or "flight"


def unused_name(name: str, taken: Iterable[str]) -> str:
    """The name or, if it is taken, the name with a number."""
    used = {each.casefold() for each in taken}
    numbered = (f"{name}-{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each.casefold() not in used)
