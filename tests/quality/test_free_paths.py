"""People who turn, stop and change pace, cameras that move, and recordings at the wrong speed."""

from dataclasses import replace

import numpy as np
import pytest
from walks import masks_of

from gaitcore import CameraWalk, Walk, simulate
from gaitcore.freeview.trajectory import turn
from gaitcore.geometry.camera import Camera
from gaitcore.tracks.silhouettes import align

WALKER = simulate.Walker.random(3)


def followed(view=90, **stage):
    """Masks in which the walker stays in the middle, and the motion that they show."""
    motion, camera = simulate.straight_walk(WALKER, view, **stage)
    return simulate.close_up(motion, camera, 70, faults=0.3), motion


@pytest.mark.parametrize(("person", "way"), [(1, 1), (2, -1)])
def test_a_circle_in_a_following_crop_gives_a_segment_for_each_view(person, way):
    around = 1.4 * np.exp(1j * way * np.linspace(0, 4 * np.pi, 100))
    motion = simulate.Walker.random(person).walk(np.c_[around.real, around.imag], fps=20)
    camera = simulate.camera_at(20, camera_height_m=1.7)
    walk = Walk.from_masks(simulate.close_up(motion, camera, 70, faults=0.3), fps=20)
    errors = [abs(turn(s.view, motion.views(camera)[(s.start + s.stop) // 2])) for s in walk.segments]
    assert not walk.notes
    assert {segment.view_source for segment in walk.segments} == {"appearance"}
    assert np.median(errors) < 12
    assert max(segment.cycles for segment in walk.segments) < 2.2
    assert [s.period for s in walk.segments] == pytest.approx([motion.period] * len(errors), rel=0.12)


def test_each_pace_gets_its_own_segment_and_period():
    (slow, first), (brisk, second) = (followed(pace=pace, length_m=6, distance_m=40) for pace in (0.6, 1.3))
    segments = Walk.from_masks(np.concatenate([slow, brisk])).segments
    assert [segments[0].period, segments[-1].period] == pytest.approx([first.period, second.period], rel=0.06)


@pytest.mark.parametrize("view", [None, 90])
def test_standing_frames_are_left_out_with_no_trajectory(view):
    masks, motion = followed(length_m=6, distance_m=20)
    walk = Walk.from_masks(np.concatenate([masks[:55], masks[55:56].repeat(100, 0), masks[55:]]), view)
    used = np.concatenate([segment.frame_numbers for segment in walk.segments])
    assert not walk.poor
    assert not np.isin(np.arange(65, 145), used).any()
    assert len(used) > 0.8 * len(masks)
    assert walk.period == pytest.approx(motion.period, rel=0.06)


@pytest.mark.parametrize("view", [90, 35, 10])
@pytest.mark.parametrize("times", [2.3, 4, 8])
def test_slow_motion_is_used_and_named(view, times):
    masks, motion = followed(view, fps=15 * times, length_m=3.2)
    walk = Walk.from_masks(masks, fps=15)
    assert walk.period == pytest.approx(motion.period, rel=0.08)
    assert not walk.poor
    assert "slow motion" in " ".join(walk.notes)


@pytest.mark.parametrize("times", [1.6, 2.4])
def test_a_recording_that_runs_too_fast_is_used(times):
    masks, motion = followed(fps=30 / times)
    walk = Walk.from_masks(masks, fps=30)
    assert walk.period == pytest.approx(motion.period, rel=0.06)
    assert not walk.notes


@pytest.mark.parametrize("view", [54, 90, 126])
def test_one_cycle_is_enough_for_the_period_from_the_side(view):
    masks, motion = followed(view)
    assert Walk.from_masks(masks[10 : 10 + round(motion.period)]).period == pytest.approx(
        motion.period, rel=0.12
    )


@pytest.mark.parametrize("shifts", ["measured", "unknown", "missed"])
def test_a_pan_gives_the_trajectory_only_if_it_is_measured(shifts):
    motion, fixed = simulate.straight_walk(WALKER, 60, distance_m=8, size=(264, 180))
    cameras = [Camera.looking_at(fixed.centre, (*place, 0.9), fixed.size, 50) for place in motion.positions]
    masks = [
        next(
            simulate.film(
                [replace(motion, poses=motion.poses[n : n + 1], positions=motion.positions[n:])], [one]
            )
        )[0]
        for n, one in enumerate(cameras)
    ]
    east, north = (motion.positions - fixed.centre[:2]).T
    panned = fixed.matrix[0, 0] * np.c_[np.unwrap(np.arctan2(north, east)), 0 * east]
    scale = {"measured": 1, "unknown": np.nan, "missed": 0}[shifts]
    for segment in CameraWalk.from_silhouettes(align(masks, camera_shifts=scale * panned)).segments:
        assert segment.view_source == ("trajectory" if shifts == "measured" else "appearance")
        assert abs(turn(segment.view, motion.views(fixed)[(segment.start + segment.stop) // 2])) < 15


def test_a_path_that_runs_against_the_steps_is_not_trusted():
    masks = masks_of(3)
    silhouettes = align(masks)
    overtaken = 2 * (silhouettes.centres - silhouettes.centres[0]) * (1, 0)
    (segment,) = CameraWalk.from_silhouettes(align(masks, camera_shifts=overtaken)).segments
    assert segment.view_source == "appearance"
    assert abs(turn(segment.view, 90)) < 20
