"""The cells that a model learns from and is tested on: their labels, and the districts that are held out in turn."""

import warnings
from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from ..errors import InputError
from ..files.layers import as_text
from ..grids.cells import DISTRICT_FIELD, Grid
from ..language import tr
from .inputs import Columns, take

SPATIAL_BLOCKS = 10
MIN_OF_EACH = 5  # Cells of each label, for a district to be scored.
MIN_SCORED = 3  # Districts: one to test on, one to choose a model on and one to train on.


class TooFewExamples(InputError):
    """The grid's records cannot be learnt from in this way, though another way may work."""


@dataclass(frozen=True)
class Labelled:
    """One entry for each cell."""

    rows: np.ndarray  # In the grid.
    labels: np.ndarray  # 1 or 0.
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
        blocks = scipy.cluster.vq.kmeans2(space - space[0], min(SPATIAL_BLOCKS, len(space)), 20, minit="++", seed=0)[1]
    return np.char.add("Block ", (blocks + 1).astype(str))


def in_districts(grid: Grid, rows: np.ndarray, labels: np.ndarray, block: str | None) -> Labelled:
    """These rows of the grid with their labels, in the districts of the field `block` or else in spatial blocks."""
    layer = grid.layer
    cells = Labelled(rows, labels.astype(np.int8), np.zeros(len(rows), str))
    if block or layer.has(DISTRICT_FIELD):
        texts = as_text(layer.columns[layer.named(block or DISTRICT_FIELD)][rows])
        cells = replace(cells, districts=np.array([text or tr("(no district)") for text in texts]))
    if not block and len(cells.scored()) < MIN_SCORED:
        cells = replace(cells, districts=_spatial_blocks(grid.space[rows]))
    if (scored := len(cells.scored())) >= MIN_SCORED:
        return cells
    facts = {"scored": scored, "layer": layer.name, "needed": MIN_SCORED}
    if block:
        raise InputError(
            tr(
                "{scored} of the districts in {layer} have cells of both labels, and validation needs {needed}. Leave "
                "out the district field to use spatial blocks.",
                **facts,
            )
        )
    raise TooFewExamples(
        tr(
            "{scored} of the spatial blocks in {layer} have cells of both labels, and validation needs {needed}.",
            **facts,
        )
    )
