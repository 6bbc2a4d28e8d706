"""Train the network that finds pauses and swaps, on simulated clips that are spliced together."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from gaitcore.freeview.cues import Perceptron, pixel_counts
from gaitcore.kernels.changes import change_features
from gaitcore.models.training.quality.clips import Clip, Scene
from gaitcore.models.training.quality.fitting import trained
from gaitcore.models.training.quality.spoiling import degraded, phantom

HIDDEN = 48, 32
BATCH, SWAPS_IN_BATCH = 1024, 64
SHORTEST_PART_S = 0.6  # of a spliced clip
# The loss of the swaps weighs this many times that of the pauses.
SWAP_WEIGHT = 4


class Splice(NamedTuple):
    bits: np.ndarray
    fps: float
    idle: np.ndarray  # (n,) bool
    join: int = 0  # the first row of the second part
    gap: int = 0  # frames that are missing before it
    swapped: bool = False


def train_changes(scenes: Sequence[Scene], frame_network: Perceptron, steps: int) -> Perceptron:
    """The network that `walks.changes` runs."""
    rng, features, labels = np.random.default_rng(0), [], []
    for scene, elsewhere in zip(scenes, [*scenes[1:], scenes[0]], strict=True):
        for splice in splices(scene, elsewhere.walks[0], rng):
            bits = degraded(splice.bits, splice.fps, rng) if rng.random() < 0.6 else splice.bits
            rows = np.arange(len(bits))
            frames = rows + splice.gap * (rows >= splice.join)
            at_join = (rows == splice.join) & (splice.join > 0)
            # Recorders drop frames, and some do not say so.
            seen = at_join | (rows < 3) | (rng.random(len(rows)) > rng.choice([0, 0, 0.05, 0.2]))
            bits, at_join, idle = bits[seen], at_join[seen], splice.idle[seen]
            frames = frames[seen] if rng.random() < 0.6 else frames[seen] - (~seen).cumsum()[seen]
            cues = frame_network(pixel_counts(bits).astype(np.float32))
            found = change_features(bits, frames, cues, splice.fps).astype(np.float16)
            # The frames around a swap are not scored for it.
            kept = at_join | (rng.random(len(bits)) < (0.05 if splice.swapped else 0.8))
            scored = at_join | (not splice.swapped)
            features.append(found[kept])
            labels.append(np.c_[idle, at_join & splice.swapped, scored, at_join][kept])
    inputs, targets = np.concatenate(features), np.concatenate(labels).astype(np.float32)
    joins = np.flatnonzero(targets[:, 3])

    def loss(network: Callable) -> torch.Tensor:
        rows = np.r_[rng.integers(len(inputs), size=BATCH), rng.choice(joins, SWAPS_IN_BATCH)]
        wanted = torch.from_numpy(targets[rows])
        losses = functional.binary_cross_entropy_with_logits(
            network(inputs[rows]), wanted[:, :2], reduction="none"
        )
        return losses[:, 0].mean() + SWAP_WEIGHT * (losses[:, 1] * wanted[:, 2]).mean()

    return trained((inputs.shape[1], *HIDDEN, 2), inputs[::20], loss, steps, 0.03)


def splices(scene: Scene, stranger: Clip, rng: np.random.Generator) -> Iterator[Splice]:
    """Plain walks, walks with frames missing, pauses, swaps, and clips with no steps."""
    fps, least = scene.idle.fps, int(SHORTEST_PART_S * scene.idle.fps) + 1

    def walking(bits: np.ndarray, join: int = 0, gap: int = 0, swapped: bool = False) -> Splice:
        return Splice(bits, fps * rng.lognormal(0.05, 0.2), np.zeros(len(bits), bool), join, gap, swapped)

    for walk, other in zip(scene.walks, [*scene.walks[1:], scene.walks[0]], strict=True):
        count = len(walk.bits)
        if count < 2 * least + 2:
            continue
        yield walking(walk.bits[rng.integers(count - least - 1) * (rng.random() < 0.3) :])
        join = int(rng.integers(least, count - least))
        gap = int(rng.uniform(0, 1.2) * fps) * (rng.random() < 0.3)
        for second in other, walk:
            # The second part goes on from the same place, or starts its walk again.
            start = (join + gap) * len(second.bits) // count if rng.random() < 0.6 else 0
            if second is other and rng.random() < 0.1:
                second = stranger
            elif second is walk and start and not gap:
                start += int(rng.integers(1, least + 1))  # a recorder dropped frames, and did not say so
            if len(second.bits) - start >= least and (second is not walk or rng.random() < 0.3):
                bits = np.concatenate([walk.bits[: join if start else None], second.bits[start:]])
                yield walking(bits, join if start else count, gap, swapped=second is not walk)

    idle = scene.idle.bits if rng.random() < 0.9 else walk.bits[[count // 2] * len(scene.idle.bits)]
    parts = [idle[: rng.integers(min(least, len(idle)), len(idle) + 1)], walk.bits][:: rng.choice([1, -1])]
    yield Splice(
        np.concatenate(parts), fps, np.concatenate([[part is not walk.bits] * len(part) for part in parts])
    )
    if rng.random() < 0.6:
        start = rng.choice(idle if rng.random() < 0.5 else walk.bits)
        yield Splice(phantom(start, 50, 0.7 * rng.random(), rng), rng.uniform(12, 30), np.ones(50, bool))
    if rng.random() < 0.08:  # frames in the wrong order
        idle = rng.permutation(walk.bits)
    yield Splice(idle, fps * rng.uniform(1, 2), np.ones(len(idle), bool))
