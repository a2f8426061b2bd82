"""Tuning DINOv2 to tell ordnance from look-alikes, while it keeps the general features that it came with."""

import copy
from typing import Any

import numpy as np
import timm
import torch
from torch.nn import functional

from ...detection.training.loop import half_precision
from ..describing import CROP_PX, FEATURES
from .judge import verdict_loss

BACKBONE = "vit_small_patch14_dinov2.lvd142m"
PATCH_PX = 14
BLOCKS = 8  # Of 12. The later ones tell real mines from ground no better.
# After this many blocks the outer ring of patches is dropped. It shows only ground, but is most of the work.
BLOCKS_WITH_GROUND = 4
_SIDE = CROP_PX // PATCH_PX
INNER_TOKENS = np.r_[0, 1 + np.arange(_SIDE * _SIDE).reshape(_SIDE, _SIDE)[1:-1, 1:-1].ravel()]
RATE = 8e-5
ANCHOR_WEIGHT = 0.5
# Of the change that tuning makes. With all of it, a site's look-alikes have the very features of ordnance.
KEPT_SHARE = 0.5


class Describer(torch.nn.Module):
    """The first blocks of DINOv2-small. It takes RGB crops in 0..1, (n, 3, CROP_PX, CROP_PX)."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.backbone: Any = timm.create_model(BACKBONE, pretrained=pretrained, img_size=CROP_PX)
        self.backbone.blocks = self.backbone.blocks[:BLOCKS]
        for name in ("mean", "std"):
            self.register_buffer(name, torch.tensor(self.backbone.pretrained_cfg[name])[:, None, None])
        self.register_buffer("inner", torch.from_numpy(INNER_TOKENS), persistent=False)

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        """The class token and the mean of the inner patches, (n, FEATURES)."""
        backbone = self.backbone
        tokens = backbone._pos_embed(backbone.patch_embed((crops - self.mean) / self.std))  # type: ignore[operator]
        tokens = backbone.blocks[:BLOCKS_WITH_GROUND](tokens)[:, self.inner]
        tokens = backbone.norm(backbone.blocks[BLOCKS_WITH_GROUND:](tokens))
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1)


class Tuning(torch.nn.Module):
    """A describer with a verdict to learn, and its untuned copy as an anchor."""

    def __init__(self, describer: Describer, class_count: int) -> None:
        super().__init__()
        self.describer = describer
        self.anchor = copy.deepcopy(describer).requires_grad_(False)
        self.verdict = torch.nn.Linear(FEATURES, class_count)
        torch.nn.init.zeros_(self.verdict.weight)

    def loss(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        """For a batch of `Cases`. Without the anchor, it would forget what real things look like."""
        with half_precision(batch["img"].device.type):
            features = self.describer(batch["img"]).float()
            general = self.anchor(batch["img"]).float()
        drift = functional.mse_loss(features, general) / general.var(dim=0).mean()
        return verdict_loss(self.verdict(features), batch["kinds"]) + ANCHOR_WEIGHT * drift

    def tuned(self) -> Describer:
        """The describer, with its weights taken part of the way back to the anchor's."""
        describer = copy.deepcopy(self.anchor)
        for weight, learnt in zip(describer.parameters(), self.describer.parameters(), strict=True):
            weight.lerp_(learnt.detach(), KEPT_SHARE)
        return describer
