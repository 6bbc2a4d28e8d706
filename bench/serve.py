"""`python -m bench.serve`: simulated 720p cameras on one service; dropped frames, memory and latency."""

import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import click
import numpy as np

from bench.service import Camera, Clip, Service, until
from gaitcore import Event, Gallery
from gaitcore.site import Sightings

DROPPED_SHARE, MEMORY_MB, LATENCY_S = 0.01, 700, 1.0
# Each camera first learns its background, and catches up with the frames that waited.
SETTLE_S = 5
ERASED_PEOPLE, SIGHTINGS_EACH = 4, 400


@click.command()
@click.option("--cameras", "count", default=8, show_default=True)
@click.option("--seconds", default=30, show_default=True, help="How long to measure.")
@click.option("--busy", is_flag=True, help="Upload clips and erase people all the while.")
def main(count: int, seconds: int, busy: bool) -> None:
    """Exits with 1 if a goal is missed."""
    clips = [Clip(1), Clip(2)]
    # Each camera starts at another second of its loop, so the walkers are spread evenly in time.
    cameras = [Camera(clips[place % 2], place * clips[0].seconds // count) for place in range(count)]
    seen = {clip: clip.in_view() for clip in clips}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "people.db")
        _fill(path, clips[0], busy)
        with Service("serve", path, *(camera.url for camera in cameras)) as service:
            heard = service.listen()
            until(lambda: _counts(service)[:, 0].all(), 60, "a frame from every camera")
            time.sleep(SETTLE_S)
            start, before, cpu_s = time.monotonic(), _counts(service), service.cpu_s()
            chores = _keep_busy(service, clips[0], start + seconds) if busy else []
            time.sleep(seconds)
            elapsed, (frames, dropped) = time.monotonic() - start, (_counts(service) - before).sum(0)
            cores, peak, now = (
                (service.cpu_s() - cpu_s) / elapsed,
                service.memory_mb("VmHWM"),
                service.memory_mb(),
            )
            ends = [(at, event) for at, event in heard if event["event"] == "ended" and at > start]
            for chore in chores:
                chore.join()

    latencies, since_left = [], []
    for at, event in ends:
        camera = cameras[int(event["camera"].removeprefix("camera")) - 1]
        clip = camera.clip
        latencies.append(at - camera.connected[0] - event["frame"] / clip.fps)
        gone = (event["frame"] + camera.start_s * clip.fps - seen[clip][-1]) % (clip.seconds * clip.fps)
        since_left.append(latencies[-1] + (gone / clip.fps + 5) % clip.seconds - 5)
    sent = count * clips[0].fps * elapsed
    # Frames that back up unread count too, beyond the one that each camera has under way.
    share = max(dropped, sent - frames - 2 * count) / sent
    walking = np.mean([len(seen[clip]) / (clip.seconds * clip.fps) for clip in clips])
    print(f"{count} simulated 720p cameras at 15 fps, a walker {walking:.0%} of the time, {elapsed:.0f} s")
    print(f"frames: {sent:.0f} sent, {frames} worked through, {dropped} dropped: {share:.2%} lost")
    print(f"dropped while starting: {before[:, 1].sum()}")
    print(f"CPU: {cores:.2f} cores; memory: {now:.0f} MB, at most {peak:.0f} MB")
    print(f"tracks ended: {len(ends)}, named: {sum(event['name'] is not None for _, event in ends)}")
    for what, times in ("the frame that ends a track", latencies), ("the walker's last frame", since_left):
        if times:
            print(f"from {what} to the event: median {np.median(times):.2f} s, at most {max(times):.2f} s")
    reconnected = sum(len(camera.connected) - 1 for camera in cameras)
    met = share < DROPPED_SHARE and peak < MEMORY_MB and max(latencies, default=np.inf) < LATENCY_S
    print(f"reconnections: {reconnected}; goals {'met' if met and not reconnected else 'MISSED'}")
    sys.exit(not met or bool(reconnected))


def _fill(path: Path, clip: Clip, busy: bool) -> None:
    with Gallery(path) as gallery, closing(Sightings(gallery)) as sightings:
        clip.enrol(gallery, "ana")
        for person in range(10, 10 + ERASED_PEOPLE):
            Clip(person).enrol(gallery, name := f"person {person}")
            event = Event("ended", 1, name, 0, 0, None, None, None, (), gallery.walks(name)[0])
            for _ in range(SIGHTINGS_EACH * busy):
                sightings.add("old", event)


def _counts(service: Service) -> np.ndarray:
    return np.array([(one["frames"], one["dropped"]) for one in service.get("cameras")["cameras"]])


def _keep_busy(service: Service, clip: Clip, end: float) -> list[threading.Thread]:
    def upload() -> None:
        while (start := time.monotonic()) < end:
            status = service.api.post("identify", content=clip.path.read_bytes()).status_code
            print(f"upload: status {status} after {time.monotonic() - start:.1f} s")

    def erase() -> None:
        for left in range(ERASED_PEOPLE, 0, -1):
            time.sleep(max(end - time.monotonic(), 0) / (left + 1))
            answer = service.api.delete("people", params={"name": f"person {9 + left}"})
            print(f"erasure: status {answer.status_code} after {answer.elapsed.total_seconds():.2f} s")

    threads = [threading.Thread(target=chore) for chore in (upload, erase)]
    for thread in threads:
        thread.start()
    return threads


if __name__ == "__main__":
    main()
