from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from rigs import CAMERAS, motion_of

import gaitcore
from gaitcore.kernels.planes import radon
from gaitcore.models.model import model_from_bytes
from gaitcore.simulate import Outfit
from gaitcore.volumetric import RadonFeatures, simulated_templates
from gaitcore.volumetric.body import MEASURES, body_measures
from gaitcore.volumetric.body_axes import body_discriminants, within_scatter
from gaitcore.volumetric.fitting import Selection
from gaitcore.volumetric.posture import upright
from gaitcore.volumetric.radon import hyperplanes, select
from gaitcore.volumetric.simulated import filmed_template
from gaitcore.volumetric.variations import mirrored
from gaitcore.walks.walk import RigWalk

ACROSS = ((0.5, 1.6), (-0.6, -1.5))


@cache
def template_of(person, *path, **options):
    return filmed_template(motion_of(person, *path, **options), CAMERAS)


def in_a_coat(person):
    return template_of(person, ACROSS, seed=1, outfit=Outfit(coat=True))


def test_each_direction_comes_once_in_slabs_of_five_centimetres():
    planes = hyperplanes()
    normals = planes[:-1, :4] / [0.02, 0.02, 0.02, 0.05]
    lengths = np.linalg.norm(normals, axis=1)
    assert planes[:-1, 5] / lengths == pytest.approx(0.05, rel=0.02)
    units = normals / lengths[:, None]
    assert len(np.unique(np.r_[units, -units].round(6) + 0, axis=0)) == 2 * len(units)


def test_the_transform_conserves_mass_and_selected_slabs_equal_its_own():
    phases, planes = template_of(1).phases, hyperplanes()
    full = radon(phases, planes)
    assert set(np.add.reduceat(full, planes[:, 6].cumsum() - planes[:, 6])) == {phases.sum()}
    slabs = np.sort(np.random.default_rng(0).choice(np.flatnonzero(full), 400))
    assert np.array_equal(radon(phases, select(planes, slabs)), full[slabs])


def test_a_mirror_image_still_starts_with_the_left_leg():
    volume = upright(template_of(1))[0].astype(np.uint8)
    assert np.array_equal(mirrored(volume), np.roll(volume[:, :, ::-1], 8, axis=3))
    shins = mirrored(volume)[5:20, ..., 0].sum(axis=0)
    assert shins[32:, 22:].sum() > 2 * shins[32:, :22].sum()


def test_features_fitted_to_plain_walks_know_people_in_a_coat():
    people = [1, 2, 3]
    enrolled = [template_of(person) for person in people]
    selection = Selection.of(enrolled)
    features = RadonFeatures.from_arrays(selection.fit(people).arrays())
    assert len(features.stacks) == pytest.approx(0.02 * hyperplanes()[:, 6].sum(), abs=1)
    gallery, probes = features.embed(enrolled), features.embed([in_a_coat(person) for person in people])
    np.testing.assert_allclose(gallery, features.projection.apply(selection.rows), atol=1e-4)
    assert np.abs(probes[:, None] - gallery).sum(axis=2).argmin(axis=1).tolist() == [0, 1, 2]
    assert features.embed([]).shape == (0, gallery.shape[1])
    with pytest.raises(gaitcore.GaitError, match="two people"):
        selection.fit(people, np.array([True, False, False]))


@pytest.mark.parametrize("trained", [False, True])
def test_models_rank_new_people_and_leave_a_stranger_unknown(trained):
    two = {str(person): RigWalk.from_template(template_of(person)) for person in (1, 2)}
    gallery = gaitcore.Gallery(model=gaitcore.train(two) if trained else None)
    for person in (1001, 1002, 1003):
        gallery.enroll(str(person), RigWalk.from_template(template_of(person), "plain"))
    known, stranger = (gallery.identify(RigWalk.from_template(in_a_coat(p), "coat")) for p in (1002, 1004))
    assert known.candidates[0].name == "1002"
    assert stranger.name is None


def test_simulated_templates_are_labelled():
    templates, labels = simulated_templates(1, 1, seed=5)
    assert labels == [5]
    assert 20 < templates[0].period < 35


def test_body_measures_tell_people_apart_in_any_direction():
    plain, across = (
        np.array([body_measures(*upright(template_of(person, *path))) for person in (1, 2, 3)])
        for path in ((), (ACROSS,))
    )
    assert plain.shape == (3, MEASURES)
    assert np.linalg.norm(across[:, None] - plain, axis=2).argmin(axis=1).tolist() == [0, 1, 2]


def test_body_axes_ignore_what_varies_in_other_people():
    rng, people = np.random.default_rng(0), np.arange(50).repeat(4)
    others = rng.normal(size=(200, 6)) * [9, 1, 1, 1, 1, 1] + rng.normal(0, 20, (50, 6))[people]
    two = np.array([[0, 0, 0, 0, 0, 0], [5, 5, 0, 0, 0, 0]], np.float32)
    axis = body_discriminants(two, np.arange(2), within_scatter(others, people), 1)[:, 0]
    assert np.abs(axis[1]) > 20 * np.abs(axis[0])


def test_a_model_of_few_people_stores_its_body_axes():
    walks = {str(person): RigWalk.from_template(template_of(person)) for person in (1, 2, 3)}
    model, probe = gaitcore.train(walks), RigWalk.from_template(in_a_coat(2))
    assert model.dims == gaitcore.built_in_model("rig").dims + 2
    assert np.array_equal(model_from_bytes(model.data, "copy").embed(probe), model.embed(probe))
    with pytest.raises(gaitcore.GaitError, match="body measures"):
        RadonFeatures.from_arrays(model.embedder.arrays() | {"body_mean": np.zeros(3)})


def test_training_on_many_people_gives_the_kind_of_model_that_ships(monkeypatch):
    monkeypatch.setattr("gaitcore.volumetric.fitting.FEWEST_PEOPLE", 3)
    monkeypatch.setattr("gaitcore.volumetric.fitting.VARIED", 2)
    walks = {str(person): RigWalk.from_template(template_of(person)) for person in range(1, 7)}
    monkeypatch.setattr("gaitcore.volumetric.fitting.FOLDS", 2)
    made, shipped = gaitcore.train(walks), gaitcore.built_in_model("rig")
    assert made.embedder.arrays().keys() == shipped.embedder.arrays().keys()
    assert replace(made.strangers, threshold=0) == replace(shipped.strangers, threshold=0)
