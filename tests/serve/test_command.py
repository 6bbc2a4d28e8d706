import json
import os
import signal
import socket
import subprocess
import sys

import footage
import httpx
import pytest
from click.testing import CliRunner
from serving import until

from gaitcore import GaitError
from gaitcore.cli import main
from gaitcore.io.video import write_video
from gaitcore.serve import mqtt, read_settings
from gaitcore.serve.settings import named_cameras

SITE = """
gallery = "people.db"
keep_days = 1

[[camera]]
name = "door"
url = "rtsp://user:secret@127.0.0.1/main"
min_height = 60
ignore = [[[0, 0], [90, 0], [90, 40]], "trees.png"]

[[camera]]
name = "test"
url = "clips/a.mp4"
view = 90
"""


def test_a_file_plays_once_and_the_service_stays_until_a_signal(tmp_path):
    write_video(tmp_path / "hall.mp4", footage.passing(1, masks=True), 25)
    command = [
        sys.executable,
        "-m",
        "gaitcore",
        "serve",
        "new.db",
        "hall.mp4",
        "none.mp4",
        "--port=0",
        "--json",
    ]
    environment = os.environ | {"GAITCORE_TOKEN": ""}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, **pipes) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            token = (tmp_path / "new.db.token").read_text().strip()
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
                (one,) = until(lambda: client.get("api/sightings").json()["sightings"])
                assert (one["camera"], one["name"]) == ("hall", None)
                assert client.post("api/people", json={"ids": [one["id"]], "name": "ana"}).is_success
                until(lambda: client.get("api/health").json()["cameras"][0]["state"] == "finished")
                with client.stream("GET", "api/events"):
                    process.send_signal(signal.SIGTERM)
                    printed = "".join(process.communicate(timeout=60))
        finally:
            process.kill()
    assert process.returncode == 0 and url.startswith("http://127.0.0.1:")
    assert "none.mp4" in printed and not any(word in printed for word in (token, "Traceback", "ana"))
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("new.db*")} == {0o600}


def test_a_toml_file(tmp_path):
    (tmp_path / "site.toml").write_text(SITE, "utf-8-sig")
    settings, (door, test) = read_settings(tmp_path / "site.toml")
    assert (settings.gallery, settings.keep_days) == (str(tmp_path / "people.db"), 1)
    assert (door.source, door.video.min_height) == ("rtsp://user:secret@127.0.0.1/main", 60)
    assert door.ignored == [[(0, 0), (90, 0), (90, 40)], str(tmp_path / "trees.png")]
    assert (test.source, test.view) == (str(tmp_path / "clips/a.mp4"), 90)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("keep_days = 1", "keep_day = 1", "keep_day: there is no such key"),
        ("keep_days = 1", "keep_days = 0", "greater than 0"),
        ("min_height = 60", "min_height = 2", "camera 1: min_height is 2"),
        ('name = "door"', "", "camera 1 name: field required"),
        ('main"', "main", "not TOML"),
        ('name = "test"', 'name = "door"', "two cameras are called"),
        ('gallery = "people.db"', "", "names no gallery"),
        ("keep_days = 1", 'mqtt = "tcp://user:secret@127.0.0.1"', "no address of a broker"),
        ("keep_days = 1", 'certificate = "none.pem"', "cannot use the certificate"),
    ],
)
def test_mistakes_in_the_file_are_named_without_its_passwords(tmp_path, old, new, message):
    (tmp_path / "site.toml").write_text(SITE.replace(old, new))
    result = CliRunner().invoke(main, ["serve", str(tmp_path / "site.toml"), "--port=0"])
    assert result.exit_code == 1 and message in result.output and "secret" not in result.output


def test_mistakes_in_the_arguments(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        for arguments, message in [
            (["new.db"], "no camera to enrol from"),
            (["new.db", "none.mp4"], "none.mp4: No such file"),
            (["rtsp://user:secret@127.0.0.1/a"], "this is a URL"),
            (["new.db", f"http://127.0.0.1:{port}/", "--port", port], "choose another --port"),
        ]:
            result = CliRunner().invoke(main, ["serve", *arguments])
            assert result.exit_code == 1 and message in result.output and "secret" not in result.output


def test_cameras_get_names_of_their_own():
    found = named_cameras(["a/door.mp4", "b/door.mp4", "rtsp://user:secret@127.0.0.1/door", "0"], ["camera4"])
    assert [one.name for one in found] == ["door", "door-3", "camera4-4", "camera5"]


def test_names_stay_text_in_topics(monkeypatch):
    sent = []
    monkeypatch.setattr(mqtt.Client, "loop_start", lambda _: None)
    monkeypatch.setattr(mqtt.Client, "publish", lambda _, *message, **__: sent.append(message))
    record = {"event": "named", "camera": "door #1+", "name": "a/#"}
    mqtt.Broker("mqtt://user:secret@127.0.0.1/home/gait").publish(record)
    assert sent == [("home/gait/cameras/door%20%231%2B/events", json.dumps(record))]
    for url in "mqtt://", "mqtt://127.0.0.1/a+", "mqtt://user:se/cret@127.0.0.1", "mqtt://127.0.0.1/#x":
        with pytest.raises(GaitError, match="no address of a broker"):
            mqtt.Broker(url)
