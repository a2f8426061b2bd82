"""What a dialog offers by default: the task's survey, its draft areas, and the latest pack."""

from pathlib import Path

from qgis import core
from qgis.PyQt.QtCore import QThread

from ..holomine_engine.jobs.spec import Job, Kind, Parameter
from ..holomine_qgis.project_layers import layers_of, source_of, surveys_in_project

NEARBY_M = 500  # Hazards this near to a task may reach it with their stand-offs.
_PACK_ENTRY = ("HoloMine", "pack")


def offered(parameter: Parameter, job: Job) -> str | list[str] | None:
    """The value that a dialog starts with, if the project suggests one."""
    adds_flight = parameter.kind is Kind.SURVEY_OUT and job.sources
    is_survey = parameter.kind in (Kind.SURVEY, Kind.LAYERS) and (parameter.required or parameter.changed)
    is_areas = parameter.kind is Kind.POLYGONS and parameter.name == "areas"
    if not (adds_flight or is_survey or is_areas) or not _on_main_thread():
        return None
    surveys = [_contacts_of(path) for path in surveys_in_project()]
    # A comparison can be reviewed and exported, but it is not the task's own survey.
    tasks = [layer for layer in surveys if "old_status" not in layer.fields().names()]
    if adds_flight:
        return next((str(source_of(layer)[0]) for layer in tasks), None)
    if job.name == "compare-surveys":  # The task's survey is the later one.
        tasks = tasks[1:] if parameter.name == "old" else tasks
    for contacts in (tasks or surveys)[:1]:
        if is_areas:
            return next(iter(_drafts_round(contacts)), None)
        if not parameter.multiple:
            return str(contacts.id())
        if parameter.kind is Kind.SURVEY:  # To merge: the task's survey, and its copies.
            return [contacts.id(), *(layer.id() for layer in _near(contacts, tasks))]
        drafts = _drafts_round(contacts) if job.name == "export-field-pack" else []
        return [*_with_neighbours(contacts, tasks), *drafts]
    return None


def remember_pack(folder: str, project: core.QgsProject | None) -> None:
    """It is saved with the project."""
    if project:
        project.writeEntry(*_PACK_ENTRY, project.writePath(folder))


def latest_pack() -> str | None:
    """The folder of the pack that was last exported from this project."""
    if not _on_main_thread():
        return None
    project = core.QgsProject.instance()
    folder, is_known = project.readEntry(*_PACK_ENTRY)
    return str(project.readPath(folder)) if is_known else None


def _on_main_thread() -> bool:
    """The project belongs to the main thread. A model makes its algorithms on another."""
    return bool(QThread.currentThread() == core.QgsApplication.instance().thread())


def _contacts_of(survey: Path) -> core.QgsVectorLayer:
    layers = layers_of(survey, core.QgsProject.instance())
    return next(layer for layer in layers if source_of(layer)[1] == "contacts")


def _with_neighbours(contacts: core.QgsVectorLayer, others: list[core.QgsVectorLayer]) -> list[str]:
    """The ids of this survey and of those near it, as a pack must hold every hazard on its ground.

    A colleague's copy is left out. It would list each contact twice, so it must be merged first.
    """

    def names_in(layer: core.QgsVectorLayer) -> set[str]:
        return set(filter(None, layer.uniqueValues(layer.fields().indexOf("contact_id"))))

    chosen = [contacts.id()]
    near = _near(contacts, others)
    known = names_in(contacts) if near else set()
    for layer in near:
        names = names_in(layer)
        if names and names.isdisjoint(known):
            chosen.append(layer.id())
            known |= names
    return chosen


def _near(contacts: core.QgsVectorLayer, others: list[core.QgsVectorLayer]) -> list[core.QgsVectorLayer]:
    return [layer for layer in others if layer is not contacts and _is_near(layer, contacts, NEARBY_M)]


def _is_near(layer: core.QgsVectorLayer, contacts: core.QgsVectorLayer, within_m: float) -> bool:
    to_survey = core.QgsCoordinateTransform(layer.crs(), contacts.crs(), core.QgsProject.instance())
    try:
        return bool(to_survey.transformBoundingBox(layer.extent()).intersects(contacts.extent().buffered(within_m)))
    except core.QgsCsException:  # It is of another part of the world.
        return False


def _drafts_round(contacts: core.QgsVectorLayer) -> list[str]:
    """The id of the topmost layer of draft areas that lies on this survey's ground, if there is one."""
    for layer in core.QgsProject.instance().layerTreeRoot().layerOrder():
        if source_of(layer)[1] == "areas" and "task_id" in layer.fields().names() and _is_near(layer, contacts, 0):
            return [layer.id()]
    return []
