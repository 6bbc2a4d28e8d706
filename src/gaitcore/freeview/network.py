"""Learned features: a small ONNX network, run once a segment on its pooled maps."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.base.inference import OnnxNetwork
from gaitcore.freeview.maps import SHAPE, segment_maps
from gaitcore.freeview.onnx_graph import check_graph
from gaitcore.freeview.segment import Segment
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
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Network":
        return cls(arrays["onnx"].tobytes())

    def extract(self, segments: Sequence[Segment]) -> np.ndarray:
        """One row for each segment, (n, dims) float32."""
        if not segments:
            return self.run(np.zeros(SHAPE, np.float32))[None][:0]
        return np.array([self.run(segment_maps(segment)) for segment in segments])

    def run(self, maps: np.ndarray) -> np.ndarray:
        """The embedding (dims,) of one segment's float32 `maps`."""
        if isinstance(runner := self._runner, OnnxNetwork):
            return runner.run(maps=np.ascontiguousarray(maps[None]))[0].ravel()
        return runner.run(maps.transpose(1, 2, 0)[None])[0].ravel()

    @cached_property
    def _runner(self) -> IntegerNetwork | OnnxNetwork:
        return strip_network(self.onnx, SHAPE) or OnnxNetwork(self.onnx)
