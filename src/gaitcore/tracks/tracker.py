"""Follow several people through crossings and short occlusions.

Each frame, detections go to the people predicted nearest. Then, from the nearest person to the farthest,
each particle filter is weighed by appearance and foreground, and claims its pixels, so that whoever is
behind must find other pixels or count as hidden.
"""

import math

import cv2
import numpy as np

from gaitcore.scene.blobs import Blob, find_blobs
from gaitcore.scene.boxes import Box
from gaitcore.tracks.person import Person, Shot, Sighting
from gaitcore.tracks.perspective import Perspective

# Lengths are shares of a person's height.
# A detection belongs to a person within this distance, which doubles as they go undetected for a second.
GATE = 0.4
# After a gap, the detection must also look this much like them: a new track is safer than a mixed one.
LIKENESS = 0.4
# Between two people who are about as near, this much distance is traded for a perfect likeness.
LIKENESS_WORTH = 0.3
# A detection is one whole person if its height is right to this share, and it is no wider than a stride.
FIT, STRIDE = 0.17, 0.8
# Boxes that overlap by more are in each other's way; by far more, they show the same person.
TOUCHING, SAME = 0.1, 0.45
# The least match of a person who is visible: in the open, and where someone nearer covers them.
VISIBLE, VISIBLE_BEHIND = 0.1, 0.35
# The width that a person hides.
TORSO = 0.28
# A track gets a number once it has been detected for this long, and has moved this far.
CONFIRM_S, CONFIRM_MOVE = 0.3, 0.2
# A track ends after this long out of sight; one with no number yet, after this long undetected.
LOST_S, FLICKER_S = 1.5, 0.15
# One that only ever finds pixels in other people's blobs has lost its person, and ends after this long.
UNDETECTED_S = 5
# How quickly an unmeasured height follows the perspective, a blob that does not fit, and a detector.
PERSPECTIVE_S, MISFIT_S, DETECTED_S = 1.5, 3, 0.3
# A blob this much shorter than others at its place is a part of someone.
FRAGMENT = 0.5
# Whether a blob keeps still is judged by a mask from once to twice this long ago.
STILL_S = 0.3


class Tracker:
    """Blobs carry the tracks in frames that have no detections, and start tracks too if `blobs_start`."""

    def __init__(self, fps: float, min_height: float, blobs_start: bool = True) -> None:
        self.people: list[Person] = []
        self._fps, self._min_height, self._blobs_start = fps, min_height, blobs_start
        self._perspective = Perspective()
        self._born = self._numbered = 0
        self._frame = -1
        self._pause = STILL_S * fps
        self._earlier: tuple[np.ndarray | None, np.ndarray | None] = None, None

    def step(
        self, number: int, frame: np.ndarray, mask: np.ndarray, detections: list[Box] | None = None
    ) -> list[Person]:
        """Take frame `number` and its foreground, and return the people whose tracks have ended."""
        steps, self._frame = number - self._frame, number
        for person in self.people:
            person.predict(steps)
        shot = Shot(frame, mask, np.zeros(mask.shape, np.uint8))
        expected = [person.box for person in self.people if person.settled]
        blobs = find_blobs(mask, self._min_height, expected, self._earlier[0])
        if (number - steps) // self._pause != number // self._pause:
            self._earlier = self._earlier[1], mask
        found = [box for blob in blobs for box in blob.people] if detections is None else detections
        matches = self._match(shot, found)
        self.people.sort(key=lambda person: (person.id is None, -person.box.bottom))
        for person in self.people:
            whole = self._follow(person, shot, matches.get(person), detections is not None, steps)
            if not person.unseen:
                blob = self._own_blob(person, matches, blobs, mask.shape) if whole else None
                person.sightings.append(Sighting(number, person.box, blob))
                self._confirm(person)
        ended = [person for person in self.people if self._is_over(person, mask.shape)]
        self.people = [person for person in self.people if person not in ended]
        for box in found if self._blobs_start or detections else ():
            if box not in matches.values() and self._is_newcomer(box, detections is not None):
                self._born += 1
                self.people.append(Person(box, shot, self._fps, self._born))
                self.people[-1].sightings.append(Sighting(number, box, None))
        return [person for person in ended if person.id]

    def _match(self, shot: Shot, found: list[Box]) -> dict[Person, Box]:
        """Pair people with detections, cheapest first."""
        pairs = []
        for person in self.people:
            x, y = person.box.centre
            gate = GATE * (1 + min(person.unmatched / self._fps, 1))
            for box in found:
                u, v = box.centre
                distance = math.hypot(u - x, v - y, (box.height - person.height) / 2)
                distance /= max(person.height, box.height)
                if distance < gate:
                    likeness = person.likeness(shot, box)
                    if likeness > LIKENESS or distance < GATE / 2 or not person.unmatched:
                        cost = distance - LIKENESS_WORTH * likeness + (0 if person.id else GATE / 2)
                        pairs.append((cost, person, box))
        matches: dict[Person, Box] = {}
        for _, person, box in sorted(pairs, key=lambda pair: pair[0]):
            if person not in matches and box not in matches.values():
                matches[person] = box
        return matches

    def _follow(self, person: Person, shot: Shot, box: Box | None, detected: bool, steps: int) -> bool:
        """Update one person from their detection, if any. True if it shows them whole and alone."""
        others = [p for p in self.people if p is not person and not p.unseen and (p.id or not person.id)]
        alone = box is not None and all(other.box.overlap(box) <= TOUCHING for other in others)
        cut = box is not None and box.at_edge(shot.mask.shape)
        fits = box is not None and (detected or cut or _fits(box, person))
        if box and alone and not cut:
            fits = person.settle(box, fits) if box.width < STRIDE * box.height else fits
        match = person.correct(shot, box if fits and (alone or detected) else None)
        if box and alone and fits:
            person.learn(shot, box)
            if person.id and not cut:
                self._perspective.add(box)
        else:
            if box and (alone or detected):
                person.grow(box.height, DETECTED_S if detected else MISFIT_S)
            if usual := self._perspective.height_at(person.box.bottom):
                person.grow(usual, PERSPECTIVE_S)
        covered = any(
            p.box.bottom > person.box.bottom - TOUCHING * person.height and p.box.overlap(person.box) > SAME
            for p in others
        )
        visible = alone or fits or match > (VISIBLE_BEHIND if covered else VISIBLE)
        person.hits += steps * (box is not None)
        person.unmatched = 0 if box else person.unmatched + steps
        person.unseen = 0 if visible else person.unseen + steps
        if visible:
            torso = [round(v) for v in Box.around(*person.box.centre, TORSO * person.height, person.height)]
            cv2.rectangle(shot.taken, torso[:2], torso[2:], 1, -1)
        return alone and fits

    def _own_blob(
        self, person: Person, matches: dict[Person, Box], blobs: list[Blob], shape: tuple[int, ...]
    ) -> Blob | None:
        """The blob that is all of this person and nobody else, if there is one."""
        blob = max(blobs, key=lambda blob: blob.box.shared(matches[person]), default=None)
        if not blob or len(blob.people) > 1 or blob.box.at_edge(shape) or not _fits(blob.box, person):
            return None
        undetected = any(
            p.id and p not in matches and p.box.overlap(blob.box) > TOUCHING for p in self.people
        )
        inside = [p for p, box in matches.items() if box.overlap(blob.box) > SAME]
        return blob if inside == [person] and not undetected else None

    def _confirm(self, person: Person) -> None:
        upright = person.width < STRIDE * person.height
        if person.id or person.unmatched or person.hits < CONFIRM_S * self._fps or not upright:
            return
        # Someone who walks at the camera hardly moves in the image, but grows.
        grown = abs(person.start.height - person.height)
        moved = math.dist(person.start.centre, person.box.centre) + 2 * grown
        if moved > CONFIRM_MOVE * person.height:
            self._numbered += 1
            person.id = self._numbered

    def _is_over(self, person: Person, shape: tuple[int, ...]) -> bool:
        if person.id is None:
            return person.unmatched > max(FLICKER_S * self._fps, 1)
        x, y = person.box.centre
        outside = not (0 < x < shape[1] and 0 < y < shape[0]) or (person.unseen and person.box.at_edge(shape))
        return (
            bool(person.unmatched and outside)
            or person.unseen > LOST_S * self._fps
            or person.unmatched > UNDETECTED_S * self._fps
        )

    def _is_newcomer(self, box: Box, detected: bool) -> bool:
        rivals = [p for p in self.people if not p.unseen and (p.unmatched or not detected)]
        if box.height < self._min_height or any(p.box.overlap(box) > SAME for p in rivals):
            return False
        usual = self._perspective.height_at(box.bottom) or 0
        return detected or box.height > max(box.width, FRAGMENT * usual)


def _fits(box: Box, person: Person) -> bool:
    return abs(box.height / person.height - 1) < FIT and box.width < STRIDE * box.height
