"""The print_survey_report algorithm: the report-survey job, and then its result as a PDF."""

from dataclasses import replace
from typing import Any

from qgis import core
from qgis.core import Qgis

from ...holomine_engine.errors import InputError
from ...holomine_engine.jobs import JOBS
from ...holomine_engine.jobs.spec import LANGUAGE, Kind, Parameter
from ...holomine_engine.language import noted, tr
from ..algorithm import JobAlgorithm

_TABLE_JOB = JOBS["report-survey"]
# fmt: off
_DIALOG = replace(
    _TABLE_JOB,
    name="print-survey-report",
    title=noted("Print a survey report"),
    help=noted(
        "Writes the report of a task as a PDF, and beside it as a table for a national database. The Spanish and "
        "Ukrainian texts were translated by a language model."
    ),
    hidden=False,
    parameters=(
        *(parameter for parameter in _TABLE_JOB.parameters if parameter.name != "out"),
        Parameter(
            "mosaic", Kind.RASTER, noted("Mosaic"),
            noted("Under the maps. Default: NAME-mosaic.tif beside the survey."),
        ),
        LANGUAGE,
        Parameter(
            "out", Kind.FILE_OUT, noted("Report"), noted("The PDF to write. The table gets its name, with .xlsx."),
            required=True, suffixes=(".pdf",), lasting="report",
        ),
    ),
)
# fmt: on


class PrintReport(JobAlgorithm):
    """It has the job's parameters, and those that only the PDF needs."""

    def __init__(self) -> None:
        super().__init__(_DIALOG)

    def createInstance(self) -> "PrintReport":
        return PrintReport()

    def flags(self) -> Any:
        """Layouts belong to the main thread."""
        return super().flags() | Qgis.ProcessingAlgorithmFlag.NoThreading

    def initAlgorithm(self, configuration: Any = None) -> None:
        super().initAlgorithm(configuration)
        self.addOutput(core.QgsProcessingOutputFile("TABLE", tr("Table")))

    def processAlgorithm(
        self, parameters: dict[str, Any], context: core.QgsProcessingContext, feedback: core.QgsProcessingFeedback
    ) -> dict[str, Any]:
        from .writing import write_survey_report  # Only now, so that it adds nothing to QGIS's start.

        self._read(parameters | self._lasting, context, written=True)
        try:
            self._results = write_survey_report(_DIALOG.checked(self._values), feedback or core.QgsProcessingFeedback())
        except InputError as error:
            raise core.QgsProcessingException(str(error)) from None
        except OSError as error:
            raise core.QgsProcessingException(
                tr("The report cannot be written: {strerror}.", strerror=error.strerror)
            ) from None
        return self._results
