"""Drawing HoloMine's layers, and what the menu and the dialogs offer. This runs inside QGIS."""

import shutil
from pathlib import Path

from holomine.holomine_engine import open_survey
from qgis import core, processing, utils
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtWidgets import QLineEdit

from user import laptop, layer, project, run_dialog, settle, wait

DPI = 101.6  # Four pixels a millimetre.


def _opened(source):
    return core.QgsRasterLayer(source) if source.endswith(".tif") else core.QgsVectorLayer(source)


def draw(out, sources, centre, scale, side_px=400, crs=None, selected=None):
    """A square map round `centre`, which is in the first layer's system. Returns its labels."""
    layers = list(map(_opened, sources))
    if selected:
        layers[0].selectByExpression(selected)
    system = core.QgsCoordinateReferenceSystem(crs) if crs else layers[0].crs()
    middle = core.QgsCoordinateTransform(layers[0].crs(), system, project).transform(core.QgsPointXY(*centre))
    settings = core.QgsMapSettings()
    settings.setLayers(layers)
    settings.setDestinationCrs(system)
    settings.setOutputSize(QSize(side_px, side_px))
    settings.setOutputDpi(DPI)
    settings.setExtent(core.QgsRectangle(middle, middle).buffered(side_px / 8000 * scale))
    settings.setExpressionContext(
        core.QgsExpressionContext([core.QgsExpressionContextUtils.mapSettingsScope(settings)])
    )
    job = core.QgsMapRendererParallelJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(out)
    results = job.takeLabelingResults()
    return sorted(label.labelText for label in results.allLabels() if not label.isUnplaced) if results else []


def offers(algorithm):
    """The values with which the dialog opens, with each layer as its name."""

    def plain(value):
        if isinstance(value, list):
            return list(map(plain, value))
        if isinstance(value, core.QgsProcessingOutputLayerDefinition):
            value = value.sink.staticValue()
        found = core.QgsProcessingUtils.mapLayerFromString(value, context, False) if isinstance(value, str) else None
        return found.name() if found and not value.endswith(".gpkg") else Path(str(value)).name

    context = core.QgsProcessingContext()
    context.setProject(project)
    dialog = processing.createAlgorithmDialog(f"holomine:{algorithm}")
    wrappers = dialog.mainWidget().wrappers
    return {name: plain(wrapper.parameterValue()) for name, wrapper in wrappers.items() if wrapper.parameterValue()}


def _task(folder):
    """Two surveys of one field and their comparison, with the layers that the jobs load."""
    for name in ("may", "june"):
        project.addMapLayer(core.QgsVectorLayer(f"{folder}/{name}.gpkg|layername=contacts", name))
    seen = {"compare_surveys": offers("compare_surveys")}
    changes = project.addMapLayer(core.QgsVectorLayer(f"{folder}/changes.gpkg|layername=contacts", "changes"))
    run_dialog("holomine:draft_hazard_areas", {"STAND_OFF": 10, "OUTPUT": f"{folder}/areas.gpkg"})
    seen["export_field_pack"] = offers("export_field_pack")
    run_dialog("holomine:export_field_pack", {"STAND_OFF": 10, "OUTPUT": f"{folder}/pack"})
    for name in ("detect_photos", "detect_sonar", "print_task_sheets", "print_survey_report", "import_field_results"):
        seen[name] = offers(name)
    project.removeMapLayer(changes)
    project.layerTreeRoot().findLayer(layer("june")).setItemVisibilityChecked(False)
    seen["with june hidden"] = offers("remove_flight")
    copy = project.addMapLayer(core.QgsVectorLayer(f"{folder}/copy.gpkg|layername=contacts", "copy"))
    seen["merge_surveys"] = offers("merge_surveys")
    _draw_and_send(copy, folder)
    run_dialog("holomine:merge_surveys", {"INPUT": [copy.id()], "OUTPUT": f"{folder}/may.gpkg"})
    seen["after merging"] = offers("draft_hazard_areas")
    project.removeMapLayer(copy)
    return seen


def _draw_and_send(contacts, folder):
    """A colleague draws a hazard and decides on another. The layer is still in edit mode when the file is copied."""
    contacts.startEditing()
    first = next(contacts.getFeatures())
    contacts.addFeature(core.QgsVectorLayerUtils.createFeature(contacts, first.geometry()))
    assert contacts.commitChanges(stopEditing=False)
    shutil.copy(f"{folder}/copy.gpkg", f"{folder}/drawn.gpkg")
    open_survey(f"{folder}/copy.gpkg").set_note(first["contact_id"], "by the well", "colleague")
    shutil.copy(f"{folder}/copy.gpkg", f"{folder}/noted.gpkg")
    contacts.commitChanges()


def _order(folder):
    """The layers from the top down, after a raster was made while the top layer was selected."""
    utils.iface.setActiveLayer(layer("Points"))
    run_dialog("holomine:mosaic_sonar", {"INPUT": f"{folder}/lines", "OUTPUT": f"{folder}/seabed.tif"})
    return [each.name() for each in project.layerTreeRoot().layerOrder()]


def everything(folder, maps):
    seen = {"offers": _task(folder), "order": _order(folder)}
    (menu,) = (each.menu() for each in utils.iface.mainWindow().menuBar().actions() if each.text() == "Holo&Mine")
    seen["menu"] = [action.text() for action in menu.actions() if action.text()]
    legend = (
        utils.iface.layerTreeView().layerTreeModel().layerLegendNodes(project.layerTreeRoot().findLayer(layer("may")))
    )
    seen["legend_px"] = [entry.minimumIconSize().height() for entry in legend]
    return seen | {"labels": pictures(folder, maps)}


def pictures(folder, maps):
    return {name: draw(f"{folder}/{name}.png", **view) for name, view in maps.items()}


def draft_while_zoomed_in(survey, out):
    """Whether the dialogs show their last box, and whether the map shows the whole draft afterwards."""
    laptop()
    canvas = utils.iface.mapCanvas()
    contacts = project.addMapLayer(core.QgsVectorLayer(f"{survey}|layername=contacts", "contacts"))
    settle()
    canvas.setExtent(contacts.extent())
    hidden = []
    for name in ("draft_hazard_areas", "export_field_pack"):
        dialog = processing.createAlgorithmDialog(f"holomine:{name}")
        dialog.show()
        dialog.activateWindow()
        wait(dialog.isActiveWindow, 20)
        settle()
        box = dialog.mainWidget().wrappers["OUTPUT"].wrappedWidget().findChild(QLineEdit)
        hidden += [name] * (box.visibleRegion().boundingRect().height() < box.height() or dialog.height() > 768)
        dialog.close()
    run_dialog("holomine:draft_hazard_areas", {"OUTPUT": out})
    areas = layer("Areas").extent()
    share = max(areas.width() / canvas.extent().width(), areas.height() / canvas.extent().height())
    return {"hidden": hidden, "in_view": canvas.extent().contains(areas), "share": share}
