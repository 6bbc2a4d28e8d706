"""Learned features: a small ONNX network, run once a segment on its pooled maps."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.base.inference import OnnxNetwork
from gaitcore.freeview.maps import SHAPE, stacked_maps
from gaitcore.freeview.onnx_graph import check_graph
from gaitcore.freeview.segment import AT_ONCE, Segment
from gaitcore.freeview.strip_layers import strip_network
from gaitcore.kernels.network import IntegerNetwork


class Network:
    """A feature extractor that takes maps and gives an embedding. It needs no view, and threads may share it.

    Parameters
    ----------
    onnx
        An ONNX file's contents, with one input, "maps", of shape (1, *SHAPE).

    Raises
    ------
    ArrayError
        If the graph is damaged, or is anything but a small convolutional network.
    """

    def __init__(self, onnx: bytes) -> None:
        try:
            check_graph(onnx, "maps", math.prod(SHAPE))
        except ValueError as error:
            raise ArrayError(f"the network is damaged or unsafe: {error}") from None
        self.onnx = onnx

    def arrays(self) -> dict[str, np.ndarray]:
        return {"onnx": np.frombuffer(self.onnx, np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Network:
        return cls(arrays["onnx"].tobytes())

    def extract(self, segments: Sequence[Segment]) -> np.ndarray:
        """One row for each segment, (n, dims) float32."""
        if not segments:
            return self.run(np.zeros(SHAPE, np.float32))[None][:0]
        parts = (segments[start : start + AT_ONCE] for start in range(0, len(segments), AT_ONCE))
        return np.concatenate([self._embeddings(stacked_maps(part)) for part in parts])

    def run(self, maps: np.ndarray) -> np.ndarray:
        """The embedding (dims,) of one segment's float32 `maps`."""
        return self._embeddings(maps[None])[0]

    def _embeddings(self, maps: np.ndarray) -> np.ndarray:
        if isinstance(runner := self._runner, OnnxNetwork):
            return np.array([runner.run(maps=np.ascontiguousarray(one[None]))[0].ravel() for one in maps])
        return runner.run(maps.transpose(0, 2, 3, 1))[0].reshape(len(maps), -1)

    @cached_property
    def _runner(self) -> IntegerNetwork | OnnxNetwork:
        return strip_network(self.onnx, SHAPE) or OnnxNetwork(self.onnx)
