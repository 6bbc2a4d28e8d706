from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from walks import walk_of

import gaitcore
from gaitcore.matching.sphere import normalised
from gaitcore.models import adapt as adapting
from gaitcore.models.clustering import cluster_walks
from gaitcore.models.model import built_in_model
from gaitcore.models.site_check import Check

VIEWS = 0, 36, 72, 108, 144, 180


def points_of(people, walks, noise=0.8):
    rng, who = np.random.default_rng(0), np.arange(people).repeat(walks)
    points = rng.normal(size=(people, 64))[who] + noise * rng.normal(size=(len(who), 64))
    return normalised(points).astype(np.float32), who


@pytest.mark.parametrize(("people", "walks"), [(12, 40), (40, 5)])
def test_clusters_are_people_however_often_they_walk(people, walks):
    points, who = points_of(people, walks)
    labels = cluster_walks([walk_of(0)] * len(who), points).labels
    together, same = labels[:, None] == labels, who[:, None] == who
    assert same[together].mean() > 0.97
    assert together[same].mean() > 0.9


def test_people_who_walk_once_stay_apart():
    points, who = points_of(60, 1)
    assert np.bincount(cluster_walks([walk_of(0)] * len(who), points).labels).max() <= 2


def test_twins_who_are_seen_together_are_two_people():
    points, who = points_of(15, 6)
    points[1] = points[0]
    walks = [replace(walk_of(0), track=row, source=f"day {max(row, 1)}") for row in range(len(who))]
    labels, unsure = cluster_walks(walks, points)
    assert labels[0] != labels[1]
    assert not unsure[labels[0], labels[1]]


@cache
def site():
    return [walk_of(person, view, view) for person in range(100, 124) for view in VIEWS]


def adapted_with(monkeypatch, change):
    """Adapt, with `change(model)` in place of each fit."""
    fits = []

    def fit(model, site, share, strangers, rng):
        fits.append(len(site.unsure))
        return replace(change(model), strangers=strangers, people=len(site.unsure))

    monkeypatch.setattr(adapting, "_fit", fit)
    return gaitcore.adapt(site()), fits


def test_a_fit_that_does_worse_on_held_out_clusters_is_dropped(monkeypatch):
    def damaged(model):
        noise = np.random.default_rng(0).normal
        heads = [
            head._replace(reduction=replace(head.reduction, means=noise(size=head.reduction.means.shape)))
            for head in model.embedder.heads
        ]
        return replace(model, embedder=replace(model.embedder, heads=heads))

    model, fits = adapted_with(monkeypatch, damaged)
    assert len(fits) == 1
    assert model.people == built_in_model().people


def test_a_better_fit_is_kept_and_is_as_cautious_as_before(monkeypatch):
    old = built_in_model().strangers
    unknown, before = Check(*[np.nan] * 4), Check(0.9, 0.1, 0.1, 0.1)
    checks = iter([unknown, before, Check(0.95, old.mean, 1.5 * old.spread, 0.01)])
    monkeypatch.setattr(adapting, "check", lambda *_: next(checks))
    model, (trial, whole) = adapted_with(monkeypatch, lambda model: model)
    assert trial < whole == model.people
    assert model.strangers.spread == pytest.approx(1.5 * old.spread)
    assert model.strangers.cross_view_spread == pytest.approx(old.cross_view_spread / 1.5)


def test_one_walk_of_each_person_changes_only_the_view_means():
    model = gaitcore.adapt(walk_of(person, view, view) for person, view in enumerate(VIEWS * 4, 100))
    for new, old in zip(model.embedder.heads, built_in_model().embedder.heads, strict=True):
        assert np.array_equal(new.reduction.matrix, old.reduction.matrix)
        assert not np.allclose(new.reduction.means, old.reduction.means)
    new, old = model.strangers, built_in_model().strangers
    assert new.spread >= old.spread
    assert new.spread * new.cross_view_spread > old.spread * old.cross_view_spread
