"""The print_survey_report algorithm: the report-survey job, and then its result as a PDF."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import Qgis
from qgis.PyQt.QtGui import QImage

from ...holomine_engine.errors import InputError
from ...holomine_engine.files.report import write_report
from ...holomine_engine.jobs import JOBS
from ...holomine_engine.jobs.spec import Kind, Parameter
from ...holomine_engine.language import tr
from ...holomine_engine.results.report import SurveyReportResult
from ...holomine_engine.survey.opening import reading
from ...holomine_qgis import engine
from ...holomine_qgis.project_layers import mosaic_path
from ...holomine_qgis.settings import ROOT
from ..algorithm import JobAlgorithm
from ..sheets.algorithm import LANGUAGES
from .maps import contacts_map, coverage_map
from .printing import as_pdf
from .text import CONTACTS_MAP, COVERAGE_MAP, MAX_PICTURES, ReportText, crop_name, pictured

_TABLE_JOB = JOBS["report-survey"]
# fmt: off
_DIALOG = replace(
    _TABLE_JOB,
    name="print-survey-report",
    title="Print a survey report",
    help="Writes the report of a task as a PDF, and beside it as a table for a national database. The Spanish and "
    "Ukrainian texts were translated by a language model.",
    hidden=False,
    parameters=(
        *(parameter for parameter in _TABLE_JOB.parameters if parameter.name != "out"),
        Parameter("mosaic", Kind.RASTER, "Mosaic", "Under the maps. Default: NAME-mosaic.tif beside the survey."),
        Parameter("language", Kind.CHOICE, "Language", "English, Spanish or Ukrainian.", "en", choices=LANGUAGES),
        Parameter(
            "out", Kind.FILE_OUT, "Report", "The PDF to write. The table gets its name, with .xlsx.", required=True,
            suffixes=(".pdf",), lasting="report",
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
        self._read(parameters | self._lasting, context, written=True)
        try:
            self._results = _print(_DIALOG.checked(self._values), feedback or core.QgsProcessingFeedback())
        except InputError as error:
            raise core.QgsProcessingException(str(error)) from None
        except OSError as error:
            raise core.QgsProcessingException(
                tr("The report cannot be written: {strerror}.", strerror=error.strerror)
            ) from None
        return self._results


def _print(values: dict[str, Any], feedback: core.QgsProcessingFeedback) -> dict[str, Any]:
    survey = values["survey"]
    out = values["out"]
    table = out.with_suffix(".xlsx")
    figures = engine.run(_TABLE_JOB, values | {"out": table}, feedback)
    report = SurveyReportResult.from_figures(figures)
    words = _words(values["language"] or "en")
    mosaic = core.QgsRasterLayer(str(path)) if (path := values["mosaic"] or mosaic_path(survey)).is_file() else None
    if mosaic is None:
        feedback.pushWarning(
            tr("Without a mosaic, the maps show no ground. Make one with Make a mosaic of the photos.")
        )
    pictures = _crops(survey, report)
    if report.task.lon is not None:
        pictures[CONTACTS_MAP] = contacts_map(report, words, mosaic)
        pictures[COVERAGE_MAP] = coverage_map(report, words, mosaic)
    sections = ReportText(report, words, pictures, mosaic is not None).sections()
    for warning in write_report(out, as_pdf(sections, pictures, words, report.task)):
        feedback.pushWarning(warning)
    return {"OUTPUT": str(out), "TABLE": str(table), "SUMMARY": figures["summary"]}


def _words(language: str) -> dict[str, Any]:
    """The task sheets' words, and the report's own."""
    sheets, own = (
        json.loads((ROOT / "resources" / f"{name}_words.json").read_text(encoding="utf-8"))[language]
        for name in ("sheet", "report")
    )
    return {**sheets, **own, "statuses": sheets["statuses"] | own["statuses"]}


def _crops(survey: Path, report: SurveyReportResult) -> dict[str, QImage]:
    """Each pictured contact's best view."""
    with reading(survey) as file:
        contacts = file.contacts_called([row.contact_id for row in pictured(report)[:MAX_PICTURES]], crops=True)
    crops = {each.contact_id: next((seen.crop for seen in each.sightings if seen.crop), None) for each in contacts}
    return {crop_name(contact_id): QImage.fromData(crop) for contact_id, crop in crops.items() if crop}
