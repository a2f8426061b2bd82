"""The peer in speed.py: SAHI with Ultralytics. It prints its boxes, and the time of its loop alone.

python benchmarks/sahi_peer.py PHOTOS yolo11n|scout SCALE stock|tuned
"""

import json
import sys
import time
from pathlib import Path

from holomine_engine.detection.training import network  # It puts Ultralytics offline, so it comes first.
from holomine_engine.photos.sensor import PHOTOS
from holomine_engine.work.threads import CORES

# isort: split
import torch
from PIL import Image
from sahi import AutoDetectionModel
from sahi.predict import get_sliced_prediction
from ultralytics import YOLO


def main(folder: Path, weights: str, scale: float, tuned: bool) -> None:
    # YOLO11n is untrained. That takes as long to run, and spares SAHI the merging of boxes.
    model, threshold = YOLO("yolo11n.yaml"), 0.25
    if weights == "scout":
        start = network.from_file(PHOTOS.recipe(), PHOTOS.shipped, ["PFM-1"])
        model.model, threshold = start.scout.eval(), start.card.threshold
        model.model.args = {}
    peer = AutoDetectionModel.from_pretrained("ultralytics", model=model, confidence_threshold=threshold, device="cpu")
    get_sliced_prediction(Image.new("RGB", (640, 640)), peer, slice_height=640, slice_width=640, verbose=0)
    if tuned:
        torch.set_num_threads(CORES)  # Ultralytics leaves one core idle.

    sightings, started = [], time.perf_counter()
    for path in sorted(folder.iterdir()):
        picture = Image.open(path).convert("RGB")
        if scale < 1:
            picture = picture.resize([round(side * scale) for side in picture.size], Image.Resampling.BILINEAR)
        # SAHI's usual slices and overlap. Its extra pass over the whole photo finds no mine.
        result = get_sliced_prediction(
            picture, peer, slice_height=640, slice_width=640, perform_standard_pred=not tuned, verbose=0
        )
        for found in result.object_prediction_list:
            x, y, width, height = (float(value) / scale for value in found.bbox.to_xywh())
            sightings.append({"source": path.name, "x_px": x + width / 2, "y_px": y + height / 2})
    print(json.dumps({"seconds": time.perf_counter() - started, "sightings": sightings}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]), sys.argv[4] == "tuned")
