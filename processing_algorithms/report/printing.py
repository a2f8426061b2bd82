"""Sections of HTML on A4 pages, each page with the stamp, the warning and its number."""

from collections.abc import Mapping, Sequence
from typing import Any

from qgis.PyQt.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, Qt, QUrl
from qgis.PyQt.QtGui import QColor, QFont, QImage, QPageSize, QPainter, QPdfWriter, QTextDocument

from ...holomine_engine.results.report import TaskRow
from ..sheets.text import Style
from .text import PAGE_WIDTH_PX, stamp_of

DPI = 96  # So that a unit on the page is a CSS pixel. Text and pictures keep their own resolution.
BODY = QRectF(57, 72, PAGE_WIDTH_PX, 972)
_HEADER = QRectF(BODY.left(), 36, BODY.width(), 26)
_WARNING = QRectF(BODY.left(), BODY.bottom() + 6, BODY.width(), 24)
_FOOTER = QRectF(BODY.left(), _WARNING.bottom() + 3, BODY.width(), 16)
_YELLOW = QColor(255, 230, 120)


def as_pdf(sections: Sequence[str], pictures: Mapping[str, QImage], words: Mapping[str, Any], task: TaskRow) -> bytes:
    """Each section starts on a new page. `pictures` are its images by name."""
    content = QBuffer()
    content.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(content)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(DPI)
    writer.setTitle(task.title)
    writer.setCreator("HoloMine")
    documents = [_document(section, pictures, writer) for section in sections]
    pages = [(document, page) for document in documents for page in range(document.pageCount())]
    painter = QPainter(writer)
    for number, (document, page) in enumerate(pages, 1):
        if number > 1:
            writer.newPage()
        _draw_frame(painter, words, task, words["page"].format(number=number, total=len(pages)))
        painter.save()
        painter.translate(BODY.left(), BODY.top() - page * BODY.height())
        document.drawContents(painter, QRectF(0, page * BODY.height(), BODY.width(), BODY.height()))
        painter.restore()
    painter.end()
    return bytes(content.data())


def _font(size_pt: float, bold: bool = False) -> QFont:
    font = QFont(Style(size_pt).format().font().family())
    font.setPointSizeF(size_pt)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


def _document(html: str, pictures: Mapping[str, QImage], writer: QPdfWriter) -> QTextDocument:
    document = QTextDocument()
    document.documentLayout().setPaintDevice(writer)
    document.setUseDesignMetrics(True)
    document.setDefaultFont(_font(9))
    document.setDocumentMargin(0)
    document.setPageSize(QSizeF(BODY.size()))
    for name, picture in pictures.items():
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), picture)
    document.setHtml(html)
    return document


def _draw_frame(painter: QPainter, words: Mapping[str, Any], task: TaskRow, page: str) -> None:
    for box, text, is_marked in (
        (_HEADER, stamp_of(task, words), not task.approver),
        (_WARNING, words["not_safe"], True),
    ):
        painter.setBrush(_YELLOW if is_marked else QColor("white"))
        painter.drawRect(box)
        painter.setFont(_font(10, bold=True))
        fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(box.width()) - 8)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, fitted)
    painter.setFont(_font(7))
    painter.drawText(_FOOTER, Qt.AlignmentFlag.AlignLeft, f"{task.survey_id}. {page}")
    painter.drawText(_FOOTER, Qt.AlignmentFlag.AlignRight, words["translated"])
