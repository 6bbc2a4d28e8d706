"""Follow a target through blobs, which may hold a part of someone, or several people.

From the nearest person to the farthest, each particle filter is weighed by appearance and foreground, and
claims its pixels, so that whoever is behind must find other pixels or count as hidden.
"""

from collections.abc import Mapping, Sequence

import cv2

from gaitcore.scene.boxes import Box
from gaitcore.scene.person import Person
from gaitcore.tracks.perspective import Perspective
from gaitcore.tracks.target import Foreground, Target

# Lengths are shares of a person's height.
# A blob is one whole person if its height is right to this share, and it is no wider than a stride.
FIT, STRIDE = 0.17, 0.8
# Boxes that overlap by more are in each other's way; by far more, they show the same person.
TOUCHING, SAME = 0.1, 0.45
# The least match of a person who is visible: in the open, and where someone nearer covers them.
VISIBLE, VISIBLE_BEHIND = 0.1, 0.35
# The width that a person hides.
TORSO = 0.28
# How quickly an unmeasured height follows the perspective, and a blob that does not fit.
PERSPECTIVE_S, MISFIT_S = 1.5, 3
# A blob this much shorter than others at its place is a part of someone.
FRAGMENT = 0.5


class BlobFollower:
    def __init__(self) -> None:
        self._perspective = Perspective()

    def follow(
        self, target: Target, person: Person | None, targets: Sequence[Target], foreground: Foreground
    ) -> tuple[bool, bool]:
        """Update `target` from its blob, if any. Returns whether they are visible; and whole and alone."""
        box = Box(*person.box) if person else None
        others = [t for t in targets if t is not target and not t.unseen and (t.id or not target.id)]
        alone = box is not None and all(other.box.overlap(box) <= TOUCHING for other in others)
        cut = box is not None and box.at_edge(foreground.mask.shape)
        fits = box is not None and (cut or _fits(box, target))
        if box and alone and not cut and box.width < STRIDE * box.height:
            fits = target.settle(box, fits)
        match = target.correct(box if fits and alone else None, foreground)
        if person and box and alone and fits:
            if not target.encounter:
                target.learn(foreground.frame, person)
            if target.id and not cut:
                self._perspective.add(box)
        else:
            if box and alone:
                target.grow(box.height, MISFIT_S)
            if usual := self._perspective.height_at(target.box.bottom):
                target.grow(usual, PERSPECTIVE_S)
        covered = any(
            t.box.bottom > target.box.bottom - TOUCHING * target.height and t.box.overlap(target.box) > SAME
            for t in others
        )
        if visible := alone or fits or match > (VISIBLE_BEHIND if covered else VISIBLE):
            torso = [round(v) for v in Box.around(*target.box.centre, TORSO * target.height, target.height)]
            cv2.rectangle(foreground.taken, torso[:2], torso[2:], 1, cv2.FILLED)
        return visible, alone and fits

    def is_newcomer(self, box: Box, targets: Sequence[Target]) -> bool:
        """Whether a blob that matches no target is a new person, and no part of one."""
        if any(not target.unseen and target.box.overlap(box) > SAME for target in targets):
            return False
        return box.height > max(box.width, FRAGMENT * (self._perspective.height_at(box.bottom) or 0))


def owns_blob(target: Target, matches: Mapping[Target, Person], targets: Sequence[Target]) -> bool:
    """Whether the blob that `target` matched is all of them, and nobody else."""
    blob = matches[target].cutout.box
    return _fits(blob, target) and not any(
        Box(*matches[other].box).overlap(blob) > SAME
        if other in matches
        else other.id and other.box.overlap(blob) > TOUCHING
        for other in targets
        if other is not target
    )


def _fits(box: Box, target: Target) -> bool:
    return abs(box.height / target.height - 1) < FIT and box.width < STRIDE * box.height
