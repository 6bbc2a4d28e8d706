import numpy as np
import pytest

from gaitcore.freeview.peaks import best_peak
from gaitcore.freeview.regression import velocity
from gaitcore.freeview.weights import hat_weights, phase_shares


def naive_peak(curve, periods, prior):
    lags, samples = curve.nonzero()[0], np.outer([0.25, 0.5, 0.75, 1, 1.25], periods)
    quarter, half, late, whole, beyond = np.interp(samples, lags, curve[lags], right=np.nan)
    step = half - (quarter + np.where(np.isnan(late), quarter, late)) / 2
    cycle = whole - (late + np.where(np.isnan(beyond), late, beyond)) / 2
    score = np.where(np.isnan(cycle), np.where(step > 0.3, step, 0), cycle + np.fmax(step, 0))
    if score[best := (score * prior).argmax()] <= 0:
        return None
    near = slice(max(best - 13, 0), best + 14)
    weights = np.maximum(score[near] - 0.9 * score[near].max(), 0)
    return pytest.approx(
        (np.average(periods[near], weights=weights), step[best], cycle[best], score[best]), nan_ok=True
    )


@pytest.mark.parametrize("lags", [5, 18, 30, 63])
@pytest.mark.parametrize("missing", [0, 0.3])
def test_the_best_peak_follows_its_definition(lags, missing):
    rng, periods = np.random.default_rng(lags), np.geomspace(15, 50, 160)
    curve = (np.cos(4 * np.pi * np.arange(lags) / 27) + rng.normal(0, 0.1, lags)) * (
        rng.random(lags) >= missing
    )
    prior = np.exp(-np.square(np.log(periods / 27)))
    assert best_peak(curve, periods, prior) == naive_peak(curve, periods, prior)


def test_velocity_is_the_slope_of_least_squares():
    path, frames = np.random.default_rng(0).normal(size=(5, 2)), np.array([3, 4, 9, 10, 20])
    assert velocity(path, frames) == pytest.approx(np.polyfit(frames, path, 1)[0])
    assert velocity(path[:1], frames[:1]) == (0, 0)


@pytest.mark.parametrize("period", [7, 26.3])
def test_frames_at_one_phase_share_one_weight(period):
    frames = np.r_[5:40, 44:80]
    weights = 1 / ((frames - 5) // period + (79 - frames) // period + 1)
    assert phase_shares(frames, period)[0] == pytest.approx(weights / weights.sum())


def test_hat_weights_interpolate():
    places, values = np.array([0, 7.5, 18, 54]), np.array([3, -1, 4, 9])
    assert hat_weights(places, 18, 4) @ values == pytest.approx(np.interp(places, [0, 18, 36, 54], values))
