"""The losses that train the gait network. Both treat each strip of an embedding alone."""

import numpy as np
import torch
from torch.nn import functional

from gaitcore.models.training.layers import STRIP_DIMS, STRIPS

TEMPERATURE = 0.1
CLASSIFIER_SCALE = 12  # of the cosines, before the softmax


def strip_loss(
    embeddings: torch.Tensor, people: torch.Tensor, unsure: torch.Tensor | None = None
) -> torch.Tensor:
    """A supervised contrastive loss: every pair of one person's walks must beat all other people's.

    `unsure` (n, n) marks pairs with different labels who may yet be one person. They are not negatives.
    """
    units = _unit_strips(embeddings)
    logits = units @ units.mT / TEMPERATURE
    same = people[:, None] == people
    # A finite floor keeps the gradient defined for a walk that has no negatives.
    negatives = logits.masked_fill(same if unsure is None else same | unsure, -1e4).logsumexp(2, keepdim=True)
    return functional.softplus(negatives - logits)[:, same.clone().fill_diagonal_(False)].mean()


class ClassifierHead(torch.nn.Module):
    """A cosine classifier of the training people, which gives its cross-entropy.

    A batch holds only some of the negatives, and this holds them all. It is dropped after training.
    """

    def __init__(self, people: int, rng: np.random.Generator) -> None:
        super().__init__()
        drawn = 0.02 * rng.standard_normal((STRIPS, STRIP_DIMS, people), np.float32)
        self.directions = torch.nn.Parameter(torch.from_numpy(drawn))

    def forward(self, embeddings: torch.Tensor, people: torch.Tensor) -> torch.Tensor:
        cosines = _unit_strips(embeddings) @ functional.normalize(self.directions)
        return functional.cross_entropy(
            CLASSIFIER_SCALE * cosines.flatten(0, 1), people.repeat(STRIPS), label_smoothing=0.1
        )


def _unit_strips(embeddings: torch.Tensor) -> torch.Tensor:
    """(STRIPS, n, STRIP_DIMS), each of length 1."""
    return functional.normalize(embeddings.reshape(-1, STRIPS, STRIP_DIMS), dim=2).transpose(0, 1)
