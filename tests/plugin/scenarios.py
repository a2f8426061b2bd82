"""What a user does in the QGIS desktop. This file runs inside QGIS, through runner.py."""

import sys
import time
from pathlib import Path

import pyplugin_installer
from qgis import core, processing, utils
from qgis.PyQt.QtCore import QCoreApplication, QEvent, QSize
from qgis.PyQt.QtWidgets import QApplication, QDockWidget, QTextBrowser, QToolBar

from user import layer, loaded, log_of, menu_item, project, run_dialog, wait

registry = core.QgsApplication.processingRegistry()


def engines():
    commands = (path.read_bytes() for task in Path("/proc/self/task").iterdir() for path in children(task))
    return sum(b"run_engine.py" in command for command in commands)


def children(task):
    return [Path("/proc", child, "cmdline") for child in (task / "children").read_text().split()]


def install(archive):
    pyplugin_installer.instance().installFromZipFile(archive)
    assert "holomine" in utils.active_plugins
    core.QgsSettings().sync()


def labels_drawn(contacts):
    settings = core.QgsMapSettings()
    settings.setLayers([contacts])
    settings.setDestinationCrs(contacts.crs())
    settings.setExtent(contacts.extent().buffered(2))
    settings.setOutputSize(QSize(1600, 1600))
    job = core.QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    results = job.takeLabelingResults()
    return sorted(label.labelText for label in results.allLabels()) if results else []


def detect(parameters):
    _, shown = run_dialog("holomine:detect_photos", parameters)
    tree = {
        group.name(): {
            node.name(): node.layer().renderer().type() for node in group.children() if node.layerId() in loaded()
        }
        for group in project.layerTreeRoot().children()
    }
    heavy = sorted({"cv2", "onnxruntime", "torch", "rasterio", "pyogrio"} & set(sys.modules))
    return {"tree": tree, "progress": shown, "heavy": heavy, "labels": labels_drawn(layer("Contacts"))}


def cancel(parameters):
    seen = {}

    def press_cancel(dialog, bar):
        wait(lambda: bar.value() >= 2)
        seen["engines_before"] = engines()
        dialog.cancelButton().click()

    dialog, seen["progress"] = run_dialog("holomine:detect_photos", parameters, press_cancel)
    return seen | {"log": log_of(dialog), "engines": engines(), "layers": len(project.mapLayers())}


def run_again_while_editing(parameters):
    """Save one decision and leave another unsaved, run again, and then save."""
    run_dialog("holomine:detect_photos", parameters)
    contacts = layer("Contacts")
    saved, pending = list(contacts.getFeatures())[:2]
    status = contacts.fields().indexOf("status")
    contacts.startEditing()
    contacts.changeAttributeValue(saved.id(), status, "confirmed")
    assert contacts.commitChanges(stopEditing=False)
    contacts.changeAttributeValue(pending.id(), status, "rejected")
    dialog, _ = run_dialog("holomine:detect_photos", {**parameters, "NO_ALIGN": True})
    assert contacts.isEditable()
    assert contacts.commitChanges(), contacts.commitErrors()
    shown = {feature["contact_id"]: feature.geometry().asWkt(2) for feature in contacts.getFeatures()}
    names = sorted(each.name() for each in loaded().values())
    project.clear()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    ids = {"saved": saved["contact_id"], "pending": pending["contact_id"]}
    return {**ids, "shown": shown, "layers": names, "log": log_of(dialog)}


def drape_from(name, feature):
    (action,) = layer(name).actions().actions()
    before = set(loaded())
    layer(name).actions().doActionFeature(action.id(), feature)
    wait(lambda: set(loaded()) - before, 60)
    (added,) = set(loaded()) - before
    return project.mapLayer(added)


def drape(parameters):
    run_dialog("holomine:detect_photos", parameters)
    draped = {}
    for name in ("Coverage", "Sightings"):
        feature = next(layer(name).getFeatures())
        photo = drape_from(name, feature)
        under = photo.dataProvider().sample(feature.geometry().centroid().asPoint(), 4)[0]
        draped[name] = {"source": feature["source"], "layer": photo.name(), "opacity": under}
    return draped


def with_selected_polygon(parameters, polygons):
    """The boundary is the first feature of a scratch layer in degrees, selected."""
    scratch = core.QgsVectorLayer("Polygon?crs=EPSG:4326", "task", "memory")
    for wkt in polygons:
        feature = core.QgsFeature()
        feature.setGeometry(core.QgsGeometry.fromWkt(wkt))
        scratch.dataProvider().addFeature(feature)
    project.addMapLayer(scratch).selectByIds([1])
    boundary = core.QgsProcessingFeatureSourceDefinition(scratch.id(), selectedFeaturesOnly=True)
    results = processing.run("holomine:detect_photos", {**parameters, "BOUNDARY": boundary})
    return sum(feature.geometry().area() for feature in core.QgsVectorLayer(results["GAPS"]).getFeatures())


def chained_model(parameters):
    """A user's model: detect, then the shipped density model on the contacts."""
    model, source = core.QgsProcessingModelAlgorithm("survey"), core.QgsProcessingModelChildParameterSource
    search, density = (
        core.QgsProcessingModelChildAlgorithm(f"holomine:{name}") for name in ("detect_photos", "contact_density")
    )
    search.setChildId("search")
    for name, value in parameters.items():
        search.addParameterSources(name, [source.fromStaticValue(value)])
    density.setChildId("density")
    density.addParameterSources("INPUT", [source.fromChildOutput("search", "CONTACTS")])
    model.addChildAlgorithm(search)
    model.addChildAlgorithm(density)
    context = core.QgsProcessingContext()
    results, succeeded = model.run({}, context, core.QgsProcessingFeedback())
    assert succeeded
    hull = core.QgsProcessingUtils.mapLayerFromString(results["CHILD_RESULTS"]["density"]["hull"], context)
    return next(hull.getFeatures()).geometry().area()


def dialogs_and_unload():
    algorithms = [algorithm.id() for algorithm in registry.providerById("holomine").algorithms()]
    for algorithm in algorithms:
        processing.createAlgorithmDialog(algorithm).close()
    optional = core.Qgis.ProcessingParameterFlag.Optional
    needed = {
        name: [
            each.name()
            for each in registry.algorithmById(name).parameterDefinitions()
            if not each.flags() & optional and each.defaultValue() is None
        ]
        for name in algorithms
    }
    window, canvas = utils.iface.mainWindow(), utils.iface.mapCanvas()

    def census():
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        widgets = window.findChildren((QDockWidget, QToolBar, QTextBrowser))
        return {
            "widgets": sorted(each.objectName() for each in widgets if each.objectName().startswith("HoloMine")),
            "menus": [action.text() for action in window.menuBar().actions() if "Mine" in action.text()],
            "provider": bool(registry.providerById("holomine")),
            "modules": any(name.startswith("holomine.") for name in sys.modules),
            "on_map": len(canvas.scene().items()),
            "listeners": project.receivers(project.layersAdded),
            "tool": type(canvas.mapTool()).__name__,
        }

    states = []
    for _ in range(2):
        assert utils.unloadPlugin("holomine")
        states.append(census())
        assert utils.loadPlugin("holomine") and utils.startPlugin("holomine")
        for title in ("Review contacts", "View holograms", "Help"):
            menu_item(title).trigger()
        states.append(census())
    assert utils.unloadPlugin("holomine")
    return {"algorithms": algorithms, "needed": needed, "states": [*states, census()]}


def runs_from_home(program):
    try:
        return program.readlink().is_relative_to(Path.home())
    except OSError:
        return False


def set_up_and_detect(parameters, bundle=None):
    """Try a job too early, cancel a set-up half way, set up, and run the job."""
    seen = {"too_early": log_of(run_dialog("holomine:detect_photos", parameters)[0])}

    def press_cancel(dialog, bar):
        wait(lambda: bar.value() >= 25 or dialog.runButton().isEnabled())
        dialog.cancelButton().click()

    seen["cancelled"] = log_of(run_dialog("holomine:set_up_engine", {"BUNDLE": bundle}, press_cancel)[0])
    seen["left"] = {
        "files": [path.name for path in (Path.home() / ".local/share").glob("holomine*")],
        "programs": [path.parent.name for path in Path("/proc").glob("*/exe") if runs_from_home(path)],
    }
    dialog, seen["progress"] = run_dialog("holomine:set_up_engine", {"BUNDLE": bundle})
    seen["set_up"] = log_of(dialog)
    seen["detect"] = log_of(run_dialog("holomine:detect_photos", parameters)[0])
    menu_item("Check the engine").trigger()
    (dialog,) = (
        each for each in QApplication.topLevelWidgets() if each.isVisible() and "Check the" in each.windowTitle()
    )
    wait(lambda: dialog.runButton().isEnabled())
    return seen | {"doctor": log_of(dialog)}


def risk_map(grid, events, training, folder, budget):
    """From the toolbox: features from a filtered table of events, a model, the map and a plan."""
    table = core.QgsVectorLayer(
        f"{Path(events).as_uri()}?xField=lon&yField=lat&crs=EPSG:4326", "events", "delimitedtext"
    )
    project.addMapLayer(table, False).setSubsetString("event_type != 'seizure'")
    features, model = f"{folder}/features.gpkg", f"{folder}/model.json"
    logs = [
        log_of(run_dialog(f"holomine:{name}", parameters)[0])
        for name, parameters in (
            ("add_features", {"INPUT": grid, "EVENTS": table.id(), "OUTPUT": features}),
            ("train_risk", {"INPUT": features, "NO_NEURAL": True, "OUTPUT": model, **training}),
            ("predict_risk", {"INPUT": features, "MODEL": model, "OUTPUT": f"{folder}/risk.tif"}),
            ("plan_clearance", {"INPUT": f"{folder}/risk.tif", "BUDGET": budget, "OUTPUT": f"{folder}/plan.gpkg"}),
        )
    ]
    return {
        "logs": logs,
        "layers": {each.name(): each.renderer().type() for each in project.layerTreeRoot().layerOrder()},
    }


def own_features(folder):
    """The seconds that QGIS's own algorithms take for the plainest of the features. Kernel sums are left out."""

    def run(algorithm, **parameters):
        return processing.run(f"native:{algorithm}", {"OUTPUT": "memory:", **parameters})["OUTPUT"]

    started, events = time.perf_counter(), f"{folder}/events.gpkg"
    cells = run("centroids", INPUT=f"{folder}/grid.gpkg")
    for radius in (500, 2000, 8000, 16000, 32000):
        circles = run("buffer", INPUT=cells, DISTANCE=radius, SEGMENTS=8)
        run("countpointsinpolygon", POLYGONS=circles, POINTS=events, FIELD="n")
    for other in (events, f"{folder}/roads.gpkg"):
        cells = run("joinbynearest", INPUT=cells, INPUT_2=other, PREFIX=Path(other).stem)
    run("rastersampling", INPUT=cells, RASTERCOPY=f"{folder}/height.tif", OUTPUT=f"{folder}/own.gpkg")
    return time.perf_counter() - started


def batch(algorithm, rows):
    """Fill in the batch dialog, a row for each set of values, and press Run."""
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    dialog = BatchAlgorithmDialog(registry.createAlgorithmById(algorithm), parent=utils.iface.mainWindow())
    dialog.show()
    panel, context = dialog.mainWidget(), core.QgsProcessingContext()
    panel.addRow(len(rows) - panel.batchRowCount())
    for number, row in enumerate(rows):
        for name, value in row.items():
            if dialog.algorithm().parameterDefinition(name).isDestination():
                panel.tblParameters.cellWidget(number + 1, panel.parameter_to_column[name]).setValue(value)
            else:
                panel.wrappers[number][panel.parameter_to_column[name]].setParameterValue(value, context)
    dialog.runButton().click()
    wait(lambda: "Batch execution completed" in log_of(dialog), 120)
    return log_of(dialog)


def pack_filtered(survey, out):
    contacts = project.addMapLayer(core.QgsVectorLayer(f"{survey}|layername=contacts", "Contacts"))
    contacts.setSubsetString("fid = 1")
    return processing.run("holomine:export_field_pack", {"INPUT": [contacts.id()], "OUTPUT": out})["CONTACT_COUNT"]


def pack_again(survey, out):
    """The stand-off that an open layer of the pack shows, before and after another export."""
    contacts = project.addMapLayer(core.QgsVectorLayer(f"{out}/pack.gpkg|layername=contacts", "Packed"))
    before = next(contacts.getFeatures())["standoff_m"]
    processing.run("holomine:draft_hazard_areas", {"INPUT": survey, "STAND_OFF": 70, "OUTPUT": f"{out}-areas.gpkg"})
    layers = [survey, *(f"{out}-areas.gpkg|layername={name}" for name in ("areas", "points"))]
    options = {"INPUT": layers, "CLASS_STAND_OFF": "PFM-1=70\nTM-62=90", "APPROVED_BY": "the leader", "OUTPUT": out}
    made = processing.run("holomine:export_field_pack", options)
    return [before, next(contacts.getFeatures())["standoff_m"], made["CONTACT_COUNT"], made["BREACH_COUNT"]]


def import_results(results, survey):
    contacts = project.addMapLayer(core.QgsVectorLayer(f"{survey}|layername=contacts", "Contacts"))
    run_dialog("holomine:import_field_results", {"INPUT": results, "SURVEY": contacts.id()})
    return [feature["status"] for feature in contacts.getFeatures() if feature["found"] == "yes"]


def start_up_seconds():
    """What QGIS's own profiler charged to the plugin while QGIS started."""
    profiler = core.QgsApplication.profiler()
    groups = profiler.childGroups("", "startup")
    return next(
        profiler.profileTime(f"{group}/holomine", "startup")
        for group in groups
        if "holomine" in profiler.childGroups(group, "startup")
    )
