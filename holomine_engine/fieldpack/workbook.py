"""A pack's spreadsheet, in which teams write what they find."""

from pathlib import Path
from typing import Any

import xlsxwriter

from ..survey.tables import TEXT, Table
from .contents import RESULT_FIELDS, Pack

SHEETS = ("contacts", "areas", "turning_points", "control_points", "not_on_map")
SPARE_ROWS = 200  # For objects that were no contact.
_HOW = (
    "In the sheets contacts and areas, fill in the yellow columns: found is yes or no, and stays empty where no work "
    "was "
    "done. For an object that is not listed, add a row to contacts with no contact_id, and with lon and lat or mgrs."
)


def _write_sheet(book: Any, name: str, table: Table, approval: str) -> None:
    sheet, (key, *rest) = book.add_worksheet(name), table.fields
    results = RESULT_FIELDS if name in ("contacts", "areas") else {}
    # The columns to fill in come straight after the id, where a small screen shows them.
    fields = {key: table.fields[key], **results, **{field: table.fields[field] for field in rest if field != "picture"}}
    sheet.write_row(0, 0, fields, book.add_format({"bold": True, "bottom": 1}))
    for column, (field, kind) in enumerate(fields.items()):
        values = [row.get(field) for row in table.rows]
        # A text cell stays text when someone edits it, even if it starts with an equals sign.
        style = {"num_format": "@" if kind == TEXT else "0.00000000" if field in ("lon", "lat") else "General"}
        style |= {"bg_color": "#FFF6C8"} if field in results else {}
        width = max(len(field), 10, *(len(str(value)) for value in values[:200] if value is not None))
        sheet.set_column(column, column, min(width + 3, 50), book.add_format(style))
        write = sheet.write_string if kind == TEXT else sheet.write_number
        for line, value in enumerate(values, 1):
            if value is not None:
                write(line, column, value)
    if results:
        sheet.data_validation(1, 1, len(table.rows) + SPARE_ROWS, 1, {"validate": "list", "source": ["yes", "no"]})
    sheet.freeze_panes(1, 1)
    sheet.set_header("&C" + approval[:100].replace("&", "&&"))
    sheet.set_landscape()
    sheet.repeat_rows(0)


def write_workbook(path: Path, pack: Pack) -> None:
    with xlsxwriter.Workbook(
        path, {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    ) as book:
        about = book.add_worksheet("about")
        about.set_column(0, 0, 120, book.add_format({"text_wrap": True}))
        for line, text in enumerate([pack.title, *pack.about, _HOW]):
            about.write_string(line, 0, text, book.add_format({"bold": True, "font_size": 14}) if line < 3 else None)
        for name in SHEETS:
            _write_sheet(book, name, pack.tables[name], pack.approval)
