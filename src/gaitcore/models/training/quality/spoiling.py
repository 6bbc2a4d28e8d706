"""Changes to simulated masks: those that leave a good walk, and those that make a poor one."""

from itertools import pairwise

import cv2
import numpy as np

from gaitcore import kernels
from gaitcore.freeview.cues import FIGURES

# The rows that share a colour: hair, twice, a shirt, trousers, shins, shoes, all; the floor.
BANDS = np.array([(-8, 8), (-8, 11), (12, 34), (34, 64), (44, 58), (55, 66), (-8, 64), (58, 78)])


def varied(masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Close-ups (frames, height, width) of a good walk, with what the simulator's walkers lack."""
    masks = masks.copy()
    top, height = _extent(masks)
    middle = masks.shape[2] / 2
    skirt, load, umbrella, shadow, child, smooth = rng.random(6) < (0.06, 0.12, 0.03, 0.08, 0.1, 0.35)
    if skirt:
        waist, hem = (top + height * rng.uniform((0.45, 0.68), (0.55, 0.92))).astype(int)
        for mask in masks[:, waist:hem]:
            if mask.any():
                cv2.fillConvexPoly(mask, cv2.convexHull(cv2.findNonZero(mask)), 255)
    prop = np.zeros_like(masks[0])
    if load:
        centre = middle + height * rng.uniform(-0.2, 0.2), top + height * rng.uniform(0.25, 0.65)
        corners = cv2.boxPoints((centre, (height * rng.uniform(0.08, 0.3, 2)).tolist(), rng.normal(0, 10)))
        cv2.fillConvexPoly(prop, corners.astype(np.int32), 255)
    if umbrella:
        rim = int(middle + height * rng.normal(0, 0.05)), int(top + height * rng.uniform(0, 0.08))
        axes = (height * rng.uniform((0.22, 0.1), (0.32, 0.16))).astype(int).tolist()
        cv2.ellipse(prop, rim, axes, rng.normal(0, 8), 180, 360, 255, -1)
    if shadow:
        size = height * rng.uniform((0.15, 0.02), (0.5, 0.07))
        cv2.ellipse(
            prop, ((middle + rng.normal(0, 0.2) * size[0], top + 0.98 * height), size.tolist(), 0), 255, -1
        )
    masks |= prop
    if child:  # a larger head on shorter legs
        rows = np.linspace(0, 1, masks.shape[1])
        rows -= rng.uniform(0.02, 0.09) * np.sin(np.pi * rows)
        masks = masks.take(np.rint(rows * (masks.shape[1] - 1)).astype(int), 1)
    if smooth:  # as a segmentation network draws them
        blurred = cv2.GaussianBlur(np.concatenate(masks), (0, 0), height * rng.uniform(0.006, 0.02))
        masks = (blurred > rng.uniform(75, 150)).reshape(masks.shape) * np.uint8(255)
    return masks


def flawed(masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A part of the body lost, or a blob gained, in a run of frames. The walk stays a good one."""
    masks = masks.copy()
    top, height = _extent(masks)
    first = rng.integers(len(masks))
    x, y = masks.shape[2] / 2 + height * rng.normal(0, 0.08), top + height * rng.random() ** 1.5
    size, shade = height * rng.uniform(0.06, 0.25, 2), 255 * (rng.random() < 0.3)
    speed = height * rng.normal(0, 0.02)
    for step, mask in enumerate(masks[first : first + rng.integers(2, 12)]):
        cv2.ellipse(mask, ((x + speed * step, y), size.tolist(), 0), shade, -1)
    return masks


def spoilt(masks: np.ndarray, figure: str, others: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`masks` with one of the faults in `FIGURES`. `others` are as many masks of someone else."""
    masks = masks.copy()
    top, height = _extent(masks)
    rows, columns = np.ogrid[: masks.shape[1], : masks.shape[2]]
    across, down = (columns - masks.shape[2] / 2) / height, (rows - top) / height
    edge = rng.normal(0, 0.15) * across + rng.normal(0, 0.02 * rng.random(), across.shape)
    if figure == "lower hidden":
        return masks * (down + edge < rng.uniform(0.35, 0.8))
    if figure == "upper hidden":
        return masks * (down + edge > rng.uniform(0.2, 0.6))
    if figure == "side hidden":
        return masks * (rng.choice([-1, 1]) * across > rng.uniform(-0.015, 0.03))
    if figure == "not upright":
        if rng.random() < 0.6:
            return masks[:, ::-1].copy()
        return _warped(masks, cv2.getRotationMatrix2D((0, 0), rng.uniform(35, 325), 1)[:, :2])
    if figure == "distorted":
        return _warped(
            masks, np.diag([rng.uniform(0.35, 0.58) if rng.random() < 0.6 else rng.uniform(1.8, 2.3), 1])
        )
    if figure == "reflected":
        return np.array([_reflected(mask, rng) for mask in masks])
    if figure == "merged":
        shift = height * rng.uniform((0.14, -0.12), (0.35, 0.12))
        room = (0, 0), (int(0.2 * height),) * 2, (int(0.3 * height),) * 2
        return np.pad(masks, room) | np.roll(np.pad(others, room), shift.astype(int), (2, 1))
    assert figure == FIGURES[-1]
    if rng.random() < 0.5:
        frames = kernels.align_silhouettes(masks).bits
        return kernels.unpack([phantom(frame, 1, rng.uniform(0.6, 1), rng)[0] for frame in frames])
    return np.array([_shapeless(rng) for _ in masks])


def _extent(masks: np.ndarray) -> tuple[int, int]:
    _, top, _, height = np.median([cv2.boundingRect(mask) for mask in masks[::3]], 0).astype(int)
    return top, max(height, 16)


def _warped(masks: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    side = masks.shape[1] * 3 // 2
    affine = np.c_[matrix, side / 2 - matrix @ masks.shape[:0:-1] / 2]
    return np.array([cv2.warpAffine(mask, affine, (side, side)) for mask in masks]) > 127


def _reflected(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With its mirror image on a shiny floor, or its long shadow."""
    _, top, _, height = cv2.boundingRect(mask)
    padded = np.pad(mask, ((0, len(mask)), (len(mask) // 2,) * 2))
    floor, shadow = top + height - 1, rng.random() < 0.3
    slant, scale = (rng.normal(0, 0.5), rng.uniform(0.3, 0.8)) if shadow else (0, 1)
    affine = np.array([[1, slant, -slant * floor], [0, -scale, (1 + scale) * floor]], float)
    image = cv2.warpAffine(padded, affine, padded.shape[::-1], flags=cv2.INTER_NEAREST)
    image[floor + int(height * rng.uniform(0.28, 1)) :] = 0
    return padded | image


def _shapeless(rng: np.random.Generator) -> np.ndarray:
    """Scenery: a strip of wall, a bush, a car."""
    mask, width = np.zeros((96, 96), np.uint8), rng.uniform(4, 40)
    for _ in range(rng.integers(1, 7)):
        centre, size = rng.normal(48, (width / 4, 12)), rng.uniform((2, 15), (width + 4, 70))
        box = centre.tolist(), size.tolist(), rng.normal(0, 15)
        if rng.random() < 0.5:
            cv2.ellipse(mask, box, 255, -1)
        else:
            cv2.fillConvexPoly(mask, cv2.boxPoints(box).astype(np.int32), 255)
    noise = cv2.resize(rng.random((12, 12), np.float32), (96, 96)) - 0.5
    return cv2.blur(mask, (7, 7)) + rng.uniform(0, 400) * noise > 200


def degraded(bits: np.ndarray, fps: float, rng: np.random.Generator) -> np.ndarray:
    """Aligned frames (n, 64) with faults that come and go, as a walker passes things of their own colour.

    They teach that a jump in the outline need not be another person.
    """
    masks = np.pad(kernels.unpack(bits) * np.uint8(255), ((0, 0), (2, 2), (0, 0)))
    for _ in range(rng.integers(1, 5)):
        length = 1 + int(fps * rng.exponential(0.6))
        first = rng.integers(-length // 2, len(masks))
        run = masks[max(first, 0) : max(first + length, 1)]
        kind = rng.choice(
            ["feet", "head", "side", "hole", "blob", "outline"], p=[0.2, 0.2, 0.1, 0.25, 0.1, 0.15]
        )
        depth, wander = rng.random(), rng.normal(0, 0.6, (len(run), 2)).cumsum(0)
        centre, size = (rng.normal(32, 5), 66 * rng.random() ** 1.5), rng.uniform(4, 16, 2)
        for mask, (x, y) in zip(run, wander, strict=True):
            if kind == "feet":
                mask[int(64 - 14 * depth + y) :] = 0
            elif kind == "head":
                mask[: max(int(3 + 9 * depth + y), 0)] = 0
            elif kind == "side":
                mask[:, :: 1 if centre[0] > 32 else -1][:, : max(int(24 + 6 * depth + x), 0)] = 0
            elif kind == "outline":
                rows = slice(None, int(20 + 100 * depth))
                mask[rows] = (cv2.dilate if centre[0] > 32 else cv2.erode)(
                    mask[rows], np.ones((2, 2), np.uint8)
                )
            else:
                cv2.ellipse(
                    mask, ((centre[0] + x, centre[1] + y), size.tolist(), 0), 255 * (kind == "blob"), -1
                )
    return kernels.align_silhouettes(masks).bits


def against_scenery(bits: np.ndarray, fps: float, rng: np.random.Generator) -> np.ndarray:
    """Aligned frames (n, 64) as subtraction gives them when the person passes uneven scenery.

    Hair or clothes vanish before things of their own colour, and things that flicker, shadows or a burnt-in
    clock join the figure. Both have ragged edges, and move across the figure as it walks.
    """
    masks = np.pad(kernels.unpack(bits), ((0, 0), (8, 16), (0, 0))).astype(bool)
    count, rows = len(masks), np.arange(masks.shape[1], dtype=np.float32)[:, None] - 8
    speed = rng.choice([-50, 50]) / fps * rng.uniform(0.05, 1)  # pixels a frame
    for _ in range(rng.choice([1, 1, 2])):
        gained = rng.random() < 0.3
        top, bottom = BANDS[rng.integers(len(BANDS) - (not gained))] + rng.uniform(-2, 2, 2)
        share = rng.uniform(0.1, 1) * min(7 / (bottom - top), 0.15 if gained else 0.5) + 0.03
        scenery = _scenery((len(rows), 65 + int(abs(speed) * count)), rng)
        scenery -= np.quantile(scenery[::2, ::2], 1 - share)
        scenery -= 0.5 * np.maximum(np.maximum(top - rows, rows - bottom), 0)
        places = (abs(speed) * np.arange(count)).astype(int)[:: int(np.sign(speed))]
        seen = np.lib.stride_tricks.sliding_window_view(scenery, 64, 1).transpose(1, 0, 2)[places]
        # The light changes, and with it what the threshold lets through.
        light = np.interp(np.arange(count), np.linspace(0, count, 6), rng.normal(0, 0.4, 6))
        faulty = seen > (light + rng.normal(0, 0.25 * rng.random(), count)).astype(np.float32)[:, None, None]
        masks = masks | faulty if gained else masks & ~faulty
    aligned = kernels.align_silhouettes(masks)
    # A frame that has lost much of its height would be left out of a real walk.
    return np.where((aligned.boxes[:, 3:] - aligned.boxes[:, 1:2]) > 48, aligned.bits, bits)


def _scenery(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Noise of about unit spread, with large patches and ragged edges."""
    field = np.zeros(shape, np.float32)
    for cells, weight in (
        (rng.uniform((5, 6), (22, 40)), 1.2),
        (rng.uniform(1.5, 4, 2), rng.uniform(0.1, 0.6)),
    ):
        noise = rng.standard_normal((np.divide(shape, cells) + 2).astype(int), np.float32)
        field += np.float32(weight) * cv2.resize(noise, shape[::-1])
    return field


def phantom(frame: np.ndarray, count: int, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Aligned frames (count, 64) of what a segmenter draws on scenery: a vague person that flickers.

    `frame` is an aligned frame to start from. With a `strength` of 1 little of it is left.
    """
    body = cv2.GaussianBlur(kernels.unpack(frame).astype(np.float32), (0, 0), 1 + 3 * strength)
    cells, memory = rng.integers(6, 16), rng.uniform(0.5, 0.95)
    noise = rng.standard_normal((count, cells, cells), np.float32)
    for earlier, later in pairwise(noise):
        later[:] = memory * earlier + np.sqrt(1 - memory**2) * later
    fields = np.array([cv2.resize(field, (64, 64)) for field in noise])
    return kernels.align_silhouettes(body + (0.08 + 0.25 * strength) * fields > 0.45).bits
