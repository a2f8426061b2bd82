"""The HoloMine QGIS plugin."""

import sys
from typing import Any


def classFactory(iface: Any) -> Any:
    if sys.version_info < (3, 10):  # noqa: UP036
        raise RuntimeError(
            "HoloMine needs a QGIS that is built on Python 3.10 or later. On a Mac, install QGIS 4, or the QGIS of "
            "MacPorts or conda-forge."
        )
    from qgis.core import QgsApplication

    from .holomine_engine.language import set_language

    set_language(QgsApplication.instance().translation() or QgsApplication.locale())
    from .holomine_qgis.plugin import Plugin

    return Plugin(iface)
