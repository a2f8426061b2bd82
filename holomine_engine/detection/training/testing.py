"""Setting a trained model's threshold, and testing it on the held-out sites."""

from dataclasses import replace

import numpy as np

from ..card import Card, TestedOn
from ..evaluation.matching import Outcome
from ..evaluation.metrics import Tally
from ..evaluation.overlap import Overlap, trained_on

# A small held-out set can put the threshold anywhere. Above this range new ground loses recall; below it, all is noise.
THRESHOLD_RANGE = (0.1, 0.5)


def _most_real(outcomes: list[Outcome]) -> list[Outcome]:
    """The real images if they show any object, and otherwise all."""
    real = [outcome for outcome in outcomes if not outcome.sample.simulated]
    return real if any(outcome.counted.any() for outcome in real) else outcomes


def threshold_for(outcomes: list[Outcome], recall: float) -> float:
    """The threshold that finds this share of the objects, kept within THRESHOLD_RANGE."""
    needed = np.floor(100 * Tally(_most_real(outcomes)).threshold_for(recall)) / 100
    return float(np.clip(needed, *THRESHOLD_RANGE))


def tested(card: Card, outcomes: list[Outcome]) -> tuple[Card, Overlap]:
    """The card with the figures that these held-out images give, and whether they were new to the model.

    Renders count only for the classes that have no real object among them.
    """
    used = _most_real(outcomes)
    tally = Tally(used)
    overlap = trained_on(card, used)
    own_recall = tally.class_recall(card.threshold, card.classes)
    class_recall = Tally(outcomes).class_recall(card.threshold, card.classes) | own_recall
    held_out = {
        "sites": sorted({outcome.sample.site for outcome in used}),
        "images": len(used),
        "objects": tally.objects,
        "verdict": overlap.verdict,
        **tally.figures(card.threshold),
        "class_recall": class_recall,
    }
    on_renders = any(outcome.sample.simulated for outcome in used)
    tested_on = TestedOn.RENDERS if on_renders else TestedOn.REAL
    rendered_only = [name for name in class_recall if on_renders or name not in own_recall]
    return replace(card, held_out=held_out, tested_on=tested_on, rendered_only=rendered_only), overlap
