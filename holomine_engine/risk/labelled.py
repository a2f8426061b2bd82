"""The cells that a model learns from and is tested on: their labels, and the districts that are held out in turn."""

import warnings
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.cluster.vq import kmeans2

from ..errors import InputError
from ..files.layers import as_text
from ..grids.cells import Grid
from .inputs import Columns, holds_event, take

DISTRICT = "district"  # As make-grid names it.
SPATIAL_BLOCKS = 10
MIN_OF_EACH = 5  # Cells of each label, for a district to be scored.
MIN_SCORED = 3  # Districts: one to test on, one to choose a model on and one to train on.


@dataclass(frozen=True)
class Labelled:
    rows: np.ndarray  # In the grid.
    labels: np.ndarray
    districts: np.ndarray
    columns: Columns = field(default_factory=dict)

    def __getitem__(self, which: np.ndarray | slice) -> "Labelled":
        parts = {name: getattr(self, name)[which] for name in ("rows", "labels", "districts")}
        return replace(self, **parts, columns=take(self.columns, which))

    def scored(self) -> list[str]:
        """The districts with enough cells of both labels, those with most mined cells first."""
        names, which = np.unique(self.districts, return_inverse=True)
        positives = np.bincount(which, self.labels)
        fewer = np.minimum(positives, np.bincount(which) - positives)
        least = MIN_OF_EACH if (fewer >= MIN_OF_EACH).sum() >= MIN_SCORED else 1
        return [str(names[index]) for index in np.argsort(-positives, kind="stable") if fewer[index] >= least]


def _spatial_blocks(space: np.ndarray) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # An empty block does no harm.
        blocks = kmeans2(space - space[0], min(SPATIAL_BLOCKS, len(space)), 20, minit="++", seed=0)[1]
    return np.char.add("Block ", (blocks + 1).astype(str))


def labelled_cells(grid: Grid, labels: np.ndarray, block: str | None, with_event_cells: bool) -> Labelled:
    """A cell that holds an event may owe its label to it, and would make any model look good. It is left out."""
    name, known = grid.layer.name, labels >= 0
    holding = known & holds_event(grid.layer, len(labels)) & (not with_event_cells)
    rows = np.flatnonzero(known & ~holding)
    for value, meaning in ((1, "mined"), (0, "surveyed without a find")):
        if (have := int((labels[rows] == value).sum())) < MIN_OF_EACH:
            aside = int((labels[holding] == value).sum())
            cause = (
                f" {aside} more hold an event, which may have caused their label, and are left out." if aside else ""
            )
            raise InputError(f"{name} has {have} cells labelled {value} ({meaning}): too few to learn from.{cause}")
    cells = Labelled(rows, labels[rows], np.zeros(len(rows), str))
    if block or grid.layer.has(DISTRICT):
        texts = as_text(grid.layer.columns[grid.layer.named(block or DISTRICT)])[rows]
        cells = replace(cells, districts=np.array([text or "(no district)" for text in texts]))
    if not block and len(cells.scored()) < MIN_SCORED:
        cells = replace(cells, districts=_spatial_blocks(grid.space[rows]))
    if len(cells.scored()) < MIN_SCORED:
        advice = "Leave out the district field to use spatial blocks." if block else "Label cells over a wider area."
        raise InputError(
            f"{len(cells.scored())} of the {'districts' if block else 'spatial blocks'} in {name} have cells of both "
            f"labels, and validation needs {MIN_SCORED}. {advice}"
        )
    return cells
