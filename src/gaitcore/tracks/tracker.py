"""Follow several people through crossings and short occlusions, with a particle filter for each."""

import math
from collections.abc import Sequence

import numpy as np

from gaitcore.scene.boxes import Box
from gaitcore.scene.person import WHOLE, Person
from gaitcore.tracks.blob_following import STRIDE, BlobFollower, owns_blob
from gaitcore.tracks.encounters import may_have_swapped, note_encounters
from gaitcore.tracks.target import BACKLOG_S, HEIGHT_S, Foreground, Sighting, Target

# Lengths are shares of a person's height.
# A person belongs to a target within this distance, which doubles as it goes unmatched for a second.
GATE = 0.4
# Nobody grows or shrinks by this factor from one sighting to the next.
RESIZE = 1.4
# Between two targets that are about as near, this much distance is traded for a grey level of colour.
DISTANCE_PER_LEVEL = 0.008
# A mask may hold some of someone else if others cover this share of its box.
CROWDED = 0.25
# A track gets a number once it has been found for this long, as surely as this, and has moved this far.
CONFIRM_S, CONFIRM_SCORE, CONFIRM_MOVE = 0.3, 0.45, 0.2
# On a treadmill, it is enough that this share of the first mask is no longer covered.
CONFIRM_CHANGE = 0.25
# The height of someone who is partly hidden is a guess, and is followed this slowly.
HIDDEN_HEIGHT_S = 1.5
# A track ends after this long out of sight; one with no number yet, after this long unmatched.
LOST_S, FLICKER_S = 1.5, 0.15
# One that only ever finds pixels in other people's blobs has lost its person, and ends after this long.
UNMATCHED_S = 5


class Tracker:
    """For each frame: `predict`, find the people, and `update`."""

    def __init__(self, fps: float, min_height: float) -> None:
        self.targets: list[Target] = []
        self._fps, self._min_height = fps, min_height
        self._blobs = BlobFollower()
        self._born = self._numbered = 0
        self._number, self._steps = -1, 1
        self._camera = np.zeros(2)  # how far the scene has moved since the first frame

    def predict(self, number: int) -> None:
        """Move every target to where it should be in frame `number`."""
        self._steps, self._number = number - self._number, number
        for target in self.targets:
            target.predict(self._steps)

    def update(
        self, frame: np.ndarray, people: Sequence[Person], mask: np.ndarray, shift: np.ndarray
    ) -> list[Target]:
        """Take a frame, its people, their joint `mask` and the camera's `shift` since the last frame.

        Returns the numbered targets whose tracks have ended.
        """
        known = not math.isnan(shift[0])
        self._camera = self._camera + shift if known else self._camera
        camera = (*self._camera.tolist(),) if known else (math.nan, math.nan)
        has_blobs = any(person.is_blob for person in people) or any(t.is_blob for t in self.targets)
        foreground = Foreground(frame, mask, np.zeros_like(mask) if has_blobs else mask)
        matches, cut = self._match(frame, people), {}
        self.targets.sort(key=lambda target: (target.id is None, -target.box.bottom))
        for target in self.targets:
            person = matches.get(target)
            is_whole = self._follow(target, person, matches, foreground)
            if (
                person
                and is_whole
                and may_have_swapped(target, person, frame, self._number, self._fps, self.targets)
            ):
                cut[target] = person
            elif not target.unseen and 0 < target.box.centre[0] < mask.shape[1]:
                cutout = person.cutout if person and is_whole and self._is_apart(target) else None
                target.sightings.append(Sighting(self._number, target.box, cutout, camera))
                self._confirm(target, person)
        ended = [target for target in self.targets if target in cut or self._is_over(target, mask.shape)]
        self.targets = [target for target in self.targets if target not in ended]
        note_encounters(self.targets, self._number)
        newcomers = [p for p in people if p not in matches.values() and self._is_newcomer(p)]
        for person in [*cut.values(), *newcomers]:
            self._born += 1
            self.targets.append(target := Target(person, frame, self._fps, self._born))
            target.sightings.append(Sighting(self._number, target.box, None, camera))
        for target in ended:
            target.encounter = None  # or rivals would keep each other, and all before them, in memory
        return [target for target in ended if target.id]

    def _match(self, frame: np.ndarray, people: Sequence[Person]) -> dict[Target, Person]:
        """Pair targets with people, cheapest first."""
        pairs = []
        for person in people:
            box = Box(*person.box)
            for target in self.targets:
                distance = target.box.distance(box)
                resized = (
                    target.settled
                    and not person.is_blob
                    and not 1 / RESIZE < box.height / target.height < RESIZE
                )
                if distance < GATE * (1 + min(target.unmatched / self._fps, 1)) and not resized:
                    colours = target.colour_distance(frame, person)
                    # After a gap they must look alike too: a new track is safer than a mixed one.
                    if not target.unmatched or colours < target.colour_tolerance * (
                        1.3 if distance < GATE / 2 else 1
                    ):
                        cost = distance + DISTANCE_PER_LEVEL * colours + (0 if target.id else GATE / 2)
                        pairs.append((cost, target, person))
        matches: dict[Target, Person] = {}
        for _, target, person in sorted(pairs, key=lambda pair: pair[0]):
            if target not in matches and person not in matches.values():
                matches[target] = person
        return matches

    def _follow(
        self, target: Target, person: Person | None, matches: dict[Target, Person], foreground: Foreground
    ) -> bool:
        """Update one target from its person, if any. True if the mask is all of them, and them alone."""
        whole = person is not None and person.visible > WHOLE and not person.cutout.box.at_edge(person.shape)
        target.is_blob = person.is_blob if person else target.is_blob
        if target.is_blob:
            visible, alone = self._blobs.follow(target, person, self.targets, foreground)
            whole = whole and alone and owns_blob(target, matches, self.targets)
        else:
            visible = person is not None
            target.correct(Box(*person.box) if person else None)
            if person and person.visible > WHOLE and not (target.encounter or target.unlike):
                target.settle(Box(*person.box), fits=True)
                target.learn(foreground.frame, person)
            elif person:
                target.grow(person.box[3] - person.box[1], HIDDEN_HEIGHT_S if target.settled else HEIGHT_S)
        if person:
            target.hits += self._steps
            if whole or not target.id:
                target.score += (person.score - target.score) * min(
                    self._steps / min(target.hits - 1, self._fps), 1
                )
        target.unmatched = 0 if person else target.unmatched + self._steps
        target.unseen = 0 if visible else target.unseen + self._steps
        return whole

    def _is_apart(self, target: Target) -> bool:
        """Whether nobody else can be in the target's mask."""
        shared = sum(
            target.box.shared(other.box) for other in self.targets if other.id and other is not target
        )
        return not (target.encounter or target.unlike) and shared < CROWDED * target.box.area

    def _confirm(self, target: Target, person: Person | None) -> None:
        if target.id or not person or target.hits < CONFIRM_S * self._fps or target.score < CONFIRM_SCORE:
            return
        first, last = target.sightings[0], target.sightings[-1]
        way = np.subtract(target.box.centre, target.start.centre)
        way -= np.nan_to_num(np.subtract(last.camera_shift, first.camera_shift))
        # Someone who walks at the camera hardly moves in the image, but grows.
        moved = math.hypot(*way) + 2 * abs(target.start.height - target.height) > CONFIRM_MOVE * target.height
        if target.is_blob:
            moved = moved and target.width < STRIDE * target.height
        elif not moved and last.camera_shift == first.camera_shift:
            before = target.first.cutout
            moved = before.shared(person.cutout) < (1 - CONFIRM_CHANGE) * before.count
        if moved:
            self._numbered += 1
            target.id = self._numbered

    def _is_over(self, target: Target, shape: tuple[int, ...]) -> bool:
        if target.id is None:  # a poster or a statue is not followed for ever
            lingers = not target.is_blob and target.age > BACKLOG_S * self._fps
            return lingers or target.unmatched > max(FLICKER_S * self._fps, 1)
        x, y = target.box.centre
        at_side = target.box.left < 1 or target.box.right > shape[1] - 1
        outside = not (0 < x < shape[1] and 0 < y < shape[0]) or (target.unseen and at_side)
        return (
            bool(target.unmatched and outside)
            or target.score < CONFIRM_SCORE / 2  # it has slipped onto scenery
            or target.unseen > LOST_S * self._fps
            or target.unmatched > UNMATCHED_S * self._fps
        )

    def _is_newcomer(self, person: Person) -> bool:
        box = Box(*person.box)
        if not person.starts_track or box.height < self._min_height:
            return False
        return not person.is_blob or self._blobs.is_newcomer(box, self.targets)
