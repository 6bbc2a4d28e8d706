"""When a track gets a name, and when it loses it.

Every look at a stranger is another chance to name them wrongly. So a name needs two looks in a row to
agree, and must clear a bar that rises with the number of looks. Two who are in view together never share one.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from gaitcore.gallery import Match
from gaitcore.gallery.decision import HOPELESS
from gaitcore.walks.walk import Walk

# Looks come this often while the verdict is open, and ever less often, down to the second, as it holds.
EAGER_S, IDLE_S = 0.5, 4.0
# A name rests on about this much of a track: long enough for several views, and to forget a mix-up.
WINDOW_S = 8
# Looks share most of their frames, so the bar stops rising at this many.
STRICTEST = 4


@dataclass(eq=False)
class Verdict:
    """One track's name so far."""

    track: int
    since_s: float
    due_s: float
    name: str | None = None
    match: Match | None = None
    walk: Walk | None = None  # what `match` is of
    companions: set[int] = field(default_factory=set)  # the open tracks that were in view with it
    taken: set[str] = field(default_factory=set)  # the names with which its companions ended
    _looks: int = 0
    _proposed: str | None = None
    _seen_until: int = -1

    def advance(self, last_seen: int) -> bool:
        """Whether the frame `last_seen` is new. Without one, a look would always agree with the last."""
        before, self._seen_until = self._seen_until, max(self._seen_until, last_seen)
        return last_seen > before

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
        if not (self.name or before) and match.false_accept >= HOPELESS:
            # Only as many frames again could turn so poor a match into a name.
            self.due_s = seconds + min(max(seconds - self.since_s, EAGER_S), WINDOW_S)
        elif self._looks > 2:
            self.due_s = seconds + min(self._looks - 1, IDLE_S)
        changed, self.name = self.name != before, before
        return changed

    def settle(self, match: Match) -> bool:
        """Take a last look that saw the whole track, as `identify` would. True if the name has changed."""
        changed, self.name, self.match = self.name != match.name, match.name, match
        return changed

    def rivals(self, name: str | None, others: Iterable[Verdict]) -> list[Verdict]:
        """Its companions among `others` who hold this name."""
        return [other for other in others if name and other.name == name and other.track in self.companions]

    def allowed(self, match: Match, others: Iterable[Verdict]) -> Match:
        """`match`, without its name if a companion has ended with it, or holds it more surely."""
        rivals = self.rivals(match.name, others)
        if match.name in self.taken or any(
            r.match and r.match.false_accept <= match.false_accept for r in rivals
        ):
            return replace(match, name=None, reason="someone else in view matches this person")
        return match
