"""How HoloMine's layers look in QGIS. Each file holds the styles of its layers. Standard library only."""

from collections.abc import Mapping

from . import land, pack, survey
from .qml import OWN_START, write_qml

_STYLES = survey.STYLES | pack.STYLES | land.STYLES


def qml_of(name: str, renamed: Mapping[str, str] | None = None) -> str:
    """A vector layer's style as QML. `renamed` gives the names that some of its fields have in this file."""
    return write_qml(_STYLES[name], renamed or {})


def is_own(qml: str | None) -> bool:
    """Whether a release of HoloMine wrote this style. One that a person saves from QGIS starts differently."""
    return str(qml).startswith(OWN_START)
