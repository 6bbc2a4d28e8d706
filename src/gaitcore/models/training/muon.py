"""Muon (Jordan et al., 2024): momentum, with each matrix's step made nearly orthogonal.

PyTorch's own always works in bfloat16, which is slower than the gradient itself on a CPU that emulates it.
"""

from collections.abc import Iterable

import torch

# bfloat16 is half as fast again where the CPU has it, and slower where it is emulated.
HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
MOMENTUM = 0.9
# The Newton-Schulz iteration: a few rounds of this odd polynomial take every singular value to about 1.
ROUNDS, LINEAR, CUBIC, QUINTIC = 4, 3.4445, -4.775, 2.0315


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """`matrix` with the same singular vectors, and singular values near 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x = (matrix / (matrix.norm() + 1e-7)).to(torch.bfloat16 if HAS_BFLOAT16 else matrix.dtype)
    for _ in range(ROUNDS):
        gram = x @ x.T
        x = x.addmm(gram.addmm(gram, gram, beta=CUBIC, alpha=QUINTIC), x, beta=LINEAR)
    return x.to(matrix.dtype)


class Muon(torch.optim.Optimizer):
    """An optimiser for matrices and convolution kernels, whose first axis is their outputs.

    Parameters
    ----------
    weights
        Tensors of two or more axes.
    rate
        The learning rate; 0.02 suits most networks that start from random weights.
    decay
        The weight decay, as a share of the rate.
    """

    def __init__(self, weights: Iterable[torch.Tensor], rate: float, decay: float) -> None:
        super().__init__(weights, {"lr": rate})
        self.decay = decay
        self.velocities = [torch.zeros_like(weight) for weight in self.param_groups[0]["params"]]

    @torch.no_grad()
    def step(self) -> None:
        rate = self.param_groups[0]["lr"]
        for weight, velocity in zip(self.param_groups[0]["params"], self.velocities, strict=True):
            nesterov = weight.grad.lerp(velocity.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM).flatten(1)
            tallness = max(1, len(nesterov) / nesterov.shape[1])
            update = orthogonalised(nesterov).reshape(weight.shape)
            weight.mul_(1 - rate * self.decay).sub_(update, alpha=rate * tallness**0.5)
