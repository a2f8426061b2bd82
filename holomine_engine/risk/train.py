"""The train-risk job."""

from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files.disk import write_whole
from ..files.geopackage import record_of
from ..files.spreadsheets import listed
from ..grids.cells import Grid, read_grid
from ..results import LooseResult, Result
from ..work.progress import Progress
from . import names, training_report, validation
from .inputs import Form, holds_event, read_features, select_features
from .labelled import DISTRICT, Labelled, labelled_cells
from .models import KINDS, Model
from .models.logistic import calibration
from .models.neural import Neural
from .risk_model import Calibrated, RiskModel, describe, read_model
from .training_report import DEFAULT, Trial
from .validation import Candidate, by_district, out_of_fold

_EVENT_FEATURES = {names.NEAREST, names.NEAR, names.AROUND, *map(names.kernel, names.BANDWIDTHS_M)}


def _candidate(kind: type[Model], invariance: float, start: Model | None = None) -> Candidate:
    learn = partial(kind.fit, start=start.state if start else None, invariance=invariance)
    return Candidate(kind.title + ", fine-tuned" * bool(start), learn, not issubclass(kind, Neural))


def _kinds(wanted: list[str], no_neural: bool, has_events: bool) -> tuple[list[type[Model]], list[str]]:
    """The models that can be trained of those wanted, and a warning for the rest."""
    keys = [part.lower() for part in listed(wanted)]
    for key in set(keys) - set(KINDS):
        raise InputError(f"There is no model '{key}'. Choose from: {', '.join(KINDS)}.")
    kinds = [
        kind for key, kind in KINDS.items() if key in (keys or KINDS) and not (no_neural and issubclass(kind, Neural))
    ]
    has_torch, warnings = all(map(find_spec, ("torch", "pytorch_tabnet"))), []
    for unfit, cause in (
        ([kind for kind in kinds if kind.needs_events and not has_events], "the grid has no event features"),
        (
            [kind for kind in kinds if issubclass(kind, Neural) and not has_torch],
            "torch or pytorch-tabnet is not installed",
        ),
    ):
        if unfit:
            warnings.append(f"Left out, as {cause}: {', '.join(kind.title for kind in unfit)}.")
            kinds = [kind for kind in kinds if kind not in unfit]
    if not kinds:
        raise InputError(" ".join(["No model is left to train.", *warnings]))
    return kinds, warnings


def _fields(grid: Grid, texts: list[str]) -> list[str]:
    return [grid.layer.named(name) for name in listed(texts, grid.layer.columns)]


def _with_features(grid: Grid, cells: Labelled, forms: dict[str, Form]) -> Labelled:
    return replace(cells, columns=read_features(grid.layer, forms, cells.rows))


def _elsewhere(
    fitted: dict[str, Model], titles: dict[str, str], cells: Labelled, invariance: float, name: str, progress: Progress
) -> list[Trial]:
    """Each model on another region: as it is, and fine-tuned on all of that region's districts but the one tested."""
    as_is, tuned = {key: model.score(cells.columns) for key, model in fitted.items()}, {}
    for number, (key, model) in enumerate(fitted.items()):
        own = progress.part(number / len(fitted), (number + 1) / len(fitted))
        tuned[key] = out_of_fold(_candidate(type(model), invariance, model), cells, own)
    return [
        Trial(f"Tested on {name}", cells, as_is, titles),
        Trial(f"Fine-tuned on part of {name} and tested on the rest", cells, tuned, titles),
    ]


def train_risk(
    *,
    grid: Path,
    label: str,
    block: str | None,
    no_neural: bool,
    models: list[str],
    test_grid: Path | None,
    start: Path | None,
    exclude: list[str],
    include: list[str],
    categories: list[str],
    with_event_cells: bool,
    invariance: float,
    crs: str | None,
    out: Path,
    report: Path | None,
    progress: Progress,
) -> Result:
    parameters = dict(locals())
    report = report or out.with_name(f"{out.stem}_report.html")
    source, earlier = read_grid(grid, crs), read_model(start) if start else None
    labels = source.labels(label)
    cells = labelled_cells(source, labels, block, with_event_cells)
    barred = [
        source.layer.named(name) for name in (label, block, DISTRICT) if name and source.layer.has(name)
    ] + _fields(source, exclude)
    chosen_by_user = _fields(source, include), _fields(source, categories)
    selection = select_features(source, cells.rows, cells.labels, cells.districts, barred, *chosen_by_user)
    forms = selection.forms | (earlier.forms if earlier else {})
    left_out = [f"{name} is not a feature: {cause}." for name, cause in selection.left_out.items()]
    if not forms:
        raise InputError(" ".join([f"{source.layer.name} has no features. Run add-features on it.", *left_out]))
    cells = _with_features(source, cells, forms)
    abroad = None
    if test_grid:
        region = read_grid(test_grid, crs)
        own_block = block if block and region.layer.has(block) else None
        abroad = _with_features(
            region, labelled_cells(region, region.labels(label), own_block, with_event_cells), forms
        )

    has_events = set(forms) >= _EVENT_FEATURES
    kinds, warnings = _kinds(models, no_neural, has_events)
    warnings += [line for line in left_out if "gives the label away" in line]
    candidates = {kind.key: _candidate(kind, invariance) for kind in kinds}
    if earlier:
        # With a start, the choice is between it and its fine-tuned self, unless other models are asked for too.
        given = earlier.whole.model
        unchanged = Candidate(f"{given.title}, unchanged", lambda _: given)
        candidates = {"unchanged": unchanged, "tuned": _candidate(type(given), invariance, given)} | (
            candidates if models else {}
        )
    shown = ({"distance": _candidate(KINDS["distance"], invariance)} if has_events else {}) | candidates

    last = 0.65 if abroad else 0.9
    choices = validation.choices_in_the_dark(candidates, cells, progress.part(0.02, 0.4 * last))
    stops = np.linspace(0.4 * last, last, len(shown) + 1)
    scores = {
        key: out_of_fold(candidate, cells, progress.part(*stops[number : number + 2]))
        for number, (key, candidate) in enumerate(shown.items())
    }
    best = validation.simplest_good({key: by_district(cells, scores[key]) for key in candidates})
    titles = {key: candidate.title for key, candidate in shown.items()}
    trials = [Trial("One district left out at a time", cells, scores, titles).with_default(choices, best)]
    progress.update(last, "Training on all cells")
    fitted = {key: candidate.fit(cells) for key, candidate in shown.items()}
    if abroad:
        trials += _elsewhere(fitted, titles, abroad, invariance, region.layer.name, progress.part(last, 0.9))

    groups = validation.dealt(cells, cells.scored(), validation.GROUPS)
    members = [
        Calibrated(model, calibration(scores[best][~group], cells.labels[~group]))
        for group, model in zip(groups, shown[best].without(cells, groups, progress.part(0.9, 0.98)), strict=True)
    ]
    used = {name: forms[name] for name in fitted[best].features}
    seen = {name: describe(values) for name, values in read_features(source.layer, used, labels >= 0).items()}
    aside = labels[(labels >= 0) & holds_event(source.layer, len(labels)) & (not with_event_cells)]
    event_cells = earlier.event_cells if earlier and not len(aside) else [int(aside.sum()), len(aside)]
    figures = {trial.title: trial.means() for trial in trials}
    record = record_of(
        "train-risk", parameters, grid=source.layer.record, figures=figures, start=earlier and earlier.sha256
    )
    whole = Calibrated(fitted[best], calibration(scores[best], cells.labels))
    model = RiskModel(whole, members, used, seen, event_cells, source.cell_km, record).to_json()

    summary = [
        f"Saved: {titles[best]}, the simplest model within one standard error of the best.",
        f"Learnt from {len(cells.labels):,} labelled cells, {cells.labels.sum():,} of them mined, and "
        f"{len(forms)} features.",
        *(
            [f"{len(aside):,} cells that hold an event are left out, as it may have caused their label."]
            * bool(len(aside))
        ),
        *(trial.headline(DEFAULT if trial is trials[0] else best) for trial in trials),
    ]
    importance = {
        titles[key]: each.importance(cells[:: 1 + len(cells.labels) // 5000].columns) for key, each in fitted.items()
    }
    write_whole(out, model)
    write_whole(
        report, training_report.page(source.layer.name, summary, warnings, left_out, trials, importance, record, model)
    )
    result = {"model": best, "report": str(report), "features": list(forms), "figures": list(figures.values())}
    return LooseResult(
        [*summary, *(line for line in left_out if line not in warnings), f"The report is {report}."], warnings, result
    )
