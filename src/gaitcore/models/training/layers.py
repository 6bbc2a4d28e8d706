"""The gait network in PyTorch, and its weights to and from ONNX.

Five convolutions, then each horizontal strip is pooled and embedded alone. No strip sees the whole body:
strips that do all learn the same few cues, and do worse on new people.
"""

import copy
import logging
import warnings

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch.nn import functional

from gaitcore.base.errors import GaitError
from gaitcore.freeview.maps import SHAPE
from gaitcore.freeview.network import Network

# Channels, kernel height and width, stride.
CONVOLUTIONS = [(32, 4, 4, 2), (32, 3, 3, 1), (64, 3, 3, 2), (96, 3, 3, 1), (128, 1, 3, 1)]
STRIPS, STRIP_WIDTH, STRIP_DIMS = 16, 11, 32
LAST = len(CONVOLUTIONS)  # the layer that embeds the strips


class Layers(torch.nn.Module):
    """Maps (n, *SHAPE) to embeddings (n, STRIPS × STRIP_DIMS), strip after strip.

    Layer i has the parameters `kernel{i}` and `bias{i}`, which keep these names in a stored network.
    They are those of `start`, or else random. With a `widening` above 1, each convolution has so many
    times the channels. The new ones are random and at first unused, so the output is still that of `start`.

    Raises
    ------
    GaitError
        If `start` has other layers.
    """

    def __init__(self, rng: np.random.Generator, start: Network | None = None, widening: int = 1) -> None:
        super().__init__()
        stored = _stored_weights(start) if start else []
        channels = [len(bias) for _, bias in stored[:LAST]] or [count for count, *_ in CONVOLUTIONS]
        for layer, shape in enumerate(_shapes([widening * count for count in channels])):
            kernel = torch.from_numpy(rng.standard_normal(shape, np.float32))
            kernel = (kernel * (2 / kernel[0].numel()) ** 0.5).contiguous(memory_format=torch.channels_last)
            self.register_parameter(f"kernel{layer}", torch.nn.Parameter(kernel))
            self.register_parameter(f"bias{layer}", torch.nn.Parameter(torch.zeros(len(kernel))))
        self.standardise = torch.nn.BatchNorm1d(STRIPS * STRIP_DIMS, affine=False)
        if stored:
            self._take_over(stored)

    def weights(self, layer: int) -> tuple[torch.Tensor, torch.Tensor]:
        """The kernel and the bias of one layer."""
        return getattr(self, f"kernel{layer}").float(), getattr(self, f"bias{layer}").float()

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        x = maps
        for layer, (_, tall, wide, stride) in enumerate(CONVOLUTIONS):
            x = functional.conv2d(x, *self.weights(layer), stride, ((tall - 1) // 2, (wide - 1) // 2)).relu_()
        pools = functional.avg_pool2d, functional.max_pool2d
        x = torch.cat([pool(x, (1, STRIP_WIDTH)) for pool in pools], 1)
        x = functional.conv2d(x.transpose(1, 2).reshape(len(x), -1, 1, 1), *self.weights(LAST), groups=STRIPS)
        return self.standardise(x.flatten(1).float())

    @torch.no_grad()
    def to_network(self) -> Network:
        """Export to ONNX, with float16 weights and the standardisation folded into the last layer."""
        folded, norm = copy.deepcopy(self), self.standardise
        scale, (kernel, bias) = (norm.running_var + norm.eps).rsqrt(), folded.weights(LAST)
        kernel.mul_(scale[:, None, None, None])
        bias.sub_(norm.running_mean).mul_(scale)
        folded.standardise = torch.nn.Identity()
        return Network(_exported(folded.half().eval()))

    @torch.no_grad()
    def _take_over(self, stored: list[tuple[torch.Tensor, torch.Tensor]]) -> None:
        """Put the `stored` kernels and biases in the first channels. The standardisation is learnt anew."""
        for layer, (old_kernel, old_bias) in enumerate(stored):
            (kernel, bias), outputs = self.weights(layer), len(old_bias)
            kernel.mul_(old_kernel.std() / kernel.std())
            kernel[:outputs], bias[:outputs] = 0, old_bias
            pools = 2 if layer == LAST else 1  # the strips' means, and then their maxima
            for new, old in zip(kernel.chunk(pools, 1), old_kernel.chunk(pools, 1), strict=True):
                new[:outputs, : old.shape[1]] = old
        # The standardisation undoes any scale here, but the size of a step is relative to it.
        (before, _), (kernel, bias) = self.weights(LAST - 1), self.weights(LAST)
        kernel.mul_(before.flatten(1).norm(dim=1).mean() / kernel.norm(dim=1, keepdim=True))
        bias.zero_()


def _shapes(channels: list[int]) -> list[tuple[int, ...]]:
    """Of each layer's kernel, if the convolutions have so many `channels`."""
    inputs = [SHAPE[0], *channels]
    shapes = [(channels[i], inputs[i], tall, wide) for i, (_, tall, wide, _) in enumerate(CONVOLUTIONS)]
    return [*shapes, (STRIPS * STRIP_DIMS, 2 * channels[-1], 1, 1)]


def _stored_weights(network: Network) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """The kernel and the bias of each layer."""
    tensors = {
        tensor.name: torch.tensor(numpy_helper.to_array(tensor)).float()
        for tensor in onnx.load_from_string(network.onnx).graph.initializer
    }
    stored = [
        (tensors.get(f"kernel{layer}", torch.empty(0)), tensors.get(f"bias{layer}", torch.empty(0)))
        for layer in range(LAST + 1)
    ]
    shapes = _shapes([bias.numel() for _, bias in stored[:LAST]])
    if [(kernel.shape, bias.shape) for kernel, bias in stored] != [(shape, shape[:1]) for shape in shapes]:
        raise GaitError("the network has other layers than this release trains; start from the built-in one")
    return stored


def _exported(layers: Layers) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists optional packages that are absent
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            layers, (torch.zeros(1, *SHAPE),), input_names=["maps"], output_names=["embedding"],
            opset_version=18, optimize=False, verbose=False,
        )  # fmt: skip
    model = program.model_proto
    # The exporter's notes hold paths on the machine that trained the network.
    graph = model.graph
    for part in (graph, *graph.node, *graph.initializer, *graph.input, *graph.output, *graph.value_info):
        part.ClearField("metadata_props")
    return model.SerializeToString()
