import numpy as np
import pytest

from gaitcore import kernels
from gaitcore.base.errors import ArrayError


def frames(count):
    rng = np.random.default_rng(count)
    flips = rng.random((count, 64, 64)) < rng.choice([0.02, 0.05, 0.4], (count, 1, 1), p=[0.6, 0.2, 0.2])
    return flips ^ (rng.random((64, 64)) < 0.5)


@pytest.mark.parametrize("count", [1, 2, 3, 4, 31, 64, 300])
def test_whole_frames_have_the_usual_head_and_shoulders(instruction_set, count):
    pixels = frames(count)
    differences = (pixels != (pixels.sum(0) > count / 2))[:, :22].sum((1, 2))
    expected = differences <= 2.2 * np.sort(differences)[count // 2] + 5
    assert np.array_equal(kernels.whole_frames(kernels.pack(pixels)), expected)


@pytest.mark.parametrize("count", [1, 2, 40])
def test_maps_follow_their_definition(instruction_set, relaid, count):
    pixels, phases = frames(count), np.random.default_rng(0).uniform(0.1, 0.4, count).cumsum()
    waves = [wave(harmonic * phases) for harmonic in (1, 2) for wave in (np.cos, np.sin)]
    later = np.interp(phases + np.pi / 4, phases, np.arange(count)).round().astype(int)
    expected = [
        pixels.mean(0),
        *(2 * np.tensordot(wave - wave.mean(), pixels, 1) / count for wave in waves),
        *(
            (pixels ^ other).mean(0)
            for other in (pixels[later], np.roll(pixels, 1, 2), np.roll(pixels, 1, 1))
        ),
    ]
    found = kernels.pooled_maps(relaid(kernels.pack(pixels)), relaid(phases))
    np.testing.assert_allclose(found, np.clip(expected, -1, 1)[..., 10:54], atol=1e-5)


def test_no_frames():
    assert kernels.whole_frames(np.zeros((0, 64), np.uint64)).shape == (0,)
    with pytest.raises(ArrayError):
        kernels.pooled_maps(np.zeros((0, 64), np.uint64), [])
