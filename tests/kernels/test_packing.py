from dataclasses import replace

import cv2
import numpy as np
import pytest
from rigs import CAMERAS, film_of, motion_of

from gaitcore.base.errors import ArrayError
from gaitcore.kernels.packing import LEAST_BLOB_SHARE, LEAST_IMAGE_SHARE, pack_mask
from gaitcore.volumetric.hull import Carver


@pytest.mark.parametrize("shape", [(1, 1), (7, 130), (90, 64), (161, 147)])
@pytest.mark.parametrize("density", [0, 0.01, 0.38, 1])
def test_the_pixels_are_kept_and_the_outline_is_opencvs_convex_hull(instruction_set, shape, density):
    mask = (np.random.default_rng(0).random(shape) < density).astype(np.uint8)
    mask[: shape[0] // 3] = mask[:, : shape[1] // 3] = 0
    packed = pack_mask(mask)
    assert np.array_equal(packed, mask)

    _, blobs, stats, _ = cv2.connectedComponentsWithStats(mask)
    areas = stats[:, cv2.CC_STAT_AREA] * (np.arange(len(stats)) > 0)
    least = max(LEAST_IMAGE_SHARE * mask.size, LEAST_BLOB_SHARE * areas.max())
    starts, stops = stats[:, :2], stats[:, :2] + stats[:, 2:4]
    gaps = np.maximum(starts - stops[:, None], starts[:, None] - stops).max(2)
    near = (4 * gaps <= stats[:, 3])[:, areas >= max(least, areas.max() / 4)].any(1)
    kept = np.argwhere((near & (areas >= least))[blobs])[:, ::-1].astype(np.int32, order="C")
    expected = cv2.convexHull(kept).reshape(-1, 2).tolist() if len(kept) else []
    assert set(map(tuple, packed.outline.tolist())) == set(map(tuple, expected))


def test_layout_and_type_change_nothing(relaid):
    mask = np.random.default_rng(0).random((40, 70)) < 0.3
    assert np.array_equal(pack_mask(relaid(mask * 0.5)), mask)


def test_packed_masks_carve_the_same_hull(instruction_set):
    carver, film = Carver(CAMERAS, [(320, 240)] * 4), film_of(motion_of(1), faults=1)
    for masks in film[10], film[40], 0 * film[0]:
        assert np.array_equal(carver(list(map(pack_mask, masks))).voxels(), carver(masks).voxels())
    with pytest.raises(ArrayError, match="inside"):
        carver([replace(pack_mask(mask), top=239) for mask in film[10]])
