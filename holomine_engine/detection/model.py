"""Running an ONNX detector on one tile."""

import ast
import hashlib
import threading
from contextlib import nullcontext
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from ..errors import InputError
from ..files.images import GREY
from ..language import tr
from ..work.threads import CORES, WORKERS
from .boxes import Boxes
from .card import METADATA_KEY, Card

MODELS = Path(__file__).parents[1] / "models"
DIRECT_ML = "DmlExecutionProvider"
GPU_PROVIDERS = ("CUDAExecutionProvider", DIRECT_ML)
JUDGE_PREFIX = "judge/"
JUDGE_INPUT = JUDGE_PREFIX + "images"
STRIDE_PX = 32
PADDING = (GREY, GREY, GREY)  # The grey that Ultralytics pads with.
BYTES = "tensor(uint8)"  # An input of this type takes pictures as (n, rows, columns, 3).
BLANK = np.zeros((STRIDE_PX, STRIDE_PX, 3), np.uint8)
ROW_WIDTH = 6  # Of an output that lists boxes: four corners, the score and the class.
EXPORTED_THRESHOLD = 0.25  # What Ultralytics builds into an export with nms=True, unless told otherwise.
# One picture a thread is faster than many threads on one picture.
THREADS = max(1, CORES // WORKERS)
cv2.setNumThreads(THREADS)


def open_session(content: bytes, gpus: list[str]) -> onnxruntime.InferenceSession:
    """A session for a model's bytes, on the first of these GPU providers that works, or else on the CPU."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.log_severity_level = 3
    options.enable_mem_pattern = DIRECT_ML not in gpus  # DirectML does not support it.
    # From bytes, so that a model cannot name other files to be read.
    return onnxruntime.InferenceSession(content, options, [*gpus, "CPUExecutionProvider"])


class Detector:
    """A HoloMine model, or any Ultralytics detection model exported to ONNX. Threads may share one."""

    def __init__(self, path: Path) -> None:
        content = path.read_bytes()
        self.name = path.name
        self.sha256 = hashlib.sha256(content).hexdigest()
        gpus = [name for name in GPU_PROVIDERS if name in onnxruntime.get_available_providers()]
        try:
            self._session = open_session(content, gpus)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise InputError(tr("{file} is not a usable ONNX model: {error}", file=path.name, error=error)) from None
        providers = self._session.get_providers()
        self.device = providers[0].removesuffix("ExecutionProvider")
        # A DirectML session crashes if two threads run it at once.
        self._turn = threading.Lock() if DIRECT_ML in providers else nullcontext()

        metadata = self._session.get_modelmeta().custom_metadata_map
        self._input = self._session.get_inputs()[0]
        self.has_judge = self._session.get_inputs()[-1].name == JUDGE_INPUT
        self.card = self._card(metadata)
        self._detr = metadata.get("head") == "RTDETRDecoder" or "detr" in metadata.get("description", "").lower()
        exported_with = ast.literal_eval(metadata.get("args", "{}"))
        # The score below which the file itself drops boxes.
        self.built_in_threshold = (
            float(exported_with.get("conf") or EXPORTED_THRESHOLD) if exported_with.get("nms") else 0
        )

    def _card(self, metadata: dict[str, str]) -> Card:
        if METADATA_KEY in metadata:
            return Card.from_json(metadata[METADATA_KEY], self.name)
        if metadata.get("task") == "detect" and self._input.shape[1:2] == [3]:
            names = ast.literal_eval(metadata["names"])
            return Card([str(names[key]) for key in sorted(names)], tile_px=min(ast.literal_eval(metadata["imgsz"])))
        raise InputError(
            tr(
                "{name} is not a colour detection model from HoloMine or Ultralytics (its task is {task}).",
                name=self.name,
                task=metadata.get("task", tr("not stated")),
            )
        )

    def threshold_warning(self, min_score: float) -> str | None:
        """What to tell a user who asks for lower scores than the file gives."""
        if min_score >= self.built_in_threshold:
            return None
        return tr(
            "{name} was exported with nms=True, so it drops boxes below a built-in threshold ({built_in_threshold:g}, "
            "unless it was exported with another conf). A minimum score of {min_score:g} cannot bring them back. "
            "Export it without nms.",
            name=self.name,
            built_in_threshold=self.built_in_threshold,
            min_score=min_score,
        )

    def _run(self, name: str, pictures: list[np.ndarray]) -> list[np.ndarray]:
        """Feed RGB pictures to one input. The file's other network, if it has two, gets a tiny blank."""
        feed = {
            entry.name: _as_input(pictures if entry.name == name else [BLANK], entry.type)
            for entry in self._session.get_inputs()
        }
        with self._turn:
            outputs = self._session.run(None, feed)
        return [np.asarray(output, np.float32) for output in outputs]

    def scout(self, tiles: list[np.ndarray]) -> np.ndarray:
        """The detection network's raw output. For a HoloMine model it is (tiles, 4 + classes, places)."""
        return self._run(self._input.name, tiles)[0]

    def judge(self, crops: list[np.ndarray]) -> np.ndarray:
        """Each class's score for each crop, (crops, classes)."""
        return self._run(JUDGE_INPUT, crops)[1]

    def detect(self, tile: np.ndarray, min_score: float) -> Boxes:
        """Every box scoring at least `min_score` in a tile no larger than the card's. Duplicates remain."""
        batch, *sides = self._input.shape
        fixed = sides[:2] if self._input.type == BYTES else sides[1:]
        height, width = (
            wanted if isinstance(wanted, int) else -(-size // STRIDE_PX) * STRIDE_PX
            for wanted, size in zip(fixed, tile.shape[:2], strict=True)
        )
        padded = cv2.copyMakeBorder(
            tile, 0, height - tile.shape[0], 0, width - tile.shape[1], cv2.BORDER_CONSTANT, value=PADDING
        )
        output = self.scout([padded] * (batch if isinstance(batch, int) else 1))[0]
        listed = _lists_boxes(output)
        if listed:
            rows = output[output[:, 4] >= min_score]
            scores = rows[:, 4]
            classes = rows[:, 5].astype(int)
        else:
            columns = output.T if self._detr else output
            rows = columns[:, columns[4:].max(axis=0) >= min_score].T
            scores = rows[:, 4:].max(axis=1)
            classes = rows[:, 4:].argmax(axis=1)
        corners = rows[:, :4] * ((width, height, width, height) if self._detr else 1)
        if self._detr or not listed:
            corners = np.c_[corners[:, :2] - corners[:, 2:] / 2, corners[:, :2] + corners[:, 2:] / 2]
        return Boxes(corners.astype(float), scores.astype(float), classes).clipped(*tile.shape[1::-1])


def _as_input(pictures: list[np.ndarray], element_type: str) -> np.ndarray:
    """RGB pictures as they are for a network in 8 bits, and otherwise as Ultralytics' (n, 3, rows, columns) in 0..1."""
    if element_type == BYTES:
        return np.stack(pictures)
    blob = cv2.dnn.blobFromImages(pictures, 1 / 255)
    return blob.astype(np.float16) if element_type == "tensor(float16)" else blob


def _lists_boxes(output: np.ndarray) -> bool:
    """Whether the output has a row for each box, ending in its class. Older exports do not say so themselves."""
    return output.shape[1] == ROW_WIDTH and not (output[:, -1] % 1).any()
