"""Self-contained HTML reports. Every piece of text goes through `escape`, so users' names stay text."""

import base64
from collections.abc import Iterable, Sequence
from html import escape

_STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; color: #1b1f24; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; margin: .6rem 0 }
th, td { padding: .25rem .9rem; border-bottom: 1px solid #d5d9de; text-align: right }
th:first-child, td:first-child { text-align: left; padding-left: 0 } h2 { margin: 1.8rem 0 .3rem }
.verdict { padding: .7rem 1rem; border-left: 6px solid #0072b2; background: #e8f3fa; font-weight: 600 }
.alarm { border-color: #d55e00; background: #fdeee3 } .note { color: #505862; font-size: .9rem }
.gallery { display: flex; flex-wrap: wrap; gap: .6rem } figure { margin: 0; width: 144px }
figcaption { font-size: .72rem; overflow-wrap: anywhere } svg text { font-size: 13px }
"""


def page(title: str, parts: Iterable[str]) -> str:
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>{escape(title)}</title>'
        f"<style>{_STYLE}</style></head><body><h1>{escape(title)}</h1>\n" + "\n".join(parts) + "\n</body></html>\n"
    )


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def paragraph(text: str, style: str = "") -> str:
    return f'<p class="{style}">{escape(text)}</p>'


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return "<table>" + line(header, "th") + "".join(line(row, "td") for row in rows) + "</table>"


def gallery(pictures: Iterable[tuple[bytes, str]]) -> str:
    figures = (
        f'<figure><img alt="" width="144" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
        for jpeg, caption in pictures
    )
    return f'<div class="gallery">{"".join(figures)}</div>'


def unit_chart(points: Iterable[tuple[float, float]], mark: tuple[float, float], x_label: str, y_label: str) -> str:
    """A line in the unit square, with one point marked."""

    def place(x: float, y: float) -> tuple[float, float]:
        return round(55 + 380 * x, 1), round(250 - 240 * y, 1)

    parts = []
    for tick in (0, 0.25, 0.5, 0.75, 1):
        x, y = place(tick, tick)
        parts.append(
            f'<path d="M{x} 10V250M55 {y}H435" stroke="#d5d9de"/><text x="{x}" y="267" '
            f'text-anchor="middle">{tick}</text>'
            f'<text x="49" y="{y + 4}" text-anchor="end">{tick}</text>'
        )
    line = " ".join("{},{}".format(*place(*point)) for point in points)
    x, y = place(*mark)
    return (
        f'<svg width="460" height="290" role="img">{"".join(parts)}'
        f'<polyline points="{line}" fill="none" stroke="#0072b2" stroke-width="2"/><circle cx="{x}" cy="{y}" '
        'r="5" fill="#d55e00"/>'
        f'<text x="245" y="286" text-anchor="middle">{escape(x_label)}</text>'
        f'<text transform="translate(12 130) rotate(-90)" text-anchor="middle">{escape(y_label)}</text></svg>'
    )
