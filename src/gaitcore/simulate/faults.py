"""The faults of real masks, made as subtraction and segmentation make them: by thresholding a soft image."""

from dataclasses import dataclass

import cv2
import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.simulate.figure import BAG, MATERIALS, SHADOW

# How often each material is nearly the colour of what is behind it, or the shadow dark enough to count.
BORDERLINE = np.array([0.15, 0.12, 0.03, 0.08, 0.25, 0.06, 0.1])
GRAIN = 4  # pixels across a speck of noise


@dataclass(frozen=True, eq=False)
class Faults:
    """One camera's faults on one day: swollen or shrunken outlines, ragged edges, holes, shadows, blobs."""

    contrasts: np.ndarray  # (materials,), uint8
    threshold: int
    noise: int
    blobs: float  # holes and stray blobs in a frame
    blur: int  # pixels across; gaps much narrower than this close up
    patch: np.ndarray  # (2,): where on the body, as shares of its box, holes keep opening

    @classmethod
    def random(cls, rng: np.random.Generator, level: float) -> Faults:
        """Level 0 gives exact masks, 1 those of ordinary background subtraction, and 2 poor ones."""
        if not 0 <= level <= 2:
            raise ArrayError(f"faults is {level}; it must be from 0 to 2")
        threshold = np.clip(128 + level * rng.normal(-30, 18), 55, 170)
        noise = min(level * rng.uniform(15, 50), threshold - 1)
        clear = np.where(np.arange(len(MATERIALS)) == SHADOW, 0, 255)
        faint = threshold + noise * rng.uniform(-0.1, 1, len(MATERIALS))
        contrasts = np.where((rng.random(len(MATERIALS)) < level * BORDERLINE) & (noise >= 1), faint, clear)
        blobs, blur = level * rng.exponential(0.35), 5 if rng.random() < 0.6 * level else 3
        return cls(
            contrasts.astype(np.uint8), int(threshold), int(noise), blobs, blur, rng.random(2) * (1, 0.7)
        )

    @classmethod
    def of_segmenter(cls, rng: np.random.Generator) -> Faults:
        """A small segmentation network's: smooth and rounded, with thin gaps closed, and no holes or shadow.

        It may leave out what is carried.
        """
        contrasts = np.full(len(MATERIALS), 255, np.uint8)
        contrasts[SHADOW], contrasts[BAG] = 0, 255 * (rng.random() < 0.7)
        threshold, noise = rng.integers((100, 5), (136, 30)).tolist()
        return cls(contrasts, threshold, noise, 0, int(rng.choice([5, 5, 7])), np.zeros(2))

    def masks(self, images: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Masks of 0 and 255 from (frames, height, width) images painted with `contrasts`."""
        if not self.noise:
            return images
        frames, _, width = images.shape
        sheet = cv2.blur(images.reshape(-1, width), (self.blur, self.blur))
        coarse = rng.integers(0, 256, (len(sheet) // GRAIN + 1, width // GRAIN + 1), np.uint8)
        coarse = cv2.convertScaleAbs(coarse, alpha=self.noise / 128, beta=self.threshold - self.noise)
        masks = cv2.compare(sheet, cv2.resize(coarse, sheet.shape[::-1]), cv2.CMP_GT).reshape(images.shape)
        for frame in rng.integers(frames, size=rng.poisson(self.blobs * frames)):
            x, y, wide, tall = cv2.boundingRect(images[frame])
            hole = rng.random() < 0.6
            if not hole:
                x, y, wide, tall = x - wide // 2, y, 2 * wide, tall
            across, down, long, short, angle = rng.random(5)
            if hole and rng.random() < 0.6:
                across, down = self.patch + 0.3 * (np.array([across, down]) - 0.5) * (1, 0.5)
            axes = (0.03 + 0.3 * long**2) * tall, (0.03 + 0.12 * short**2) * tall
            cv2.ellipse(
                masks[frame], ((x + across * wide, y + down * tall), axes, 180 * angle), 255 * (not hole), -1
            )
        return masks
