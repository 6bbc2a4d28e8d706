import threading
import time
from itertools import islice, repeat, takewhile
from types import SimpleNamespace

import numpy as np
import pytest
from loopback import network_camera, web_server
from recordings import index_of, record, spoil

from gaitcore import GaitError
from gaitcore.io import connections, live

FRAME = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    monkeypatch.setattr(connections, "TIMING_S", -1)
    monkeypatch.setattr(live, "RETRY_S", [0.01])
    monkeypatch.setattr(live, "STAGGER_S", 0)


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


def test_cameras_that_come_back_together_connect_in_turn(monkeypatch):
    monkeypatch.setattr(live, "STAGGER_S", 100)
    monkeypatch.setattr(live, "_turns", live.Turns())
    waits = []
    stop = SimpleNamespace(is_set=lambda: False, wait=waits.append)
    for _ in range(3):
        with network_camera([[FRAME] * 2] * 3, 200) as url:
            assert list(islice(live.Live(url, stop), 4))[2:].count(None) == 1
    assert [round(wait, -2) for wait in waits if wait > 1] == [100, 200]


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


@pytest.fixture
def unhurried(monkeypatch):
    monkeypatch.setattr(connections, "TIMING_S", 1.5)


def served(path, **options):
    return web_server({path.name: path.read_bytes()}, **options)


def test_the_rate_of_motion_jpeg_is_timed(unhurried):
    with network_camera([repeat(FRAME)], 10) as url:
        camera = live.Live(url)
        numbers = [frame.number for frame in islice(camera, 12)]
    assert camera.fps == pytest.approx(10, rel=0.3) and numbers == sorted(set(numbers))


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.flv"])
def test_a_recording_is_read_whole_and_by_its_timestamps(tmp_path, unhurried, name):
    ticks, news = [*range(0, 60, 12), *range(60, 100)], []
    with served(record(tmp_path / name, ticks, 25)) as url:
        frames = list(camera := live.Live(url + name, report=news.append))
    assert [(frame.number, index_of(frame.bgr())) for frame in frames] == [(tick, tick) for tick in ticks]
    assert (camera.fps, news) == (25, [])


@pytest.mark.parametrize("name", ["a.h264", "a.avi"])
def test_a_recording_with_no_display_times_is_numbered_in_turn(tmp_path, unhurried, name):
    with served(record(tmp_path / name, range(40), 15)) as url:
        frames = list(camera := live.Live(url + name))
    assert [frame.number for frame in frames] == list(range(40)) and camera.fps == 15


@pytest.mark.parametrize("stall_s", [0, 3])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.h264"])
def test_a_download_that_breaks_or_stalls_is_an_error(tmp_path, monkeypatch, name, stall_s):
    monkeypatch.setattr(connections, "TIMEOUT_S", 0.3)
    muxer = {"movflags": "faststart"} if name == "a.mp4" else {}
    with (
        served(record(tmp_path / name, range(250), 25, **muxer), share=0.6, stall_s=stall_s) as url,
        pytest.raises(GaitError, match=r"^http://127\S+ (the video ends after|cannot open .*no answer)"),
    ):
        list(live.Live(url + name))


def test_damage_is_reported_and_logged(tmp_path, caplog):
    news = []
    with served(spoil(record(tmp_path / "a.mkv", range(60), 25), [25])) as url:
        assert len(list(live.Live(url + "a.mkv", report=news.append))) > 50
    assert len(news) == 1 and "damaged packet" in news[0] and caplog.messages == news


def test_a_source_that_speeds_up_gets_a_new_rate_after_a_break(tmp_path, monkeypatch, unhurried):
    monkeypatch.setattr(connections, "TIMING_FRAMES", 20)
    monkeypatch.setattr(live, "RATE_FRAMES", 40)
    with served(record(tmp_path / "a.mkv", [*range(0, 120, 3), *range(120, 200)], 30)) as url:
        camera = live.Live(url + "a.mkv")
        rates = [frame and round(camera.fps) for frame in camera]
    assert rates == [10] * 80 + [None] + [30] * 40


def test_a_url_opens_no_local_file(tmp_path):
    local = record(tmp_path / "a.ts", range(60), 25).as_uri()
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{local}\n#EXT-X-ENDLIST\n"
    with web_server({"a.m3u8": playlist.encode()}) as url:
        for source in (url + "a.m3u8", local):
            with pytest.raises(GaitError, match="cannot open"):
                live.Live(source)


def test_a_webcam_is_read_and_released(monkeypatch):
    images, released = [FRAME] * 3, []

    class Capture:
        def __init__(self, device):
            self.isOpened, self.get = lambda: device == 2, lambda _: 15
            self.read = lambda: (True, images.pop() if images else None)
            self.release = lambda: released.append(device)

    monkeypatch.setattr(connections.cv2, "VideoCapture", Capture)
    frames = list(takewhile(bool, camera := live.Live("2")))
    assert [frame.number for frame in frames] == [0, 1, 2] and np.array_equal(frames[0].bgr(), FRAME)
    assert camera.fps == 15 and released
    with pytest.raises(GaitError, match="3: cannot open this camera"):
        live.Live("3")
