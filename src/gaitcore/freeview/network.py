"""Learned features: a small network, run once a segment on its pooled maps. OpenCV runs it from ONNX."""

import threading
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from gaitcore.base.errors import GaitError
from gaitcore.freeview.maps import SHAPE, segment_maps
from gaitcore.freeview.segment import Segment


class Network:
    """Maps in, an embedding out. It needs no view label, and threads may share it."""

    def __init__(self, onnx: bytes) -> None:
        self.onnx = onnx
        self._local = threading.local()  # an OpenCV network holds its activations, so each thread has one

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Network, (self.onnx,)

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
        """The embedding of one segment's maps."""
        try:
            if not hasattr(self._local, "net"):
                self._local.net = cv2.dnn.readNetFromONNX(np.frombuffer(self.onnx, np.uint8))
            self._local.net.setInput(maps[None])
            return self._local.net.forward()[0]
        except cv2.error as error:
            raise GaitError(
                f"OpenCV cannot run the model's network ({error.err}); the file may be damaged"
            ) from None
