"""From the people in each frame to tracks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gaitcore.tracks.recordings import read_tracks
    from gaitcore.tracks.track import Track

__all__ = ["Track", "read_tracks"]
_MODULES = {"Track": "track", "read_tracks": "recordings"}


def __getattr__(name: str) -> Any:
    """Load the video front end when it is first used, so that work on masks does not pay for it."""
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
