import sys

import numpy as np
import pytest
from walks import walk_of

import gaitcore
from gaitcore.base.inference import OnnxNetwork
from gaitcore.freeview.maps import segment_maps


def test_opencv_stands_in_where_onnx_runtime_is_not_published(monkeypatch):
    pytest.importorskip("onnxruntime")
    onnx = gaitcore.built_in_model().camera_embedder().network.onnx
    maps = np.array([segment_maps(walk_of(1).segments[0])])
    [expected] = OnnxNetwork(onnx).run(maps=maps)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert OnnxNetwork(onnx).run(maps=maps)[0] == pytest.approx(expected, abs=0.01)
