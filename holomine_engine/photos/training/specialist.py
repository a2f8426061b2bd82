"""Making a specialist from a one-class model: its scout alone, in 8 bits.

python -m holomine_engine.photos.training.specialist MODEL.onnx RENDERS OUT.onnx
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...detection.datasets import read_dataset
from ...detection.model import Detector
from ...detection.training import model_file, network
from ...detection.training.run import EIGHT_BIT_EXAMPLES
from ...files import images
from ...work.progress import Progress
from .recipe import PhotoRecipe


def build(model: Path, renders: Path) -> bytes:
    """The file's bytes. The data set `renders` shows what values each layer meets."""
    card = Detector(model).card
    samples = read_dataset(renders, None, Progress()).samples[:EIGHT_BIT_EXAMPLES]
    examples = np.stack([images.rescale(images.read_rgb(sample.path), 0.7)[:160, :160] for sample in samples])
    scout = network.from_file(PhotoRecipe(), model, card.classes).scout
    return model_file.pack(scout, None, replace(card, training=[], held_out={}), examples)


if __name__ == "__main__":
    Path(sys.argv[3]).write_bytes(build(Path(sys.argv[1]), Path(sys.argv[2])))
