"""The service with MediaMTX, Mosquitto, TLS, systemd and schemathesis. `.ci/serve` runs this file."""

import getpass
import json
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import av
import httpx
import pytest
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
def broker(folder, port, tls_port=None):
    """Yield a list that gets each topic and payload. On `tls_port` it shows the folder's `certificate`."""
    # Started as root, it would become a user who cannot read the key.
    settings = f"user {getpass.getuser()}\nallow_anonymous true\nlog_dest none\nlistener {port} 127.0.0.1\n"
    if tls_port:
        settings += f"listener {tls_port} 127.0.0.1\ncertfile {folder}/cert.pem\nkeyfile {folder}/key.pem\n"
    (folder / "mosquitto.conf").write_text(settings)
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


@pytest.fixture
def certificate(tmp_path):
    """A self-signed one for 127.0.0.1, with key.pem beside it."""
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=gaitcore"
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    enrolled(tmp_path / "people.db", 1).close()
    return tmp_path / "cert.pem"


def test_https(tmp_path, certificate):
    (tmp_path / "site.toml").write_text('gallery = "people.db"\ncertificate = "cert.pem"\nkey = "key.pem"\n')
    with Service("serve", tmp_path / "site.toml", log=tmp_path / "log", certificate=certificate) as service:
        assert service.url.startswith("https://127.0.0.1:")
        heard, (person,) = service.listen(), service.get("people")["people"]
        origin = {"Origin": service.url.rstrip("/")}
        assert service.api.post("identify", content=CLIP.path.read_bytes(), headers=origin).is_success
        assert service.api.delete("people", params={"name": person["name"]}, headers=origin).is_success
        until(lambda: [event for _, event in heard if event["event"] == "erased"], 60, "an event")
        with pytest.raises(httpx.TransportError):
            httpx.get(service.url.replace("https", "http"), trust_env=False)
    assert service.process.returncode == 0 and "Traceback" not in (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    ("trusted", "host"), [(True, "127.0.0.1"), (False, "127.0.0.1"), (True, "localhost")]
)
def test_mqtts_needs_a_trusted_certificate_for_that_host(tmp_path, certificate, monkeypatch, trusted, host):
    port, log = free_port(), tmp_path / "log"
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with (
        broker(tmp_path, free_port(), port) as heard,
        Service("serve", tmp_path / "people.db", f"--mqtt=mqtts://{host}:{port}", log=log) as service,
    ):
        if trusted and host == "127.0.0.1":
            until(lambda: ("gaitcore/status", "online") in heard, 60, "a message")
        else:
            until(lambda: "certificate" in log.read_text(), 60, "a complaint")
            assert service.get("health")["mqtt"] == "disconnected" and not heard


def test_systemd_accepts_the_manuals_unit(tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "serving.md").read_text()
    unit = page.split("```ini\n")[1].split("```")[0]
    (path := tmp_path / "gaitcore.service").write_text(
        unit.replace("/opt/gaitcore/bin/gaitcore", sys.executable)  # the program must exist
    )
    result = subprocess.run(["systemd-analyze", "verify", path], capture_output=True, text=True)
    assert result.returncode == 0 and path.name not in result.stderr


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
