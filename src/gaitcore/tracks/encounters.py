"""Decide whether a track is still the same person's. Where that is in doubt, the track is cut.

A new track costs a few frames, and one that mixes two people can give a stranger a name.
"""

from collections.abc import Sequence

import numpy as np

from gaitcore.scene.boxes import Box
from gaitcore.scene.person import Person
from gaitcore.tracks.target import Encounter, Target

# In shares of their height: two people meet when this near, and have parted again at the second distance.
MEETING, PARTED = 0.16, 0.3
# Colours tell two people apart if one's own are nearer by this many grey levels.
COLOUR_MARGIN = 4
# If they do not, the person must come out this near to where a steady walk would have taken them.
ON_COURSE = 0.25
# Someone whose colours are off for this long is someone else.
OTHER_COLOURS_S = 0.2


def note_encounters(targets: Sequence[Target], number: int) -> None:
    """Start or extend the encounter of each numbered target that another has come close to."""
    for target in targets:
        near = [t for t in targets if t is not target and t.id and t.box.distance(target.box) < MEETING]
        if near and target.id:
            target.encounter = target.encounter or Encounter([], number, target.box, target.velocity)
            target.encounter.rivals.extend(t for t in near if t not in target.encounter.rivals)


def may_have_swapped(
    target: Target, person: Person, frame: np.ndarray, number: int, fps: float, targets: Sequence[Target]
) -> bool:
    """Judge a clear view of `person`, who was matched to `target`. It ends an encounter that is over."""
    own = target.colour_distance(frame, person)
    target.note_colour_distance(own)
    if target.unlike > OTHER_COLOURS_S * fps:
        return True
    box, encounter = Box(*person.box), target.encounter
    if not encounter or any(
        rival in targets and (rival.unmatched or rival.box.distance(box) < PARTED)
        for rival in encounter.rivals
    ):
        return False
    target.encounter = None
    lead = min(rival.colour_distance(frame, person) for rival in encounter.rivals) - own
    # A swap takes two, so one of them who is off course puts both in doubt.
    rivals = [rival for rival in encounter.rivals if rival in targets]
    on_course = _is_on_course(encounter, box, number) and all(
        _is_on_course(rival.encounter, rival.box, number) for rival in rivals if rival.encounter
    )
    for rival in rivals:
        rival.encounter = rival.encounter and rival.encounter._replace(strayed=not on_course)
    return lead < (-COLOUR_MARGIN if on_course else COLOUR_MARGIN)


def _is_on_course(encounter: Encounter, box: Box, number: int) -> bool:
    x, y = np.add(encounter.box.centre, np.multiply(encounter.velocity, number - encounter.frame)).tolist()
    return not encounter.strayed and Box.around(x, y, box.width, box.height).distance(box) < ON_COURSE
