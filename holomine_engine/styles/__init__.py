"""How HoloMine's layers look in QGIS. Each file holds the styles of its layers. Standard library only."""

from collections.abc import Mapping
from dataclasses import replace

from ..language import tr
from . import land, pack, survey
from .qml import OWN_START, Style, write_qml

_STYLES = survey.STYLES | pack.STYLES | land.STYLES


def qml_of(name: str, renamed: Mapping[str, str] | None = None) -> str:
    """A vector layer's style as QML. `renamed` gives the names that some of its fields have in this file."""
    style = _STYLES[name]
    return write_qml(_translated(style) if name in pack.STYLES else style, renamed or {})


def _translated(style: Style) -> Style:
    """Teams open a pack without the plugin, which translates the other legends as it loads them."""
    rules = [replace(rule, label=tr(rule.label)) for rule in style.rules]
    choices = {name: {tr(label): value for label, value in own.items()} for name, own in style.choices.items()}
    return replace(style, rules=rules, choices=choices)


def is_own(qml: str | None) -> bool:
    """Whether a release of HoloMine wrote this style. One that a person saves from QGIS starts differently."""
    return str(qml).startswith(OWN_START)
