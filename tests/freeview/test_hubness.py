from dataclasses import replace

import numpy as np
import pytest
from walks import gallery_of, small_model, walk_of

from gaitcore.freeview.hubness import AXES, Hubness
from gaitcore.matching import sphere


def crowd(count, seed, dims=AXES):
    return sphere.normalised(np.random.default_rng(seed).normal(size=(count, dims)) / np.arange(1, dims + 1))


def test_a_penalty_follows_the_spread_of_a_templates_cosines_to_the_training_people():
    training, people = crowd(300, 0), crowd(10, 1)
    penalties = Hubness.fit(training, 0.5).penalties(people[:, None], np.ones((10, 1), bool))
    own, usual = (np.sqrt(np.square(rows @ training.T).mean(1)) for rows in (people, training))
    assert penalties == pytest.approx(np.exp(0.5 * (own - usual.mean())))


def test_only_enrolled_views_count():
    hubness, templates = Hubness.fit(crowd(300, 0, 40), 0.5), crowd(2, 1, 40)[None]
    alone = hubness.penalties(templates[:, :1], np.array([[True]]))
    assert hubness.penalties(templates, np.array([[True, False]])) == pytest.approx(alone)


def test_a_gallery_scales_each_persons_distances_by_their_penalty():
    model, probes = small_model(), [walk_of(person, 54, 1) for person in range(3)]
    plain = gallery_of(
        range(5), model=replace(model, ranking=model.ranking._replace(hubness=None))
    ).distances(probes)
    templates = np.array(model.templates([walk_of(person) for person in range(5)]))
    penalties = model.ranking.hubness.penalties(templates, np.ones((5, 1), bool))
    assert np.ptp(penalties) > 0.005
    assert gallery_of(range(5)).distances(probes) == pytest.approx(plain * penalties, rel=1e-4)
