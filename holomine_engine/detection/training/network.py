"""The scout, which sweeps whole pictures, and where the first weights of scout and judge come from."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import timm
import torch
from ultralytics.nn import tasks

from ...errors import InputError
from ..card import PHOTOS, SONAR, Card
from ..model import Detector
from .judge import BACKBONE as RESNET
from .judge import Judge
from .loop import half_precision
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
# For sonar too, one head is enough: large objects are found in shrunk copies of the picture.
SONAR_ARCHITECTURE: dict[str, Any] = {
    "reg_max": 1,
    "backbone": [[-1, 1, "ResNetStages", []], [0, 1, "Index", [64, 0]]],
    "head": [[[-1], 1, "Detect", ["nc"]]],
    "activation": "torch.nn.ReLU()",
}


class ResNetStages(torch.nn.Module):
    """ResNet18 for grey pictures, less its last stage and its second block. It returns features at stride 8."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        whole: Any = timm.create_model(RESNET, pretrained=pretrained, in_chans=1)
        # Pooling comes before the norm, which then has a quarter of the pixels to work on.
        self.fine = torch.nn.Sequential(
            whole.conv1, whole.maxpool, whole.bn1, whole.act1, whole.layer1[0], whole.layer2
        )
        self.coarse = torch.nn.Sequential(whole.layer3, _mixing(256, 96), torch.nn.Upsample(scale_factor=2))
        self.both = _mixing(128 + 96, 64)

    def forward(self, pictures: torch.Tensor) -> list[torch.Tensor]:
        # The root gives shadows as much contrast as echoes.
        grey = (5 * pictures[:, :1].sqrt() - 2.8).contiguous(memory_format=torch.channels_last)
        with half_precision(pictures.device.type, self.training):
            fine = self.fine(grey)
            return [self.both(torch.cat([fine, self.coarse(fine)], 1)).float()]


def _mixing(inputs: int, outputs: int) -> torch.nn.Module:
    layers = torch.nn.Conv2d(inputs, outputs, 1, bias=False), torch.nn.BatchNorm2d(outputs), torch.nn.ReLU()
    return torch.nn.Sequential(*layers)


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


# Ultralytics looks layers up by name in this module.
tasks.MobileNetStages, tasks.ResNetStages = MobileNetStages, ResNetStages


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


def fresh(class_count: int, pretrained: bool, with_judge: bool, sensor: str = PHOTOS) -> Start:
    scout = build(SONAR_ARCHITECTURE if sensor == SONAR else ARCHITECTURE, class_count)
    try:
        if pretrained:
            scout.model[0].load_state_dict(type(scout.model[0])(pretrained=True).state_dict())
        return Start(scout, Judge(class_count, pretrained) if with_judge else None)
    except Exception as error:  # The hub's client raises its own errors and those of its HTTP library.
        raise InputError(
            f"The ImageNet weights could not be downloaded ({error}). Start from 'shipped' instead."
        ) from None


def from_file(path: Path, classes: list[str]) -> Start:
    """Networks with the weights of a HoloMine model or an Ultralytics checkpoint."""
    card, judge = None, None
    if path.suffix.lower() == ".onnx":
        card = Detector(path, None).card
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
