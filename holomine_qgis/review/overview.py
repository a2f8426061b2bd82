"""The panel's page for the task as a whole."""

import html
from collections.abc import Iterable, Sequence

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QTextBrowser

from ...holomine_engine.language import tr
from ...holomine_engine.survey.overview import Overview
from ...holomine_engine.survey.records import ContactStatus
from ..classes import class_name
from .words import status_name


class OverviewPage(QTextBrowser):
    """Flights, the share that is imaged, contacts by class and status, and what is left to review."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def show_overview(self, overview: Overview) -> None:
        """It keeps its place if the reviewer has scrolled down."""
        scrolled = self.verticalScrollBar().value()
        lines = [*_ground(overview), _inspected(overview), _left(overview)]
        text = "".join(f"<p>{html.escape(line)}</p>" for line in lines)
        self.setHtml(text + _contacts(overview) + _flights(overview))
        self.verticalScrollBar().setValue(scrolled)


def _area(area_m2: float) -> str:
    return (
        tr("{area_ha:,.2f} ha", area_ha=area_m2 / 10000.0)
        if area_m2 >= 1e4
        else tr("{area_m2:,.0f} m²", area_m2=area_m2)
    )


def _ground(overview: Overview) -> list[str]:
    if overview.share_imaged is not None and overview.task_m2:
        # Rounded down, so that a task with a gap never reads as wholly imaged.
        share = int(1000 * overview.share_imaged) / 1000
        areas = {"task": _area(overview.task_m2), "gaps": _area(overview.gaps_m2 or 0)}
        return [tr("Imaged: {share:.1%} of the task's {task}. Gaps: {gaps}.", share=share, **areas)]
    lines = [] if overview.imaged_m2 is None else [tr("Imaged: {imaged_m2}.", imaged_m2=_area(overview.imaged_m2))]
    if overview.gaps_m2 is None:
        return [*lines, tr("The survey has no task boundary, so its gaps are not known.")]
    return [*lines, tr("Gaps: {gaps_m2}.", gaps_m2=_area(overview.gaps_m2))]


def _inspected(overview: Overview) -> str:
    text = tr("Inspected by eye: {inspected_m2}", inspected_m2=_area(overview.inspected_m2))
    if not overview.task_m2:
        return f"{text}."
    return tr(
        "{text} ({share:.1%} of the task).",
        text=text,
        share=int(1000 * overview.inspected_m2 / overview.task_m2) / 1000,
    )


def _left(overview: Overview) -> str:
    return tr(
        "Left to review: {unreviewed:,} unreviewed, {unsure:,} unsure and {disputed:,} disputed.",
        unreviewed=overview.count(ContactStatus.UNREVIEWED),
        unsure=overview.count(ContactStatus.UNSURE),
        disputed=overview.disputed,
    )


def _contacts(overview: Overview) -> str:
    in_order = sorted(overview.contacts.items(), key=lambda item: (item[0][0], item[0][1].rank))
    rows = [[class_name(kind or "?"), status_name(status), f"{number:,}"] for (kind, status), number in in_order]
    return _table([tr("Class"), tr("Status"), tr("Contacts")], rows) if rows else ""


def _flights(overview: Overview) -> str:
    rows = [
        [
            flight.name,
            flight.searched[:10],
            f"{overview.images[flight.name]:,}",
            "" if flight.imaged_m2 is None else _area(flight.imaged_m2),
        ]
        for flight in overview.flights
    ]
    return _table([tr("Flight"), tr("Searched"), tr("Images"), tr("Imaged")], rows)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        sides = ["left", *["right"] * (len(cells) - 1)]
        joined = "".join(
            f'<{tag} align="{side}">{html.escape(cell)}</{tag}>' for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{joined}</tr>"

    body = "".join(line(row, "td") for row in rows)
    # At 100 %, Qt rounds the columns up and the page scrolls sideways.
    return f'<table width="99%" cellpadding="2" style="margin-top: 10px">{line(header, "th")}{body}</table>'
