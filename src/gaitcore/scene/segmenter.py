"""The person segmenter: from a rough box to a mask, a better box, and whether anyone is there at all."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from gaitcore.kernels.resampling import Window, crops, frame_mask
from gaitcore.scene.background import Background
from gaitcore.scene.boxes import Box
from gaitcore.scene.channels import input_channels
from gaitcore.scene.cutout import Cutout
from gaitcore.scene.networks import built_in_network
from gaitcore.scene.person import Person

CROP_SIZES = ((48, 64), (64, 96), (80, 128))  # width and height
FILL = 0.84  # the share of a crop's height that its person takes
SURE_SCORE = 0.9  # from here on, it is a person
BEYOND_FRAME = 128  # the grey of what lies outside the frame
# A crop may shrink its person by this much before the next size is taken. If `quick`, it may shrink by more
# anyone whose edge subtraction can place afterwards.
SHRINK, SHRINK_ALONE = 1.2, 2.0


def segment(
    frame: np.ndarray,
    boxes: Sequence[Box],
    background: Background | None = None,
    thorough: bool = False,
    quick: bool = False,
) -> list[Person]:
    """What the network sees at each of `boxes` in a BGR `frame`; a low score means nobody.

    A `background` lets it see what differs from the empty scene. `thorough` takes the largest crop, and
    averages it with its mirror image; `quick` takes smaller crops.
    """
    shrinks = [SHRINK_ALONE if quick and background and is_alone(box, boxes) else SHRINK for box in boxes]
    sizes = [
        CROP_SIZES[-1] if thorough else _crop_size(box.height / shrink)
        for box, shrink in zip(boxes, shrinks, strict=True)
    ]
    people = {}
    for size, group in groupby(sorted(range(len(boxes)), key=sizes.__getitem__), sizes.__getitem__):
        windows = {index: window_around(boxes[index], size) for index in group}
        places = list(windows.values())
        plates = pictures = crops(frame, places, size, BEYOND_FRAME)
        if background:
            plates = crops(background.plate, places, size, BEYOND_FRAME, background.gain.tolist())
        masks, facts = built_in_network("segmenter").run(input_channels(pictures, plates))
        if thorough:
            flipped = input_channels(pictures[:, :, ::-1].copy(), plates[:, :, ::-1].copy())
            mirrored = built_in_network("segmenter").run(flipped)
            masks = (masks + mirrored[0][..., ::-1]) / 2
            facts = (facts + mirrored[1][..., [2, 1, 0, 3, 4, 5]] * [-1, 1, -1, 1, 1, 1]) / 2
        for row, (index, window) in enumerate(windows.items()):
            people[index] = _person(masks[row, 0], facts[row, 0, 0].tolist(), window, frame.shape[:2])
    return [people[index] for index in range(len(boxes))]


def is_alone(box: Box, boxes: Sequence[Box]) -> bool:
    """Whether `box`, which is one of `boxes`, hardly touches the others."""
    return sum(map(box.shared, boxes)) < 1.05 * box.area


def _crop_size(height: float) -> tuple[int, int]:
    return next((size for size in CROP_SIZES if height < FILL * size[1]), CROP_SIZES[-1])


def window_around(box: Box, size: tuple[int, int]) -> Window:
    """The part of the frame that a crop of this width and height shows."""
    (x, y), step = box.centre, max(box.height, 8) / FILL / size[1]
    return x - step * size[0] / 2, y - step * size[1] / 2, step


def _person(logits: np.ndarray, facts: list[float], window: Window, shape: tuple[int, ...]) -> Person:
    across, down = window[2] * logits.shape[1] / 2, window[2] * len(logits) / 2
    x, y = window[0] + across, window[1] + down
    left, top, right, bottom, *chances = facts
    box = (
        x + left * across,
        y + top * down,
        x + max(right, left + 0.1) * across,
        y + max(bottom, top + 0.1) * down,
    )
    score, visible = (0.5 + math.tanh(logit / 2) / 2 for logit in chances)
    # Logits are interpolated, so the mask's edge is finer than the crop's.
    return Person(box, score, visible, Cutout(*frame_mask(logits, window, shape)), shape)
