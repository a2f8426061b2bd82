"""Running the report-survey job, and writing its result as a PDF."""

from pathlib import Path
from typing import Any

from qgis import core
from qgis.PyQt.QtGui import QImage

from ...holomine_engine.files.report import write_report
from ...holomine_engine.jobs import JOBS
from ...holomine_engine.language import tr
from ...holomine_engine.printed_words import words_in
from ...holomine_engine.results.report import SurveyReportResult
from ...holomine_engine.survey.opening import reading
from ...holomine_qgis import engine
from ...holomine_qgis.project_layers import mosaic_path
from .maps import contacts_map, coverage_map
from .printing import as_pdf
from .text import CONTACTS_MAP, COVERAGE_MAP, MAX_PICTURES, ReportText, crop_name, pictured


def write_survey_report(values: dict[str, Any], feedback: core.QgsProcessingFeedback) -> dict[str, Any]:
    """From the dialog's checked values. Returns the algorithm's outputs."""
    survey = values["survey"]
    out = values["out"]
    table = out.with_suffix(".xlsx")
    figures = engine.run(JOBS["report-survey"], values | {"out": table}, feedback)
    report = SurveyReportResult.from_figures(figures)
    words = words_in(values["language"])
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


def _crops(survey: Path, report: SurveyReportResult) -> dict[str, QImage]:
    """Each pictured contact's best view."""
    with reading(survey) as file:
        contacts = file.contacts_called([row.contact_id for row in pictured(report)[:MAX_PICTURES]], crops=True)
    crops = {each.contact_id: next((seen.crop for seen in each.sightings if seen.crop), None) for each in contacts}
    return {crop_name(contact_id): QImage.fromData(crop) for contact_id, crop in crops.items() if crop}
