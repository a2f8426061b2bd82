"""Writing the describer as an ONNX file, in 8-bit arithmetic."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from ..describing import CROP_PX
from .tuning import BACKBONE, BLOCKS, BLOCKS_WITH_GROUND, INNER_TOKENS, PATCH_PX, Describer

WIDTH = 384
HEADS = 6
# Weights are rounded to this share of their row's spread. So coarse a step lets the file zip to half its size.
STEP = 0.18
MAX_LEVEL = 63  # With more, processors without VNNI overflow.
_CONTRIB = "com.microsoft"


@dataclass(frozen=True)
class _Inputs:
    """What a linear layer met on the examples."""

    moments: torch.Tensor  # (inputs, inputs): the mean product of each pair.
    lowest: float
    highest: float


class _Graph:
    """An ONNX graph that is being written, with the backbone's weights at hand."""

    def __init__(self, weights: dict[str, np.ndarray], met: dict[str, _Inputs]) -> None:
        self.weights = weights
        self.met = met
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def apply(self, operator: str, *inputs: str | np.ndarray, **attributes: object) -> str:
        """Add a node, and return the name of its output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))  # type: ignore[arg-type]
        return output

    def _constant(self, values: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def widened(self, values: np.ndarray) -> str:
        """A constant that is stored in 16 bits."""
        return self.apply("Cast", values.astype(np.float16), to=TensorProto.FLOAT)

    def norm(self, tokens: str, layer: str) -> str:
        """The named layer norm."""
        scale, shift = (self.weights[f"{layer}.{part}"] for part in ("weight", "bias"))
        return self.apply("LayerNormalization", tokens, scale, shift, epsilon=1e-6)

    def linear(self, tokens: str, layer: str, gain: np.ndarray | None = None) -> str:
        """The named linear layer, with each output multiplied by `gain`."""
        matrix, bias = (self.weights[f"{layer}.{part}"] for part in ("weight", "bias"))
        gain = np.ones_like(bias) if gain is None else gain
        met = self.met[layer]
        levels, steps = _rounded(torch.from_numpy(matrix), met.moments)
        # The inputs' range is fixed, so that a crop's features do not depend on the others in its batch.
        scale = np.array((met.highest - met.lowest) / 255, np.float32)
        zero = np.array(round(-met.lowest / float(scale)), np.uint8)
        in_bytes = self.apply("QuantizeLinear", tokens, scale, zero)
        operands = (in_bytes, levels, scale, steps * gain, zero, np.array(0, np.int8), bias * gain)
        return self.apply("MatMulIntegerToFloat", *operands, domain=_CONTRIB)


def _rounded(matrix: torch.Tensor, moments: torch.Tensor) -> tuple[np.ndarray, np.ndarray]:
    """A matrix (outputs, inputs) as whole numbers (inputs, outputs), and the step of each output.

    The weights not yet rounded make up for each rounding error: GPTQ, by Frantar and others, 2023.
    """
    steps = torch.maximum(STEP * matrix.std(dim=1), matrix.abs().amax(dim=1) / MAX_LEVEL).clamp(min=1e-12)
    order = moments.diag().argsort(descending=True)
    damped = moments[order][:, order] + 0.01 * moments.diag().mean() * torch.eye(len(moments))
    spreading = torch.linalg.cholesky(torch.linalg.inv(damped.double()), upper=True).float()
    left = (matrix / steps[:, None]).T[order].contiguous()
    levels = torch.empty_like(left)
    for row, place in enumerate(order):
        levels[place] = left[row].round().clamp(-MAX_LEVEL, MAX_LEVEL)
        left[row + 1 :].addr_(spreading[row, row + 1 :], (levels[place] - left[row]) / spreading[row, row])
    return levels.numpy().astype(np.int8), steps.numpy()


def _inputs_met(describer: Describer, crops: np.ndarray) -> dict[str, _Inputs]:
    """Run the describer on the crops, and note what goes into each linear layer."""
    names = {layer: name for name, layer in describer.backbone.named_modules() if isinstance(layer, torch.nn.Linear)}
    met = {}

    def note(layer: Any, inputs: tuple[torch.Tensor]) -> None:
        rows = inputs[0].flatten(0, 1)
        met[names[layer]] = _Inputs(rows.T @ rows / len(rows), float(rows.min()), float(rows.max()))

    hooks = [layer.register_forward_pre_hook(note) for layer in names]
    with torch.no_grad():
        describer(torch.from_numpy(cv2.dnn.blobFromImages(list(crops), 1 / 255)))
    for hook in hooks:
        hook.remove()
    return met


def _embedded(graph: _Graph, mean: np.ndarray, spread: np.ndarray) -> str:
    """The class token and a token for each patch, (crops, tokens, WIDTH)."""
    weights = graph.weights
    kernel = weights["patch_embed.proj.weight"] / spread[:, None, None]
    bias = weights["patch_embed.proj.bias"] - (kernel * mean[:, None, None]).sum(axis=(1, 2, 3))
    patches = graph.apply("Conv", "images", graph.widened(kernel), bias, strides=[PATCH_PX, PATCH_PX])
    tokens = graph.apply("Transpose", graph.apply("Reshape", patches, np.array([0, WIDTH, -1])), perm=[0, 2, 1])
    positions = weights["pos_embed"].copy()
    positions[:, :1] += weights["cls_token"]
    return graph.apply("Add", graph.apply("Pad", tokens, np.array([0, 1, 0, 0, 0, 0])), positions)


def _block(graph: _Graph, tokens: str, name: str) -> str:
    mixed = graph.linear(graph.norm(tokens, f"{name}.norm1"), f"{name}.attn.qkv")
    bounds = WIDTH * np.arange(4)
    parts = [graph.apply("Slice", mixed, bounds[[at]], bounds[[at + 1]], np.array([2])) for at in range(3)]
    attended = graph.apply("MultiHeadAttention", *parts, domain=_CONTRIB, num_heads=HEADS)
    tokens = graph.apply("Add", tokens, graph.linear(attended, f"{name}.attn.proj", graph.weights[f"{name}.ls1.gamma"]))
    hidden = graph.linear(graph.norm(tokens, f"{name}.norm2"), f"{name}.mlp.fc1")
    hidden = graph.apply("Gelu", hidden, domain=_CONTRIB)
    return graph.apply("Add", tokens, graph.linear(hidden, f"{name}.mlp.fc2", graph.weights[f"{name}.ls2.gamma"]))


def as_onnx(describer: Describer, crops: np.ndarray) -> bytes:
    """The file's bytes. Some hundreds of RGB `crops`, (n, CROP_PX, CROP_PX, 3), show what values each layer meets."""
    backbone = describer.cpu().eval().backbone
    weights = {name: value.numpy() for name, value in backbone.state_dict().items()}
    graph = _Graph(weights, _inputs_met(describer, crops))
    tokens = _embedded(graph, *(np.array(backbone.pretrained_cfg[name], np.float32) for name in ("mean", "std")))
    for number in range(BLOCKS):
        if number == BLOCKS_WITH_GROUND:
            tokens = graph.apply("Gather", tokens, INNER_TOKENS, axis=1)
        tokens = _block(graph, tokens, f"blocks.{number}")
    pooling = np.zeros((2, len(INNER_TOKENS)), np.float32)
    pooling[0, 0] = 1
    pooling[1, 1:] = 1 / (len(INNER_TOKENS) - 1)
    features = graph.apply("Flatten", graph.apply("MatMul", pooling, graph.norm(tokens, "norm")))

    inputs = [helper.make_tensor_value_info("images", TensorProto.FLOAT, ["crops", 3, CROP_PX, CROP_PX])]
    outputs = [helper.make_tensor_value_info(features, TensorProto.FLOAT, ["crops", 2 * WIDTH])]
    # English: the model's credit.
    model = helper.make_model(
        helper.make_graph(graph.nodes, "describer", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)],
        ir_version=8,
        doc_string=f"{BACKBONE} (Oquab et al., Meta AI; Apache-2.0), tuned on ordnance, with its weights rounded.",
    )
    return bytes(model.SerializeToString())
