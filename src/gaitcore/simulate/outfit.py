"""What a walker wears and carries."""

from dataclasses import dataclass, replace

import numpy as np

from gaitcore.base.errors import ArrayError

BAGS = ("shoulder", "backpack", "hand")
PROPS = ("box", "umbrella")


@dataclass(frozen=True)
class Outfit:
    """Departures from a walker's usual clothes. The walk's seed picks the particular coat or bag.

    Parameters
    ----------
    coat
        Whether a jacket or a long coat is worn.
    bag
        What is carried: "shoulder", "backpack" or "hand" for a bag, or "box" or "umbrella".
    other_clothes
        Whether all the clothes are new.

    Raises
    ------
    ArrayError
        If there is no such `bag`.
    """

    coat: bool = False
    bag: str | None = None
    other_clothes: bool = False

    def __post_init__(self) -> None:
        if self.bag not in (None, *BAGS, *PROPS):
            raise ArrayError(f"there is no {self.bag!r} bag; choose from {', '.join(BAGS + PROPS)}")


@dataclass(frozen=True)
class Hair:
    """Lengths are in statures, and 0 for what is absent."""

    thickness: float
    crown: float
    fringe: float
    length: float
    tail: float
    tail_height: float

    @classmethod
    def random(cls, rng: np.random.Generator, female: bool) -> Hair:
        style = rng.random() if female else 4 * rng.random() ** 0.3
        return cls(
            thickness=rng.uniform(0.001, 0.008),
            crown=rng.uniform(-0.012, 0.006),
            fringe=rng.uniform(0, 0.014),
            length=rng.uniform(0.03, 0.15) * (style < 0.45),
            tail=rng.uniform(0.01, 0.11) * (0.45 < style < 0.85),
            tail_height=rng.uniform(0, 0.06),
        )


@dataclass(frozen=True)
class Clothes:
    """Lengths are in statures. An ease is how far cloth stands off the body."""

    top_ease: float
    sleeve_ease: float
    drape: float  # 0 follows the waist, 1 hangs straight from the chest
    hem: float  # below the hip joints
    flare: float
    collar: float
    hood: float
    trouser_ease: float
    cuff: float  # a trouser leg's radius at the ankle
    skirt: float  # length below the hip joints
    shoe: float
    short_sleeves: bool

    @classmethod
    def random(cls, rng: np.random.Generator, female: bool) -> Clothes:
        loose, baggy = rng.beta(3, 2.5, 2) * (0.8 if female else 1)
        return cls(
            top_ease=0.022 * loose,
            sleeve_ease=0.011 * loose + rng.uniform(0, 0.004),
            drape=min(1, loose + rng.uniform(0, 0.7)),
            hem=rng.uniform(-0.04, 0.05),
            flare=rng.uniform(0, 0.015) * loose,
            collar=rng.uniform(0, 0.015) * (rng.random() < 0.6),
            hood=rng.uniform(0.015, 0.03) * (rng.random() < 0.07),
            trouser_ease=0.017 * baggy,
            cuff=0.022 + 0.018 * baggy + rng.uniform(0, 0.008),
            skirt=rng.uniform(0.14, 0.36) * (female and rng.random() < 0.06),
            shoe=rng.uniform(0.9, 1.25),
            short_sleeves=bool(rng.random() < 0.12),
        )

    def under_coat(self, rng: np.random.Generator) -> Clothes:
        """These clothes with a jacket, a padded coat or a long one over them."""
        padding = rng.uniform(0.002, 0.016)
        return replace(
            self,
            top_ease=0.5 * self.top_ease + 0.004 + padding,
            sleeve_ease=0.5 * self.sleeve_ease + 0.003 + padding * rng.uniform(0.3, 0.7),
            drape=rng.uniform(0.7, 1),
            hem=rng.uniform(0.1, 0.3) if rng.random() < 0.2 else rng.uniform(0, 0.11),
            flare=rng.uniform(0.003, 0.022),
            collar=rng.uniform(0.003, 0.022),
            hood=rng.uniform(0.02, 0.04) * (rng.random() < 0.3),
            short_sleeves=False,
        )
