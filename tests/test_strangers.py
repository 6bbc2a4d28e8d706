from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from gaitcore.matching import student
from gaitcore.matching.strangers import Strangers, cross_validate

KNOWN = Strangers(mean=0.0, spread=0.2, drift=0.05, pairs=1000)


def named_share(strangers, people, site):
    scores = np.sort(np.random.default_rng(people).normal(site, 0.2, (1500, people)), 1)
    cohorts = np.random.default_rng(0).permuted(scores[:, :-1], axis=1)[:, :255]
    chances = [
        strangers.false_accept(best, cohort, people)
        for best, cohort in zip(scores[:, -1], cohorts, strict=True)
    ]
    return np.mean(np.array(chances) <= 0.05)


@pytest.mark.parametrize("freedom", [1, 2, 3, 12, 25, 200])
def test_students_distribution_is_scipys(freedom):
    for t in -1, 0, 2, 4, 6:
        assert student.tail(t, freedom) == pytest.approx(stats.t.sf(t, freedom), rel=1e-6)
    assert student.quantile(0.975, freedom) == pytest.approx(stats.t.ppf(0.975, freedom))


@pytest.mark.parametrize("site", [0, 0.4])
@pytest.mark.parametrize("people", [1, 2, 10, 100, 2000])
def test_the_rate_holds_at_any_size_and_at_a_new_site(people, site):
    share = named_share(KNOWN, people, site)
    assert share < 0.065
    assert people != 10 or share > 0.01


def test_few_training_people_lean_to_unknown():
    few, many = (
        model.false_accept(0.9, np.linspace(-0.3, 0.3, 99), 100)
        for model in (Strangers(0.0, 0.2, 0.05, pairs=3), KNOWN)
    )
    assert few > 2 * many


def test_cross_validation_measures_only_people_who_were_held_out():
    people = np.arange(600) // 5
    rng = np.random.default_rng(0)
    points = (rng.normal(size=(120, 64))[people] + 0.3 * rng.normal(size=(600, 64))).astype(np.float32)

    def embed(seen):
        assert not set(people[seen]) & set(people[~seen])
        return points[~seen]

    found = cross_validate(embed, people, 0 * people)
    assert found.mean == pytest.approx(0, abs=0.03)
    assert 1 / 8 <= found.spread < 1.25 / 8
    assert cross_validate(embed, people[:25], np.zeros(25)) == Strangers()


def test_a_narrower_spread_across_views_is_measured_and_used():
    people, cells = np.arange(1200) // 10, np.arange(1200) % 2
    shared, own = np.random.default_rng(0).normal(size=(2, 120, 16))
    points = np.hstack([shared[people], np.kron(np.eye(2)[cells], np.ones(16)) * np.tile(own[people], 2)])
    found = cross_validate(
        lambda seen: points[~seen].astype(np.float32), people, cells, lambda cell: 1 - cell
    )
    assert found.cross_view_spread == pytest.approx(0.5**0.5, abs=0.06)
    near, far = (
        [
            model.false_accept(0.6, np.zeros(0), 1, gap, np.zeros(0))
            for model in (found, replace(found, cross_view_spread=1))
        ]
        for gap in (0, 90)
    )
    assert near[0] == near[1]
    assert far[0] < 0.7 * far[1]
