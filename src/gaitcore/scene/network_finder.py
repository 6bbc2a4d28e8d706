"""The default finder. The segmenter follows those who are tracked, and the detector looks for newcomers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from gaitcore.scene.background import Background
from gaitcore.scene.boxes import Box
from gaitcore.scene.detector import detect, suppress_doubles
from gaitcore.scene.edges import sharpened, subtracted_again
from gaitcore.scene.finder import Hints
from gaitcore.scene.images import SQUARE, outlines
from gaitcore.scene.person import WHOLE, Person
from gaitcore.scene.segmenter import is_alone, segment

# The segmenter's score that starts a track, and the one that continues it.
NEW_SCORE, TRACKED_SCORE = 0.9, 0.4
# The segmenter gives people over 0.97 and the likest scenery about 0.8. This power spreads them apart.
SCORE_POWER = 4
# The detector's score that is worth the segmenter's time: where something has changed, and anywhere.
CHANGED_DETECTION, ANY_DETECTION = 0.25, 0.4
# How often the detector looks at what has changed, and at the whole frame if there is no background to ask.
CHANGES_S, WHOLE_FRAME_S = 0.2, 0.4
# The plate is stale if more than this share of the picture has changed away from people.
STALE_SHARE = 0.2
# A changed patch is from a third of a person to a small crowd: their height over its own lies between these.
HEIGHT_OVER_PATCH = 0.4, 3.0
# A detection this near someone who was followed is that person, in shares of their height.
SAME_PLACE = 0.1
# Two masks that share this much of the smaller one show the same person.
SAME_MASK = 0.5
# Subtraction alone follows someone for this long, if nobody else is within so many of their heights.
RECHECK_S, CLEAR_DISTANCE = 0.45, 0.55
MOST_NEWCOMERS = 24  # in one frame; the others are found at the next look


class NetworkFinder:
    """If the user supplies boxes (`external`), they take the detector's place."""

    def __init__(self, fps: float, min_height: float, external: bool) -> None:
        self._fps, self._min_height, self._external = fps, min_height, external
        self._looked = self._scanned = -math.inf
        self._clear: list[tuple[Person, float]] = []  # whom subtraction shows well, and when that was checked

    def find(self, frame: np.ndarray, hints: Hints) -> list[Person]:
        background, seconds = hints.background, hints.number / self._fps
        if background and _is_stale(background, hints.expected):
            background = None
        checked: dict[Person, float] = {}
        if hints.detections is not None:
            people = segment(frame, hints.detections, background)
            people = [replace(one, box=box.edges) for one, box in zip(people, hints.detections, strict=True)]
        else:
            boxes = list(hints.expected)
            for box in hints.settled if background else ():
                if again := background and self._by_subtraction(
                    box, frame, seconds, hints.expected, background
                ):
                    checked[again[0]] = again[1]
                    boxes.remove(box)
            followed = dict(zip(segment(frame, boxes, background), boxes, strict=True))
            established, tentative = list(checked), []
            for person, box in followed.items():
                if person.score > TRACKED_SCORE:
                    is_known = self._external or box in hints.settled
                    score = person.score**SCORE_POWER * (1 if is_known else _detector_score(frame, person))
                    (established if is_known else tentative).append(
                        replace(person, score=score, starts_track=False)
                    )
            people = established + tentative
            people += [] if self._external else self._newcomers(frame, seconds, background, people)
            people = distinct(people, established)
        self._clear = [(person, checked[person]) for person in people if person in checked]
        boxes = [person.cutout.box for person in people]
        for index, (person, box) in enumerate(zip(people, boxes, strict=True)):
            # Subtraction cannot tell two people apart, so only those who touch nobody take its edge.
            if background and person not in checked and person.visible > WHOLE and is_alone(box, boxes):
                people[index], is_clear = sharpened(person, frame, background)
                if is_clear and person in established and person.score > NEW_SCORE:
                    self._clear.append((people[index], seconds))
        return people

    def _by_subtraction(
        self, box: Box, frame: np.ndarray, seconds: float, expected: Sequence[Box], background: Background
    ) -> tuple[Person, float] | None:
        """The person at `box` and when the network last saw them, if it can be spared this frame."""
        for person, checked_s in self._clear:
            if seconds < checked_s + RECHECK_S and box.distance(person.cutout.box) < CLEAR_DISTANCE / 2:
                if any(other is not box and other.distance(box) < CLEAR_DISTANCE for other in expected):
                    return None
                again = subtracted_again(person, box, frame, background)
                return (again, checked_s) if again else None
        return None

    def _newcomers(
        self, frame: np.ndarray, seconds: float, background: Background | None, people: Sequence[Person]
    ) -> list[Person]:
        known = [Box(*person.box) for person in people]
        found = suppress_doubles(list(self._detections(frame, seconds, background, known)))
        boxes = [box for _, box in found if all(box.distance(other) > SAME_PLACE for other in known)]
        people = segment(frame, boxes[:MOST_NEWCOMERS], background)
        return [one for one in people if one.score > NEW_SCORE]

    def _detections(
        self, frame: np.ndarray, seconds: float, background: Background | None, known: Sequence[Box]
    ) -> Iterator[tuple[float, Box]]:
        # At the start, someone may have stood for so long that they are in the plate.
        if self._scanned == -math.inf or (not background and seconds >= self._scanned + 0.99 * WHOLE_FRAME_S):
            self._looked = self._scanned = seconds
            yield from detect(frame, (self._min_height, len(frame)), least_score=ANY_DETECTION)
        elif background and seconds >= self._looked + 0.99 * CHANGES_S:
            self._looked = seconds
            for patch in _patches(_unexplained(background, known), background.scale, self._min_height):
                low, high = (ratio * patch.height for ratio in HEIGHT_OVER_PATCH)
                crowd = patch.width > 1.5 * patch.height
                yield from detect(
                    frame,
                    (self._min_height if crowd else max(low, self._min_height), high),
                    patch,
                    least_score=CHANGED_DETECTION,
                )


def distinct(people: Sequence[Person], established: Sequence[Person] = ()) -> list[Person]:
    """One mask for each person: an `established` one, or else the tallest, since a limb can pass for someone."""
    kept: list[tuple[Person, int]] = []
    for person in sorted(people, key=lambda one: (one not in established, -one.cutout.box.height)):
        area = np.count_nonzero(person.cutout.pixels)
        if area and all(
            person.cutout.shared(other.cutout) < SAME_MASK * min(area, size) for other, size in kept
        ):
            kept.append((person, area))
    return [person for person, _ in kept]


def _detector_score(frame: np.ndarray, person: Person) -> float:
    """A second opinion, for which the two networks must make the same mistake."""
    box = Box(*person.box)
    heights = (max(box.height, 12) / 1.5,) * 2
    found = detect(frame, heights, Box.around(*box.centre, 2, 2), least_score=0.1)
    return max((score for score, other in found if other.distance(box) < 2 * SAME_PLACE), default=0.0)


def _is_stale(background: Background, people: Sequence[Box]) -> bool:
    most = STALE_SHARE * background.changed.size
    return (
        cv2.countNonZero(background.changed) > most
        and cv2.countNonZero(_unexplained(background, people)) > most
    )


def _unexplained(background: Background, people: Sequence[Box]) -> np.ndarray:
    """What has changed, but for these people."""
    changed = background.changed.copy()
    for box in people:
        around = Box.around(*box.centre, box.width + 0.1 * box.height, 1.1 * box.height)
        edges = [round(edge / background.scale) for edge in around]
        cv2.rectangle(changed, edges[:2], edges[2:], 0, cv2.FILLED)
    return changed


def _patches(changed: np.ndarray, scale: int, min_height: float) -> list[Box]:
    """The boxes of the changes that are large enough to be a part of someone. Those that touch are joined."""
    solid = cv2.morphologyEx(changed, cv2.MORPH_OPEN, SQUARE[:2, :2])
    patches: list[Box] = []
    for x, y, width, height in map(
        cv2.boundingRect, outlines(cv2.morphologyEx(solid, cv2.MORPH_CLOSE, SQUARE, iterations=2))
    ):
        if height * scale * HEIGHT_OVER_PATCH[1] >= 1.5 * min_height:
            patches.append(Box(x * scale, y * scale, (x + width) * scale, (y + height) * scale))
    return patches
