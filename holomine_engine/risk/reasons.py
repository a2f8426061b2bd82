"""Why a cell has its risk, in plain words."""

import numpy as np

from . import names
from .inputs import Columns
from .risk_model import RiskModel

REASONS = 3
SLIGHT = 0.03  # Of the largest contribution. Less is not called a cause.
HOLDS_EVENT = "Raises risk: a recorded event lies in this cell"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2g}" if abs(value) < 1 else f"{value:.3g}"


def _distance(km: float) -> str:
    return f"{round(1000 * km, -1):.0f} m" if km < 0.995 else f"{km:.1f} km"


def _fact(group: str, value: float | str | None, usual: float | None) -> str:
    name = names.in_words(group).replace("_", " ")
    if isinstance(value, str):
        return f"{name} is {value}"
    if value is None or np.isnan(value) or usual is None:
        return f"{name} is not known"
    if kind := names.event_type(group):
        if value >= names.REACH_KM:
            return f"no '{kind}' event within {names.REACH_KM:g} km"
        return f"the nearest '{kind}' event is {_distance(value)} away"
    if group == names.NEAREST:
        return f"the nearest recorded event is {_distance(value)} away"
    if group in (names.NEAR, names.AROUND):
        places = "1 place" if value == 1 else f"{value:,.0f} places"
        return f"events were recorded at {places} within {2 if group == names.NEAR else 8} km"
    if group.startswith(names.DISTANCE_PREFIX):
        return f"{_distance(value)} from {name.partition(' ')[2]} (usually {_distance(usual)})"
    level = "high" if value > usual else "low" if value < usual else "as usual"
    return f"{name} is {level}: {_amount(value)} (usually {_amount(usual)})"


def reasons(model: RiskModel, columns: Columns, holding: np.ndarray) -> np.ndarray:
    """REASONS columns of text. Where a model has fewer causes, facts about nearby events fill the rest."""
    causes = {group: values for group, values in model.whole.model.contributions(columns).items() if group in columns}
    facts = [group for group in (names.NEAREST, names.NEAR, names.AROUND) if group in columns]
    groups = list(dict.fromkeys([*facts, *causes]))
    effects = np.array([causes.get(group, np.zeros(len(holding))) for group in groups]).T
    effects[abs(effects) < SLIGHT * abs(effects).max(axis=1, keepdims=True)] = 0
    texts = np.full((len(holding), REASONS + 1), None)
    for cell, order in enumerate(np.argsort(-abs(effects), axis=1, kind="stable")[:, :REASONS].tolist()):
        lines = [HOLDS_EVENT] if holding[cell] else []
        for index in order:
            effect, group = effects[cell, index], groups[index]
            verb = "Raises risk" if effect > 0 else "Lowers risk" if effect < 0 else "Also"
            lines.append(f"{verb}: {_fact(group, columns[group][cell], model.seen[group].get('usual'))}")
        texts[cell, : len(lines)] = lines
    return texts[:, :REASONS]
