"""One tracked person: a particle filter for their place, and what they look like.

Lengths in the constants are shares of the person's height, so they hold at any distance and frame rate.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from gaitcore.scene.boxes import Box
from gaitcore.scene.cutout import Cutout
from gaitcore.scene.person import Person
from gaitcore.tracks.appearance import Appearance
from gaitcore.tracks.particles import ParticleFilter

PARTICLES = 64
# A brisk walk covers this many heights a second.
SPEED = 0.8
# How far place and velocity stray in one second.
JITTER, SWERVE = 0.06, 0.35
# The log-likelihood of a perfect match with the person's appearance.
SHARPNESS = 20
# The error of a detection's middle.
DETECTION_ERROR = 0.04
# How quickly each follows what is seen. A slow appearance survives a merge that went unnoticed for a moment.
APPEARANCE_S, HEIGHT_S, WIDTH_S = 1.0, 0.15, 0.6
# In grey levels: how far off colours may be, besides twice what they usually are.
COLOUR_TOLERANCE = 12.0
# Of someone who has yet to move, only this much of the past is kept.
BACKLOG_S = 3
# A size that has held for this long outlasts as long a merge with someone not yet tracked.
TRUST_S = 1.5


class Sighting(NamedTuple):
    frame: int
    box: Box
    cutout: Cutout | None  # the person's pixels, if they are whole and surely theirs alone
    camera_shift: tuple[float, float]  # since the first frame


class Foreground(NamedTuple):
    """What the observation model looks at."""

    frame: np.ndarray
    mask: np.ndarray
    taken: np.ndarray  # nonzero where someone nearer has been found


class Encounter(NamedTuple):
    """A time in which others were so close that tracks may have swapped."""

    rivals: list[Target]
    frame: int  # when it began
    box: Box
    velocity: tuple[float, ...]
    strayed: bool = False  # whether a rival has come out of it off course


class Target:
    def __init__(self, person: Person, frame: np.ndarray, fps: float, seed: int) -> None:
        self.id: int | None = None  # given once they have moved like a person
        self.sightings: deque[Sighting] = deque(maxlen=round(BACKLOG_S * fps))
        self.start = self.box = Box(*person.box)
        self.first = person
        self.is_blob = person.is_blob  # how they were last found
        self.width, self.height = self.box.width, self.box.height
        self.age = self.hits = 1  # frames since the first, and those in which they were found
        self.score = person.score  # a running mean
        self.unseen = self.unmatched = 0  # frames since they were visible, and since they were found
        self.unlike = 0  # frames for which what was found has not had their colours
        self.encounter: Encounter | None = None
        self._fps, self._seed, self._lessons = fps, seed, 0
        self._trust, self._usual_distance = 0.0, COLOUR_TOLERANCE
        self._appearance = Appearance()
        self._start_filter(self.box)
        self.learn(frame, person)

    @property
    def velocity(self) -> tuple[float, ...]:
        """In pixels a frame."""
        return self._filter.velocity

    def predict(self, steps: int) -> None:
        scale = self.height * math.sqrt(steps / self._fps)
        self._filter.predict(JITTER * scale, SWERVE * scale / self._fps, steps)
        self.age += steps
        self._place()

    def colour_distance(self, frame: np.ndarray, person: Person) -> float:
        """How unlike this target `person` looks, in grey levels."""
        left, top, right, bottom = person.box
        return self._appearance.colour_distance(
            frame, person.cutout, (left + right) / 2, (top + bottom) / 2, bottom - top
        )

    @property
    def colour_tolerance(self) -> float:
        """The colour distance beyond which a person is not this one."""
        return COLOUR_TOLERANCE + 2 * self._usual_distance

    def note_colour_distance(self, distance: float) -> None:
        """Count a clear view for or against its being this person."""
        self.unlike = self.unlike + 1 if distance > self.colour_tolerance else 0
        if not self.unlike:
            self._usual_distance += self._rate(APPEARANCE_S) * (distance - self._usual_distance)

    def correct(self, detection: Box | None, foreground: Foreground | None = None) -> float:
        """Weigh the particles by a `detection` of nobody else, and by the `foreground`'s appearance.

        Returns the best match with that foreground, which is at most 1.
        """
        if detection:
            if math.dist(detection.centre, self.box.centre) > 4 * DETECTION_ERROR * self.height:
                self._start_filter(detection)  # no particle is near enough to take the weight
            self._filter.weigh_near(detection.centre, DETECTION_ERROR * self.height)
        best = 0.0
        if foreground:
            scores = self._appearance.match(*foreground, self._filter.particles, self.height)
            if (best := scores.max()) > 0:
                self._filter.weigh(SHARPNESS * scores)
        self._filter.update()
        self._place()
        return best

    def learn(self, frame: np.ndarray, person: Person) -> None:
        """Take size and appearance from a clear view of the person."""
        self._lessons += 1
        box, first = Box(*person.box), 1 / self._lessons
        self.height += max(self._rate(HEIGHT_S), first) * (box.height - self.height)
        self.width += max(self._rate(WIDTH_S), first) * (box.width - self.width)
        self._appearance.learn(
            frame, person.cutout, *box.centre, self.height, max(self._rate(APPEARANCE_S), first)
        )
        self._place()

    def settle(self, box: Box, fits: bool) -> bool:
        """Count a lone detection for or against the size so far, and take its size if the doubt wins.

        A track often starts on a leg. Returns whether the detection fits now.
        """
        if fits:
            self._trust = min(self._trust + 1, TRUST_S * self._fps)
        elif box.height > self.height or not self.id:
            self._trust -= 1
        if self._trust < 0:
            self._trust = self._lessons = 0
            return True
        return fits

    @property
    def settled(self) -> bool:
        return self._trust > TRUST_S * self._fps / 8

    def grow(self, height: float, seconds: float) -> None:
        """Tend to `height` within about so many seconds."""
        factor = 1 + self._rate(seconds) * (height / self.height - 1)
        self.width, self.height = factor * self.width, factor * self.height

    def _rate(self, seconds: float) -> float:
        return 1 - math.exp(-1 / (seconds * self._fps))

    def _start_filter(self, box: Box) -> None:
        spread, speed = DETECTION_ERROR * box.height, SPEED * box.height / self._fps
        self._filter = ParticleFilter(box.centre, spread, speed, PARTICLES, self._seed)

    def _place(self) -> None:
        x, y = self._filter.position
        self.box = Box.around(x, y, self.width, self.height)
