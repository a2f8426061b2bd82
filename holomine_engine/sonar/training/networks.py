"""The two networks for sonar. Both are parts of a ResNet18 for grey pictures."""

from typing import Any

import timm
import torch

from ...detection.training.loop import half_precision
from ...detection.training.network import register_layer

RESNET = "resnet18.a1_in1k"
FEATURES = 64

# One head is enough: large objects are found in shrunk copies of the picture.
ARCHITECTURE: dict[str, Any] = {
    "reg_max": 1,
    "backbone": [[-1, 1, "HalvedResNetStages", []], [0, 1, "Index", [32, 0]]],
    "head": [[[-1], 1, "Detect", ["nc"]]],
    "activation": "torch.nn.ReLU()",
}


def _stages(pretrained: bool) -> tuple[torch.nn.Module, torch.nn.Module]:
    """ResNet18 as far as stride 8, less its second block; and its next stage."""
    whole: Any = timm.create_model(RESNET, pretrained=pretrained, in_chans=1)
    # Pooling comes before the norm, which then has a quarter of the pixels to work on.
    fine = torch.nn.Sequential(whole.conv1, whole.maxpool, whole.bn1, whole.act1, whole.layer1[0], whole.layer2)
    return fine, whole.layer3


def _rooted(grey: torch.Tensor) -> torch.Tensor:
    """The root gives shadows as much contrast as echoes."""
    return (5 * grey.sqrt() - 2.8).contiguous(memory_format=torch.channels_last)


def _mixing(inputs: int, outputs: int) -> torch.nn.Sequential:
    convolution = torch.nn.Conv2d(inputs, outputs, 1, bias=False)
    return torch.nn.Sequential(convolution, torch.nn.BatchNorm2d(outputs), torch.nn.ReLU())


@register_layer
class HalvedResNetStages(torch.nn.Module):
    """The scout's backbone. It works at half resolution, and returns features at stride 8 of the full picture."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.fine = _stages(pretrained)[0]
        self.spread = torch.nn.Sequential(_mixing(128, 128), torch.nn.PixelShuffle(2))

    def forward(self, pictures: torch.Tensor) -> list[torch.Tensor]:
        halved = torch.nn.functional.avg_pool2d(pictures[:, :1], 2)
        with half_precision(pictures.device.type, self.training):
            return [self.spread(self.fine(_rooted(halved))).float()]


@register_layer
class ResNetStages(torch.nn.Module):
    """The backbone that model files of format 2 name. It returns features at stride 8."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.fine, deeper = _stages(pretrained)
        self.coarse = torch.nn.Sequential(deeper, _mixing(256, 96), torch.nn.Upsample(scale_factor=2))
        self.both = _mixing(128 + 96, 64)

    def forward(self, pictures: torch.Tensor) -> list[torch.Tensor]:
        with half_precision(pictures.device.type, self.training):
            fine = self.fine(_rooted(pictures[:, :1]))
            return [self.both(torch.cat([fine, self.coarse(fine)], 1)).float()]


class Judge(torch.nn.Module):
    """Scores the object in the middle of a view, in which range grows to the right: see `sonar.views`."""

    def __init__(self, class_count: int, pretrained: bool = False) -> None:
        super().__init__()
        self.fine, self.coarse = _stages(pretrained)
        self.summary = _mixing(256, 32)
        self.describe = torch.nn.Sequential(torch.nn.Linear(4 * 32 + 3, FEATURES), torch.nn.ReLU())
        self.verdict = torch.nn.Linear(FEATURES, class_count)

    def features(self, views: torch.Tensor) -> torch.Tensor:
        """(views, FEATURES), from views (views, 3, rows, columns) with values from 0 to 1."""
        cells = self.summary(self.coarse(self.fine(_rooted(views[:, :1]))))
        middle = cells[:, :, 1:3]
        # The near side, the middle and the far side stay apart, as the order of echo and shadow matters.
        parts = [middle[..., :2], middle[..., 1:4], middle[..., -2:], cells]
        steepness = views[:, 1:2, 0, 0]
        geometry = [steepness, steepness.sign(), views[:, 2:3, 0, 0]]
        return self.describe(torch.cat([*(part.mean(dim=(2, 3)) for part in parts), *geometry], 1))

    def forward(self, views: torch.Tensor) -> torch.Tensor:
        """For each view, each class's score and then the features."""
        features = self.features(views)
        return torch.cat([self.verdict(features).sigmoid(), features], 1)

    def loss(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        with half_precision(batch["img"].device.type):
            logits = self.verdict(self.features(batch["img"]))
        logits = logits.float()
        losses = torch.nn.functional.binary_cross_entropy_with_logits(logits, batch["truth"], reduction="none")
        # What has no label where labels are incomplete counts as seabed only as far as it looks like seabed.
        doubt = batch["unknown"][:, None] * logits.detach().sigmoid() ** 2
        return (losses * (1 - doubt)).mean()
