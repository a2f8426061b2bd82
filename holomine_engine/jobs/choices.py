"""What people read in place of an option's value. Commands, scripts and models always pass the value itself."""

from collections.abc import Iterable

from ..language import ENGLISH, language, noted, tr

_CODES = {"en": noted("English"), "es": noted("Spanish"), "uk": noted("Ukrainian"), "km2": noted("km²")}


def choice_message(value: str) -> str:
    """The value in English words. Most values are their own."""
    return _CODES.get(value, value)


def choice_name(value: str) -> str:
    """The value in the user's language."""
    return tr(choice_message(value))


def key_to(values: Iterable[str]) -> str:
    """Which value to type for each name that a translated help text uses. English needs none."""
    pairs = [f"{value} = {choice_name(value)}" for value in values if choice_name(value) != value]
    return f" [{'; '.join(pairs)}]" if pairs and language() != ENGLISH else ""
