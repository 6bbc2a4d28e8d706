from dataclasses import replace

import cv2
import numpy as np
import pytest

from gaitcore.base.errors import ArrayError
from gaitcore.simulate import (
    BAGS,
    Outfit,
    Walker,
    camera_at,
    camera_ring,
    close_up,
    film,
    film_colour,
    side_on,
    straight_walk,
)
from gaitcore.simulate.skeleton import FOOT, PELVIS

ANA, BEN = Walker.random(1), Walker.random(2)


def test_seeds_decide_everything():
    masks = side_on(ANA, 54, seed=3, faults=1)
    assert np.array_equal(masks, side_on(Walker.random(1), 54, seed=3, faults=1))
    assert not np.array_equal(masks[:30], side_on(ANA, 54, seed=4, faults=1)[:30])
    assert set(np.unique(masks)) == {0, 255}


@pytest.mark.parametrize(("view", "across", "growth"), [(0, 0, 1), (90, -1, 0), (180, 0, -1), (270, 1, 0)])
def test_views_follow_the_convention(view, across, growth):
    motion, camera = straight_walk(ANA, view)
    masks = side_on(ANA, view)
    x, _, _, height = np.subtract(cv2.boundingRect(masks[-1]), cv2.boundingRect(masks[0]))
    assert (np.sign(round(x / 150)), np.sign(round(height / 50))) == (across, growth)
    assert np.cos(np.radians(motion.views(camera)[len(motion) // 2] - view)) > 0.999


@pytest.mark.parametrize("seed", range(5))
def test_the_truth_matches_the_masks(seed):
    motion, camera = straight_walk(Walker.random(seed), 90, length_m=8, distance_m=20)
    boxes = np.array([cv2.boundingRect(mask) for mask in close_up(motion, camera, 100)])
    assert boxes[:, 3].max() == pytest.approx(100, abs=5)
    spectrum = np.abs(np.fft.rfft(boxes[:, 2] - boxes[:, 2].mean(), 4096))
    assert 2 * 4096 / spectrum.argmax() == pytest.approx(motion.period, rel=0.03)


def test_the_standing_foot_stays_on_the_ground_and_hardly_slides():
    motion = ANA.walk([(0, 0), (6, 0)])
    ankle, pelvis = motion.poses[:, FOOT, :, 3], motion.poses[:, PELVIS, :, 3]
    standing = np.abs(motion.phases[1:] % 1 - 0.25) < 0.12
    assert ankle[1:][standing, 2] == pytest.approx(0.07, abs=0.03)
    assert abs(np.diff(ankle[:, 0])[standing].mean()) < 0.25 * np.diff(pelvis[:, 0]).mean()


def test_a_path_is_followed_round_its_corners_at_the_pace_asked_for():
    path = [(0, 0), (3, 0), (3, 3)]
    motion = ANA.walk(path)
    assert motion.positions[-1] == pytest.approx([3, 3], abs=0.1)
    assert motion.headings[[0, -1]] == pytest.approx([0, 90])
    assert np.abs(np.diff(motion.headings)).max() < 12
    assert len(ANA.walk(path, pace=0.7)) / len(motion) == pytest.approx(1 / 0.7, rel=0.06)


@pytest.mark.parametrize("outfit", [Outfit(coat=True), *(Outfit(bag=bag) for bag in BAGS)])
def test_coats_and_bags_add_bulk(outfit):
    assert side_on(ANA, 54, outfit=outfit).mean() > 1.02 * side_on(ANA, 54).mean()


def test_faults_damage_masks_but_leave_the_person():
    exact, faulty = side_on(ANA, 90) > 0, side_on(ANA, 90, faults=1) > 0
    assert 0.6 < (exact & faulty).sum() / (exact | faulty).sum() < 0.98


def test_several_walkers_enter_in_turn_before_every_camera():
    motions = [ANA.walk([(0, -1), (0.5, -1)]), BEN.walk([(0, 1), (0.5, 1)], start=20)]
    cameras = camera_ring(3, size=(160, 120))
    masks = np.array(list(film(motions, cameras)))
    assert masks.shape == (20 + len(motions[1]), 3, 120, 160)
    assert masks.any((2, 3))[[0, 19, 20]].tolist() == [[True] * 3, [False] * 3, [True] * 3]
    pictures = np.array(list(film_colour(motions, cameras))).astype(int)
    change = np.abs(pictures[20] - pictures[19]).max(-1)
    assert change[masks[20] > 0].min() > 20
    assert np.median(change[masks[20] == 0]) < 7


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: ANA.walk([(0, 0)]),
        lambda: ANA.walk([(0, 0), (np.nan, 0)]),
        lambda: ANA.walk([(0, 0), (1, 0)], pace=0),
        lambda: Outfit(bag="trunk"),
        lambda: side_on(ANA, faults=-1),
        lambda: next(film([ANA.walk([(0, 0), (1, 0)])], [replace(camera_at(0), distortion=np.ones(5))])),
    ],
)
def test_mistakes_are_refused(mistake):
    with pytest.raises(ArrayError):
        mistake()
