"""From trained layers to an 8-bit ONNX file, which runs two to three times as fast as floats do."""

import tempfile
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
import torch

from gaitcore.base.inference import onnx_runtime
from gaitcore.models.training.people.layers import DetectorLayers, SegmenterLayers, as_floats


def quantised(layers: DetectorLayers | SegmenterLayers, samples: Iterable[np.ndarray]) -> bytes:
    """An ONNX file whose input, `pixels`, is uint8. `samples` are batches of it, which set the ranges."""
    onnx_runtime()
    from onnxruntime import quantization

    batches = [as_floats(torch.from_numpy(batch), layers) for batch in samples]

    class Samples(quantization.CalibrationDataReader):
        remaining = iter(batches)

        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(({"inputs": batch.numpy()} for batch in self.remaining), None)

    shape = {0: torch.export.Dim("n"), 1: 16 * torch.export.Dim("rows"), 2: 16 * torch.export.Dim("columns")}
    model = torch.onnx.export(
        _folded(layers), (batches[0],), dynamic_shapes=[shape], verbose=False
    ).model_proto
    with tempfile.TemporaryDirectory() as folder:
        quantization.quantize_static(
            model,
            path := Path(folder, "quantised.onnx"),
            Samples(),
            nodes_to_quantize=_quantisable(model.graph),
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # without VNNI, sums of 8-bit products would saturate
            extra_options={
                "ForceQuantizeNoInputCheck": True,
                "CalibMovingAverage": True,
                "TensorQuantOverrides": {
                    "inputs": [
                        {
                            "scale": np.array(1 / layers.LEVELS_PER_UNIT, np.float32),
                            "zero_point": np.array(128, np.uint8),
                        }
                    ]
                },
            },
        )
        model = onnx.load(path)
    _take_bytes(model.graph)
    for node in model.graph.node:  # the exporter notes each node's file and line
        del node.metadata_props[:]
    del model.graph.metadata_props[:], model.graph.value_info[:]
    return model.SerializeToString()


def _folded(layers: torch.nn.Module) -> torch.nn.Module:
    """A copy with each batch normalisation folded into its convolution."""
    layers = deepcopy(layers).eval().to(memory_format=torch.contiguous_format)
    for pair in list(layers.modules()):
        if isinstance(pair, torch.nn.Sequential):
            pair[0] = torch.nn.utils.fuse_conv_bn_eval(pair[0], pair.pop(1))
    return layers


def _quantisable(graph: onnx.GraphProto) -> list[str]:
    """The nodes that lead to a convolution. What follows the last ones is small, and stays in floats.

    So do the convolutions that give boxes: their outputs share a range with logits, and would be too coarse.
    """
    needed, names = set[str](), []
    for node in reversed(graph.node):
        if node.op_type == "Conv" or needed.intersection(node.output):
            needed.update(node.input)
            names += [] if node.input[1:2] in (["head.weight"], ["votes.weight"]) else [node.name]
    return names


def _take_bytes(graph: onnx.GraphProto) -> None:
    """Make the quantised input the graph's own, since pixels are bytes already."""
    [first] = (node for node in graph.node if node.op_type == "QuantizeLinear" and node.input[0] == "inputs")
    graph.node.remove(first)
    for node in graph.node:
        node.input[:] = ["pixels" if name in ("inputs", first.output[0]) else name for name in node.input]
    graph.input[0].name, graph.input[0].type.tensor_type.elem_type = "pixels", onnx.TensorProto.UINT8
