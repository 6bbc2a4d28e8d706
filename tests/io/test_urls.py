import traceback
from pathlib import Path

import pytest

import gaitcore
from gaitcore.io.urls import redacted, without_passwords
from gaitcore.io.video import Video

URLS = [
    "rtsp://admin:S3cret@cam/s",
    "RTSP://S3cret@cam",
    "rtsp://admin:S3c@S3c@cam:554/s",
    "rtsp://admin:S3c/S3c?S3c#S3c 'S3c\\\"@cam/s",
    "rtsp://admin:S3c/pass=S3c@cam/s",
    "http://cam/video.cgi?user=a&p=S3cret",
    "http://cam/video.cgi?user=a&p=S3c@S3c",
    "rtsp://cam/user=admin&password=S3cret&channel=1&stream=0.sdp",
    "rtsp://cam/user=admin_password=S3c&S3c_channel=1",
    "rtsp://cam/user=admin&PWD=S3c@S3c/S3c",
    "rtsp://admin:S3cret@cam/live;pass=S3cret",
    "rtsp://cam&password=S3cret",
    "http://cam/token/S3cret/index.m3u8",
    "rtmp://cam/live/one swfVfy=1 conn=S3cret",
    "rtsp://admin:S3cret",
]


@pytest.mark.parametrize("url", URLS)
def test_no_part_of_a_password_is_left(url):
    assert "S3c" not in redacted(url) + redacted(Path(url))
    message = f"no file {url!r}, nor {Path(url)}, nor {str(Path(url))!r} or {url}"
    assert "S3c" not in without_passwords(message, ["people.db", f"--background={url}"])


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("rtsp://admin:a@b@[::1]:554/main?x=1", "rtsp://[::1]:554/main"),
        ("rtsp://passage:554/main", "rtsp://passage:554/main"),
        ("rtsp://cam/user=admin&password=x", "rtsp://cam/user=admin&password=***"),
        ("clips/ana@home?.mp4", "clips/ana@home?.mp4"),
        (0, "0"),
    ],
)
def test_what_is_no_secret_is_shown(source, shown):
    assert redacted(source) == shown == redacted(shown)


@pytest.mark.parametrize("read", [gaitcore.read_walks, Video])
@pytest.mark.parametrize("url", [URLS[0], Path(URLS[0]), URLS[7]])
def test_a_url_in_place_of_a_file_is_named_without_its_password(read, url):
    with pytest.raises(gaitcore.GaitError, match="this is a URL") as caught:
        read(url)
    assert "S3c" not in "".join(traceback.format_exception(caught.value))
