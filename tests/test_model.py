import pickle
import stat

import numpy as np
import pytest
from walks import gallery_of, small_model, walk_of

import gaitcore
from gaitcore import CameraWalk, GaitError
from gaitcore.freeview.descriptor import Outlines
from gaitcore.freeview.reduction import Recipe
from gaitcore.models.extractors import EXTRACTORS
from gaitcore.models.fitting import fit_camera


def rank1(gallery, people, view):
    matches = gallery.identify_many([walk_of(person, view, 1) for person in people])
    return np.mean(
        [match.candidates[0].name == f"p{person}" for match, person in zip(matches, people, strict=True)]
    )


@pytest.mark.parametrize("model", [small_model, gaitcore.built_in_model])
def test_new_people_are_recognised_across_views(model):
    assert rank1(gallery_of(range(10), model=model()), range(10), 60) >= 0.8


def test_a_lone_gei_finds_its_person():
    gallery = gallery_of(range(10))
    probes = [CameraWalk.from_energy(walk_of(person, 90, 1).segments[0].gei, 90) for person in range(10)]
    assert (gallery.distances(probes).argmin(1) == np.arange(10)).mean() >= 0.9


def test_training_takes_scattered_views_and_a_single_walk_of_someone():
    rng = np.random.default_rng(0)
    people = {
        str(p): [walk_of(p, int(view)) for view in rng.uniform(40, 100, 1 + p % 4)] for p in range(100, 116)
    }
    assert rank1(gallery_of(range(10), model=gaitcore.train(people)), range(10), 90) >= 0.9


def test_two_people_with_a_walk_each_give_a_cautious_model():
    gallery = gallery_of([1, 2], model=gaitcore.train({"a": walk_of(1), "b": walk_of(2)}))
    assert gallery.identify(walk_of(1, 90, 1)).candidates[0].name == "p1"
    assert not any(gallery.identify(walk_of(stranger)).name for stranger in range(3, 10))


@pytest.mark.parametrize(
    ("people", "features"), [({}, "lda"), ({"a": [], "b": []}, "lda"), ({"a": "x.avi"}, "lda"), ({}, "huge")]
)
def test_bad_training_input_is_refused(people, features):
    with pytest.raises(GaitError):
        gaitcore.train(people, features)


def test_adapting_takes_a_sites_quirks_out():
    def at_site(person):
        gei = walk_of(person).segments[0].gei
        return CameraWalk.from_energy(np.maximum(gei, np.roll(gei, 2, 1)), 90)

    def likeness(model):
        embeddings = np.array([model.embed(at_site(person)) for person in range(10)])
        return np.linalg.norm(embeddings.mean(0)) / np.linalg.norm(embeddings[0])

    adapted = gaitcore.adapt(map(at_site, range(100, 124)), small_model())
    assert likeness(adapted) < 0.7 * likeness(small_model())
    with pytest.raises(GaitError, match="20 walks"):
        gaitcore.adapt([walk_of(1)])


def test_a_saved_model_is_private_whole_and_free_of_pickle(tmp_path):
    small_model().save(tmp_path / "model")
    small_model().save(tmp_path / "model")
    assert [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()] == [0o600]
    assert all(array.dtype != object for array in np.load(tmp_path / "model").values())
    for copy in gaitcore.load_model(tmp_path / "model"), pickle.loads(pickle.dumps(small_model())):
        assert np.allclose(copy.embed(walk_of(1)), small_model().embed(walk_of(1)), atol=1e-5)
        assert copy.strangers == small_model().strangers
        assert np.array_equal(copy.ranking.hubness.axes, small_model().ranking.hubness.axes)


def test_saving_destroys_no_other_file(tmp_path):
    gallery_of([1], path=tmp_path / "people.db").close()  # which holds a model's bytes
    with pytest.raises(GaitError, match="not a model"):
        small_model().save(tmp_path / "people.db")
    assert gaitcore.Gallery(tmp_path / "people.db").names == ["p1"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda arrays: arrays.update(gaitcore_model=3), "upgrade gaitcore"),
        (lambda arrays: arrays.update(extractors=["outlines/9"]), "outlines/9.*upgrade gaitcore"),
        (lambda arrays: arrays.update(extractors=["os:system"]), "upgrade gaitcore"),
        (lambda arrays: arrays.update(extractors=["outlines/1", "maps/1"]), "damaged"),
        (lambda arrays: arrays.pop("gaitcore_model"), "not a gaitcore model"),
        (lambda arrays: arrays.pop("embedder/0/vtm/changes"), "damaged"),
        (lambda arrays: arrays.update({"embedder/0/reduction/matrix": np.ones((3, 3))}), "damaged"),
        (lambda arrays: arrays.update({"ranking/hubness/axes": np.ones((3, 3))}), "damaged"),
        (lambda arrays: arrays.update(people=np.array([print])), "could run code"),
    ],
)
def test_a_wrong_model_file_says_what_is_wrong(tmp_path, change, cause):
    small_model().save(tmp_path / "model.npz")
    arrays = dict(np.load(tmp_path / "model.npz"))
    change(arrays)
    np.savez(tmp_path / "model.npz", **arrays)
    with pytest.raises(GaitError, match=cause):
        gaitcore.load_model(tmp_path / "model.npz")


class RowWidths:
    """An extractor that gaitcore does not ship."""

    def __init__(self, scale):
        self.scale = scale

    def extract(self, segments):
        return self.scale * np.array([segment.gei.sum(1) for segment in segments])

    def arrays(self):
        return {"scale": np.array(self.scale)}

    @classmethod
    def from_arrays(cls, arrays):
        return cls(float(arrays["scale"]))


def test_a_listed_extractor_of_any_shape_is_fitted_saved_and_loaded(monkeypatch, tmp_path):
    monkeypatch.setitem(EXTRACTORS, "widths/1", f"{__name__}:RowWidths")
    own = Recipe(dims=20, saturation=5, shrinkage=0.1, share=0.9, vtm_rank=0)
    recipes = {Outlines(): own._replace(share=0.1), RowWidths(0.5): own}
    segments = [walk_of(person).segments[0] for person in range(2)]
    fit_camera(segments, np.arange(2), None, recipes=recipes, features="deep").save(tmp_path / "model")
    model = gaitcore.load_model(tmp_path / "model")
    assert (model.extractors, model.features, model.dims) == (["outlines/1", "widths/1"], "deep", 40)
    assert rank1(gallery_of(range(5), model=model), range(5), 90) == 1


def test_training_does_not_run_the_simulator(monkeypatch):
    people = {"a": walk_of(1), "b": walk_of(2)}
    monkeypatch.setattr(gaitcore.simulate.Walker, "random", None)
    assert gaitcore.train(people).people == 2
