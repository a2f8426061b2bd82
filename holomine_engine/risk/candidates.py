"""The models that train-risk chooses from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec

import numpy as np

from ..errors import InputError
from ..files.spreadsheets import listed
from ..language import tr
from .labelled import Labelled
from .models import KINDS, Model
from .models.combined import PARTS, Combined
from .models.neural import Neural

MAX_TRAINING_CELLS = 100_000


@dataclass(frozen=True)
class Candidate:
    """A way to learn a model. It remembers what it has learnt, so that a combination costs no more than its parts."""

    title: str
    learn: Callable[[Labelled], Model]
    threads: bool = True  # False where fits share a random generator, and must run in turn to be repeatable.
    _learnt: dict[bytes, Model] = field(default_factory=dict, init=False, repr=False)

    def fit(self, cells: Labelled) -> Model:
        """A random sample is learnt from if there are more cells than any of the models gains from."""
        count = len(cells.labels)
        if count > MAX_TRAINING_CELLS:
            cells = cells[np.sort(np.random.default_rng(0).choice(count, MAX_TRAINING_CELLS, replace=False))]
        key = cells.rows.tobytes()
        if key not in self._learnt:
            self._learnt[key] = self.learn(cells)
        return self._learnt[key]

    def afresh(self) -> "Candidate":
        """For the same cells with other features or labels."""
        return Candidate(self.title, self.learn, self.threads)


def candidate_for(kind: type[Model], invariance: float, start: Model | None = None) -> Candidate:
    """To learn this kind of model, or to fine-tune the `start`."""
    learn = partial(kind.fit, start=start.state if start else None, invariance=invariance)
    title = tr("{model}, fine-tuned", model=tr(kind.title)) if start else tr(kind.title)
    return Candidate(title, learn, not issubclass(kind, Neural))


def candidates_for(kinds: list[type[Model]], invariance: float) -> dict[str, Candidate]:
    """By key, for one set of examples."""
    candidates = {kind.key: candidate_for(kind, invariance) for kind in kinds}
    if {Combined, *PARTS} <= set(kinds):
        parts = [candidates[kind.key] for kind in PARTS]
        candidates[Combined.key] = Candidate(
            tr(Combined.title), lambda cells: Combined.of([p.fit(cells) for p in parts])
        )
    return candidates


def kinds_wanted(named: list[str], neural: bool, no_neural: bool) -> list[type[Model]]:
    """The models that the user named, or else all but the neural ones."""
    keys = [part.lower() for part in listed(named)]
    if unknown := [key for key in keys if key not in KINDS]:
        raise InputError(
            tr("There is no model '{unknown}'. Choose from: {kinds}.", unknown=unknown[0], kinds=", ".join(KINDS))
        )
    if neural and no_neural:
        raise InputError(tr("The neural models cannot be both added and left out."))

    def is_wanted(kind: type[Model]) -> bool:
        if issubclass(kind, Neural):
            return neural or (kind.key in keys and not no_neural)
        return kind.key in keys or not keys

    return list(filter(is_wanted, KINDS.values()))


def trainable(kinds: list[type[Model]], has_events: bool) -> tuple[list[type[Model]], list[str]]:
    """The kinds that can be trained here, and a warning for the rest."""
    has_torch = all(map(find_spec, ("torch", "pytorch_tabnet")))
    obstacles = {
        tr("the grid has no event features"): [kind for kind in kinds if kind.needs_events and (not has_events)],
        tr("torch or pytorch-tabnet is not installed"): [
            kind for kind in kinds if issubclass(kind, Neural) > has_torch
        ],
    }
    warnings = [
        tr("Left out, as {cause}: {unfit}.", cause=cause, unfit=", ".join(tr(kind.title) for kind in unfit))
        for cause, unfit in obstacles.items()
        if unfit
    ]
    left = [kind for kind in kinds if not any(kind in unfit for unfit in obstacles.values())]
    if not left:
        raise InputError(" ".join([tr("No model is left to train."), *warnings]))
    return left, warnings
