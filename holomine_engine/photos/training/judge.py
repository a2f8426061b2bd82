"""The judge: a larger network that sees only the candidates."""

import timm
import torch
from torch.nn import functional

from ...detection.training.loop import half_precision

BACKBONE = "resnet18.a1_in1k"
DOUBT = 0.01  # The share of labels that are taken to be wrong, so that no score goes to certainty.
NAMING_WEIGHT = 0.3


class Judge(torch.nn.Module):
    """ResNet18 without its last stage. It scores each class for the object in the middle of a crop."""

    def __init__(self, class_count: int, pretrained: bool = False) -> None:
        super().__init__()
        whole = timm.create_model(BACKBONE, pretrained=pretrained)
        self.trunk = torch.nn.Sequential(*list(whole.children())[:7])
        self.verdict = torch.nn.Linear(256, class_count)

    def logits(self, crops: torch.Tensor) -> torch.Tensor:
        """Each class's log-odds against a look-alike, (n, classes), for RGB crops in 0..1, (n, 3, 64, 64)."""
        return self.verdict(self.trunk(crops)[:, :, 1:3, 1:3].mean(dim=(2, 3)))

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        """Each class's probability, (n, classes). What they leave of 1 is that of a look-alike."""
        odds = self.logits(crops).clamp(max=30).exp()
        return odds / (1 + odds.sum(dim=1, keepdim=True))

    def loss(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        """For a batch of `Cases`."""
        with half_precision(batch["img"].device.type):
            logits = self.logits(batch["img"])
        return verdict_loss(logits.float(), batch["kinds"])


def verdict_loss(logits: torch.Tensor, kinds: torch.Tensor) -> torch.Tensor:
    """Finding counts before naming. `logits` is (n, classes), and `kinds` (n,) has -1 for a look-alike."""
    is_object = kinds >= 0
    finding = functional.binary_cross_entropy_with_logits(logits.logsumexp(dim=1), DOUBT + (1 - 2 * DOUBT) * is_object)
    naming = functional.cross_entropy(logits, kinds.long().clamp(min=0), reduction="none", label_smoothing=DOUBT)
    return finding + NAMING_WEIGHT * (naming * is_object).mean()
