"""Name people from the way they walk, on a CPU."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gaitcore import kernels as kernels
    from gaitcore import simulate as simulate
    from gaitcore.base.errors import GaitError as GaitError
    from gaitcore.base.progress import on_progress as on_progress
    from gaitcore.base.threads import set_threads as set_threads
    from gaitcore.dataset import read_dataset as read_dataset
    from gaitcore.gallery import Candidate as Candidate
    from gaitcore.gallery import Gallery as Gallery
    from gaitcore.gallery import Match as Match
    from gaitcore.gallery import Matching as Matching
    from gaitcore.io.calibration import Calibration as Calibration
    from gaitcore.io.calibration import load_calibration as load_calibration
    from gaitcore.models.adapt import adapt as adapt
    from gaitcore.models.model import Model as Model
    from gaitcore.models.model import built_in_model as built_in_model
    from gaitcore.models.model import load_model as load_model
    from gaitcore.models.training import train as train
    from gaitcore.pipeline.annotation import annotate as annotate
    from gaitcore.pipeline.events import Event as Event
    from gaitcore.pipeline.extraction import extract as extract
    from gaitcore.pipeline.reading import read_walks as read_walks
    from gaitcore.pipeline.stream import Stream as Stream
    from gaitcore.scene import VideoSettings as VideoSettings
    from gaitcore.scene.finder import Finder as Finder
    from gaitcore.scene.person import Person as Person
    from gaitcore.scene.stills import find_people as find_people
    from gaitcore.volumetric.settings import RigSettings as RigSettings
    from gaitcore.walks.walk import CameraWalk as CameraWalk
    from gaitcore.walks.walk import RigWalk as RigWalk
    from gaitcore.walks.walk import Walk as Walk

__version__ = "0.2.0"

# Each name is loaded when first used, so that a command pays only for what it runs.
_NAMES = {
    "dataset": ["read_dataset"],
    "base.errors": ["GaitError"],
    "gallery": ["Candidate", "Gallery", "Match", "Matching"],
    "io.calibration": ["Calibration", "load_calibration"],
    "models.model": ["Model", "built_in_model", "load_model"],
    "base.progress": ["on_progress"],
    "pipeline.reading": ["read_walks"],
    "scene": ["VideoSettings"],
    "scene.finder": ["Finder"],
    "scene.person": ["Person"],
    "scene.stills": ["find_people"],
    "pipeline.annotation": ["annotate"],
    "pipeline.events": ["Event"],
    "pipeline.extraction": ["extract"],
    "pipeline.stream": ["Stream"],
    "base.threads": ["set_threads"],
    "models.adapt": ["adapt"],
    "models.training": ["train"],
    "volumetric.settings": ["RigSettings"],
    "walks.walk": ["CameraWalk", "RigWalk", "Walk"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
_PACKAGES = ("kernels", "simulate")
__all__ = [*_MODULES, *_PACKAGES]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return importlib.import_module(f"gaitcore.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'gaitcore' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"gaitcore.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
