import io
from itertools import pairwise

import numpy as np
import pytest

onnx = pytest.importorskip("onnx")

from onnx import helper, numpy_helper  # noqa: E402

import gaitcore  # noqa: E402
from gaitcore.base.errors import GaitError  # noqa: E402
from gaitcore.freeview.maps import SHAPE  # noqa: E402
from gaitcore.freeview.network import Network  # noqa: E402
from gaitcore.models.model import built_in_model  # noqa: E402

node = helper.make_node


def model_of(*nodes, **weights):
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info("maps", onnx.TensorProto.FLOAT, [1, *SHAPE])],
        [helper.make_tensor_value_info("out", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])


def convolution(outputs=2, **attributes):
    kernel = np.ones((outputs, SHAPE[0], 1, 1), np.float32)
    return model_of(node("Conv", ["maps", "w"], ["out"], **attributes), w=kernel)


def test_a_network_of_another_shape_runs():
    found = Network(convolution().SerializeToString()).run(np.ones(SHAPE, np.float32))
    assert found.tolist() == [SHAPE[0]] * (2 * 64 * 44)


def test_a_model_file_cannot_take_its_weights_from_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(convolution(), "net.onnx", save_as_external_data=True, location="other", size_threshold=0)
    arrays = dict(np.load(io.BytesIO(built_in_model().data)))
    [key] = (key for key in arrays if key.endswith("onnx"))
    with (tmp_path / "model.gait").open("wb") as file:
        np.savez(file, **arrays | {key: np.fromfile("net.onnx", np.uint8)})
    with pytest.raises(GaitError, match=r"model\.gait.*external data"):
        gaitcore.load_model("model.gait")


def doubling():
    names = ["maps", *map(str, range(30)), "out"]
    return model_of(*(node("Concat", [a, a], [b], axis=1) for a, b in pairwise(names)))


def empty_but_huge_weights():
    model = convolution()
    model.graph.initializer[0].dims[0] = 2**40
    return model


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (model_of(node("Expand", ["maps", "to"], ["out"]), to=np.array([10**6, 1, 1, 1])), "Expand"),
        (model_of(node("Loop", ["", ""], ["out"], body=convolution().graph)), "not allowed"),
        (model_of(node("Relu", ["maps"], ["out"], domain="com.microsoft")), "not allowed"),
        (convolution(pads=[10**5] * 4), "pads"),
        (convolution(outputs=10**5), "too much"),
        (doubling(), "too much"),
        (empty_but_huge_weights(), "too much"),
    ],
    ids=["expand", "loop", "domain", "pads", "channels", "doubling", "weights"],
)
def test_a_graph_of_unbounded_cost_is_refused(model, cause):
    with pytest.raises(GaitError, match=cause):
        Network(model.SerializeToString())


def test_any_damage_gives_a_clear_error_or_a_result():
    whole, rng = convolution().SerializeToString(), np.random.default_rng(0)
    refused = 0
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[rng.integers(len(whole))] = rng.integers(256)
        try:
            Network(bytes(damaged)).run(np.ones(SHAPE, np.float32))
        except GaitError:
            refused += 1
    assert refused > 100
