import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from gaitcore import kernels
from gaitcore.base.errors import GaitError
from gaitcore.base.inference import OnnxNetwork
from gaitcore.freeview import Segment
from gaitcore.freeview.maps import SHAPE, segment_maps
from gaitcore.freeview.network import Network
from gaitcore.freeview.strip_layers import strip_network
from gaitcore.models.model import built_in_model
from gaitcore.simulate import Walker, close_up, straight_walk

PEOPLE = 12


def segments(view, seed):
    for person in range(PEOPLE):
        motion, camera = straight_walk(Walker.random(person), view, seed, length_m=3)
        bits = kernels.align_silhouettes(close_up(motion, camera, faults=0.3, seed=person + seed)).bits
        yield Segment(view, 0, len(bits), motion.period, bits)


@pytest.fixture(scope="module")
def network():
    return built_in_model().camera_embedder().network


@pytest.mark.parametrize(
    ("change", "least"),
    [(lambda s: s, 10), (Segment.as_gei, 8), (lambda s: replace(s, bits=s.bits[:10]), 7)],
    ids=["frames", "lone GEI", "ten frames"],
)
def test_people_are_matched_across_views(network, change, least):
    gallery, probes = (
        network.extract(list(segments(90, 0))),
        network.extract(list(map(change, segments(54, 1)))),
    )
    likeness = probes @ (gallery / np.linalg.norm(gallery, axis=1, keepdims=True)).T
    assert (likeness.argmax(1) == np.arange(PEOPLE)).sum() >= least


def test_threads_and_copies_give_the_same_embedding(network):
    some = list(segments(90, 0))
    expected = network.extract(some)
    assert expected.dtype == np.float32
    assert network.extract([]).shape == (0, expected.shape[1])
    copies = [network] * 3 + [pickle.loads(pickle.dumps(network)), Network.from_arrays(network.arrays())]
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda copy: copy.extract(some), copies):
            np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_damaged_network_is_refused(network):
    with pytest.raises(GaitError, match="damaged"):
        Network(network.onnx[:5000]).extract([])


def test_the_kernel_gives_what_onnx_runtime_does(network):
    assert strip_network(network.onnx, SHAPE)
    maps = segment_maps(next(segments(54, 0)))
    expected = OnnxNetwork(network.onnx).run(maps=np.array([maps]))[0].ravel()
    assert np.linalg.norm(network.run(maps) - expected) < 0.005 * np.linalg.norm(expected)


@pytest.mark.parametrize("operator", ["Relu", "Transpose"])
def test_other_layers_run_as_their_graph_says(network, operator):
    onnx = pytest.importorskip("onnx")
    model = onnx.load_from_string(network.onnx)
    node = next(node for node in model.graph.node if node.op_type == operator)
    if operator == "Relu":
        node.op_type = "Identity"
    else:
        node.attribute[0].ints[:] = range(4)
        del model.graph.value_info[:]
    other, maps = Network(model.SerializeToString()), segment_maps(next(segments(54, 0)))
    assert np.array_equal(other.run(maps), OnnxNetwork(other.onnx).run(maps=np.array([maps]))[0].ravel())
    assert not np.allclose(other.run(maps), network.run(maps), atol=0.1)
