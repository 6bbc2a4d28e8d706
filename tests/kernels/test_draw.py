import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitcore.base.errors import ArrayError
from gaitcore.kernels.draw import draw_limbs

SIZE = (90, 70)


def scene(seed):
    """One limb on two randomly turned bones, under a parallel projection that may put it off the edge."""
    rng = np.random.default_rng(seed)
    poses = np.zeros((1, 2, 3, 4), np.float32)
    poses[0, :, :2, :3] = np.linalg.qr(rng.normal(size=(2, 3, 3)))[0][:, :2]
    poses[0, :, :, 3] = np.c_[rng.uniform(0, SIZE, (2, 2)), [1, 1]]
    ends = np.c_[rng.normal(0, 3, (2, 3)), rng.uniform(4, 40 if seed % 2 else 8, (2, 3))].astype(np.float32)
    return poses, np.array([[0, 1]], np.int32), ends[None], np.array([200], np.uint8)


def naive_depths(poses, ends):
    """How far each pixel is inside each end's ellipse, and inside their convex hull, by support functions."""
    turns = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    normals = np.c_[np.cos(turns), np.sin(turns)]
    pixels = np.dstack(np.meshgrid(range(SIZE[0]), range(SIZE[1]))) @ normals.T
    supports = [
        normals @ (pose[:2] @ [*end[:3], 1]) + np.linalg.norm(normals @ pose[:2, :3] * end[3:], axis=1)
        for pose, end in zip(poses, ends, strict=True)
    ]
    return [(support - pixels).min(2) for support in (*supports, np.maximum(*supports))]


@given(st.integers(0, 10**6))
def test_a_limb_covers_its_ends_and_stays_in_their_hull(instruction_set, seed):
    poses, bones, ends, shades = scene(seed)
    drawn = draw_limbs(SIZE, poses, bones, ends, shades)[0] == 200
    first, second, hull = naive_depths(poses[0], ends[0])
    assert drawn[np.maximum(first, second) > 0.05].all()
    assert not drawn[hull < -0.05].any()
    assert drawn.sum() > 0.85 * (hull > 0).sum()


def test_size_falls_with_distance_and_nothing_behind_the_lens_is_drawn(instruction_set):
    poses = [[[[100, 0, 45, 45 * z], [0, 100, 35, 35 * z], [0, 0, 1, z]]] for z in (2, 4, -2, np.nan)]
    images = draw_limbs(SIZE, poses, [[0, 0]], [[[0, 0, 0, 0.5, 0.5, 0.5]] * 2], np.ones(1, np.uint8))
    assert images.sum((1, 2)) == pytest.approx(np.pi * np.array([25, 12.5, 0, 0]) ** 2, rel=0.02)


def test_any_layout_gives_the_same_image(relaid):
    assert np.array_equal(draw_limbs(SIZE, *map(relaid, scene(1))), draw_limbs(SIZE, *scene(1)))


def test_no_frames_and_no_limbs():
    poses, *limbs = scene(1)
    assert draw_limbs(SIZE, poses[:0], *limbs).shape == (0, 70, 90)
    assert not draw_limbs(SIZE, poses, *(array[:0] for array in limbs)).any()


def test_a_bone_with_no_pose_is_refused():
    poses, bones, ends, shades = scene(1)
    with pytest.raises(ArrayError, match="no pose"):
        draw_limbs(SIZE, poses, bones + 1, ends, shades)
