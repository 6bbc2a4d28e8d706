"""Compose a training picture: sprites on a background, with their shadows and reflections."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from gaitcore.simulate.pictures.scenery import SIDE
from gaitcore.simulate.pictures.sensor import photograph
from gaitcore.simulate.pictures.stock import Stock
from gaitcore.simulate.pictures.textures import colour, log_uniform, one_of

INFRARED_SHARE = 0.06
LEAST_CONTRAST = 20  # grey levels, on average over a figure
Area = tuple[slice, slice]


class Placed(NamedTuple):
    """A sprite and where it goes."""

    sprite: np.ndarray
    matrix: np.ndarray  # (2, 3), from the sprite's pixels to the picture's
    box: np.ndarray  # left, top, right and bottom of all of it, hidden parts too
    is_person: bool
    depth: float  # things are drawn in this order


class Picture(NamedTuple):
    image: np.ndarray  # BGR
    plate: np.ndarray | None  # the empty scene, as a background model might have it
    masks: list[np.ndarray]  # for each thing, how much of each pixel shows it, from 0 to 255
    visible: list[float]  # the share of each thing that shows


def place(rng: Generator, stock: Stock, is_person: bool, x: float, y: float, height: float) -> Placed:
    """A random sprite of this `height`, with its middle at (x, y), a little stretched and tilted."""
    choices = stock.people if is_person else stock.distractors
    sprite = one_of(rng, choices)
    if height < 0.6 * len(sprite) and min(sprite.shape[:2]) > 3:
        sprite = cv2.resize(
            sprite[: len(sprite) & ~1, : sprite.shape[1] & ~1], None, None, 0.5, 0.5, cv2.INTER_AREA
        )
    size, tilt = np.array(sprite.shape[1::-1]), rng.normal(0, 0.12 if rng.random() < 0.1 else 0.025)
    scales = height / size[1] * np.array([rng.lognormal(0.02, 0.07) * (1 - 2 * rng.integers(2)), 1])
    linear = np.array([[1, -tilt], [tilt, 1]]) * scales
    half = abs(scales) * size / 2
    matrix = np.c_[linear, np.array([x, y]) - 0.5 - linear @ (size - 1) / 2]
    return Placed(sprite, matrix, np.r_[-half, half] + np.tile([x, y], 2), is_person, y + half[1])


def compose(
    rng: Generator,
    stock: Stock,
    size: tuple[int, int],
    things: list[Placed],
    plate: bool,
    backdrop: np.ndarray | None = None,
) -> Picture:
    """A picture of `size` (width, height) that shows `things`, and if asked a `plate` for it.

    The background is the stock's, unless a `backdrop` of that size is given.
    """
    infrared = rng.random() < INFRARED_SHARE
    image = _background(rng, stock, size) if backdrop is None else backdrop.copy()
    if infrared:  # the camera's lamp lights what is near, and most dyes reflect its light
        image = cv2.convertScaleAbs(image, alpha=rng.uniform(0.15, 0.7))
    empty = image.copy() if plate else None
    light = np.array(cv2.mean(image)[:3]) + 40
    light = (light / light.mean()) ** rng.uniform(0, 0.8) * (light.mean() / 160) ** rng.uniform(0, 0.6)
    _shadows(rng, image, things)
    layers = {}
    for index in sorted(range(len(things)), key=lambda index: things[index].depth):
        thing = things[index]
        if layer := _warped(thing.sprite, thing.matrix, size):
            area, pixels = layer
            # The last column adds a share of alpha, which is a veil over the figure alone.
            veil = rng.uniform(0.2, 0.7) if infrared else rng.exponential(0.03)
            tint = np.c_[np.diag(light * rng.lognormal(0, 0.2) * (1 - veil)), [veil] * 3]
            layers[index] = area, cv2.extractChannel(pixels, 3)
            painted = _distinct(cv2.transform(pixels, tint), layers[index][1], image[area])
            _over(image[area], painted, layers[index][1])
            if empty is not None and rng.random() < (0.07 if thing.is_person else 0.6):  # it has stood still
                _over(empty[area], painted, layers[index][1])
    masks, visible = [np.zeros(size[::-1], np.uint8) for _ in things], [0.0] * len(things)
    clear = np.full(size[::-1], 255, np.uint8)
    for index, (area, alpha) in reversed(layers.items()):
        masks[index][area] = shown = cv2.multiply(alpha, clear[area], scale=1 / 255)
        clear[area] -= shown
        whole = cv2.sumElems(things[index].sprite)[3] * abs(np.linalg.det(things[index].matrix[:, :2]))
        visible[index] = min(cv2.sumElems(shown)[0] / whole, 1)
    _overlay(rng, image, things)
    if empty is None:
        return Picture(photograph(rng, image, infrared), None, masks, visible)
    image, empty = np.hsplit(
        photograph(rng, np.hstack([image, _spoilt(rng, stock, empty, things)]), infrared), 2
    )
    return Picture(image, empty, masks, visible)


def _background(rng: Generator, stock: Stock, size: tuple[int, int]) -> np.ndarray:
    step = log_uniform(rng, 0.7, 2) * 128 / size[1] if rng.random() < 0.85 else log_uniform(rng, 0.15, 0.6)
    step, tilt = min(step, 1.9, 1.3 * SIDE / size[1]), rng.normal(0, 0.03)
    linear = step * np.array([[1, -tilt], [tilt, 1]]) * (1 - 2 * rng.integers(2), 1)
    room = np.maximum(SIDE - step * np.array(size), 0)
    origin = SIDE / 2 + room * (rng.random(2) - 0.5) - linear @ size / 2
    source, flags = (
        one_of(rng, stock.backgrounds),
        cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    image = cv2.warpAffine(source, np.c_[linear, origin], size, flags=flags, borderMode=cv2.BORDER_REFLECT)
    contrast = rng.uniform(0, 0.5) if rng.random() < 0.15 else rng.uniform(0.8, 1.3)
    mixing = contrast * (np.eye(3) + rng.normal(0, 0.06, (3, 3)))
    return cv2.transform(image, np.c_[mixing, (1 - contrast) * colour(rng, 0.3)])


def _warped(sprite: np.ndarray, matrix: np.ndarray, size: tuple[int, int]) -> tuple[Area, np.ndarray] | None:
    """The part of the picture that a sprite reaches, and its pixels there."""
    height, width = sprite.shape[:2]
    xs, ys = (matrix @ [[-1, width, -1, width], [-1, -1, height, height], [1, 1, 1, 1]]).tolist()
    left, top = max(int(min(xs)), 0), max(int(min(ys)), 0)
    right, bottom = min(int(max(xs)) + 1, size[0]), min(int(max(ys)) + 1, size[1])
    if left >= right or top >= bottom:
        return None
    moved = matrix - [[0, 0, left], [0, 0, top]]
    return np.s_[top:bottom, left:right], cv2.warpAffine(sprite, moved, (right - left, bottom - top))


def _distinct(painted: np.ndarray, alpha: np.ndarray, behind: np.ndarray) -> np.ndarray:
    """Darken or lighten a figure that hardly shows, or networks learn to see people in every stain."""
    solid = (alpha > 250).view(np.uint8)
    if cv2.mean(cv2.absdiff(painted, behind), solid)[1] > LEAST_CONTRAST:
        return painted
    step = cv2.cvtColor(cv2.convertScaleAbs(alpha, alpha=LEAST_CONTRAST / 255), cv2.COLOR_GRAY2BGR)
    own, around = cv2.mean(painted, solid)[1], cv2.mean(behind, solid)[1]
    return (
        cv2.subtract(painted, step)
        if 1.5 * LEAST_CONTRAST < own < around or own > 220
        else cv2.add(painted, step)
    )


def _over(image: np.ndarray, premultiplied: np.ndarray, alpha: np.ndarray) -> None:
    behind = cv2.multiply(image, cv2.cvtColor(~alpha, cv2.COLOR_GRAY2BGR), scale=1 / 255)
    image[:] = cv2.add(behind, premultiplied)


def _shadows(rng: Generator, image: np.ndarray, things: list[Placed]) -> None:
    """Each thing's shadow on the floor or on a wall, or its reflection in the floor."""
    kind, darkness, blur = rng.random(), rng.uniform(0.15, 0.8), int(log_uniform(rng, 1, 9))
    if kind < 0.3:
        return
    if kind < 0.72:
        shear, stretch, shift = rng.normal(0, 0.7), rng.normal(0, 0.2), 0.0
    elif kind < 0.85:
        shear, stretch, shift = rng.normal(0, 0.2), rng.uniform(0.6, 1.1), rng.normal(0, 0.35)
    else:
        shear, stretch, shift = 0, -rng.uniform(0.7, 1), 0
    for thing in things:
        height = thing.box[3] - thing.box[1]
        foot = thing.box[3] - 0.02 * height
        cast = np.array([[1, shear, shift * height - shear * foot], [0, stretch, foot * (1 - stretch)]])
        if layer := _warped(thing.sprite, cast @ np.r_[thing.matrix, [[0, 0, 1]]], image.shape[1::-1]):
            pixels = cv2.convertScaleAbs(
                cv2.blur(layer[1], (blur, blur)), alpha=darkness * (1 - 0.3 * (stretch < -0.6))
            )
            mirrored = cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR) * np.uint8(kind >= 0.85)
            _over(image[layer[0]], mirrored, cv2.extractChannel(pixels, 3))


def _overlay(rng: Generator, image: np.ndarray, things: list[Placed]) -> None:
    """What recorders and other programs draw on video: captions and boxes."""
    if rng.random() < 0.04:
        corner = int(rng.integers(-30, image.shape[1])), int(rng.integers(len(image)))
        cv2.putText(image, str(rng.integers(10**8)), corner, 0, rng.uniform(0.25, 0.6), colour(rng).tolist())
    for thing in things if rng.random() < 0.03 else ():
        box = (thing.box + rng.normal(0, 1.5, 4)).astype(int).tolist()
        cv2.rectangle(image, box[:2], box[2:], rng.integers(0, 256, 3).tolist())


def _spoilt(rng: Generator, stock: Stock, plate: np.ndarray, things: list[Placed]) -> np.ndarray:
    """The faults of a learnt background: ghosts of people, a shift, smears and other light."""
    size = plate.shape[1::-1]
    if things and rng.random() < 0.2:
        box = things[0].box
        (x, y), height, strength = (box[:2] + box[2:]) / 2, box[3] - box[1], min(rng.uniform(0.3, 1.5), 1)
        ghost = place(rng, stock, True, x + rng.normal(0, 0.15) * height, y, height * rng.lognormal(0, 0.1))
        if rng.random() < 0.5:  # they themselves, a moment earlier
            ghost = things[0]._replace(
                matrix=things[0].matrix + np.c_[np.zeros((2, 2)), rng.normal(0, (0.06, 0.01)) * height]
            )
        if layer := _warped(ghost.sprite, ghost.matrix, size):
            pixels = cv2.convertScaleAbs(cv2.blur(layer[1], (int(rng.integers(1, 8)), 1)), alpha=strength)
            _over(plate[layer[0]], cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR), cv2.extractChannel(pixels, 3))
    fault = rng.random()
    if fault < 0.4:
        moved = np.c_[np.eye(2), rng.normal(0, log_uniform(rng, 0.3, 8), 2)]
        plate = cv2.warpAffine(plate, moved, size, borderMode=cv2.BORDER_REFLECT)
    elif fault < 0.5:
        plate = cv2.blur(plate, rng.integers(1, 8, 2).tolist())
    elif fault < 0.53:
        plate = _background(rng, stock, size)
    light = 128 * rng.lognormal(0, log_uniform(rng, 0.005, 0.12), (3, 3, 1)) * rng.lognormal(0, 0.01, 3)
    return cv2.multiply(plate, cv2.resize(light.clip(0, 255).astype(np.uint8), size), scale=1 / 128)
