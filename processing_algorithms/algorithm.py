"""One Processing algorithm for any job."""

import html
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputString,
    QgsSettings,
)
from qgis.PyQt.QtGui import QIcon

from ..holomine_engine.jobs.spec import Job, Kind
from ..holomine_engine.language import noted, tr, translation_notice
from ..holomine_qgis import engine
from ..holomine_qgis.project_layers import layers_of, refresh, remember_survey
from ..holomine_qgis.settings import ICON, PYTHON_KEY
from . import outputs
from .lasting import lasting_outputs
from .offers import remember_pack
from .parameters import define, value_of


def group_id(title: str) -> str:
    """The id of a group in the toolbox."""
    return title.lower().replace(" ", "_")


class JobAlgorithm(QgsProcessingAlgorithm):
    """It reads the dialog's values, has the engine run the job, and shows the outputs."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job
        self._values: dict[str, Any] = {}
        self._results: dict[str, Any] = {}
        self._lasting: dict[str, Any] = {}

    def createInstance(self) -> "JobAlgorithm":
        return JobAlgorithm(self._job)

    def name(self) -> str:
        return self._job.name.replace("-", "_")

    def displayName(self) -> str:
        return tr(self._job.title)

    def group(self) -> str:
        return tr(self._job.group)

    def groupId(self) -> str:
        return group_id(self._job.group)

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def flags(self) -> Any:
        hidden = Qgis.ProcessingAlgorithmFlag.HideFromToolbox
        return super().flags() | hidden if self._job.hidden else super().flags()

    def shortHelpString(self) -> str:
        main = [parameter for parameter in self._job.parameters if not parameter.advanced]
        lines = [f"<b>{html.escape(tr(parameter.label))}</b>: {html.escape(tr(parameter.help))}" for parameter in main]
        return "\n".join([html.escape(tr(self._job.help)), *lines, *translation_notice()])

    def initAlgorithm(self, configuration: Any = None) -> None:
        for parameter in self._job.parameters:
            self.addParameter(define(parameter, self._job), createOutput=parameter.kind is not Kind.FILE_OUT)
            for output in outputs.definitions(parameter):
                self.addOutput(output)
        for name, title in (*self._job.texts, ("summary", noted("Summary"))):
            self.addOutput(QgsProcessingOutputString(name.upper(), tr(title)))

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        # Layers belong to the main thread, on which this runs.
        self._read(parameters, context, written=False)
        self._lasting = lasting_outputs(self._job, parameters, self._values, context)
        return True

    def _read(self, parameters: dict[str, Any], context: QgsProcessingContext, written: bool) -> None:
        for parameter in self._job.parameters:
            if parameter.kind.is_output == written:
                self._values[parameter.name] = value_of(self, parameter, parameters, context)

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        # Reading an output asks QGIS to load it afterwards, which it forgets if asked any earlier.
        self._read(parameters | self._lasting, context, written=True)
        figures = engine.run(self._job, self._values, feedback or QgsProcessingFeedback())
        for parameter in (parameter for parameter in self._job.parameters if parameter.kind.is_output):
            if path := self._values[parameter.name] or (parameter.always and figures[parameter.name]):
                self._results |= {parameter.processing_name: path, **outputs.results(parameter, path, figures)}
        if self._job.makes_engine:
            QgsSettings().setValue(PYTHON_KEY, figures["engine"])
        self._results |= {name.upper(): figures[name] for name, _ in self._job.texts}
        self._results["SUMMARY"] = figures["summary"]
        return self._results

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        of_survey = any(parameter.kind is Kind.SURVEY and parameter.required for parameter in self._job.parameters)
        for parameter in (parameter for parameter in self._job.parameters if parameter.kind.is_map):
            if path := self._results.get(parameter.processing_name):
                is_shown = context.willLoadLayerOnCompletion(path) or layers_of(Path(path), context.project())
                outputs.show(parameter, path, self._results, context, of_survey)
                if is_shown and parameter.lasting == "areas":
                    self.provider().drafts_shown.emit(path)
                if is_shown and parameter.kind is Kind.SURVEY_OUT:
                    self.provider().survey_shown.emit(self._job.name, path)
                    if self._job.name != "compare-surveys":
                        remember_survey(path, context.project())
        for parameter in (
            parameter for parameter in self._job.parameters if parameter.changed and self._values[parameter.name]
        ):
            refresh(Path(self._values[parameter.name]), context.project())
        for parameter in (parameter for parameter in self._job.parameters if parameter.kind is Kind.FOLDER_OUT):
            # A field pack's folder is replaced whole, and layers that were open would go on showing the earlier pack.
            folder = self._results.get(parameter.processing_name)
            for path in Path(folder).glob("*.gpkg") if folder else ():
                refresh(path, context.project())
            if folder and parameter.lasting == "pack":
                remember_pack(folder, context.project())
        return self._results
