"""The losses and the training loop."""

from collections.abc import Callable

import numpy as np
import torch
from torch.nn import functional

from gaitcore.base.progress import tracked
from gaitcore.freeview.training.layers import STRIP_DIMS, STRIPS, Layers
from gaitcore.freeview.training.muon import Muon

TEMPERATURE = 0.1
WARM_UP_STEPS = 20
COOLING = 0.7  # the learning rate falls to zero over this last share of the steps
BIAS_RATE = 0.15  # as a share of the weights' rate
ROSTER_SHARPNESS, ROSTER_RATE = 12, 0.003


def strip_loss(strips: torch.Tensor, people: torch.Tensor) -> torch.Tensor:
    """In each strip of (n, strips, dims), every pair of one person's walks must beat all other people's."""
    units = functional.normalize(strips, dim=2).transpose(0, 1)
    likeness = units @ units.mT / TEMPERATURE
    same = people[:, None] == people
    rivals = likeness.masked_fill(same, -torch.inf).logsumexp(2, keepdim=True)
    return functional.softplus(rivals - likeness)[:, same.clone().fill_diagonal_(False)].mean()


class Roster(torch.nn.Module):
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
            ROSTER_SHARPNESS * likeness.flatten(0, 1), people.repeat(STRIPS), label_smoothing=0.1
        )


def optimise(
    layers: Layers,
    batch: Callable[[], tuple[torch.Tensor, torch.Tensor]],
    steps: int,
    rate: float,
    decay: float,
    roster: Roster | None = None,
) -> None:
    """Take `steps` steps, each on a `batch()` of maps and their people."""
    optimisers = [
        Muon(layers.weights, rate, decay),
        torch.optim.Adam(layers.biases, BIAS_RATE * rate),
    ]
    if roster:
        optimisers.append(torch.optim.Adam(roster.parameters(), ROSTER_RATE))
    # Where the CPU has bfloat16 it is half as fast again; emulated, it is slower.
    halved = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    for step in tracked(range(steps), "training the network", steps):
        maps, people = batch()
        with torch.autocast("cpu", enabled=halved):
            strips = layers(
                maps.to(torch.bfloat16 if halved else torch.float32, memory_format=torch.channels_last)
            )
        (strip_loss(strips, people) + (roster(strips, people) if roster else 0)).backward()
        share = min((step + 1) / WARM_UP_STEPS, 1, (steps - step) / (COOLING * steps))
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = share * optimiser.defaults["lr"]
            optimiser.step()
            optimiser.zero_grad()
