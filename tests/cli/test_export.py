import cv2
import numpy as np
from click.testing import CliRunner

import gaitcore
from gaitcore.cli import main
from gaitcore.freeview.maps import segment_maps
from gaitcore.models.files import BUILT_IN
from gaitcore.models.model import built_in_model
from gaitcore.simulate import Walker, side_on


def export(*arguments):
    return CliRunner().invoke(main, ["export", *map(str, arguments)])


def test_the_exported_network_gives_the_models_features(tmp_path):
    assert export("-o", tmp_path / "net.onnx").exit_code == 0
    segment = gaitcore.Walk.from_masks(side_on(Walker.random(0))).segments[0]
    net = cv2.dnn.readNetFromONNX(str(tmp_path / "net.onnx"))
    net.setInput(segment_maps(segment)[None])
    exported, own = net.forward()[0], built_in_model().camera_embedder().network.extract([segment])[0]
    assert np.linalg.norm(exported - own) < 0.02 * np.linalg.norm(own)  # the model's own run is in integers


def test_nothing_is_overwritten_and_a_rig_has_no_network(tmp_path):
    (tmp_path / "mine").write_text("mine")
    assert "kept" in export("-o", tmp_path / "mine").stderr
    assert (tmp_path / "mine").read_text() == "mine"
    assert "rig model" in export(BUILT_IN / "rig.gait", "-o", tmp_path / "net.onnx").stderr
