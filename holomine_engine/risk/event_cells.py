"""The risk that an event adds to the cell that it lies in.

Such cells cannot be learnt from like others, because an event often is the reason for the label. They show how much
an average event adds to what the model expects. How much each type counts is learnt from the land round the events.
"""

import numpy as np

from . import names
from .inputs import Columns
from .models.learned_kernel import LearnedKernel

OTHER_TYPES = ""


def types_held(columns: Columns, types: list[str], cell_km: float) -> dict[str, np.ndarray]:
    """For cells that hold an event: which of them hold one of each type, and of any other."""
    reach_km = np.maximum(columns[names.NEAREST] + 1e-4, cell_km / 2)
    held = {kind: columns[names.of_type(names.NEAREST, kind)] <= reach_km for kind in types if kind}
    return held | {OTHER_TYPES: ~np.any([np.zeros(len(reach_km), bool), *held.values()], axis=0)}


def scaled_risks(strengths: dict[str | None, float], usual: float, most: float) -> dict[str, float]:
    """By type. An event of the `usual` strength or more adds the `most`, and a weaker one less."""
    return {kind or OTHER_TYPES: most * min(value / max(usual, 1e-12), 1) for kind, value in strengths.items()}


def event_risks(
    kernel: LearnedKernel, columns: Columns, labels: np.ndarray, estimates: np.ndarray, cell_km: float
) -> dict[str, float]:
    """By type. The arrays are for the labelled cells that hold an event. `estimates` are the model's risks."""
    strengths = kernel.strengths(cell_km)
    held = types_held(columns, list(filter(None, strengths)), cell_km)
    usual = np.average(list(strengths.values()), weights=[held[kind or OTHER_TYPES].sum() for kind in strengths])
    # Of the cells that the model expects to have no mines, the share that had some. Few cells prove little.
    unexpected = max(labels.sum() - estimates.sum(), 0) / (len(labels) - estimates.sum() + 2)
    return scaled_risks(strengths, float(usual), float(unexpected))
