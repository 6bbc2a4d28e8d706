"""When a name is withheld though the match is near enough: a poor walk, or one name for two people."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from gaitcore.gallery.results import Match
from gaitcore.walks.walk import Walk

# Of two people in view who match one name, one keeps it only at under this share of the other's distance.
CLEARLY_NEARER = 0.95


def why_poor(walk: Walk) -> str:
    return f"the walk is poor ({'; '.join(walk.notes) or f'its quality is {walk.quality:.2f}'})"


def veto_poor(walk: Walk, match: Match) -> Match:
    """A poor walk gets no name: whatever spoilt it can look the same in an enrolled walk."""
    return replace(match, name=None, poor=True, reason=why_poor(walk)) if walk.poor else match


def veto_shared_names(
    walks: Sequence[Walk], matches: Sequence[Match], match_others: Callable[[list[Walk]], list[Match]]
) -> list[Match]:
    """Take a name from each walk that is not clearly nearer to it than all who are in view at the same time.

    Those are the others of `walks`, and each walk's companions, which `match_others` matches if need be.
    """
    given = {_key(walk) for walk in walks}
    companions = {
        _key(other): other
        for walk, match in zip(walks, matches, strict=True)
        for other in walk.companions
        if match.name is not None and _key(other) not in given
    }
    others = list(companions.values())
    claims = defaultdict(list)
    for walk, match in zip(
        [*walks, *others], [*matches, *(match_others(others) if others else [])], strict=True
    ):
        if match.name is not None and walk.track is not None:
            claims[match.name, walk.source].append((walk, match.candidates[0].distance))

    def settled(walk: Walk, match: Match) -> Match:
        for other, distance in claims.get((match.name or "", walk.source), ()):
            if walk.overlaps(other) and match.candidates[0].distance >= CLEARLY_NEARER * distance:
                reason = (
                    f"track {other.track}, in view at the same time, matches that person as well or better"
                )
                return replace(match, name=None, reason=reason)
        return match

    return list(map(settled, walks, matches, strict=True))


def _key(walk: Walk) -> tuple[str, int | None, int]:
    return walk.source, walk.track, walk.start
