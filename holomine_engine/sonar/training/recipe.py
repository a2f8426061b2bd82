"""The scout for sonar, and how it is fed."""

from typing import Any

import timm
import torch

from ...detection.card import Card
from ...detection.datasets import Sample
from ...detection.training.crops import Chip, Crops
from ...detection.training.loop import half_precision
from ...detection.training.network import register_layer
from ...detection.training.recipe import Recipe
from ...work.progress import Progress
from .crops import SonarCrops, make_sonar_chips

RESNET = "resnet18.a1_in1k"

# One head is enough: large objects are found in shrunk copies of the picture.
ARCHITECTURE: dict[str, Any] = {
    "reg_max": 1,
    "backbone": [[-1, 1, "ResNetStages", []], [0, 1, "Index", [64, 0]]],
    "head": [[[-1], 1, "Detect", ["nc"]]],
    "activation": "torch.nn.ReLU()",
}


@register_layer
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


class SonarRecipe(Recipe):
    """The scale is fixed, and objects are of any size."""

    architecture = ARCHITECTURE
    object_px = None
    crop_px = 128
    batch = 24
    tile_px = 1024
    has_judge = False

    def chips(self, samples: list[Sample], classes: list[str], progress: Progress) -> list[tuple[str, list[Chip]]]:
        return make_sonar_chips(samples, classes, progress)

    def crops(self, chips: list[Chip], crop_px: int, batch: int) -> Crops:
        return SonarCrops(chips, crop_px, batch)

    def first_threshold(self, parent: Card | None) -> float:
        return (parent or Card).threshold

    def rehearses(self, chips: list[Chip]) -> bool:
        return any(chip.simulated for chip in chips)
