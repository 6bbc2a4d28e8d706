"""A small simulated rig that several tests share."""

from functools import cache

import numpy as np

from gaitcore import simulate
from gaitcore.geometry.camera import Camera
from gaitcore.io.calibration import Calibration

# Placed unevenly: in a perfect ring, cameras shifted round by one would show the same walk, turned.
PLACES = [(4.2, 1.6, 2.4), (-2.6, 3.8, 1.9), (-4.3, -0.4, 2.7), (0.8, -4.4, 2.2)]
CAMERAS = [Camera.looking_at(at, (0, 0, 0.9), (320, 240), 70, f"cam{n}") for n, at in enumerate(PLACES, 1)]
CALIBRATION = Calibration(tuple(CAMERAS))
PATH = ((-1.6, -0.5), (1.6, 0.6))


@cache
def motion_of(person, path=PATH, seed=0, **options):
    return simulate.Walker.random(person).walk(path, seed, **options)


@cache
def film_of(*motions, faults=0.0):
    """(frames, cameras, height, width)"""
    film = np.array(list(simulate.film(motions, CAMERAS, faults=faults)))
    film.flags.writeable = False
    return film


def saved_rig(folder, film, names=("cam1", "cam2", "cam3", "cam4")):
    """A folder with one array file for each camera."""
    folder.mkdir(exist_ok=True)
    for index, name in enumerate(names):
        np.save(folder / f"{name}.npy", film[:, index])
    return folder
