"""From the people in each frame to tracks."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gaitcore.tracks.following import Track, read_tracks

__all__ = ["Track", "read_tracks"]


def __getattr__(name: str) -> Any:
    """Load the video front end when it is first used, so that work on masks does not pay for it."""
    if name not in __all__:
        raise AttributeError(name)
    from gaitcore.tracks import following

    return getattr(following, name)
