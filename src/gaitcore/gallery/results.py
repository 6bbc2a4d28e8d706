"""What a gallery is told about matching, and what it answers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gaitcore.base.errors import ArrayError
from gaitcore.walks.walk import Walk


@dataclass(frozen=True)
class Matching:
    """The free-view paper's steps, which can be switched off to measure what they are worth.

    Attributes
    ----------
    references : int
        The views that the joint gait manifold blends: 2, 4 or 8; or 1 for the nearest view alone.
    supplement : bool
        Whether to estimate the views that a person lacks and others have.

    Raises
    ------
    GaitError
        If `references` is another number.

    Examples
    --------
    >>> from gaitcore import Gallery
    >>> nearest_view_only = Gallery(matching=Matching(references=1, supplement=False))
    """

    references: int = 2
    supplement: bool = True

    def __post_init__(self) -> None:
        if self.references not in (1, 2, 4, 8):
            raise ArrayError(f"the JGM takes 1, 2, 4 or 8 reference views, not {self.references}")


@dataclass(frozen=True)
class Candidate:
    """An enrolled person who is near a probe.

    Attributes
    ----------
    name : str
    distance : float
        0 for the same walk. It is comparable only within one model.
    """

    name: str
    distance: float


@dataclass(frozen=True)
class Match:
    """Who a walk is.

    Attributes
    ----------
    name : str or None
        None for "unknown".
    candidates : list of Candidate
        The nearest people, best first.
    false_accept : float
        The estimated chance that a stranger would match as well as the first candidate.
    poor : bool
        Whether the walk was too poor to name anyone by.
    reason : str or None
        Why no name is given, if it is not just that nobody is near enough: the walk was poor, or someone
        else in view matches the same person.
    """

    name: str | None
    candidates: list[Candidate]
    false_accept: float
    poor: bool = False
    reason: str | None = None


class LeftOut(NamedTuple):
    """A walk that `Gallery.enroll` did not take, and why."""

    walk: Walk
    reason: str


class Enrolled(list[int]):
    """The ids of the walks that `Gallery.enroll` took.

    Attributes
    ----------
    left_out : list of LeftOut
        The walks that were poor, or may be a passer-by's.
    """

    def __init__(self, ids: Iterable[int] = (), left_out: Iterable[LeftOut] = ()) -> None:
        super().__init__(ids)
        self.left_out = list(left_out)


@dataclass(frozen=True)
class Enrolment:
    """One enrolled walk.

    Attributes
    ----------
    id : int
        What `Gallery.remove` takes to erase this walk alone.
    name, source : str
    views : tuple of float
        Of its segments, folded into 0-180 degrees. A rig's walk has none.
    time : str
        When it was enrolled: ISO 8601, UTC.
    """

    id: int
    name: str
    source: str
    views: tuple[float, ...]
    time: str
