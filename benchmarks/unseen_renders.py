"""Render each class in proportions and colours that training does not draw.

    python benchmarks/unseen_renders.py GROUND OUT [COUNT]

Training stretches a shape's height by 0.88 to 1.12 and paints it from the lists in `ordnance.py`. Here each shape is
made much flatter or taller, and narrower or broader, and its body gets a colour that is in none of those lists.
"""

import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from holomine_engine.detection.simulation import write_manifest
from holomine_engine.photos.simulation.dataset import write_renders
from holomine_engine.photos.simulation.ground import read_ground
from holomine_engine.photos.simulation.ordnance import SHIPPED_CLASSES, Ordnance
from holomine_engine.photos.simulation.solids import Solid
from holomine_engine.work.progress import Progress

SEED = 77
# Slate blue, ochre, dull red, blue-green and cream.
COLOURS = [(85, 105, 140), (190, 155, 60), (150, 60, 55), (45, 120, 125), (225, 215, 175)]


def unseen(ordnance: Ordnance) -> Ordnance:
    def shape(rng: np.random.Generator) -> Solid:
        solid = ordnance.shape(rng)
        breadth = rng.choice([0.8, 1.22])
        if solid.rolls:
            return solid.stretched(1, breadth, breadth)
        return solid.stretched(1, breadth if ordnance.name == "PFM-1" else 1, rng.choice([0.7, 1.35]))

    return replace(ordnance, shape=shape, palettes=(COLOURS, *ordnance.palettes[1:]))


def main(ground: Path, out: Path, count: int = 100) -> None:
    photos = read_ground(ground, np.random.default_rng(SEED))
    facts = write_renders(out, [unseen(each) for each in SHIPPED_CLASSES], photos, count, SEED, Progress())
    sizes = {each.name: asdict(each.size) for each in SHIPPED_CLASSES}
    write_manifest(out, sizes=sizes, ground=sorted(photo.fingerprint for photo in photos), images=facts)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
