"""Self-contained HTML reports. Every piece of text goes through `escape`, so users' names stay text."""

import base64
import hashlib
import itertools
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from ..language import language, tr, translation_notice
from .disk import beside, rename_over
from .in_use import kept_if_in_use, when_free

# Told apart by colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c8c8c", "#000000")
_STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; color: #1b1f24; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; margin: .6rem 0 }
th, td { padding: .25rem .9rem; border-bottom: 1px solid #d5d9de; text-align: right }
th:first-child, td:first-child { text-align: left; padding-left: 0 } h2 { margin: 1.8rem 0 .3rem }
.verdict { padding: .7rem 1rem; border-left: 6px solid #0072b2; background: #e8f3fa; font-weight: 600 }
.alarm { border-color: #d55e00; background: #fdeee3 } .note { color: #505862; font-size: .9rem }
.gallery { display: flex; flex-wrap: wrap; gap: .6rem } figure { margin: 0; width: 144px }
figcaption { font-size: .72rem; overflow-wrap: anywhere } td + td { white-space: nowrap } summary { cursor: pointer }
svg text { font-size: 13px }
"""


def _seal(content: bytes, suffix: str) -> bytes:
    """A last line, which viewers do not show, by which a report is known to be as HoloMine wrote it."""
    digest = hashlib.sha256(content).hexdigest()
    return (f"%HoloMine {digest}\n" if suffix.lower() == ".pdf" else f"<!--HoloMine {digest}-->\n").encode()


def is_edited(path: Path) -> bool:
    """Whether there is a page or a PDF here that a person wrote or changed."""
    content = path.read_bytes() if path.is_file() else b""
    seal_size = len(_seal(b"", path.suffix))
    return bool(content) and content[-seal_size:] != _seal(content[:-seal_size], path.suffix)


def write_report(path: Path, content: str | bytes) -> list[str]:
    """Write a page or a PDF. A file there that a person wrote or changed is kept. Returns a warning that says so."""
    content = content.encode() if isinstance(content, str) else content
    warnings = []

    def keep_edited() -> None:
        if is_edited(path):
            names = (path.with_stem(f"{path.stem}_edited_{number}") for number in itertools.count(1))
            kept = path.rename(next(name for name in names if not name.exists()))
            warnings.append(
                tr("The earlier {file} may hold edits. It is kept as {kept}.", file=path.name, kept=kept.name)
            )

    with beside(path) as scratch:
        scratch.write_bytes(content + _seal(content, path.suffix))
        with kept_if_in_use(scratch, path):
            when_free(path, keep_edited)
        rename_over(scratch, path)
    return warnings


def page(title: str, parts: Iterable[str]) -> str:
    """A whole page. `parts` are HTML from this module."""
    parts = [*parts, *(paragraph(notice, "note") for notice in translation_notice())]
    return (
        f'<!doctype html>\n<html lang="{language()}"><head><meta charset="utf-8"><title>{escape(title)}</title>'
        f"<style>{_STYLE}</style></head><body><h1>{escape(title)}</h1>\n" + "\n".join(parts) + "\n</body></html>\n"
    )


def heading(text: str) -> str:
    """The title of a section."""
    return f"<h2>{escape(text)}</h2>"


def paragraph(text: str, style: str = "") -> str:
    """`style` may be "verdict", "verdict alarm" or "note"."""
    return f'<p class="{style}">{escape(text)}</p>'


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The first column names each row, and the others are set to the right."""

    def line(cells: Sequence[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return "<table>" + line(header, "th") + "".join(line(row, "td") for row in rows) + "</table>"


def gallery(pictures: Iterable[tuple[bytes, str]]) -> str:
    """JPEG pictures, each with its caption."""
    figures = (
        f'<figure><img alt="" width="144" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
        for jpeg, caption in pictures
    )
    return f'<div class="gallery">{"".join(figures)}</div>'


def made_by(record: Mapping[str, Any]) -> str:
    """The version and the parameters in an output's record, as text."""
    return f"HoloMine {record['version']}. " + "; ".join(
        f"{key} {value}" for key, value in record["parameters"].items()
    )


def folding(title: str, content: str, shown: bool = False) -> str:
    """`content` is HTML from this module."""
    return f"<details{' open' * shown}><summary>{escape(title)}</summary>{content}</details>"


def unit_chart(lines: Mapping[str, Sequence[Sequence[float]] | np.ndarray], x_label: str, y_label: str) -> str:
    """Named lines in the unit square. A line of one point is a dot."""

    def place(x: float, y: float) -> tuple[float, float]:
        return round(55 + 380 * float(x), 1), round(290 - 280 * float(y), 1)

    parts = []
    for tick in (0, 0.25, 0.5, 0.75, 1):
        x, y = place(tick, tick)
        parts.append(
            f'<path d="M{x} 10V290M55 {y}H435" stroke="#d5d9de"/><text x="{x}" y="307" '
            f'text-anchor="middle">{tick}</text><text x="49" y="{y + 4}" text-anchor="end">{tick}</text>'
        )
    for number, (name, points) in enumerate(lines.items()):
        colour = _COLOURS[number % len(_COLOURS)]
        y = 20 + 22 * number
        pen = f'fill="none" stroke="{colour}" stroke-width="{10 if len(points) == 1 else 2}" stroke-linecap="round"'
        path = " ".join("{},{}".format(*place(*point)) for point in points)
        parts.append(
            f'<path d="M{path}h0.1M455 {y}h{0.1 if len(points) == 1 else 24}" {pen}/>'
            f'<text x="487" y="{y + 4}">{escape(name)}</text>'
        )
    return (
        f'<svg width="720" height="330" role="img">{"".join(parts)}'
        f'<text x="245" y="326" text-anchor="middle">{escape(x_label)}</text>'
        f'<text transform="translate(12 150) rotate(-90)" text-anchor="middle">{escape(y_label)}</text></svg>'
    )
