"""Making a convolutional network run in 8-bit arithmetic, which is faster on a CPU."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

KEPT_PREFIX = "trained/"


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, pictures: np.ndarray) -> None:
        blob = cv2.dnn.blobFromImages(list(pictures), 1 / 255)
        blob[0, 0, 0, :2] = (0, 1)  # So that one step of the input's range is one grey level.
        self._left = [{"images": blob}]

    def get_next(self) -> dict[str, np.ndarray] | None:
        return self._left.pop() if self._left else None


def in_eight_bits(model: onnx.ModelProto, pictures: np.ndarray) -> onnx.ModelProto:
    """The network with 8-bit layers, whose ranges are those that the RGB `pictures` (n, rows, columns, 3) give.

    It takes such pictures as they are, which saves time. The last layers stay exact.
    The trained weights are kept beside the rest, so that training can continue from them.
    """
    with tempfile.TemporaryDirectory() as folder:
        folded = Path(folder, "folded.onnx")
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        plain = onnx.load(folded)
        quantization.quant_utils.add_pre_process_metadata(plain)
        quantization.quantize_static(
            plain,
            folded,
            _Examples(pictures),
            op_types_to_quantize=["Conv", "Relu", "MaxPool", "Add"],
            nodes_to_exclude=_last_nodes(plain.graph),
            per_channel=True,
            reduce_range=True,  # Weights of 7 bits: with 8, processors without VNNI overflow.
            activation_type=quantization.QuantType.QUInt8,
        )
        result = onnx.load(folded)
    _take_bytes(result.graph)
    del result.opset_import[:]
    result.opset_import.extend(model.opset_import)
    del result.metadata_props[:]
    for name, values in weights_of(model.graph).items():
        result.graph.initializer.append(onnx.numpy_helper.from_array(values, KEPT_PREFIX + name))
    return result


def _last_nodes(graph: onnx.GraphProto) -> list[str]:
    """The nodes that lead to no further layer. They work out places, which go far beyond those in the examples."""
    feeding = set[str]()
    last = []
    for node in reversed(graph.node):
        inner = not feeding.isdisjoint(node.output)
        if inner or node.op_type in ("Conv", "Gemm"):
            feeding.update(node.input)
        if not inner:
            last.append(node.name)
    return last


def _take_bytes(graph: onnx.GraphProto) -> None:
    """Let the input be 8-bit pictures, if the first node only turns numbers in 0..1 back into those."""
    first = next(node for node in graph.node if "images" in node.input)
    if first.op_type != "QuantizeLinear":
        return
    first.CopyFrom(onnx.helper.make_node("Transpose", ["images"], first.output, perm=[0, 3, 1, 2]))
    graph.input[0].CopyFrom(onnx.helper.make_tensor_value_info("images", onnx.TensorProto.UINT8, [None, None, None, 3]))


def weights_of(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    """A graph's stored tensors by name."""
    weights = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    # The exporter stores equal tensors once.
    copies = [node for node in graph.node if node.op_type == "Identity" and node.input[0] in weights]
    return weights | {node.output[0]: weights[node.input[0]] for node in copies}
