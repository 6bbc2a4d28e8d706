"""A person in one picture."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.scene.cutout import Cutout

# A person gives a silhouette if more than this share of them shows.
WHOLE = 0.8
# Two masks that share this much of the smaller one show the same person.
SAME_MASK = 0.5


@dataclass(frozen=True, eq=False)
class Person:
    """Someone whom a `Finder` has found in a picture.

    Attributes
    ----------
    box : tuple of float
        Left, top, right and bottom of the whole person, in pixels; parts that others hide are included.
    score : float
        How surely it is a person, from 0 to 1.
    visible : float
        The share of them that `mask` shows. Only whole people give silhouettes.
    mask : (height, width) bool array
        Their pixels, at the picture's size.
    """

    box: tuple[float, float, float, float]
    score: float
    visible: float
    cutout: Cutout = field(repr=False)
    shape: tuple[int, ...] = field(repr=False)  # the picture's height and width
    # A blob's box is only a guess, since it may hold a part of someone, or two people.
    is_blob: bool = field(default=False, repr=False)
    starts_track: bool = field(default=True, repr=False)  # or may only continue one

    @classmethod
    def from_mask(cls, mask: np.ndarray, score: float = 1.0, visible: float = 1.0) -> Person:
        """Make the person of a mask.

        Parameters
        ----------
        mask
            (height, width), of the picture's size, and nonzero on them.
        score, visible
            As the attributes.

        Returns
        -------
        Person

        Raises
        ------
        GaitError
            If the mask is empty or has another number of dimensions.

        Examples
        --------
        >>> Person.from_mask(np.pad(np.ones((40, 10)), 5)).box
        (5.0, 5.0, 15.0, 45.0)
        """
        if np.ndim(mask) != 2 or not np.any(mask):
            raise ArrayError(
                f"a person's mask has shape {np.shape(mask)}; give (height, width), and not all 0"
            )
        cutout = Cutout.of(np.ascontiguousarray(np.asarray(mask) != 0) * np.uint8(255))
        return cls(cutout.box.edges, score, visible, cutout, np.shape(mask))

    @property
    def mask(self) -> np.ndarray:
        mask = np.zeros(self.shape, bool)
        mask[self.cutout.area] = self.cutout.pixels
        return mask


def distinct(people: Sequence[Person], preferred: Collection[Person] = ()) -> list[Person]:
    """One mask for each person: a `preferred` one, or else the tallest, since a limb can pass for someone."""
    kept: dict[Person, int] = {}
    for person in sorted(people, key=lambda one: (one not in preferred, -one.cutout.box.height)):
        area = person.cutout.count
        if area and all(person.cutout.shared(one.cutout) < SAME_MASK * min(area, kept[one]) for one in kept):
            kept[person] = area
    return list(kept)
