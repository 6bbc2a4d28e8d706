"""A stretch of a walk that is seen from one view: what features are taken from, and what a gallery keeps."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from gaitcore import kernels
from gaitcore.freeview.weights import phase_shares
from gaitcore.io.files import DEFAULT_FPS

# So many segments make one call of a kernel, in which other threads have Python's lock.
AT_ONCE = 64
# A lone GEI is cut at this many grey levels to stand in for frames.
GREY_LEVELS = 16
# The views whose frames are stored mirrored. The margins keep a walk straight at or from the camera from
# being flipped or not by the noise in its view.
MIRRORED_FROM, MIRRORED_TO = 189.0, 351.0


@dataclass(frozen=True, eq=False)
class Segment:
    """The frames of a walk's cycles at one view and pace, or a lone gait energy image (GEI)."""

    view: float  # degrees, 0-360
    start: int  # frame numbers in the source
    stop: int
    period: float  # frames per cycle
    bits: np.ndarray | None  # (frames, 64) aligned silhouettes, mirrored if they walk to the right
    energy: np.ndarray | None = None  # (64, 64) in 0..1, mirrored likewise; only for a lone GEI
    frames: np.ndarray | None = None  # the number of each row of `bits`, if there are gaps
    view_source: str = "given"  # or "trajectory", or "appearance"
    fps: float = DEFAULT_FPS  # frames in a second of the walker's time; more than the file's in slow motion

    @property
    def folded_view(self) -> float:
        """The view that the stored frames show, 0-180: bodies are symmetric, so 360 − v mirrors v."""
        return min(self.view, 360 - self.view)

    @property
    def frame_numbers(self) -> np.ndarray:
        """The number in the source of each row of `bits`."""
        return np.arange(self.start, self.stop) if self.frames is None else self.frames

    @property
    def gei(self) -> np.ndarray:
        """The GEI (Eq. 4), (64, 64) in 0..1.

        It is a mean over whole cycles that wastes no frame: frames at one phase share that phase's weight.
        """
        if self.bits is None:
            return np.asarray(self.energy, np.float32)
        time = np.arange(len(self.bits)) if self.frames is None else np.asarray(self.frames, np.int64)
        return kernels.pool(self.bits, phase_shares(time, self.period))[0]

    @property
    def shapes(self) -> np.ndarray:
        """Packed silhouettes whose mean is about the GEI: the frames, or a lone GEI's level sets."""
        if self.bits is not None:
            return self.bits
        return kernels.pack(self.gei > ((np.arange(GREY_LEVELS) + 0.5) / GREY_LEVELS)[:, None, None])

    @property
    def cycles(self) -> float:
        """How many gait cycles it holds; a lone GEI counts as one."""
        return 1.0 if self.bits is None else len(self.bits) / self.period

    def as_gei(self) -> Segment:
        """What is left of this segment when only its GEI is kept."""
        return replace(self, bits=None, energy=self.gei, frames=None)

    def mirrored(self) -> Segment:
        """The same labels on frames that are flipped left to right."""
        if self.bits is None:
            return replace(self, energy=np.roll(self.gei[:, ::-1], 1, 1))
        return replace(self, bits=kernels.mirror(self.bits))

    def seen_from(self, view: float, source: str) -> Segment:
        """This segment with another view, mirrored if that changes its side."""
        view = float(view) % 360
        same_side = (MIRRORED_FROM < view < MIRRORED_TO) == (MIRRORED_FROM < self.view < MIRRORED_TO)
        return replace(self if same_side else self.mirrored(), view=view, view_source=source)

    def arrays(self) -> dict[str, np.ndarray]:
        """The stored form."""
        return {name: np.asarray(value) for name, value in vars(self).items() if value is not None}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Segment:
        """The segment whose `arrays()` these are."""
        values: dict = {"bits": None} | {
            name: array if array.ndim else array.item() for name, array in arrays.items()
        }
        return cls(**values)
