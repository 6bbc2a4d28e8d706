"""Follow each person over the floor (Section 2.1), with a particle filter on a sparse sample of the hull.

Only the volume at the height of a trunk counts, so shadows, which lie flat, make no track.
"""

import math
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from gaitcore.kernels.carving import Volume
from gaitcore.tracks.particles import ParticleFilter
from gaitcore.volumetric.ghosts import are_real, sight_lines
from gaitcore.volumetric.hull import Carver, Grid

TRUNK_M = (0.7, 2.0)  # above swinging knees and a carried bag
TRUNK_RADIUS_M = 0.3
BODY_RADIUS_M = 0.7  # a foot at full stride
PERSON_M3 = 0.018  # a child's trunk; a track is kept down to half of it
NEAREST_M = 0.35  # two people's centres come no closer
# The particle filter: columns that it is weighed on, particles, and the exponent of their likelihood.
SAMPLE_POINTS, PARTICLES, SHARPNESS = 48, 96, 8.0
SPEED_M_S, ACCELERATION_M_S2, JITTER_M = (
    1.5,
    4.0,
    0.04,
)  # the spread of speeds, of accelerations, and of positions
CELL_M = 0.1  # new people are looked for on a floor map this coarse
ALL_FOREGROUND_M3 = (
    12.0  # more than fifty people's trunks: the light has changed, and the masks are all foreground
)
EXPOSED_TO_START, EXPOSED_TO_LAST = 0.4, 0.1  # the share of a trunk that some camera must see on its own
CONFIRMED_S = 0.5  # ghosts seldom last this long
GHOST_MASS_SHARE = 0.7  # of a track's mean mass; an old track that keeps more is no ghost
LOST_S = 0.6  # a track ends once it has had no volume, or looked like a ghost, for this long
HEAD_M2 = 0.002  # a head's top is the highest layer this large; the hull tapers to a point above it


@dataclass(frozen=True, eq=False)
class Person:
    """One track in one frame."""

    id: int
    position_m: np.ndarray  # (2,): the centroid of the trunk
    volume: Volume  # their part of the hull
    carver: Carver

    @property
    def grid(self) -> Grid:
        return self.carver.grid

    @property
    def height_m(self) -> float:
        """The top of the head above the floor."""
        near = np.hypot(*(self.grid.metres(self.volume.columns) - self.position_m).T) < TRUNK_RADIUS_M
        areas = self.volume.unpacked()[near].sum(axis=0) * self.grid.voxel_size_m**2
        return float((np.flatnonzero(areas >= HEAD_M2).max(initial=-1) + 1) * self.grid.voxel_size_m)


@dataclass(eq=False)
class _Track:
    position: np.ndarray
    mass: float = 0.0
    filter: ParticleFilter | None = None  # None until a candidate is accepted
    id: int = 0
    age_s: float = 0.0
    unconfirmed_s: float = 0.0  # how long it has been missing or looked like a ghost
    usual_mass: float = 0.0

    @property
    def exposure_needed(self) -> float:
        """In a crowd a real person is hidden from every camera at times, but keeps their volume."""
        if not self.id:
            return EXPOSED_TO_START
        return (
            0.0
            if self.age_s > CONFIRMED_S and self.mass > GHOST_MASS_SHARE * self.usual_mass
            else EXPOSED_TO_LAST
        )


def layers(grid: Grid, low_m: float, high_m: float) -> np.ndarray:
    """The words that pick a column's voxels between two heights."""
    heights = (np.arange(-(-grid.shape[2] // 64) * 64) + 0.5) * grid.voxel_size_m
    return np.packbits((heights >= low_m) & (heights < high_m), bitorder="little").view(np.uint64)


class Tracker:
    """Turns each frame's hull into the people in it. Ids count from 1."""

    def __init__(self, carver: Carver) -> None:
        self._carver, self._grid = carver, carver.grid
        self._trunk = layers(self._grid, *TRUNK_M)
        self._tracks: list[_Track] = []
        self._last_id = 0

    @property
    def ids(self) -> list[int]:
        """The live tracks, also those that the last frame did not show."""
        return [track.id for track in self._tracks]

    def step(self, volume: Volume, seconds: float) -> list[Person]:
        """Advance by `seconds` to the frame whose hull is `volume`."""
        places = self._grid.metres(volume.columns)
        all_masses = self._trunk_masses(volume)
        trunks, masses = places[all_masses > 0], all_masses[all_masses > 0]
        self._tracks = [track for track in self._tracks if max(track.unconfirmed_s, seconds) <= LOST_S]
        # Confirmed tracks go first and take their volume with them, so that two never share one person.
        for track in sorted(self._tracks, key=lambda track: (track.unconfirmed_s, -track.age_s)):
            self._follow(track, trunks, masses, seconds)
            if track.mass:
                free = _distances(trunks, track.position) > NEAREST_M
                trunks, masses = trunks[free], masses[free]
        found = [track for track in self._tracks if track.mass] + _candidates(trunks, masses, self._tracks)
        # Ghosts take their share of the hull too, which keeps it out of the people's volumes.
        owners = _owners(places, [track.position for track in found])
        real = self._without_ghosts(found, places, all_masses, owners)
        for track in self._tracks:
            track.age_s += seconds
            track.unconfirmed_s = 0.0 if track in real else track.unconfirmed_s + seconds
        for track in real:
            track.usual_mass += (track.mass - track.usual_mass) * (seconds / track.age_s if track.id else 1)
            if track.filter is None:
                self._last_id = track.id = self._last_id + 1
                track.filter = ParticleFilter(track.position, JITTER_M, SPEED_M_S, PARTICLES, seed=track.id)
                self._tracks.append(track)
        return [
            self._person(track.id, track.position, volume, owners == found.index(track)) for track in real
        ]

    def locate(self, volume: Volume, people: list[Person]) -> list[Person]:
        """Find the last step's `people` in a hull from a moment later, without advancing any track."""
        places, masses = self._grid.metres(volume.columns), self._trunk_masses(volume)
        positions = [_centroid(places, masses, person.position_m)[0] for person in people]
        owners = _owners(places, positions)
        return [self._person(person.id, positions[i], volume, owners == i) for i, person in enumerate(people)]

    def _trunk_masses(self, volume: Volume) -> np.ndarray:
        """The cubic metres that each column has at the height of a trunk."""
        voxel_m3 = np.full(len(self._trunk), self._grid.voxel_size_m**3)
        masses = np.bitwise_count(volume.bits & self._trunk) @ voxel_m3
        return masses * (masses.sum() < ALL_FOREGROUND_M3)

    def _person(self, id_: int, position: np.ndarray, volume: Volume, own: np.ndarray) -> Person:
        return Person(
            id_, position, Volume(volume.shape, volume.columns[own], volume.bits[own]), self._carver
        )

    def _follow(self, track: _Track, places: np.ndarray, masses: np.ndarray, seconds: float) -> None:
        particles = track.filter
        assert particles is not None
        particles.predict(JITTER_M, ACCELERATION_M_S2 * seconds, seconds)
        near = _distances(places, np.array(particles.position)) < BODY_RADIUS_M
        places, masses = places[near], masses[near]
        track.mass = 0.0
        if masses.sum() < PERSON_M3 / 2:
            return
        total = np.square(masses).cumsum()  # favours tall columns, which ghosts lack
        sample = places[total.searchsorted((np.arange(SAMPLE_POINTS) + 0.5) * total[-1] / SAMPLE_POINTS)]
        particles.weigh_points(sample, TRUNK_RADIUS_M, SHARPNESS)
        particles.update()
        position, mass = _centroid(places, masses, np.array(particles.position))
        if mass >= PERSON_M3 / 2:
            track.position, track.mass = position, mass

    def _without_ghosts(
        self, found: list[_Track], places: np.ndarray, masses: np.ndarray, owners: np.ndarray
    ) -> list[_Track]:
        if len(found) < 2:
            return found
        cameras, owned = self._carver.cameras, (owners >= 0) & (masses > 0)
        chests = np.c_[[track.position for track in found], np.ones(len(found))]
        real = are_real(
            sight_lines(cameras, places[owned], masses[owned], owners[owned], len(found)),
            np.array([camera.sees(chests) for camera in cameras]),
            np.array([track.mass * (1 + min(track.age_s, 1) / 2) for track in found]),
            np.array([track.exposure_needed for track in found]),
        )
        return list(compress(found, real))


def _distances(places: np.ndarray, position: np.ndarray) -> np.ndarray:
    return np.abs(places.view(complex)[:, 0] - complex(*position))


def _owners(places: np.ndarray, positions: list[np.ndarray]) -> np.ndarray:
    """The index of the position that is nearest to each place, or -1 if none is within a body's reach."""
    distances = [np.full(len(places), BODY_RADIUS_M), *(_distances(places, at) for at in positions)]
    return np.argmin(distances, axis=0) - 1


def _centroid(places: np.ndarray, masses: np.ndarray, position: np.ndarray) -> tuple[np.ndarray, float]:
    """The centre and the volume of the trunk near `position`."""
    for _ in range(3):
        weights = masses * (_distances(places, position) < TRUNK_RADIUS_M)
        mass = float(weights.sum())
        position = weights @ places / mass if mass else position
    return position, mass


def _candidates(places: np.ndarray, masses: np.ndarray, tracks: list[_Track]) -> list[_Track]:
    """Trunks in the volume that no track has taken, heaviest first."""
    found: list[_Track] = []
    while masses.sum() >= PERSON_M3:
        corner = places.min(axis=0)
        cells = ((places - corner) / CELL_M).astype(int)
        shape = cells.max(axis=0) + 1
        grid = np.bincount(cells @ [shape[1], 1], masses, shape.prod()).reshape(shape)
        floor = cv2.boxFilter(grid, -1, (5, 5), normalize=False, borderType=cv2.BORDER_CONSTANT)
        peak = corner + CELL_M * np.add(np.unravel_index(floor.argmax(), floor.shape), 0.5)
        position, mass = _centroid(places, masses, peak)
        if mass < PERSON_M3:
            break
        if all(
            math.dist(position, other.position) > 1.5 * NEAREST_M for other in tracks + found if other.mass
        ):
            found.append(_Track(position, mass))
        free = _distances(places, position) > NEAREST_M
        places, masses = places[free], masses[free]
    return found
