"""A simulated site: two cameras, three enrolled people, and two strangers who keep coming back."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import count, cycle

import numpy as np

from gaitcore import simulate
from gaitcore.base.progress import tracked
from gaitcore.gallery import Gallery
from gaitcore.site.cameras import CameraSettings
from gaitcore.walks.walk import Walk

NAMES, STRANGERS = ("ana", "ben", "chen"), 2
VIEWS = {"hall": 90, "yard": 70}
SIZE, FPS = (480, 320), 12.0
PATH = (-4.4, 0.0), (4.4, 0.0)
PAUSE_S = 2


def simulated_cameras(gallery: Gallery, seed: int = 0) -> list[CameraSettings]:
    """Enrol simulated walkers in `gallery`, and return cameras that film them in real time, without end."""
    people = len(NAMES) + STRANGERS
    walkers = [simulate.Walker.random(seed * people + index) for index in range(people)]
    for name, walker in tracked(zip(NAMES, walkers, strict=False), "enrolling", len(NAMES)):
        for view in VIEWS.values():
            masks = simulate.side_on(walker, view, view, size=SIZE, fps=FPS, length_m=5)
            gallery.enroll(name, Walk.from_masks(masks, fps=FPS, source="simulated"), force=True)
    turns = count()  # a camera that starts again shows new walks
    return [
        CameraSettings(
            name, partial(_paced, walkers[2 * place :] + walkers[: 2 * place], view, turns), fps=FPS
        )
        for place, (name, view) in enumerate(VIEWS.items())
    ]


def _paced(walkers: list[simulate.Walker], view: int, turns: Iterator[int]) -> Iterator[np.ndarray]:
    camera, due = simulate.camera_at(view, size=SIZE), time.monotonic()
    for walker, turn in zip(cycle(walkers), turns, strict=False):
        motion = walker.walk(PATH, turn, start=round(PAUSE_S * FPS), fps=FPS)
        for (frame,) in simulate.film_colour([motion], [camera], seed=view):
            due = max(due + 1 / FPS, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))
            yield frame
