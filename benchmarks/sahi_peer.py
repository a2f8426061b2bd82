"""The peer in speed.py: SAHI with YOLO11n, tuned. It prints the seconds a photo of its loop alone.

python benchmarks/sahi_peer.py PHOTOS COUNT
"""

import sys
import time
from pathlib import Path

import holomine_engine.detection.training  # noqa: F401 (it puts Ultralytics offline, so it comes first)
from holomine_engine.work.threads import CORES

# isort: split
import torch
from PIL import Image
from sahi import AutoDetectionModel
from sahi.predict import get_sliced_prediction
from ultralytics import YOLO


def main(folder: Path, count: int) -> None:
    # YOLO11n is untrained. That takes as long to run, and spares SAHI the merging of boxes.
    model = YOLO("yolo11n.yaml")
    peer = AutoDetectionModel.from_pretrained("ultralytics", model=model, confidence_threshold=0.25, device="cpu")
    get_sliced_prediction(Image.new("RGB", (640, 640)), peer, slice_height=640, slice_width=640, verbose=0)
    torch.set_num_threads(CORES)  # Ultralytics leaves one core idle.

    started = time.perf_counter()
    for path in sorted(folder.iterdir())[:count]:
        picture = Image.open(path).convert("RGB")
        # SAHI's usual slices and overlap. Its extra pass over the whole photo finds no mine.
        get_sliced_prediction(picture, peer, slice_height=640, slice_width=640, perform_standard_pred=False, verbose=0)
    print((time.perf_counter() - started) / count)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
