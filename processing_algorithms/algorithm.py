"""One Processing algorithm for any job."""

import html
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingFeedback, QgsProcessingOutputString
from qgis.PyQt.QtGui import QIcon

from ..holomine_engine.jobs.spec import Job, Kind
from ..holomine_qgis import engine
from ..holomine_qgis.settings import ICON, tr
from . import survey_layers
from .parameters import define, processing_name, value_of


def group_id(title: str) -> str:
    return title.lower().replace(" ", "_")


class JobAlgorithm(QgsProcessingAlgorithm):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job
        self._writes_survey = any(parameter.kind is Kind.SURVEY_OUT for parameter in job.parameters)
        self._values: dict[str, Any] = {}
        self._results: dict[str, Any] = {}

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

    def shortHelpString(self) -> str:
        main = [parameter for parameter in self._job.parameters if not parameter.advanced]
        lines = [f"<b>{html.escape(tr(parameter.label))}</b>: {html.escape(tr(parameter.help))}" for parameter in main]
        return "\n".join([html.escape(tr(self._job.help)), *lines])

    def initAlgorithm(self, configuration: Any = None) -> None:
        for parameter in self._job.parameters:
            self.addParameter(define(parameter))
        for output in survey_layers.outputs() if self._writes_survey else ():
            self.addOutput(output)
        self.addOutput(QgsProcessingOutputString("SUMMARY", tr("Summary")))

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        # Layers belong to the main thread, on which this runs.
        self._read(parameters, context, outputs=False)
        return True

    def _read(self, parameters: dict[str, Any], context: QgsProcessingContext, outputs: bool) -> None:
        for parameter in self._job.parameters:
            if parameter.kind.is_output == outputs:
                self._values[parameter.name] = value_of(self, parameter, parameters, context)

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        # Reading an output asks QGIS to load it afterwards, which it forgets if asked any earlier.
        self._read(parameters, context, outputs=True)
        figures = engine.run(self._job, self._values, feedback or QgsProcessingFeedback())
        written = [
            parameter for parameter in self._job.parameters if parameter.kind.is_output and self._values[parameter.name]
        ]
        self._results = {processing_name(parameter): self._values[parameter.name] for parameter in written}
        self._results["SUMMARY"] = figures["summary"]
        if self._writes_survey:
            self._results |= survey_layers.results(self._values["out"], figures)
        return self._results

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        if self._writes_survey and self._results:
            survey_layers.show(self._results, context)
        return self._results
