"""Each C++ kernel, on plain NumPy arrays. The larger ones are modules, loaded when first used."""

import importlib
from types import ModuleType

from gaitcore.base.threads import thread_count
from gaitcore.kernels.bits import (
    gait_phases,
    mirror,
    nac,
    outline,
    pack,
    pool,
    pooled_maps,
    unpack,
    whole_frames,
)
from gaitcore.kernels.runtime import instruction_set, instruction_sets, set_instruction_set
from gaitcore.kernels.silhouette import align_silhouettes

__all__ = [
    "align_silhouettes", "gait_phases", "instruction_set", "instruction_sets", "mirror", "nac", "outline",
    "pack", "pool", "pooled_maps", "set_instruction_set", "thread_count", "unpack", "whole_frames",
]  # fmt: skip
_MODULES = (
    "carving", "contrast", "draw", "foreground", "jgm", "l1_search", "mesh", "mixture", "network", "planes",
    "png", "rank_loss", "resampling",
)  # fmt: skip


def __getattr__(name: str) -> ModuleType:
    if name not in _MODULES:
        raise AttributeError(f"module 'gaitcore.kernels' has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
