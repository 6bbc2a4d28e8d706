"""Peers that several topics share."""

import logging
import warnings
from functools import cache

import numpy as np
import torch
from torch import nn

from gaitcore.base.inference import onnx_runtime
from gaitcore.base.threads import thread_count

# Frames in one call: few enough that the activations stay in cache.
BATCH = 8


def _gaitset() -> tuple[nn.Module, torch.Tensor]:
    """GaitSet's per-frame layers (Chao et al., 2019), and a batch of 64×44 silhouettes.

    Set pooling, the pyramid and all reading and aligning are left out, so this is a floor on its cost.
    Neither the weights nor the pixels change the time, so both are random.
    """

    def layer(inputs, outputs, size=3):
        return [nn.Conv2d(inputs, outputs, size, padding="same", bias=False), nn.LeakyReLU(inplace=True)]

    layers = nn.Sequential(
        *layer(1, 32, 5), *layer(32, 32), nn.MaxPool2d(2),
        *layer(32, 64), *layer(64, 64), nn.MaxPool2d(2),
        *layer(64, 128), *layer(128, 128),
    ).to(memory_format=torch.channels_last)  # fmt: skip
    batch = torch.from_numpy(np.random.default_rng(0).random((BATCH, 1, 64, 44)).round()).float()
    return layers.eval(), batch


def gaitset_layers(frames: int):
    """Work that passes so many `frames` through GaitSet's layers in PyTorch."""
    layers, batch = _gaitset()

    @torch.inference_mode()
    def work() -> int:
        return sum(len(layers(batch[: frames - start])) for start in range(0, frames, BATCH))

    return work


def gaitset_onnx(frames: int):
    """The same in ONNX Runtime, a frame at a time."""
    pixels = _gaitset()[1][:1].numpy()
    return lambda: sum(len(_session(thread_count()).run(None, {"x": pixels})[0]) for _ in range(frames))


@cache
def _session(threads: int):
    (layers, batch), runtime = _gaitset(), onnx_runtime()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists optional packages that are absent
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        model = torch.onnx.export(layers, (batch[:1],), input_names=["x"], verbose=False).model_proto
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or it would slow the next work
    return runtime.InferenceSession(model.SerializeToString(), options)
