"""Simulated walks, and a small model, that many tests share."""

from functools import cache

import numpy as np

import gaitcore
from gaitcore import simulate


@cache
def masks_of(person, view=90, seed=0, **stage):
    masks = simulate.side_on(simulate.Walker.random(person), view, seed, size=(264, 180), **stage)
    masks.flags.writeable = False
    return masks


@cache
def walk_of(person, view=90, seed=0):
    """From close-ups, which are quick to draw."""
    motion, camera = simulate.straight_walk(simulate.Walker.random(person), view, seed, length_m=3)
    masks = simulate.close_up(motion, camera, 64, seed=seed)
    return gaitcore.Walk.from_masks(masks, view, source=f"walk-{person}-{view}-{seed}")


@cache
def small_model():
    views = (0, 36, 54, 90, 126, 144, 180)
    return gaitcore.train({f"t{p}": [walk_of(p, view, view) for view in views] for p in range(100, 124)})


def gallery_of(people, views=(90,), path=None, **options):
    """Person 1 is "p1"."""
    gallery = gaitcore.Gallery(path, **{"model": small_model(), **options})
    for person in people:
        gallery.enroll(f"p{person}", [walk_of(person, view) for view in views], force=True)
    return gallery


def saved(path, masks):
    np.save(path, masks)
    return str(path)
