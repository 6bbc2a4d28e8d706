import numpy as np
import pytest

import gaitcore
from gaitcore.matching import sphere
from gaitcore.matching.strangers import likeness
from gaitcore.models.model import model_from_bytes
from gaitcore.volumetric.open_set import RigStrangers

STRANGERS = RigStrangers()


def test_the_chance_falls_with_the_score_and_rises_with_the_gallery():
    cohort = np.full(9, 1.3)
    chances = [STRANGERS.false_accept(score, cohort, 10) for score in (-2, 2, 2.5, 3, 7)]
    assert chances == sorted(set(chances), reverse=True)
    assert chances[0] == 1
    assert STRANGERS.false_accept(7, cohort, 1000) == pytest.approx(100 * chances[4], rel=0.01, abs=0)


def test_a_match_needs_more_among_look_alikes_or_with_few_to_compare():
    ordinary = STRANGERS.false_accept(2.7, np.full(9, 1.3), 10)
    assert ordinary < 0.01 < STRANGERS.false_accept(2.7, np.full(9, 2.0), 10)
    assert (
        ordinary
        < STRANGERS.false_accept(2.7, np.full(1, 1.3), 10)
        < STRANGERS.false_accept(2.7, np.zeros(0), 10)
    )


def test_a_cohort_that_is_unlike_the_probe_does_not_make_an_ordinary_match_rare():
    assert STRANGERS.false_accept(2.0, np.full(9, -0.5), 10) > 0.01


def test_margins_leave_out_the_walker_and_take_the_others_as_the_cohort():
    points = sphere.normalised(np.c_[np.random.default_rng(0).normal(size=(5, 6)), np.full(5, 9)])
    scores = likeness(sphere.chords(points[1:] @ points[0]))
    expected = [
        score - STRANGERS.cohort_share * np.delete(scores, i).mean() for i, score in enumerate(scores)
    ]
    assert STRANGERS.margins(points, np.arange(5))[:4] == pytest.approx(expected)


def test_the_calibration_is_stored_with_the_model():
    model = gaitcore.built_in_model("rig")
    assert isinstance(model_from_bytes(model.data, "copy").strangers, RigStrangers)


def test_only_ample_body_axes_lower_the_threshold():
    few, ample, many = map(RigStrangers.with_body_axes, (2, 9, 40))
    assert few == STRANGERS
    assert many == ample
    assert ample.threshold < few.threshold
