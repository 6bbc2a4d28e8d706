"""Read the nodes and the weights of an ONNX file. The `onnx` package is not installed with gaitcore."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

# The field numbers in the messages of onnx.proto that a plain network has.
MODEL = {1: "ir", 2: "producer", 3: "release", 7: "graph", 8: "opset"}
GRAPH = {1: "node", 2: "name", 5: "initializer", 11: "input", 12: "output", 13: "value_info"}
NODE = {1: "input", 2: "output", 3: "name", 4: "operator", 5: "attribute"}
ATTRIBUTE = {1: "name", 3: "int", 4: "text", 8: "ints", 20: "type"}
TENSOR = {1: "dims", 2: "type", 8: "name", 9: "data"}
# A quantiser lists single numbers in these, not as bytes.
LISTED = {4: "data", 5: "varints"}
TYPES = {1: "<f4", 2: "u1", 3: "i1", 6: "<i4", 7: "<i8", 10: "<f2"}
VARINT, LENGTH_DELIMITED, FIXED32 = 0, 2, 5


class Node(NamedTuple):
    operator: str
    inputs: list[str]
    output: str  # the first
    attributes: dict[str, list]  # of integers or of text


class Graph(NamedTuple):
    nodes: list[Node]  # each after those that it reads
    weights: dict[str, np.ndarray]
    outputs: list[str]


def read_graph(onnx: bytes) -> Graph:
    """The graph in a file's contents. If they are damaged, raises ValueError or LookupError."""
    graph = _known(_known(memoryview(onnx), MODEL)["graph"][0], GRAPH)
    outputs = [_texts(_known(data, {1: "name"})["name"])[0] for data in graph["output"]]
    return Graph(list(map(_node, graph["node"])), dict(map(_tensor, graph["initializer"])), outputs)


def fields(data: memoryview) -> Iterator[tuple[int, int | float | memoryview]]:
    """The number and the value of each field of a protobuf message."""
    at = 0
    while at < len(data):
        key, at = _varint(data, at)
        if key & 7 == FIXED32 and at + 4 <= len(data):
            yield key >> 3, struct.unpack_from("<f", data, at)[0]
            at += 4
            continue
        value, at = _varint(data, at)
        if key & 7 == VARINT:
            yield key >> 3, value
        elif key & 7 == LENGTH_DELIMITED and at + value <= len(data):
            yield key >> 3, data[at : at + value]
            at += value
        else:
            raise ValueError("its graph cannot be read")


def _known(data: memoryview, names: dict[int, str]) -> dict[str, list[Any]]:
    message = defaultdict(list)
    for number, value in fields(data):
        message[names.get(number, "")].append(value)
    return message


def _texts(values: list[memoryview]) -> list[str]:
    return [str(value, "utf-8") for value in values]


def _node(data: memoryview) -> Node:
    node = _known(data, NODE)
    listed = (_known(attribute, ATTRIBUTE) for attribute in node["attribute"])
    attributes = {_texts(one["name"])[0]: one["ints"] + one["int"] + _texts(one["text"]) for one in listed}
    return Node(_texts(node["operator"])[0], _texts(node["input"]), _texts(node["output"])[0], attributes)


def _tensor(data: memoryview) -> tuple[str, np.ndarray]:
    tensor = _known(data, TENSOR | LISTED)
    dtype, numbers = TYPES[tensor["type"][0]], []
    for packed in tensor["varints"]:
        at = 0
        while at < len(packed):
            number, at = _varint(packed, at)
            numbers.append(number)
    values = (
        np.array(numbers, np.uint64).astype(dtype) if numbers else np.frombuffer(tensor["data"][0], dtype)
    )
    return _texts(tensor["name"])[0], values.reshape(tensor["dims"])


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    if at < len(data) and data[at] < 128:
        return data[at], at + 1
    value = 0
    for count, byte in enumerate(data[at : at + 10]):
        value |= (byte & 127) << 7 * count
        if byte < 128:
            return value, at + count + 1
    raise ValueError("its graph cannot be read")
