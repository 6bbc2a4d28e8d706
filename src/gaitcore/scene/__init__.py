"""From a frame to the people in it: the finders, the background model and the camera's motion."""

from gaitcore.scene.settings import VideoSettings

__all__ = ["VideoSettings"]
