"""The two networks that ship in the wheel. `python -m gaitcore.builtin.people` remakes them."""

from functools import cache
from pathlib import Path

from gaitcore.io.onnx import Graph, Node, read_graph
from gaitcore.kernels.network import AS_FLOATS, Builder, Coding, IntegerNetwork, Tensor

FOLDER = Path(__file__).parents[1] / "builtin"
# The kernel keeps one layout, converts between bytes and floats by itself, and enlarges as it adds.
PASSING = {"QuantizeLinear", "DequantizeLinear", "Transpose", "Resize"}


@cache
def built_in_network(name: str) -> IntegerNetwork:
    return person_network((FOLDER / f"{name}.onnx").read_bytes())


def load_networks() -> None:
    """Load both now, so that no frame of a live camera waits for that."""
    built_in_network("detector")
    built_in_network("segmenter")


def person_network(onnx: bytes) -> IntegerNetwork:
    """The detector or the segmenter, from the ONNX file that its training exports.

    It takes (n, height, width, channels) uint8, and gives (n, planes, rows, columns). The segmenter then also
    gives the result of its cells' votes, (n, 1, 1, 6).
    """
    graph = read_graph(onnx)
    made_by = {node.output: node for node in graph.nodes}
    convolutions = [node for node in graph.nodes if node.operator == "Conv"]
    codings = {
        node.inputs[0]: _coding(graph, node) for node in graph.nodes if node.operator == "QuantizeLinear"
    }
    first = next(node for node in graph.nodes if node.inputs[:1] == ["pixels"])
    channels = graph.weights[made_by[convolutions[0].inputs[1]].inputs[0]].shape[1]
    builder = Builder(channels, _coding(graph, first))
    tensors = {"pixels": builder.input}

    def tensor(name: str, as_floats: bool = False) -> Tensor:
        if name in tensors:
            return tensors[name]
        node = made_by[name]
        coding = AS_FLOATS if as_floats else codings.get(name, AS_FLOATS)
        if node.operator in PASSING:
            return tensor(node.inputs[0], as_floats)
        if node.operator == "Conv":
            made = _convolved(builder, tensor(node.inputs[0]), node, graph, coding)
        elif node.operator == "ReduceMean":
            made = builder.average(tensor(node.inputs[0]), coding)
        elif node.operator == "Add":
            # What is enlarged is always the later of the two.
            fine, coarse = sorted(map(tensor, node.inputs))
            made = builder.add(coarse, fine, coding)
        else:
            raise ValueError(f"a person network has no {node.operator}")
        return tensors.setdefault(name, made)

    shuffle = next(node for node in graph.nodes if node.operator == "DepthToSpace")
    outputs = [builder.shuffle(tensor(shuffle.inputs[0], as_floats=True))]
    outputs += [
        builder.vote(tensor(node.output)) for node in convolutions if node.inputs[1] == "votes.weight"
    ]
    return IntegerNetwork(builder, *outputs)


def _coding(graph: Graph, node: Node) -> Coding:
    scale, zero = (graph.weights[name].item() for name in node.inputs[1:])
    return Coding(scale, zero)


def _convolved(builder: Builder, source: Tensor, node: Node, graph: Graph, coding: Coding) -> Tensor:
    stride, (top, left) = node.attributes["strides"][0], node.attributes["pads"][:2]
    if node.inputs[1] in graph.weights:
        (weights, biases), scales = (graph.weights[name] for name in node.inputs[1:]), None
    else:
        stored = {other.output: other.inputs[:2] for other in graph.nodes}
        weights, scales, biases, units = (
            graph.weights[part] for name in node.inputs[1:] for part in stored[name]
        )
        biases = biases * units
    return builder.convolve(
        source, weights, biases, weight_scales=scales, stride=stride, pads=(top, left), coding=coding
    )
