"""The classes of ordnance that are rendered: each one's size, shape and paint."""

from collections.abc import Callable
from dataclasses import dataclass

from ...detection.card import MIN_PX, ClassSize
from ...detection.simulation import Rng
from . import mines, munitions
from .solids import Solid
from .texture import RUST, Palette

PFM1_LENGTH_M = 0.12

_PLASTIC: Palette = [
    (62, 105, 58), (48, 78, 52), (70, 135, 85), (95, 108, 60), (78, 84, 58), (60, 110, 95), (105, 150, 70),
    (145, 132, 88), (120, 88, 58), (88, 62, 46), (140, 85, 55), (200, 172, 128), (190, 150, 115),
]  # fmt: skip
_GREEN: Palette = [(62, 100, 60), (48, 76, 54), (80, 125, 80), (90, 104, 62), (60, 105, 90), (100, 135, 85)]
_DRAB: Palette = [(88, 98, 62), (70, 80, 56), (110, 115, 78), (140, 130, 90), (185, 165, 120), (112, 118, 110)]
_BAKELITE: Palette = [(125, 65, 42), (95, 52, 38), (150, 90, 50)]
_BLACK: Palette = [(34, 34, 36), (48, 48, 50), (26, 28, 28), (62, 62, 60)]
_GREY: Palette = [(110, 115, 118), (80, 85, 88), (140, 145, 145)]
_COPPER: Palette = [(175, 110, 70), (140, 95, 60), (190, 150, 85), (90, 115, 95)]
_WEBBING: Palette = [(150, 140, 100), (95, 100, 70), (185, 175, 140), (60, 62, 50)]
METAL: Palette = [(235, 235, 235), (200, 202, 205), (250, 250, 250), (160, 160, 158)]
_STEEL: Palette = [(185, 187, 190), (150, 152, 152), (210, 210, 208), (120, 120, 118), (165, 160, 140)]


@dataclass(frozen=True)
class Ordnance:
    """One class of object to render."""

    name: str
    length_m: float  # Of a typical one.
    shape: Callable[[Rng], Solid]
    palettes: tuple[Palette, Palette, Palette, Palette]  # For the parts BODY, FITTING, DETAIL and TRIM.
    length_range: tuple[float, float] = (1.0, 1.0)  # Times `length_m`.
    min_px: float = MIN_PX  # The length that the shortest of them needs in a picture.
    metal_parts: tuple[int, ...] = ()
    rusty_share: float = 0.0
    plain_share: float = 0.25  # How often the fitting has the colour of the body.
    odd_paint_share: float = 0.0  # How often the body has a colour that is rare for ordnance.
    repainted: bool = True  # False where the shape brings its own colours.

    @property
    def size(self) -> ClassSize:
        """Its lengths and its limit, as a model's card states them."""
        shortest_m, longest_m = (round(share * self.length_m, 3) for share in self.length_range)
        return ClassSize(shortest_m, longest_m, self.min_px)


PFM1 = Ordnance("PFM-1", PFM1_LENGTH_M, mines.pfm1, (_PLASTIC, METAL, METAL, METAL), metal_parts=(1,))
SHIPPED_CLASSES = (
    PFM1,
    Ordnance(
        "AP mine", 0.12, mines.ap_mine,
        ([*_GREEN, *_GREEN, *_BAKELITE, *_DRAB[:4]], [*_BLACK, *_BLACK, *_BLACK, _DRAB[3]], [*_STEEL, *_BLACK], _BLACK),
        length_range=(0.85, 1.05), min_px=15, plain_share=0.04,
    ),
    Ordnance(
        "AT mine", 0.32, mines.at_mine,
        (
            [*_DRAB, *_DRAB, *_GREEN, _BAKELITE[0]], [*_GREEN, *_DRAB[:3], *_BLACK[:2], _BAKELITE[1]],
            [*_BAKELITE, *_BLACK, (165, 50, 40), *_STEEL[:1], *_GREEN[:2]], _WEBBING,
        ),
        rusty_share=0.25,
    ),
    Ordnance(
        "submunition", 0.26, munitions.submunition, ([*_STEEL, *_STEEL, _DRAB[0]], [*_STEEL, *_GREY], _BLACK, _BLACK),
        min_px=24, metal_parts=(0, 1), rusty_share=0.25,
    ),
    Ordnance(
        "projectile", 0.55, munitions.projectile, ([*_GREY, *_DRAB[:3], *RUST], _STEEL, _COPPER, [*_BLACK, *_BAKELITE]),
        length_range=(0.6, 1.6), min_px=24, metal_parts=(1, 2), rusty_share=0.55,
    ),
)  # fmt: skip
