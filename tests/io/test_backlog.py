import threading
from contextlib import closing
from itertools import count
from types import SimpleNamespace

import pytest

from gaitcore.io import backlog
from gaitcore.io.backlog import Arrival, Backlog

FPS = 10


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(backlog, "time", clock)
    return clock


def taken(clock, fps, seconds_each, frames=100):
    """Which frames of a burst a reader gets, and which of them on time. Every tenth is a key frame."""
    received = threading.Event()

    def burst():
        yield from (Arrival(None, number, 1, number % 10 == 0) for number in range(frames))
        received.set()

    numbers, on_time = [], []
    with closing(Backlog(burst(), fps, threading.Event())) as waiting:
        assert received.wait(30)
        for arrival in waiting:
            numbers.append(arrival.content)
            on_time += [arrival.content] * (not waiting.is_late)
            clock.now += seconds_each
        assert waiting.count_skipped() == frames - len(numbers) and not waiting.count_skipped()
    return numbers, on_time


def test_a_reader_twice_as_fast_as_the_source_loses_nothing_of_a_burst(clock):
    assert taken(clock, FPS, 0.5 / FPS)[1] == list(range(100))


def test_a_slower_reader_is_told_to_drop_frames_but_not_the_newest(clock):
    numbers, on_time = taken(clock, FPS, 0.6 / FPS)
    assert numbers == list(range(100)) and 50 < len(on_time) < 65 and on_time[-1] == 99


def test_a_decoder_that_cannot_keep_up_goes_on_from_key_frames(clock):
    numbers, on_time = taken(clock, FPS, 2 / FPS, 1000)
    assert len(on_time) > len(numbers) / 5
    assert all(number % 10 == 0 or number - 1 in numbers for number in numbers)
    assert clock.now < 1000 * 0.5 / FPS + 2 * backlog.SKIP_S


def test_nothing_of_a_recording_is_late(clock):
    assert taken(clock, 0, 60)[1] == list(range(100))


def test_an_endless_source_waits_for_room():
    sent, full = count(), threading.Event()

    def endless():
        for number in sent:
            if number == backlog.MOST_FRAMES:
                full.set()
            yield Arrival(None, number, backlog.MOST_BYTES)

    with closing(Backlog(endless(), 0, threading.Event())):
        assert full.wait(30)
    assert next(sent) == backlog.MOST_FRAMES + 1


def test_the_reader_gets_the_error_of_the_source():
    broken = (1 / 0 for _ in "a")
    with closing(Backlog(broken, FPS, threading.Event())) as waiting, pytest.raises(ZeroDivisionError):
        list(waiting)
