"""Every dialog and panel on a small laptop, in QGIS's language: their texts, and those that do not fit."""

import re
from pathlib import Path
from types import SimpleNamespace

from qgis import core, gui, processing, utils
from qgis.PyQt import QtWidgets
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtTest import QTest

from user import laptop, project, settle, wait

window, plugin = utils.iface.mainWindow(), utils.plugins["holomine"]
SCREEN = (1366, 768)
PANEL_PX = 470  # Wider, and too little of the map is left.
FRAME_PX = 8  # Round the text of a field.


class Seen:
    """What the windows showed. With a `folder`, each is saved there as a picture too."""

    def __init__(self, folder):
        self.folder = folder
        self.texts = set()
        self.cut = []

    def look(self, name, widget, is_all_ours=True):
        wait(lambda: not core.QgsApplication.taskManager().countActiveTasks())
        window.resize(*SCREEN)  # While a task runs, QGIS's own status bar widens it.
        QtWidgets.QApplication.processEvents()
        if self.folder:
            settle()
            widget.window().grab().save(f"{self.folder}/{name}.png")
        whole = widget.window()
        # With a large font, QGIS's own status bar is wider than the screen.
        if (whole.width() > SCREEN[0] and whole is not window) or whole.height() > SCREEN[1]:
            self.cut.append((name, f"the window is {whole.width()} x {whole.height()}"))
        if isinstance(widget, QtWidgets.QDockWidget) and widget.width() > PANEL_PX:
            self.cut.append((name, f"the panel is {widget.width()} wide"))
        for child in (widget, *widget.findChildren(QtWidgets.QWidget)):
            self.cut += [(name, text) for text in cut_texts(child) if child.isVisible()]
            self.texts |= set(texts_of(child)) if is_all_ours and not is_qgis_own(child) else set()

    def result(self):
        return {"texts": sorted(self.texts), "cut": self.cut}


def is_qgis_own(widget):
    return widget.objectName().startswith("qt_") or isinstance(widget, gui.QgsMapLayerComboBox)


def texts_of(widget):
    texts = [widget.toolTip(), widget.windowTitle(), widget.accessibleName()]
    if isinstance(widget, QtWidgets.QLabel | QtWidgets.QAbstractButton):
        texts.append(widget.text())
    elif isinstance(widget, QtWidgets.QLineEdit):
        texts.append(widget.placeholderText())
    elif isinstance(widget, QtWidgets.QComboBox):
        texts += map(widget.itemText, range(widget.count()))
    elif isinstance(widget, QtWidgets.QTabBar):
        texts += map(widget.tabText, range(widget.count()))
    elif isinstance(widget, QtWidgets.QMenu):
        texts += [action.text() for action in widget.actions()]
    elif isinstance(widget, QtWidgets.QTextBrowser):
        texts.append(widget.toPlainText())
    elif isinstance(widget, QtWidgets.QHeaderView) and widget.model():
        texts += [str(widget.model().headerData(index, widget.orientation()) or "") for index in range(widget.count())]
    return [re.sub("<[^>]*>|&nbsp;", " ", text) for text in texts if text]


def cut_texts(widget):
    def needs(text):
        return widget.fontMetrics().horizontalAdvance(text) + FRAME_PX

    if isinstance(widget, QtWidgets.QLabel) and widget.wordWrap():
        return [widget.text()] * (widget.heightForWidth(widget.width()) > widget.height())
    if isinstance(widget, QtWidgets.QLabel | QtWidgets.QAbstractButton) and widget.text():
        is_icon = isinstance(widget, QtWidgets.QToolButton) and not widget.icon().isNull()
        return [widget.text()] * (widget.sizeHint().width() > widget.width() and not is_icon)
    if isinstance(widget, QtWidgets.QLineEdit) and not widget.text():
        return [widget.placeholderText()] * (needs(widget.placeholderText()) > widget.width())
    if isinstance(widget, QtWidgets.QAbstractSpinBox):
        return [widget.text()] * (needs(widget.text()) > widget.width())
    if isinstance(widget, QtWidgets.QProgressBar):
        return [widget.text()] * (needs(widget.text()) > widget.width())
    if isinstance(widget, QtWidgets.QComboBox):
        # The names of layers and files are the user's, and may be of any length.
        own_items = int(widget.allowEmptyLayer()) if is_qgis_own(widget) else widget.count()
        texts = map(widget.itemText, range(own_items))
        room = widget.lineEdit().width() + FRAME_PX // 2 if widget.isEditable() else widget.width() - 2 * FRAME_PX
        return [text for text in texts if needs(text) > room and not re.search("[.·]", text)]
    if isinstance(widget, QtWidgets.QHeaderView) and widget.orientation() == Qt.Orientation.Horizontal:
        shown = (index for index in range(widget.count()) if not widget.isSectionHidden(index))
        return [f"column {index}" for index in shown if widget.sectionSizeHint(index) > widget.sectionSize(index)]
    if isinstance(widget, QtWidgets.QTabBar) and not isinstance(widget.parent(), QtWidgets.QMainWindow):
        return ["tabs"] * (widget.sizeHint().width() > widget.width())
    if isinstance(widget, QtWidgets.QScrollArea | QtWidgets.QTableView | QtWidgets.QTextBrowser):
        return ["what lies to the right"] * (widget.horizontalScrollBar().maximum() > 0)
    return []


def lists_in(dialog):
    """The drop-down list of each option that has fixed values."""
    return {
        name: wrapper.wrappedWidget()
        for name, wrapper in dialog.mainWidget().wrappers.items()
        if isinstance(wrapper.parameterDefinition(), core.QgsProcessingParameterEnum)
    }


def opened(dialog):
    dialog.show()
    dialog.activateWindow()
    wait(dialog.isActiveWindow, 20)
    return dialog


def dialogs(seen):
    for algorithm in core.QgsApplication.processingRegistry().providerById("holomine").algorithms():
        if algorithm.flags() & core.Qgis.ProcessingAlgorithmFlag.HideFromToolbox:
            continue
        parts = [*algorithm.parameterDefinitions(), *algorithm.outputDefinitions()]
        seen.texts |= {algorithm.displayName(), algorithm.group(), *(part.description() for part in parts)}
        seen.texts |= {re.sub("<[^>]*>", " ", algorithm.shortHelpString())}
        seen.texts |= {parameter.help() for parameter in algorithm.parameterDefinitions()}
        dialog = opened(processing.createAlgorithmDialog(algorithm.id()))
        advanced = dialog.findChild(QtWidgets.QGroupBox, "grpAdvanced")
        assert advanced.setProperty("collapsed", False)
        form = advanced.parentWidget()
        QtWidgets.QApplication.processEvents()
        seen.texts |= {label.text() for label in form.findChildren(QtWidgets.QLabel) if label.isVisible()}
        for box in lists_in(dialog).values():
            seen.texts |= set(map(box.itemText, range(box.count())))
        seen.look(algorithm.name(), dialog, is_all_ours=False)
        if seen.folder:  # All of its form, as if scrolled through.
            form.grab().save(f"{seen.folder}/{algorithm.name()}-form.png")
        dialog.close()


def review(seen):
    panel = plugin.panel("review")
    wait(lambda: panel.session, 20)
    for mode in ("views", "group", "merge", "overview", "image"):
        panel.form._act(mode)
        wait(lambda mode=mode: mode != "image" or not seen.folder or panel.form.browser.source, 60)
        seen.look(f"review-{mode}", panel)
    panel.close()


def other_panels(seen):
    for name in ("control", "holograms", "planning"):
        panel = plugin.panel(name)
        seen.look(name, panel)
        if name == "planning":
            wait(lambda panel=panel: not panel.link.busy)
            seen.look("planning-clusters", panel)
            panel.form.unit.setCurrentIndex(panel.form.unit.findData("money"))
            panel.tabs.setCurrentWidget(panel.scenarios)
            wait(lambda panel=panel: not panel.link.busy)
            seen.look("planning-scenarios", panel)
        panel.close()


def legends(seen):
    model = utils.iface.layerTreeView().layerTreeModel()
    for node in project.layerTreeRoot().findLayers():
        seen.texts |= {str(entry.data(Qt.ItemDataRole.DisplayRole) or "") for entry in model.layerLegendNodes(node)}
        if isinstance(node.layer(), core.QgsVectorLayer):
            seen.texts |= set(written_on_map(node.layer()))


def written_on_map(layer):
    """The labels and map tips of a layer's first features, on a map of the largest scale."""
    context = layer.createExpressionContext()
    context.lastScope().setVariable("map_scale", 100)
    for feature in layer.getFeatures(core.QgsFeatureRequest().setLimit(20)):
        context.setFeature(feature)
        if layer.labeling():
            yield str(core.QgsExpression(layer.labeling().settings().fieldName).evaluate(context))
        yield re.sub("<[^>]*>", " ", core.QgsExpression.replaceExpressionText(layer.mapTipTemplate(), context))


def menu(seen):
    (own,) = (action.menu() for action in window.menuBar().actions() if action.text() == "Holo&Mine")
    own.popup(window.pos())
    seen.look("menu", own)
    own.hide()


def every_window(survey, cells):
    """With a survey that has no images, which is quick. `error` is from a job that the engine refuses."""
    seen = Seen(None)
    laptop()
    for name in ("coverage", "contacts"):
        project.addMapLayer(core.QgsVectorLayer(f"{survey}|layername={name}", name))
    project.addMapLayer(core.QgsVectorLayer(cells, "cells"))
    for look in (menu, legends, review, other_panels, dialogs):
        look(seen)
    try:
        processing.run("holomine:show_source", {"INPUT": survey, "SOURCE": "x", "OUTPUT": f"{survey}.png"})
    except core.QgsProcessingException as error:
        return seen.result() | {"error": str(error)}


def choose_and_type(survey, typed):
    """Pick the last value of each list of one dialog, and give the first three contacts a class in three ways."""
    laptop()
    dialog = opened(processing.createAlgorithmDialog("holomine:detect_sonar"))
    shown = {}
    for name, box in lists_in(dialog).items():
        box.setCurrentIndex(box.count() - 1)
        shown[name] = (box.currentText(), dialog.mainWidget().wrappers[name].parameterValue())
    dialog.close()
    project.addMapLayer(core.QgsVectorLayer(f"{survey}|layername=contacts", "contacts"))
    opened(window)
    panel = plugin.panel("review")
    wait(lambda: panel.session, 20)
    box = panel.form.classes
    for text in (*typed, None):
        if text:
            box.setFocus()
            box.lineEdit().selectAll()
            box.lineEdit().insert(text)
            QTest.keyClick(box, Qt.Key.Key_Return)
        else:
            QTest.keyClick(panel.form, Qt.Key.Key_4)
        QTest.keyClick(panel.form, Qt.Key.Key_1)
        settle()
    return {"lists": shown, "classes": [box.itemText(index) for index in range(box.count())]}


def every_window_of_the_sample(sample, folder, only=None):
    """Also saves each as a picture. `sample` is the folder of make-sample, and `only` names the looks to take."""
    from holomine.holomine_qgis.sample import open_sample

    seen = Seen(folder)
    laptop()
    utils.iface.messageBar().widgetAdded.connect(lambda _: QTimer.singleShot(0, utils.iface.messageBar().clearWidgets))
    made = SimpleNamespace(start=lambda name, values, lay_out, failed: lay_out({"OUTPUT": sample}))
    open_sample(utils.iface, made, lambda: None)
    seen.texts |= {node.name() for group in project.layerTreeRoot().children() for node in (group, *group.children())}
    utils.iface.messageBar().clearWidgets()

    def in_use(seen):
        panel = plugin.panel("review")
        panel.open_survey(Path(sample, "sonar.gpkg"))
        panel.form._act("waterfall")
        wait(lambda: panel.form.waterfall.view.shown, 120)
        seen.look("review-waterfall", panel)
        panel.close()
        viewer = plugin.panel("holograms")
        viewer.show_scan(min(Path(sample, "scans").glob("*.tif")))
        seen.look("holograms-one", viewer)
        viewer.show_scan(sorted(Path(sample, "scans").glob("*.tif"))[-1], second=True)
        seen.look("holograms-two", viewer)
        viewer.close()

    def windows(seen):
        plugin._help()
        seen.look("help", window.findChild(QtWidgets.QTextBrowser, "HoloMineManual").window(), is_all_ours=False)
        for node in project.layerTreeRoot().findLayers():
            if node.layer().source().endswith("=contacts") and "may.gpkg" not in node.layer().source():
                project.removeMapLayer(node.layerId())
        plugin._search_by_eye()
        search = plugin.eye_search
        search.showNormal()
        wait(lambda: search.shown_at, 120)
        search.setFixedSize(*SCREEN)  # Off screen, a full screen is smaller.
        settle()
        wait(lambda: search.shown_at, 120)
        seen.look("search-by-eye", search)
        search.close()

    for look in (menu, legends, review, other_panels, in_use, windows, dialogs):
        if not only or look.__name__ in only:
            look(seen)
    return seen.result()
