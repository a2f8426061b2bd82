"""Image features of candidates, from a network that was tuned on ordnance and kept its general features."""

import threading
from functools import cache

import cv2
import numpy as np
import onnxruntime

from ..detection.boxes import Boxes
from ..detection.model import MODELS, open_session
from ..detection.search import BATCH
from ..files.images import cut_out

# Stored models hold weights for its features, so a release that changes it must keep this file too.
DESCRIBER = MODELS / "describer.onnx"
FEATURES = 768
CROP_PX = 84
OBJECT_PX = 56  # The box's length in the crop: it fills the inner patches.
_LOADING = threading.Lock()


def crops_to_describe(picture: np.ndarray, boxes: Boxes) -> list[np.ndarray]:
    """Each box of an RGB picture with a margin of ground, as the describer takes it."""
    crops = []
    for (x, y), length in zip(boxes.centres, boxes.sizes.max(axis=1), strict=True):
        side = max(length, 4) * CROP_PX / OBJECT_PX
        square = cut_out(picture, x, y, side, min(round(side), CROP_PX))
        crops.append(cv2.resize(square, (CROP_PX, CROP_PX), interpolation=cv2.INTER_CUBIC))
    return crops


def describe(crops: list[np.ndarray]) -> np.ndarray:
    """The features of each crop, (crops, FEATURES)."""
    parts = [np.empty((0, FEATURES), np.float32)]
    for start in range(0, len(crops), BATCH):
        with _LOADING:
            session = _session()
        parts.append(session.run(None, {"images": cv2.dnn.blobFromImages(crops[start : start + BATCH], 1 / 255)})[0])
    return np.concatenate(parts)


@cache
def _session() -> onnxruntime.InferenceSession:
    return open_session(DESCRIBER.read_bytes(), gpus=[])  # Its 8-bit arithmetic is for the CPU.
