"""What the pipeline asks of whatever finds people in a frame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

if TYPE_CHECKING:
    import numpy as np

    from gaitcore.scene.background import Background
    from gaitcore.scene.boxes import Box
    from gaitcore.scene.person import Person


class Hints(NamedTuple):
    """What the pipeline knows of a frame. A finder may ignore all of it."""

    number: int  # the frame's; numbers skip where frames were dropped
    expected: "Sequence[Box]" = ()  # where the tracked people should be; each unpacks to its four edges
    settled: "Sequence[Box]" = ()  # those of them who have been followed for a while
    background: "Background | None" = None  # None while the camera moves
    detections: "Sequence[Box] | None" = None  # the user's own boxes, if there are any for this frame


@runtime_checkable
class Finder(Protocol):
    """Finds the people in a frame. Pass one as `VideoSettings(finder=...)`.

    Examples
    --------
    >>> import gaitcore
    >>> class EveryFrameAnew:
    ...     def find(self, frame, hints):
    ...         return gaitcore.find_people(frame)
    >>> settings = gaitcore.VideoSettings(finder=EveryFrameAnew())
    """

    def find(self, frame: "np.ndarray", hints: Hints) -> "Sequence[Person]":
        """Find everyone in a frame.

        Parameters
        ----------
        frame
            (height, width, 3) BGR.
        hints
            What the tracker expects. It may be ignored.

        Returns
        -------
        sequence of Person
            `Person.from_mask` makes one of a mask.
        """
