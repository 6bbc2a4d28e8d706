"""Check the ONNX graph in a model file before it runs, since the file may come from anyone.

ONNX lets a graph name other files as its weights, loop, and make tensors of any size. So only the operators
of a plain convolutional network pass, and an upper bound on each tensor's size must stay small. Functions,
subgraphs, sparse tensors, other domains' operators and external data are refused too.
"""

import math
from collections import defaultdict

from gaitcore.io.onnx import ATTRIBUTE, GRAPH, MODEL, NODE, TENSOR, fields

# Both are over twice the bounds on a "deep" network.
MOST_VALUES, MOST_MULTIPLICATIONS = 2**27, 2**34
MOST_FIELDS = 4096  # in one protobuf message
# No output of these is larger than their inputs together.
SIZE_KEEPING = {"Cast", "Concat", "Flatten", "Identity", "Relu", "Reshape", "Transpose"}
WINDOWED = {"Conv", "AveragePool", "MaxPool"}

FLOAT32 = 1


def check_graph(onnx: bytes, input_name: str, input_size: int) -> None:
    """Refuse a graph that could read other files, or take unbounded memory or time.

    Parameters
    ----------
    onnx
        The contents of an ONNX file.
    input_name, input_size
        The graph's one input, and how many values it is given.

    Raises
    ------
    ValueError
        With the cause, if the graph is refused or cannot be read.
    """
    try:
        [graph] = _message(memoryview(onnx), MODEL)["graph"]
        values, multiplications = _cost(_message(graph, GRAPH), input_name, input_size)
    except LookupError, TypeError, ZeroDivisionError:
        raise ValueError("its graph cannot be read") from None
    if values > MOST_VALUES or multiplications > MOST_MULTIPLICATIONS:
        raise ValueError("its graph needs too much memory or time")


def _cost(graph: dict[str, list], input_name: str, input_size: int) -> tuple[int, int]:
    """Upper bounds on the values that a run holds, and on its multiplications."""
    sizes, weight_shapes = {input_name: input_size}, {}
    buffers = multiplications = 0

    def define(names: list[memoryview], size: int) -> str:
        if (name := _text(names)) in sizes:
            raise ValueError(f"its graph defines {name!r} twice")
        sizes[name] = min(size, MOST_VALUES + 1)
        return name

    for tensor in (_message(data, TENSOR) for data in graph["initializer"]):
        if 0 in tensor["dims"]:
            raise ValueError("its graph has an empty tensor")
        weight_shapes[define(tensor["name"], math.prod(tensor["dims"]))] = tensor["dims"]
    for node in (_message(data, NODE) for data in graph["node"]):
        operator, inputs = _text(node["operator"]), [_text([name]) for name in node["input"]]
        listed = [_message(data, ATTRIBUTE) for data in node["attribute"]]
        attributes = {_text(each["name"]): each["ints"] + each["int"] for each in listed}
        if len(attributes) < len(listed) or attributes.get("to", [FLOAT32]) != [FLOAT32]:
            raise ValueError(f"its {operator} has attributes that are not allowed")
        if operator == "Constant":
            size = len(attributes["value_ints"])
        elif operator in SIZE_KEEPING:
            size = sum(sizes[name] for name in inputs)
        elif operator in WINDOWED:
            outputs, channels, *window = (
                weight_shapes[inputs[1]] if operator == "Conv" else [1, 1, *attributes["kernel_shape"]]
            )
            if any(2 * pad >= window[i % len(window)] for i, pad in enumerate(attributes.get("pads", ()))):
                raise ValueError(f"its {operator} pads by more than its window")
            size, patches = -(-sizes[inputs[0]] * outputs // channels), sizes[inputs[0]] * math.prod(window)
            buffers, multiplications = buffers + patches, multiplications + patches * outputs
        else:
            raise ValueError(f"its graph uses the operator {operator!r}, which is not allowed")
        name = define(node["output"], size)
        if operator == "Cast" and inputs[0] in weight_shapes:
            weight_shapes[name] = weight_shapes[inputs[0]]
    return sum(sizes.values()) + buffers, multiplications


def _text(field: list[memoryview]) -> str:
    [text] = field
    return str(text, "utf-8")


def _message(data: memoryview, names: dict[int, str]) -> dict[str, list]:
    """The values of each field of a protobuf message, which may have only the fields in `names`."""
    message = defaultdict(list)
    for count, (number, value) in enumerate(fields(data)):
        if number not in names or count >= MOST_FIELDS or isinstance(value, float):
            raise ValueError("its graph has external data, or other parts that are not allowed")
        if names[number] in ("dims", "ints") and not isinstance(value, int):
            raise ValueError("its graph has packed integers, which are not allowed")
        message[names[number]].append(value)
    return message
