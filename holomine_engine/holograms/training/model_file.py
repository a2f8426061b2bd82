"""The matcher, the locator and their card as one ONNX file."""

import io
import warnings
from typing import Any

import onnx
import torch
from torch import nn

from ..model import METADATA_KEY, Card
from .locator import Locator
from .matcher import Matcher


class _Both(nn.Module):
    def __init__(self, matcher: Matcher, locator: Locator) -> None:
        super().__init__()
        self.matcher = matcher
        self.locator = locator

    def forward(self, echoes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.matcher(echoes), self.locator(echoes).sigmoid()


def pack(matcher: Matcher, locator: Locator, card: Card) -> bytes:
    """It takes one scan at a time. Constants stay unfolded, or the whitener would be stored in 32 bits."""
    buffer: Any = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Both(matcher, locator).eval(), (torch.rand(1, 2, *card.shape),), buffer, dynamo=False, opset_version=17,
            do_constant_folding=False, input_names=["echoes"], output_names=["evidence", "mask"],
        )  # fmt: skip
    model = onnx.load_from_string(buffer.getvalue())
    for node in model.graph.node:
        node.ClearField("doc_string")  # It can hold paths on this computer.
    onnx.helper.set_model_props(model, {METADATA_KEY: card.to_json()})
    return bytes(model.SerializeToString())
