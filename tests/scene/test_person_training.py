import numpy as np
import pytest
from click.testing import CliRunner

from gaitcore.base.inference import OnnxNetwork
from gaitcore.scene.channels import input_channels
from gaitcore.scene.networks import FOLDER, built_in_network, person_network
from gaitcore.simulate.pictures.composition import compose, place
from gaitcore.simulate.pictures.stock import Stock


def test_a_nearer_person_hides_a_farther_one():
    rng, stock = np.random.default_rng(0), Stock.make(1)
    far, near = place(rng, stock, True, 32, 45, 70), place(rng, stock, True, 32, 50, 80)
    picture = compose(rng, stock, (64, 96), [near, far], plate=True)
    assert picture.image.shape == picture.plate.shape == (96, 64, 3)
    assert picture.visible[0] == pytest.approx(1, abs=0.03) and picture.visible[1] < 0.7
    assert np.sum(picture.masks, 0).max() <= 255


def test_the_command_makes_both_networks_for_pictures_of_any_size(tmp_path):
    pytest.importorskip("torch"), pytest.importorskip("onnxscript")
    from gaitcore.builtin.people import main

    CliRunner().invoke(main, ["--scale", "1e-4", "-o", tmp_path], catch_exceptions=False)
    detector, segmenter = ((tmp_path / f"{name}.onnx").read_bytes() for name in ("detector", "segmenter"))
    [heat] = OnnxNetwork(detector).run(pixels=np.zeros((1, 48, 160, 3), np.uint8))
    masks, facts = OnnxNetwork(segmenter).run(pixels=np.zeros((3, 96, 64, 8), np.uint8))
    assert (heat.shape, masks.shape, facts.shape) == ((1, 5, 12, 40), (3, 96, 64), (3, 6))
    assert b".py" not in detector + segmenter
    assert person_network(detector).run(np.zeros((1, 48, 160, 3), np.uint8))[0].shape == heat.shape
    assert person_network(segmenter).run(np.zeros((3, 96, 64, 8), np.uint8))[1].size == facts.size


@pytest.mark.parametrize("name", ["detector", "segmenter"])
def test_the_kernel_gives_what_onnx_runtime_does(name):
    pytest.importorskip("onnxruntime")
    rng, stock = np.random.default_rng(0), Stock.make(1)
    picture = compose(rng, stock, (64, 96), [place(rng, stock, True, 32, 48, 70)], plate=True)
    pixels = picture.image[None]
    pixels = input_channels(pixels.copy(), picture.plate[None].copy()) if name == "segmenter" else pixels
    expected = OnnxNetwork((FOLDER / f"{name}.onnx").read_bytes()).run(pixels=pixels)
    for ours, theirs in zip(built_in_network(name).run(pixels), expected, strict=True):
        assert np.abs(ours.ravel() - theirs.ravel()).mean() < 0.02 * theirs.std()
