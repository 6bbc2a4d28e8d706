import sys
from dataclasses import replace

import pytest
from walks import walk_of

import gaitcore
from gaitcore.models.model import model_from_bytes


def test_opencv_stands_in_where_onnx_runtime_is_not_published(monkeypatch):
    pytest.importorskip("onnxruntime")
    model = gaitcore.built_in_model()
    expected = model.embed(walk_of(1))
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert model_from_bytes(model.data, "copy").embed(replace(walk_of(1))) == pytest.approx(
        expected, abs=0.005
    )
