import platform
from importlib.util import find_spec
from typing import Any

import click
import cv2
import numpy as np

import gaitcore
from gaitcore import kernels
from gaitcore.cli.options import existing_gallery
from gaitcore.cli.output import emit, json_option
from gaitcore.gallery import database
from gaitcore.models.files import FORMAT
from gaitcore.models.model import Model, load_model

EXTRAS = {"plot": "matplotlib", "train": "torch", "detect": "transformers", "serve": "fastapi"}


@click.command("info")
@click.argument("file", required=False)
@json_option
def command(file: str | None, as_json: bool) -> None:
    """Describe this installation, or a gallery or model FILE."""
    if file is None:
        record = _installation()
    elif _is_gallery(file):
        gallery = existing_gallery(file)
        record = {"kind": "gallery", "people": len(gallery), **_model(gallery.model)}
    else:
        record = {"kind": "model", **_model(load_model(file))}
    shown = {
        key: " ".join(value) or "none" if isinstance(value, list) else value for key, value in record.items()
    }
    emit(record, [f"{key.replace('_', ' ')}: {value}" for key, value in shown.items()], as_json)


def _is_gallery(path: str) -> bool:
    with open(path, "rb") as file:  # noqa: PTH123
        return file.read(6) == b"SQLite"


def _model(model: Model | None) -> dict[str, Any]:
    if model is None:
        return {}
    return {
        "engine": model.engine,
        "features": model.features,
        "extractors": model.extractors,
        "dims": model.dims,
        "trained_on": model.people,
    }


def _installation() -> dict[str, Any]:
    return {
        "version": gaitcore.__version__,
        "python": platform.python_version(),
        "numpy": np.__version__,
        "opencv": cv2.__version__,
        "instruction_set": kernels.instruction_set(),
        "instruction_sets": kernels.instruction_sets(),
        "threads": kernels.thread_count(),
        "extras": [extra for extra, module in EXTRAS.items() if find_spec(module)],
        "gallery_format": database.FORMAT,
        "model_format": FORMAT,
    }
