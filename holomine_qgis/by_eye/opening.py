"""Opening the search-by-eye window from the menu, and showing its work on the map afterwards."""

import html
from pathlib import Path
from typing import Any

from qgis import core
from qgis.PyQt.QtWidgets import QInputDialog

from ...holomine_engine.errors import InputError
from ...holomine_engine.language import tr
from ...holomine_engine.survey.opening import reading
from ...holomine_engine.survey.signature import INSPECTED
from ..project_layers import add_under_points, layers_of, named_layer, refresh, surveys_in_project
from .window import EyeSearchWindow


def open_window(iface: Any) -> EyeSearchWindow | None:
    """For the project's survey, from the middle of the map on. None if there is none, or it cannot be searched."""
    try:
        if not (survey := _chosen_survey(iface)):
            return None
        window = EyeSearchWindow(survey, _middle_of_map(iface, survey), iface.mainWindow())
    except InputError as error:
        iface.messageBar().pushWarning("HoloMine", html.escape(str(error)))
        return None
    window.closed.connect(lambda: _show_inspected(survey))
    window.setGeometry(iface.mainWindow().screen().geometry())  # Of several screens, the one that QGIS is on.
    window.showFullScreen()
    window.activateWindow()
    return window


def _chosen_survey(iface: Any) -> Path | None:
    surveys = surveys_in_project()
    if not surveys:
        raise InputError(tr("First add a survey's contacts to the map."))
    if len(surveys) == 1:
        return surveys[0]
    name, is_chosen = QInputDialog.getItem(
        iface.mainWindow(), tr("Search by eye"), tr("Survey"), list(map(str, surveys)), editable=False
    )
    return Path(name) if is_chosen else None


def _middle_of_map(iface: Any, survey: Path) -> core.QgsPointXY | None:
    with reading(survey) as file:
        crs = core.QgsCoordinateReferenceSystem(f"EPSG:{file.epsg}")
    canvas = iface.mapCanvas()
    transform = core.QgsCoordinateTransform(canvas.mapSettings().destinationCrs(), crs, core.QgsProject.instance())
    try:
        return transform.transform(canvas.center())
    except core.QgsCsException:  # The map shows another part of the world.
        return None


def _show_inspected(survey: Path) -> None:
    project = core.QgsProject.instance()
    shown = refresh(survey, project)
    if shown and INSPECTED not in shown and (layer := named_layer(survey, INSPECTED)).isValid():
        add_under_points(layer, layers_of(survey, project)[0].id())
