"""How far a walk can be trusted to describe one person."""

from collections.abc import Sequence
from typing import NamedTuple

from gaitcore.freeview.segment import Segment

# Walks below this quality are poor: they are not enrolled, and not named.
POOR_BELOW = 0.5


class Assessment(NamedTuple):
    quality: float  # 0 to 1
    notes: tuple[str, ...]  # what lowered it


def assess(segments: Sequence[Segment]) -> Assessment:
    """The quality of one camera's walk."""
    if segments[0].bits is None:
        return Assessment(0.6, ("a lone GEI says less than its frames would, and has no period",))
    cycles, period = sum(segment.cycles for segment in segments), segments[0].period
    if cycles >= 1:
        return Assessment(1.0, ())
    note = f"{cycles * period:.0f} frames are shorter than a gait cycle of about {period:.0f}"
    return Assessment(cycles, (note,))
