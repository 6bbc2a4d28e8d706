"""What the checks of `gaitcore serve` share: the service as a process, and cameras on loopback."""

import json
import os
import ssl
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

import av
import httpx
import numpy as np

from gaitcore import Gallery, Walk, simulate

TOKEN = "a-token-for-the-checks"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "gaitcore-bench"
PATH = (-3.7, 0), (3.7, 0)


@dataclass(frozen=True)
class Clip:
    """A simulated person who crosses the picture, as a camera would encode it: a key frame every second."""

    person: int
    size: tuple[int, int] = (1280, 720)
    fps: int = 15
    seconds: int = 15
    empty_s: int = 4  # before they come

    @property
    def path(self) -> Path:
        """It is made once."""
        path = CACHE / f"walker{self.person}-{self.size[1]}p{self.fps}-{self.seconds}s-{self.empty_s}.mp4"
        if not path.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            self._write(draft := path.with_suffix(".part"))
            draft.replace(path)
        return path

    def in_view(self) -> np.ndarray:
        """The numbers of the frames that show any of them."""
        camera = simulate.camera_at(90, size=(self.size[0] // 4, self.size[1] // 4))
        return np.flatnonzero([mask.any() for (mask,) in simulate.film([self._motion()], [camera])])

    def enrol(self, gallery: Gallery, name: str) -> None:
        """From masks of another walk."""
        masks = simulate.side_on(simulate.Walker.random(self.person), 90, 7, fps=self.fps)
        gallery.enroll(name, Walk.from_masks(masks, fps=self.fps), force=True)

    def _motion(self) -> simulate.Motion:
        return simulate.Walker.random(self.person).walk(PATH, start=self.empty_s * self.fps, fps=self.fps)

    def _write(self, path: Path) -> None:
        camera, frames = simulate.camera_at(90, size=self.size), self.seconds * self.fps
        # Someone who comes after the end keeps the empty scene running until then.
        later = simulate.Walker.random(0).walk(PATH, start=frames, fps=self.fps)
        options = {"preset": "veryfast", "bf": "0", "g": str(self.fps), "sc_threshold": "0"}
        with av.open(str(path), "w", "mp4") as output:
            stream = output.add_stream("libx264", self.fps, options)
            stream.codec_context.width, stream.codec_context.height = self.size
            stream.codec_context.bit_rate = round(2e6 * self.size[0] * self.size[1] / (1280 * 720))
            for _, (image,) in zip(
                range(frames), simulate.film_colour([self._motion(), later], [camera]), strict=False
            ):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
            output.mux(stream.encode(None))

    def play(self, output: av.container.OutputContainer, start_s: int = 0) -> Iterator[None]:
        """Copy its packets to `output` in real time, over and over. It yields before each."""
        with av.open(str(self.path)) as source:
            stream = output.add_stream_from_template(source.streams.video[0])
            stored = [(bytes(packet), packet.is_keyframe) for packet in source.demux() if packet.size]
        start = time.monotonic()
        for number in count():
            data, key = stored[(number + start_s * self.fps) % len(stored)]
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, self.fps), key
            packet.pts = packet.dts = number
            time.sleep(max(start + number / self.fps - time.monotonic(), 0))
            yield
            output.mux(packet)


@dataclass
class Camera:
    """A clip in a loop, as MPEG-TS over HTTP on a loopback port. `state` may be "on", "off" or "silent".

    The loop keeps time with the clock, `ahead_s` ahead of it, whenever someone connects.
    """

    clip: Clip
    ahead_s: float = 0
    state: str = "on"
    connected: list[float] = field(default_factory=list)  # when each connection's first frame was due

    def __post_init__(self) -> None:
        camera = self

        class Handler(BaseHTTPRequestHandler):
            disable_nagle_algorithm = True

            def do_GET(self) -> None:
                with suppress(OSError, av.FFmpegError):
                    camera._send(self.wfile)

        self.clip.path  # noqa: B018 (make it now)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}/live"

    def _send(self, file) -> None:
        if self.state == "off":
            return
        file.write(b"HTTP/1.0 200 OK\r\nContent-Type: video/mp2t\r\n\r\n")
        with av.open(file, "w", "mpegts", container_options={"flush_packets": "1"}) as output:
            for number, _ in enumerate(self.clip.play(output, round(time.monotonic() + self.ahead_s))):
                if not number:
                    self.connected.append(time.monotonic())
                if self.state != "on":
                    break
        while self.state == "silent":
            time.sleep(0.1)


class Service:
    """`gaitcore ARGUMENTS` on a free port, from when it answers. It is a context manager."""

    def __init__(self, *arguments: object, log: Path | None = None, certificate: Path | None = None) -> None:
        command = [sys.executable, "-m", "gaitcore", *map(str, arguments), "--port=0", "--json"]
        with (log or Path(os.devnull)).open("a") as errors:
            self.process = subprocess.Popen(
                command,
                stdout=subprocess.PIPE,
                stderr=errors if log else None,
                env=os.environ | {"GAITCORE_TOKEN": TOKEN},
            )
        if not (line := self.process.stdout.readline()):
            raise RuntimeError(f"the service ended with status {self.process.wait()}")
        self.url, headers = json.loads(line)["url"], {"Authorization": f"Bearer {TOKEN}"}
        trust = ssl.create_default_context(cafile=certificate)
        self.api = httpx.Client(
            base_url=f"{self.url}api", headers=headers, timeout=150, verify=trust, trust_env=False
        )

    def get(self, path: str, **query: object) -> dict:
        return self.api.get(path, params=query).raise_for_status().json()

    def listen(self) -> list[tuple[float, dict]]:
        """A list that gets each event, with the time at which it came."""
        heard: list[tuple[float, dict]] = []

        def read() -> None:
            with suppress(httpx.HTTPError), self.api.stream("GET", "events") as stream:
                for line in stream.iter_lines():
                    if line.startswith("data: "):
                        heard.append((time.monotonic(), json.loads(line[6:])))

        threading.Thread(target=read, daemon=True).start()
        return heard

    def memory_mb(self, kind: str = "VmRSS") -> float:
        """Resident memory now, or with "VmHWM" at its peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{kind}:")[1].split()[0]) * 1024 / 1e6

    def cpu_s(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def __enter__(self) -> Service:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            self.process.stdout.close()


def until(condition, seconds: float, what: str = "it"):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{what} did not happen in {seconds} s")
        time.sleep(0.25)
    return value
