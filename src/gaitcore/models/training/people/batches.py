"""Training batches: who stands where in a simulated picture, and what the networks should say of it."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from gaitcore.scene.channels import input_channels
from gaitcore.scene.detector import CELL_PX, HEIGHTS_PX, OFFSET_PX, USUAL_SIZE_PX
from gaitcore.scene.segmenter import BEYOND_FRAME, FILL
from gaitcore.simulate.pictures.composition import Placed, compose, place
from gaitcore.simulate.pictures.stock import Stock
from gaitcore.simulate.pictures.textures import log_uniform, one_of

SCENE_PX = 128
# People this much outside the detector's range of heights count neither for nor against it.
HEIGHT_SLACK = 1.25
LEAST_VISIBLE = 0.3
# How far a crop may be off its person, in their heights: across, down, and in the logarithm of size.
# Within once this they are a person, and beyond the second multiple they are none.
CROP_TOLERANCE, NOBODY_BEYOND = np.array([0.2, 0.2, 0.33]), 1.5
PLATE_SHARE, HARD_NEGATIVE_SHARE = 0.42, 0.2


def detector_batch(rng: Generator, stock: Stock, count: int) -> tuple[np.ndarray, ...]:
    """Pictures; and for each cell the heat, how much it counts, and the box (4) of the person there."""
    cells = SCENE_PX // CELL_PX
    pictures, heat = (
        np.empty((count, SCENE_PX, SCENE_PX, 3), np.uint8),
        np.zeros((count, cells, cells), np.float32),
    )
    counted, boxes = np.ones_like(heat), np.zeros((count, 4, cells, cells), np.float32)
    centres = (np.arange(cells) + 0.5) * CELL_PX
    for index in range(count):
        things = _street(rng, stock)
        pictures[index], _, _, visible = compose(rng, stock, (SCENE_PX, SCENE_PX), things, plate=False)
        for thing, share in zip(things, visible, strict=True):
            (x, y), size = (thing.box[:2] + thing.box[2:]) / 2, thing.box[2:] - thing.box[:2]
            outside = max(HEIGHTS_PX[0] / size[1], size[1] / HEIGHTS_PX[1])
            if not thing.is_person or outside > HEIGHT_SLACK:
                continue
            across, down = x - centres, (y - centres)[:, None]
            near = np.exp(-0.5 * ((across / (0.06 * size[1])) ** 2 + (down / (0.1 * size[1])) ** 2))
            if outside > 1 or share < LEAST_VISIBLE or not (0 < x < SCENE_PX and 0 < y < SCENE_PX):
                counted[index, near > 0.03] = 0
                continue
            near /= near.max()
            own = near > heat[index]
            np.copyto(heat[index], near, where=own)
            for plane, value in zip(
                boxes[index],
                (across / OFFSET_PX, down / OFFSET_PX, *np.log(size / USUAL_SIZE_PX)),
                strict=True,
            ):
                np.copyto(plane, value, where=own)
    return pictures, heat, counted, boxes


def _street(rng: Generator, stock: Stock) -> list[Placed]:
    things = []
    for _ in range(rng.poisson(2)):
        height, (x, y) = (
            log_uniform(rng, 0.85 * HEIGHTS_PX[0], 1.1 * HEIGHTS_PX[1]),
            rng.uniform(0, SCENE_PX, 2),
        )
        for _ in range(rng.geometric(0.65)):  # people walk in groups
            things.append(place(rng, stock, True, x, y, height))
            x, y = x + rng.normal(0.27, 0.1) * height, y + rng.normal(0, 0.05) * height
            height *= rng.lognormal(0, 0.1)
    # Parts of much larger people, and far-off ones, belong to other levels of the pyramid.
    for is_person, rate, heights in (True, 0.5, (90, 400)), (True, 0.3, (12, 24)), (False, 2.5, (15, 110)):
        for _ in range(rng.poisson(rate)):
            height = log_uniform(rng, *heights)
            x, y = rng.uniform(0, SCENE_PX, 2) + rng.uniform(-1, 1, 2) * (0.1, 0.3) * height
            things.append(place(rng, stock, is_person, x, y, height)._replace(depth=rng.uniform(-50, 120)))
    return things


def segmenter_batch(
    rng: Generator, stock: Stock, negatives: Sequence[np.ndarray], count: int, size: tuple[int, int]
) -> tuple[np.ndarray, ...]:
    """The input channels of crops of `size`; the masks; and each box, "is a person" and visible share.

    Where the crop is too far off to be sure of either, "is a person" is NaN.
    """
    crops, plates = np.empty((2, count, *size[::-1], 3), np.uint8)
    masks, targets = np.zeros((count, *size[::-1]), np.uint8), np.zeros((count, 6), np.float32)
    middle, full = np.divide(size, 2), FILL * size[1]
    for index in range(count):
        if negatives and rng.random() < HARD_NEGATIVE_SHARE:
            things, backdrop = [], _jittered(rng, one_of(rng, negatives), size)
        else:
            things, backdrop = _surroundings(rng, stock, middle, full), None
        image, plate, shown, visible = compose(rng, stock, size, things, rng.random() < PLATE_SHARE, backdrop)
        crops[index], plates[index] = image, image if plate is None else plate
        beyond = _beyond_frame(rng, size)
        crops[index][beyond] = plates[index][beyond] = BEYOND_FRAME
        offs = [
            np.linalg.norm(
                np.r_[((t.box[:2] + t.box[2:]) / 2 - middle) / full, np.log((t.box[3] - t.box[1]) / full)]
                / CROP_TOLERANCE
            )
            + 0.5 * (1 - share)  # of two who are as near the middle, the one in front is meant
            if t.is_person and share > LEAST_VISIBLE / 3
            else np.inf
            for t, share in zip(things, visible, strict=True)
        ]
        if min(offs, default=np.inf) < NOBODY_BEYOND:
            who = int(np.argmin(offs))
            masks[index] = shown[who]
            masks[index][beyond] = 0
            share = visible[who] * masks[index].sum() / shown[who].sum()
            is_sure = offs[who] < 1 and share > LEAST_VISIBLE
            targets[index] = *(things[who].box / np.tile(middle, 2) - 1), 1 if is_sure else np.nan, share
    return input_channels(crops, plates), masks, targets


def _surroundings(rng: Generator, stock: Stock, middle: np.ndarray, full: float) -> list[Placed]:
    def at(is_person: bool, across: float, down: float, scale: float) -> Placed:
        return place(rng, stock, is_person, middle[0] + across * full, middle[1] + down * full, scale * full)

    kind, things = rng.random(), []
    if kind < 0.83:
        across, down, growth = rng.normal(0, (0.055, 0.04, 0.08)) * (2 if rng.random() < 0.12 else 0.9)
        things.append(at(True, across, down, np.exp(growth)))
    elif kind < 0.87:
        things.append(at(False, rng.normal(0, 0.08), rng.normal(0, 0.08), rng.uniform(0.6, 1.2)))
    elif kind < 0.92:
        scale = log_uniform(rng, 1.6, 4)
        things.append(at(True, rng.normal(0, 0.08) * scale, rng.uniform(-0.4, 0.4) * (scale - 1), scale))
    elif kind < 0.96:  # from above, a few small people stand over each other like one large one
        for down in rng.uniform(-0.32, 0.32, rng.integers(1, 5)):
            things.append(at(True, rng.normal(0, 0.08), down, rng.uniform(0.3, 0.58)))
        return things
    elif kind < 0.98:  # someone just outside the crop may cast their shadow into it
        things.append(at(True, rng.choice([-1, 1]) * rng.uniform(0.3, 0.6), rng.normal(0, 0.1), 1))
    for _ in range(rng.poisson(1.6) if rng.random() < 0.4 else 0):
        scale = rng.lognormal(-0.08, 0.17)
        across = rng.choice([-1, 1]) * rng.uniform(0.07, 0.5)
        things.append(at(True, across, rng.uniform(0, 0.6) * (scale - 1) + rng.normal(0, 0.03), scale))
    for _ in range(rng.poisson(0.2)):  # people further off
        things.append(
            at(True, rng.uniform(-0.4, 0.4), rng.uniform(-0.6, 0), rng.uniform(0.3, 0.8))._replace(depth=1)
        )
    for _ in range(rng.poisson(0.7)):
        thing = at(False, rng.uniform(-0.6, 0.6), rng.uniform(-0.3, 0.5), log_uniform(rng, 0.2, 1))
        things.append(thing if rng.random() < 0.2 else thing._replace(depth=0))
    return things


def _jittered(rng: Generator, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    top, bottom, left, right = rng.integers(0, (9, 9, 6, 6))
    part = image[top : len(image) - bottom, left : image.shape[1] - right][:, :: rng.choice([-1, 1])]
    return cv2.resize(part, size)


def _beyond_frame(rng: Generator, size: tuple[int, int]) -> tuple[slice, slice]:
    """The part of a crop that lies outside the frame; mostly none."""
    wide, tall = (rng.uniform(0.02, 0.5) * np.array(size)).astype(int) + 1
    sides = (
        np.s_[:, :wide],
        np.s_[:, -wide:],
        np.s_[: tall // 3, :],
        np.s_[-tall:, :],
        np.s_[-1 - tall // 5 :, :],
    )
    return sides[side] if (side := rng.integers(28)) < len(sides) else np.s_[:0, :]
