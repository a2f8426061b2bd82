"""HoloMine's own model: a bank of matched filters in whitened soil, steered by a small network.

Each object, at each depth and tilt, has a complex template. Its likelihood is averaged over the echo's unknown
phase and strength. The network only says where the soil can be trusted, and what more of it can be predicted.
"""

from functools import partial

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ..fusion import fused, random_gains
from ..library import STANCES
from ..model import channels
from .lessons import Judge, Lesson, applied, optimise, scenes
from .soil import FEATURES, Soil, varied

WIDTH = 16
PHASES = 8
# Of the echo, as a multiple of what alpha implies. A template never matches wholly, so the first is below 1.
STRENGTHS = (0.78, 2.5)
TEMPER = 0.8
PAIRS = 24  # Of scenes, in a batch.
STRONG = 3  # A batch also has this many scenes with a stronger echo, and as many in air.
STRONG_WEIGHT = 0.05
ABSENT = -1e4


class Matcher(nn.Module):
    """The templates of a lesson's objects, its model of soil, and the steering network."""

    templates: torch.Tensor
    absent: torch.Tensor
    mixing: torch.Tensor
    priors: torch.Tensor

    def __init__(self, lesson: Lesson) -> None:
        super().__init__()
        library = lesson.library
        self.soil = Soil(library.soil[lesson.soil])
        self.first = nn.Conv2d(FEATURES, WIDTH, 3, padding=1)
        self.middle = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 3, padding=gap, dilation=gap) for gap in (2, 1))
        self.last = nn.Conv2d(WIDTH, 4, 1)
        for tensor in self.last.parameters():
            nn.init.zeros_(tensor)  # Untrained, it is a plain whitened matched filter.

        direct = abs(library.air[lesson.air]).mean() / abs(library.soil[lesson.soil]).mean()
        buried = []
        if lesson.alpha < 1:
            buried = [times * direct * lesson.alpha / (1 - lesson.alpha) for times in STRENGTHS]
        echoes = np.r_[np.outer(buried, np.exp(2j * np.pi * np.arange(PHASES) / PHASES)).ravel(), 1]
        # A Gaussian log-likelihood is quadratic in the echo's real and imaginary parts. These are its five terms.
        terms = [echoes.real, echoes.imag, -(echoes.real**2) / 2, -(echoes.imag**2) / 2, -echoes.real * echoes.imag]
        self.register_buffer("mixing", TEMPER * torch.tensor(np.array(terms)).float())
        self.register_buffer("priors", torch.tensor([0.0] * PHASES + [-3.0] * PHASES + [-1.0])[-len(echoes) :])
        for name, table in zip(("templates", "absent"), self.templates_of(lesson, lesson.air), strict=True):
            self.register_buffer(name, table)

    def templates_of(self, lesson: Lesson, scans: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """Whitened, and again a quarter turn on; and ABSENT for objects without scans.

        A stance that was not scanned borrows from the object's others, above all from those at its depth.
        """
        library = lesson.library
        item, stance = np.divmod(np.arange(len(library.items) * STANCES)[:, None], STANCES)
        own = library.item[scans] == item
        shown = library.stance[scans]
        weights = own * (1e-6 + 1e-3 * (shown // 2 == stance // 2) + (shown == stance))
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)
        echoes = torch.from_numpy(channels(library.air[scans])) - self.soil.pattern
        means = torch.tensordot(torch.tensor(weights).float(), echoes, 1)
        turned = torch.stack([-means[:, 1], means[:, 0]], 1)
        whitened = torch.stack([self.soil.whitened(each).flatten(1) for each in (means, turned)])
        return whitened, torch.tensor(ABSENT * ~own.any(axis=1)).float()

    def evidence(self, echoes: torch.Tensor, templates: torch.Tensor, absent: torch.Tensor) -> torch.Tensor:
        """Log-likelihoods (scenes, objects * stances) against the templates that `templates_of` gave."""
        features, spread = self.soil(echoes)
        hidden = self.first(features.contiguous(memory_format=torch.channels_last))
        for layer in self.middle:
            hidden = hidden + layer(hidden.relu())
        steering = self.last(hidden.relu())
        trust = steering[:, :2].clamp(-8, 8).exp() / spread**2
        seen = (trust * spread * (features[:, :2] + steering[:, 2:])).flatten(1)
        plain = templates[0]
        turned = templates[1]
        matches = seen @ torch.cat([plain, turned]).T
        powers = trust.flatten(1) @ torch.cat([plain * plain, turned * turned, plain * turned]).T
        terms = torch.cat([matches, powers], 1).view(-1, 5, len(plain)).transpose(1, 2)
        return (terms @ self.mixing + self.priors).logsumexp(2) + absent

    def forward(self, echoes: torch.Tensor) -> torch.Tensor:
        """From echoes (scenes, 2, rows, columns) to log-likelihoods (scenes, objects, stances)."""
        return self.evidence(echoes, self.templates, self.absent).view(-1, len(self.absent) // STANCES, STANCES)


def train_matcher(lesson: Lesson) -> Matcher:
    """Train the steering network to name the object and its stance."""
    rng = lesson.start()
    library = lesson.library
    matcher = Matcher(lesson)
    bare = library.soil[lesson.soil]
    alpha = lesson.alpha
    # A scan is never matched against a template that holds it, or the network would learn to trust its noise.
    rounds = []
    for heading in np.unique(library.heading[lesson.air]):
        at_heading = library.heading[lesson.air] == heading
        others = lesson.air[~at_heading]
        shown = lesson.air[at_heading & np.isin(library.item[lesson.air], library.item[others])]
        if len(shown):
            rounds.append((shown, matcher.templates_of(lesson, others)))
    weights = torch.tensor([1.0] * 2 * PAIRS + [STRONG_WEIGHT] * 2 * STRONG)
    stronger = 3 * alpha / (1 + 2 * alpha)

    def loss(step: int) -> torch.Tensor:
        shown, templates = rounds[step % len(rounds)]
        scans = lesson.draw(PAIRS, rng, shown)
        soil = varied(bare, matcher.soil, PAIRS, rng)
        in_air = random_gains(PAIRS, rng) * library.air[scans]
        # Each soil comes with the echo and with its negative, so that the soil's own part of the gradient cancels.
        fields = [fused(in_air, soil, alpha), fused(-in_air, soil, alpha)]
        fields += [scenes(in_air[:STRONG], soil[-STRONG:], stronger, rng), in_air[:STRONG]]
        truth = torch.from_numpy(library.item[scans] * STANCES + library.stance[scans])
        evidence = matcher.evidence(torch.from_numpy(channels(np.concatenate(fields))), *templates)
        losses = functional.cross_entropy(
            evidence, torch.cat([truth, truth, truth[:STRONG], truth[:STRONG]]), reduction="none"
        )
        return (weights * losses).sum() / weights.sum()

    optimise(matcher, loss, lesson.steps, 4e-3)
    return matcher


def learn_matcher(lesson: Lesson) -> Judge:
    """The trained matcher, as a function of fields."""
    return partial(applied, train_matcher(lesson), channels)
