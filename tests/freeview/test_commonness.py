from dataclasses import replace

import numpy as np
import pytest
from walks import gallery_of, small_model, walk_of

from gaitcore.freeview.commonness import AXES, Commonness
from gaitcore.matching import sphere


def crowd(count, seed, dims=AXES):
    return sphere.normalised(np.random.default_rng(seed).normal(size=(count, dims)) / np.arange(1, dims + 1))


def test_a_handicap_follows_the_spread_of_a_templates_cosines_to_the_training_people():
    training, people = crowd(300, 0), crowd(10, 1)
    handicaps = Commonness.fit(training, 0.5).handicaps(people[:, None], np.ones((10, 1), bool))
    own, usual = (np.sqrt(np.square(rows @ training.T).mean(1)) for rows in (people, training))
    assert handicaps == pytest.approx(np.exp(0.5 * (own - usual.mean())))


def test_only_enrolled_views_count():
    commonness, templates = Commonness.fit(crowd(300, 0, 40), 0.5), crowd(2, 1, 40)[None]
    alone = commonness.handicaps(templates[:, :1], np.array([[True]]))
    assert commonness.handicaps(templates, np.array([[True, False]])) == pytest.approx(alone)


def test_a_gallery_scales_each_persons_distances_by_their_handicap():
    model, probes = small_model(), [walk_of(person, 54, 1) for person in range(3)]
    plain = gallery_of(range(5), model=replace(model, commonness=None)).distances(probes)
    templates = np.array(model.templates([walk_of(person) for person in range(5)]))
    handicaps = model.commonness.handicaps(templates, np.ones((5, 1), bool))
    assert np.ptp(handicaps) > 0.005
    assert gallery_of(range(5)).distances(probes) == pytest.approx(plain * handicaps, rel=1e-4)
