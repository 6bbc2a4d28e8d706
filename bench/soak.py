"""`python -m bench.soak FOLDER`: a service whose cameras drop out, that is killed, and whose disk fills up.

FOLDER must be the empty root of a small file system of its own, such as a tmpfs, since it is filled.
The kills come in the first part. The rest is one process, whose memory is followed.
"""

import os
import random
import shutil
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import click
import httpx
import numpy as np

from bench.service import Camera, Clip, Service, until
from gaitcore import Gallery

LARGEST_DISK = 256 << 20
KILLING_SHARE, FULL_S, RECOVERY_S = 0.4, 25, 120
# Between the halves of the last process's run.
FLAT_MB = 10


class Soak:
    def __init__(self, folder: Path, log: Path) -> None:
        self.folder, self.log, self.path = folder, log, folder / "people.db"
        clips = [Clip(person, (320, 180), 10, 8, 2) for person in (1, 2)]
        self.cameras = [Camera(clip) for clip in clips]
        with Gallery(self.path) as gallery:
            clips[0].enrol(gallery, "ana")
        self.promised: dict[int, tuple[str | None, int | None]] = {}  # what the service has acknowledged
        self.counts: Counter[str] = Counter()
        self.done = threading.Event()
        self.start()

    def start(self) -> None:
        self.service = Service("serve", self.path, *(one.url for one in self.cameras), log=self.log)

    def kill(self) -> None:
        self.service.process.kill()
        self.service.__exit__()
        self.counts["kills"] += 1
        self.start()

    def review(self) -> None:
        """Confirm each sighting, and enrol every fifth. Keep writing, so that kills hit writes."""
        while not self.done.wait(0.2):
            with suppress(httpx.TransportError):
                found = self.service.get("sightings", reviewed=False, limit=1)["sightings"]
                for one in found or self.service.get("sightings", limit=1)["sightings"]:
                    name = "ana" if one["camera"] == "camera1" else None
                    body = {"ids": [one["id"]], "name": name}
                    if name and one["id"] % 5 == 0 and not one["reviewed"]:
                        answer = self.service.api.post("people", json=body | {"force": True})
                    else:
                        answer = self.service.api.post("labels", json=body)
                    self.counts[f"answers of {answer.status_code}"] += 1
                    if answer.is_success:
                        self.promised[one["id"]] = name, answer.json()["sightings"][0]["enrolled"]

    def drop_out(self) -> None:
        rng = random.Random(1)
        while not self.done.wait(rng.uniform(10, 30)):
            camera = rng.choice(self.cameras)
            camera.state = rng.choice(["off", "silent"])
            self.counts["drop-outs"] += 1
            self.done.wait(rng.uniform(1, 9))
            camera.state = "on"

    def fill_disk(self, kill: bool) -> None:
        filler = self.folder / "filler"
        with filler.open("wb", buffering=0) as file:
            for _ in range(2):  # again, since a journal's pages may come free
                with suppress(OSError):
                    while file.write(bytes(4096)):
                        pass
                time.sleep(0.5)
        if kill:
            self.kill()
        until(
            lambda: self.service.get("health")["storage"]["error"], RECOVERY_S, "an error from the full disk"
        )
        time.sleep(FULL_S)
        filler.unlink()
        self.counts["full disks"] += 1
        until(
            lambda: not self.service.get("health")["storage"]["error"], RECOVERY_S, "recovery of the storage"
        )

    def recovers(self) -> None:
        last = max(self.promised, default=0)

        def cameras() -> set[str]:
            return {one["camera"] for one in self.service.get("sightings")["sightings"] if one["id"] > last}

        until(lambda: len(cameras()) == len(self.cameras), RECOVERY_S, "a new sighting from each camera")

    def lost(self) -> list[int]:
        walks = {walk["id"] for one in self.service.get("people")["people"] for walk in one["walks"]}

        def kept(id_: int, name: str | None, walk: int | None) -> bool:
            one = self.service.api.get(f"sightings/{id_}").json()
            return one.get("reviewed") and one["name"] == name and walk in (None, *walks)

        return [id_ for id_, promise in self.promised.items() if not kept(id_, *promise)]


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--minutes", default=60.0, show_default=True)
@click.option("--kills", default=20, show_default=True)
def main(folder: Path, minutes: float, kills: int) -> None:
    """Exits with 1 if anything confirmed is lost, memory grows, or it does not recover."""
    if not os.path.ismount(folder) or any(folder.iterdir()) or shutil.disk_usage(folder).total > LARGEST_DISK:
        raise click.UsageError(f"{folder} is not an empty file system of its own, of 256 MiB at most")
    with tempfile.NamedTemporaryFile("r") as log:
        soak, start, rng, memory = Soak(folder, Path(log.name)), time.monotonic(), random.Random(0), []
        threads = [threading.Thread(target=job, daemon=True) for job in (soak.review, soak.drop_out)]
        try:
            for thread in threads:
                thread.start()
            for number in range(1, kills):
                due = start + 60 * minutes * KILLING_SHARE * (number + rng.uniform(-0.5, 0.5)) / kills
                time.sleep(max(due - time.monotonic(), 1))
                soak.kill()
            soak.fill_disk(kill=True)
            steady = time.monotonic()
            soak.recovers()
            soak.fill_disk(kill=False)
            while len(memory) < 4 or time.monotonic() < start + 60 * minutes:
                memory.append(soak.service.memory_mb())
                time.sleep(5)
            soak.recovers()
            soak.done.set()
            for thread in threads:
                thread.join()
            lost = soak.lost()
        finally:
            soak.service.__exit__()
        tracebacks = log.read().count("Traceback")
    whole = True
    for path in soak.path, folder / "people.db.sightings":
        with closing(sqlite3.connect(path)) as sql:
            whole &= sql.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
    early, late = map(np.median, np.array_split(memory, 2))
    print(f"{(time.monotonic() - start) / 60:.1f} minutes: {dict(soak.counts)}")
    print(
        f"confirmed: {len(soak.promised)}, lost: {len(lost)}; files whole: {whole}; tracebacks: {tracebacks}"
    )
    print(f"the last process ran for {(time.monotonic() - steady) / 60:.1f} minutes")
    print(f"memory by quarter: {[round(np.median(part)) for part in np.array_split(memory, 4)]} MB")
    sys.exit(bool(lost or not whole or tracebacks or soak.counts["answers of 500"] or late > early + FLAT_MB))


if __name__ == "__main__":
    main()
