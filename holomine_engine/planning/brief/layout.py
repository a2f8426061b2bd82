"""The brief's contents as one web page that needs no network, and as a PDF."""

import json
from dataclasses import asdict
from html import escape
from pathlib import Path

import typst

from ...files import report
from ...language import tr
from .contents import Contents, Table

TEMPLATES = Path(__file__).parents[2] / "templates"


def _table(table: Table, ids: list[int] | None = None) -> list[str]:
    """With `ids`, each row can be chosen, and shows the shape of that index on the map."""

    def line(cells: list[str], tag: str, attributes: str = "") -> str:
        kinds = ("words" if index in table.words else "figure" for index in range(len(cells)))
        marked = (f'<{tag} class="{kind}">{escape(cell)}</{tag}>' for kind, cell in zip(kinds, cells, strict=True))
        return f"<tr{attributes}>{''.join(marked)}</tr>"

    rows = (
        line(row, "td", f' id="row-{ids[index]}" tabindex="0"' if ids else "") for index, row in enumerate(table.rows)
    )
    body = f'<div class="wide"><table>{line(table.header, "th")}{"".join(rows)}</table></div>' if table.rows else ""
    return [report.heading(table.title), report.paragraph(table.intro), body]


def web_page(contents: Contents) -> str:
    """With a map that can be dragged, zoomed and clicked."""
    legend = "".join(f'<li><i style="background:{colour}"></i>{escape(text)}</li>' for colour, text in contents.legend)
    zoom_in, zoom_out, whole = map(escape, (tr("Zoom in"), tr("Zoom out"), tr("Whole area")))
    km, cluster = (escape(contents.labels[name]) for name in ("km", "cluster"))
    parts = [
        f"<style>{(TEMPLATES / 'brief.css').read_text(encoding='utf-8')}</style>",
        report.paragraph(contents.lead[0], "verdict"),
        "<ul>" + "".join(f"<li>{escape(line)}</li>" for line in contents.lead[1:]) + "</ul>",
        report.paragraph(contents.caution, "verdict alarm"),
        f'<div id="frame">{contents.overview.svg}<div id="tools"><button id="in" aria-label="{zoom_in}">+</button>'
        f'<button id="out" aria-label="{zoom_out}">&minus;</button><button id="whole">{whole}</button></div>'
        f'<div id="scale" data-km="{km}">{escape(contents.overview.scale)}</div>'
        f'<div id="card" data-cluster="{cluster}" aria-live="polite" hidden></div></div>',
        f'<ul class="legend">{legend}</ul>',
        report.paragraph(
            tr(
                "North is up. Drag the map to move it, zoom in to see the numbers, and click a cluster to see why it "
                "is planned."
            ),
            "note",
        ),
        *(_table(contents.districts) if contents.districts else []),
        *_table(contents.left_out),
        *_table(contents.clusters, contents.listed),
        report.heading(contents.labels["notes"]),
        *map(report.paragraph, contents.notes),
        f"<script>{(TEMPLATES / 'brief.js').read_text(encoding='utf-8')}</script>",
    ]
    return report.page(contents.title, parts)


def pdf(contents: Contents) -> bytes:
    """On A4. The contents reach the template as data, so no name in them is read as markup."""
    return bytes(typst.compile(str(TEMPLATES / "brief.typ"), sys_inputs={"brief": json.dumps(asdict(contents))}))
