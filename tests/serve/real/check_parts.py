"""The service with MediaMTX and Mosquitto, and under schemathesis. `.ci/serve` runs this file."""

import json
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress

import av
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from serving import ended, enrolled

from bench.service import TOKEN, Clip, Service, until
from gaitcore import Gallery
from gaitcore.site import Sightings

CLIP = Clip(1, (640, 360), 15, 10, 4)
MEDIAMTX = """
logLevel: warn
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: no
hls: no
webrtc: no
srt: no
authInternalUsers:
  - {{user: cam, pass: s3cret, permissions: [{{action: publish}}, {{action: read}}]}}
paths:
  door:
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


@contextmanager
def running(port, *command):
    with subprocess.Popen(command) as process:
        try:
            until(lambda: listens(port), 60, command[0])
            yield
        finally:
            process.terminate()


@contextmanager
def rtsp_camera(folder, port):
    (folder / "mediamtx.yml").write_text(MEDIAMTX.format(port=port))
    done = threading.Event()

    def publish():
        url, options = f"rtsp://cam:s3cret@127.0.0.1:{port}/door", {"rtsp_transport": "tcp"}
        with suppress(av.FFmpegError), av.open(url, "w", "rtsp", container_options=options) as output:
            for _ in CLIP.play(output):
                if done.is_set():
                    break

    with running(port, "mediamtx", folder / "mediamtx.yml"):
        (thread := threading.Thread(target=publish)).start()
        try:
            yield
        finally:
            done.set()
            thread.join()


@contextmanager
def broker(folder, port):
    """Yield a list that gets each topic and payload."""
    (folder / "mosquitto.conf").write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous true\nlog_dest none\n"
    )
    heard, client = [], Client(CallbackAPIVersion.VERSION2)
    client.on_message = lambda _, __, message: heard.append((message.topic, message.payload.decode()))
    with running(port, "mosquitto", "-c", folder / "mosquitto.conf"):
        client.connect("127.0.0.1", port)
        client.subscribe("#")
        client.loop_start()
        try:
            yield heard
        finally:
            client.disconnect()
            client.loop_stop()


def test_rtsp_to_mqtt_with_both_servers_coming_and_going(tmp_path):
    rtsp, mqtt, name = free_port(), free_port(), "ana/#+"
    assert CLIP.path
    with Gallery(tmp_path / "people.db") as gallery:
        CLIP.enrol(gallery, name)
    (tmp_path / "site.toml").write_text(
        f'gallery = "people.db"\nmqtt = "mqtt://gait:s3cret@127.0.0.1:{mqtt}"\n'
        f'[[camera]]\nname = "door #1"\nurl = "rtsp://cam:s3cret@127.0.0.1:{rtsp}/door"\n'
    )
    topic = "gaitcore/cameras/door%20%231"
    with Service("serve", tmp_path / "site.toml", log=tmp_path / "log") as service:
        for last in False, True:
            until(lambda: service.get("health")["cameras"][0]["state"] == "offline", 60)
            assert service.get("health")["status"] == "degraded"
            with broker(tmp_path, mqtt) as heard, rtsp_camera(tmp_path, rtsp):

                def named():
                    events = [json.loads(text) for where, text in heard if where == f"{topic}/events"]
                    return [one for one in events if one["event"] == "sighting" and one["name"] == name]

                (sighting, *_) = until(named, 120, "a named sighting")
                assert service.get(f"sightings/{sighting['id']}")["has_picture"]
                assert {("gaitcore/status", "online"), (f"{topic}/state", "live")} <= set(heard)
                health = service.get("health")
                assert health["status"] == "ok"
                if last:
                    service.process.kill()
                    until(lambda: ("gaitcore/status", "offline") in heard, 60, "the last will")
    shown = f"{heard} {health} {(tmp_path / 'log').read_text()}"
    assert not any(word in shown for word in ("s3cret", TOKEN, "Traceback"))
    assert not any(b"s3cret" in path.read_bytes() for path in tmp_path.glob("people.db*"))


def test_schemathesis_finds_no_500_and_nothing_without_the_token(tmp_path):
    with enrolled(tmp_path / "people.db", 1, 2) as gallery, closing(Sightings(gallery)) as sightings:
        for number in range(60):
            sightings.add("door", ended(gallery, number % 4 + 1, number % 3 + 1))
    # Each of these starts a process, so they get fewer examples. The stream of events has no end.
    (tmp_path / "schemathesis.toml").write_text(
        f'[parameters]\n"path.camera" = "{CLIP.path.stem}"\n'
        '[[operations]]\ninclude-operation-id = ["identify", "start_learning"]\ngeneration.max-examples = 3\n'
    )
    with Service("serve", tmp_path / "people.db", CLIP.path, log=tmp_path / "log") as service:
        until(lambda: service.get("cameras")["cameras"][0]["frames"], 60)
        checks = "not_a_server_error,ignored_auth,response_schema_conformance,content_type_conformance"
        command = [
            sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()",
            "run", f"{service.url}openapi.json", "-H", f"Authorization: Bearer {TOKEN}",
            "--checks", f"{checks},status_code_conformance", "--exclude-path", "/api/events",
            "--phases", "examples,coverage,fuzzing", "--max-examples", "40", "--seed", "1",
            "--request-timeout", "120", "--no-color",
        ]  # fmt: skip
        assert subprocess.run(command, cwd=tmp_path).returncode == 0
    assert "Traceback" not in (tmp_path / "log").read_text()
