"""The report as a workbook for a database: one record a row, under plain field names."""

import io
from dataclasses import astuple, fields
from pathlib import Path

import xlsxwriter

from ..errors import InputError
from ..files.disk import write_whole
from ..files.signatures import is_signed, signed
from ..language import tr
from ..results.report import LISTS, SurveyReportResult, TaskRow

SIGNATURE = "HoloMine survey report"  # English: it marks our own files.
MAX_CELL_CHARACTERS = 32_767


def check_replaceable(out: Path) -> None:
    """An earlier report is replaced, unless a person has worked in it."""
    if out.exists() and not is_signed(out, SIGNATURE):
        raise InputError(tr("{out} has been edited, or is not a survey report. Choose another name.", out=out.name))


def write_table(out: Path, report: SurveyReportResult) -> None:
    """Every row starts with the survey's id, so that the reports of many tasks can be loaded into one table."""
    content = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with xlsxwriter.Workbook(content, options) as book:
        for name, row_type in {"task": TaskRow, **LISTS}.items():
            rows = [report.task] if row_type is TaskRow else getattr(report, name)
            columns = ["class" if field.name == "kind" else field.name for field in fields(row_type)]
            key = [] if row_type is TaskRow else [report.task.survey_id]
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["survey_id"] * len(key) + columns, book.add_format({"bold": True}))
            for line, row in enumerate(rows, 1):
                for column, value in enumerate([*key, *astuple(row)]):
                    if isinstance(value, str):
                        sheet.write_string(line, column, value[:MAX_CELL_CHARACTERS])
                    elif value is not None:
                        sheet.write_number(line, column, float(value))
            sheet.freeze_panes(1, 0)
            sheet.autofit(max_width=300)
    write_whole(out, signed(content.getvalue(), SIGNATURE))
