import numpy as np
import pytest

from gaitcore.base.errors import ArrayError
from gaitcore.tracks.particles import ParticleFilter


def test_particles_start_with_the_stated_spread():
    particles = ParticleFilter([3, -1], 2, 0, count=5000).particles
    assert particles.mean(0) == pytest.approx([3, -1], abs=0.1)
    assert particles.std(0) == pytest.approx([2, 2], rel=0.05)


def test_update_gives_the_weighted_mean_and_resamples_by_weight():
    tracker = ParticleFilter([0, 0], 1, 0, count=2000)
    before = tracker.particles
    tracker.weigh(before[:, 0])
    tracker.weigh_near([0, 1], 0.5)
    tracker.update()
    weights = np.exp(before[:, 0] - ((before - [0, 1]) ** 2).sum(1) / 0.5)
    assert tracker.position == pytest.approx(np.average(before, 0, weights))
    assert tracker.particles.mean(0) == pytest.approx(tracker.position, abs=0.02)


@pytest.mark.parametrize("layout", [np.asfortranarray, lambda a: a.astype(">f8"), lambda a: a[::2]])
def test_weighing_by_points_matches_the_formula(layout):
    points = layout(np.random.default_rng(0).normal(0.3, 0.3, (60, 3)))
    tracker = ParticleFilter([0, 0, 0], 0.3, 0)
    before = tracker.particles
    masses = np.maximum(1 - ((before[:, None] - points) ** 2).sum(2) / 0.25, 0).sum(1)
    assert tracker.weigh_points(points, 0.5, 8) == pytest.approx(masses.max())
    tracker.update()
    assert tracker.position == pytest.approx(np.average(before, 0, np.exp(8 * masses / masses.max())))


@pytest.mark.parametrize("axes", [2, 3])
def test_it_learns_a_velocity_and_coasts_without_observations(axes):
    rng, tracker = np.random.default_rng(1), ParticleFilter(np.zeros(axes), 0.05, 0.05)
    for step in range(1, 61):
        tracker.predict(0.02, 0.005)
        tracker.weigh_points(rng.normal(0.04 * step, 0.1, (50 * (step <= 50), axes)), 0.4, 20)
        tracker.update()
    assert tracker.position == pytest.approx([2.4] * axes, abs=0.2)


def test_wrong_shapes_are_refused():
    tracker = ParticleFilter([0, 0], 1, 1)
    with pytest.raises(ArrayError):
        tracker.weigh(np.zeros(3))
    with pytest.raises(ArrayError):
        tracker.weigh_points(np.zeros((4, 3)), 1, 1)
