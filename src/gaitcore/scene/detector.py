"""The person detector: one small network, run on each level of an image pyramid."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from gaitcore.kernels.network import IntegerNetwork
from gaitcore.scene.boxes import Box
from gaitcore.scene.images import SQUARE, halve
from gaitcore.scene.networks import built_in_network

# The network finds people of these heights, and gives a cell for every few pixels.
HEIGHTS_PX, CELL_PX = (30, 68), 4
USUAL_SIZE_PX, OFFSET_PX = (18, 45), 8  # the units of its sizes and offsets
STRIDE_PX = 16
SAME_PERSON_IOU = 0.55


def detect(
    frame: np.ndarray,
    heights: tuple[float, float],
    area: Box | None = None,
    levels_per_octave: int = 1,
    least_score: float = 0.3,
    network: IntegerNetwork | None = None,
) -> list[tuple[float, Box]]:
    """The score and the box of each likely person in a BGR `frame`, best first.

    Only people whose height in pixels is within `heights`, and whose middle is near `area`, are looked for.
    """
    area = area or Box(0, 0, frame.shape[1], frame.shape[0])
    found = []
    for step in _steps(heights[0], min(heights[1], 1.1 * len(frame)), levels_per_octave):
        reach = step * HEIGHTS_PX[1]
        left, top = max(int(area.left - 0.3 * reach), 0), max(int(area.top - 0.5 * reach), 0)
        part = frame[top : int(area.bottom + 0.5 * reach), left : int(area.right + 0.3 * reach)]
        found += _detect_level(network or built_in_network("detector"), part, step, left, top, least_score)
    return suppress_doubles([(score, box) for score, box in found if box.height >= 0.9 * heights[0]])


def suppress_doubles(found: Sequence[tuple[float, Box]]) -> list[tuple[float, Box]]:
    """Non-maximum suppression."""
    kept: list[tuple[float, Box]] = []
    for score, box in sorted(found, key=lambda item: -item[0]):
        if all(box.iou(other) < SAME_PERSON_IOU for _, other in kept):
            kept.append((score, box))
    return kept


def _steps(shortest: float, tallest: float, levels_per_octave: int) -> Iterator[float]:
    """For each level, how many of the frame's pixels one of its own spans."""
    step = shortest / HEIGHTS_PX[0]
    yield step
    while step * HEIGHTS_PX[1] < tallest * (1.5 - 0.5 / levels_per_octave):
        yield (step := step * 2 ** (1 / levels_per_octave))


def _detect_level(
    network: IntegerNetwork, part: np.ndarray, step: float, left: int, top: int, least_score: float
) -> list[tuple[float, Box]]:
    if min(part.shape[:2]) < 8 * step:
        return []
    # Stretching to whole strides distorts people a little, and spares padding, whose edge looks like a thing.
    size = [max(round(side / step / STRIDE_PX), 1) * STRIDE_PX for side in part.shape[1::-1]]
    wide, tall = part.shape[1] / size[0], len(part) / size[1]
    level = cv2.resize(halve(part, max(int(math.log2(step) + 0.3), 0)), size)
    [[planes]] = network.run(level[None])
    logits, found = planes[0], []
    peaks = logits >= np.maximum(cv2.dilate(logits, SQUARE), math.log(least_score / (1 - least_score)))
    for row, column in np.argwhere(peaks).tolist():
        logit, across, down, width, height = planes[:, row, column].tolist()
        x, y = (column + 0.5) * CELL_PX + OFFSET_PX * across, (row + 0.5) * CELL_PX + OFFSET_PX * down
        width, height = math.exp(width) * USUAL_SIZE_PX[0], math.exp(height) * USUAL_SIZE_PX[1]
        box = Box.around(left + x * wide, top + y * tall, width * wide, height * tall)
        found.append((1 / (1 + math.exp(-logit)), box))
    return found
