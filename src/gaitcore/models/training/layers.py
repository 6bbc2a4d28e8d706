"""The network in PyTorch, and its weights to and from ONNX.

Five convolutions, then each horizontal strip is pooled and embedded alone. No strip sees the whole body:
deeper networks, whose strips do, learnt the same few cues in all of them and did worse on new people.
"""

from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch.nn import functional

from gaitcore.base.errors import GaitError
from gaitcore.freeview.maps import SHAPE
from gaitcore.freeview.network import Network

# Channels, kernel height and width, stride.
CONVOLUTIONS = [(32, 4, 4, 2), (32, 3, 3, 1), (64, 3, 3, 2), (96, 3, 3, 1), (128, 1, 3, 1)]
STRIPS, STRIP_WIDTH, STRIP_DIMS = 16, 11, 32
INPUT_GAIN = 2.0


class Layers(torch.nn.Module):
    """Weights are matrices (outputs, height × width × inputs), which is how Muon wants them."""

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__()
        inputs = [SHAPE[0], *(channels for channels, *_ in CONVOLUTIONS)]
        shapes = [(out, tall * wide * inputs[i]) for i, (out, tall, wide, _) in enumerate(CONVOLUTIONS)]
        shapes.append((STRIPS * STRIP_DIMS, 2 * inputs[-1]))
        drawn = (rng.standard_normal(shape, np.float32) * (2 / shape[1]) ** 0.5 for shape in shapes)
        self.weights = torch.nn.ParameterList(map(torch.from_numpy, drawn))
        self.biases = torch.nn.ParameterList(torch.zeros(out) for out in inputs[1:])
        self.centring = torch.nn.BatchNorm1d(STRIPS * STRIP_DIMS, affine=False)

    def kernel(self, layer: int) -> torch.Tensor:
        out, tall, wide, _ = CONVOLUTIONS[layer]
        return self.weights[layer].view(out, tall, wide, -1).permute(0, 3, 1, 2)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        """(n, *SHAPE) to (n, STRIPS, STRIP_DIMS)."""
        x = maps * INPUT_GAIN
        for layer, (_, tall, wide, stride) in enumerate(CONVOLUTIONS):
            x = functional.conv2d(
                x, self.kernel(layer), self.biases[layer], stride, _padding(tall, wide)
            ).relu_()
        x = x.permute(0, 2, 3, 1)
        pooled = torch.cat([x.mean(2), x.max(2).values], 2)
        strips = torch.einsum("nsc,sdc->nsd", pooled, self.weights[-1].view(STRIPS, STRIP_DIMS, -1))
        return self.centring(strips.flatten(1).float()).view(strips.shape)

    @torch.no_grad()
    def to_network(self) -> Network:
        """As ONNX with float16 weights, the input's gain and the centring folded into them."""
        scale = (self.centring.running_var + self.centring.eps).rsqrt()
        kernels = [self.kernel(layer) for layer in range(len(CONVOLUTIONS))]
        kernels = [
            kernels[0] * INPUT_GAIN,
            *kernels[1:],
            (self.weights[-1] * scale[:, None])[..., None, None],
        ]
        biases = [*self.biases, -self.centring.running_mean * scale]
        values = {f"kernel{i}": k for i, k in enumerate(kernels)} | {
            f"bias{i}": b for i, b in enumerate(biases)
        }
        return Network(_graph({name: value.half().numpy() for name, value in values.items()}))

    @torch.no_grad()
    def load(self, network: Network) -> None:
        """Take over a network's weights. The centring is learnt anew."""
        stored = onnx.load_from_string(network.onnx).graph.initializer
        values = {tensor.name: torch.tensor(numpy_helper.to_array(tensor)) for tensor in stored}
        try:
            for layer, weight in enumerate(self.weights):
                weight.copy_(values[f"kernel{layer}"].permute(0, 2, 3, 1).reshape(weight.shape))
            for layer, bias in enumerate(self.biases):
                bias.copy_(values[f"bias{layer}"])
        except (KeyError, RuntimeError):
            raise GaitError(
                "the network has other layers than this release trains; start from the built-in one"
            ) from None
        self.weights[0].div_(INPUT_GAIN)
        # The centring undoes any scale here, but the size of a step is relative to it.
        self.weights[-1].mul_(
            self.weights[-2].norm(dim=1).mean() / self.weights[-1].norm(dim=1, keepdim=True)
        )


def _padding(tall: int, wide: int) -> list[int]:
    return [(tall - 1) // 2, (wide - 1) // 2]


def _graph(weights: dict[str, np.ndarray]) -> bytes:
    nodes: list[onnx.NodeProto] = []

    def node(operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{operator}{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def convolve(x: str, layer: int, **attributes: Any) -> str:
        cast = (node("Cast", f"{part}{layer}", to=onnx.TensorProto.FLOAT) for part in ("kernel", "bias"))
        return node("Conv", x, *cast, kernel_shape=weights[f"kernel{layer}"].shape[2:], **attributes)

    x = "maps"
    for layer, (_, tall, wide, stride) in enumerate(CONVOLUTIONS):
        x = node("Relu", convolve(x, layer, strides=[stride] * 2, pads=_padding(tall, wide) * 2))
    pooled = (node(operator, x, kernel_shape=[1, STRIP_WIDTH]) for operator in ("AveragePool", "MaxPool"))
    x = node("Reshape", node("Transpose", node("Concat", *pooled, axis=1), perm=[0, 2, 1, 3]), "column")
    node("Flatten", convolve(x, len(CONVOLUTIONS), group=STRIPS), output="embedding")
    constants = weights | {"column": np.array([0, -1, 1, 1])}
    graph = helper.make_graph(
        nodes,
        "gaitcore",
        [helper.make_tensor_value_info("maps", onnx.TensorProto.FLOAT, [1, *SHAPE])],
        [helper.make_tensor_value_info("embedding", onnx.TensorProto.FLOAT, [1, STRIPS * STRIP_DIMS])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    return helper.make_model(
        graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)]
    ).SerializeToString()
