"""Why a cell has its risk, in plain words."""

import math

import numpy as np

from ..grids.status import LandStatus
from ..language import tr
from . import names
from .inputs import Columns
from .risk_model import RiskModel

REASONS = 3
SLIGHT = 0.03  # Of the largest contribution. Less is not called a cause.
HOLDS_EVENT = tr("Raises risk: a recorded event lies in this cell")
_RECORDED = {
    LandStatus.SUSPECTED: tr("Raises risk: a suspected hazard is recorded in this cell"),
    LandStatus.CONFIRMED: tr("Raises risk: a confirmed hazard is recorded in this cell"),
    LandStatus.IN_PROGRESS: tr("Raises risk: work in this cell is not finished"),
    LandStatus.CANCELLED: tr("Lowers risk: survey of this cell found nothing"),
    LandStatus.CLEARED: tr("Lowers risk: this cell is recorded as cleared"),
}


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2g}" if abs(value) < 1 else f"{value:.3g}"


def _distance(km: float) -> str:
    return tr("{length:.0f} m", length=round(1000 * km, -1)) if km < 0.995 else tr("{length:.1f} km", length=km)


def _fact(group: str, value: float | str | None, usual: float | None) -> str:
    name = names.in_words(group).replace("_", " ")
    if isinstance(value, str):
        return tr("{name} is {value}", name=name, value=value)
    if value is None or math.isnan(value) or usual is None:
        return tr("{name} is not known", name=name)
    if kind := names.event_type(group):
        if value >= names.REACH_KM:
            return tr("no '{kind}' event within {reach_km:g} km", kind=kind, reach_km=names.REACH_KM)
        return tr("the nearest '{kind}' event is {distance} away", kind=kind, distance=_distance(value))
    if group == names.NEAREST:
        return tr("the nearest recorded event is {distance} away", distance=_distance(value))
    if group in (names.NEAR, names.AROUND):
        radius_km = 2 if group == names.NEAR else 8
        return tr(
            "events were recorded at {places:# place|# places} within {radius_km} km",
            places=round(value),
            radius_km=radius_km,
        )
    if group.startswith(names.DISTANCE_PREFIX):
        return tr(
            "{distance} from {feature} (usually {usual})",
            distance=_distance(value),
            feature=name.partition(" ")[2],
            usual=_distance(usual),
        )
    amounts = {"name": name, "value": _amount(value), "usual": _amount(usual)}
    if value == usual:
        return tr("{name} is as usual: {value} (usually {usual})", **amounts)
    if value > usual:
        return tr("{name} is high: {value} (usually {usual})", **amounts)
    return tr("{name} is low: {value} (usually {usual})", **amounts)


def _cause(group: str, value: float | str | None, usual: float | None) -> str:
    """What raises a risk, with no distance or count from which a device's position could be worked out."""
    name = names.in_words(group).replace("_", " ")
    if names.is_event(group):
        kind = names.event_type(group)
        return tr("'{kind}' events were recorded nearby", kind=kind) if kind else tr("mine events were recorded nearby")
    if isinstance(value, str) or value is None or usual is None or math.isnan(value):
        return _fact(group, value, usual)
    if group.startswith(names.DISTANCE_PREFIX):
        feature = name.partition(" ")[2]
        return (
            tr("it lies near {feature}", feature=feature)
            if value < usual
            else tr("it lies far from {feature}", feature=feature)
        )
    return tr("{name} is high", name=name) if value > usual else tr("{name} is low", name=name)


def reasons(model: RiskModel, columns: Columns, holding: np.ndarray, status: np.ndarray) -> Columns:
    """The columns `reason_1` to `reason_3`, and `cause`: the main thing that raises the model's estimate, if any.

    What is recorded of a cell comes first. Where a model has few causes, facts about nearby events fill the rest.
    """
    causes = {group: values for group, values in model.whole.model.contributions(columns).items() if group in columns}
    facts = [group for group in (names.NEAREST, names.NEAR, names.AROUND) if group in columns]
    groups = list(dict.fromkeys([*facts, *causes]))
    effects = np.array([causes.get(group, np.zeros(len(holding))) for group in groups]).T
    effects[abs(effects) < SLIGHT * abs(effects).max(axis=1, keepdims=True)] = 0
    usual = [model.seen[group].get("usual") for group in groups]
    values = [columns[group].tolist() for group in groups]
    texts = np.full((len(holding), REASONS), None)
    main_causes = np.full(len(holding), None)
    orders = np.argsort(-abs(effects), axis=1, kind="stable")[:, :REASONS].tolist()
    for cell, (order, own, recorded) in enumerate(zip(orders, effects.tolist(), status.tolist(), strict=True)):
        lines = [_RECORDED[recorded]] if recorded else []
        lines += [HOLDS_EVENT] if holding[cell] else []
        for index in order[: REASONS - len(lines)]:
            verb = tr("Raises risk") if own[index] > 0 else tr("Lowers risk") if own[index] < 0 else tr("Also")
            lines.append(f"{verb}: {_fact(groups[index], values[index][cell], usual[index])}")
        texts[cell, : len(lines)] = lines
        if (most := max(own)) > 0:
            index = own.index(most)
            main_causes[cell] = _cause(groups[index], values[index][cell], usual[index])
    return {f"reason_{number}": column.copy() for number, column in enumerate(texts.T, 1)} | {"cause": main_causes}
