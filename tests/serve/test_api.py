import base64
import json
import re
import socket
import stat

import footage
import httpx
import pytest
from serving import TOKEN, ended, served, until

from gaitcore import Walk
from gaitcore.io.video import write_video
from gaitcore.serve import events
from gaitcore.site import CameraSettings, Site

ODD_NAME = "<b>Zoë</b> O'Neil/#+%20"


def test_nothing_but_a_bare_health_check_without_the_token(site, client):
    site.sightings.add("door", ended(site.gallery, 1))
    described = client.get("/openapi.json").json()["paths"]
    routes = [(verb, re.sub(r"{\w+}", "1", path)) for path, verbs in described.items() for verb in verbs]
    assert len(routes) > 20
    for header in "", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é".encode("latin1"):
        for verb, path in [*routes, ("get", "/"), ("get", "/openapi.json"), ("get", "/none")]:
            answer = client.request(verb, path, headers={"Authorization": header}, params={"token": TOKEN})
            if path == "/api/health":
                assert answer.json() == {"status": "ok"}
            else:
                assert answer.status_code == 401 and "person-1" not in answer.text, path
    assert client.get("/api/health").json()["storage"]["sightings"] == 1


@pytest.mark.parametrize(
    ("settings", "good", "bad"),
    [
        (
            {},
            ["localhost:1", "[::1]:80", "127.0.0.1"],
            ["site.example", "192.0.2.1", "localhost.example", ""],
        ),
        (
            {"host": "192.0.2.1", "allowed_hosts": ["Box.lan"]},
            ["192.0.2.1:80", "box.lan"],
            ["box.lan@a.example"],
        ),
    ],
)
def test_host_and_origin_are_checked(site, settings, good, bad):
    with served(site, **settings) as client:
        for host in good + bad:
            assert client.get("/api/health", headers={"Host": host}).status_code == (
                200 if host in good else 403
            )
        own = str(client.base_url).rstrip("/")
        for origin in own, "null", "http://127.0.0.1:1", "https://site.example":
            answer = client.get("/api/people", headers={"Origin": origin})
            assert answer.status_code == (200 if origin == own else 403)


def test_the_page_loads_nothing_else_and_writes_no_markup(client):
    answer = client.get("/")
    assert "default-src 'none'; script-src 'sha256-" in answer.headers["content-security-policy"]
    assert answer.headers["cache-control"] == "no-store"
    assert set(re.findall(r"https?://[^\"]*", answer.text)) == {"http://www.w3.org/2000/svg"}
    assert not re.search("innerHTML|outerHTML|insertAdjacentHTML", answer.text)


def test_review_enrol_and_erase(site, client):
    known, stranger = (site.sightings.add("door", ended(site.gallery, person)) for person in (1, 3))
    client.headers["X-Gaitcore-User"] = "Zo%C3%AB"
    assert [one["name"] for one in client.get("/api/sightings").json()["sightings"]] == [None, "person-1"]
    assert client.get("/api/unknowns").json()["groups"][0][0]["id"] == stranger
    assert client.post("/api/people", json={"ids": [known], "name": ODD_NAME}).status_code == 409
    assert client.post("/api/labels", json={"ids": [known], "name": "person-1"}).json()["sightings"][0][
        "reviewed"
    ]
    assert client.post("/api/people", json={"ids": [stranger], "name": ODD_NAME}).status_code == 200
    (person,) = client.get("/api/people", params={"search": "ZOË"}).json()["people"]
    assert (person["name"], person["views"]) == (ODD_NAME, ["side"])
    for path in "people/silhouettes", f"sightings/{known}/silhouettes":
        assert client.get(f"/api/{path}", params={"name": ODD_NAME}).content.startswith(b"\x89PNG")
    assert client.get(f"/api/sightings/{known}/picture").headers["content-type"] == "image/jpeg"
    assert client.delete("/api/people", params={"name": ODD_NAME}).json() == {"removed": 1}
    assert client.delete(f"/api/sightings/{known}").status_code == 204
    assert client.get("/api/sightings").json() == {"sightings": []}
    log = client.get("/api/audit").json()["entries"]
    assert [one["action"] for one in log] == ["erased a sighting", "erased a person", "enrolled", "confirmed"]
    assert {one["actor"] for one in log} == {"Zoë at 127.0.0.1"}


def test_bad_requests_get_a_sentence(client):
    for verb, path, body, status in [
        ("get", "sightings/7", None, 404),
        ("get", f"sightings/{2**70}", None, 422),
        ("get", "cameras/none/view", None, 404),
        ("delete", "people?name=%00", None, 422),
        ("delete", "people?name=nobody", None, 404),
        ("post", "labels", '{"ids": [1], "name": "\\ud800"}', 422),
        ("post", "labels", '{"ids": [NaN], "\\ud800": 1}', 422),
        ("post", "labels", "{", 422),
        ("post", "labels", " " * 300_000, 413),
        ("post", "learning/apply", None, 409),
    ]:
        answer = client.request(
            verb, f"/api/{path}", content=body, headers={"Content-Type": "application/json"}
        )
        assert answer.status_code == status and isinstance(answer.json()["detail"], str), path


def test_events_cameras_and_regions(gallery, monkeypatch):
    frames = footage.passing(1, masks=True)
    gallery.enroll("ana", Walk.from_masks(frames), force=True)
    gallery.remove("person-1")
    monkeypatch.setattr(events, "STREAMS", 1)
    site = Site(gallery, [CameraSettings("front door #1", lambda: frames)])
    camera, heard = "/api/cameras/front%20door%20%231", []
    with served(site) as client, client.stream("GET", "/api/events") as stream:
        lines = stream.iter_lines()
        next(lines)
        assert client.get("/api/events").status_code == 429
        assert client.get(f"{camera}/view").status_code == 404
        with site:
            for line in filter(lambda line: line.startswith("data: "), lines):
                heard.append(json.loads(line[6:]))
                if heard[-1]["event"] == "sighting":
                    break
            tracks = [(one["event"], one["camera"], one["name"]) for one in heard if "track" in one]
            assert tracks == [(kind, "front door #1", "ana") for kind in ("named", "ended", "sighting")]
            view = client.get(f"{camera}/view").json()
            assert view["size"] == [264, 198] and base64.b64decode(view["picture"]).startswith(b"\xff\xd8")
            assert client.get(f"{camera}/picture").content.startswith(b"\xff\xd8")
            polygons = [[[0, 0], [50, 0], [50, 50]]]
            assert client.put(f"{camera}/regions", json={"polygons": polygons}).json()["polygons"] == polygons
            outside = [[[500, 0], [600, 0], [600, 50]]]
            assert client.put(f"{camera}/regions", json={"polygons": outside}).status_code == 422


def test_an_uploaded_clip_is_named_and_not_kept(site, client, tmp_path):
    frames = footage.passing(3, masks=True)
    site.gallery.enroll("cem", Walk.from_masks(frames))
    write_video(tmp_path / "clip.mp4", frames, 25)
    answer = client.post("/api/identify", content=(tmp_path / "clip.mp4").read_bytes())
    assert [walk["name"] for walk in answer.json()["walks"]] == ["cem"]
    folder = tmp_path / "people.db.uploads"
    assert not list(folder.iterdir()) and stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert not site.sightings.latest()


def test_an_uploaded_playlist_opens_nothing(client, tmp_path):
    write_video(tmp_path / "clip.mp4", footage.passing(3, masks=True), 25)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        entries = f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts", tmp_path / "clip.mp4"
        playlist = "".join(f"#EXTINF:5,\n{entry}\n" for entry in entries)
        answer = client.post(
            "/api/identify", content=f"#EXTM3U\n#EXT-X-TARGETDURATION:5\n{playlist}#EXT-X-ENDLIST\n"
        )
        assert answer.status_code == 422 and answer.json()["detail"].startswith("the clip:")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_uploads_are_limited_in_size_time_and_number(site, tmp_path):
    with served(site, upload_mb=0.001, upload_s=2, uploads=1) as client:
        assert client.post("/api/identify", content=bytes(1001)).status_code == 413
        assert client.post("/api/identify", content=iter([bytes(600)] * 2)).status_code == 413
        assert client.post("/api/identify", files={"file": b"a"}).status_code == 415
        with socket.create_connection((client.base_url.host, client.base_url.port), 60) as slow:
            head = f"Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: 9\r\n\r\n"
            slow.sendall(f"POST /api/identify HTTP/1.1\r\n{head}a".encode())
            until(lambda: client.app.state.uploads)
            assert client.post("/api/identify", content=b"a").status_code == httpx.codes.TOO_MANY_REQUESTS
            assert b" 408 " in slow.recv(100)
    assert not list((tmp_path / "people.db.uploads").iterdir())
