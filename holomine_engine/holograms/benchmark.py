"""The benchmark's figures for class, box and mask, and what guessing scores."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..results.holograms import BenchmarkScores
from ..scores.ranking import roc_auc
from .dataset import Sample
from .outlines import box_iou, box_of, mask_iou
from .predictions import Label, Prediction

MIN_IOU = 0.5
RECALLS = np.linspace(0, 1, 101)  # At which COCO reads the precision.
# Micro-F1 in per cent for each task on its own split, from Vivoli, Capineri and Bertini.
PAPER = {
    "U-Net": {"mine": 67.1, "kind": 52.7, "object": 20.9},
    "ResNet": {"mine": 55.7, "kind": 33.4, "object": 24.7},
    "EfficientNet": {"mine": 40.3, "kind": 33.2, "object": 8.1},
    "ViT": {"mine": 69.3, "kind": 44.9, "object": 19.7},
    "U-Net 3D": {"mine": 60.6, "kind": 47.7, "object": 19.9},
    "ViT 3D": {"mine": 62.2, "kind": 38.7, "object": 16.5},
}
Predictions = Mapping[int, Sequence[Prediction]]  # By the sample's id, each with its highest score first.


@dataclass(frozen=True)
class Truth:
    """A sample's labels without its field. For bare soil, the label and the box are None."""

    id: int
    label: Label | None
    box: np.ndarray | None
    mask: np.ndarray


def truths_of(samples: Iterable[Sample]) -> list[Truth]:
    """The labels of each sample."""
    return [
        Truth(each.id, Label(each.kind == "mine", each.kind, each.object), np.array(each.box), each.mask)
        if each.object
        else Truth(each.id, None, None, each.mask)
        for each in samples
    ]


def _accuracy(truths: list[Truth], predictions: Predictions, detail: str) -> float | None:
    """`detail` is a field of Label. A sample without an answer counts as wrong."""
    right = []
    for truth in truths:
        labels = [each.label for each in predictions.get(truth.id, ()) if each.label]
        answer = getattr(labels[0], detail) if labels else None
        right.append(None if answer is None else answer == getattr(truth.label, detail))
    return None if all(each is None for each in right) else right.count(True) / len(right)


def _auc(truths: list[Truth], predictions: Predictions) -> float | None:
    """A sample without a p_mine is ranked as badly as it can be."""
    mines = np.array([bool(truth.label and truth.label.is_mine) for truth in truths])
    chances = np.full(len(truths), np.nan)
    for index, truth in enumerate(truths):
        given = [each.p_mine for each in predictions.get(truth.id, ()) if each.p_mine is not None]
        chances[index] = given[0] if given else np.nan
    if np.isnan(chances).all() or mines.all() or not mines.any():
        return None
    return roc_auc(np.nan_to_num(chances[mines], nan=-1), np.nan_to_num(chances[~mines], nan=2))


def _average_precision(scores: np.ndarray, hits: np.ndarray, objects: int) -> float:
    """As COCO defines it: the mean, over 101 recalls, of the best precision at that recall or above."""
    found = np.cumsum(hits[np.argsort(-scores, kind="stable")])
    precisions = found / np.arange(1, len(found) + 1)
    best_from_here = np.append(np.maximum.accumulate(precisions[::-1])[::-1], 0)
    return float(best_from_here[np.searchsorted(found / objects, RECALLS)].mean())


def _outlines(
    truths: list[Truth], predictions: Predictions, outline: str, iou: Callable[[np.ndarray, np.ndarray], float]
) -> tuple[float | None, float | None]:
    """The mean IoU and the average precision, for the `outline` "box" or "mask". Bare soil counts for the second."""
    best_scored = []
    scores = []
    hits = []
    for truth in truths:
        own = [each for each in predictions.get(truth.id, ()) if getattr(each, outline) is not None]
        overlaps = [iou(getattr(each, outline), getattr(truth, outline)) if truth.label else 0.0 for each in own]
        if truth.label:
            best_scored.append(overlaps[0] if overlaps else 0.0)
        first_hit = next((index for index, overlap in enumerate(overlaps) if overlap >= MIN_IOU), None)
        scores += [each.score for each in own]
        hits += [index == first_hit for index in range(len(own))]
    if not scores:
        return None, None
    return float(np.mean(best_scored)), _average_precision(np.array(scores), np.array(hits), len(best_scored))


def scores_of(truths: list[Truth], predictions: Predictions, name_objects: bool) -> BenchmarkScores:
    """Classes are judged on the samples that hold an object, as in the paper. There must be one."""
    holding = [truth for truth in truths if truth.label]
    boxes = _outlines(truths, predictions, "box", box_iou)
    masks = _outlines(truths, predictions, "mask", mask_iou)
    return BenchmarkScores(
        mine=_accuracy(holding, predictions, "is_mine"),
        auc=_auc(holding, predictions),
        kind=_accuracy(holding, predictions, "kind"),
        object=_accuracy(holding, predictions, "object") if name_objects else None,
        box_iou=boxes[0],
        box_ap50=boxes[1],
        mask_iou=masks[0],
        mask_ap50=masks[1],
    )


def guess_from(training: list[Truth], test: list[Truth]) -> Prediction:
    """The best fixed answer to each question of the test, and an outline where objects most often lie in training.

    Training's commonest class may be rare in the test, and then a model that knows nothing would beat it.
    """
    labels = [truth.label for truth in test if truth.label]
    commonest = [Counter(getattr(label, detail) for label in labels) for detail in ("is_mine", "kind", "object")]
    label = Label(*(counts.most_common(1)[0][0] for counts in commonest))
    covered = np.mean([truth.mask for truth in training if truth.label], axis=0)
    area_px = max(round(covered.sum()), 1)
    mask = covered >= np.sort(covered, axis=None)[-area_px]
    return Prediction(1, label, 0.5, box_of(mask), mask)
