"""The train-risk job."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..files.disk import write_whole
from ..files.geopackage import record_of
from ..files.layers import X_NAMES, Y_NAMES, Layer
from ..files.report import write_report
from ..grids.cell_layers import read_grid
from ..grids.cells import DISTRICT_FIELD
from ..grids.grid_file import stored_events
from ..grids.overlays import skipped_shapes
from ..language import noted, tr
from ..results.risk import RiskModelResult
from ..work.progress import Progress
from . import time_test, training_report
from .candidates import candidate_for, kinds_wanted
from .examples import Evidence, Records, accident_types, examples_from
from .features.events import Events
from .labelled import TooFewExamples
from .learning import EVENT_FEATURES, Contest, Wishes, final_model, run_contest, untrained_model
from .models import Model
from .models.combined import Combined
from .risk_model import RANKING_NOTE, read_model
from .training_report import Findings
from .trials import DEFAULT, Trial
from .validation import out_of_fold

AUTOMATIC = "auto"
USUAL_LABEL = "label"


def _refuse_hidden_labels(layer: Layer) -> None:
    if set(layer.columns) - {
        *layer.record.get("features", []),
        *layer.matching("|".join((*X_NAMES, *Y_NAMES, DISTRICT_FIELD))),
    }:
        raise InputError(
            tr(
                "{layer} has no field '{usual_label}'. Name the label field, or choose to learn from events "
                "(--learn-from events). Its fields are: {columns}.",
                layer=layer.name,
                usual_label=USUAL_LABEL,
                columns=", ".join(layer.columns),
            )
        )


def _read_records(path: Path, options: dict[str, Any], is_home: bool = True) -> Records:
    grid = read_grid(path, options["crs"])
    has_labels = options["label"] != USUAL_LABEL or grid.layer.has(USUAL_LABEL) or not is_home
    if not has_labels and options["learn_from"] != Evidence.EVENTS:
        # Labels under another name would otherwise become a feature, and the map a mere ranking.
        _refuse_hidden_labels(grid.layer)
    labels = grid.labels(options["label"]) if has_labels else np.full(len(grid.centres), -1, np.int8)
    stored = stored_events(grid)
    events = Events.from_columns(stored) if stored else None
    accidents = accident_types(events, options["accident_types"] if is_home else [])
    block = options["block"] if is_home or grid.layer.has(options["block"] or "") else None
    return Records(grid, labels, events, accidents, block, options["with_event_cells"])


def _strongest_contest(
    records: Records, learn_from: str, wishes: Wishes, warnings: list[str], progress: Progress
) -> Contest | None:
    """On the strongest evidence that the records hold enough of. None if they hold only a few events."""
    causes = []
    for evidence in Evidence if learn_from == AUTOMATIC else [Evidence(learn_from)]:
        try:
            contest = run_contest(records, examples_from(records, evidence), wishes, progress)
        except TooFewExamples as cause:
            causes.append(str(cause))
        else:
            warnings += dict.fromkeys(causes) if (records.labels >= 0).any() else []
            return contest
    has_events = all(map(records.grid.layer.has, EVENT_FEATURES))
    if not has_events or wishes.start or learn_from not in (AUTOMATIC, Evidence.EVENTS):
        raise InputError(" ".join(dict.fromkeys(causes)))
    warnings += dict.fromkeys(causes)
    return None


def _elsewhere(contest: Contest, region: Records, invariance: float, progress: Progress) -> list[Trial]:
    """Each model on another region: as it is, and fine-tuned on all of that region's districts but the one tested."""
    try:
        examples = examples_from(region, Evidence.SURVEYS)
    except TooFewExamples:
        examples = examples_from(region, Evidence.HAZARDS)
    cells = examples.with_features(region, contest.selection.forms)
    fitted = contest.fitted()
    as_is = {key: model.score(cells.columns) for key, model in fitted.items()}
    tuned = {}
    for number, (key, model) in enumerate(fitted.items()):
        own = progress.part(number / len(fitted), (number + 1) / len(fitted))
        tuned[key] = out_of_fold(candidate_for(type(model), invariance, model), cells, own)
    name = region.grid.layer.name
    return [
        Trial(noted("Tested on {name}"), cells, as_is, contest.trial.titles, region=name),
        Trial(
            noted("Fine-tuned on part of {name} and tested on the rest"),
            cells,
            tuned,
            contest.trial.titles,
            region=name,
        ),
    ]


def _summary(records: Records, contest: Contest, trials: list[Trial]) -> list[str]:
    labels = contest.cells.labels
    lines = [
        tr(
            "Saved: {titles}, the simplest model within one standard error of the best.",
            titles=contest.trial.titles[contest.best],
        ),
        tr(
            "Learnt from {evidence}: {cells:,} labelled cells, {mined:,} of them mined, and {features} features.",
            evidence=contest.examples.evidence.in_words,
            cells=len(labels),
            mined=labels.sum(),
            features=len(contest.selection.forms),
        ),
    ]
    aside = int((records.set_aside & (records.labels >= 0)).sum())
    if aside and contest.examples.evidence is not Evidence.EVENTS:
        lines.append(
            tr("{aside:,} cells that hold an event are left out, as it may have caused their label.", aside=aside)
        )
    return lines + [trial.headline(DEFAULT if trial is contest.trial else contest.best) for trial in trials]


def _findings(
    records: Records, contest: Contest, wishes: Wishes, options: dict[str, Any], progress: Progress
) -> Findings:
    """All that is tested and explained once the model is chosen."""
    trials = [contest.trial]
    if options["test_grid"]:
        region = _read_records(options["test_grid"], options, is_home=False)
        trials += _elsewhere(contest, region, wishes.invariance, progress)
    fitted: dict[str, Model] = contest.fitted()
    candidate = contest.candidates[contest.best].afresh()
    if contest.best == Combined.key:
        candidate = candidate_for(Combined, wishes.invariance)
    test = time_test.back_in_time(records, contest.examples, candidate, contest.selection.forms, options["test_year"])
    sample = contest.cells[:: 1 + len(contest.cells.labels) // 2000].columns
    importance = {contest.trial.titles[key]: model.importance(sample) for key, model in fitted.items()}
    summary = _summary(records, contest, trials) + ([time_test.in_words(test)] if test else [])
    return Findings(summary, trials, test, importance, contest.selection.notes)


def train_risk(*, grid: Path, out: Path, report: Path | None, progress: Progress, **options: Any) -> RiskModelResult:
    """Choose, test and save a risk model, and write its report. `options` are the job's other parameters."""
    report = report or out.with_name(f"{out.stem}_report.html")
    wishes = Wishes(
        kinds=kinds_wanted(options["models"], options["neural"], options["no_neural"]),
        named_kinds=bool(options["models"]),
        start=read_model(options["start"]) if options["start"] else None,
        **{name: options[name] for name in ("label", "exclude", "include", "categories", "invariance")},
    )
    records = _read_records(grid, options)
    warnings = skipped_shapes(records.grid.layer.name, records.grid.skipped)
    contest = _strongest_contest(records, options["learn_from"], wishes, warnings, progress.part(0.02, 0.7))
    if contest:
        warnings += contest.warnings
        findings = _findings(records, contest, wishes, options, progress.part(0.7, 0.9))
        model = final_model(records, contest, wishes.start, progress.part(0.9, 0.98))
    else:
        findings = Findings(
            [tr("Saved: Kernel rule. It is not trained or tested: the nearer more events, the higher.")]
        )
        model = untrained_model(records)
    warnings += [RANKING_NOTE] * model.is_ranking

    means = {trial.method.format(name=trial.region): trial.means() for trial in findings.trials}
    record = record_of(
        "train-risk",
        {"grid": grid, **options, "out": out, "report": report},
        grid=records.grid.layer.record,
        figures=means,
        time_test=findings.time_test and asdict(findings.time_test),
        start=wishes.start and wishes.start.sha256,
    )
    text = replace(model, record=record).to_json()
    write_whole(out, text)
    page = training_report.page(records.grid.layer.name, findings, model.is_ranking, warnings, record, text)
    warnings += write_report(report, page)
    return RiskModelResult(
        [
            *findings.summary,
            *(line for line in findings.left_out if line not in warnings),
            tr("The report is {report}.", report=report),
        ],
        warnings,
        model=contest.best if contest else model.whole.model.key,
        report=str(report),
        features=list(contest.selection.forms if contest else model.forms),
        trials=list(means.values()),
        learnt_from=str(contest.examples.evidence if contest else Evidence.EVENTS),
        ranking=model.is_ranking,
        time_test=findings.time_test,
    )
