import json
import sys

import numpy as np
import pytest

from gaitcore import GaitError
from gaitcore.scene.transformers_detector import load_detector


@pytest.fixture
def folder(tmp_path):
    """A tiny DETR that always finds people in the middle half of the picture."""
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    backbone = transformers.ResNetConfig(
        embedding_size=4, hidden_sizes=[4], depths=[1], out_features=["stage1"]
    )
    config = transformers.DetrConfig(
        backbone_config=backbone,
        d_model=32,
        encoder_layers=1,
        decoder_layers=1,
        num_queries=2,
        id2label={0: "cat", 1: "person"},
    )
    model = transformers.DetrForObjectDetection(config)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.zero_()
        model.class_labels_classifier.bias[1] = 9
    model.save_pretrained(tmp_path)
    transformers.DetrImageProcessor(do_resize=False).save_pretrained(tmp_path)
    return tmp_path


def test_boxes_are_left_top_width_and_height(folder):
    assert load_detector(str(folder))(np.zeros((40, 80, 3), np.uint8)).tolist() == [[20, 10, 40, 20]] * 2


def test_code_in_the_folder_is_not_run(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForObjectDetection": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(GaitError, match="no code of its own"):
        load_detector(str(folder))
    assert not (folder / "ran").exists()


def test_pickled_weights_are_refused(folder):
    import safetensors.torch
    import torch

    torch.save(safetensors.torch.load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(GaitError, match="safetensors"):
        load_detector(str(folder))


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(GaitError, match=r"gaitcore\[detect\]"):
        load_detector("some/model")
