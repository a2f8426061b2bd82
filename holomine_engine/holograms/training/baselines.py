"""What HoloMine's model is measured against: the paper's networks on amplitude alone, and looking the soil up."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from timm import create_model
from timm.models.resnet import BasicBlock, ResNet
from timm.models.vision_transformer import VisionTransformer
from torch import nn
from torch.nn import functional

from ..focusing import focus, relative, wavenumber, without_background
from ..library import STANCES
from ..record import SPACING_M
from .lessons import Judge, Lesson, applied, optimise, scenes
from .soil import resampling
from .unet import UNet

BATCH = 32
PLANE_PX = 32
VOLUME_PX = 16
SLICES_M = np.linspace(0.02, 0.16, 8)
SLAB = 4  # Slices in one of the 3D transformer's patches.


def _square(fields: np.ndarray, side: int) -> tuple[np.ndarray, float]:
    """Shrunk alike both ways until the longer side fits, and the spacing that results."""
    scale = min(1.0, side / max(fields.shape[1:]))
    down, along = (resampling(pixels, round(pixels * scale)) for pixels in fields.shape[1:])
    return down @ fields @ along.T, SPACING_M / scale


def _padded(values: np.ndarray, side: int) -> np.ndarray:
    margins = [(0, 0)] * (values.ndim - 2) + [(0, side - pixels) for pixels in values.shape[-2:]]
    return np.pad(values, margins)[:, None].astype(np.float32)


def plane(fields: np.ndarray, k: float) -> np.ndarray:
    """The fields' amplitude, as (scenes, 1, rows, columns). It needs no `k`."""
    amplitude = abs(fields)
    return _padded(40 * _square(amplitude / amplitude.mean(axis=(1, 2), keepdims=True) - 1, PLANE_PX)[0], PLANE_PX)


def volume(fields: np.ndarray, k: float) -> np.ndarray:
    """The fields' focused amplitude, as (scenes, 1, depths, rows, columns)."""
    echoes, spacing_m = _square(relative(fields), VOLUME_PX)
    return _padded(40 * abs(focus(echoes, k, SLICES_M, spacing_m)) - 1, VOLUME_PX)


class _Slabs(nn.Module):
    """Lays a volume's slabs side by side, so that a transformer's patches are boxes within it."""

    def forward(self, volumes: torch.Tensor) -> torch.Tensor:
        return torch.cat(volumes[:, 0].split(SLAB, 1), 3)


def _unet(dimensions: int, classes: int) -> nn.Module:
    pool = nn.AdaptiveAvgPool2d(4) if dimensions == 2 else nn.AdaptiveAvgPool3d((1, 4, 4))
    return nn.Sequential(UNet(dimensions, 1, 8, 8), pool, nn.Flatten(), nn.Linear(128, classes))


def _vit(size: tuple[int, int], patch: int, inputs: int, classes: int) -> nn.Module:
    return VisionTransformer(size, patch, inputs, classes, embed_dim=48, depth=3, num_heads=3, mlp_ratio=2)


NETWORKS: dict[str, tuple[Callable[[int], nn.Module], Callable[..., np.ndarray]]] = {
    "U-Net": (partial(_unet, 2), plane),
    "ResNet": (lambda classes: ResNet(BasicBlock, (1, 1, 1, 1), classes, 1, channels=(16, 32, 48, 64)), plane),
    "EfficientNet": (lambda classes: create_model("test_efficientnet", in_chans=1, num_classes=classes), plane),
    "ViT": (partial(_vit, (PLANE_PX, PLANE_PX), 8, 1), plane),
    "U-Net 3D": (partial(_unet, 3), volume),
    "ViT 3D": (lambda classes: nn.Sequential(_Slabs(), _vit((VOLUME_PX, 2 * VOLUME_PX), 4, SLAB, classes)), volume),
}


def learn_baseline(name: str, lesson: Lesson) -> Judge:
    """One network names the object, and the other two tasks sum its chances, as they do for HoloMine's model."""
    rng = lesson.start()
    library = lesson.library
    build, view = NETWORKS[name]
    network = build(len(library.items))
    prepare = partial(view, k=wavenumber(library.frequency_ghz, 1))
    layout = torch.channels_last if view is plane else torch.channels_last_3d

    def loss(step: int) -> torch.Tensor:
        scans = lesson.draw(BATCH, rng)
        fields = scenes(library.air[scans], library.soil[rng.choice(lesson.soil, BATCH)], lesson.alpha, rng)
        logits = network(torch.from_numpy(prepare(fields)).to(memory_format=layout))
        return functional.cross_entropy(logits, torch.from_numpy(library.item[scans]))

    optimise(network, loss, lesson.steps, 1e-3 if "ViT" in name else 4e-3)
    return lambda fields: np.repeat(applied(network, prepare, fields)[..., None], STANCES, axis=2)


def learn_look_up(lesson: Lesson) -> Judge:
    """Finds the soil among those of training, subtracts it, and names the nearest scan in air."""
    library = lesson.library

    def units(fields: np.ndarray) -> np.ndarray:
        rows = without_background(fields).reshape(len(fields), -1)
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))

    soils = units(library.soil[lesson.soil])
    objects = units(library.air[lesson.air])
    overlaps = soils @ objects.conj().T
    members = library.item[lesson.air] == np.arange(len(library.items))[:, None]

    def judge(fields: np.ndarray) -> np.ndarray:
        scans = units(fields)
        on_soils = scans @ soils.conj().T
        nearest = abs(on_soils).argmax(axis=1)
        share = on_soils[np.arange(len(scans)), nearest, None]
        overlap = overlaps[nearest]
        explained = abs(scans @ objects.conj().T - share * overlap) ** 2 / (1 - abs(overlap) ** 2)
        likeness = explained / np.maximum(1 - abs(share) ** 2, 1e-9)
        return np.repeat(100 * (likeness[:, None] * members).max(axis=2)[..., None], STANCES, axis=2)

    return judge
