"""Recognition from a calibrated camera rig (Canton-Ferrer, Casas and Pardàs, 2010)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gaitcore.volumetric.features import RadonFeatures
    from gaitcore.volumetric.recording import carve_rig, read_rig
    from gaitcore.volumetric.rig import RigTracker
    from gaitcore.volumetric.settings import RigSettings
    from gaitcore.volumetric.simulated import simulated_templates
    from gaitcore.volumetric.template import RigTemplate

__all__ = [
    "RadonFeatures",
    "RigSettings",
    "RigTemplate",
    "RigTracker",
    "carve_rig",
    "read_rig",
    "simulated_templates",
]
_MODULES = {
    "RadonFeatures": "features",
    "RigSettings": "settings",
    "RigTemplate": "template",
    "RigTracker": "rig",
    "carve_rig": "recording",
    "read_rig": "recording",
    "simulated_templates": "simulated",
}


def __getattr__(name: str) -> Any:
    """Load a step when it is first used, so that work with one camera pays for none of them."""
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
