"""Run a network with ONNX Runtime."""

import os
import threading
from functools import cached_property
from typing import Any

import numpy as np

from gaitcore.base.errors import GaitError


def onnx_runtime() -> Any:
    """The library, with its telemetry off."""
    # Official builds report to their maker unless this is set before they load.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


class OnnxNetwork:
    """The network in the bytes of an ONNX file. Threads may share it, and a run releases Python's lock.

    Each run uses one thread. These networks take about a millisecond, so callers gain more by running several
    at once, and a session with no thread pool survives a fork.
    """

    def __init__(self, onnx: bytes) -> None:
        self.onnx = onnx

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return type(self), (self.onnx,)

    def run(self, **inputs: np.ndarray) -> list[np.ndarray]:
        """The network's outputs for its named `inputs`."""
        try:
            return self._session.run(None, inputs)
        except Exception as error:  # the library has no base class for its errors
            raise GaitError(f"cannot run the network ({error!s:.200}); its file may be damaged") from None

    @cached_property
    def _session(self) -> Any:
        try:
            onnxruntime = onnx_runtime()
        except ModuleNotFoundError:  # it is published for a new Python months after the other libraries
            return OpenCvSession(self.onnx)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        return onnxruntime.InferenceSession(self.onnx, options, ["CPUExecutionProvider"])


class OpenCvSession:
    """Stands in for ONNX Runtime's session with OpenCV's engine, which is slower."""

    def __init__(self, onnx: bytes) -> None:
        self._onnx, self._thread = np.frombuffer(onnx, np.uint8), threading.local()

    def run(self, _outputs: None, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        import cv2

        if not hasattr(self._thread, "net"):  # a net holds its inputs, so threads cannot share one
            self._thread.net = cv2.dnn.readNetFromONNX(self._onnx)
        net = self._thread.net
        for name, array in inputs.items():
            net.setInput(np.ascontiguousarray(array), name)
        return [output.copy() for output in net.forward(net.getUnconnectedOutLayersNames())]
