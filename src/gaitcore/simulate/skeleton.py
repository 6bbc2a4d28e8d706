"""A person's build, and the bones it is hung on. A body's x points forward, y left and z up."""

from dataclasses import dataclass

import numpy as np

GROUND, PELVIS, CHEST, HEAD = range(4)
# Each of these is the left bone; the right one follows it.
THIGH, SHANK, FOOT, ARM, FOREARM = range(4, 14, 2)
PARENTS = [GROUND, GROUND, PELVIS, CHEST, PELVIS, PELVIS, THIGH, THIGH + 1, SHANK, SHANK + 1]
PARENTS += [CHEST, CHEST, ARM, ARM + 1]
BONES = len(PARENTS)
# Row b marks b and every bone above it.
ANCESTORS = np.linalg.inv(np.eye(BONES) - np.tril(np.eye(BONES)[PARENTS], -1))

# In statures: a man's mean, a woman's, then relative spreads: its own, with weight, and with long legs.
# Girths are radii.
MEASURES = {
    "thigh": (0.236, 0.236, 0.025, 0, 0.03),
    "shank": (0.230, 0.227, 0.025, 0, 0.035),
    "foot": (0.150, 0.142, 0.05, 0, 0),
    "arm": (0.172, 0.167, 0.035, 0, 0.02),
    "forearm": (0.142, 0.137, 0.035, 0, 0.02),
    "neck": (0.074, 0.074, 0.12, -0.04, 0.03),
    "neck_girth": (0.031, 0.028, 0.08, 0.06, 0),
    "head_height": (0.068, 0.070, 0.04, 0, -0.02),
    "head_width": (0.046, 0.047, 0.045, 0.02, -0.02),
    "head_depth": (0.060, 0.060, 0.045, 0.01, -0.02),
    "shoulder_width": (0.100, 0.094, 0.045, 0.035, -0.01),
    "shoulder_drop": (0.044, 0.043, 0.18, 0, 0),
    "chest_width": (0.092, 0.086, 0.04, 0.07, -0.01),
    "chest_depth": (0.067, 0.065, 0.06, 0.09, -0.01),
    "waist_width": (0.083, 0.077, 0.04, 0.11, -0.01),
    "waist_depth": (0.061, 0.057, 0.06, 0.15, -0.01),
    "hip_width": (0.092, 0.099, 0.04, 0.06, -0.01),
    "hip_depth": (0.064, 0.067, 0.06, 0.09, -0.01),
    "thigh_girth": (0.049, 0.052, 0.05, 0.09, -0.01),
    "calf_girth": (0.033, 0.033, 0.06, 0.07, -0.01),
    "arm_girth": (0.029, 0.026, 0.06, 0.10, -0.01),
    "bust": (0.004, 0.016, 0.4, 0.2, 0),
    "back_curve": (0.020, 0.016, 0.35, 0, 0),
    "head_forward": (0.011, 0.010, 0.65, 0, 0),
}
ANKLE_HEIGHT = 0.042
WAIST_HEIGHT = 0.09  # above the hip joints


@dataclass(frozen=True, eq=False)
class Build:
    """A body's proportions."""

    height_m: float
    female: bool
    sizes: dict[str, float]  # MEASURES, and "back" from the waist to the neck, in statures

    @classmethod
    def random(cls, rng: np.random.Generator) -> Build:
        female = bool(rng.random() < 0.4)
        table = np.array(list(MEASURES.values()))
        weight, legs, tall = rng.normal(size=3).clip(-2.2, 2.6) * (0.7, 0.8, 1)
        spread = table[:, 2] * rng.normal(size=len(table)).clip(-2.5, 2.5) + table[:, 3:] @ (weight, legs)
        sizes = dict(zip(MEASURES, (table[:, int(female)] * np.exp(spread)).tolist(), strict=True))
        for name in ("head_height", "head_width", "head_depth"):
            sizes[name] *= 1 - 0.025 * tall  # tall people's heads are not as much larger
        below = ANKLE_HEIGHT + sizes["shank"] + sizes["thigh"] + WAIST_HEIGHT
        sizes["back"] = 1 - below - sizes["neck"] - 1.3 * sizes["head_height"]
        return cls(float((1.62 if female else 1.74) + 0.065 * tall), female, sizes)

    def offsets(self) -> np.ndarray:
        """Each bone's joint in its parent's axes, (bones, 3), in statures."""
        size = self.sizes
        offsets = np.zeros((BONES, 3))
        offsets[CHEST] = 0, 0, WAIST_HEIGHT
        offsets[HEAD] = size["head_forward"], 0, size["back"] + size["neck"]
        for side, left in enumerate((1, -1)):
            offsets[THIGH + side, 1] = left * (size["hip_width"] - size["thigh_girth"])
            offsets[SHANK + side, 2] = -size["thigh"]
            offsets[FOOT + side, 2] = -size["shank"]
            offsets[ARM + side, 1:] = left * size["shoulder_width"], size["back"] - size["shoulder_drop"]
            offsets[FOREARM + side, 2] = -size["arm"]
        return offsets

    def rolls(self) -> np.ndarray:
        """Degrees (bones,) that this build adds to each bone's roll. Gaits are made for a build with none."""
        return np.zeros(BONES)

    def rest_joints(self) -> np.ndarray:
        """Each bone's joint, (bones, 3), in metres from the pelvis while every limb hangs straight down."""
        return ANCESTORS @ self.offsets() * self.height_m


def rotations(angles: np.ndarray) -> np.ndarray:
    """Matrices (..., 3, 3) from degrees (..., 3) of roll, pitch and yaw.

    Positive roll swings a hanging limb to the left, pitch swings it forward, and yaw turns it left.
    """
    radians = np.radians(np.moveaxis(angles, -1, 0), dtype=np.float32, order="C")
    (sr, sp, sy), (cr, cp, cy) = np.sin(radians), np.cos(radians)
    entries = [
        cy * cp + sy * sr * sp, -sy * cr, sy * sr * cp - cy * sp,
        sy * cp - cy * sr * sp, cy * cr, -sy * sp - cy * sr * cp,
        cr * sp, sr, cr * cp,
    ]  # fmt: skip
    return np.stack(entries, axis=-1).reshape(*angles.shape, 3)
