"""The classes that are searched for, and the resolution that they need."""

from dataclasses import dataclass, field

from ..detection.card import Card, ClassSize
from ..detection.labels import split_names
from ..errors import InputError
from ..language import noted, tr
from ..survey.classes import class_key

# Pictures a little too coarse are still searched. Below this share of the limit, a search finds only larger things.
SEARCHED_SHARE = 0.6

_TOO_COARSE_FOR_A = noted(
    "Too coarse: at {pixel_cm:.2f} cm a pixel a {name} is {length:.1f} px long, and {needed:g} px is needed."
)
_TOO_COARSE_FOR_AN = noted(
    "Too coarse: at {pixel_cm:.2f} cm a pixel an {name} is {length:.1f} px long, and {needed:g} px is needed."
)


@dataclass(frozen=True)
class Target:
    """The chosen classes. Its own name, length and limit are those of the class that needs the finest pixels.

    By default it is a PFM-1, which also stands in for a model that does not know its objects' sizes.
    """

    sizes: dict[str, ClassSize] = field(default_factory=lambda: {"PFM-1": ClassSize(0.12, 0.12)})

    @classmethod
    def of(cls, card: Card, chosen: str | None = None) -> "Target":
        """The model's classes, or those of them that `chosen` names, separated by commas."""
        names = chosen_classes(card, chosen)
        return cls({name: card.sizes[name] for name in names}) if card.sizes else cls()

    @property
    def name(self) -> str:
        """The class that needs the finest pixels."""
        return min(self.sizes, key=lambda name: self.sizes[name].coarsest_m)

    @property
    def length_m(self) -> float:
        """The length of that class's shortest object."""
        return self.sizes[self.name].shortest_m

    @property
    def min_px(self) -> float:
        """The length in pixels that this object needs."""
        return self.sizes[self.name].min_px

    @property
    def longest_m(self) -> float:
        """The length of the longest object of any class."""
        return max(size.longest_m for size in self.sizes.values())

    @property
    def coarsest_m(self) -> float:
        """The largest pixel that is fine enough for every class."""
        return self.sizes[self.name].coarsest_m

    def resolved(self, pixel_m: float) -> list[str]:
        """The classes for which pixels of this size are fine enough."""
        return [name for name, size in self.sizes.items() if pixel_m <= size.coarsest_m]

    def coverage_details(self, pixel_m: float) -> dict[str, str]:
        """The coverage layer's column that lists them, for clear ground whose largest pixel has this size."""
        return {"classes": ", ".join(self.resolved(pixel_m))}

    def worth_searching(self, pixel_m: float) -> bool:
        """Whether any class may be found at this resolution."""
        return bool(self.resolved(SEARCHED_SHARE * pixel_m))

    def too_coarse(self, pixel_m: float) -> str:
        """Why ground at this resolution does not count as imaged."""
        text = _TOO_COARSE_FOR_AN if self.name[0].upper() in "AEIOU" else _TOO_COARSE_FOR_A
        return tr(text, pixel_cm=100 * pixel_m, name=self.name, length=self.length_m / pixel_m, needed=self.min_px)


def chosen_classes(card: Card, chosen: str | None) -> list[str]:
    """The model's classes that a user named, in any spelling and separated by commas. None chooses them all."""
    known = {class_key(name) for name in card.classes}
    wanted = [name for name in split_names(chosen) or [] if name] or card.classes
    for name in wanted:
        if class_key(name) not in known:
            raise InputError(
                tr(
                    "The model has no class '{name}'. Its classes are: {classes}.",
                    name=name,
                    classes=", ".join(card.classes),
                )
            )
    return [name for name in card.classes if class_key(name) in map(class_key, wanted)]
