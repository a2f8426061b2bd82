"""The report's text, in the part of HTML that Qt lays out. All that comes from users or files is escaped."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from html import escape
from typing import Any

from ...holomine_engine.printed_words import class_in_words
from ...holomine_engine.results.report import AreaRow, ContactRow, SurveyReportResult, TaskRow
from ...holomine_engine.survey.records import ContactStatus
from ..sheets.pages import spaced

CONTACTS_MAP = "map:contacts"
COVERAGE_MAP = "map:coverage"
PAGE_WIDTH_PX = 680  # The text's width in CSS pixels, at 96 an inch.
PICTURE_PX = 118
PICTURES_A_ROW = 5
MAX_PICTURES = 300
MAX_NOTE = 80
_TABLE = '<table width="100%" cellspacing="0" cellpadding="3" border="0.5" style="border-collapse: collapse">'


def pictured(report: SurveyReportResult) -> list[ContactRow]:
    """The contacts that are or were a hazard, the most dangerous first."""
    statuses = [status for status in ContactStatus if status.is_live or status.is_ordnance]
    return [contact for contact in report.contacts if contact.status in statuses]


def crop_name(contact_id: str) -> str:
    """The name of a contact's picture in the document. It is an address, whatever the id holds."""
    return f"crop:{contact_id.encode().hex()}"


def stamp_of(task: TaskRow, words: Mapping[str, Any]) -> str:
    """Who approved the report, or that it is a draft."""
    return str(words["approved"].format(name=task.approver, date=task.date) if task.approver else words["draft"])


class ReportText:
    """`pictures` are the names of the images that the document holds: the two maps and the crops."""

    def __init__(
        self, report: SurveyReportResult, words: Mapping[str, Any], pictures: Collection[str], has_mosaic: bool
    ) -> None:
        self._report = report
        self._words = words
        self._pictures = pictures
        self._has_mosaic = has_mosaic

    def sections(self) -> list[str]:
        """Each is HTML that starts on a new page."""
        return [
            self._summary() + self._map(CONTACTS_MAP),
            self._heading("coverage_heading") + self._map(COVERAGE_MAP) + self._flights(),
            self._contacts() + self._areas() + self._method() + self._people(),
            *([self._contact_pictures()] if pictured(self._report) else []),
        ]

    def _heading(self, key: str) -> str:
        return f"<h3>{escape(self._words[key])}</h3>"

    def _map(self, name: str) -> str:
        if name not in self._pictures:
            return ""
        epsg = self._report.ground.epsg
        grid = self._words["grid"].format(zone=f"{epsg % 100} {'N' if epsg < 32700 else 'S'}")
        note = self._words["mosaic_note" if self._has_mosaic else "no_mosaic"]
        return f'<p><img src="{name}" width="{PAGE_WIDTH_PX}"><br><small>{escape(grid)} {escape(note)}</small></p>'

    def _summary(self) -> str:
        words = self._words
        task = self._report.task

        def area(square_m: float | None) -> str:
            share = f" ({_share(square_m, task.task_m2)})" if task.task_m2 and square_m is not None else ""
            return "" if square_m is None else f"{_number(square_m)} {words['m2']}{share}"

        numbers = {label: getattr(task, name) for name, label in words["open"].items()}
        still_open = "".join(f". {label}: {number}" for label, number in numbers.items() if number)
        rows = [
            (words["survey_id"], f"{task.survey_id}. {words['made'].format(date=task.date, version=task.version)}"),
            (words["place"], f"{spaced(task.mgrs)}; {task.lon:.6f}, {task.lat:.6f}" if task.mgrs else ""),
            (words["flown"], _days(task.first_day, task.last_day)),
            (words["task"], f"{_number(task.task_m2)} {words['m2']}" if task.task_m2 else words["no_boundary"]),
            (words["imaged"], area(task.imaged_m2)),
            (words["green"], area(task.green_m2 or None)),
            (words["not_imaged"], area(task.gaps_m2)),
            (words["inspected"], area(task.by_eye_m2)),
            (words["not_inspected"], area(task.no_eye_m2)),
            (words["live"], f"{task.live}{still_open}"),
        ]
        title = f"<h2>{escape(words['report'])}: {escape(task.title)}</h2>"
        return title + _table([], [row for row in rows if row[1]])

    def _flights(self) -> str:
        rows = [
            (
                flight.flight,
                self._words["sensors"].get(flight.job, flight.job),
                _days(flight.first_day, flight.last_day),
                flight.searched,
                flight.images,
                flight.not_imaged,
                _number(flight.imaged_m2),
                "" if flight.gsd_cm is None else f"{flight.gsd_cm:.2f}",
                "" if flight.error_m is None else f"{flight.error_m:.2f}",
            )
            for flight in self._report.flights
        ]
        return self._heading("flights_heading") + _table(self._words["flight_columns"], rows)

    def _contacts(self) -> str:
        words = self._words
        contacts = self._report.contacts
        if not contacts:
            return self._heading("contacts_heading") + _paragraph(words["no_contacts"])
        tally = Counter((class_in_words(contact.kind, words), contact.status) for contact in contacts)
        statuses = list(dict.fromkeys(contact.status for contact in contacts))
        counts = {kind: [tally[kind, status] for status in statuses] for kind, _ in tally}
        totals = [sum(column) for column in zip(*counts.values(), strict=True)]
        rows = [(kind, *numbers, sum(numbers)) for kind, numbers in (*counts.items(), (words["total"], totals))]
        columns = [words["class"], *(words["statuses"][status] for status in statuses), words["total"]]
        return self._heading("contacts_heading") + _table(columns, rows)

    def _areas(self) -> str:
        words = self._words
        if not self._report.areas:
            return self._heading("areas_heading") + _paragraph(words["no_areas"])
        rows = [
            (
                area.area_id,
                words["proposed"][area.proposed] + (f", {words['by_analyst']}" if area.basis == "analyst" else ""),
                _number(area.area_m2),
                _share(area.imaged_m2, area.area_m2),
                spaced(area.mgrs),
                self._evidence(area),
            )
            for area in self._report.areas
        ]
        return self._heading("areas_heading") + _table(words["area_columns"], rows) + _paragraph(words["areas_note"])

    def _evidence(self, area: AreaRow) -> str:
        parts = []
        if area.ordnance:
            devices = f" ({area.devices})" if area.devices else ""
            parts.append(self._words["direct"].format(number=area.ordnance) + devices)
        if area.unresolved:
            parts.append(self._words["indirect"].format(number=area.unresolved))
        return ". ".join(parts) or str(self._words["no_evidence"])

    def _method(self) -> str:
        words = self._words
        gsd_cm = self._report.task.eye_gsd_cm
        method = [words["method"], *([words["method_eye"].format(size=f"{gsd_cm:.2f}")] if gsd_cm else [])]
        green_m2 = self._report.task.green_m2
        green = [words["green_m2"].format(number=_number(green_m2))] if green_m2 else []
        limits = [*self._sought(), *green, *words["limits"], words["not_safe"]]
        listed = "".join(f"<li>{escape(line)}</li>" for line in limits)
        return self._heading("method_heading") + "".join(map(_paragraph, method)) + f"<ul>{listed}</ul>"

    def _sought(self) -> list[str]:
        """Where flights differ, the report claims what the weakest of them can."""
        words = self._words
        lines = []
        kinds = dict.fromkeys(row.kind for row in self._report.sought)
        for kind in kinds:
            recalls = [row.recall for row in self._report.sought if row.kind == kind]
            lowest = None if None in recalls else min(recall or 0 for recall in recalls)
            recall = words["no_recall"] if lowest is None else words["recall"].format(share=f"{100 * lowest:.0f} %")
            extent = f" {words['in_part']}" if len(recalls) < len(self._report.flights) else ""
            lines.append(f"{words['searched']}: {class_in_words(kind, words)}. {recall}{extent}")
        lines = lines or [f"{words['searched']}: {words['not_recorded']} {words['no_recall']}"]
        others = sorted({contact.kind for contact in pictured(self._report) if contact.kind} - kinds.keys())
        listed = (
            [words["listed_not_sought"].format(kinds=", ".join(class_in_words(kind, words) for kind in others))]
            if kinds and others
            else []
        )
        return [*lines, words["not_sought"], *listed]

    def _people(self) -> str:
        words = self._words
        stamp = stamp_of(self._report.task, words)
        rows = [
            (person.who, person.contacts, _number(person.by_eye_m2), _days(person.first_day, person.last_day))
            for person in self._report.people
        ]
        people = _table(words["people_columns"], rows) if rows else _paragraph(words["nobody"])
        signature = f"{stamp}. {words['signature']}: {'_' * 30}" if self._report.task.approver else stamp
        return self._heading("people_heading") + people + f"<p><br><b>{escape(signature)}</b></p>"

    def _contact_pictures(self) -> str:
        contacts = pictured(self._report)
        cells = [self._contact_cell(contact) for contact in contacts[:MAX_PICTURES]]
        cells += [""] * (-len(cells) % PICTURES_A_ROW)
        rows = [
            "".join(
                f'<td width="{100 // PICTURES_A_ROW}%">{cell}</td>' for cell in cells[start : start + PICTURES_A_ROW]
            )
            for start in range(0, len(cells), PICTURES_A_ROW)
        ]
        more = len(contacts) - MAX_PICTURES
        rest = _paragraph(self._words["more"].format(number=more)) if more > 0 else ""
        tables = "".join(f'<table width="100%" cellpadding="3"><tr>{row}</tr></table>' for row in rows)
        return self._heading("pictures_heading") + _paragraph(self._words["pictures_note"]) + tables + rest

    def _contact_cell(self, contact: ContactRow) -> str:
        words = self._words
        name = crop_name(contact.contact_id)
        picture = f'<img src="{escape(name)}" width="{PICTURE_PX}"><br>' if name in self._pictures else ""
        error = f"±{contact.error_m:.2f} {words['m']}" if contact.error_m else ""
        note = " ".join((contact.note or "").split())
        lines = [
            f"{class_in_words(contact.kind, words)}, {words['statuses'][contact.status]}",
            spaced(contact.mgrs) if contact.mgrs else words["open"]["unplaced"],
            " ".join(filter(None, [error, contact.area_id])),
            note if len(note) <= MAX_NOTE else note[: MAX_NOTE - 1] + "…",
        ]
        caption = "<br>".join(escape(line) for line in lines if line)
        return f"{picture}<b>{escape(contact.contact_id)}</b><br><small>{caption}</small>"


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    header = "".join(f'<th align="left" bgcolor="#e8e8e8">{escape(column)}</th>' for column in columns)
    body = "".join(f"<tr>{''.join(f'<td>{escape(str(cell))}</td>' for cell in row)}</tr>" for row in rows)
    head = f"<thead><tr>{header}</tr></thead>" if columns else ""
    return f"{_TABLE}{head}{body}</table>"


def _number(value: float) -> str:
    """Thousands are set off by a space, which reads the same in all three languages."""
    return f"{value:,.0f}".replace(",", "\u00a0") if value >= 10 or not value else f"{value:.1f}"


def _share(part: float, whole: float) -> str:
    """Never rounded to all or to nothing."""
    percent = 100 * part / whole if whole else 0
    return f"{min(max(percent, 0.1), 99.9) if 0 < part < whole else min(percent, 100):.1f}\u00a0%"


def _days(first: str | None, last: str | None) -> str:
    return " \u2013 ".join(dict.fromkeys(filter(None, (first, last))))
