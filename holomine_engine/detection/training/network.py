"""The scout, which sweeps whole pictures, and where the first weights of scout and judge come from."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import timm
import torch
from ultralytics.nn import tasks

from ...errors import InputError
from ..card import Card
from ..model import Detector
from .judge import Judge
from .model_file import unpack

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"

# Pictures are scaled until the object is about 24 px long, so one head at stride 8 is enough, and
# the layers that YOLO spends on large objects are left out.
ARCHITECTURE: dict[str, Any] = {
    "reg_max": 1,
    "backbone": [[-1, 1, "MobileNetStages", []], [0, 1, "Index", [64, 0]], [0, 1, "Index", [96, 1]]],
    "head": [
        [2, 1, "Bottleneck", [96]],
        [-1, 1, "Conv", [64, 1]],
        [-1, 1, "nn.Upsample", [None, 2, "nearest"]],
        [[-1, 1], 1, "Concat", [1]],
        [-1, 1, "Conv", [48, 1]],
        [[-1], 1, "Detect", ["nc"]],
    ],
    "activation": "torch.nn.ReLU()",
}


class MobileNetStages(torch.nn.Module):
    """MobileNetV4 as far as stride 16. It returns its features at strides 8 and 16."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        whole = timm.create_model(BACKBONE, pretrained=pretrained)
        self.fine = torch.nn.Sequential(whole.conv_stem, whole.bn1, *whole.blocks[:2])
        self.coarse = whole.blocks[2]

    def forward(self, pictures: torch.Tensor) -> list[torch.Tensor]:
        fine = self.fine(pictures)
        return [fine, self.coarse(fine)]


tasks.MobileNetStages = MobileNetStages  # Ultralytics looks layers up by name in this module.


def build(architecture: dict[str, Any], class_count: int) -> Any:
    network = tasks.DetectionModel({**architecture, "nc": class_count}, verbose=False)
    network.end2end = False
    network.args = SimpleNamespace(box=4.0, cls=1.0, dfl=1.5, epochs=1)  # The weights of the loss's terms.
    return network


@dataclass(frozen=True)
class Start:
    """The networks as training finds them."""

    scout: Any
    judge: Judge | None
    trained: bool = False
    card: Card | None = None


def fresh(class_count: int, pretrained: bool, with_judge: bool) -> Start:
    scout = build(ARCHITECTURE, class_count)
    try:
        if pretrained:
            scout.model[0].load_state_dict(MobileNetStages(pretrained=True).state_dict())
        return Start(scout, Judge(class_count, pretrained) if with_judge else None)
    except Exception as error:  # The hub's client raises its own errors and those of its HTTP library.
        raise InputError(
            f"The ImageNet weights could not be downloaded ({error}). Start from 'shipped' instead."
        ) from None


def from_file(path: Path, classes: list[str]) -> Start:
    """Networks with the weights of a HoloMine model or an Ultralytics checkpoint."""
    card, judge = None, None
    if path.suffix.lower() == ".onnx":
        card = Detector(path).card
        if not card.architecture:
            raise InputError(f"{path.name} was not made by train-detector, so it cannot be trained. Give its .pt file.")
        architecture, known, (weights, judge_weights) = card.architecture, card.classes, unpack(path)
        if judge_weights:
            judge = Judge(len(classes))
            _load(judge, judge_weights, [judge.verdict], known, classes)
    else:
        try:
            source = tasks.load_checkpoint(path)[0]
        except (TypeError, RuntimeError, ImportError) as error:
            raise InputError(f"{path.name} cannot be loaded safely: {error}") from None
        if type(source.model[-1]).__name__ not in ("Detect", "v10Detect"):
            raise InputError(f"{path.name} is not a YOLO detection model.")
        architecture = {key: value for key, value in source.yaml.items() if key != "yaml_file"}
        known, weights = list(source.names.values()), source.state_dict()
    scout = build(architecture, len(classes))
    _load(scout, weights, [branch[-1] for branch in scout.model[-1].cv3], known, classes)
    return Start(scout, judge, True, card)


def _load(
    network: Any, weights: dict[str, torch.Tensor], class_layers: list[Any], known: list[str], classes: list[str]
) -> None:
    """Copy in every weight that fits. In the layers with a row for each class, known classes keep their rows."""
    state = network.state_dict()
    per_class = tuple(f"{name}." for name, layer in network.named_modules() if layer in class_layers)
    for name in state.keys() & weights.keys():
        if name.startswith(per_class) and state[name].shape[1:] == weights[name].shape[1:]:
            for row, kind in enumerate(classes):
                if kind in known:
                    state[name][row] = weights[name][known.index(kind)]
        elif state[name].shape == weights[name].shape:
            state[name].copy_(weights[name])
