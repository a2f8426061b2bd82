"""The published recipe as a baseline: real photos only, each shrunk whole to 640 px, Ultralytics' own trainer.

The paper fine-tunes YOLO11x from COCO weights. This uses HoloMine's network and ImageNet backbone,
so that the recipe is the only difference.

    python benchmarks/published_recipe.py DATA/pfm1 2019-11-05 --work .build/published
"""

import argparse
import json
import os
import shutil
from pathlib import Path

import matplotlib
import numpy as np

from holomine_engine.detection.boxes import best_of_each_object
from holomine_engine.detection.card import Card
from holomine_engine.detection.datasets import Sample, read_dataset
from holomine_engine.detection.evaluation.matching import LOWEST_SCORE, Outcome, judge, run_on, truth_of
from holomine_engine.detection.evaluation.metrics import Tally
from holomine_engine.detection.labels import yolo_text
from holomine_engine.detection.model import Detector
from holomine_engine.files import images
from holomine_engine.files.disk import write_whole
from holomine_engine.photos.sensor import PHOTOS
from holomine_engine.work.progress import Progress

CLASSES = ["PFM-1"]
EPOCHS = 30


def train(samples: list[Sample], work: Path) -> None:
    # Ultralytics downloads a font unless it finds one of this name.
    os.environ["YOLO_CONFIG_DIR"] = str(work)
    (work / "Ultralytics").mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), work / "Ultralytics/Arial.ttf")
    from holomine_engine.detection.training import model_file, network  # noqa: I001 (it puts Ultralytics offline)
    from ultralytics.models.yolo.detect import DetectionTrainer

    for sample in samples:
        truth = truth_of(sample, CLASSES)[0]
        write_whole(work / "images" / sample.path.name, sample.path.read_bytes())
        write_whole(work / "labels" / f"{sample.path.stem}.txt", yolo_text(truth.corners, truth.classes, *sample.size))
    write_whole(
        work / "data.yaml", json.dumps({"path": str(work), "train": "images", "val": "images", "names": CLASSES})
    )
    settings = {"model": "yolo11n.yaml", "data": str(work / "data.yaml"), "project": str(work), "imgsz": 640}
    trainer = DetectionTrainer(
        overrides={**settings, "epochs": EPOCHS, "batch": 4, "nbs": 4, "amp": False, "val": False, "plots": False}
    )
    trainer.model = network.fresh(1, True, False).scout.to(memory_format=network.torch.channels_last)
    trainer.final_eval = lambda: None  # It would only score the training images.
    trainer.train()
    write_whole(work / "model.onnx", model_file.pack(trainer.ema.ema, None, Card(CLASSES)))


def shrunk_whole(detector: Detector, outcome: Outcome, side_px: int) -> Outcome:
    """The outcome if the tile were part of a picture `side_px` wide that is shrunk to 640 px."""
    scale = 640 / side_px
    picture = images.rescale(images.read_rgb(outcome.sample.path), scale)
    found = detector.detect(picture, LOWEST_SCORE).moved(1 / scale)
    found = found[best_of_each_object(found, np.zeros(len(found), bool))]
    verdicts, best = judge(found, outcome.truth, outcome.counted, by_centre=True)
    strict = judge(found, outcome.truth, outcome.counted, by_centre=False)[0]
    return Outcome(outcome.sample, outcome.truth, outcome.counted, found, verdicts, strict, best, "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("test_date")
    parser.add_argument("--work", type=Path, required=True)
    arguments = parser.parse_args()
    work = arguments.work.absolute() / arguments.test_date
    samples = read_dataset(arguments.data, ["KSF-1", "PFM-1"], Progress()).samples
    if not (work / "model.onnx").exists():
        train([sample for sample in samples if sample.site != arguments.test_date], work)
    detector = Detector(work / "model.onnx")
    outcomes = run_on(
        PHOTOS, detector, [sample for sample in samples if sample.site == arguments.test_date], Progress()
    )
    for name, side_px in (("tile at 640 px", None), ("as part of a 4000 px photo at 640 px", 4000)):
        tally = Tally([shrunk_whole(detector, outcome, side_px or np.max(outcome.sample.size)) for outcome in outcomes])
        print(arguments.test_date, name, tally.figures(0.25), f"recall at precision 0.85: {tally.recall_at(0.85):.2f}")


if __name__ == "__main__":
    main()
