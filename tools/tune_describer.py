"""Tune DINOv2-small into the describer, and write it in 8 bits. tools/rebuild_model.sh runs this.

    python tools/tune_describer.py REAL RENDERS SCOUT.onnx STEPS OUT.onnx

REAL and RENDERS are data sets, and SCOUT.onnx is a photo model whose mistakes are learnt from.
"""

import sys
from pathlib import Path

import numpy as np

from holomine_engine.detection.datasets import read_dataset
from holomine_engine.detection.model import Detector
from holomine_engine.detection.training.loop import fit
from holomine_engine.photos.describing import CROP_PX
from holomine_engine.photos.simulation.ordnance import SHIPPED_CLASSES
from holomine_engine.photos.training.cases import Cases, find_cases
from holomine_engine.photos.training.chips import make_chips
from holomine_engine.photos.training.describer import as_onnx
from holomine_engine.photos.training.tuning import RATE, Describer, Tuning
from holomine_engine.work.progress import Progress

BATCH = 512
SEED = 1


def main(real: Path, renders: Path, scout: Path, steps: int, out: Path) -> None:
    progress = Progress(lambda event: print(event["text"], end="\r"))
    classes = [ordnance.name for ordnance in SHIPPED_CLASSES]
    samples = read_dataset(real, ["KSF-1", "PFM-1"], progress).samples + read_dataset(renders, None, progress).samples
    chips = [chip for _, made in make_chips(samples, classes, progress) for chip in made]
    cases = Cases(chips, find_cases(Detector(scout), chips, progress), BATCH)

    tuning = Tuning(Describer(pretrained=True), len(classes))
    checkpoint = out.with_suffix(".checkpoint")
    trained = fit(tuning, lambda rng: cases.batch(rng, CROP_PX), steps, RATE, SEED, checkpoint, progress)
    examples = cases.batch(np.random.default_rng(SEED), CROP_PX)["img"]
    out.write_bytes(as_onnx(trained.tuned(), examples))
    checkpoint.unlink()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), int(sys.argv[4]), Path(sys.argv[5]))
