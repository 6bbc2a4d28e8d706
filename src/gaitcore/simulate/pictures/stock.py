"""The backgrounds and sprites that training pictures are composed of."""

from typing import NamedTuple

import numpy as np

from gaitcore.base.progress import tracked
from gaitcore.simulate.makehuman import MakeHuman
from gaitcore.simulate.motion import Walker
from gaitcore.simulate.pictures import sprites
from gaitcore.simulate.pictures.scenery import scenery
from gaitcore.simulate.pictures.textures import texture

FIRST_SEED = 2 * 10**12  # far from the walkers of the demo, the tests and the gait network
POSES = 8  # of each walker, which shares the cost of making a body
ELLIPSOID_SHARE = 0.15


class Stock(NamedTuple):
    backgrounds: list[np.ndarray]
    people: list[np.ndarray]
    distractors: list[np.ndarray]

    @classmethod
    def make(cls, walkers: int, bodies: MakeHuman | None = None, seed: int = 0) -> Stock:
        """Sprites of so many `walkers`, and scenery to match. Without `bodies`, all are of ellipsoids."""
        rng = np.random.default_rng(seed)
        textures = [texture(rng) for _ in range(walkers // 3 + 4)]
        stock = cls([], [], [])
        for number in tracked(range(walkers), "drawing people and scenery", walkers):
            make = bodies.walker if bodies and rng.random() > ELLIPSOID_SHARE else Walker.random
            stock.people.extend(
                sprites.people(rng, make(FIRST_SEED + seed * 10**6 + number), textures, POSES)
            )
            stock.distractors.append(sprites.distractor(rng, textures))
            stock.backgrounds.append(scenery(rng, textures))
        return stock
