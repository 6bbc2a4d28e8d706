"""Clean and align silhouettes, and decide which frames show the whole person.

The paper only asks for size-normalised silhouettes and their barycentres (Eq. 2). Real masks also have
stray blobs and holes, which the kernel removes, and frames that must not be used at all.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from gaitcore import kernels
from gaitcore.base.errors import ArrayError
from gaitcore.kernels.silhouette import Aligned
from gaitcore.tracks.sizes import clear_of_edges, usual_in_size

# Masks per kernel call: enough to amortise the call, and few enough to stay in the cache.
MASKS_AT_ONCE = 8
# Below this height in pixels, a leg is under two pixels wide.
MIN_HEIGHT_PX = 16
# Masks hold a second figure if a blob this tall, beside the first, is in this share of the frames.
SECOND_HEIGHT, SECOND_FRAMES = 0.5, 0.2
# Another person may have come after a gap of so many frames, or a move of so many heights a frame.
LONG_GAP, STEP_HEIGHTS = 25, 0.15


@dataclass(frozen=True, eq=False)
class Silhouettes:
    """One person's frames, one row each. Lengths are pixels of the whole image."""

    bits: np.ndarray  # (n, 64) uint64: 64×64 pixels, with (x, y) at bit x of word y
    frames: np.ndarray  # (n,) rising frame numbers
    boxes: np.ndarray  # (n, 4): left, top, and one past the right and the bottom
    centres: np.ndarray  # (n, 2) barycentres
    areas: np.ndarray  # (n,)
    rival_heights: np.ndarray  # (n,): of the largest blob that was left out
    image_sizes: np.ndarray  # (n, 2): width and height
    # (n, 2): how far the background has moved in the picture since some earlier frame, so that
    # `centres - camera_shifts` is the path in a fixed picture. NaN where the camera's motion is unknown.
    camera_shifts: np.ndarray

    @classmethod
    def join(cls, parts: Sequence[Silhouettes]) -> Silhouettes:
        """Concatenate `parts`, which are in order of time."""
        return cls(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, rows: slice | np.ndarray) -> Silhouettes:
        return Silhouettes(*(getattr(self, f.name)[rows] for f in fields(self)))

    def where(self, wanted: np.ndarray) -> Silhouettes:
        """The rows at which the booleans `wanted` are true."""
        return self if np.count_nonzero(wanted) == len(wanted) else self[wanted]

    @cached_property
    def heights(self) -> np.ndarray:
        return self.boxes[:, 3] - self.boxes[:, 1]

    @cached_property
    def cropped(self) -> bool:
        """Whether the masks were cut out around the person, so that they hold no trajectory."""
        filling = np.count_nonzero(self.heights >= 0.95 * self.image_sizes[:, 1])
        return bool(2 * filling > len(self) or np.count_nonzero(self.image_sizes != self.image_sizes[:1]))

    @property
    def crowded(self) -> bool:
        """Whether someone or something else is in the masks, so that they need tracking."""
        shared = np.count_nonzero(self.rival_heights > SECOND_HEIGHT * self.heights)
        return bool(shared and shared > SECOND_FRAMES * np.count_nonzero(self.areas)) and not self.cropped

    @property
    def in_turn(self) -> bool:
        """Whether the figure vanishes for long or leaps, so that someone else may have taken its place."""
        gaps, leaps = np.diff(self.frames), np.abs(np.diff(self.centres, axis=0)).max(1) / self.heights[1:]
        return bool(((gaps > LONG_GAP) | (leaps > 0.5 + STEP_HEIGHTS * gaps)).any()) and not self.cropped


def align(
    masks: np.ndarray | Iterable[np.ndarray],
    frames: ArrayLike | None = None,
    origins: ArrayLike | None = None,
    image_size: tuple[int, int] | None = None,
    camera_shifts: ArrayLike | None = None,
) -> Silhouettes:
    """Find the person in each mask, and scale them to 64×64 pixels.

    Parameters
    ----------
    masks
        An (n, height, width) array, or 2-D arrays of any sizes, of uint8 or bool.
    frames
        Their rising numbers; 0, 1, 2... if None.
    origins, image_size
        For crops: the (x, y) of each in the whole picture, and that picture's width and height.
    camera_shifts
        (n, 2), as `Silhouettes.camera_shifts`; a fixed camera if None.

    Raises
    ------
    ArrayError
        If the masks have another type, or the frame numbers do not fit them.
    """
    if isinstance(masks, np.ndarray):
        found = kernels.align_silhouettes(masks)
        sizes = np.full((len(masks), 2), image_size or masks.shape[:0:-1])
    else:
        source, batches, shapes = iter(masks), [kernels.align_silhouettes([])], []
        while batch := list(islice(source, MASKS_AT_ONCE)):
            batches.append(kernels.align_silhouettes(batch))
            shapes += [image_size or mask.shape[::-1] for mask in batch]
        found = Aligned(*map(np.concatenate, zip(*batches, strict=True)))
        sizes = np.array(shapes, int).reshape(-1, 2)
    numbers = np.arange(len(sizes)) if frames is None else np.asarray(frames, np.int64)
    if frames is not None and (numbers.shape != found.areas.shape or (numbers[1:] <= numbers[:-1]).any()):
        raise ArrayError(f"{len(sizes)} masks need as many frame numbers, in rising order")
    if origins is not None:
        shift = np.reshape(origins, (-1, 2))
        found = found._replace(boxes=found.boxes + np.tile(shift, 2), centres=found.centres + shift)
    shifts = np.zeros(sizes.shape) if camera_shifts is None else np.asarray(camera_shifts, float)
    return Silhouettes(found.bits, numbers, *found[1:], sizes, shifts.reshape(sizes.shape))


def usable(silhouettes: Silhouettes) -> Silhouettes:
    """Leave out frames that are empty, cut by the image's edge, or unlike their neighbours in size."""
    kept = silhouettes.where(silhouettes.heights >= MIN_HEIGHT_PX)
    if not kept.cropped:
        kept = kept.where(
            clear_of_edges(np.asarray(kept.boxes, float), np.asarray(kept.image_sizes, np.int64))
        )
    return kept.where(usual_in_size(np.asarray(kept.heights, float), np.asarray(kept.areas, float)))
