"""What a `Stream` tells its caller."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np

from gaitcore.gallery import Candidate
from gaitcore.walks.walk import Walk

Kind = Literal["named", "renamed", "ended"]


@dataclass(frozen=True)
class Event:
    """A track has been named, has been renamed, or has ended.

    Attributes
    ----------
    kind : "named", "renamed" or "ended"
    track : int
        From 1, in order of appearance.
    name : str or None
        None for a stranger.
    frame : int
    seconds : float
        Both since the start of the stream.
    distance, false_accept : float or None
        Of the nearest person at the last look; None if there has been no walk.
    box : tuple or None
        The latest left, top, right and bottom; None for a rig.
    candidates : tuple of Candidate
        The nearest people at the last look, best first.
    walk : Walk or None
        What that look saw. It can be enrolled.
    picture : (height, width, 3) array or None
        A small BGR picture of the person; None for a rig.
    """

    kind: Kind
    track: int
    name: str | None
    frame: int
    seconds: float
    distance: float | None
    false_accept: float | None
    box: tuple[float, ...] | None
    candidates: tuple[Candidate, ...] = ()
    walk: Walk | None = field(default=None, repr=False, compare=False)
    picture: np.ndarray | None = field(default=None, repr=False, compare=False)

    def record(self) -> dict[str, Any]:
        """Its plain fields, as `gaitcore watch` prints them."""
        plain = {one.name: getattr(self, one.name) for one in fields(self) if one.compare}
        return {"event": plain.pop("kind"), **plain, "candidates": list(map(vars, self.candidates))}
