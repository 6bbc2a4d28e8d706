"""The training loop that every network shares."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import torch

from gaitcore.base.progress import tracked
from gaitcore.models.training.muon import HAS_BFLOAT16, Muon

WARM_UP_STEPS = 20
COOLING = 0.7  # the learning rate falls linearly to zero over this last share of the run
BIAS_RATE = 0.15  # as a share of the weights' rate


def optimisers_for(network: torch.nn.Module, rate: float, decay: float) -> list[torch.optim.Optimizer]:
    """Muon for the matrices and kernels of `network`, and Adam for its biases and gains."""
    weights = [parameter for parameter in network.parameters() if parameter.ndim > 1]
    biases = [parameter for parameter in network.parameters() if parameter.ndim <= 1]
    return [Muon(weights, rate, decay), torch.optim.Adam(biases, BIAS_RATE * rate)]


def forward(network: torch.nn.Module, images: torch.Tensor) -> torch.Tensor:
    """The output of `network` for (n, channels, height, width) `images`, in the CPU's fastest precision."""
    dtype = torch.bfloat16 if HAS_BFLOAT16 else torch.float32
    with torch.autocast("cpu", enabled=HAS_BFLOAT16):
        return network(images.to(dtype, memory_format=torch.channels_last))


def in_steps(steps: int) -> Iterator[float]:
    """The schedule of a run of so many `steps`, which reports its progress."""
    return (step / steps for step in tracked(range(steps), "training the network", steps))


def optimise(
    loss: Callable[[], torch.Tensor], optimisers: Sequence[torch.optim.Optimizer], schedule: Iterable[float]
) -> None:
    """Minimise `loss`, with a learning rate that warms up, holds, and cools to zero.

    Parameters
    ----------
    loss
        Draws a batch and returns its loss.
    optimisers
        As `optimisers_for` gives them.
    schedule
        For each step, the share of the run that is done, from 0 to 1, as `in_steps` gives it.
    """
    for step, done in enumerate(schedule):
        loss().backward()
        share = min((step + 1) / WARM_UP_STEPS, 1, (1 - done) / COOLING)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = share * optimiser.defaults["lr"]
            optimiser.step()
            optimiser.zero_grad()
