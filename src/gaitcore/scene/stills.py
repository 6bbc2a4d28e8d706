"""`find_people`: the built-in networks on one picture."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from gaitcore.base.errors import ArrayError
from gaitcore.scene.boxes import Box
from gaitcore.scene.cutout import Cutout
from gaitcore.scene.detector import detect
from gaitcore.scene.images import as_bgr
from gaitcore.scene.person import Person, distinct
from gaitcore.scene.segmenter import SURE_SCORE, segment
from gaitcore.scene.settings import VideoSettings

# The detector's largest level has at most this many pixels, which bounds its memory and time.
MOST_PIXELS = 2560 * 1440


def find_people(picture: ArrayLike, min_height: float = VideoSettings.min_height) -> list[Person]:
    """Find and cut out everyone in one picture, with the built-in detector and segmenter.

    Parameters
    ----------
    picture : (height, width, 3) BGR or (height, width) grey uint8 array
    min_height : float
        The height in pixels of the smallest person to look for. Above 2560×1440, people must be larger too.

    Returns
    -------
    list of Person
        Surest first. Each has `.box` (left, top, right, bottom), `.score`, and a boolean `.mask` of the
        picture's size. No two masks share a pixel.

    Raises
    ------
    GaitError
        If `picture` is no such array, or is over the size limit.

    Examples
    --------
    >>> from gaitcore import simulate
    >>> motion, camera = simulate.straight_walk(simulate.Walker.random(1), 90)
    >>> [picture] = next(simulate.film_colour([motion], [camera]))
    >>> [person] = find_people(picture)
    >>> person.mask.shape, person.score > 0.9
    ((240, 352), True)
    """
    frame = as_bgr(picture)
    if not min_height >= 8:
        raise ArrayError(f"min_height is {min_height}; it must be at least 8 pixels")
    height, width = frame.shape[:2]
    shortest = max(min_height, VideoSettings.min_height * (height * width / MOST_PIXELS) ** 0.5)
    people = segment(frame, [box for _, box in detect(frame, (shortest, height), levels_per_octave=2)])
    people = segment(
        frame, [Box(*person.box) for person in people if person.score > SURE_SCORE / 4], thorough=True
    )
    people = distinct([person for person in people if person.score > SURE_SCORE])
    # Where two masks meet, the pixels go to whoever is less hidden, since they are in front.
    free, exclusive = np.full((height, width), 255, np.uint8), []
    for person in sorted(people, key=lambda person: -person.visible):
        cutout = person.cutout
        own = cutout.pixels & free[cutout.area]
        free[cutout.area] &= ~own
        if cv2.hasNonZero(own):
            box = Box(*np.clip(person.box, 0, [width, height] * 2).tolist())
            exclusive.append(replace(person, box=box.edges, cutout=Cutout.of(own, cutout.left, cutout.top)))
    return sorted(exclusive, key=lambda person: -person.score)
