"""HoloMine's entry in the Processing toolbox."""

from pathlib import Path

from qgis.core import QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QIcon

from ..holomine_engine.jobs import JOBS
from ..holomine_engine.language import language, tr, translation_notice
from ..holomine_qgis.settings import ICON, ROOT
from .algorithm import JobAlgorithm, group_id
from .report.algorithm import PrintReport
from .sheets.algorithm import PrintSheets


class ShippedModel(QgsProcessingModelAlgorithm):
    """A Processing model whose id is its file's name. QGIS would use its title, spaces and all."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self.fromFile(str(path))
        self.setHelpContent({key: tr(text) for key, text in self.helpContent().items()})
        for parameter in self.parameterDefinitions():
            parameter.setDescription(tr(parameter.description()))
            parameter.setHelp(tr(parameter.help()))
            if parameter.name() == "LANGUAGE":
                parameter.setDefaultValue(language())

    def name(self) -> str:
        return self._path.stem

    def shortHelpString(self) -> str:
        return "\n".join([super().shortHelpString(), *translation_notice()])

    def displayName(self) -> str:
        return tr(super().displayName())

    def group(self) -> str:
        return tr(super().group())

    def groupId(self) -> str:
        return group_id(super().group())

    def createInstance(self) -> "ShippedModel":
        return ShippedModel(self._path)


class Provider(QgsProcessingProvider):
    """HoloMine's branch of the toolbox."""

    survey_shown = pyqtSignal(str, str)  # A job, and the survey that it wrote and that is on the map.
    drafts_shown = pyqtSignal(str)  # The file of draft areas that are on the map.

    def id(self) -> str:
        return "holomine"

    def name(self) -> str:
        return "HoloMine"

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def loadAlgorithms(self) -> None:
        for job in JOBS.values():
            self.addAlgorithm(JobAlgorithm(job))
        self.addAlgorithm(PrintSheets())
        self.addAlgorithm(PrintReport())
        for path in sorted((ROOT / "resources" / "models").glob("*.model3")):
            self.addAlgorithm(ShippedModel(path))

    def supportsNonFileBasedOutput(self) -> bool:
        return False

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg"]

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif"]
