"""Messages in the user's language, for the engine and the plugin alike. Standard library only.

A message is a whole English sentence, and `translations/CODE.po` is a gettext catalogue of them. Placeholders are
named, as in `str.format`. One that counts something lists its plural forms, with # for the number:

    tr("{name} shows {mines:# mine|# mines} in {area:,.0f} m².", name=path.name, mines=3, area=1250.0)

A translation lists as many forms as its language has. So a sentence with two counts is still one message.
"""

import gettext
import itertools
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, reduce
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("translations")
ENGLISH = "en"
LANGUAGES = (ENGLISH, *sorted(path.stem for path in FOLDER.glob("*.po")))
_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")  # In gettext's order.
_OWN_FIELD = re.compile(r"\{(\w+):([^{}]*[|,][^{}]*)\}")
_QUOTED_LINES = r'((?:".*"\s*)+)'
_ENTRY = re.compile(rf"^(#,.*fuzzy.*\n(?:#.*\n)*)?msgid {_QUOTED_LINES}msgstr {_QUOTED_LINES}", re.MULTILINE)


@cache
def _prepared(template: str) -> tuple[str, list[tuple[str, str]]]:
    """The template with a number for each placeholder that `str.format` cannot fill, and their names and formats."""
    numbers = itertools.count()
    return _OWN_FIELD.sub(lambda _: f"{{{next(numbers)}}}", template), _OWN_FIELD.findall(template)


class Catalogue:
    """One language's messages, and its way of writing numbers and plurals."""

    def __init__(self, messages: dict[str, str], plural: Callable[[int], int], thousands: str) -> None:
        self.messages = messages
        self.plural = plural  # Which of the listed forms a count takes.
        self._thousands = thousands

    def filled(self, template: str, values: dict[str, Any]) -> str:
        """The template, with the values in its placeholders."""
        plain, own = _prepared(template)
        if not own:
            return plain.format_map(values)
        return plain.format(*[self.field(values[name], form) for name, form in own], **values)

    def field(self, number: Any, form: str) -> str:
        """A number in a format that separates thousands, or that lists plural forms."""
        if "|" in form:
            return form.split("|")[self.plural(int(number))].replace("#", self.field(number, ","))
        return format(number, form).replace(",", self._thousands)


def read_entries(text: str) -> dict[str, str]:
    """The finished translations in the text of a .po file. Its header is that of the empty message."""

    def unquoted(lines: str) -> str:
        return "".join(json.loads(line) if "\\" in line else line.strip()[1:-1] for line in lines.strip().split("\n"))

    entries = {unquoted(source): unquoted(target) for fuzzy, source, target in _ENTRY.findall(text) if not fuzzy}
    return {source: target for source, target in entries.items() if target}


@cache
def catalogue(code: str) -> Catalogue:
    """The catalogue of one of LANGUAGES. It is read from its text, so there is no compiled copy to go stale."""
    if code == ENGLISH:
        return Catalogue({}, lambda number: int(number != 1), ",")
    messages = read_entries((FOLDER / f"{code}.po").read_text(encoding="utf-8-sig"))
    rule = messages.pop("").partition("plural=")[2].partition(";")[0]
    # Elsewhere 1,200 reads as a little over one. A space between thousands is read alike everywhere.
    return Catalogue(messages, gettext.c2py(rule), "\N{NO-BREAK SPACE}")


def _first_known(locales: str) -> str:
    """Of a list such as "crh_UA:uk_UA.UTF-8"."""
    codes = (re.split("[-_.@]", locale)[0].lower() for locale in locales.split(":"))
    return next((code for code in codes if code in LANGUAGES), ENGLISH)


_usual = _first_known(next(filter(None, map(os.environ.get, _VARIABLES)), ""))
_spoken: ContextVar[str | None] = ContextVar("language", default=None)


def language() -> str:
    """The code of the language that messages are in now."""
    return _spoken.get() or _usual


def set_language(locale: str) -> None:
    """Follow this locale, such as "uk_UA", and not the environment's. Call it before other modules are imported."""
    global _usual
    _usual = _first_known(locale)


@contextmanager
def speaking(code: str | None) -> Iterator[None]:
    """Write this thread's messages in one of LANGUAGES for a while, as for a document. None changes nothing."""
    token = _spoken.set(code or language())
    try:
        yield
    finally:
        _spoken.reset(token)


def tr(text: str, /, **values: Any) -> str:
    """The message in the user's language, with its placeholders filled. Braces in the values stay text."""
    words = catalogue(language())
    if words.messages and text not in words.messages:
        words = catalogue(ENGLISH)  # Its plural forms are English ones.
    template = words.messages.get(text, text)
    return words.filled(template, values) if values else template


def noted(text: str) -> str:
    """Marks English text for the catalogues and leaves it as it is. `tr` translates it later, where it is shown."""
    return text


def number_text(number: float, form: str) -> str:
    """A number in a format such as ",.1f", with the language's mark between thousands."""
    return catalogue(language()).field(number, form)


def any_of(names: Iterable[str]) -> str:
    """Such as ".tif or .tiff"."""
    first, *others = list(names) or [""]
    return reduce(lambda one, other: tr("{one} or {other}", one=one, other=other), others, first)


def translation_notice() -> list[str]:
    """A line that says who translated, for all that people read. English needs none."""
    notice = tr("A language model made this translation. No native speaker has checked it.")
    return [] if language() == ENGLISH else [notice]
