import numpy as np
import pytest

from gaitcore.io.timestamps import LiveNumbers, display_order, frame_numbers, full_rate


def numbered(seconds, stated=None):
    steps = np.diff(np.round(seconds, 3))  # as Matroska stores them
    fps = full_rate(steps, stated)
    return fps, frame_numbers(steps, fps)


@pytest.mark.parametrize("fps", [1, 7.5, 24000 / 1001, 30, 60000 / 1001, 120, 240])
@pytest.mark.parametrize("count", [10, 100, 20_000])
def test_rounded_timestamps_give_the_rate_and_no_gaps(fps, count):
    found, numbers = numbered(np.arange(count) / fps, stated=90)
    assert found == pytest.approx(fps, rel=0.02) and numbers.tolist() == list(range(count))


@pytest.mark.parametrize("jitter", [0.05, 0.2, 0.45])
@pytest.mark.parametrize("count", [100, 3000])
def test_jitter_drops_and_doubles_nothing(jitter, count):
    for seed in range(20):
        noise = np.random.default_rng(seed).uniform(-jitter, jitter, count)
        fps, numbers = numbered((np.arange(count) + noise) / 25)
        assert fps == pytest.approx(25, rel=0.015) and numbers[-1] == count - 1


def test_frames_that_are_stamped_in_bursts_are_evenly_spaced():
    index = np.arange(300)
    fps, numbers = numbered(index // 3 * 0.12 + index % 3 * 0.003)
    assert fps == pytest.approx(25, rel=0.01) and numbers[-1] == 299


def test_a_burst_after_a_stall_is_not_the_rate():
    seconds = np.arange(500) / 25
    seconds[200:250] = seconds[250] - np.arange(50, 0, -1) * 0.001
    assert numbered(seconds)[0] == pytest.approx(25, rel=0.01)


@pytest.mark.parametrize(("share", "jitter"), [(0.01, 0), (0.3, 0), (0.6, 0), (0.2, 0.03), (0.02, 0.2)])
def test_dropped_frames_leave_gaps(share, jitter):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        kept = np.flatnonzero(rng.random(400) > share)
        fps, numbers = numbered((kept + rng.uniform(-jitter, jitter, len(kept))) / 30)
        assert fps == pytest.approx(30, rel=0.01)
        assert np.abs(numbers - (kept - kept[0])).max() <= (jitter > 0.1) * 2


def test_a_phone_that_slows_down_in_the_dark_keeps_its_time():
    seconds = np.cumsum([0] + [1 / 30] * 100 + [1 / 24] * 200 + [1 / 17] * 100)
    fps, numbers = numbered(seconds, 30)
    assert fps == pytest.approx(30, rel=0.01) and np.abs(numbers - seconds * fps).max() < 0.6


@pytest.mark.parametrize("steps", [[], [0.0] * 50, [1e-5] * 50, [30.0] * 50, [np.nan] * 50])
def test_placeholders_give_no_rate(steps):
    assert full_rate(np.array(steps)) is None


def test_packets_are_sorted_only_between_resets_and_a_wild_one_stays():
    stored = (np.arange(60).reshape(-1, 3)[:, [2, 0, 1]]).ravel() / 25
    order = display_order(np.concatenate([stored, stored]), True)
    assert np.array_equal(order, np.concatenate([np.argsort(stored), 60 + np.argsort(stored)]))
    seconds = np.arange(100.0)
    seconds[20] = 1e9
    assert np.abs(display_order(seconds, True) - np.arange(100)).max() <= 1


def test_live_numbers_skip_for_a_gap_but_not_for_jitter_or_a_reset():
    steps = np.diff(np.arange(500) + np.random.default_rng(0).uniform(-0.4, 0.4, 500)) / 25
    numbers = LiveNumbers(steps[:40], 25)
    assert {numbers.advance(step) for step in steps} == {1}
    assert [numbers.advance(step) for step in (-1000, 2, 1e9)] == pytest.approx([1, 50, 250], abs=1)
