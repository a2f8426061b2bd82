"""What a network learns from, and the loop in which it does."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from ..fusion import fused, random_gains
from ..library import Library

Judge = Callable[[np.ndarray], np.ndarray]  # From fields (scenes, rows, columns) to (scenes, objects, stances).
CHUNK = 128


@dataclass(frozen=True)
class Lesson:
    """The scans that one model may learn from, and for how long."""

    library: Library
    air: np.ndarray  # Indexes into the library, as is the next.
    soil: np.ndarray
    alpha: float  # At 1 the objects are in air.
    steps: int
    seed: int

    def start(self) -> np.random.Generator:
        """Seed torch, and return NumPy's generator."""
        torch.manual_seed(self.seed)
        return np.random.default_rng(self.seed)

    def draw(self, count: int, rng: np.random.Generator, among: np.ndarray | None = None) -> np.ndarray:
        """Scans in air, with every object as likely as any other."""
        among = self.air if among is None else among
        weights = 1 / np.bincount(self.library.item[among])[self.library.item[among]]
        return np.asarray(rng.choice(among, count, p=weights / weights.sum()))

    @property
    def known(self) -> np.ndarray:
        """Whether each object is in the lesson."""
        return np.isin(np.arange(len(self.library.items)), self.library.item[self.air])


def scenes(in_air: np.ndarray, soil: np.ndarray, alpha: float, rng: np.random.Generator) -> np.ndarray:
    """Fields (scenes, rows, columns), fused after each has been given a random gain and phase."""
    return fused(random_gains(len(in_air), rng) * in_air, random_gains(len(soil), rng) * soil, alpha)


def optimise(network: nn.Module, loss: Callable[[int], torch.Tensor], steps: int, rate: float) -> None:
    """Train with AdamW. The rate rises for a tenth of the steps, and then falls to nothing."""
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(10 * (step + 1), steps - step) / steps)
    network.train()
    for step in range(steps):
        optimiser.zero_grad()
        loss(step).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
        optimiser.step()
        schedule.step()
    network.eval()


def applied(network: Callable[[torch.Tensor], torch.Tensor], prepare: Judge, fields: np.ndarray) -> np.ndarray:
    """The network's output for each field, after `prepare` has made its input."""
    with torch.no_grad():
        parts = [network(torch.from_numpy(prepare(fields[at : at + CHUNK]))) for at in range(0, len(fields), CHUNK)]
    return torch.cat(parts).numpy()
