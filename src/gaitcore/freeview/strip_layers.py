"""Recognise the layers that gaitcore trains in a network's graph, so that its own kernel can run them.

They are rectified convolutions, the mean and the maximum of each horizontal strip, and one linear layer for
each strip. The kernel runs them twice as fast as ONNX Runtime, which runs any other graph.
"""

import numpy as np

from gaitcore.io.onnx import Graph, Node, read_graph
from gaitcore.kernels.network import BLOCK, Builder, IntegerNetwork

HEAD = ["AveragePool", "MaxPool", "Concat", "Transpose", "Reshape", "Conv", "Reshape"]
# Attributes that change nothing with these values, or in layers that pad by nothing.
NEUTRAL = {"auto_pad": ["NOTSET"], "dilations": [1, 1], "group": [1], "ceil_mode": [0], "pads": [0, 0, 0, 0]}
IGNORED = {"count_include_pad", "storage_order", "allowzero"}
LARGEST_WINDOW = 16


def strip_network(onnx: bytes, shape: tuple[int, int, int]) -> IntegerNetwork | None:
    """A checked graph whose input has this `shape`, channels first; None if it has other layers."""
    try:
        return _built(read_graph(onnx), *shape)
    except LookupError, TypeError, ValueError:
        return None


def _built(graph: Graph, channels: int, height: int, width: int) -> IntegerNetwork:
    weights, nodes = dict(graph.weights), []
    for node in graph.nodes:
        if node.operator == "Cast" and node.inputs[0] in weights:
            weights[node.output] = weights[node.inputs[0]]
        elif node.operator == "Constant" or all(name in weights for name in node.inputs):
            weights[node.output] = np.empty(0)  # a shape, which the weights of the last layer settle
        else:
            nodes.append(node)
    *body, mean, most, joined, turned, flat, linear, last = nodes
    _expect([node.operator for node in nodes] == ["Conv", "Relu"] * (len(body) // 2) + HEAD)
    chain = [*body, mean, joined, turned, flat, linear, last]
    _expect([node.inputs[0] for node in chain] + graph.outputs == ["maps", *(node.output for node in chain)])
    _expect(most.inputs == mean.inputs and joined.inputs == [mean.output, most.output])

    builder = Builder(channels)
    tensor = builder.input
    for node in body[::2]:
        kernel, bias = (weights[name] for name in node.inputs[1:])
        (rows, columns), stride = kernel.shape[2:], node.attributes["strides"][0]
        top, left = node.attributes["pads"][:2]
        _expect_settings(node, kernel_shape=[rows, columns], strides=[stride] * 2, pads=[top, left] * 2)
        _expect(stride > 0 and max(rows, columns, stride) <= LARGEST_WINDOW and max(top, left) <= 1)
        height, width = (height + 2 * top - rows) // stride + 1, (width + 2 * left - columns) // stride + 1
        _expect(min(height, width) > 0)
        tensor = builder.convolve(tensor, kernel, bias, stride=stride, pads=(top, left), rectified=True)
    for node in mean, most:
        _expect_settings(node, kernel_shape=[1, width], strides=[1, width])
    _expect_settings(joined, axis=[1])
    _expect_settings(turned, perm=[0, 2, 1, 3])
    _expect_settings(linear, kernel_shape=[1, 1], strides=[1, 1], group=[height])
    kernel, bias = (weights[name] for name in linear.inputs[1:])
    _expect(tensor.channels % BLOCK == 0 and kernel.shape == (len(bias), 2 * tensor.channels, 1, 1))
    bias = bias.reshape(height, -1)
    return IntegerNetwork(builder, builder.embed_rows(tensor, kernel.reshape(*bias.shape, -1), bias))


def _expect_settings(node: Node, **wanted: list) -> None:
    given = {name: value for name, value in node.attributes.items() if name not in IGNORED}
    _expect(NEUTRAL | given == NEUTRAL | wanted)


def _expect(holds: bool) -> None:
    if not holds:
        raise ValueError("these are other layers")
