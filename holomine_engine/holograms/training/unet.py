"""A small U-Net in two or three dimensions. timm has none."""

import torch
from torch import nn
from torch.nn import functional


class UNet(nn.Module):
    """Every side of its input must divide by 4."""

    def __init__(self, dimensions: int, inputs: int, outputs: int, width: int) -> None:
        super().__init__()
        convolution = nn.Conv2d if dimensions == 2 else nn.Conv3d
        norm = nn.BatchNorm2d if dimensions == 2 else nn.BatchNorm3d

        def block(before: int, after: int, stride: int = 1) -> nn.Module:
            return nn.Sequential(convolution(before, after, 3, stride, 1, bias=False), norm(after), nn.ReLU())

        self.down = nn.ModuleList([block(inputs, width), block(width, 2 * width, 2), block(2 * width, 4 * width, 2)])
        self.bottom = block(4 * width, 4 * width)
        self.up = nn.ModuleList([block(6 * width, 2 * width), block(3 * width, width)])
        self.last = convolution(width, outputs, 1)

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        """From (batch, inputs, ...) to (batch, outputs, ...), with the same sides."""
        skipped = []
        for block in self.down:
            skipped.append(planes := block(planes))
        planes = self.bottom(skipped.pop())
        for block in self.up:
            planes = block(torch.cat([functional.interpolate(planes, scale_factor=2.0), skipped.pop()], 1))
        return torch.as_tensor(self.last(planes))
