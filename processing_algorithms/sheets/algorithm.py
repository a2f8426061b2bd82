"""The print_task_sheets algorithm."""

from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import Qgis
from qgis.PyQt.QtGui import QIcon

from ...holomine_engine.jobs.fieldpack import GROUP
from ...holomine_engine.jobs.spec import LANGUAGE
from ...holomine_engine.language import LANGUAGES, language, tr
from ...holomine_qgis.settings import ICON
from ..algorithm import group_id
from ..offers import latest_pack


class PrintSheets(core.QgsProcessingAlgorithm):
    """Prints a pack with QGIS's own layouts, and so needs no engine."""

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
            "community map, which shows no object's position. The Spanish and Ukrainian texts were translated by a "
            "language model."
        )

    def initAlgorithm(self, configuration: Any = None) -> None:
        folder = Qgis.ProcessingFileParameterBehavior.Folder
        for parameter, text in (
            (core.QgsProcessingParameterFile("INPUT", tr("Pack"), folder), tr("The folder from Export a field pack.")),
            (
                core.QgsProcessingParameterEnum(
                    "LANGUAGE", tr("Language"), LANGUAGES, defaultValue=language(), usesStaticStrings=True
                ),
                tr(LANGUAGE.help),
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
        self.parameterDefinition("INPUT").setGuiDefaultValueOverride(latest_pack())
        self.addOutput(core.QgsProcessingOutputFile("TASK_SHEETS", tr("Task sheets")))
        self.addOutput(core.QgsProcessingOutputFile("COMMUNITY_MAP", tr("Community map")))

    def processAlgorithm(
        self, parameters: dict[str, Any], context: core.QgsProcessingContext, feedback: core.QgsProcessingFeedback
    ) -> dict[str, Any]:
        from .printing import print_pack  # Only now, so that it adds nothing to QGIS's start.

        folder = Path(self.parameterAsFile(parameters, "INPUT", context))
        code = self.parameterAsEnumString(parameters, "LANGUAGE", context)
        return print_pack(folder, code, self.parameterAsLayerList(parameters, "BASE_MAP", context), feedback)
