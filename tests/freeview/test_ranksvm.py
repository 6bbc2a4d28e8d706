import numpy as np
import pytest
from scipy.optimize import minimize

from gaitcore.base.errors import ArrayError
from gaitcore.freeview import ranksvm
from gaitcore.freeview.ranksvm import fit_ranksvm


def walks(count, people=8, seed=0):
    """Shuffled walks whose first three dimensions tell people apart, and whose last three are noise."""
    rng = np.random.default_rng(seed)
    person, view = rng.integers(people, size=count), rng.choice([18.0, 54.5, 90.0], count)
    features = rng.normal(size=(people, 6))[person] * [2, 2, 2, 0, 0, 0] + rng.normal(size=(count, 6))
    return features, np.char.add("person", person.astype(str)), view


@pytest.mark.parametrize("c", [0.1, 1000])
def test_reaches_the_minimum_over_explicit_pairs(c):
    features, people, views = walks(90)
    gaps = np.abs(features[:, None] - features)
    together, same = (views[:, None] == views) & ~np.eye(90, dtype=bool), people[:, None] == people
    query, match, rival = np.nonzero((together & same)[:, :, None] & (together & ~same)[:, None])
    pairs = gaps[query, match] - gaps[query, rival]
    wanted = minimize(lambda w: w @ w / 2 + c * np.mean(np.maximum(1 + pairs @ w, 0) ** 2), np.zeros(6)).x
    np.testing.assert_allclose(fit_ranksvm(features, people, views, c, tolerance=1e-9), wanted, atol=1e-3)


def test_noise_gets_no_weight_even_from_thinned_queries(monkeypatch):
    data = walks(1800, people=100)
    weights = fit_ranksvm(*data)
    assert weights[:3].min() > 5 * np.abs(weights[3:]).max()
    monkeypatch.setattr(ranksvm, "MAX_SCORES", 300_000)
    np.testing.assert_allclose(fit_ranksvm(*data), weights, atol=0.15 * weights.max())


@pytest.mark.parametrize("people", [[], [1, 2, 3], [1, 1, 1]])
def test_without_pairs_the_distance_is_plain(people):
    assert fit_ranksvm(np.ones((len(people), 2)), people, np.zeros(len(people))).tolist() == [1, 1]


def test_bad_input_is_refused():
    with pytest.raises(ArrayError, match="a row for each"):
        fit_ranksvm(np.ones((3, 2)), [1, 1], [0, 0])
    with pytest.raises(ArrayError, match="finite"):
        fit_ranksvm([[np.nan]], [1], [0])
