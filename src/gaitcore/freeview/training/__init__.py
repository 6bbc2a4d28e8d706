"""Train the network. This is the only part of the one-camera engine that needs PyTorch."""

from importlib.util import find_spec

from gaitcore.base.errors import GaitError

if not (find_spec("torch") and find_spec("onnx")):
    raise GaitError('training the network needs PyTorch and ONNX; run: pip install "gaitcore[train]"')

from gaitcore.freeview.training.recipes import pretrain, train_network

__all__ = ["pretrain", "train_network"]
