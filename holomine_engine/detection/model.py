"""Running an ONNX detector on one tile."""

import ast
import hashlib
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from ..errors import InputError
from ..files.images import GREY
from ..work.threads import CORES, WORKERS
from .boxes import Boxes
from .card import METADATA_KEY, Card

MODELS = Path(__file__).parents[1] / "models"
GPU_PROVIDERS = ("CUDAExecutionProvider", "DmlExecutionProvider")
JUDGE_PREFIX = "judge/"
JUDGE_INPUT = JUDGE_PREFIX + "images"
STRIDE_PX = 32
PADDING = (GREY, GREY, GREY)  # The grey that Ultralytics pads with.
# One picture a thread is faster than many threads on one picture.
THREADS = max(1, CORES // WORKERS)
cv2.setNumThreads(THREADS)


class Detector:
    """A HoloMine model, or any Ultralytics detection model exported to ONNX. Threads may share one."""

    def __init__(self, path: Path) -> None:
        content = path.read_bytes()
        self.name, self.sha256 = path.name, hashlib.sha256(content).hexdigest()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = THREADS
        options.log_severity_level = 3
        gpus = [name for name in GPU_PROVIDERS if name in onnxruntime.get_available_providers()]
        try:
            # From bytes, so that a model cannot name other files to be read.
            self._session = onnxruntime.InferenceSession(content, options, [*gpus, "CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise InputError(f"{path.name} is not a usable ONNX model: {error}") from None
        self.device = self._session.get_providers()[0].removesuffix("ExecutionProvider")

        metadata = self._session.get_modelmeta().custom_metadata_map
        self._input = self._session.get_inputs()[0]
        self.has_judge = self._session.get_inputs()[-1].name == JUDGE_INPUT
        if METADATA_KEY in metadata:
            self.card = Card.from_json(metadata[METADATA_KEY], path.name)
        elif metadata.get("task") == "detect" and self._input.shape[1:2] == [3]:
            names = ast.literal_eval(metadata["names"])
            self.card = Card(
                [str(names[key]) for key in sorted(names)], tile_px=min(ast.literal_eval(metadata["imgsz"]))
            )
        else:
            raise InputError(
                f"{path.name} is not a colour detection model from HoloMine or Ultralytics "
                f"(its task is {metadata.get('task', 'not stated')})."
            )
        self._detr = metadata.get("head") == "RTDETRDecoder" or "detr" in metadata.get("description", "").lower()
        self._rows = metadata.get("end2end") == "True" or ast.literal_eval(metadata.get("args", "{}")).get("nms")

    def _run(self, name: str, pictures: list[np.ndarray]) -> list[np.ndarray]:
        """Feed RGB pictures to one input. The file's other network, if it has two, gets a tiny blank."""
        feed: dict[str, np.ndarray] = {
            entry.name: np.zeros((1, 3, STRIDE_PX, STRIDE_PX), np.float32) for entry in self._session.get_inputs()
        }
        feed[name] = cv2.dnn.blobFromImages(pictures, 1 / 255)
        if self._input.type == "tensor(float16)":
            feed[name] = feed[name].astype(np.float16)
        return [np.asarray(output, np.float32) for output in self._session.run(None, feed)]

    def scout(self, tiles: list[np.ndarray]) -> np.ndarray:
        """The detection network's raw output."""
        return self._run(self._input.name, tiles)[0]

    def judge(self, crops: list[np.ndarray]) -> np.ndarray:
        """Each class's score for each crop."""
        return self._run(JUDGE_INPUT, crops)[1]

    def detect(self, tile: np.ndarray, min_score: float) -> Boxes:
        """Every box scoring at least `min_score` in a tile no larger than the card's. Duplicates remain."""
        batch, _, *fixed = self._input.shape
        height, width = (
            wanted if isinstance(wanted, int) else -(-size // STRIDE_PX) * STRIDE_PX
            for wanted, size in zip(fixed, tile.shape[:2], strict=True)
        )
        padded = cv2.copyMakeBorder(
            tile, 0, height - tile.shape[0], 0, width - tile.shape[1], cv2.BORDER_CONSTANT, value=PADDING
        )
        output = self.scout([padded] * (batch if isinstance(batch, int) else 1))[0]
        if self._rows or (self._detr and output.shape[1] == 6 and not (output[:, 5] % 1).any()):
            rows = output[output[:, 4] >= min_score]
            scores, classes = rows[:, 4], rows[:, 5].astype(int)
        else:
            columns = output.T if self._detr else output
            rows = columns[:, columns[4:].max(axis=0) >= min_score].T
            scores, classes = rows[:, 4:].max(axis=1), rows[:, 4:].argmax(axis=1)
        corners = rows[:, :4] * ((width, height, width, height) if self._detr else 1)
        if not self._rows:
            corners = np.c_[corners[:, :2] - corners[:, 2:] / 2, corners[:, :2] + corners[:, 2:] / 2]
        return Boxes(corners.astype(float), scores.astype(float), classes).clipped(*tile.shape[1::-1])
