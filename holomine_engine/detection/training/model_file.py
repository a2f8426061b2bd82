"""Both networks and their card as one ONNX file, and their weights out of it again."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from ..card import METADATA_KEY, Card
from ..model import JUDGE_PREFIX
from .eight_bits import KEPT_PREFIX, in_eight_bits, weights_of
from .plain_scout import PlainScout

LARGE_KERNEL = 30_000  # Weights.
STEPS = ":steps"


def _export(network: Any, axes: dict[str, dict[int, str]]) -> onnx.ModelProto:
    """Batch norms stay unfolded and weights keep their names, so that training can continue from the file.

    ONNX Runtime widens the stored kernels and folds the batch norms as it loads.
    """
    network = network.cpu().float().eval().to(memory_format=torch.contiguous_format)
    buffer: Any = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network, (torch.zeros(1, 3, 64, 64),), buffer, dynamo=False, opset_version=17, do_constant_folding=False,
            input_names=["images"], output_names=["output0"], dynamic_axes=axes,
        )  # fmt: skip
    model = onnx.load_from_string(buffer.getvalue())
    kernels = [tensor for tensor in model.graph.initializer if len(tensor.dims) == 4]
    names = {tensor.name for tensor in kernels}
    for node in model.graph.node:
        node.ClearField("doc_string")  # It can hold paths on this computer.
        node.input[:] = [f"{name}:32" if name in names else name for name in node.input]
    for tensor in kernels:
        _store_small(model.graph, tensor)
    return model


def _store_small(graph: onnx.GraphProto, kernel: onnx.TensorProto) -> None:
    """Store a large kernel in 8 bits, with a step for each output, and a small one in 16. NAME:32 is then its value."""
    name = kernel.name
    values = numpy_helper.to_array(kernel)
    if values.size < LARGE_KERNEL:
        kernel.CopyFrom(numpy_helper.from_array(values.astype(np.float16), name))
        graph.node.insert(0, helper.make_node("Cast", [name], [f"{name}:32"], to=onnx.TensorProto.FLOAT))
        return
    steps = abs(values).max(axis=(1, 2, 3), keepdims=True).clip(1e-12) / 127
    kernel.CopyFrom(numpy_helper.from_array(np.rint(values / steps).astype(np.int8), name))
    graph.initializer.append(numpy_helper.from_array(steps, name + STEPS))
    graph.node.insert(0, helper.make_node("Mul", [f"{name}:levels", name + STEPS], [f"{name}:32"]))
    graph.node.insert(0, helper.make_node("Cast", [name], [f"{name}:levels"], to=onnx.TensorProto.FLOAT))


def pack(
    scout: Any, judge: Any | None, card: Card, examples: np.ndarray | None = None, cases: np.ndarray | None = None
) -> bytes:
    """The scout has Ultralytics' output, for any picture size. The judge lies beside it, unconnected.

    With `examples`, which are RGB pictures (n, rows, columns, 3), the scout runs in 8 bits. With `cases`, so does
    the judge.
    """
    if not isinstance(scout, PlainScout):
        head = scout.model[-1]
        head.export = True
        head.dynamic = True
        head.format = "onnx"
    model = _export(scout, {"images": {0: "batch", 2: "height", 3: "width"}, "output0": {0: "batch", 2: "anchors"}})
    if examples is not None:
        model = in_eight_bits(model, examples)
    if judge:
        second = _export(judge, {"images": {0: "crops", 2: "rows", 3: "columns"}, "output0": {0: "crops"}})
        if cases is not None:
            second = in_eight_bits(second, cases)
        second = onnx.compose.add_prefix(second, JUDGE_PREFIX)
        second.ir_version = model.ir_version
        model = onnx.compose.merge_models(model, second, [])
    helper.set_model_props(model, {METADATA_KEY: card.to_json()})
    return bytes(model.SerializeToString())


def with_card(packed: bytes, card: Card) -> bytes:
    """The same networks with another card."""
    model = onnx.load_from_string(packed)
    helper.set_model_props(model, {METADATA_KEY: card.to_json()})
    return bytes(model.SerializeToString())


def unpack(path: Path) -> tuple[dict[str, torch.Tensor], dict[str, torch.Tensor]]:
    """The scout's weights, and the judge's if there is one."""
    stored = weights_of(onnx.load(path, load_external_data=False).graph)
    for name in [name for name in stored if name + STEPS in stored]:
        stored[name] = stored[name] * stored.pop(name + STEPS)

    def named(prefix: str) -> dict[str, torch.Tensor]:
        own = (name for name in stored if name.startswith(prefix))
        return {name.removeprefix(prefix): torch.tensor(stored.pop(name)).float() for name in list(own)}

    judge = named(JUDGE_PREFIX + KEPT_PREFIX) or named(JUDGE_PREFIX)
    return named(KEPT_PREFIX) or named(""), judge
