"""Which of a grid's columns are features, and reading those features from any grid."""

import re
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from ..errors import InputError
from ..files.layers import NO_VALUE, X_NAMES, Y_NAMES, Layer, as_numbers, as_text
from ..files.spreadsheets import folded
from ..geometry.geodesy import WGS84, convert
from ..grids.cells import Grid
from ..grids.status import OPEN_FIELD, STATUS_FIELD
from ..language import tr
from ..scores.ranking import roc_auc
from . import names

Columns = dict[str, np.ndarray]  # Numbers with NaN for gaps, or text with None.

MAX_CATEGORIES = 100
# No honest feature ranks mined cells this well by itself. One made from the labels or their neighbours does.
LEAK_AUC = 0.975
_ID = re.compile(r"(.* )?(id|fid|gid|objectid|uuid|index|idx)( \d+)?|(id|unnamed:) .*|cell|row|col|column")
_PLACE = re.compile("|".join([*X_NAMES, *Y_NAMES, "left|right|top|bottom|geometry|geom|wkt|mgrs"]))


class Form(StrEnum):
    """How a grid holds a feature."""

    NUMBER = "number"
    CATEGORY = "category"
    DUMMIES = "dummies"  # A category spread over columns of 0 and 1 called FEATURE_VALUE.


@dataclass(frozen=True)
class Selection:
    """The columns that are features, and those that are not."""

    forms: dict[str, Form]
    faults: dict[str, str]  # Why each is an id, a coordinate or the like.
    leak_aucs: dict[str, float]  # The ROC-AUC of each that gives the label away.

    @property
    def leaks(self) -> list[str]:
        """A warning for each column that gives the label away."""
        return [
            tr("{name} is not a feature: it gives the label away (ROC-AUC {auc:.3f} by itself).", name=name, auc=auc)
            for name, auc in self.leak_aucs.items()
        ]

    @property
    def notes(self) -> list[str]:
        """A sentence for each column that is left out."""
        return [
            tr("{name} is not a feature: {cause}.", name=name, cause=cause) for name, cause in self.faults.items()
        ] + self.leaks


def _dummy_groups(layer: Layer, free: list[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in free:
        values = layer.columns[name]
        if "_" in name[1:] and values.dtype.kind in "biuf" and np.isin(as_numbers(values), (0, 1)).all():
            groups[name.rpartition("_")[0]].append(name)
    totals = {prefix: sum(as_numbers(layer.columns[name]) for name in members) for prefix, members in groups.items()}
    return {
        prefix: members
        for prefix, members in groups.items()
        if np.max(totals[prefix]) == 1
        and (len(members) > 2 or (len(members) == 2 and np.min(totals[prefix]) == 1))
        and prefix not in layer.columns
    }


def _fault(name: str, values: np.ndarray, positions: np.ndarray, blocks: np.ndarray) -> str | None:
    """Why a column must not be a feature, if it must not. All arrays are of the cells that are scored."""
    if _ID.fullmatch(folded(name)):
        return tr("an id")
    if _PLACE.fullmatch(folded(name)):
        return tr("a coordinate")
    if values.dtype == object:
        levels, codes = np.unique(values.astype(str), return_inverse=True)
        if len(levels) > min(MAX_CATEGORIES, len(values) / 4):
            return tr("text with too many values to be categories")
        if len(levels) == len(set(blocks)) == len(set(zip(codes, blocks, strict=True))):
            return tr("a copy of the district")
        return None
    known = np.isfinite(values)
    if len(np.unique(values[known])) < 2 or name.startswith(names.DISTANCE_PREFIX):
        return None
    if known.all() and not (values % 1).any() and (np.diff(values) > 0).all():
        return tr("an id")
    follows = (np.ptp(axis) and abs(np.corrcoef(values[known], axis)[0, 1]) > 0.9999 for axis in positions[:, known])
    return tr("a coordinate") if any(follows) else None


def _auc_alone(values: np.ndarray, labels: np.ndarray) -> float:
    """How well one column ranks the labels. A category scores by its share of mined cells."""
    if values.dtype == object:
        codes = np.unique(values.astype(str), return_inverse=True)[1]
        values = (np.bincount(codes, labels) / np.bincount(codes))[codes]
    values = np.where(np.isfinite(values), values, -np.inf)
    return roc_auc(values[labels == 1], values[labels == 0])


def select_features(
    grid: Grid,
    scored: np.ndarray,
    labels: np.ndarray,
    blocks: np.ndarray,
    barred: list[str],
    forced: list[str],
    categories: list[str],
) -> Selection:
    """Every column but the `barred` ones and those that would fool validation. `forced` ones are not checked."""
    layer = grid.layer
    free = [name for name in layer.columns if name not in (*barred, names.INSIDE, STATUS_FIELD, OPEN_FIELD)]
    groups = _dummy_groups(layer, [name for name in free if name not in forced])
    forms = dict.fromkeys(groups, Form.DUMMIES)
    for name in (name for name in free if not any(name in members for members in groups.values())):
        forms[name] = Form.CATEGORY if name in categories or layer.columns[name].dtype.kind in "OM" else Form.NUMBER
    positions = np.c_[grid.centres[scored], convert(grid.centres[scored], grid.crs, WGS84)].T
    faults = {}
    leak_aucs = {}
    checked = {name: form for name, form in forms.items() if name not in forced and not names.is_event(name)}
    for name, values in read_features(layer, checked, scored).items():
        if fault := _fault(name, values, positions, blocks):
            faults[name] = fault
        elif abs((auc := _auc_alone(values, labels)) - 0.5) >= LEAK_AUC - 0.5:
            leak_aucs[name] = auc
    kept = {name: form for name, form in forms.items() if name not in faults and name not in leak_aucs}
    return Selection(kept, faults, leak_aucs)


def is_needed(column: str, forms: dict[str, Form]) -> bool:
    """Whether this column of a grid holds one of the features, or a part of one."""
    key = folded(column)
    return any(
        key == folded(name) or (form is Form.DUMMIES and key.startswith(f"{folded(name)} "))
        for name, form in forms.items()
    )


def read_features(layer: Layer, forms: dict[str, Form], rows: np.ndarray | slice = np.s_[:]) -> Columns:
    """A type of event or a category that the grid lacks is simply absent. Any other missing feature is an error."""
    present = {folded(name): name for name in layer.columns}
    columns = {}
    missing = []
    for name, form in forms.items():
        own = name if name in layer.columns else present.get(folded(name))
        dummies = [column for key, column in present.items() if key.startswith(f"{folded(name)} ")]
        if own:
            columns[name] = (layer.numbers(own) if form is Form.NUMBER else as_text(layer.columns[own]))[rows]
            if form is Form.NUMBER:
                columns[name] = np.where(np.isfinite(columns[name]), columns[name], np.nan)
        elif form is Form.DUMMIES and dummies:
            set_in = np.array([layer.numbers(column)[rows] == 1 for column in dummies])
            levels = np.array([column[len(name) + 1 :] for column in dummies], object)
            columns[name] = np.where(set_in.any(axis=0), levels[set_in.argmax(axis=0)], NO_VALUE)
        elif names.event_type(name) and names.NEAREST in layer.columns:
            absent = names.REACH_KM if name.startswith(names.NEAREST) else 0
            columns[name] = np.full(len(layer.columns[names.NEAREST][rows]), absent, np.float32)
        else:
            missing.append(name)
    if missing:
        shown = [name for name in missing if not names.event_type(name)] or missing
        advice = " " + tr("Run add-features on it with events.") if any(map(names.is_event, missing)) else ""
        raise InputError(
            tr("{layer} lacks features that the model needs: {features}.", layer=layer.name, features=", ".join(shown))
            + advice
        )
    return columns


def take(columns: Columns, rows: np.ndarray | slice) -> Columns:
    """These rows of every column."""
    return {name: values[rows] for name, values in columns.items()}


def holds_event(layer: Layer, count: int) -> np.ndarray:
    """Which of the layer's `count` cells have an event in them."""
    return layer.numbers(names.INSIDE) > 0 if names.INSIDE in layer.columns else np.zeros(count, bool)
