"""The baseline: YOLOv8n trained on real sonar images alone, leaving out each year in turn.

    python benchmarks/sonar_yolo.py DATA/sonar WORK

It starts from random weights, and gets the same levelled pictures and crops as HoloMine's model.
"""

import argparse
from pathlib import Path

from holomine_engine.detection.card import Card
from holomine_engine.detection.datasets import ANY_OBJECT, as_one_class, read_dataset
from holomine_engine.detection.training import loop, model_file, network
from holomine_engine.sonar.sensor import SONAR
from holomine_engine.sonar.training import crops as sonar_crops
from holomine_engine.work.progress import Progress


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--steps", type=int, default=1200)
    arguments = parser.parse_args()
    samples = as_one_class(read_dataset(arguments.data, None, Progress()).samples, ANY_OBJECT)
    prepared = sonar_crops.make_sonar_chips(samples, [ANY_OBJECT], Progress())
    for year in sorted({sample.site for sample in samples}):
        if (out := arguments.work / f"yolo-without-{year}.onnx").exists():
            continue
        chips = [
            chip for sample, (_, own) in zip(samples, prepared, strict=True) if sample.site != year for chip in own
        ]
        network.torch.manual_seed(0)
        yolo = network.build(network.tasks.yaml_model_load("yolov8n.yaml"), 1)
        draw = sonar_crops.SonarCrops(chips, 128, 16).batch
        yolo = loop.fit(yolo, draw, arguments.steps, 2.5e-3, 0, out.with_suffix(".checkpoint"), Progress())
        out.write_bytes(model_file.pack(yolo, None, Card([ANY_OBJECT], tile_px=1024, sensor=SONAR.name)))
        print(out.name, flush=True)


if __name__ == "__main__":
    main()
