"""The two networks that ship in the wheel. `python -m gaitcore.builtin.people` remakes them."""

from functools import cache
from pathlib import Path

from gaitcore.base.inference import OnnxNetwork

FOLDER = Path(__file__).parents[1] / "builtin"


@cache
def built_in_network(name: str) -> OnnxNetwork:
    return OnnxNetwork((FOLDER / f"{name}.onnx").read_bytes())
