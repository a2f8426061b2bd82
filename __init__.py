"""The HoloMine QGIS plugin."""

from typing import Any


def classFactory(iface: Any) -> Any:
    from .holomine_qgis.plugin import Plugin

    return Plugin(iface)
