"""The losses that train the gait network."""

import numpy as np
import torch
from torch.nn import functional

from gaitcore.models.training.layers import STRIP_DIMS, STRIPS

TEMPERATURE = 0.1
CLASSIFIER_SCALE = 12


def strip_loss(strips: torch.Tensor, people: torch.Tensor) -> torch.Tensor:
    """In each strip of (n, strips, dims), every pair of one person's walks must beat all other people's."""
    units = functional.normalize(strips, dim=2).transpose(0, 1)
    likeness = units @ units.mT / TEMPERATURE
    same = people[:, None] == people
    rivals = likeness.masked_fill(same, -torch.inf).logsumexp(2, keepdim=True)
    return functional.softplus(rivals - likeness)[:, same.clone().fill_diagonal_(False)].mean()


class ClassifierHead(torch.nn.Module):
    """A learnt direction for each training person in each strip, which their walks must lie nearest to.

    A batch holds only some of the rivals, and this holds them all. It is dropped after training.
    """

    def __init__(self, people: int, rng: np.random.Generator) -> None:
        super().__init__()
        drawn = 0.02 * rng.standard_normal((STRIPS, STRIP_DIMS, people), np.float32)
        self.directions = torch.nn.Parameter(torch.from_numpy(drawn))

    def forward(self, strips: torch.Tensor, people: torch.Tensor) -> torch.Tensor:
        likeness = functional.normalize(strips, dim=2).transpose(0, 1) @ functional.normalize(self.directions)
        return functional.cross_entropy(
            CLASSIFIER_SCALE * likeness.flatten(0, 1), people.repeat(STRIPS), label_smoothing=0.1
        )
