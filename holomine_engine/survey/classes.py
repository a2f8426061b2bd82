"""The names of classes as people type them: in any alphabet, case or language, with or without spaces and dashes."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from anyascii import anyascii

from ..language import LANGUAGES
from ..printed_words import words_in


@cache
def letters_of(kind: str | None) -> str:
    """A name's letters and digits, in small Latin letters."""
    return re.sub(r"[^a-z0-9]", "", anyascii(kind or "").lower())


def class_key(kind: str | None) -> str:
    """The same for every spelling of one class, and for the name that the sheets print for it in any language."""
    letters = letters_of(kind)
    return _translated_names().get(letters, letters)


def one_name_each(kinds: Iterable[str | None], preferred: Iterable[str] = ()) -> dict[str | None, str | None]:
    """For each spelling among `kinds`, the one name of its class: the `preferred` one, or else the most frequent."""
    counts = Counter(kinds)
    by_use = sorted(filter(None, counts), key=lambda kind: (-counts[kind], kind))
    names = {class_key(kind): kind for kind in reversed([*preferred, *by_use]) if class_key(kind)}
    return {kind: names.get(class_key(kind), kind) for kind in counts}


@cache
def _translated_names() -> dict[str, str]:
    return {
        letters_of(translated): letters_of(kind)
        for language in LANGUAGES
        for kind, translated in words_in(language)["classes"].items()
    }
