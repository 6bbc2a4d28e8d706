"""Fit perceptrons with PyTorch."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch

from gaitcore.freeview.cues import Perceptron
from gaitcore.models.training.loop import in_steps, optimise, optimisers_for

RATE = 0.02


class Learner(torch.nn.Module):
    """A perceptron with layers of these `sizes`, which standardises inputs that are like `sample`."""

    def __init__(self, sizes: Sequence[int], sample: np.ndarray) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(torch.nn.Linear(*pair) for pair in pairwise(sizes))
        self.mean, self.spread = sample.mean(0, dtype=np.float32), sample.std(0, dtype=np.float32)
        self.spread += 0.3 * self.spread.mean()

    def forward(self, inputs: np.ndarray | torch.Tensor) -> torch.Tensor:
        values = (
            (torch.as_tensor(inputs) - torch.from_numpy(self.mean)) / torch.from_numpy(self.spread)
        ).float()
        for index, layer in enumerate(self.layers):
            values = layer(values.relu() if index else values)
        return values

    def perceptron(self) -> Perceptron:
        """The same function in NumPy, with weights rounded as a file keeps them."""
        arrays = [tuple(part.detach().numpy().T for part in layer.parameters()) for layer in self.layers]
        weights = arrays[0][0] / self.spread[:, None]
        folded = Perceptron([(weights, arrays[0][1] - self.mean @ weights), *arrays[1:]])
        return Perceptron.from_arrays(folded.arrays())


def fit(learners: Sequence[Learner], loss: Callable[[], torch.Tensor], steps: int, decay: float) -> None:
    """Change the `learners` to minimise `loss`."""
    optimise(loss, optimisers_for(torch.nn.ModuleList(learners), RATE, decay), in_steps(steps))


def trained(
    sizes: Sequence[int],
    sample: np.ndarray,
    loss: Callable[[Callable], torch.Tensor],
    steps: int,
    decay: float,
) -> Perceptron:
    """A perceptron with layers of these `sizes` that minimises `loss(network)`, for inputs like `sample`."""
    torch.manual_seed(0)
    learner = Learner(sizes, sample)
    fit([learner], lambda: loss(learner), steps, decay)
    return learner.perceptron()
