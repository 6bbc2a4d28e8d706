import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest
from walks import masks_of, saved

import gaitcore
from gaitcore import GaitError, Walk, kernels, simulate
from gaitcore.freeview.trajectory import turn
from gaitcore.walks.groups import link_companions

WALKER = simulate.Walker.random(3)


def aligned(masks):
    return kernels.unpack(kernels.align_silhouettes(masks).bits) * np.uint8(255)


def filmed(motion, camera):
    return np.array([mask for (mask,) in simulate.film([motion], [camera])])


@pytest.mark.parametrize(
    ("view", "fps", "pace"),
    [(90, 25, 1), (0, 25, 1), (135, 10, 1), (270, 120, 1), (90, 25, 0.7), (0, 25, 0.7), (45, 30, 1.25)],
)
def test_the_period_is_the_walkers_own(view, fps, pace):
    motion, camera = simulate.straight_walk(WALKER, view, fps=fps, pace=pace, size=(200, 136))
    assert Walk.from_masks(filmed(motion, camera), fps=fps).period == pytest.approx(motion.period, rel=0.06)


@pytest.mark.parametrize("view", [0, 90, 180])
@pytest.mark.parametrize("cycle_s", [0.75, 1.5])
def test_a_brisk_cycle_is_not_a_slow_step(view, cycle_s):
    motion, camera = simulate.straight_walk(WALKER, view, length_m=6, distance_m=9)
    walk = Walk.from_masks(simulate.close_up(motion, camera), view, fps=motion.period / cycle_s)
    assert walk.period == pytest.approx(motion.period, rel=0.06)


@pytest.mark.parametrize("view", range(0, 360, 45))
def test_the_view_comes_from_the_trajectory_with_no_calibration(view):
    motion, camera = simulate.straight_walk(WALKER, view, distance_m=8)
    for segment in Walk.from_masks(filmed(motion, camera)).segments:
        assert segment.view_source == "trajectory"
        assert abs(turn(segment.view, motion.views(camera)[(segment.start + segment.stop) // 2])) < 9


def test_the_field_of_view_counts():
    masks = masks_of(3, 45, fov=80, distance_m=6, length_m=2.5)
    told, untold = (Walk.from_masks(masks, fov=fov).segments[0].view for fov in (80, None))
    assert abs(told - 45) < 6 < abs(untold - 45)


def test_a_turn_is_cut_into_views_by_a_calibrated_camera():
    motion = WALKER.walk([(-2, -2), (2, -2), (2, 2)])
    camera = simulate.camera_ring(radius_m=8, height_m=4)[0]
    segments = Walk.from_masks(filmed(motion, camera), camera=camera).segments
    errors = [abs(turn(s.view, motion.views(camera)[(s.start + s.stop) // 2])) for s in segments]
    assert np.median(errors) < 9
    assert abs(turn(segments[0].view, segments[-1].view)) > 45


@pytest.mark.parametrize("view", [40, 90, 140, 220, 270, 320])
def test_aligned_masks_and_lone_geis_get_a_view_from_their_looks(view, tmp_path):
    masks = aligned(masks_of(3, view, distance_m=9))
    cv2.imwrite(str(tmp_path / "gei.png"), cv2.resize(masks.mean(0), (128, 128)).astype(np.uint8))
    for walk in Walk.from_masks(masks), *gaitcore.read_walks(tmp_path / "gei.png"):
        (segment,) = walk.segments
        assert segment.view_source == "appearance"
        assert abs(turn(segment.view, view)) < 25


def test_a_walk_to_the_right_is_stored_as_one_to_the_left():
    left, right = (Walk.from_masks(masks).segments[0] for masks in (masks_of(3), masks_of(3)[..., ::-1]))
    assert right.view == pytest.approx(360 - left.view, abs=0.5)
    assert np.abs(left.gei - right.gei).mean() < 0.002


def test_the_gei_counts_each_phase_once():
    masks = aligned(masks_of(3, distance_m=30, fov=10))
    period = Walk.from_masks(masks, 90).period
    whole, more = (Walk.from_masks(masks[: round(cycles * period)], 90).segments[0] for cycles in (2, 2.25))
    plain = kernels.unpack(more.bits).mean(0)
    assert np.abs(more.gei - whole.gei).sum() < 0.8 * np.abs(plain - whole.gei).sum()


def test_frames_cut_by_the_edge_are_left_out():
    masks = masks_of(3)[:, :, 60:]
    walk = Walk.from_masks(masks)
    assert masks[walk.stop + 2, :, 0].any()
    assert not masks[walk.stop - 1, :, 0].any()


def test_gaps_keep_their_frame_numbers_and_the_period(tmp_path):
    masks = masks_of(3)
    frames = np.flatnonzero(np.arange(len(masks)) % 7 > 1)
    np.savez(tmp_path / "walk.npz", masks=masks[frames], frames=frames + 100)
    (walk,) = gaitcore.read_walks(tmp_path / "walk.npz")
    assert walk.segments[0].start == 102
    assert walk.period == pytest.approx(Walk.from_masks(masks).period, abs=1)


def test_a_pause_is_left_out():
    masks = masks_of(3, distance_m=9, length_m=6)
    paused = np.concatenate([masks[:55], masks[55:56].repeat(150, 0), masks[55:]])
    assert not any(segment.start < 130 < segment.stop for segment in Walk.from_masks(paused).segments)


def test_a_walk_shorter_than_a_cycle_is_used_and_says_so():
    assert not Walk.from_masks(masks_of(3)).notes
    assert "shorter than a gait cycle" in Walk.from_masks(masks_of(3)[:18]).notes[0]


def shaky(masks):
    rng = np.random.default_rng(0)
    return np.array(
        [
            np.roll(mask, rng.integers(-1, 2), 1) & (255 * (rng.random(mask.shape) > 0.03)).astype(np.uint8)
            for mask in masks
        ]
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda masks: masks[:9], "9 usable frames"),
        (lambda masks: masks * 0, "empty"),
        (lambda masks: masks[:, ::9, ::9], "pixels tall"),
        (lambda masks: masks[:, :100], "edge"),
        (lambda masks: np.rot90(masks, 1, (1, 2)), "wider than tall"),
        (lambda masks: masks[30:31].repeat(60, 0), "no steps"),
        (lambda masks: shaky(masks[30:31].repeat(60, 0)), "no steps"),
        (lambda masks: aligned(masks[30:31].repeat(60, 0)), "hardly changes"),
        (
            lambda masks: np.array([np.roll(masks[30], 2 * step, 1) for step in range(-25, 25)]),
            "hardly changes",
        ),
    ],
)
def test_no_walk_says_why(spoil, cause):
    with pytest.raises(GaitError, match=cause):
        Walk.from_masks(spoil(masks_of(3)))


@pytest.mark.parametrize(
    "known", [{"view": np.nan}, {"fps": 0}, {"fps": np.nan}, {"fov": 180}, {"camera": "cam1"}, {"view": "90"}]
)
def test_impossible_facts_are_refused(known, tmp_path):
    with pytest.raises(GaitError):
        gaitcore.read_walks(saved(tmp_path / "walk.npy", masks_of(3)), **known)


def test_masks_of_two_people_give_two_walks(tmp_path):
    motions = [simulate.Walker.random(n).walk([(2 * n - 0.5, 0), (2 * n - 4.5, 0)]) for n in (1, 2)]
    camera = simulate.straight_walk(WALKER, 90, distance_m=9)[1]
    masks = np.array([mask for (mask,) in simulate.film(motions, [camera])])
    walks = gaitcore.read_walks(saved(tmp_path / "two.npy", masks))
    assert len(walks) == 2
    with pytest.raises(GaitError, match="several people walk together"):
        gaitcore.Gallery().enroll("ana", walks)
    with pytest.raises(GaitError, match="more than one"):
        Walk.from_masks(masks)


def test_masks_of_people_in_turn_give_a_walk_each(tmp_path):
    masks = np.concatenate([masks_of(3), 0 * masks_of(3), masks_of(4)])
    assert len(gaitcore.read_walks(saved(tmp_path / "turns.npy", masks))) == 2


def test_numpy_numbers_serve_as_facts():
    walk = Walk.from_masks(masks_of(3), np.uint8(90), fps=np.uint8(25))
    assert (walk.segments[0].view, walk.period) == (90, Walk.from_masks(masks_of(3)).period)


def test_a_walk_survives_arrays_and_pickling():
    walk = Walk.from_masks(masks_of(3, 250))
    for copy in Walk.from_arrays(walk.arrays()), pickle.loads(pickle.dumps(walk)):
        assert (copy.period, copy.source, copy.segments[0].view) == (
            walk.period,
            walk.source,
            walk.segments[0].view,
        )
        assert np.array_equal(copy.segments[0].bits, walk.segments[0].bits)


def test_companions_are_the_walks_in_view_together_and_pickle_alone():
    walk = Walk.from_masks(masks_of(3))
    chain = link_companions([replace(walk, track=n, start=60 * n, stop=60 * n + 100) for n in range(3000)])
    assert [[other.track for other in one.companions] for one in chain[:3]] == [[1], [0, 2], [1, 3]]
    assert len(pickle.dumps(chain[5])) < 1.1 * len(pickle.dumps(walk))
    assert not Walk.from_arrays(chain[5].arrays()).companions
