"""Writing a pack's task sheets and community map as PDFs."""

from pathlib import Path

from qgis import core
from qgis.core import Qgis

from ...holomine_engine.errors import InputError
from ...holomine_engine.fieldpack.freshness import check_fresh
from ...holomine_engine.files.disk import beside
from ...holomine_engine.files.report import write_report
from ...holomine_engine.language import tr
from ...holomine_qgis.project_layers import surveys_in_project
from ..layer_files import is_of_survey
from .community_map import community_map
from .pack import Pack
from .task_sheets import TaskSheets


def print_pack(
    folder: Path, language: str, base_maps: list[core.QgsMapLayer], feedback: core.QgsProcessingFeedback
) -> dict[str, str]:
    """Returns the PDFs' paths, by the names of the algorithm's outputs."""
    # A project of its own, so that nothing of the analyst's project, such as its path, is in the PDFs.
    project = core.QgsProject()
    project.setEllipsoid("EPSG:7030")
    pack = Pack(folder, language)
    try:
        doubts = check_fresh(pack.facts, folder, surveys_in_project())
    except InputError as error:
        raise core.QgsProcessingException(str(error)) from None
    for warning in doubts:
        feedback.pushWarning(warning)
    project.addMapLayers(list(pack.layers.values()), False)
    for layer in filter(_shows_objects, base_maps):
        raise core.QgsProcessingException(tr("{layer} would show objects on the community map.", layer=layer.name()))
    if not base_maps:
        feedback.pushWarning(tr("Without a base map, the community map shows no roads or houses to go by."))
    if not pack.is_checked:
        feedback.pushWarning(tr("An older HoloMine made this pack, without the stand-off check. Export it again."))
    results = {}
    try:
        for output, pages in (
            ("TASK_SHEETS", TaskSheets(pack, base_maps, project)),
            ("COMMUNITY_MAP", community_map(pack, base_maps, project)),
        ):
            if pages is not None:
                path = folder / f"{output.lower().replace('_', '-')}-{language}.pdf"
                _export(pages, path, pack, feedback)
                results[output] = str(path)
    finally:
        project.removeAllMapLayers()  # Windows could not replace the pack while they hold its file open.
    return results


def _shows_objects(layer: core.QgsMapLayer) -> bool:
    """A survey's layers do, and so do a pack's contacts and circles."""
    has_contacts = isinstance(layer, core.QgsVectorLayer) and layer.fields().lookupField("contact_id") >= 0
    return has_contacts or is_of_survey(layer)


def _export(
    pages: TaskSheets | core.QgsPrintLayout, path: Path, pack: Pack, feedback: core.QgsProcessingFeedback
) -> None:
    settings = core.QgsLayoutExporter.PdfExportSettings()
    settings.dpi = 200
    settings.exportMetadata = False
    settings.appendGeoreference = False
    settings.textRenderFormat = Qgis.TextRenderFormat.AlwaysText
    try:
        with beside(path) as draft:
            if isinstance(pages, TaskSheets):
                outcome, _ = core.QgsLayoutExporter.exportToPdf(pages, str(draft), settings, feedback)
                pages.raise_any_fault()
            else:
                outcome = core.QgsLayoutExporter(pages).exportToPdf(str(draft), settings)
            if pack.is_replaced():
                raise core.QgsProcessingException(tr("The pack was exported again meanwhile. Print it again."))
            if outcome != core.QgsLayoutExporter.ExportResult.Success:
                raise core.QgsProcessingException(tr("{path} was not written.", path=path))
            for warning in write_report(path, draft.read_bytes()):
                feedback.pushWarning(warning)
    except OSError as error:
        raise core.QgsProcessingException(
            tr("{path} cannot be written: {strerror}.", path=path, strerror=error.strerror)
        ) from None
