"""A second scout that knows one class better than the model's own does. It comes with HoloMine."""

from dataclasses import dataclass
from functools import cache

from ..detection.card import Card
from ..detection.model import MODELS, Detector

# Cards name only the class, so a release that changes one of these files changes every model that uses it.
FILES = {"PFM-1": MODELS / "pfm1-scout.onnx"}


@dataclass(frozen=True)
class Specialist:
    """A one-class scout, and the number of its class in the model that it helps."""

    scout: Detector
    kind: int


def specialist_of(card: Card) -> Specialist | None:
    """The specialist that a model's card asks for."""
    if card.specialist not in FILES or card.specialist not in card.classes:
        return None
    return Specialist(_scout(card.specialist), card.classes.index(card.specialist))


@cache
def _scout(name: str) -> Detector:
    return Detector(FILES[name])
