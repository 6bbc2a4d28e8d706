"""Simulated people who ship with gaitcore, so that training does not depend on the simulator."""

from collections.abc import Sequence
from functools import lru_cache
from io import BytesIO
from typing import Any

import numpy as np

from gaitcore.base.progress import tracked
from gaitcore.freeview import Segment
from gaitcore.io.arrays import load_npz
from gaitcore.models.files import BUILT_IN

FILE = BUILT_IN / "population.gait"
# No network is trained on the simulated walkers from this seed on.
FRESH_WALKERS = 10**7


@lru_cache(1)
def shipped_people() -> tuple[list[Segment], np.ndarray]:
    """The shipped segments, at all views, and whose each is, numbered from 0."""
    arrays = load_npz(FILE)
    frames = np.bitwise_xor.accumulate(np.ascontiguousarray(arrays["changes"].T).view("<u8").reshape(-1, 64))
    clips = np.split(frames, np.cumsum(arrays["lengths"])[:-1])
    facts = zip(*(arrays[name].tolist() for name in ("view", "period", "fps")), clips, strict=True)
    segments = [Segment(view, 0, len(bits), period, bits, fps=fps) for view, period, fps, bits in facts]
    return segments, arrays["people"]


def population_file(segments: Sequence[Segment], people: np.ndarray) -> bytes:
    """The contents of FILE. Each frame is stored as its change from the last, which deflates well."""
    frames = np.concatenate([segment.shapes for segment in segments]).astype("<u8")
    frames[1:] ^= frames[:-1].copy()
    facts: dict[str, Any] = {
        name: [getattr(segment, name) for segment in segments] for name in ("view", "period", "fps")
    }
    facts |= {"lengths": [len(segment.shapes) for segment in segments], "people": people.tolist()}
    np.savez_compressed(file := BytesIO(), changes=np.ascontiguousarray(frames.view(np.uint8).T), **facts)
    return file.getvalue()


@lru_cache(1)
def simulated_people(people: int, walks: int) -> tuple[list[Segment], np.ndarray]:
    """Segments of newly simulated walkers at all views, and whose each is."""
    from gaitcore.freeview.corpus import simulated_segment
    from gaitcore.simulate import Walker

    walkers = tracked(map(Walker.random, range(FRESH_WALKERS, FRESH_WALKERS + people)), "simulating", people)
    segments = [simulated_segment(walker, walk) for walker in walkers for walk in range(walks)]
    return segments, np.arange(people).repeat(walks)
