"""Which of the walks that are offered for one person are enrolled."""

from collections.abc import Callable, Sequence

from gaitcore.base.errors import RefusedWalkError
from gaitcore.gallery.results import LeftOut
from gaitcore.gallery.vetoes import why_poor
from gaitcore.walks.walk import Walk

# A passer-by is rare, and would slip through at this rate. At 1%, half of the true passes are left out.
PASSER_BY_CHANCE = 0.05
# A walk is plainly another enrolled person's if a new person would match anyone so well with this chance.
SOMEONE_ELSE_CHANCE = 0.002
# That is worth working out only if their template is nearer than this share of the RUNNER_UP-th person's.
STANDS_OUT, RUNNER_UP = 0.7, 6
# Only this many of the latest templates are searched for it, so that enrolling costs the same at any size.
CHECKED_TEMPLATES = 1 << 17
FORCE = "enrol it anyway with --force (force=True)"

Flaws = Callable[[Sequence[Walk]], list[str | None]]
SamePerson = Callable[[Sequence[Walk], Sequence[Walk]], list[bool]]


def choose(
    walks: Sequence[Walk], flaws: Flaws | None, same_person: SamePerson | None
) -> tuple[list[Walk], list[LeftOut]]:
    """The walks to enrol, in their order, and those that are left out.

    A recording's longest pass is the person's, and is refused if `flaws` gives a reason, since the name is
    then in doubt. Other passes are left out for that cause, or if `same_person(longest, others)` doubts
    them. Poor walks are left out, and refused only if nothing else is left. With no `flaws` they are taken,
    and with no `same_person` every pass is the person's.
    """
    longest = _longest_passes(walks)
    reasons: dict[Walk, str] = {}
    if flaws is not None:
        refuse_poor(walks, one_person=same_person is None)
        for walk, flaw in zip(walks, flaws(walks), strict=True):
            if reason := why_poor(walk) if walk.poor else flaw:
                reasons[walk] = reason
        for walk, reason in reasons.items():
            if not walk.poor and (walk in longest or len(reasons) == len(set(walks))):
                raise RefusedWalkError(f"{label(walk)}: {reason}; check the name, or {FORCE}", walk)
    others = [walk for walk in walks if walk not in longest and walk not in reasons]
    if others and same_person is not None:
        sure = same_person([walk for walk in walks if walk in longest and walk not in reasons], others)
        for walk in (walk for walk, same in zip(others, sure, strict=True) if not same):
            reasons[walk] = (
                f"it may be someone else; if not, enrol it with --track {walk.track}, "
                "or --one-person (one_person=True)"
            )
    return [walk for walk in walks if walk not in reasons], [LeftOut(*item) for item in reasons.items()]


def refuse_poor(walks: Sequence[Walk], one_person: bool) -> None:
    """Raise RefusedWalkError if every walk that is surely the person's is poor."""
    longest = _longest_passes(walks)
    own = [walk for walk in walks if one_person or walk in longest]
    if all(walk.poor for walk in own):
        raise RefusedWalkError(f"{label(own[0])}: {why_poor(own[0])}; record it again, or {FORCE}", own[0])


def stands_out(nearest: dict[int, float], own: int | None) -> bool:
    """Whether the first of the `nearest` people, by id and distance, is someone else and far the nearest."""
    distances = list(nearest.values())
    if next(iter(nearest), own) == own:
        return False
    return len(distances) < RUNNER_UP or distances[0] <= STANDS_OUT * distances[-1]


def label(walk: Walk) -> str:
    """How messages name a walk."""
    return walk.source if walk.track is None else f"{walk.source} track {walk.track}"


def _longest_passes(walks: Sequence[Walk]) -> set[Walk]:
    """The walks of each recording's longest track, and all that were not tracked."""
    # Several recordings can share a source's name, such as "stream", and then share track numbers too.
    tracks = {walk.source: walk.track for walk in sorted(walks, key=lambda w: (w.stop - w.start, -w.start))}
    return {walk for walk in walks if walk.track in (None, tracks[walk.source])}
