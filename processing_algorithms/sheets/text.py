"""Text that is measured before it is placed, so that nothing is cut off. Lengths are millimetres, sizes points."""

from dataclasses import dataclass
from functools import cache, cached_property

from qgis import core
from qgis.core import Qgis
from qgis.PyQt.QtGui import QColor, QFont, QFontMetricsF

from .pack import Row

MM_PER_POINT = 25.4 / 72
LINE_SPACING = 1.22
_MEASURED_PX = 200
# Fonts that have Cyrillic, for Windows, macOS and Linux.
_PLAIN = ("Arial", "Liberation Sans", "Ubuntu", "DejaVu Sans")
_FIXED = ("Consolas", "Menlo", "Liberation Mono", "Ubuntu Mono", "DejaVu Sans Mono", "Courier New")


@dataclass(frozen=True)
class Style:
    """How a text looks."""

    size: float
    bold: bool = False
    fixed: bool = False  # Of fixed width, for tables.
    colour: str = "black"

    @property
    def line_mm(self) -> float:
        """From one line to the next."""
        return LINE_SPACING * self.size * MM_PER_POINT

    def format(self) -> core.QgsTextFormat:
        """As QGIS takes it."""
        look = core.QgsTextFormat()
        look.setFont(QFont(_family(self.fixed)))
        look.setSize(self.size)
        look.setForcedBold(self.bold)
        look.setColor(QColor(self.colour))
        look.setLineHeightUnit(Qgis.RenderUnit.Millimeters)
        look.setLineHeight(self.line_mm)
        return look

    def width_mm(self, text: str) -> float:
        """Of one line, with a little to spare."""
        return float(
            1.03 * _metrics(self.fixed, self.bold).horizontalAdvance(text) / _MEASURED_PX * self.size * MM_PER_POINT
        )

    def wrapped(self, text: str, width_mm: float) -> list[str]:
        """The text in lines that fit. A word is broken only if it is wider than a line."""
        lines = []
        for rest in text.split("\n"):
            while self.width_mm(rest) > width_mm:
                fits = next(end for end in range(1, len(rest)) if self.width_mm(rest[: end + 1]) > width_mm)
                end = rest.rfind(" ", 1, fits + 1)
                end = end if end > 0 else fits
                lines.append(rest[:end])
                rest = rest[end:].lstrip()
            lines.append(rest)
        return lines


@dataclass(frozen=True)
class Block:
    """Paragraphs that stay together on one page. With a `contact`, they stand beside its picture and symbol."""

    paragraphs: tuple[tuple[str, Style], ...]
    width_mm: float
    space_before_mm: float = 0
    min_height_mm: float = 0
    contact: Row | None = None
    is_heading: bool = False  # It is never the last on a page.

    @cached_property
    def lines(self) -> list[tuple[list[str], Style]]:
        """Each paragraph, wrapped."""
        return [(style.wrapped(text, self.width_mm), style) for text, style in self.paragraphs if text]

    @property
    def height_mm(self) -> float:
        """With the space before it."""
        text_mm = sum(len(lines) * style.line_mm for lines, style in self.lines)
        return self.space_before_mm + max(text_mm, self.min_height_mm)


def paginate(blocks: list[Block], height_mm: float) -> list[list[Block]]:
    """The blocks in their order, in columns of this height."""
    columns: list[list[Block]] = [[]]
    used_mm = 0.0
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        needed_mm = block.height_mm + (following.height_mm if block.is_heading and following else 0)
        if columns[-1] and used_mm + needed_mm > height_mm:
            columns.append([])
            used_mm = 0
        columns[-1].append(block)
        used_mm += block.height_mm
    return columns


def literal(text: str) -> str:
    """Label text that shows as it is, even if it looks like an expression."""
    quoted = core.QgsExpression.quotedString(text).replace("%", "' || char(37) || '")
    return f"[% {quoted} %]"


@cache
def _family(fixed: bool) -> str:
    families = _FIXED if fixed else _PLAIN
    return next(filter(core.QgsFontUtils.fontFamilyOnSystem, families), families[0])


@cache
def _metrics(fixed: bool, bold: bool) -> QFontMetricsF:
    font = QFont(_family(fixed))
    font.setPixelSize(_MEASURED_PX)
    font.setBold(bold)
    return QFontMetricsF(font)
