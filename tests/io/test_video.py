import os
import struct
import subprocess
import sys

import av
import cv2
import numpy as np
import pytest
from recordings import SIZE, index_of, pictures, record, spoil

from gaitcore import GaitError
from gaitcore.base import limits
from gaitcore.io import video as video_module
from gaitcore.io.encoding import CONTAINERS
from gaitcore.io.sources import kind
from gaitcore.io.video import Video, write_video

FRAMES = pictures(60)


def shown(video):
    """Each frame's number, and which of `pictures` it shows."""
    return [(number, index_of(image)) for number, image in video]


def in_order(indices):
    return [(index, index) for index in indices]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        *[(f"a.{end}", "libx264", {}) for end in ("mp4", "mkv", "ts", "avi", "flv", "h264")],
        ("a.hevc", "libx265", {"x265-params": "log-level=none"}),
        ("a.mpg", "mpeg2video", {"bf": "2"}),
        ("a.avi", "mpeg4", {"bf": "2"}),
        ("a.wmv", "wmv2", {}),
        ("a.webm", "libvpx-vp9", {"deadline": "realtime"}),
        ("a.mp4", "libx264", {"x264-params": "interlaced=1"}),
    ],
)
def test_every_format_gives_its_rate_and_consecutive_numbers(tmp_path, capfd, name, codec, options):
    video = Video(record(tmp_path / name, range(60), 30, codec, options))
    assert shown(video) == in_order(range(60))
    assert (video.size, video.fps, video.frame_count, video.notes) == (SIZE, 30, 60, [])
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_an_idling_recorder_leaves_gaps_on_the_grid_of_its_full_rate(tmp_path, name):
    ticks = [*range(0, 60, 12), *range(60, 100)]
    video = Video(record(tmp_path / name, ticks, 25, options={"bf": "0" if name == "a.avi" else "3"}))
    assert shown(video) == in_order(ticks) and video.fps == 25 and video.notes == []


@pytest.mark.parametrize("name", ["a.mkv", "a.avi"])
def test_the_timestamps_overrule_the_header(tmp_path, name):
    video = Video(record(tmp_path / name, range(0, 60, 2), 25), fps=99)
    assert shown(video) == [(n, 2 * n) for n in range(30)] and video.fps == 12.5 and video.notes == []


def test_a_stream_with_no_rate_takes_the_given_one_or_says_what_it_assumes(tmp_path):
    path = tmp_path / "a.mjpeg"
    path.write_bytes(b"".join(cv2.imencode(".jpg", image)[1].tobytes() for image in FRAMES))
    assert (Video(path, fps=12).fps, Video(path, fps=12).notes) == (12, [])
    assert shown(video := Video(path)) == in_order(range(60)) and "25 is assumed" in video.notes[0]


def test_frames_that_an_edit_list_hides_are_neither_shown_nor_missed(tmp_path):
    video = Video(record(tmp_path / "a.mp4", range(60), 25, shift=-10))
    assert shown(video) == [(n, n + 10) for n in range(50)]
    assert (video.frame_count, video.notes) == (50, [])


@pytest.mark.parametrize("shift", [0, 10**6])
def test_a_clock_that_is_reset_or_set_forward_costs_little_time(tmp_path, shift):
    first = record(tmp_path / "1.ts", range(40), 25).read_bytes()
    second = record(tmp_path / "2.ts", range(40, 80), 25, shift=shift - 40).read_bytes()
    (tmp_path / "a.ts").write_bytes(first + second)
    numbers, indices = zip(*shown(video := Video(tmp_path / "a.ts")), strict=True)
    assert list(indices) == list(range(80)) and video.fps == 25
    assert np.count_nonzero(np.diff(numbers) != 1) == bool(shift) and numbers[-1] < 400
    assert "clock jumps" in video.notes[0]


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    path = record(tmp_path / "a.avi", range(5), 25)
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"caf\xe9"))
    assert shown(Video(path)) == in_order(range(5))


def test_missing_footage_is_noted(tmp_path):
    video = Video(record(tmp_path / "a.mkv", [*range(30), *range(80, 110)], 25))
    assert video.notes == ["the video has no frames for 2.0 s in all, first after 1.2 s"]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_damaged_packet_costs_only_its_own_frames(tmp_path, monkeypatch, name, threads):
    monkeypatch.setattr(video_module, "THREADED_PIXELS", 0)
    monkeypatch.setattr(video_module, "thread_count", lambda: threads)
    video = Video(
        spoil(record(tmp_path / name, range(60), 25, options={"bf": "0", "sc_threshold": "0"}), [19])
    )
    assert shown(video) == in_order([*range(19), *range(20, 60)]) == shown(video)
    assert len(video.notes) == 1 and "1 frame that cannot be decoded" in video.notes[0]


def test_a_file_that_is_mostly_damaged_is_refused(tmp_path):
    with pytest.raises(GaitError, match="only 10 of its 60 frames"):
        list(Video(spoil(record(tmp_path / "a.mp4", range(60), 25), range(10, 60))))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.flv"])
def test_a_file_that_is_cut_short_is_refused_or_noted(tmp_path, capfd, name):
    muxer = {"movflags": "faststart"} if name == "a.mp4" else {}
    path = record(tmp_path / name, range(250), 25, options={"bf": "0"}, **muxer)
    with av.open(path) as container:
        starts = [packet.pos for packet in container.demux()]
    os.truncate(path, starts[235])
    assert "of its 10.0 seconds" in Video(path).notes[0]
    os.truncate(path, starts[125])
    with pytest.raises(GaitError, match=rf"{name}: the video ends after 5\.0 of its 10\.0 seconds"):
        Video(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_sound_that_outlasts_the_picture_is_no_loss(tmp_path, name):
    video = Video(record(tmp_path / name, range(25), 25, sound_s=3))
    assert shown(video) == in_order(range(25)) and video.notes == []


@pytest.mark.parametrize(("content", "message"), [(b"", "empty"), (b"no video " * 99, "no frame can be")])
def test_what_is_no_video_is_refused(tmp_path, content, message):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(GaitError, match=f"a.mp4: .*{message}"):
        Video(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile b.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nb.ts\n#EXT-X-ENDLIST\n"),
        ("%d.webp", "not a picture"),
    ],
)
def test_a_file_opens_no_other(tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    record(tmp_path / "b.ts", range(60), 25)
    cv2.imwrite("1.webp", FRAMES[0])
    (tmp_path / name).write_text(text)
    with pytest.raises(GaitError, match="not a video"):
        Video(name)


@pytest.mark.parametrize("name", ["шаг 歩く.MP4", "100%d.mp4", "http:walk.mp4", os.fsdecode(b"caf\xe9.mp4")])
def test_any_name_is_a_file_name(tmp_path, monkeypatch, name):
    (folder := tmp_path / name).mkdir()
    monkeypatch.chdir(folder)
    write_video(name, FRAMES, 120)
    assert (len(list(Video(name))), Video(name).fps) == (60, 120)


@pytest.mark.parametrize(
    ("matrix", "stored"),
    [
        ((0, 1, -1, 0), lambda image: np.rot90(image, 1)),
        ((0, -1, 1, 0), lambda image: np.rot90(image, -1)),
        ((-1, 0, 0, -1), lambda image: np.rot90(image, 2)),
        ((-1, 0, 0, 1), np.fliplr),
    ],
)
def test_phone_video_is_turned_upright(tmp_path, matrix, stored):
    write_video(path := tmp_path / "phone.mp4", [stored(FRAMES[5])], 25)
    content, (a, b, c, d) = bytearray(path.read_bytes()), (entry << 16 for entry in matrix)
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(content)
    (frame,) = (video := Video(path)).frames()
    assert video.size == SIZE and frame.luma.shape == SIZE[::-1] and frame.bgr().flags.c_contiguous
    assert np.abs(frame.bgr() - FRAMES[5].astype(int)).mean() < 5


def test_pixels_that_are_not_square_are_made_so(tmp_path):
    write_video(path := tmp_path / "wide.mp4", FRAMES[:3], 25)
    content = bytearray(path.read_bytes())
    struct.pack_into(">I", content, content.index(b"tkhd") + 80, 2 * SIZE[0] << 16)  # the width to show
    path.write_bytes(content)
    assert next(iter(Video(path)))[1].shape[1::-1] == Video(path).size == (2 * SIZE[0], SIZE[1])
    assert Video(path, square=False).size == SIZE
    assert [Video(path, aspect=aspect).size for aspect in (2, 1)] == [(96, 48), (64, 64)]
    for aspect in (0, -1, 169, float("nan")):
        with pytest.raises(GaitError, match="true width over its height"):
            Video(path, aspect=aspect)


def test_raw_rows_from_the_bottom_up_are_turned_over(tmp_path):
    path = record(tmp_path / "a.avi", [5], 25, "rawvideo", pix_fmt="bgr24")
    content = bytearray(path.read_bytes())
    struct.pack_into("<i", content, content.index(b"strf") + 16, SIZE[1])  # positive: the last row is first
    path.write_bytes(content)
    ((_, image),) = Video(path)
    assert image.flags.c_contiguous and np.array_equal(image, FRAMES[5][::-1])


def test_interlaced_motion_is_not_combed(tmp_path):
    woven = FRAMES[0].copy()
    woven[1::2] = FRAMES[63 - 4][1::2]
    options = {"x264-params": "interlaced=1", "crf": "5"}
    ((_, image),) = Video(record(tmp_path / "a.mp4", [0], 25, options=options, images=[woven]))
    assert (
        np.abs(image - FRAMES[0].astype(int))[:-1].mean() < 6 < np.abs(woven - FRAMES[0].astype(int)).mean()
    )


def test_lazy_frames_stay_valid_and_show_the_decoders_own_luma(tmp_path):
    frames = list(Video(record(tmp_path / "a.mp4", range(30), 25)).frames())
    assert [index_of(frame.bgr()) for frame in frames] == list(range(30))
    luma, grey = frames[7].luma, cv2.cvtColor(FRAMES[7], cv2.COLOR_BGR2GRAY)
    assert np.shares_memory(luma, frames[7].luma) and not luma.flags.writeable
    assert np.abs(luma - (16 + grey * (219 / 255))).mean() < 3


@pytest.mark.parametrize("width", [48, 50, 64])
@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuvj420p", "yuv444p", "yuv420p10le", "gray"])
def test_every_pixel_format_and_width_gives_the_same_colours(tmp_path, pix_fmt, width):
    colour = (230, 230, 230) if pix_fmt == "gray" else (230, 40, 120)
    images = [np.full((48, width, 3), colour, np.uint8)]
    (frame,) = Video(record(tmp_path / "a.mkv", [0], 25, images=images, pix_fmt=pix_fmt)).frames()
    assert np.abs(frame.bgr() - np.array(colour)).max() < 5 and frame.bgr().flags.c_contiguous
    assert frame.luma.shape == (48, width) and np.ptp(frame.luma) < 3


def test_input_past_a_limit_is_refused(tmp_path, monkeypatch):
    path = record(tmp_path / "a.avi", range(30), 25)
    for limit in ("MAX_IMAGE_PIXELS", "MAX_FRAMES"):
        with monkeypatch.context() as patch, pytest.raises(limits.LimitError):
            patch.setattr(limits, limit, 20)
            Video(path)


def scene(grey=False):
    image = cv2.resize(np.random.default_rng(0).integers(30, 220, (24, 40, 3), np.uint8), (320, 192))
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if grey else image


@pytest.mark.parametrize(("ending", "grey"), [(".jpg", False), (".png", False), (".png", True)])
def test_a_folder_of_photographs_is_video(tmp_path, ending, grey):
    for number in (8, 9, 10, 12, 13, 14):
        cv2.imwrite(str(tmp_path / f"f{number}{ending}"), scene(grey))
    (tmp_path / f"f15{ending}").write_bytes(b"broken")
    video = Video(tmp_path, fps=10)
    assert kind(tmp_path) == "video" and (video.size, video.fps) == ((320, 192), 10)
    assert [(n, image.shape) for n, image in video] == [(n, (192, 320, 3)) for n in (0, 1, 2, 4, 5, 6)]
    assert f"f15{ending}" in video.notes[0]


@pytest.mark.parametrize("ending", [".jpg", ".png", ".bmp"])
@pytest.mark.parametrize("colours", [[(255, 255, 255)] * 2, [(0, 0, 128), (0, 200, 90)]])
def test_a_folder_of_masks_or_body_parts_is_not(tmp_path, ending, colours):
    image = np.zeros((240, 320, 3), np.uint8)
    cv2.ellipse(
        cv2.circle(image, (160, 50), 18, colours[0], -1), (160, 140), (25, 75), 0, 0, 360, colours[1], -1
    )
    for number in range(5):
        cv2.imwrite(str(tmp_path / f"{number}{ending}"), image)
    assert kind(tmp_path) == "masks"


@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, -1)])
def test_a_picture_is_turned_as_its_exif_says(tmp_path, orientation, turns):
    jpeg = cv2.imencode(".jpg", np.rot90(FRAMES[5], turns))[1].tobytes()
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 274, 3, 1, orientation, 0, 0)
    (tmp_path / "a.jpg").write_bytes(jpeg[:2] + struct.pack(">HH", 0xFFE1, len(exif) + 2) + exif + jpeg[2:])
    assert shown(Video(tmp_path / "a.jpg")) == [(0, 5)]


@pytest.mark.parametrize("ending", CONTAINERS)
def test_what_is_written_is_read_back_with_its_gaps(tmp_path, capfd, ending):
    numbers = [*range(30), *range(33, 40)]
    write_video(path := tmp_path / f"walk{ending}", [(n, FRAMES[n]) for n in numbers], 30000 / 1001)
    assert shown(video := Video(path)) == in_order(numbers) and video.notes == []
    assert video.fps == pytest.approx(29.97, abs=0.01) and capfd.readouterr().err == ""


@pytest.mark.parametrize("colour", [(200, 40, 90), 250])
def test_what_is_written_is_private_and_plays_in_a_browser(tmp_path, colour):
    write_video(path := tmp_path / "a.mp4", [np.full((47, 63, *np.shape(colour)), colour, np.uint8)] * 3, 25)
    with av.open(path) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 64, 48)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    assert path.stat().st_mode & 0o777 == 0o600 and os.listdir(tmp_path) == ["a.mp4"]  # noqa: PTH208
    assert np.abs(next(iter(Video(path)))[1] - np.array(colour)).max() < 5


def test_writing_never_replaces_a_file_nor_leaves_half_of_one(tmp_path):
    def failing():
        yield FRAMES[0]
        raise GaitError("no more")

    def overtaken():
        yield FRAMES[0]
        (tmp_path / "kept.mp4").write_text("precious")

    for name, source in (
        ("kept.mp4", overtaken()),
        ("kept.mp4", FRAMES),
        ("new.mp4", failing()),
        ("new.mp4", []),
        ("new.mp4", [FRAMES[0], FRAMES[1][1:]]),
        ("new.txt", FRAMES),
        ("no/new.mp4", FRAMES),
    ):
        with pytest.raises(GaitError):
            write_video(tmp_path / name, source, 25)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_ffmpeg_is_loaded_only_for_video():
    code = "import sys, gaitcore.io.video, gaitcore.io.live; sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
