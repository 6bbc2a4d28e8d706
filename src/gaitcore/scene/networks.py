"""The two networks that ship in the wheel. `python -m gaitcore.builtin.people` remakes them."""

from functools import cache
from pathlib import Path

import numpy as np

from gaitcore.base.inference import OnnxNetwork

FOLDER = Path(__file__).parents[1] / "builtin"


@cache
def built_in_network(name: str) -> OnnxNetwork:
    return OnnxNetwork((FOLDER / f"{name}.onnx").read_bytes())


def load_networks() -> None:
    """Load both now, which takes as long as several frames of a live camera do."""
    for name, channels in ("detector", 3), ("segmenter", 8):
        built_in_network(name).run(pixels=np.zeros((1, 64, 48, channels), np.uint8))
