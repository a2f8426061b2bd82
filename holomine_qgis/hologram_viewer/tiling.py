"""Sharing a rectangle among pictures of given shapes, so that they come out as large as they can."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, product

FREE_ASPECTS = (0.8, 1.1, 1.6)  # Those that are tried for a picture that can take any shape.


@dataclass(frozen=True)
class Tile:
    """A part of the rectangle, in pixels."""

    left: float
    top: float
    width: float
    height: float

    def transposed(self) -> "Tile":
        """With x and y swapped."""
        return Tile(self.top, self.left, self.height, self.width)


def _in_rows(aspects: Sequence[float], width: float, height: float) -> Iterator[list[Tile]]:
    """Every way to break the pictures into rows, each stretched to fill the rectangle."""
    for breaks in range(len(aspects)):
        for starts in combinations(range(1, len(aspects)), breaks):
            rows = [aspects[start:end] for start, end in pairwise((0, *starts, len(aspects)))]
            shares = [1 / sum(row) for row in rows]
            tiles = []
            for number, row in enumerate(rows):
                top = height * sum(shares[:number]) / sum(shares)
                for place, aspect in enumerate(row):
                    left = width * sum(row[:place]) / sum(row)
                    tiles.append(Tile(left, top, width * aspect / sum(row), height * shares[number] / sum(shares)))
            yield tiles


def _picture_side(tile: Tile, aspect: float, title_px: float) -> float:
    """The square root of the area of the largest picture that fits under its title."""
    return math.sqrt(aspect) * max(min(tile.width / aspect, tile.height - title_px), 0)


def tiles_for(aspects: Sequence[float | None], width: float, height: float, title_px: float) -> list[Tile]:
    """A tile for each picture, in rows or in columns. An aspect is width over height, or None if any will do.

    The product of the pictures' sizes is made greatest, so that none becomes tiny. The first picture counts twice.
    """
    options = []
    for chosen in product(*(FREE_ASPECTS if aspect is None else (aspect,) for aspect in aspects)):
        in_columns = _in_rows([1 / aspect for aspect in chosen], height, width)
        for tiles in (*_in_rows(chosen, width, height), *([tile.transposed() for tile in each] for each in in_columns)):
            sides = [_picture_side(tile, aspect, title_px) for tile, aspect in zip(tiles, chosen, strict=True)]
            options.append((sides[0] * math.prod(sides), tiles))
    return max(options, key=lambda option: option[0])[1]
