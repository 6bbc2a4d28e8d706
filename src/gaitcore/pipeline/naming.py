"""When a track gets a name, and when it loses it.

Every look at a stranger is another chance to name them wrongly. So a name needs two looks in a row to
agree, and must clear a bar that rises with the number of looks.
"""

from dataclasses import dataclass
from typing import Literal

from gaitcore.gallery import Match

# Looks come this often while the verdict is open, and ever less often, down to the second, as it holds.
EAGER_S, IDLE_S = 0.5, 4.0
# Looks share most of their frames, so the bar stops rising at this many.
STRICTEST = 4


@dataclass(frozen=True)
class Event:
    """`name` is None for a stranger. `distance` and `false_accept` are the nearest person's."""

    kind: Literal["named", "renamed", "ended"]
    track: int
    name: str | None
    frame: int
    seconds: float
    distance: float | None
    false_accept: float | None
    box: tuple[float, ...] | None  # left, top, right and bottom, for one camera


@dataclass
class Verdict:
    """One track's name so far."""

    track: int
    since_s: float
    due_s: float
    name: str | None = None
    match: Match | None = None
    _looks: int = 0
    _proposed: str | None = None

    def look(self, match: Match | None, seconds: float, rate: float) -> bool:
        """Take the next look, which is None if it showed no whole cycle. True if the name has changed."""
        self.due_s = seconds + EAGER_S
        if match is None:
            return False
        self.match, self._looks = match, self._looks + 1
        sure = match.name == self.name or match.false_accept * min(self._looks, STRICTEST) <= rate
        before, self._proposed = self._proposed, match.name if sure else None
        if self._proposed != before:
            return False
        if self._looks > 2:
            self.due_s = seconds + min(self._looks - 1, IDLE_S)
        changed, self.name = self.name != before, before
        return changed

    def settle(self, match: Match) -> bool:
        """Take a last look that saw the whole track, as `identify` would. True if the name has changed."""
        changed, self.name, self.match = self.name != match.name, match.name, match
        return changed
