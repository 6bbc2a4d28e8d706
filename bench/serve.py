"""`python -m bench.serve`: how many simulated 720p cameras one service can watch.

It first runs eight, quietly and then while clips are uploaded, people are erased and the live page is open.
It then looks for the most that fit. The video is encoded once, and cached.
"""

import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np

from bench.service import Camera, Clip, Service, until
from gaitcore import Event, Gallery
from gaitcore.base.threads import thread_count
from gaitcore.io.backlog import LATE_S
from gaitcore.site import Sightings

DROPPED_SHARE, MEMORY_MB, LATENCY_S = 0.01, 700, 1.0
# A run counts only if this share of its walkers gave an event. A few fall on the edges of its time.
TRACKED_SHARE = 0.7
# The last camera learns its background, and catches up with the frames that waited.
SETTLE_S = 3
ERASED_PEOPLE, SIGHTINGS_EACH = 4, 400
# The page asks this often for each camera's picture.
PAGE_S = 0.2
# The search first tries as many cameras as would fill this share of the cores.
USABLE_CPU = 0.85
CLIPS = Clip(1), Clip(2)
FPS, LOOP_S = CLIPS[0].fps, CLIPS[0].seconds


@dataclass(frozen=True)
class Result:
    cameras: int
    busy: bool
    seconds: float
    lost: float  # the share of the frames
    cores: float
    sender_cores: float  # what this process takes to send the video
    memory_mb: float
    peak_mb: float  # since the service started
    latencies: list[float]  # from the sending of the frame that ends each track, to its event
    failures: int  # of uploads, erasures and views

    HEADER = "cameras   load  lost %  cores  sender    MB  peak MB  tracks  median s  longest s  misses"

    @property
    def misses(self) -> list[str]:
        met = {
            "frames": self.lost < DROPPED_SHARE,
            "memory": self.peak_mb < MEMORY_MB,
            "latency": max(self.latencies, default=0) < LATENCY_S,
            "requests": not self.failures,
            "tracks": len(self.latencies) >= TRACKED_SHARE * self.cameras * self.seconds / LOOP_S,
        }
        return [goal for goal, is_met in met.items() if not is_met]

    def __str__(self) -> str:
        median, longest = np.quantile(self.latencies or [np.nan], [0.5, 1])
        load = "busy" if self.busy else "quiet"
        return (
            f"{self.cameras:7} {load:>6} {100 * self.lost:7.2f} {self.cores:6.2f} "
            f"{self.sender_cores:7.2f} {self.memory_mb:5.0f} {self.peak_mb:8.0f} {len(self.latencies):7} "
            f"{median:9.2f} {longest:10.2f}  {', '.join(self.misses) or 'none'}"
        )


@click.command()
@click.option("--cameras", "count", default=8, show_default=True, help="How many must fit.")
@click.option("--tries", default=3, show_default=True, help="Further runs, to find the most that fit.")
def main(count: int, tries: int) -> None:
    """Exits with 1 if a goal is missed."""
    walking = np.mean([len(clip.in_view()) for clip in CLIPS]) / (LOOP_S * FPS)
    print(f"simulated 720p cameras at {FPS} fps, a walker {walking:.0%} of the time, {thread_count()} cores")
    print(Result.HEADER)
    with running(count, SIGHTINGS_EACH) as measure:
        first, busy = measure(LOOP_S, False), measure(2 * LOOP_S, True)
    results = [first]
    while len(results) <= tries and (count := next_count(results)):
        with running(count) as measure:
            results.append(measure(LOOP_S, False))
    fit, too_many = bounds(results)
    print(f"the most that fit: {fit}; " + (f"{too_many} did not" if too_many else "no more were tried"))
    sys.exit(bool(first.misses or busy.misses))


def bounds(results: list[Result]) -> tuple[int, int | None]:
    """The most cameras that fitted, and the fewest that did not."""
    too_many = min((one.cameras for one in results if one.misses), default=None)
    return max((one.cameras for one in results if not one.misses), default=0), too_many


def next_count(results: list[Result]) -> int | None:
    """How many cameras to try: as many as the CPU and the memory seem to allow, or else by bisection."""
    (fit, too_many), first, last = bounds(results), results[0], results[-1]
    if too_many == fit + 1:
        return None
    guess = USABLE_CPU * thread_count() * last.cameras / last.cores
    if last.peak_mb > first.peak_mb:
        each_mb = (last.peak_mb - first.peak_mb) / (last.cameras - first.cameras)
        guess = min(guess, last.cameras + (MEMORY_MB - last.peak_mb) / each_mb)
    if too_many is None:
        return max(int(guess), fit + 2)
    # A run that lost frames took less CPU than it needed, so its guess is too high.
    if guess >= too_many or (last.misses and "memory" not in last.misses):
        return (fit + too_many) // 2
    return min(max(int(guess), fit + 1), too_many - 1)


@contextmanager
def running(count: int, sightings_each: int = 0) -> Iterator[Callable[[float, bool], Result]]:
    """Start a service with so many cameras, and yield a function that measures it for so many seconds."""
    # Each camera is at another second of its loop, so the walkers are spread evenly in time.
    cameras = [Camera(CLIPS[place % 2], place * LOOP_S / count) for place in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        fill(path := Path(folder, "people.db"), sightings_each)
        with Service("serve", path, *(camera.url for camera in cameras)) as service:
            heard = service.listen()
            until(lambda: frame_counts(service)[:, 0].all(), 60 + count, "a frame from every camera")
            time.sleep(SETTLE_S)
            yield lambda seconds, busy: measured(service, cameras, heard, seconds, busy)


def measured(
    service: Service, cameras: list[Camera], heard: list[tuple[float, dict]], seconds: float, busy: bool
) -> Result:
    done = threading.Event()
    with ThreadPoolExecutor(3) as pool:
        start, before = time.monotonic(), frame_counts(service)
        cpu_s = np.array([service.cpu_s(), time.process_time()])
        chores = [pool.submit(chore, service, done) for chore in (upload, erase, view) if busy]
        time.sleep(seconds)
        elapsed, (frames, dropped) = time.monotonic() - start, (frame_counts(service) - before).sum(0)
        cores = ([service.cpu_s(), time.process_time()] - cpu_s) / elapsed
        latencies = [
            at - cameras[int(event["camera"].removeprefix("camera")) - 1].connected[0] - event["frame"] / FPS
            for at, event in list(heard)
            if event["event"] == "ended" and at > start
        ]
        done.set()
    failures = [error for chore in chores if (error := chore.exception())]
    for error in failures:
        print(error, file=sys.stderr)
    sent = len(cameras) * FPS * elapsed
    # Frames that never arrive, or back up for longer than they may, are lost too.
    lost = max(dropped, sent - frames - len(cameras) * FPS * LATE_S) / sent
    memory_mb = service.memory_mb(), service.memory_mb("VmHWM")
    result = Result(len(cameras), busy, seconds, lost, *cores, *memory_mb, latencies, len(failures))
    print(result, flush=True)
    return result


def fill(path: Path, sightings_each: int) -> None:
    with Gallery(path) as gallery, closing(Sightings(gallery)) as sightings:
        CLIPS[0].enrol(gallery, "ana")
        for person in range(ERASED_PEOPLE):
            Clip(10 + person).enrol(gallery, name := f"person {person}")
            event = Event("ended", 1, name, 0, 0, None, None, None, (), gallery.walks(name)[0])
            for _ in range(sightings_each):
                sightings.add("old", event)


def frame_counts(service: Service) -> np.ndarray:
    """(cameras, 2): the frames that each has worked through, and dropped."""
    return np.array([(one["frames"], one["dropped"]) for one in service.get("cameras")["cameras"]])


def upload(service: Service, done: threading.Event) -> None:
    while not done.is_set():
        service.api.post("identify", content=CLIPS[0].path.read_bytes()).raise_for_status()


def erase(service: Service, done: threading.Event) -> None:
    for person in range(ERASED_PEOPLE):
        done.wait(2 * LOOP_S / (ERASED_PEOPLE + 1))
        service.api.delete("people", params={"name": f"person {person}"}).raise_for_status()


def view(service: Service, done: threading.Event) -> None:
    names = [one["name"] for one in service.get("cameras")["cameras"]]
    while not done.wait(PAGE_S):
        for name in names:
            service.get(f"cameras/{name}/view", width=400)


if __name__ == "__main__":
    main()
