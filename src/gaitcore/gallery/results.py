"""What a gallery is told about matching, and what it answers."""

from dataclasses import dataclass

from gaitcore.base.errors import ArrayError


@dataclass(frozen=True)
class Matching:
    """The free-view paper's steps, which can be switched off to measure what they are worth."""

    references: int = 2  # views that the JGM blends: 2, 4 or 8; or 1 for the nearest view alone
    supplement: bool = True  # estimate the views that a person lacks and others have

    def __post_init__(self) -> None:
        if self.references not in (1, 2, 4, 8):
            raise ArrayError(f"the JGM takes 1, 2, 4 or 8 reference views, not {self.references}")


@dataclass(frozen=True)
class Candidate:
    name: str
    distance: float  # 0 for the same walk; comparable only within one model


@dataclass(frozen=True)
class Match:
    name: str | None  # None for a stranger
    candidates: list[Candidate]  # best first, one for each person
    false_accept: float  # the estimated chance that a stranger would match as well as the first candidate


@dataclass(frozen=True)
class Enrolment:
    """One enrolled walk."""

    id: int
    name: str
    source: str
    views: tuple[float, ...]  # of its segments, folded into 0-180; a rig's walk has none
    time: str  # when it was enrolled: ISO 8601, UTC
