"""The default finder. The segmenter follows those who are tracked, and the detector looks for newcomers."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from gaitcore.scene.background import Background
from gaitcore.scene.boxes import Box
from gaitcore.scene.changes import changed_patches, is_stale
from gaitcore.scene.detector import detect, suppress_doubles
from gaitcore.scene.edges import sharpened, subtracted_again
from gaitcore.scene.finder import Hints
from gaitcore.scene.person import WHOLE, Person, distinct
from gaitcore.scene.segmenter import SURE_SCORE, is_alone, segment

# The segmenter's score that continues a track.
TRACKED_SCORE = 0.4
# It gives people over 0.97, and the likeliest scenery about 0.8. This power spreads them apart.
SCORE_POWER = 4
# The detector's score that is worth the segmenter's time: where something has changed, and anywhere.
CHANGED_DETECTION, ANY_DETECTION = 0.25, 0.4
# How often the detector looks at what has changed, and at the whole frame if there is no background to ask.
CHANGES_S, WHOLE_FRAME_S = 0.2, 0.4
# The smallest people take three quarters of a whole frame's time, so only one scan in so many seeks them.
SMALLEST_EVERY = 3
# A changed patch is from a third of a person to a small crowd: their height over its own lies between these.
HEIGHT_OVER_PATCH = 0.4, 3.0
# A detection this near someone who was followed is that person, in shares of their height.
SAME_PLACE = 0.1
# Subtraction alone follows someone for this long, if nobody else is within so many of their heights.
RECHECK_S, CLEAR_DISTANCE = 0.45, 0.55
# With so many people in view, crops are smaller and subtraction stands in, at a small cost to the masks.
BUSY = 3
MOST_NEWCOMERS = 24  # in one frame; the others are found at the next look


class NetworkFinder:
    """If the user supplies boxes (`external`), they take the detector's place."""

    def __init__(self, fps: float, min_height: float, external: bool) -> None:
        self._fps, self._min_height, self._external = fps, min_height, external
        self._looked_s = self._scanned_s = -math.inf
        self._scans = 0
        self._clear: dict[
            Person, float
        ] = {}  # whom subtraction shows well, and when the network checked that

    def find(self, frame: np.ndarray, hints: Hints) -> list[Person]:
        seconds = hints.number / self._fps
        background = (
            None if hints.background and is_stale(hints.background, hints.expected) else hints.background
        )
        if hints.detections is not None:
            found = zip(segment(frame, hints.detections, background), hints.detections, strict=True)
            people = [replace(person, box=box.edges, score=1.0) for person, box in found]
            self._clear = {}
            return self._sharpened(people, (), frame, seconds, background)
        is_busy = len(hints.expected) >= BUSY
        subtracted = self._follow_by_subtraction(frame, seconds, hints, background if is_busy else None)
        established, tentative = list(subtracted.values()), list[Person]()
        boxes = [box for box in hints.expected if box not in subtracted]
        followed = segment(frame, boxes, background, quick=is_busy)
        for person, box in zip(followed, boxes, strict=True):
            if person.score > TRACKED_SCORE:
                is_known = self._external or box in hints.settled
                score = person.score**SCORE_POWER * (1 if is_known else _detector_score(frame, person))
                (established if is_known else tentative).append(
                    replace(person, score=score, starts_track=False)
                )
        people = established + tentative
        if not self._external:
            people += self._newcomers(frame, seconds, background, [Box(*person.box) for person in people])
        return self._sharpened(distinct(people, established), established, frame, seconds, background)

    def _follow_by_subtraction(
        self, frame: np.ndarray, seconds: float, hints: Hints, background: Background | None
    ) -> dict[Box, Person]:
        """The people at those expected boxes for which the network can be spared in this frame."""
        before, self._clear, found = self._clear, {}, {}
        for person, checked_s in before.items():
            near = [box for box in hints.expected if box.distance(person.cutout.box) < CLEAR_DISTANCE]
            may_skip = len(near) == 1 and near[0] not in found and seconds < checked_s + RECHECK_S
            if background and may_skip and (again := subtracted_again(person, near[0], frame, background)):
                found[near[0]], self._clear[again] = again, checked_s
        return found

    def _sharpened(
        self,
        people: list[Person],
        established: Collection[Person],
        frame: np.ndarray,
        seconds: float,
        background: Background | None,
    ) -> list[Person]:
        boxes, result = [person.cutout.box for person in people], []
        for person, box in zip(people, boxes, strict=True):
            # Subtraction cannot tell two people apart, so only those who touch nobody take its edge.
            if background and person not in self._clear and person.visible > WHOLE and is_alone(box, boxes):
                is_sure = person in established and person.score > SURE_SCORE
                person, is_clear = sharpened(person, frame, background)
                if is_clear and is_sure:
                    self._clear[person] = seconds
            result.append(person)
        return result

    def _newcomers(
        self, frame: np.ndarray, seconds: float, background: Background | None, known: Sequence[Box]
    ) -> list[Person]:
        found = suppress_doubles(list(self._detections(frame, seconds, background, known)))
        boxes = [box for _, box in found if all(box.distance(other) > SAME_PLACE for other in known)]
        people = segment(frame, boxes[:MOST_NEWCOMERS], background, quick=True)
        return [person for person in people if person.score > SURE_SCORE]

    def _detections(
        self, frame: np.ndarray, seconds: float, background: Background | None, known: Sequence[Box]
    ) -> Iterator[tuple[float, Box]]:
        # At the start, someone may have stood for so long that they are in the plate.
        if not self._scans or (not background and seconds >= self._scanned_s + 0.99 * WHOLE_FRAME_S):
            self._looked_s = self._scanned_s = seconds
            shortest = self._min_height * (2 if self._scans % SMALLEST_EVERY else 1)
            self._scans += 1
            yield from detect(frame, (shortest, len(frame)), least_score=ANY_DETECTION)
        elif background and seconds >= self._looked_s + 0.99 * CHANGES_S:
            self._looked_s = seconds
            for patch in changed_patches(background, known):
                low, high = (ratio * patch.height for ratio in HEIGHT_OVER_PATCH)
                is_crowd = patch.width > 1.5 * patch.height
                if high >= 1.5 * self._min_height:
                    heights = self._min_height if is_crowd else max(low, self._min_height), high
                    yield from detect(frame, heights, patch, least_score=CHANGED_DETECTION)


def _detector_score(frame: np.ndarray, person: Person) -> float:
    """A second opinion, so that scenery becomes a track only if both networks make the same mistake."""
    box = Box(*person.box)
    shortest = max(box.height, 12) / 1.5
    found = detect(frame, (shortest, shortest), Box.around(*box.centre, 2, 2), least_score=0.1)
    return max((score for score, other in found if other.distance(box) < 2 * SAME_PLACE), default=0.0)
