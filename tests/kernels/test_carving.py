from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitcore.base.errors import ArrayError, GaitError
from gaitcore.geometry.camera import Camera
from gaitcore.kernels.carving import carve, lens
from gaitcore.volumetric.hull import Grid

LENSES = [
    ([0, 0, 0, 0, 0], False),
    ([-0.37, 0.2, 0.002, -0.004, -0.08], False),
    ([0.2, -0.05, -0.02, 0.01, 0.1], False),
    ([0.4, 0.1, 0.001, 0.002, 0.01, 0.7, 0.1, 0.03], False),
    ([-0.1, 0.02, -0.003, 0.001], True),
]


def scene(seed, shape=(21, 18, 70)):
    """Cameras of every lens in and around a grid, with blobs for masks."""
    rng = np.random.default_rng(seed)
    grid = Grid((0.0, 0.0, 0.0), 2 / max(*shape, 1), shape)
    cameras, masks = [], []
    for _ in range(rng.integers(1, 5)):
        size = tuple(int(side) for side in rng.integers(3, 200, 2))
        plain = Camera.looking_at(rng.normal(0.5, 1.5, 3), rng.uniform(0, 1, 3), size, rng.uniform(40, 110))
        distortion, fisheye = LENSES[rng.integers(len(LENSES))]
        cameras.append(
            Camera(
                "c",
                size,
                plain.matrix,
                plain.rotation,
                plain.translation,
                np.array(distortion, float),
                fisheye,
            )
        )
        blobs = cv2.resize(rng.random(rng.integers(2, 9, 2)), size)
        masks.append(
            (blobs > rng.uniform(0.1, 0.6)).astype(np.uint8) * rng.integers(1, 256, blobs.shape, np.uint8)
        )
    return grid, cameras, masks


def naive(grid, cameras, masks, tolerance, min_views):
    points = grid.metres(np.indices(grid.shape).reshape(3, -1).T)
    agree, dissent = np.zeros((2, len(points)), int)
    for camera, mask in zip(cameras, masks, strict=True):
        pixels = np.rint(camera.project(points))
        seen = ((pixels >= 0) & (pixels < camera.size)).all(axis=1)
        on = mask[*pixels[seen].astype(int).T[::-1]] != 0
        agree[seen] += on
        dissent[seen] += ~on
    return ((dissent <= tolerance) & (agree >= min_views)).reshape(grid.shape)


@given(
    seed=st.integers(0, 10**6),
    shape=st.sampled_from([(21, 18, 70), (67, 9, 33), (5, 130, 12)]),
    data=st.data(),
)
def test_keeps_exactly_the_voxels_of_the_naive_test(instruction_set, seed, shape, data):
    grid, cameras, masks = scene(seed, shape)
    tolerance = data.draw(st.integers(0, len(cameras) - 1))
    min_views = data.draw(st.integers(1, len(cameras)))
    volume = carve(masks, grid.lenses(cameras), shape, tolerance, min_views)
    expected = naive(grid, cameras, masks, tolerance, min_views)
    assert np.array_equal(volume.dense(), expected)
    assert len(volume.columns) == expected.any(axis=2).sum()
    assert np.array_equal(np.unique(volume.voxels(), axis=0), np.argwhere(expected))


@pytest.mark.parametrize(("distortion", "fisheye"), LENSES)
def test_rounding_never_moves_a_voxel_to_another_pixel(instruction_set, distortion, fisheye):
    """On a chequered mask, the least slip shows."""
    grid, size = Grid((0.7, 0.5, 0.2), 0.005, (40, 40, 40)), (1920, 1080)
    plain = Camera.looking_at((3, -2, 2), (0, 0, 1), size, 80)
    camera = replace(plain, distortion=np.array(distortion, float), fisheye=fisheye)
    mask = np.tile(np.eye(2, dtype=np.uint8), (540, 960))
    volume = carve([mask], grid.lenses([camera]), grid.shape).dense()
    assert 0.4 < volume.mean() < 0.6
    assert np.array_equal(volume, naive(grid, [camera], [mask], 0, 1))


def test_voxels_behind_a_camera_are_not_seen(instruction_set):
    pose = np.c_[np.eye(3), [-2, -2, -4.5]]
    volume = carve([np.ones((99, 99), bool)], [lens(pose, [[1, 0, 49], [0, 1, 49], [0, 0, 1]])], (5, 5, 10))
    assert (
        volume.dense().all(axis=(0, 1)).tolist()
        == volume.dense().any(axis=(0, 1)).tolist()
        == [False] * 5 + [True] * 5
    )


def test_layout_and_threads_change_nothing(relaid, three_threads):
    grid, cameras, masks = scene(3, (70, 70, 9))
    volume = carve(
        [relaid(mask.astype(np.uint16)) for mask in masks], relaid(grid.lenses(cameras)), grid.shape, 0, 1
    )
    assert len(volume.columns)
    assert np.array_equal(volume.dense(), naive(grid, cameras, masks, 0, 1))


@pytest.mark.parametrize("shape", [(0, 4, 4), (4, 4, 0), (9, 9, 9)])
def test_nothing_to_carve(shape):
    grid, cameras, masks = scene(1, shape)
    volume = carve([0 * mask for mask in masks], grid.lenses(cameras), shape)
    assert volume.voxels().shape == (0, 3)
    assert volume.dense().shape == shape


def test_refuses_what_does_not_fit():
    row, mask = lens(np.eye(3, 4), np.eye(3)), np.ones((4, 4), np.uint8)
    for masks, options in [([mask, mask], {}), ([mask[0]], {}), ([mask[:0]], {}), ([mask], {"tolerance": 1})]:
        with pytest.raises(ArrayError):
            carve(masks, [row], (4, 4, 4), **options)
    with pytest.raises(GaitError, match="over the limit"):
        carve([mask], [row], (10**4, 10**4, 10**4))
    with pytest.raises(ArrayError, match="reach"):
        lens(np.eye(3, 4), np.eye(3), [0.1])
