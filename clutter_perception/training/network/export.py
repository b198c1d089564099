"""From the PyTorch module to the graph that the detector runs."""

import copy
import io
import warnings

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from ...model.network import (
    COLOUR_CHANNELS,
    EMBEDDING_STRIDE,
    GEOMETRY_CHANNELS,
    INPUT_NAMES,
    KINDS,
    MAP_STRIDE,
    OUTPUT_NAMES,
    Network,
)
from .architecture import Segmenter

_OPSET = 13  # ONNX Runtime 1.12, which pip picks beside Humble's NumPy, runs it
_LEAST_HALVED = 1000  # weights in a tensor


class _Probabilities(nn.Module):
    def __init__(self, segmenter: Segmenter) -> None:
        super().__init__()
        self.segmenter = segmenter

    def forward(self, colour: Tensor, geometry: Tensor) -> tuple[Tensor, Tensor]:
        logits, embedding = self.segmenter(colour, geometry)
        logits = functional.pixel_shuffle(logits, EMBEDDING_STRIDE // MAP_STRIDE)
        odds = logits[:, : len(KINDS)].clamp(-40, 40).exp()  # ONNX Runtime's Softmax is slow across channels
        return torch.cat([odds / odds.sum(1, keepdim=True), logits[:, len(KINDS) :].sigmoid()], 1), embedding


def export(segmenter: Segmenter) -> Network:
    module = _Probabilities(copy.deepcopy(segmenter)).eval()
    inputs = tuple(torch.zeros(1, channels, 64, 96) for channels in (COLOUR_CHANNELS, GEOMETRY_CHANNELS))
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # only the older exporter writes so old an opset, and it says that it is old
        torch.onnx.export(
            module,
            inputs,
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=_OPSET,
            input_names=INPUT_NAMES,
            output_names=OUTPUT_NAMES,
            dynamic_axes={name: {2: "height", 3: "width"} for name in INPUT_NAMES},
        )
    model = onnx.load_from_string(file.getvalue())
    _halve_weights(model.graph)
    return Network(model.SerializeToString())


def _halve_weights(graph: onnx.GraphProto) -> None:
    """Store them as float16. ONNX Runtime casts them back once, when it loads the graph."""
    for tensor in graph.initializer:
        weights, name = numpy_helper.to_array(tensor), tensor.name
        if weights.dtype == np.float32 and weights.size >= _LEAST_HALVED:
            tensor.CopyFrom(numpy_helper.from_array(weights.astype(np.float16), f"{name}.half"))
            graph.node.insert(0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
