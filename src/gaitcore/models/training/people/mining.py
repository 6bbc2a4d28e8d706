"""Hard negatives for the segmenter: the parts of empty scenes that the detector takes for people."""

from collections.abc import Iterator

import numpy as np

from gaitcore.base.progress import tracked
from gaitcore.kernels.network import IntegerNetwork
from gaitcore.kernels.resampling import crops
from gaitcore.scene.detector import HEIGHTS_PX, detect
from gaitcore.scene.segmenter import BEYOND_FRAME, CROP_SIZES, window_around
from gaitcore.simulate.pictures.composition import compose, place
from gaitcore.simulate.pictures.stock import Stock
from gaitcore.simulate.pictures.textures import log_uniform

SIDE_PX = 256
FROM_EACH_SCENE, LEAST_SCORE = 2, 0.03


def hard_negatives(
    detector: IntegerNetwork, stock: Stock, scenes: int, seed: int = 0
) -> Iterator[np.ndarray]:
    """BGR crops of the segmenter's largest size, from so many `scenes` that show nobody whole."""
    rng = np.random.default_rng(seed)
    for _ in tracked(range(scenes), "mining hard negatives", scenes):
        places = rng.uniform(0, SIDE_PX, (rng.poisson(5), 2))
        things = [place(rng, stock, False, x, y, log_uniform(rng, 25, 160)) for x, y in places]
        if rng.random() < 0.3:
            things.append(
                place(rng, stock, True, SIDE_PX / 2, rng.uniform(0, SIDE_PX), log_uniform(rng, 260, 500))
            )
        image = compose(rng, stock, (SIDE_PX, SIDE_PX), things, plate=False).image
        # Crops of small things are blurred by enlarging, so most are large, or blur would give them away.
        shortest = HEIGHTS_PX[0] * (1 if rng.random() < 0.3 else 2)
        found = detect(image, (shortest, SIDE_PX / 2), network=detector, least_score=LEAST_SCORE)
        windows = [window_around(box, CROP_SIZES[-1]) for _, box in found[:FROM_EACH_SCENE]]
        yield from crops(image, windows, CROP_SIZES[-1], BEYOND_FRAME)
