"""What the model says of one patch of ground, and what that is worth."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..language import tr
from ..survey.worth import UNDECIDED, Worth
from .focusing import relative
from .library import HEADINGS
from .model import Card, Classifier, by_object, likeliest_blob, mine_log_odds, name_log_odds
from .outlines import box_of
from .record import SPACING_M, in_frame, same_frequency
from .scans import Scan

MINE = "mine"
MINE_FROM = 0.8
NAMED_FROM = 2  # An object is named if that is right at least this many times as often as a guess.


@dataclass(frozen=True)
class Judgement:
    """The model's view of one scan."""

    heading_deg: float
    unlike: str = ""  # How the scan differs from all that the model was trained on, if it does.
    is_learnt: bool = False
    evidence: np.ndarray | None = None  # Log-likelihoods (objects, stances). None if the scan is unlike the model's.
    box: np.ndarray | None = None  # The locator's: left, top, width and height in pixels.


@dataclass(frozen=True)
class Verdict:
    """Its fields are the survey's columns of the same names."""

    worth: Worth
    p_mine: float
    headings: int = 0
    auc: float | None = None
    object: str | None = None
    p_object: float | None = None

    @property
    def kind(self) -> str:
        """The survey's class."""
        return MINE if self.worth is Worth.TESTED and self.p_mine >= MINE_FROM else UNDECIDED


def judge(scan: Scan, name: str, classifier: Classifier) -> Judgement:
    """Run the model on the scan called `name`, if it is of the kind that the model knows."""
    card = classifier.card
    heading_deg = scan.record.heading_deg or 0
    field = in_frame(scan.values, card.shape)
    if not same_frequency(scan.record.frequency_ghz, card.frequency_ghz):
        return Judgement(heading_deg, tr("the model is for {frequency_ghz:g} GHz", frequency_ghz=card.frequency_ghz))
    if field is None:
        height_cm, width_cm = (100 * SPACING_M * side for side in card.shape)
        return Judgement(
            heading_deg,
            tr("the model is for scans of {width_cm:g} x {height_cm:g} cm", width_cm=width_cm, height_cm=height_cm),
        )
    if not card.variation[0] <= relative(field).std() <= card.variation[1]:
        return Judgement(heading_deg, tr("its echoes are far weaker or stronger than any that the model has seen"))
    evidence, chances = classifier.run(field)
    box = box_of(likeliest_blob(chances))
    box[:2] += scan.size - field.shape[::-1]
    return Judgement(heading_deg, "", card.learnt_from(field, name), evidence, box)


def verdict_on(judgements: list[Judgement], card: Card) -> Verdict:
    """For the scans of one patch. Evidence adds up over headings. Scans at one heading count once."""
    share_of_mines = round(card.kinds.count(MINE) / len(card.kinds), 4)
    if any(each.is_learnt for each in judgements):
        return Verdict(Worth.LEARNT, share_of_mines)
    by_heading = defaultdict(list)
    for each in judgements:
        if each.evidence is not None:
            quarter_turns = round((each.heading_deg - judgements[0].heading_deg) / 90)
            by_heading[quarter_turns % HEADINGS].append(each.evidence)
    if not by_heading:
        return Verdict(Worth.UNLIKE, share_of_mines)

    evidence = by_object(np.sum([np.mean(own, axis=0) for own in by_heading.values()], axis=0))
    several = len(by_heading) > 1
    line = card.more_headings if several else card.one_heading
    p_object = float(card.naming[several].chance(name_log_odds(evidence))) if card.naming else 0.0
    is_named = p_object >= NAMED_FROM / len(card.objects)
    return Verdict(
        worth=Worth.TESTED if card.beats_chance else Worth.CHANCE,
        p_mine=round(float(line.chance(mine_log_odds(evidence, card.kinds))), 4),
        headings=len(by_heading),
        auc=round(card.auc[0], 2),
        object=card.objects[evidence.argmax()] if is_named else None,
        p_object=round(p_object, 3) if is_named else None,
    )
