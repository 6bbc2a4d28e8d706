"""How far a walk can be trusted to describe one person.

Each test gives a score from 0 to 1, and the quality is the lowest of them. A fault that could give a wrong
name scores by the chance that it is absent. One that only weakens the evidence, such as a short walk,
never makes a walk poor by itself.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gaitcore.freeview.cues import FIGURES, energy_cues, figure_chances
from gaitcore.freeview.period import TYPICAL_S
from gaitcore.freeview.rhythm import UNUSUAL_PACE
from gaitcore.freeview.segment import Segment
from gaitcore.walks.figure import judge_figure
from gaitcore.walks.selection import Selection, select_frames

if TYPE_CHECKING:
    from gaitcore.volumetric import RigTemplate

# Walks below this quality are poor: they are not enrolled, and not named.
POOR_BELOW = 0.5
# A test that scores less than this leaves a note.
NOTED_BELOW = 0.75
# The score of a fault that leaves a note and a usable walk.
DOUBTFUL = 0.7
# The score of a walk with so many cycles. Two are enough to pin a gait down.
CYCLES, CYCLE_SCORES = (0.4, 1, 2), (0.55, NOTED_BELOW, 1)
# In a walk that lasts this long, a period with less support than this means that nobody walks.
RHYTHMIC_S, LEAST_SUPPORT = 2.0, 0.6
# Two cycles of a usual length are themselves evidence for the period, worth this much support.
USUAL_SUPPORT = 0.4
# A figure walks at or away from the camera if its height changes by this factor, and this steadily.
GROWTH, STEADY_CORRELATION = 1.15, 0.7
# A walker's legs move half as much as their upper body or more, and a waving person's a sixth or less.
LEAST_LEG_MOTION, UPPER_BODY, LEGS = 0.3, slice(0, 36), slice(44, 64)
# A rig's walk is doubtful if its longest step lasts this many times its shortest.
UNEVEN_STEPS = 2.5

FIGURE_NOTES = {
    "lower hidden": "the legs are hidden or cut off; film the person from head to foot",
    "upper hidden": "the head or the upper body is missing; film the person from head to foot",
    "side hidden": "one side of the person is hidden; film them with nothing in the way",
    "not upright": "the figure is upside down or leans over; turn the picture so that people stand",
    "reflected": "a reflection or a long shadow is joined to the figure; give masks of the person alone",
    "distorted": "the figure is too narrow or too wide for a person; give the picture its true proportions",
    "merged": "the figure looks like two people side by side; film one person apart from others",
    "shapeless": "the figure does not look like a person; check the masks",
}
NO_STEPS = "the person takes no regular steps; record them walking"


class Assessment(NamedTuple):
    """A walk's quality from 0 to 1, and what lowered it, worst first."""

    quality: float
    notes: tuple[str, ...]


def assess(selection: Selection) -> Assessment:
    """The quality of what one camera saw."""
    count, period, swapped = len(selection.frames), selection.rhythm.period, selection.changes.swapped
    swap = int(swapped.argmax())
    support = selection.rhythm.support
    usual = (
        count >= CYCLES[-1] * period
        and 1 / UNUSUAL_PACE < period / (TYPICAL_S * selection.fps) < UNUSUAL_PACE
    )
    stepping = _sharpened(1 - float(selection.changes.idle.sum()) / count)
    if count > RHYTHMIC_S * selection.fps:
        # Steps are faint from the front, but a figure that comes nearer is no scenery.
        extra = USUAL_SUPPORT * (usual and support < 1 and _changes_depth(selection))
        stepping = min(stepping, _sharpened((support + extra) / (2 * LEAST_SUPPORT)))
    if not selection.rhythm.stepping:
        stepping = min(stepping, _sharpened(_leg_motion(selection) / (2 * LEAST_LEG_MOTION)))
    tests = [
        _figure_test(judge_figure(selection.bits, selection.figures)),
        (stepping, NO_STEPS),
        (
            _length_score(count / period),
            f"{count} frames are shorter than a gait cycle of about {period:.0f}",
        ),
    ]
    # Without a whole figure that steps, the other tests would only name wrong causes.
    if min(tests[0][0], tests[1][0]) < POOR_BELOW:
        return _lowest(tests[:1] if tests[0][0] < POOR_BELOW else tests[1:2])
    note = f"someone else seems to take the person's place at frame {selection.frames[swap]}"
    tests.append((_sharpened(1 - float(swapped[swap])), note))
    if selection.swap_at is not None:
        first, last = selection.frames[[0, -1]]
        note = f"someone else may take the person's place at frame {selection.swap_at}"
        tests.append((DOUBTFUL, f"{note}, so only frames {first}-{last} are used"))
    if support + USUAL_SUPPORT * usual < 1 and count >= period:
        tests.append(
            (DOUBTFUL, f"the frames do not confirm the period of {period:.0f}; record a longer walk")
        )
    if selection.slowdown > 1:
        note = f"it was taken as slow motion, about {selection.slowdown:.0f} times slower than a usual walk"
        tests.append((DOUBTFUL, note))
    return _lowest(tests)


def assess_segments(segments: Sequence[Segment]) -> Assessment:
    """The quality of a lone GEI, or of a walk that was stored without one."""
    if segments[0].bits is None:
        note = "a lone GEI says less than its frames would, and has no period"
        return _lowest([_figure_test(figure_chances(energy_cues(segments[0]))[:, 0]), (DOUBTFUL, note)])
    bits = np.concatenate([segment.seen_from(0, "given").shapes for segment in segments])
    frames = np.concatenate([segment.frame_numbers for segment in segments])
    return assess(select_frames(bits, frames, segments[0].fps))


def assess_template(template: "RigTemplate") -> Assessment:
    """The quality of what a rig saw. Its template is made only from whole bodies that move and step."""
    steps = np.diff(template.steps)
    steps = steps[steps < template.period]  # the others span a pause
    tests = [(_length_score(max(len(steps) / 2, 1)), ""), *((DOUBTFUL, note) for note in template.notes)]
    if len(steps) and steps.max() > UNEVEN_STEPS * steps.min():
        tests.append((DOUBTFUL, "the steps are very uneven; record a steady walk"))
    return _lowest(tests)


def _figure_test(chances: np.ndarray) -> tuple[float, str]:
    return _sharpened(float(chances[0])), FIGURE_NOTES[FIGURES[1 + int(chances[1:].argmax())]]


def _leg_motion(selection: Selection) -> float:
    """How much the rows of the legs change in width over a quarter of a cycle, over those of the upper body.

    Widths ignore the sideways shift that a raised arm gives to the whole aligned figure.
    """
    widths = np.bitwise_count(selection.bits).astype(np.int8)
    lag = max(min(round(TYPICAL_S * selection.fps / 4), len(widths) // 2), 1)
    changes = np.abs(widths[lag:] - widths[:-lag]).sum(0)
    return float(changes[LEGS].mean() / max(changes[UPPER_BODY].mean(), 1))


def _changes_depth(selection: Selection) -> bool:
    heights = selection.heights
    if heights is None or heights.max() < GROWTH * heights.min():
        return False
    return bool(abs(np.corrcoef(selection.frames, heights)[0, 1]) > STEADY_CORRELATION)


def _length_score(cycles: float) -> float:
    return 1.0 if cycles >= CYCLES[-1] else float(np.interp(cycles, CYCLES, CYCLE_SCORES))


def _sharpened(chance: float) -> float:
    """The chance with its odds cubed, so that slight doubt leaves no note."""
    chance = min(max(chance, 0), 1)
    return chance**3 / (chance**3 + (1 - chance) ** 3)


def _lowest(tests: list[tuple[float, str]]) -> Assessment:
    tests.sort()
    return Assessment(tests[0][0], tuple(note for score, note in tests if score < NOTED_BELOW))
