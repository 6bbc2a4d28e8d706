"""The person segmenter: from a rough box to a mask, a better box, and whether anyone is there at all."""

import math
from collections.abc import Sequence
from itertools import groupby

import cv2
import numpy as np

from gaitcore.scene.background import Background
from gaitcore.scene.boxes import Box
from gaitcore.scene.channels import input_channels
from gaitcore.scene.images import halve, scaled
from gaitcore.scene.networks import built_in_network
from gaitcore.scene.person import Cutout, Person

CROP_SIZES = ((48, 64), (64, 96), (80, 128))  # width and height
FILL = 0.84  # the share of a crop's height that its person takes
SURE_SCORE = 0.9  # from here on, it is a person
BEYOND_FRAME = 128  # the grey of what lies outside the frame
# A crop may shrink its person by this much before the next size is taken. In a hurry it may shrink by more
# anyone whose edge subtraction can place afterwards.
SHRINK, SHRINK_ALONE = 1.2, 2.0


def segment(
    frame: np.ndarray,
    boxes: Sequence[Box],
    background: Background | None = None,
    thorough: bool = False,
    hurried: bool = False,
) -> list[Person]:
    """What the network sees at each of `boxes` in a BGR `frame`; a low score means nobody.

    A `background` lets it see what differs from the empty scene. `thorough` takes the largest crop, and
    averages it with its mirror image; `hurried` takes smaller crops.
    """
    shrinks = [SHRINK_ALONE if hurried and background and is_alone(box, boxes) else SHRINK for box in boxes]
    sizes = [
        CROP_SIZES[-1] if thorough else _crop_size(box.height / shrink)
        for box, shrink in zip(boxes, shrinks, strict=True)
    ]
    people = {}
    for size, group in groupby(sorted(range(len(boxes)), key=sizes.__getitem__), sizes.__getitem__):
        windows = {index: window_around(boxes[index], size) for index in group}
        crops = np.array([crop(frame, window, size) for window in windows.values()])
        plates = crops
        if background:
            plates = np.array([crop(background.plate, w, size, background.gain) for w in windows.values()])
        masks, facts = built_in_network("segmenter").run(pixels=input_channels(crops, plates))
        if thorough:
            flipped = input_channels(crops[:, :, ::-1].copy(), plates[:, :, ::-1].copy())
            mirrored = built_in_network("segmenter").run(pixels=flipped)
            masks = (masks + mirrored[0][..., ::-1]) / 2
            facts = (facts + mirrored[1][:, [2, 1, 0, 3, 4, 5]] * [-1, 1, -1, 1, 1, 1]) / 2
        for (index, window), mask, fact in zip(windows.items(), masks, facts.tolist(), strict=True):
            people[index] = _person(mask, fact, window, frame.shape[:2])
    return [people[index] for index in range(len(boxes))]


def is_alone(box: Box, boxes: Sequence[Box]) -> bool:
    """Whether `box`, which is one of `boxes`, hardly touches the others."""
    return sum(map(box.shared, boxes)) < 1.05 * box.area


def _crop_size(height: float) -> tuple[int, int]:
    return next((size for size in CROP_SIZES if height < FILL * size[1]), CROP_SIZES[-1])


def window_around(box: Box, size: tuple[int, int]) -> Box:
    """The part of the frame that a crop shows."""
    height = max(box.height, 8) / FILL
    return Box.around(*box.centre, height * size[0] / size[1], height)


def crop(frame: np.ndarray, window: Box, size: tuple[int, int], gain: np.ndarray | None = None) -> np.ndarray:
    step, left, top = window.height / size[1], window.left, window.top
    if times := max(int(math.log2(step)), 0):  # interpolation alone would alias
        x, y = max(int(left), 0), max(int(top), 0)
        part = frame[
            y : max(int(window.bottom), 0) + (2 << times), x : max(int(window.right), 0) + (2 << times)
        ]
        if min(part.shape[:2]) >> times:
            frame, step, left, top = (
                halve(part, times),
                step / 2**times,
                (left - x) / 2**times,
                (top - y) / 2**times,
            )
    to_frame = np.array([[step, 0, left + (step - 1) / 2], [0, step, top + (step - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    if gain is None:
        return cv2.warpAffine(frame, to_frame, size, flags=flags, borderValue=(BEYOND_FRAME,) * 3)
    return scaled(
        cv2.warpAffine(frame, to_frame, size, flags=flags, borderValue=(BEYOND_FRAME / gain).tolist()), gain
    )


def _person(logits: np.ndarray, facts: list[float], window: Box, shape: tuple[int, ...]) -> Person:
    (x, y), across, down = window.centre, window.width / 2, window.height / 2
    left, top, right, bottom, *chances = facts
    box = (
        x + left * across,
        y + top * down,
        x + max(right, left + 0.1) * across,
        y + max(bottom, top + 0.1) * down,
    )
    score, visible = (0.5 + math.tanh(logit / 2) / 2 for logit in chances)
    return Person(box, score, visible, _in_frame(logits, window, shape), shape)


def _in_frame(logits: np.ndarray, window: Box, shape: tuple[int, ...]) -> Cutout:
    """The mask at the frame's resolution. Logits are interpolated, so its edge is finer than the crop's."""
    step = window.height / len(logits)
    x, y, width, height = cv2.boundingRect((logits > 0).view(np.uint8))
    left, top = max(int(window.left + (x - 1) * step), 0), max(int(window.top + (y - 1) * step), 0)
    right = min(int(window.left + (x + width + 1) * step) + 1, shape[1])
    bottom = min(int(window.top + (y + height + 1) * step) + 1, shape[0])
    if not width or left >= right or top >= bottom:
        return Cutout(np.zeros((0, 0), np.uint8), 0, 0)
    to_crop = (
        np.array([[1, 0, left - window.left + (1 - step) / 2], [0, 1, top - window.top + (1 - step) / 2]])
        / step
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(logits, to_crop, (right - left, bottom - top), flags=flags, borderValue=-4)
    return Cutout.of((fine > 0) * np.uint8(255), left, top)
