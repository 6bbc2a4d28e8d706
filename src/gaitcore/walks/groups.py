"""Several walks: those of one person, and those that are in view together."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from gaitcore.base.errors import GaitError, expect
from gaitcore.walks.walk import Walk


def as_walks(walks: Walk | Iterable[Walk], one_person: bool = True) -> list[Walk]:
    """One walk or many, as a list.

    Parameters
    ----------
    walks
        What the user gave.
    one_person
        Whether they are all meant to be one person's.

    Raises
    ------
    GaitError
        If something is not a walk, or if two of one person's walks are in view together.
    """
    found = list(walks) if isinstance(walks, Iterable) and not isinstance(walks, str) else [walks]
    for walk in found:
        expect(walk, Walk, "a Walk, as `read_walks` gives them,")
    tracked = sorted(
        (walk for walk in found if one_person and walk.track is not None),
        key=lambda walk: (walk.source, walk.start),
    )
    for walk, later in pairwise(tracked):
        if walk.overlaps(later):
            tracks = ", ".join(
                f"{other.track} (frames {other.start}-{other.stop - 1})"
                for other in tracked
                if other.source == walk.source
            )
            raise GaitError(
                f"{walk.source}: several people walk together, as tracks {tracks}; choose one (--track)"
            )
    return found


def link_companions(walks: Sequence[Walk]) -> list[Walk]:
    """Give each walk its `companions`: the others of `walks` that are in view at the same time.

    Parameters
    ----------
    walks
        Tracked walks, usually those of one recording.

    Returns
    -------
    list of Walk
        The same walks in the same order. A companion has no companions of its own, so a walk pickles
        without the rest of a long recording; tell it by its `source` and `track`.
    """
    alone = [replace(walk, companions=()) if walk.companions else walk for walk in walks]
    found: list[list[Walk]] = [[] for _ in walks]
    in_view: list[int] = []
    for index in sorted(range(len(walks)), key=lambda index: walks[index].start):
        in_view = [other for other in in_view if walks[other].stop > walks[index].start]
        for other in in_view:
            if walks[index].overlaps(walks[other]):
                found[index].append(alone[other])
                found[other].append(alone[index])
        in_view.append(index)
    return [
        replace(walk, companions=tuple(others)) if others else walk
        for walk, others in zip(alone, found, strict=True)
    ]
