"""Merging, LDA, the VTM, the JGM and supplementing, on made-up numbers whose answers are known."""

import numpy as np
import pytest

from gaitcore.freeview import manifold
from gaitcore.freeview.manifold import ViewTable
from gaitcore.freeview.reduction import view_effects
from gaitcore.freeview.supplement import Supplementer
from gaitcore.freeview.trajectory import Line, merge
from gaitcore.freeview.vtm import KNOTS, ViewTransform
from gaitcore.matching import sphere
from gaitcore.matching.lda import fit_lda, group_means


def table_of(cells):
    people, views, templates = zip(*cells, strict=True)
    return ViewTable.of(
        np.array(people),
        np.array(views, float),
        np.ones(len(cells), np.float32),
        np.array(templates, np.float32),
    )


def points(count, seed=0):
    return sphere.normalised(np.random.default_rng(seed).normal(size=(count, 128)).astype(np.float32))


@pytest.mark.parametrize(
    ("views", "headings", "sizes"),
    [
        ([355, 3, 358], [0, 0, 0], [3]),
        ([90, 92, 110, 111], [0, 2, 20, 21], [2, 2]),
        ([90, 90, 90], [0, 30, 60], [3]),  # round the camera
        ([50, 62, 74, 86, 98, 110], [0] * 6, [3, 3]),  # straight past it
    ],
)
def test_cycles_merge_by_view(views, headings, sizes):
    assert [
        len(group) for group in merge([Line(*pair, 1) for pair in zip(views, headings, strict=True)])
    ] == sizes


@pytest.mark.parametrize("inputs", [20, 1000])
def test_lda_ignores_what_varies_within_a_person(inputs):
    rng = np.random.default_rng(0)
    people = np.arange(900) // 10
    features = rng.normal(size=(900, inputs)) * np.r_[30, np.full(inputs - 1, 0.1)]
    features[:, 1] += 3 * rng.normal(size=90)[people]
    first = fit_lda(features, people, 5, 1e-3).apply(features)[:, 0]
    assert abs(np.corrcoef(first, group_means(features, people)[people, 1])[0, 1]) > 0.98


def test_view_means_bridge_an_absent_view_and_ignore_who_has_which():
    rng = np.random.default_rng(0)
    people = np.arange(4000) // 20
    views = np.where(rng.random(4000) < 0.1 + 0.8 * (people % 2), 36.0, 144.0)
    features = (views / 18 + 2 * (people % 2))[:, None]
    means = view_effects(features, views, people)[:, 0]
    assert means[8] - means[2] == pytest.approx(6, abs=0.1)
    assert means[5] == pytest.approx((means[8] + means[2]) / 2, abs=0.01)


def test_the_vtm_brings_new_peoples_views_together():
    rng = np.random.default_rng(0)
    people, views = np.arange(2400) // 8, rng.uniform(0, 180, 2400)
    looks = rng.normal(size=(300, 4))[people]
    features = np.c_[looks, 3 * looks * np.cos(np.radians(views))[:, None]].astype(np.float32)
    seen = people < 200

    def scatter(rank):
        moved = ViewTransform.fit(features[seen], views[seen], people[seen], rank).apply(
            features[~seen], views[~seen]
        )
        return (moved - group_means(moved, people[~seen])[people[~seen]]).var() / moved.var()

    assert scatter(8) < 0.8 * scatter(0)


def test_the_jgm_finds_a_probe_between_two_views():
    left, right, other = points(3)
    table = table_of([(0, 54, left), (0, 108, right), (1, 72, other)])
    probe = sphere.normalised(0.3 * left + 0.7 * right)[None]
    blended, nearest = (manifold.distances(table, probe, 80, references)[0] for references in (2, 1))
    assert blended[0] < 0.25 < 0.5 < nearest[0]
    assert blended[1] == pytest.approx(np.linalg.norm(probe - other), rel=1e-4)


def test_a_blend_is_no_nearer_to_strangers_than_one_view():
    cells = points(400)
    table = table_of([(row // 2, 54 + 72 * (row % 2), cell) for row, cell in enumerate(cells)])
    blended, single = (
        manifold.distances(table, points(20, 1), 90, references).mean() for references in (2, 1)
    )
    assert 0.95 * single < blended <= single


@pytest.mark.parametrize("references", [4, 8])
def test_more_references_average_out_noise(references):
    (truth,), noise = points(1), points(8, 1)
    table = table_of(
        [
            (0, view, truth + error)
            for view, error in zip([18, 36, 54, 72, 108, 126, 144, 162], noise, strict=True)
        ]
    )
    few, more = (manifold.distances(table, truth[None], 90, count)[0, 0] for count in (2, references))
    assert more < 0.9 * few


def test_supplementing_marks_its_cells_and_borrows_from_the_nearest():
    (kind, other_kind, change, other_change), own = points(4), points(12, 1)
    cells = [(0, 36, kind + 0.3 * own[0])]
    for person in range(1, 12):
        look, turned = (kind, change) if person < 6 else (other_kind, other_change)
        cells += [(person, 36, look + 0.3 * own[person]), (person, 90, look + 0.3 * own[person] + turned)]
    table = table_of(cells)
    filled = Supplementer(table, np.ones(128, np.float32))(table)
    assert np.argwhere(filled.supplemented).tolist() == [[0, list(KNOTS).index(90)]]
    assert np.array_equal(filled.templates[table.enrolled], table.templates[table.enrolled])
    borrowed = filled.templates[0, 5] - filled.templates[0, 2]
    assert borrowed @ change > 3 * abs(borrowed @ other_change)
