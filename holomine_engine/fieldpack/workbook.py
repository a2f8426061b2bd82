"""A pack's spreadsheet, in which teams write what they find."""

from pathlib import Path
from typing import Any

import xlsxwriter

from ..language import tr
from .contents import LISTS, Pack
from .tables import FORMS, TEXT, Table

SHEETS = ("contacts", "areas", "turning_points", "control_points", *LISTS)
SPARE_ROWS = 200  # For objects that were no contact.
# What each form's drop-down lists offer.
_CHOICES = {
    "contacts": {"found": ["yes", "no", "not ordnance", "destroyed", "removed"]},
    "areas": {"found": ["yes", "no"], "outcome": ["cancelled", "cleared", "in progress", "confirmed", "suspected"]},
}
_HOW = (
    tr("Fill in the yellow columns of the sheets contacts and areas. Leave a row empty where no work was done."),
    tr(
        "For a contact, found is: yes (it is ordnance, and still there), destroyed, removed, not ordnance (scrap or a "
        "stone), or no (nothing was there). Give the device, the date and your team."
    ),
    tr("For an area, found is yes or no, and outcome says what the land is now."),
    tr("For an object that is not listed, add a row to contacts with no contact_id, and with lon and lat or mgrs."),
)
_TO_FILL_IN = {"bg_color": "#FFF6C8"}
_FAILING = {"bg_color": "#FFC7CE", "bold": True}


def write_workbook(path: Path, pack: Pack) -> None:
    """A sheet that explains the pack, and one for each of SHEETS."""
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(path, options) as book:
        about = book.add_worksheet("about")
        about.set_column(0, 0, 120, book.add_format({"text_wrap": True}))
        heading = book.add_format({"bold": True, "font_size": 14})
        for line, text in enumerate([pack.title, *pack.about, *_HOW]):
            about.write_string(line, 0, text, heading if line < 3 else None)
        for name in SHEETS:
            _write_sheet(book, name, pack.tables[name], pack.approval)


def _write_sheet(book: Any, name: str, table: Table, approval: str) -> None:
    sheet = book.add_worksheet(name)
    key, *rest = table.fields
    form = FORMS.get(name, {})
    # The columns to fill in come straight after the id, where a small screen shows them.
    fields = {key: table.fields[key], **form, **{field: table.fields[field] for field in rest if field != "picture"}}
    sheet.write_row(0, 0, fields, book.add_format({"bold": True, "bottom": 1}))
    for column, (field, kind) in enumerate(fields.items()):
        values = [row.get(field) for row in table.rows]
        # A text cell stays text when someone edits it, even if it starts with an equals sign.
        style: dict[str, Any] = {
            "num_format": "@" if kind == TEXT else "0.00000000" if field in ("lon", "lat") else "General"
        }
        style |= _TO_FILL_IN if field in form else {}
        width = max(len(field), 10, *(len(str(value)) for value in values[:200] if value is not None))
        sheet.set_column(column, column, min(width + 3, 50), book.add_format(style))
        write = sheet.write_string if kind == TEXT else sheet.write_number
        filled = book.add_format(_FAILING) if field == "check" else None
        for line, value in enumerate(values, 1):
            if value is not None:
                write(line, column, value, filled)
        if choices := _CHOICES.get(name, {}).get(field):
            # Teams may answer in their own language, so the list only advises.
            advice = {"validate": "list", "source": choices, "error_type": "information"}
            sheet.data_validation(1, column, len(table.rows) + SPARE_ROWS, column, advice)
    sheet.freeze_panes(1, 1)
    sheet.set_header("&C" + approval[:100].replace("&", "&&"))
    sheet.set_landscape()
    sheet.repeat_rows(0)
