import os
import struct

import numpy as np
import pytest
from footage import SIZE, one_walk

from gaitcore import GaitError
from gaitcore.base import limits
from gaitcore.io.video import CODECS, Video, write_video


@pytest.fixture
def frames():
    return one_walk()[0][:30]


@pytest.mark.parametrize("ending", CODECS)
def test_what_is_written_is_read_back_in_silence(tmp_path, capfd, frames, ending):
    write_video(tmp_path / f"walk{ending}", frames[:6], 10)
    video = Video(tmp_path / f"walk{ending}")
    assert (video.size, video.fps) == (SIZE, 10)
    assert np.abs(np.array(list(video), int) - frames[:6]).mean() < 5
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["шаг 歩く.MP4", "100%d.mp4", "http:walk.mp4", os.fsdecode(b"caf\xe9.mp4")])
def test_any_name_is_a_file_name(tmp_path, monkeypatch, frames, name):
    monkeypatch.chdir(tmp_path)
    write_video(name, frames, 120)
    assert (len(list(Video(name))), Video(name).fps) == (30, 120)


def test_phone_video_is_turned_upright(tmp_path, frames):
    path = tmp_path / "phone.mp4"
    write_video(path, np.rot90(frames, 1, (1, 2)).copy(), 25)
    content = bytearray(path.read_bytes())
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0)
    path.write_bytes(content)
    assert Video(path).size == SIZE
    assert np.abs(np.array(list(Video(path)), int) - frames).mean() < 5


def test_pixels_that_are_not_square_are_made_so(tmp_path, frames):
    path = tmp_path / "wide.mp4"
    write_video(path, frames, 25)
    content = bytearray(path.read_bytes())
    struct.pack_into(">I", content, content.index(b"tkhd") + 80, 2 * SIZE[0] << 16)  # the width to show
    path.write_bytes(content)
    assert next(iter(Video(path))).shape[1::-1] == Video(path).size == (2 * SIZE[0], SIZE[1])
    assert Video(path, square=False).size == SIZE


@pytest.mark.parametrize(
    ("ending", "share", "message"),
    [(".mp4", 0, "empty"), (".mp4", 0.5, "no frame can be decoded"), (".avi", 0.5, "of its 30 frames")],
)
def test_a_file_that_is_cut_short_is_refused_in_silence(tmp_path, capfd, frames, ending, share, message):
    path = tmp_path / f"walk{ending}"
    write_video(path, frames, 25)
    os.truncate(path, int(share * path.stat().st_size))
    with pytest.raises(GaitError, match=f"walk{ending}: .*{message}"):
        list(Video(path))
    assert capfd.readouterr().err == ""


def test_a_picture_past_the_limit_is_refused(tmp_path, monkeypatch, frames):
    write_video(tmp_path / "walk.avi", frames, 25)
    monkeypatch.setattr(limits, "MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(limits.LimitError):
        Video(tmp_path / "walk.avi")


def test_writing_never_replaces_a_file_nor_leaves_half_of_one(tmp_path, frames):
    def failing():
        yield frames[0]
        raise GaitError("no more")

    (tmp_path / "kept.mp4").write_text("precious")
    for name, source in (
        ("kept.mp4", frames),
        ("new.mp4", failing()),
        ("new.txt", frames),
        ("no/new.mp4", frames),
    ):
        with pytest.raises(GaitError):
            write_video(tmp_path / name, source, 25)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
