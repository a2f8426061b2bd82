"""The object that is searched for, and the resolution that it needs."""

from dataclasses import dataclass

from ..detection.card import Card

# Pictures a little too coarse are still searched. Below this share of the limit, a search finds only larger things.
SEARCHED_SHARE = 0.6


@dataclass(frozen=True)
class Target:
    """By default a PFM-1, which also stands in for a model that does not know its object's size."""

    name: str = "PFM-1"
    length_m: float = 0.12
    min_px: float = Card.min_px

    @classmethod
    def of(cls, card: Card) -> "Target":
        return cls(" or ".join(card.classes), card.object_m, card.min_px) if card.object_m else cls()

    @property
    def coarsest_m(self) -> float:
        return self.length_m / self.min_px

    def worth_searching(self, pixel_m: float) -> bool:
        return SEARCHED_SHARE * pixel_m <= self.coarsest_m

    def too_coarse(self, pixel_m: float) -> str:
        return (
            f"Too coarse: at {100 * pixel_m:.2f} cm a pixel a {self.name} is {self.length_m / pixel_m:.1f} px long, "
            f"and {self.min_px:g} px is needed."
        )
