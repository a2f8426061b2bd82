"""The print_task_sheets algorithm."""

from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import Qgis
from qgis.PyQt.QtGui import QIcon

from ...holomine_engine.files.disk import beside
from ...holomine_engine.jobs.fieldpack import GROUP
from ...holomine_qgis.settings import ICON, tr
from ..algorithm import group_id
from ..layer_files import is_of_survey
from .community_map import community_map
from .pack import Pack
from .task_sheets import task_sheets

LANGUAGES = ("en", "es", "uk")


class PrintSheets(core.QgsProcessingAlgorithm):
    def createInstance(self) -> "PrintSheets":
        return PrintSheets()

    def name(self) -> str:
        return "print_task_sheets"

    def displayName(self) -> str:
        return tr("Print task sheets and a community map")

    def group(self) -> str:
        return tr(GROUP)

    def groupId(self) -> str:
        return group_id(GROUP)

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def flags(self) -> Any:
        return super().flags() | Qgis.ProcessingAlgorithmFlag.NoThreading  # Layouts belong to the main thread.

    def shortHelpString(self) -> str:
        return tr(
            "Writes two PDFs into a field pack: task sheets, with an overview and a page for each area, and a "
            "community "
            "map, which shows no object's position. The Spanish and Ukrainian texts were translated by a language "
            "model."
        )

    def initAlgorithm(self, configuration: Any = None) -> None:
        folder = Qgis.ProcessingFileParameterBehavior.Folder
        for parameter, text in (
            (core.QgsProcessingParameterFile("INPUT", tr("Pack"), folder), tr("The folder from Export a field pack.")),
            (
                core.QgsProcessingParameterEnum(
                    "LANGUAGE", tr("Language"), LANGUAGES, defaultValue="en", usesStaticStrings=True
                ),
                tr("English, Spanish or Ukrainian."),
            ),
            (
                core.QgsProcessingParameterMultipleLayers(
                    "BASE_MAP", tr("Base maps"), Qgis.ProcessingSourceType.MapLayer, optional=True
                ),
                tr("Imagery, roads and villages. They are on the community map too, so they must show no objects."),
            ),
        ):
            parameter.setHelp(text)
            self.addParameter(parameter)
        self.addOutput(core.QgsProcessingOutputFile("TASK_SHEETS", tr("Task sheets")))
        self.addOutput(core.QgsProcessingOutputFile("COMMUNITY_MAP", tr("Community map")))

    def processAlgorithm(
        self, parameters: dict[str, Any], context: core.QgsProcessingContext, feedback: core.QgsProcessingFeedback
    ) -> dict[str, Any]:
        folder = Path(self.parameterAsFile(parameters, "INPUT", context))
        language = self.parameterAsEnumString(parameters, "LANGUAGE", context)
        # A project of its own, so that nothing of the analyst's project, such as its path, is in the PDFs.
        project, pack = core.QgsProject(), Pack(folder, language)
        project.setEllipsoid("EPSG:7030")
        project.addMapLayers(list(pack.layers.values()), False)
        base_maps = self.parameterAsLayerList(parameters, "BASE_MAP", context)
        for layer in filter(is_of_survey, base_maps):
            raise core.QgsProcessingException(tr("{} would show objects on the community map.").format(layer.name()))
        if not base_maps:
            feedback.pushWarning(tr("Without a base map, the community map shows no roads or houses to go by."))
        results = {}
        for output, layout in (
            ("TASK_SHEETS", task_sheets(pack, base_maps, project)),
            ("COMMUNITY_MAP", community_map(pack, base_maps, project)),
        ):
            if layout:
                path = folder / f"{output.lower().replace('_', '-')}-{language}.pdf"
                _export(layout, path, feedback)
                results[output] = str(path)
        return results


def _export(layout: core.QgsPrintLayout, path: Path, feedback: core.QgsProcessingFeedback) -> None:
    settings = core.QgsLayoutExporter.PdfExportSettings()
    settings.dpi, settings.exportMetadata, settings.appendGeoreference = 200, False, False
    settings.textRenderFormat = Qgis.TextRenderFormat.AlwaysText
    try:
        with beside(path) as draft:
            if layout.atlas().enabled():
                outcome, _ = core.QgsLayoutExporter.exportToPdf(layout.atlas(), str(draft), settings, feedback)
            else:
                outcome = core.QgsLayoutExporter(layout).exportToPdf(str(draft), settings)
            if outcome != core.QgsLayoutExporter.ExportResult.Success:
                raise core.QgsProcessingException(tr("{} was not written.").format(path))
            draft.replace(path)
    except OSError as error:
        raise core.QgsProcessingException(tr("{} cannot be written: {}.").format(path, error.strerror)) from None
