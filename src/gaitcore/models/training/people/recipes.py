"""The losses and the runs that make the two networks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice

import numpy as np
import torch
from torch.nn import functional

from gaitcore.models.training.loop import HAS_BFLOAT16, in_steps, optimise, optimisers_for
from gaitcore.models.training.people.batches import detector_batch, segmenter_batch
from gaitcore.models.training.people.export import quantised
from gaitcore.models.training.people.layers import DetectorLayers, SegmenterLayers, as_floats
from gaitcore.models.training.people.mining import hard_negatives
from gaitcore.scene.networks import person_network
from gaitcore.scene.segmenter import CROP_SIZES
from gaitcore.simulate.pictures.stock import Stock

RATE, DECAY = 0.015, 0.02
DETECTOR_BATCH, SEGMENTER_BATCH = 24, 40
CALIBRATION_BATCHES = 18  # they set the 8-bit ranges


def train_both(
    stock: Stock, mined_scenes: int, detector_steps: int, segmenter_steps: int
) -> Iterator[tuple[str, bytes]]:
    """The name and the ONNX file of each network. The detector mines the segmenter's negatives."""
    torch.manual_seed(0)
    rng, detector, segmenter = np.random.default_rng(1), DetectorLayers(), SegmenterLayers()
    train_detector(detector, stock, in_steps(detector_steps))
    onnx = quantised(detector, [detector_batch(rng, stock, 8)[0] for _ in range(CALIBRATION_BATCHES)])
    yield "detector", onnx
    negatives = list(hard_negatives(person_network(onnx), stock, mined_scenes))
    train_segmenter(segmenter, stock, negatives, in_steps(segmenter_steps))
    sizes = islice(cycle(CROP_SIZES), CALIBRATION_BATCHES)
    yield "segmenter", quantised(segmenter, [segmenter_batch(rng, stock, [], 8, size)[0] for size in sizes])


def train_detector(layers: DetectorLayers, stock: Stock, schedule: Iterable[float], seed: int = 0) -> None:
    rng = np.random.default_rng(seed)

    def loss() -> torch.Tensor:
        pictures, *targets = map(torch.from_numpy, detector_batch(rng, stock, DETECTOR_BATCH))
        with torch.autocast("cpu", enabled=HAS_BFLOAT16):
            output = layers(as_floats(pictures, layers))
        return detector_loss(output, *targets)

    optimise(
        loss, optimisers_for(layers.train().to(memory_format=torch.channels_last), RATE, DECAY), schedule
    )


def detector_loss(
    output: torch.Tensor, heat: torch.Tensor, counted: torch.Tensor, boxes: torch.Tensor
) -> torch.Tensor:
    """The quality focal loss (Li et al., 2020) on the heat map, and L1 on the boxes near each centre."""
    logits = output[:, 0]
    focal = functional.binary_cross_entropy_with_logits(logits, heat, reduction="none")
    focal = focal * (logits.sigmoid() - heat).square() * counted.maximum((heat > 0.3).float())
    near = heat * (heat > 0.2)
    errors = (output[:, 1:] - boxes).abs() * torch.tensor([0.6, 0.6, 0.6, 1.5])[:, None, None]
    return (4 * focal.sum() + (errors.sum(1) * near).sum()) / near.sum().clamp(1)


def train_segmenter(
    layers: SegmenterLayers,
    stock: Stock,
    negatives: Sequence[np.ndarray],
    schedule: Iterable[float],
    seed: int = 0,
) -> None:
    rng = np.random.default_rng(seed)

    def loss() -> torch.Tensor:
        size = CROP_SIZES[rng.integers(len(CROP_SIZES))]
        inputs, masks, targets = map(
            torch.from_numpy, segmenter_batch(rng, stock, negatives, SEGMENTER_BATCH, size)
        )
        with torch.autocast("cpu", enabled=HAS_BFLOAT16):
            logits, outputs = layers(as_floats(inputs, layers))
        return segmenter_loss(logits, outputs, masks / 255, targets)

    optimise(
        loss, optimisers_for(layers.train().to(memory_format=torch.channels_last), RATE, DECAY), schedule
    )


def segmenter_loss(
    logits: torch.Tensor, outputs: torch.Tensor, masks: torch.Tensor, targets: torch.Tensor
) -> torch.Tensor:
    """Cross-entropy and soft overlap on people's masks, L1 on their boxes, and cross-entropy on the rest."""
    entropy = functional.binary_cross_entropy_with_logits
    people, sure = targets[:, 4] != 0, ~targets[:, 4].isnan()
    logits, masks = logits[people], masks[people]
    shared = (logits.sigmoid() * masks).sum((1, 2))
    overlap = shared / ((logits.sigmoid() + masks).sum((1, 2)) - shared + 1)
    return (
        4 * entropy(logits, masks)
        + (1 - overlap).mean()
        + 2 * functional.l1_loss(outputs[people, :4], targets[people, :4])
        + 1.2 * entropy(outputs[sure, 4], targets[sure, 4])
        + 0.6 * entropy(outputs[people, 5], targets[people, 5])
    )
