"""Small simulated scenes for the tests of video."""

from functools import cache

import cv2
import numpy as np

from gaitcore import Gallery, Walk, simulate
from gaitcore.simulate.pictures.scenery import scenery
from gaitcore.simulate.pictures.textures import texture

SIZE = (176, 132)
ACROSS, BACK = ((-3.6, 0), (3.6, 0)), ((3.6, 0.8), (-3.6, 0.8))


@cache
def one_walk(view=90, person=1, seed=0, fps=25, size=SIZE):
    """Frames and true masks of someone who is in view from first to last."""
    motion, camera = simulate.straight_walk(simulate.Walker.random(person), view, seed, fps=fps, size=size)
    frames, masks = (
        np.array([image for (image,) in film([motion], [camera])])
        for film in (simulate.film_colour, simulate.film)
    )
    frames.flags.writeable = False
    return frames, masks


@cache
def scene(*walks, fps=25):
    """Frames of walks, each a person, a path and a first frame; and each one's true masks."""
    camera = simulate.camera_at(90, size=SIZE)
    motions = [
        simulate.Walker.random(person).walk(path, start=start, fps=fps) for person, path, start in walks
    ]
    frames = np.array([frame for (frame,) in simulate.film_colour(motions, [camera])])
    frames.flags.writeable = False
    return frames, [[mask for (mask,) in simulate.film([motion], [camera])] for motion in motions]


def overlap(one, other):
    """Intersection over union of two stacks of masks."""
    one, other = np.asarray(one) > 0, np.asarray(other) > 0
    return (one & other).sum() / (one | other).sum()


@cache
def passing(person, masks=False):
    """The frames, or masks, of someone who walks into view and out of it."""
    motion = simulate.Walker.random(person).walk(ACROSS)
    film = simulate.film if masks else simulate.film_colour
    return np.array([image for (image,) in film([motion], [simulate.camera_at(90, size=(264, 198))])])


@cache
def gallery_of(*people):
    """A gallery in memory, in which person 1 is "p1"."""
    gallery = Gallery(false_accept=0.05)
    for person in people:
        gallery.enroll(f"p{person}", Walk.from_masks(passing(person, masks=True)))
    return gallery


@cache
def cluttered(seed=0, size=(640, 240)):
    """A wide picture of simulated scenery, with nobody in it."""
    rng = np.random.default_rng(seed)
    textures = [texture(rng) for _ in range(12)]
    return cv2.resize(np.hstack([scenery(rng, textures) for _ in range(2)]), size) // 2 + 110


def before(backdrops, frames, masks):
    """The walkers of `frames`, each before its own backdrop."""
    return [
        np.where(m[..., None], frame, back) for back, frame, m in zip(backdrops, frames, masks, strict=False)
    ]
