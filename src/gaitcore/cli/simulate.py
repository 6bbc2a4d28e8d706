"""`gaitcore simulate`: write a data set of simulated walkers."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np

from gaitcore import simulate
from gaitcore.base.errors import GaitError
from gaitcore.base.progress import tracked
from gaitcore.base.workers import spread
from gaitcore.cli.output import emit, json_option, plural
from gaitcore.io.calibration import Calibration
from gaitcore.io.encoding import write_video

FPS = 25
EMPTY_FRAMES = 25  # a video opens on the empty room, as a fixed camera's recording does
HALF_PATH_M = 2.0
CONDITIONS = ("nm", "bg", "cl")  # normal, bag and coat, as CASIA-B names them


@dataclass(frozen=True)
class Studio:
    output: Path
    views: list[int]
    rig: int | None
    video: bool
    faults: float
    seed: int

    def record(self, job: tuple[int, str, int]) -> None:
        """Write one person's one walk, as every camera sees it."""
        person, condition, take = job
        walker = simulate.Walker.random(self.seed * 10**6 + person)
        seed = take * len(CONDITIONS) + CONDITIONS.index(condition)
        bag = simulate.BAGS[(person + take) % len(simulate.BAGS)] if condition == "bg" else None
        bearing = np.random.default_rng([walker.seed, seed]).uniform(0, 2 * np.pi) if self.rig else 0
        end = HALF_PATH_M * np.array([np.cos(bearing), np.sin(bearing)])
        outfit = simulate.Outfit(coat=condition == "cl", bag=bag)
        motion = walker.walk([-end, end], seed, outfit=outfit, fps=FPS, start=EMPTY_FRAMES * self.video)
        folder = self.output / f"{person:03}" / f"{condition}-{take:02}"
        folder.mkdir(parents=True)
        cameras = simulate.camera_ring(self.rig) if self.rig else map(simulate.camera_at, self.views)
        film = simulate.film_colour if self.video else partial(simulate.film, faults=self.faults)
        write = _write_video if self.video else _write_masks
        for number, camera in enumerate(cameras):
            frames = film([motion], [camera], seed=hash((walker.seed, seed, number)) % 2**32)
            write(folder / camera.name, (frame for (frame,) in frames))


def _write_masks(folder: Path, masks: Iterable[np.ndarray]) -> None:
    folder.mkdir()
    for number, mask in enumerate(masks):
        (folder / f"{number:03}.png").write_bytes(
            cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_BILEVEL, 1])[1].data
        )


def _write_video(stem: Path, frames: Iterable[np.ndarray]) -> None:
    write_video(f"{stem}.avi", frames, FPS)


def _views(_: click.Context, __: click.Parameter, text: str) -> list[int]:
    return sorted({click.IntRange(0, 359)(word) for word in text.split(",")})


@click.command("simulate")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A new or empty folder.",
)
@click.option(
    "--people", default=8, type=click.IntRange(1, 100_000), show_default=True, help="How many walkers."
)
@click.option(
    "--walks", default=6, type=click.IntRange(0, 99), show_default=True, help="Normal walks by each."
)
@click.option("--bags", default=1, type=click.IntRange(0, 99), show_default=True, help="Walks with a bag.")
@click.option("--coats", default=1, type=click.IntRange(0, 99), show_default=True, help="Walks in a coat.")
@click.option(
    "--views", default="54,90,126", callback=_views, show_default=True, help="Degrees, with commas between."
)
@click.option(
    "--rig",
    type=click.IntRange(2, 32),
    help="Film with this many cameras in a ring instead, and write rig.toml.",
)
@click.option("--video", is_flag=True, help="Write colour video, not masks.")
@click.option(
    "--faults",
    default=0.5,
    type=click.FloatRange(0, 2),
    show_default=True,
    help="0 for exact masks, 2 for poor ones.",
)
@click.option(
    "--seed", default=0, type=click.IntRange(0), show_default=True, help="Another seed gives other people."
)
@json_option
def command(people: int, walks: int, bags: int, coats: int, as_json: bool, **options: Any) -> None:
    """Write simulated walks as a person/condition/view tree."""
    studio = Studio(**options)
    output = studio.output
    takes = [
        (name, take + 1)
        for name, count in zip(CONDITIONS, (walks, bags, coats), strict=True)
        for take in range(count)
    ]
    if not takes:
        raise click.UsageError("--walks, --bags and --coats are all 0; ask for at least one walk")
    if output.exists() and any(output.iterdir()):
        raise GaitError(f"{output}: the folder is not empty; give a new or an empty one")
    output.mkdir(parents=True, exist_ok=True)
    calibration = None
    if studio.rig:
        calibration = str(output / "rig.toml")
        Calibration(tuple(simulate.camera_ring(studio.rig))).save(calibration)
    jobs = [(person + 1, *take) for person, take in product(range(people), takes)]
    count = sum(1 for _ in tracked(spread(studio.record, jobs), "simulating", len(jobs)))
    cameras = studio.rig or len(studio.views)
    record = {
        "output": str(output),
        "people": people,
        "walks": count,
        "cameras": cameras,
        "calibration": calibration,
    }
    emit(
        record,
        f"{output}: {plural(count, 'simulated walk')} by {plural(people, 'person', 'people')}, "
        f"each seen by {plural(cameras, 'camera')}",
        as_json,
    )
