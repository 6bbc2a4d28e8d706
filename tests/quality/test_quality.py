from functools import cache

import cv2
import numpy as np
import pytest
from walks import masks_of

from gaitcore import CameraWalk, GaitError, Walk, kernels, simulate
from gaitcore.models.training.quality.spoiling import against_scenery
from gaitcore.simulate.faults import Faults
from gaitcore.tracks.silhouettes import align
from gaitcore.walks.swaps import height_logit


@cache
def close_ups(person, view=90, stature=80, **stage):
    motion, camera = simulate.straight_walk(simulate.Walker.random(person), view, **stage)
    return np.pad(
        simulate.close_up(motion, camera, stature, faults=0.4, seed=person), ((0, 0), (2, 2), (30, 30))
    )


def complaints(masks):
    """Why the masks give a poor walk or none; empty for a good one."""
    try:
        walk = Walk.from_masks(masks)
    except GaitError as error:
        return str(error)
    return walk.notes[0] if walk.poor else ""


def hidden(masks, rows):
    masks = masks.copy()
    masks[:, rows] = 0
    return masks


def reflected(masks):
    floors = [sum(cv2.boundingRect(mask)[1::2]) for mask in masks]
    return [
        np.pad(np.r_[m[:f], m[f - 40 : f][::-1]], ((0, 120 - f), (0, 0)))
        for m, f in zip(masks, floors, strict=True)
    ]


def waving(masks):
    frames = masks[len(masks) // 2][None].repeat(80, 0)
    for number, frame in enumerate(frames):
        angle = 0.4 + 0.8 * np.sin(number / 4.5)
        for side in -1, 1:
            cv2.line(
                frame, (62, 30), (int(62 + side * 32 * np.cos(angle)), int(30 - 28 * np.sin(angle))), 255, 4
            )
    return frames


def flickering(masks):
    """What a segmenter may draw on a tree."""
    rng = np.random.default_rng(0)
    noise = cv2.blur(rng.normal(size=(250, 100)), (1, 5)).reshape(-1, 10, 10)
    body = cv2.GaussianBlur(masks[20], (0, 0), 3)
    return np.array([body + 80 * cv2.resize(field, body.shape[::-1]) > 128 for field in noise])


@pytest.mark.parametrize(
    "stage",
    [
        {},
        {"stature": 60},
        {"camera_height_m": 5.5},
        {"outfit": simulate.Outfit(coat=True)},
        *({"outfit": simulate.Outfit(bag=bag)} for bag in simulate.BAGS),
    ],
)
def test_ordinary_walks_have_no_note(stage):
    for person, view in enumerate([0, 50, 90, 200, 290]):
        walk = Walk.from_masks(close_ups(person, view, **stage))
        assert (walk.notes, walk.quality > 0.75) == ((), True)


@pytest.mark.parametrize("view", [0, 50, 270])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda masks: hidden(masks, slice(62, None)), "legs are hidden"),
        (lambda masks: hidden(masks, slice(45)), "upper body is missing"),
        (lambda masks: masks[:, ::-1], "upside down"),
        (lambda masks: masks[:, :, ::2], "too narrow"),
        (reflected, "reflection"),
        (waving, "steps"),
        (flickering, ""),
    ],
)
def test_a_fault_makes_a_walk_poor_and_is_named(spoil, cause, view):
    found = complaints(spoil(close_ups(4, view)))
    assert found
    assert cause in found


def test_two_people_in_one_sequence_are_caught():
    caught = []
    for person in range(12):
        first, second = (close_ups(one, 30 * person) for one in (person, person + 20))
        caught.append(
            "someone else" in complaints(np.r_[first[: len(first) // 2], second[len(second) // 2 :]])
        )
    assert sum(caught) >= 10


def test_people_whose_masks_have_the_same_faults_are_told_apart():
    faults, caught = Faults.random(np.random.default_rng(0), 0.4), []
    for person in range(16):
        first, second = (
            simulate.close_up(
                *simulate.straight_walk(simulate.Walker.random(one), 23 * person), 80, faults=faults
            )
            for one in (person, person + 20)
        )
        caught.append(
            "someone else" in complaints(np.r_[first[: len(first) // 2], second[len(second) // 2 :]])
        )
    assert sum(caught) >= 14


def test_parts_that_vanish_before_scenery_are_seldom_taken_for_a_swap():
    rng, swaps = np.random.default_rng(0), []
    for person in range(24):
        bits = against_scenery(align(close_ups(person % 12, person % 12 * 30)).bits, 25, rng)
        swaps.append("someone else" in complaints(kernels.unpack(bits)))
    assert sum(swaps) <= 2


def test_a_jump_in_height_speaks_for_a_swap_and_steady_growth_against():
    heights = np.rint(100 * 1.01 ** np.arange(60))
    assert height_logit(heights, 30, 25) < 0 < height_logit(heights * np.repeat([1, 1.07], 30), 30, 25)


@pytest.mark.parametrize("view", [0, 180])
def test_a_clock_beneath_the_feet_does_not_turn_the_figure_upside_down(view):
    for person in range(4):
        masks = np.pad(close_ups(person, view), ((0, 0), (0, 16), (0, 0)))
        floor = max(sum(cv2.boundingRect(mask)[1::2]) for mask in masks)
        for mask in masks:
            cv2.putText(mask, "05", (44, floor + 12), cv2.FONT_HERSHEY_PLAIN, 1, 255, 2)
        assert complaints(masks) == ""
        assert complaints(masks[:, ::-1])


def test_frames_behind_an_obstacle_are_left_out():
    masks = close_ups(4, length_m=6).copy()
    masks[40:65, 60:] = 0
    walk = Walk.from_masks(masks)
    assert not walk.poor
    assert not np.isin(np.arange(42, 63), np.concatenate([s.frame_numbers for s in walk.segments])).any()


def test_a_short_clean_walk_is_usable_and_says_so():
    short, long = Walk.from_masks(close_ups(4)[:20]), Walk.from_masks(close_ups(4))
    assert not short.poor
    assert short.quality < long.quality
    assert "shorter than a gait cycle" in short.notes[0]


def test_a_lone_gei_is_usable_unless_it_shows_no_upright_person():
    gei = kernels.unpack(align(close_ups(4)).bits).mean(0)
    assert [CameraWalk.from_energy(image).poor for image in (gei, gei[::-1], gei[:38])] == [False, True, True]


@pytest.mark.parametrize("masks", [masks_of(3, 250, length_m=6), masks_of(3)[:, ::-1]])
def test_the_quality_is_stored_and_is_found_again_for_walks_that_have_none(masks):
    walk = Walk.from_masks(masks)
    arrays = walk.arrays()
    assert (Walk.from_arrays(arrays).quality, Walk.from_arrays(arrays).notes) == (walk.quality, walk.notes)
    del arrays["quality"]
    older = Walk.from_arrays(arrays | {"notes": np.array([], str)})
    assert (older.poor, older.notes) == (walk.poor, walk.notes)


def test_a_track_with_no_clean_frame_says_so():
    with pytest.raises(GaitError, match="never seen whole"):
        CameraWalk.from_silhouettes(align([]))


def test_a_swap_that_colours_missed_leaves_the_longer_person_and_a_note():
    short, long = close_ups(1)[:40], close_ups(2)
    for parts, start in ((short, long), 40), ((long, short), 0):
        silhouettes = align(np.concatenate(parts))
        assert CameraWalk.from_silhouettes(silhouettes).poor
        walk = CameraWalk.from_silhouettes(silhouettes, one_person=True)
        assert not walk.poor
        assert f"only frames {start}-{start + len(long) - 1} are used" in walk.notes[0]
        assert (walk.segments[0].start, walk.segments[-1].stop) == (start, start + len(long))
