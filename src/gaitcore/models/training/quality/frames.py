"""Train the network that reads single frames."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch.nn import functional

from gaitcore import kernels
from gaitcore.freeview import cues
from gaitcore.freeview.cues import Perceptron, pixel_counts, view_basis
from gaitcore.models.training.quality.clips import PEOPLE, Scene
from gaitcore.models.training.quality.fitting import trained
from gaitcore.models.training.quality.spoiling import degraded

HIDDEN = 128, 96
SCENES_AT_ONCE = 96
GEI_FRAMES, GEIS = 12, 32  # a batch also holds so many means of frames, which stand for lone GEIs
VIEWS = np.arange(0, 360, 10)
VIEW_BLUR = 6.0  # degrees: hips and shoulders twist, so a frame shows its view no better
# Someone else in the same scene is the rival that matters, and counts as e to this power others.
SAME_SCENE = 5.0
# Real masks are rougher than simulated ones, so this much is taken off the logit of each of `FIGURES`.
FIGURE_MARGINS = np.array([0, 0.5, 2, 3, 2.2, 3.5, 3, 2, 2], np.float32)
# The weights of the losses beside the figure's.
STEP_WEIGHT, SWAY_WEIGHT, VIEW_WEIGHT, STANDING_WEIGHT, SHAPE_WEIGHT = 3.0, 2.0, 0.7, 0.5, 1.0


def train_frames(scenes: Sequence[Scene], steps: int) -> Perceptron:
    """The network whose outputs `freeview.cues` names."""
    rng, basis = np.random.default_rng(0), torch.from_numpy(view_basis(VIEWS))
    walks = [walk for scene in scenes for walk in scene.walks]
    bits, views, phases = (np.concatenate(part) for part in zip(*(walk[:3] for walk in walks), strict=True))
    marred = np.concatenate([degraded(walk.bits, walk.fps, rng) for walk in walks])
    lengths = np.array([len(walk.bits) for walk in walks])
    starts, periods = lengths.cumsum() - lengths, np.array([walk.period for walk in walks])
    idle = np.array([rng.choice(scene.idle.bits, 16) for scene in scenes])
    spoilt = np.concatenate([scene.spoilt for scene in scenes])
    figures = np.concatenate([scene.figures for scene in scenes])
    count = SCENES_AT_ONCE * PEOPLE
    scene_of = torch.arange(count) // PEOPLE
    rivalry = SAME_SCENE * (scene_of[:, None] == scene_of).fill_diagonal_(False)

    def loss(network: Callable) -> torch.Tensor:
        chosen = (PEOPLE * rng.choice(len(scenes), (SCENES_AT_ONCE, 1), False) + np.arange(PEOPLE)).ravel()
        # Two frames of each walk, within a cycle of a place that is the same for the whole scene.
        places = rng.random(SCENES_AT_ONCE).repeat(PEOPLE) * lengths[chosen]
        rows = places + rng.uniform(-0.6, 0.6, (GEI_FRAMES, count)) * periods[chosen]
        rows = starts[chosen] + np.minimum(np.abs(rows).astype(int), lengths[chosen] - 1)
        pairs, pooled = rows[:2].ravel(), rows[:, :: count // GEIS].T
        still = idle[rng.integers(len(idle), size=SCENES_AT_ONCE)]
        bad = rng.integers(len(spoilt), size=count)
        side = rng.choice([1, -1])

        def counts(frames: np.ndarray) -> np.ndarray:
            return pixel_counts(frames if side > 0 else kernels.mirror(frames))

        moving = np.concatenate(
            [counts(np.r_[bits[rows[0]], marred[rows[1]]]), counts(bits[pooled]).mean(1, dtype=np.float32)]
        )
        others = (
            counts(still[:, rng.integers(16)]),
            counts(still[:8]).mean(1, dtype=np.float32),
            counts(spoilt[bad]),
        )
        outputs = network(np.concatenate([moving, *others]))
        whole = len(outputs) - count
        seen = side * np.r_[views[pairs], views[starts[chosen] + places.astype(int)][:: count // GEIS]]
        cycle = np.zeros(whole, np.complex64)
        cycle[: len(pairs)] = np.exp(2j * np.pi * phases[pairs])
        # Which foot leads shows only from the front and the back, and on opposite sides of the picture.
        sway = side * cycle * np.cos(np.radians(np.resize(seen, whole)), dtype=np.float32)
        likely = torch.from_numpy(np.cos(np.radians(seen[:, None] - VIEWS)) / np.radians(VIEW_BLUR) ** 2)
        standing = (torch.arange(whole) >= len(moving)).float()
        first, second = outputs[: len(pairs), cues.SHAPE].chunk(2)
        likeness = first @ second.T - (second**2).sum(1) / 2
        kinds = np.r_[[0] * whole, figures[bad]]
        return (
            functional.cross_entropy(outputs[:, cues.FIGURE], torch.from_numpy(kinds))
            + STEP_WEIGHT * _phase_loss(outputs[:whole, cues.STEP], cycle**2)
            + SWAY_WEIGHT * _phase_loss(outputs[:whole, cues.SWAY], sway)
            + VIEW_WEIGHT
            * functional.cross_entropy(outputs[: len(seen), cues.VIEW] @ basis, likely.softmax(1).float())
            + STANDING_WEIGHT
            * functional.binary_cross_entropy_with_logits(outputs[:whole, cues.STANDING], standing)
            + SHAPE_WEIGHT * functional.cross_entropy(likeness + rivalry, torch.arange(count))
        )

    sample = pixel_counts(np.concatenate([bits[::50], spoilt[::20]]))
    return trained((sample.shape[1], *HIDDEN, cues.OUTPUTS), sample, loss, steps, 0.03)


def refit_figures(network: Perceptron, scenes: Sequence[Scene], steps: int) -> Perceptron:
    """`network` with its `FIGURE` outputs fitted again, on frames that are plainly whole or plainly not.

    `train_frames` counts degraded frames as whole, which makes the hidden layers robust and these lenient.
    """
    rng, (weights, biases) = np.random.default_rng(0), network.layers[-1]
    whole = [rng.choice(clip.bits, 12) for scene in scenes for clip in (*scene.walks, scene.idle)]
    bits = np.concatenate([*whole, *(scene.spoilt for scene in scenes)])
    kinds = torch.from_numpy(np.concatenate([np.zeros(12 * len(whole), int), *(s.figures for s in scenes)]))
    body = Perceptron(network.layers[:-1])
    hidden = np.concatenate(
        [body(pixel_counts(part).astype(np.float32)) for part in np.array_split(bits, 50)]
    )
    hidden = hidden.clip(0)

    def loss(head: Callable) -> torch.Tensor:
        rows = rng.integers(len(hidden), size=2048)
        return functional.cross_entropy(head(hidden[rows]), kinds[rows])

    weights, biases = weights.copy(), biases.copy()
    head = trained((len(weights), len(cues.FIGURES)), hidden[::20], loss, steps, 0.0)
    [(weights[:, cues.FIGURE], biases[cues.FIGURE])] = head.layers
    biases[cues.FIGURE] -= FIGURE_MARGINS
    return Perceptron([*body.layers, (weights, biases)])


def _phase_loss(outputs: torch.Tensor, targets: np.ndarray) -> torch.Tensor:
    return functional.mse_loss(outputs, torch.view_as_real(torch.from_numpy(targets.astype(np.complex64))))
