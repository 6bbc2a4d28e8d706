"""Background subtraction, coarse to fine.

A Gaussian mixture model (Zivkovic's MOG2) says where something has changed, on a small copy of the frame.
Only there is the frame compared at full size with the plate, a picture of the empty scene. The mixture sees
the difference from the plate, not the frame, so that neither exposure nor a shaking camera disturbs it.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from gaitcore.kernels.contrast import Contrast, contrast
from gaitcore.kernels.mixture import Mixture
from gaitcore.scene.images import SQUARE, enlarge, grey, halve, halvings, outlines, scaled
from gaitcore.scene.outline import outline
from gaitcore.scene.plate import COARSE_PIXELS, estimate_plate, measure_gain, noise_limit
from gaitcore.scene.registration import detail, measure_shift, shifted

# The mixture's heaviest components, up to this share of the time, are the background.
BACKGROUND_SHARE = 0.7
# What stays put for this long becomes background. With the empty scene given, even a sitter may stay.
ABSORB_S, KNOWN_SCENE_ABSORB_S = 30, 3600
# Away from people the plate is refreshed this often, to follow clouds and a drifting camera.
QUIET_REFRESH_S, REFRESH_S, SHAKY_REFRESH_S = 4.0, 1.0, 0.12
# So many changed pixels of the small copy are noise.
SPECK = 16
# A still camera is registered this often; one that has shaken, in every frame for so long.
REGISTER_S, SHAKY_S = 0.15, 2.0
# When this much of the picture differs for this long, the light or the view has changed for good.
GLOBAL_CHANGE_SHARE, GLOBAL_CHANGE_S = 0.75, 0.5
# Exposure is followed up to this factor at once; the plate takes it over beyond the second.
MOST_GAIN, LASTING_GAIN = 5, 1.3
# A person's outline is a far stronger edge in the frame than in the plate; a ghost's is not.
GHOST_SHARPNESS = 1.1


class Background:
    """The scene behind the people, learnt from BGR `samples`; `empty` says that they show nobody.

    Each frame that matters is given to `compare`, and then to `learn` with the people who were found in it.

    Attributes
    ----------
    plate : the empty scene, BGR
    gain : how much brighter than the plate each of the last frame's channels was, (3,)
    changed : where the last frame differed, at one pixel for every `scale` of the frame's
    quiet : whether nothing did
    shift : how far the scene had moved in it since the frame before, (2,)
    """

    _coarse: np.ndarray  # the plate, at the mixture's size
    changed: np.ndarray

    def __init__(self, samples: Sequence[np.ndarray], contrast: float, empty: bool = False) -> None:
        self._contrast = contrast
        self._rate = -math.log(BACKGROUND_SHARE) / (KNOWN_SCENE_ABSORB_S if empty else ABSORB_S)
        self._times = halvings(samples[0].shape, COARSE_PIXELS)
        self.scale, self.gain, self.shift = 1 << self._times, np.ones(3), (0, 0)
        self.quiet = False
        self._shaky_s, self._unregistered_s = 0.0, math.inf
        self.restart(samples)

    def restart(self, samples: Sequence[np.ndarray]) -> None:
        self._before, self._noise = estimate_plate(samples)
        self._set_plate(self._before.copy())
        self._coarse_before = self._coarse.copy()
        self._people, self.changed = np.zeros_like(self._noise), np.zeros(self._coarse.shape[:2], np.uint8)
        self._invalid_s, self._age_s, self.gain = 0.0, math.inf, np.ones(3)
        # The mixture's threshold is four standard deviations over three channels.
        variance = 3 * (self._contrast / 4) ** 2
        self._mixture = Mixture(self.changed.size, 128, BACKGROUND_SHARE, variance)

    def _set_plate(self, plate: np.ndarray) -> None:
        self.plate, self._coarse = plate, halve(plate, self._times)
        self._detail = detail(self._coarse)

    @property
    def coarse_plate(self) -> np.ndarray:
        return self._coarse

    @property
    def shaky(self) -> bool:
        return self._shaky_s > 0

    @property
    def invalid(self) -> bool:
        """Whether the whole picture has changed, so that subtraction means nothing."""
        return self._invalid_s > 0

    def coarsened(self, frame: np.ndarray) -> np.ndarray:
        return halve(frame, self._times)

    def compare(self, frame: np.ndarray, coarse: np.ndarray, seconds: float) -> None:
        """Take a frame and its `coarsened` copy, so many `seconds` after the last."""
        self.gain = measure_gain(coarse, self._coarse)
        coarse = scaled(coarse, 1 / self.gain)
        self._follow_shake(frame, coarse, seconds)
        difference = cv2.addWeighted(coarse, 1, self._coarse, -1, 128)
        self.changed = self._mixture.update(difference, min(self._rate * seconds, 0.5))
        self.quiet = cv2.countNonZero(self.changed) <= SPECK
        invalid = self._swing > MOST_GAIN or _everywhere(self.changed)
        self._invalid_s, self._age_s = self._invalid_s + seconds if invalid else 0, self._age_s + seconds
        if self._invalid_s > GLOBAL_CHANGE_S:
            self.restart([frame])

    def subtract(self, frame: np.ndarray) -> np.ndarray:
        """The foreground of the frame that was compared last, as 0 and 255."""
        mask = np.zeros(frame.shape[:2], np.uint8)
        for area in () if self.invalid else self._areas(self.changed):
            mask[area] = outline(self.contrast(frame, area))
        return mask

    def contrast(self, frame: np.ndarray, area: tuple[slice, slice]) -> Contrast:
        """How one `area` of `frame`, about as tall as a person, differs from the plate."""
        return contrast(frame[area], self.plate[area], self._noise[area], self.gain, self._contrast)

    def learn(self, frame: np.ndarray, people: np.ndarray) -> None:
        """Bring the plate up to date with `frame`, away from the mask of its `people`."""
        self._people = people
        interval_s = SHAKY_REFRESH_S if self.shaky else QUIET_REFRESH_S if self.quiet else REFRESH_S
        if self._age_s >= interval_s and not self.invalid:
            if self._swing > LASTING_GAIN:
                self.plate, self._before = scaled(self.plate, self.gain), scaled(self._before, self.gain)
                self._coarse_before, self.gain = scaled(self._coarse_before, self.gain), np.ones(3)
            self._refresh(scaled(frame, 1 / self.gain))

    @property
    def _swing(self) -> float:
        return max(self.gain[1], 1 / self.gain[1])

    def _follow_shake(self, frame: np.ndarray, coarse: np.ndarray, seconds: float) -> None:
        self._shaky_s, self._unregistered_s = self._shaky_s - seconds, self._unregistered_s + seconds
        self.shift = 0, 0
        if not self.shaky and self._unregistered_s < REGISTER_S and not self.invalid:
            return
        self._unregistered_s = 0
        self.shift = x, y = measure_shift(self._detail, detail(coarse), self.scale)
        if x or y:
            self._shaky_s = SHAKY_S
            people = cv2.dilate(self._people, SQUARE, iterations=3)
            uncovered = cv2.copyTo(self.plate, people, scaled(frame, 1 / self.gain).copy())
            self._set_plate(shifted(self.plate, x, y, uncovered))
            self._noise = shifted(self._noise, x, y, self._noise)

    def _areas(self, changed: np.ndarray) -> list[tuple[slice, slice]]:
        """Rectangles of the frame that hold the changes, with a margin."""
        cover = np.zeros_like(changed)
        solid = cv2.morphologyEx(changed, cv2.MORPH_OPEN, SQUARE[:2, :2])
        for x, y, width, height in map(cv2.boundingRect, outlines(solid)):
            pad = 2 + height // 8
            cv2.rectangle(
                cover, (x - pad, y - pad), (x + width + pad - 2, y + height + pad - 2), 1, cv2.FILLED
            )
        boxes = [[side << self._times for side in cv2.boundingRect(part)] for part in outlines(cover)]
        return [np.s_[y : y + height, x : x + width] for x, y, width, height in boxes]

    def _refresh(self, frame: np.ndarray) -> None:
        self._forget_ghosts(frame)
        coarse = self.coarsened(frame)
        moving = grey(cv2.absdiff(coarse, self._coarse_before)) > self._contrast
        # Flat shapes, such as a fluttering tape or an edge that has slipped, are let into the plate.
        upright = np.ones((max(12 >> self._times, 3), 1), np.uint8)
        changed = cv2.morphologyEx(self.changed, cv2.MORPH_OPEN, upright)
        people = cv2.morphologyEx(self.coarsened(self._people), cv2.MORPH_OPEN, upright)
        moves = cv2.dilate(moving.view(np.uint8), SQUARE, iterations=2)
        busy = cv2.dilate(cv2.max(people, changed * moves), SQUARE, iterations=2 if self._times else 4)
        free = enlarge((busy == 0).view(np.uint8), frame.shape)
        # What has changed, keeps still and is nobody, such as a lamp's light, is the scene now.
        if (settled := changed * (busy == 0)).any():
            cv2.copyTo(frame, enlarge(settled, frame.shape), self.plate)
        noise = cv2.threshold(noise_limit(frame, self.plate), 100, 0, cv2.THRESH_TRUNC)[1]
        cv2.copyTo(cv2.addWeighted(self._noise, 0.8, noise, 0.2, 0), free, self._noise)
        self._set_plate(cv2.copyTo(cv2.addWeighted(self.plate, 0.6, frame, 0.4, 0), free, self.plate))
        self._before, self._coarse_before, self._age_s = frame.copy(), coarse.copy(), 0

    def _forget_ghosts(self, frame: np.ndarray) -> None:
        """Absorb blobs that keep still and have no outline in the frame: there, the plate is wrong."""
        for contour in outlines(self._people, cv2.CHAIN_APPROX_NONE):
            x, y, width, height = cv2.boundingRect(contour)
            area = np.s_[y : y + height, x : x + width]
            if (
                height >= 8
                and max(cv2.mean(cv2.absdiff(frame[area], self._before[area]), self._people[area]))
                <= self._contrast
                and _sharpness(frame, contour) < GHOST_SHARPNESS * _sharpness(self.plate, contour)
            ):
                ghost = cv2.drawContours(np.zeros_like(self._people), [contour], 0, 1, cv2.FILLED)
                cv2.copyTo(frame, cv2.dilate(ghost, SQUARE, iterations=2), self.plate)


def _everywhere(mask: np.ndarray) -> bool:
    if cv2.countNonZero(mask) < mask.size / 8:
        return False
    return bool(np.mean(cv2.resize(mask, (8, 6), interpolation=cv2.INTER_AREA) > 48) > GLOBAL_CHANGE_SHARE)


def _sharpness(image: np.ndarray, contour: np.ndarray) -> float:
    """The summed step in colour across a contour."""
    x, y = np.clip(contour[::3, 0], 2, np.subtract(image.shape[1::-1], 3)).T
    return cv2.norm(image[y, x - 2], image[y, x + 2], cv2.NORM_L1) + cv2.norm(
        image[y - 2, x], image[y + 2, x], cv2.NORM_L1
    )
