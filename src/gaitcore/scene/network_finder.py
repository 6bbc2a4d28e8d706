"""The default finder. The segmenter follows those who are tracked, and the detector looks for newcomers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from gaitcore.scene.background import Background
from gaitcore.scene.boxes import Box
from gaitcore.scene.detector import detect, suppress_doubles
from gaitcore.scene.edges import sharpened
from gaitcore.scene.finder import Hints
from gaitcore.scene.images import SQUARE, outlines
from gaitcore.scene.person import WHOLE, Person
from gaitcore.scene.segmenter import is_alone, segment

# The segmenter's score that starts a track, and the one that continues it.
NEW_SCORE, TRACKED_SCORE = 0.9, 0.4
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
MOST_NEWCOMERS = 24  # in one frame; the others are found at the next look


class NetworkFinder:
    """If the user supplies boxes (`external`), they take the detector's place."""

    def __init__(self, fps: float, min_height: float, external: bool) -> None:
        self._fps, self._min_height, self._external = fps, min_height, external
        self._looked = self._scanned = -math.inf

    def find(self, frame: np.ndarray, hints: Hints) -> list[Person]:
        background = hints.background
        unexplained = _unexplained(background, hints.expected) if background else None
        if unexplained is not None and cv2.countNonZero(unexplained) > STALE_SHARE * unexplained.size:
            background = None
        if hints.detections is not None:
            people = segment(frame, hints.detections, background)
            people = [replace(one, box=box.edges) for one, box in zip(people, hints.detections, strict=True)]
            return _sharpened(people, frame, background)
        followed = segment(frame, hints.expected, background)
        followed = [replace(one, starts_track=False) for one in followed]
        established = [one for one, box in zip(followed, hints.expected, strict=True) if box in hints.settled]
        people = [one for one in followed if one.score > TRACKED_SCORE]
        if not self._external:
            known = [Box(*person.box) for person in people]
            found = suppress_doubles(list(self._detections(frame, hints.number, background, known)))
            boxes = [box for _, box in found if all(box.distance(other) > SAME_PLACE for other in known)]
            people += [
                one for one in segment(frame, boxes[:MOST_NEWCOMERS], background) if one.score > NEW_SCORE
            ]
        return _sharpened(distinct(people, established), frame, background)

    def _detections(
        self, frame: np.ndarray, number: int, background: Background | None, known: Sequence[Box]
    ) -> Iterator[tuple[float, Box]]:
        seconds = number / self._fps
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
    for person in sorted(
        people, key=lambda one: (one not in established, -one.cutout.box.height * one.score**4)
    ):
        area = np.count_nonzero(person.cutout.pixels)
        if area and all(
            person.cutout.shared(other.cutout) < SAME_MASK * min(area, size) for other, size in kept
        ):
            kept.append((person, area))
    return [person for person, _ in kept]


def _sharpened(people: list[Person], frame: np.ndarray, background: Background | None) -> list[Person]:
    """Subtraction cannot tell two people apart, so only those who touch nobody take its edge."""
    boxes = [person.cutout.box for person in people]
    return [
        sharpened(person, frame, background)
        if background and person.visible > WHOLE and is_alone(box, boxes)
        else person
        for person, box in zip(people, boxes, strict=True)
    ]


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
