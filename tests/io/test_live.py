import threading
import time
from itertools import islice, repeat, takewhile

import numpy as np
import pytest
from loopback import network_camera

from gaitcore import GaitError
from gaitcore.io import connections, live

FRAME = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    monkeypatch.setattr(connections, "TIMING_S", -1)
    monkeypatch.setattr(live, "RETRY_S", [0.01])


@pytest.mark.parametrize(
    ("source", "is_live"),
    [("0", True), ("rtsp://cam/1", True), ("/dev/video2", True), ("0.mp4", False), ("C:/a.mp4", False)],
)
def test_what_is_live(source, is_live):
    assert live.is_live(source) == is_live


def numbers_read(fps, pause):
    """Which frames of a burst of 60 reach a reader who pauses after each."""
    numbers = []
    with network_camera([repeat(FRAME, 60)], 1e6) as url:
        camera = live.Live(url, threading.Event(), print, fps=fps)
        for arrival in takewhile(bool, camera):
            numbers.append(arrival.number)
            time.sleep(pause)
    return numbers


def test_a_reader_slower_than_the_camera_loses_old_frames_not_new_ones():
    numbers = numbers_read(fps=1000, pause=0.05)
    assert numbers == sorted(numbers) and len(numbers) < 60 and numbers[-1] >= 59


def test_a_reader_faster_than_the_camera_loses_nothing_of_a_burst():
    assert numbers_read(fps=0.2, pause=0.002) == list(range(60))


def test_it_reconnects_and_keeps_the_password_out_of_its_news():
    news = []
    with network_camera([[FRAME] * 5, [], repeat(FRAME)], 200) as url:
        arrivals = list(islice(live.Live(url, threading.Event(), news.append), 12))
    assert arrivals.count(None) == 1 and np.all(
        np.diff([arrival.number for arrival in arrivals if arrival]) > 0
    )
    assert [line.split(": ")[1] for line in news] == [
        "the connection was lost; trying again",
        "connected again",
    ]
    assert "secret" not in str(news)


def test_a_source_that_gives_nothing_is_an_error(capfd):
    with network_camera([], 25) as url, pytest.raises(GaitError, match=r"^http://127\S+ cannot open"):
        live.Live(url, threading.Event(), print)
    assert capfd.readouterr().err == ""
