"""Train the networks that take a close look at the changes which the first ones suspect."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn import functional

from gaitcore import kernels
from gaitcore.freeview.cues import Perceptron, pixel_counts
from gaitcore.kernels.changes import change_features
from gaitcore.models.training.quality.clips import Clip
from gaitcore.models.training.quality.fitting import Learner, fit
from gaitcore.models.training.quality.spoiling import against_scenery, degraded
from gaitcore.walks.changes import suspects
from gaitcore.walks.swaps import PARTS, STRIPS, row_measures, strips_of

STRIP_HIDDEN, STRIP_OUTPUTS, HIDDEN = 64, 24, 48
BATCH = 192
SHORTEST_PART_S = 0.75
PLAIN_COPIES = 3  # of each walk, with other faults
# The first network's log-odds from which a change is an example. It is below the one that is used.
LEAST_LOGIT = -5.5


def train_swaps(
    passes: Sequence[Sequence[Clip]], frames: Perceptron, changes: Perceptron, steps: int
) -> tuple[Perceptron, Perceptron]:
    """The two networks that `walks.swaps` runs, for what the `frames` and `changes` networks suspect."""
    rng, examples = np.random.default_rng(0), []
    for walks in passes:
        for whole, whole_join, swapped in _sequences(walks, rng):
            bits, numbers, join = _as_recorded(whole, whole_join, walks[0].fps, rng)
            fps = walks[0].fps * rng.lognormal(0, 0.12)
            features = change_features(bits, numbers, frames(pixel_counts(bits).astype(np.float32)), fps)
            logits, edge = changes(features)[:, 1], round(0.6 * fps)
            logits[:edge] = logits[-edge:] = -np.inf
            for row in [join] if join else suspects(logits, LEAST_LOGIT, 2):
                if logits[row] > LEAST_LOGIT:
                    examples.append((row_measures(bits, row, fps).astype(np.float16), features[row], swapped))
    measures, features, labels = map(np.array, zip(*examples, strict=True))

    torch.manual_seed(0)
    sample = np.concatenate(strips_of(measures[::20]))
    strips, pooled = (
        Learner((sample.shape[1], STRIP_HIDDEN, STRIP_OUTPUTS), sample),
        2 * PARTS * STRIP_OUTPUTS,
    )
    sample = np.c_[rng.standard_normal((len(features), pooled)), features]
    swaps = Learner((sample.shape[1], HIDDEN, 1), sample)

    def loss() -> torch.Tensor:
        rows = rng.integers(len(labels), size=BATCH)
        parts = (
            strips(strips_of(measures[rows].astype(np.float32))).relu().unflatten(1, (PARTS, STRIPS // PARTS))
        )
        inputs = torch.cat(
            [parts.mean(2).flatten(1), parts.amax(2).flatten(1), torch.tensor(features[rows])], 1
        )
        return functional.binary_cross_entropy_with_logits(
            swaps(inputs)[:, 0], torch.tensor(labels[rows]).float()
        )

    fit([strips, swaps], loss, steps, 0.1)
    return strips.perceptron(), swaps.perceptron()


def _sequences(walks: Sequence[Clip], rng: np.random.Generator) -> Iterator[tuple[np.ndarray, int, bool]]:
    """Frames; the row at which two parts are joined, or 0; and whether the parts are two people's."""
    fps = walks[0].fps
    least = int(SHORTEST_PART_S * fps) + 1

    def marred(bits: np.ndarray, chance: float = 0.4) -> np.ndarray:
        bits = against_scenery(bits, fps, rng) if rng.random() < chance else bits
        return degraded(bits, fps, rng) if rng.random() < chance / 4 else bits

    for first in (walk.bits for walk in walks if len(walk.bits) >= 2 * least + 2):
        for _ in range(PLAIN_COPIES):
            yield marred(first, 0.85), 0, False
        for second in (walk.bits for walk in walks):
            # The second part goes on from about the same place, or starts its walk again.
            swapped, join, start = second is not first, len(first), 0
            if rng.random() < 0.7:
                join = int(rng.integers(least, len(first) - least))
                skipped = rng.integers(-least // 2, least // 2) if swapped else rng.integers(1, least)
                start = join * len(second) // len(first) + int(skipped)
            parts = first[:join], second[start:]
            if len(parts[1]) < least:
                continue
            # Clothes of other colours break the masks in other places.
            apart = swapped and rng.random() < 0.5
            yield (
                np.concatenate([*map(marred, parts)]) if apart else marred(np.concatenate(parts)),
                join,
                swapped,
            )


def _as_recorded(
    bits: np.ndarray, join: int, fps: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, int]:
    """The frames that are left when some are dropped, their numbers, and the row of the `join` among them."""
    rows = np.arange(len(bits))
    seen = (rows == join) | (rows == 0) | (rng.random(len(rows)) > rng.choice([0, 0, 0, 0.05, 0.2]))
    if rng.random() < 0.25:
        gap_end = join or int(rng.integers(len(rows)))
        seen[max(gap_end - int(rng.integers(1, int(0.4 * fps))), 3) : gap_end] = False
    numbers = rows[seen] if rng.random() < 0.7 else rows[: seen.sum()]  # some recorders do not say so
    return kernels.mirror(bits[seen]) if rng.random() < 0.5 else bits[seen], numbers, int(seen[:join].sum())
