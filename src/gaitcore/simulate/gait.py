"""Joint angles over the gait cycle: textbook clinical curves, and each person's departure from them."""

from dataclasses import dataclass, replace

import numpy as np

from gaitcore.simulate.skeleton import ARM, BONES, CHEST, FOOT, FOREARM, HEAD, PELVIS, SHANK, THIGH

KEYS = 10  # samples of a cycle, from the left heel's strike
ROLL, PITCH, YAW = range(3)
KEY_PHASES = 2 * np.pi * np.arange(KEYS) / KEYS
COS, SIN, FLAT = np.cos(KEY_PHASES), np.sin(KEY_PHASES), np.zeros(KEYS)

# In degrees, for the left side: the mean curve, then the spread between people of its level, of the
# logarithm of its amplitude, and of its shape.
LIMB_CURVES = {
    "thigh": (np.array([25, 22, 13, 2, -8, -15, -9, 10, 24, 27]), 1.6, 0.07, 1.0),
    "knee": (np.array([4, 16, 17, 10, 7, 12, 37, 60, 52, 18]), 2.4, 0.06, 1.8),
    "ankle": (np.array([1, -3, 5, 9, 11, 7, -12, -11, 0, 2]), 2.0, 0.2, 2.4),
    "thigh_out": (-2.4 - 1.2 * SIN, 0.8, 0.4, 0.5),
    "shank_out": (-1.9 - 1.0 * SIN, 1.1, 0.5, 0.8),
    "leg_turn": (2 + FLAT, 5.0, 0, 1.5),
    "toe_out": (7 - 2 * SIN, 6.0, 0.5, 2.0),
    "arm": (-3.5 - 12.5 * COS, 2.6, 0.35, 1.0),
    "elbow": (19 - 9 * np.cos(KEY_PHASES - 0.3), 4.5, 0.4, 1.6),
    "arm_out": (8.5 + FLAT, 1.7, 0, 1.0),
    "forearm_out": (1 + 2 * COS, 2.8, 0.6, 2.0),
}
TRUNK_CURVES = {
    (PELVIS, ROLL): (2.5 * np.sin(KEY_PHASES + 0.6), 0.6, 0.4, 0.4),
    (PELVIS, PITCH): (-1 + FLAT, 3.0, 0, 0.4),
    (PELVIS, YAW): (-4.5 * COS, 1.0, 0.4, 0.7),
    (CHEST, ROLL): (1.4 * COS - 0.8 * SIN, 1.2, 0.5, 0.45),
    (CHEST, PITCH): (-1 + 0.7 * np.cos(2 * KEY_PHASES), 2.2, 0.5, 0.3),
    (CHEST, YAW): (3.5 * COS, 1.8, 0.45, 0.8),
    (HEAD, ROLL): (0.9 * COS - 0.5 * SIN, 2.8, 0.6, 0.4),
    (HEAD, PITCH): (-4 + FLAT, 7.0, 0, 0.6),
    (HEAD, YAW): (FLAT, 3.0, 0, 0.8),
}
_CURVES = [*LIMB_CURVES.values(), *LIMB_CURVES.values(), *TRUNK_CURVES.values()]
MEANS = np.array([curve for curve, *_ in _CURVES], float)
SPREADS = np.array([spreads for _, *spreads in _CURVES])
LIMBS = len(LIMB_CURVES)
# How far one side departs from the other, in spreads: legs are nearly alike, arms are not.
ASYMMETRY = np.tile([0.25] * 7 + [0.6] * 4, 2)[:, None]
# How far one walk departs from the next, in spreads. The head varies most.
WALK_TO_WALK = np.array([0.2] * (2 * LIMBS + 6) + [0.3, 0.35, 1.0])[:, None]


@dataclass(frozen=True, eq=False)
class Gait:
    """How one person walks."""

    curves: np.ndarray  # (curves, KEYS): left limbs, right limbs (from their own heel strike), trunk
    cycle_s: float
    sway: float  # of the pelvis from side to side, in statures

    @classmethod
    def random(cls, rng: np.random.Generator) -> Gait:
        """A new person's gait, drawn about the textbook curves."""
        draws = rng.normal(size=(len(MEANS), KEYS + 2)).clip(-2.5, 2.5)
        draws[: 2 * LIMBS] = np.tile(draws[:LIMBS], (2, 1)) + ASYMMETRY * rng.normal(
            size=(2 * LIMBS, KEYS + 2)
        )
        return cls(_perturbed(MEANS, draws), 1.04 * rng.lognormal(0, 0.07), 0.011 * rng.lognormal(0, 0.3))

    def varied(self, rng: np.random.Generator, pace: float) -> Gait:
        """This gait on one walk. A `pace` above 1 is shared between longer steps and quicker ones."""
        share = np.sqrt(pace * rng.lognormal(0, 0.025))
        draws = WALK_TO_WALK * rng.normal(size=(len(MEANS), KEYS + 2))
        gait = Gait(_perturbed(self.curves, draws), self.cycle_s / share, self.sway)
        return gait.amplified(thigh=share**0.9, knee=share**0.3, arm=share**1.5, elbow=share**1.5)

    def amplified(self, **factors: float) -> Gait:
        """This gait with the amplitude of each named curve of LIMB_CURVES scaled, on both sides."""
        curves = self.curves.copy()
        for name, factor in factors.items():
            rows = list(LIMB_CURVES).index(name) + np.array([0, LIMBS])
            level = curves[rows].mean(1, keepdims=True)
            curves[rows] = level + (curves[rows] - level) * factor
        return replace(self, curves=curves)

    def stride(self, leg: float) -> float:
        """The ground covered in a cycle, in the unit of the `leg`'s length."""
        return float(4.6 * leg * np.sin(np.radians(np.ptp(self.curves[[0, LIMBS]], axis=1).mean() / 2)))

    def angles(self, phases: np.ndarray) -> np.ndarray:
        """Each bone's roll, pitch and yaw to the heading, (frames, bones, 3), at `phases` in cycles."""
        keys = np.zeros((BONES, 3, KEYS))
        for side, left in enumerate((1, -1)):
            curves = np.roll(self.curves[side * LIMBS : (side + 1) * LIMBS], side * KEYS // 2, axis=1)
            thigh, knee, ankle, thigh_out, shank_out, turn, toe_out, arm, elbow, arm_out, fore_out = curves
            shank = thigh - np.maximum(knee, -2)
            keys[THIGH + side] = left * thigh_out, thigh, left * turn
            keys[SHANK + side] = left * shank_out, shank, left * turn
            keys[FOOT + side, PITCH:] = shank + ankle, left * toe_out
            keys[ARM + side, :YAW] = left * arm_out, arm
            keys[FOREARM + side, :YAW] = left * fore_out, arm + np.maximum(elbow, 2)
        keys[PELVIS : HEAD + 1] = self.curves[2 * LIMBS :].reshape(3, 3, KEYS)
        harmonics = np.fft.rfft(keys.reshape(-1, KEYS)) * np.array([1, 2, 2, 2, 2, 1]) / KEYS
        waves = np.exp(2j * np.pi * np.outer(phases, np.arange(KEYS // 2 + 1)))
        return (waves @ harmonics.T).real.reshape(len(phases), BONES, 3)


def _perturbed(curves: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Shift, scale and reshape each curve by `draws` (curves, 2 + KEYS), counted in its spreads."""
    level = curves.mean(1, keepdims=True)
    noise = draws[:, 2:]
    smooth = (2 * noise + np.roll(noise, 1, 1) + np.roll(noise, -1, 1)) / np.sqrt(6)
    scaled = (curves - level) * np.exp(SPREADS[:, 1:2] * draws[:, 1:2])
    return level + SPREADS[:, :1] * draws[:, :1] + scaled + SPREADS[:, 2:] * smooth
