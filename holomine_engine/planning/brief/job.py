"""The write-brief job."""

from pathlib import Path

from ...files.layer_paths import split_layer_path
from ...files.report import write_report
from ...language import speaking, tr
from ...results.risk import BriefResult
from ...work.progress import Progress
from . import layout
from .contents import EDITED_NOTE, People, contents_of
from .people import people_near
from .stored_plan import read_plan


def write_brief(
    *,
    plan: Path,
    title: str | None,
    language: str | None,
    population: Path | None,
    population_field: str | None,
    near: float,
    out: Path,
    pdf: Path | None,
    progress: Progress,
) -> BriefResult:
    """Write the plan's brief as a web page and as a PDF."""
    pdf = pdf or out.with_suffix(".pdf")
    stored = read_plan(split_layer_path(plan)[0])
    warnings = [
        tr(
            "{edited_note} To bring them up to date, plan again with that land required or excluded.",
            edited_note=tr(EDITED_NOTE),
        )
    ]
    warnings *= stored.is_edited
    people = None
    if population:
        progress.update(0.2, tr("Counting people"))
        counted = people_near(population, population_field, stored.clusters.shapes, stored.crs, 1000 * near, warnings)
        people = People(*counted, near)
    progress.update(0.6, tr("Writing the brief"))
    with speaking(language):
        contents = contents_of(stored, title or tr("Mine action priorities"), people)
        page = layout.web_page(contents)
        printed = layout.pdf(contents)
    warnings += write_report(out, page) + write_report(pdf, printed)
    clusters = len(stored.clusters.shapes)
    summary = [
        tr("The brief of {clusters:# cluster|# clusters} is in {out} and {pdf}.", clusters=clusters, out=out, pdf=pdf)
    ]
    return BriefResult(
        summary, warnings, clusters=clusters, people=round(people.total) if people else None, pdf=str(pdf)
    )
