"""A scout of a few plain convolutions, which is fast enough to sweep whole photos."""

from typing import Any

import torch
from torch.nn import functional

from .loop import half_precision

CELL_PX = 8  # It gives one box for each square of this side.
TYPICAL_PX = 24  # Sizes are given as the logarithm of their ratio to this.
OWN_CELLS_PX = 5.5  # The cells whose middles are this near an object's must find it.
SHORTEST_PX = 12  # A shorter or longer object is neither to be found nor a mistake: another scale shows it better.
LONGEST_PX = 54
OBJECT_WEIGHT = 2.0  # Beside the focal loss of the ground. A scout's miss is final, and a false box is not.
# The focal loss draws all scores towards a third. On the log-odds, these undo that.
_SHARPENING = 1.7
_SHIFT = -0.4
_PRIOR = -5.0  # The log-odds of an object that training starts from.


class PlainScout(torch.nn.Module):
    """Takes RGB pictures in 0..1, (n, 3, rows, columns), whose sides are multiples of 16.

    `architecture["layers"]` lists each convolution's outputs, kernel size and stride. The strides multiply to 16.
    """

    def __init__(self, architecture: dict[str, Any], class_count: int) -> None:
        super().__init__()
        self.yaml = architecture  # Under the name that Ultralytics' networks give it.
        layers: list[torch.nn.Module] = []
        inputs = 3
        for outputs, kernel, stride in architecture["layers"]:
            padding = (kernel - stride + 1) // 2
            convolution = torch.nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
            layers += [convolution, torch.nn.BatchNorm2d(outputs), torch.nn.ReLU()]
            inputs = outputs
        self.trunk = torch.nn.Sequential(*layers)
        # Each place at the end of the trunk answers for four cells.
        self.finding = torch.nn.Conv2d(inputs, 4 * 5, 1)
        self.naming = torch.nn.Conv2d(inputs, class_count, 1)
        with torch.no_grad():
            self.finding.bias.zero_()[16:] = _PRIOR  # type: ignore[union-attr]

    def _cells(self, pictures: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Each cell's offset, size and log-odds of an object, (n, 5, rows, columns), and its logits for the classes."""
        features = self.trunk(pictures)
        names = functional.interpolate(self.naming(features), scale_factor=2.0)
        return functional.pixel_shuffle(self.finding(features), 2), names

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        """Each cell's x, y, width, height and score for each class, (n, 4 + classes, cells), as Ultralytics gives."""
        found, names = self._cells(pictures)
        centres = _middles(found) + CELL_PX * found[:, :2]
        sizes = TYPICAL_PX * found[:, 2:4].clamp(max=2).exp()
        odds = names.clamp(-20, 20).exp()
        scores = odds * ((_SHARPENING * found[:, 4:] + _SHIFT).sigmoid() / odds.sum(dim=1, keepdim=True))
        return torch.cat([centres, sizes, scores], dim=1).flatten(2)

    def loss(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        """The batch has `img`, and for each crop k `boxes` (x, y, width, height) with their `kinds`.

        A box of kind -1 marks what is not known, such as a hidden object. Unused places hold boxes of no size.
        """
        with half_precision(batch["img"].device.type):
            found, names = self._cells(batch["img"])
        middles = _middles(found).flatten(1).T
        cells = found.float().flatten(2).mT
        boxes = batch["boxes"]
        lengths = boxes[..., 2:].amax(dim=2)
        wanted = (batch["kinds"] >= 0) & (lengths > SHORTEST_PX) & (lengths < LONGEST_PX)

        offsets = (boxes[:, None, :, :2] - middles[:, None]).abs()  # (crops, cells, boxes, 2)
        on_a_box = (offsets < 0.4 * boxes[:, None, :, 2:]).all(dim=3).any(dim=2)
        distance, owner = offsets.amax(dim=3).masked_fill(~wanted[:, None], torch.inf).min(dim=2)
        owned = distance < OWN_CELLS_PX
        own_box = boxes.gather(1, owner[..., None].expand(-1, -1, 4))
        own_kind = batch["kinds"].gather(1, owner).long().clamp(min=0)

        log_odds = cells[..., 4]
        truth = torch.cat(
            [(own_box[..., :2] - middles) / CELL_PX, (own_box[..., 2:].clamp(min=1) / TYPICAL_PX).log()], 2
        )
        placing = (cells[..., :4] - truth).abs().sum(dim=2)
        naming = functional.cross_entropy(names.float().flatten(2), own_kind, reduction="none")
        missing = functional.softplus(-log_odds) * (1 - log_odds.sigmoid())
        fooled = functional.softplus(log_odds) * log_odds.sigmoid()
        on_objects = (owned * (OBJECT_WEIGHT * missing + 0.4 * placing + 0.25 * naming)).sum()
        return (on_objects + (fooled * ~(owned | on_a_box)).sum()) / owned.sum().clamp(min=1)


def _middles(cells: torch.Tensor) -> torch.Tensor:
    """The x and y of each cell's middle in pixels, (2, rows, columns)."""
    rows, columns = (torch.arange(count, device=cells.device) + 0.5 for count in cells.shape[2:])
    return CELL_PX * torch.stack(torch.meshgrid(columns, rows, indexing="xy"))
