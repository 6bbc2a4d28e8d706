import traceback
from pathlib import Path

import pytest

import gaitcore
from gaitcore import simulate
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
    "rtsp://admin:12S3cret",
    "rtmp://cam/live/S3cret",
    "rtsps://cam:7441/S3cret?enableSrtp",
    "https://cam/hls/S3c@S3c/index.m3u8",
    "srt://cam:9000?streamid=S3cret&passphrase=S3c@S3c",
    "http://cam#S3cret",
]


@pytest.mark.parametrize("url", URLS)
def test_no_part_of_a_password_is_left(url):
    assert "S3c" not in redacted(url) + redacted(Path(url))
    message = f"no file {url!r}, nor {Path(url)}, nor {str(Path(url))!r} or {url}"
    assert "S3c" not in without_passwords(message, ["people.db", f"--background={url}"])


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("rtsp://admin:a@b@[::1]:554/main?x=1", "rtsp://[::1]:554/***"),
        ("rtsp://passage:554", "rtsp://passage:554"),
        ("rtsp://cam/user=admin&password=x", "rtsp://cam/***"),
        ("rtsp://admin:a/b@cam/main", "rtsp://***"),
        ("clips/ana@home?.mp4", "clips/ana@home?.mp4"),
        (0, "0"),
    ],
)
def test_what_is_no_secret_is_shown(source, shown):
    assert redacted(source) == shown == redacted(shown)


@pytest.mark.parametrize("read", [gaitcore.read_walks, Video])
@pytest.mark.parametrize("url", [URLS[0], Path(URLS[0]), URLS[7], f" {URLS[0]}"])
def test_a_url_in_place_of_a_file_is_named_without_its_password(read, url):
    with pytest.raises(gaitcore.GaitError, match="this is a URL") as caught:
        read(url)
    assert "S3c" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("address", ["admin:S3cret@cam/s", "127.0.0.1:554/user=admin&password=S3cret"])
def test_an_address_without_its_scheme_is_not_shown(address):
    with pytest.raises(gaitcore.GaitError, match="start it with rtsp://") as caught:
        gaitcore.read_walks(address)
    assert "S3c" not in str(caught.value)


def test_a_gallery_stores_no_secret_of_a_source(tmp_path):
    masks = simulate.side_on(simulate.Walker.random(1))
    with gaitcore.Gallery(tmp_path / "people.db") as gallery:
        gallery.enroll("ana", gaitcore.Walk.from_masks(masks, source="rtmp://cam/live/S3cret"))
        assert gallery.enrolments()[0].source == gallery.walks("ana")[0].source == "rtmp://cam/***"
