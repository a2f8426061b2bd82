"""From a region's records to a chosen, tested and calibrated model."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..files.spreadsheets import listed
from ..grids.cells import DISTRICT_FIELD
from ..language import noted, tr
from ..scores.ranking import roc_auc
from ..work.progress import Progress
from . import metrics, names, validation
from .candidates import Candidate, candidate_for, candidates_for, trainable
from .event_cells import event_risks
from .examples import Evidence, Examples, Records
from .inputs import Form, Selection, select_features
from .labelled import Labelled, TooFewExamples
from .models import KINDS, Model
from .models.learned_kernel import LearnedKernel
from .models.logistic import calibration
from .models.rules import DistanceRule, KernelRule
from .risk_model import Calibrated, RiskModel, describe
from .trials import Trial
from .validation import BASELINE, by_district, out_of_fold, values_of

EVENT_FEATURES = {names.NEAREST, names.NEAR, names.AROUND, *map(names.kernel, names.BANDWIDTHS_M)}
TOP_SHARE = 0.005  # Of the land, at most, to which the untrained rule gives a score over a half.
LAND_SAMPLE = 5000  # Cells, on which a model's direction is checked.
AGAINST_AUC = 0.4  # Below this, a model ranks the land far from events above the land near them.


@dataclass(frozen=True)
class Wishes:
    """What the user asked of the training."""

    label: str
    kinds: list[type[Model]]
    named_kinds: bool  # The user chose them.
    start: RiskModel | None
    exclude: list[str]
    include: list[str]
    categories: list[str]
    invariance: float


@dataclass(frozen=True)
class Contest:
    """Every candidate tested on one set of examples, and the one that is to be saved."""

    examples: Examples
    cells: Labelled  # With their features.
    selection: Selection
    candidates: dict[str, Candidate]
    trial: Trial
    best: str
    warnings: list[str]

    @property
    def is_ranking(self) -> bool:
        """Without land where survey found nothing, the share of land that is mined cannot be known."""
        return self.examples.evidence is not Evidence.SURVEYS

    def fitted(self) -> dict[str, Model]:
        """Each candidate, learnt from all the cells."""
        return {key: candidate.fit(self.cells) for key, candidate in self.candidates.items()}


def _select(records: Records, cells: Labelled, wishes: Wishes) -> Selection:
    layer = records.grid.layer

    def fields(texts: list[str]) -> list[str]:
        return [layer.named(name) for name in listed(texts, layer.columns)]

    barred = [layer.named(name) for name in (wishes.label, records.block, DISTRICT_FIELD) if name and layer.has(name)]
    barred += fields(wishes.exclude)
    chosen = (fields(wishes.include), fields(wishes.categories))
    selection = select_features(records.grid, cells.rows, cells.labels, cells.districts, barred, *chosen)
    selection = replace(selection, forms=selection.forms | (wishes.start.forms if wishes.start else {}))
    if not selection.forms:
        raise InputError(
            " ".join([tr("{layer} has no features. Run add-features on it.", layer=layer.name), *selection.notes])
        )
    return selection


def _check_direction(cells: Labelled) -> None:
    """Cleared land lies beside hazards. Given as land without mines, it would turn the map upside down."""
    aucs = values_of(by_district(cells, -np.nan_to_num(cells.columns[names.NEAREST])), "roc_auc")
    if aucs.mean() + 2 * metrics.standard_error(aucs) < 0.5 or aucs.mean() < AGAINST_AUC:
        raise TooFewExamples(
            tr(
                "The labels run against the events: cells labelled 0 lie nearer to them than mined cells do (the "
                "distance rule's ROC-AUC is {aucs:.2f}). Cleared land that is given as surveyed does that.",
                aucs=aucs.mean(),
            )
        )


def _runs_against_events(model: Model, records: Records, forms: dict[str, Form]) -> bool:
    """Over all the land, not only the labelled cells."""
    cell_count = len(records.labels)
    columns = records.features(forms, np.arange(0, cell_count, 1 + cell_count // LAND_SAMPLE))
    scores = model.score(columns)[np.argsort(columns[names.NEAREST])]
    quarter = 1 + len(scores) // 4
    return roc_auc(scores[:quarter], scores[-quarter:]) < AGAINST_AUC


def _offered(wishes: Wishes, has_events: bool) -> tuple[dict[str, Candidate], list[str]]:
    """With a start, the choice is between it and its fine-tuned self, unless other models are asked for too."""
    kinds, warnings = trainable(wishes.kinds, has_events)
    candidates = candidates_for(kinds, wishes.invariance)
    if not wishes.start:
        return candidates, warnings
    given = wishes.start.whole.model
    own = {
        "unchanged": Candidate(tr("{model}, unchanged", model=tr(given.title)), lambda _: given),
        "tuned": candidate_for(type(given), wishes.invariance, given),
    }
    return own | (candidates if wishes.named_kinds else {}), warnings


def run_contest(records: Records, examples: Examples, wishes: Wishes, progress: Progress) -> Contest:
    """Test each candidate on districts that it has not seen. Raises TooFewExamples if the labels mislead."""
    selection = _select(records, examples.cells, wishes)
    cells = examples.with_features(records, selection.forms)
    has_events = set(selection.forms) >= EVENT_FEATURES
    if has_events:
        _check_direction(cells)
    offered, warnings = _offered(wishes, has_events)
    shown = ({BASELINE: candidate_for(DistanceRule, wishes.invariance)} if has_events else {}) | offered
    stops = np.linspace(0, 0.6, len(shown) + 1)
    scores = {
        key: out_of_fold(candidate, cells, progress.part(*stops[number : number + 2]))
        for number, (key, candidate) in enumerate(shown.items())
    }
    # A model that the user named alone is saved even if it is weak. None is saved that turns the map upside down.
    eligible = offered if len(offered) == 1 else offered | shown
    if has_events:
        against = [key for key in offered if _runs_against_events(offered[key].fit(cells), records, selection.forms)]
        warnings += [
            tr("Not saved, as its risk rises with the distance from events: {title}.", title=shown[key].title)
            for key in against
        ]
        eligible = {key: each for key, each in eligible.items() if key not in against} or {BASELINE: shown[BASELINE]}
    choices = validation.nested_choices(eligible, cells, progress.part(0.6, 1))
    best = validation.simplest_good({key: by_district(cells, scores[key]) for key in eligible})
    titles = {key: candidate.title for key, candidate in shown.items()}
    trial = Trial(noted("One district left out at a time"), cells, scores, titles).with_default(choices, best)
    aucs = {key: own["roc_auc"] for key, own in trial.means().items()}
    if aucs[best] < aucs.get(BASELINE, 0.5):
        if has_events:
            warnings.append(tr("{model} ranks land worse than the distance rule does.", model=titles[best]))
        else:
            warnings.append(tr("{model} ranks land worse than chance does.", model=titles[best]))
    return Contest(examples, cells, selection, shown, trial, best, warnings + selection.leaks)


def _event_risks(records: Records, contest: Contest, whole: Calibrated, start: RiskModel | None) -> dict[str, float]:
    rows = np.flatnonzero(records.set_aside & (records.labels >= 0))
    if contest.is_ranking or not len(rows) or not set(contest.selection.forms) >= EVENT_FEATURES:
        return start.event_risks if start and not contest.is_ranking else {}
    columns = records.features(contest.selection.forms, rows)
    kernel = LearnedKernel.fit(contest.cells)
    return event_risks(kernel, columns, records.labels[rows], whole.risk(columns), records.grid.cell_km)


def final_model(records: Records, contest: Contest, start: RiskModel | None, progress: Progress) -> RiskModel:
    """The best candidate, calibrated on cells that it had not seen. It has no record yet."""
    cells = contest.cells
    scores = contest.trial.scores[contest.best]
    candidate = contest.candidates[contest.best]

    def calibrated(model: Model, which: np.ndarray | slice) -> Calibrated:
        return Calibrated(model, calibration(scores[which], cells.labels[which], balanced=contest.is_ranking))

    groups = validation.dealt(cells, cells.scored(), validation.GROUPS)
    without_group = validation.fits_without(candidate, cells, groups, progress)
    members = [calibrated(model, ~group) for group, model in zip(groups, without_group, strict=True)]
    whole = calibrated(candidate.fit(cells), np.s_[:])
    risks = _event_risks(records, contest, whole, start)
    needed = [*whole.model.features, *(names.of_type(names.NEAREST, kind) for kind in risks)]
    forms = {name: contest.selection.forms[name] for name in needed}
    rows = np.union1d(cells.rows, np.flatnonzero(records.labels >= 0))
    seen = {name: describe(values) for name, values in records.features(forms, rows).items()}
    return RiskModel(whole, members, forms, seen, risks, records.grid.cell_km, contest.is_ranking)


def untrained_model(records: Records) -> RiskModel:
    """The kernel rule, for records too few to learn from.

    One event in a cell gives it a score of about a half. Where events are many, only the top of the land scores that
    much. Otherwise all the land near them would score nearly 1, and a plan could not tell the worst of it.
    """
    forms = dict.fromkeys(sorted(EVENT_FEATURES), Form.NUMBER)
    rows = np.arange(len(records.labels))
    cells = Labelled(rows, records.labels, np.zeros(len(rows), str), records.features(forms, rows))
    rule = KINDS[KernelRule.key].fit(cells)
    seen = {name: describe(cells.columns[name]) for name in rule.features}
    forms = {name: forms[name] for name in rule.features}
    half_way = max(float(np.quantile(rule.score(cells.columns), 1 - TOP_SHARE)), 0)
    return RiskModel(Calibrated(rule, [1, -half_way]), [], forms, seen, {}, records.grid.cell_km, is_ranking=True)
