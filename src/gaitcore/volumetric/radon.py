"""The hyperspherical Radon transform (Eq. 3 to 5): a template's mass in slabs around 4D hyperplanes.

The paper gives time no unit; here a phase is PHASE_M long. Its angles name each direction twice, and those at
the poles many times; here each comes once. Normals are rounded to integers, which makes every sum exact.
"""

from functools import cache

import numpy as np

from gaitcore.volumetric.template import PHASES, SHAPE, VOXEL_SIZE_M

PHASE_M = 0.05  # a cycle is as long as a stride's reach, so hyperplanes cut time as finely as space
NORMAL_LENGTH = 24  # rounding turns a normal by 2° at most; a sweep's table grows with this
# A stack of parallel slabs is a row: its normal's four parts, and then these.
START, WIDTH, COUNT = 4, 5, 6
COLUMNS = 7


@cache
def hyperplanes(angle_step: int = 10, slab_m: float = 0.05) -> np.ndarray:
    """A row for each direction, as `kernels.radon` takes it, with slabs that cover the whole template."""
    angles = [(0, 0)] + [
        (theta, psi)
        for theta in range(angle_step, 91, angle_step)
        for psi in range(0, 180 if theta == 90 else 360, angle_step)
    ]
    phi = np.radians(np.arange(angle_step, 180, angle_step))
    theta, psi = np.radians(angles).T
    spatial = np.rint(
        NORMAL_LENGTH * np.c_[np.sin(theta) * np.cos(psi), np.sin(theta) * np.sin(psi), np.cos(theta)]
    )
    spatial = np.unique(spatial + 0, axis=0)  # near the pole, neighbours round alike
    # Dividing Eq. 3 by sin φ leaves one spatial normal for every φ, so they share their work.
    per_metre = np.linalg.norm(spatial, axis=1, keepdims=True) / VOXEL_SIZE_M
    normals = np.c_[spatial.repeat(len(phi), axis=0), np.rint(per_metre * PHASE_M / np.tan(phi)).ravel()]
    widths = np.rint(per_metre * slab_m / np.sin(phi)).ravel()
    last = np.array([*SHAPE, PHASES]) - 1
    halves = (np.abs(normals) @ last / 2) // widths + 1  # ρ = 0 is the template's centre
    stacks = np.c_[normals, np.ceil(normals @ last / 2) - halves * widths, widths, 2 * halves]
    whole = np.r_[stacks, [[0, 0, 0, 1, 0, 1, PHASES]]].astype(np.int32)  # φ = 0: a slab is a phase
    whole.flags.writeable = False
    return whole


def select(stacks: np.ndarray, slabs: np.ndarray, count: int = 1) -> np.ndarray:
    """A stack of `count` slabs that starts at each of `slabs`, which index the transform over `stacks`."""
    counts = stacks[:, COUNT]
    firsts = counts.cumsum() - counts  # the index of each stack's first slab
    rows = firsts.searchsorted(slabs, "right") - 1
    chosen = stacks[rows]
    chosen[:, START] += (slabs - firsts[rows]) * chosen[:, WIDTH]
    chosen[:, COUNT] = count
    return chosen
