from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("onnx")

from walks import walk_of  # noqa: E402

import gaitcore  # noqa: E402
from gaitcore.base.errors import GaitError  # noqa: E402
from gaitcore.base.progress import on_progress  # noqa: E402
from gaitcore.freeview.corpus import simulated_segment  # noqa: E402
from gaitcore.freeview.maps import segment_maps  # noqa: E402
from gaitcore.freeview.network import Network  # noqa: E402
from gaitcore.models.training import finetuning  # noqa: E402
from gaitcore.models.training.augment import Augmentation  # noqa: E402
from gaitcore.models.training.finetuning import train_network  # noqa: E402
from gaitcore.models.training.layers import Layers  # noqa: E402
from gaitcore.models.training.losses import ClassifierHead, strip_loss  # noqa: E402
from gaitcore.models.training.muon import orthogonalised  # noqa: E402
from gaitcore.models.training.pretraining import pretrain  # noqa: E402
from gaitcore.models.training.sites import Sites  # noqa: E402
from gaitcore.simulate import Walker  # noqa: E402

LABELS = np.repeat(range(3), 4)


@pytest.fixture(scope="module")
def segments():
    return [simulated_segment(Walker.random(person), seed) for seed, person in enumerate(LABELS)]


@pytest.fixture(scope="module")
def start():
    return pretrain(Sites(None), count=2, steps=3)


def test_the_export_computes_what_pytorch_does_and_weights_come_back(segments):
    maps = torch.tensor(np.array([segment_maps(segment) for segment in segments]))
    layers = Layers(np.random.default_rng(0))
    centred = layers(maps).detach()
    network = layers.to_network()
    np.testing.assert_allclose(network.extract(segments), layers.eval()(maps).detach().flatten(1), atol=0.02)
    assert b"layers.py" not in network.onnx
    for widening in 1, 2:
        again = Layers(np.random.default_rng(1), network, widening)
        assert len(again.kernel0) == widening * len(layers.kernel0)
        np.testing.assert_allclose(again(maps).detach(), centred, atol=0.1)


def test_training_is_seeded_reports_progress_and_lowers_the_loss(segments, start):
    def loss(network):
        return strip_loss(
            torch.tensor(network.extract(segments)).view(len(segments), 16, -1), torch.tensor(LABELS)
        )

    reports = []
    with on_progress(lambda *report: reports.append(report)):
        trained = train_network(segments, LABELS, start)
    assert reports[-1] == ("training the network", 30, 30)
    assert loss(trained) < 0.75 * loss(start)
    first, same, other = (train_network(segments, LABELS, start, seed, steps=2).onnx for seed in (1, 1, 2))
    assert first == same != other


def test_labels_that_may_be_one_person_are_not_pushed_apart():
    embeddings, people = torch.eye(32).repeat(1, 16)[[0, 0, 0, 0, 1, 1]], torch.tensor([0, 0, 1, 1, 2, 2])
    unsure = (people[:, None] < 2) & (people < 2)
    assert strip_loss(embeddings, people, unsure) < 0.01 < 0.5 < strip_loss(embeddings, people)


def test_the_classifier_draws_each_walk_to_its_own_person():
    head, people = ClassifierHead(5, np.random.default_rng(0)), torch.tensor([3, 0, 4])
    strips = head.directions.detach().permute(2, 0, 1)[people]
    assert head(strips, people) < 0.2 * head(strips, people.roll(1))


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_a_step_is_about_as_long_in_every_direction(shape):
    matrix = torch.tensor(np.random.default_rng(0).normal(size=shape) * np.geomspace(1, 8, shape[1]))
    lengths = torch.linalg.svdvals(orthogonalised(matrix))
    assert 0.6 < lengths.min() <= lengths.max() < 1.3
    assert (orthogonalised(matrix) * matrix).sum() > 0.6 * torch.linalg.svdvals(matrix).sum()


def test_lone_geis_and_people_with_one_walk_can_train(segments, start):
    few = [segments[0].as_gei(), segments[4]]
    assert np.isfinite(train_network(few, ["ana", "ben"], start, steps=2).extract(few)).all()
    with pytest.raises(GaitError, match="two people"):
        train_network(few, ["ana", "ana"], start)


def test_a_persons_warp_is_shared_by_their_walks(segments):
    maps = np.tile(segment_maps(segments[0]), (2, 2, 1, 1, 1))
    warped = Augmentation(2, 0, 0, 0, 0, 0)(maps, np.full((2, 2), 90), np.random.default_rng(0))
    assert torch.equal(warped[0], warped[1])
    assert (warped[0] - warped[2]).abs().max() > 0.2


def test_a_model_of_many_steady_people_uses_their_cadence_and_keeps_it(monkeypatch, tmp_path):
    monkeypatch.setattr(finetuning, "STEPS", {0: 2})
    people = {str(person): [walk_of(person, 90, seed) for seed in range(3)] for person in range(40)}
    gaitcore.train(people, "net").save(tmp_path / "model")
    model, walk = gaitcore.load_model(tmp_path / "model"), walk_of(50)
    hurried = gaitcore.Walk.from_arrays(walk.arrays() | {"0/fps": np.array(35)})
    assert 0.9 < model.embed(walk) @ model.embed(hurried) < 0.97


def test_a_deep_model_is_wider_survives_its_file_and_trains_further(monkeypatch, tmp_path):
    monkeypatch.setattr(finetuning, "STEPS", {0: 2})
    people = {str(person): [walk_of(person, 90, seed) for seed in range(2)] for person in range(4)}
    gaitcore.train(people, "deep").save(tmp_path / "model")
    model = gaitcore.load_model(tmp_path / "model")
    wide, usual = (each.camera_embedder().network for each in (model, gaitcore.built_in_model()))
    assert model.features == "deep"
    own, again, other = (model.embed(walk_of(person, 90, seed)) for person, seed in ((5, 0), (5, 1), (6, 0)))
    assert own @ again > own @ other + 0.2
    rng = np.random.default_rng(0)
    assert len(Layers(rng, wide).kernel2) == 3 * len(Layers(rng, usual).kernel2)


def test_a_network_with_other_layers_is_refused(start):
    other = Network(start.onnx.replace(b"kernel3", b"weight3"))
    with pytest.raises(GaitError, match="other layers"):
        Layers(np.random.default_rng(0), other)


def test_a_network_of_format_1_trains_further(segments):
    old = gaitcore.load_model(Path(__file__).parent / "formats" / "1-net.gait").camera_embedder().network
    layers, expected = Layers(np.random.default_rng(0), old), old.extract(segments)
    found = layers(torch.tensor(np.array([segment_maps(segment) for segment in segments]))).detach()
    np.testing.assert_allclose(found, (expected - expected.mean(0)) / expected.std(0), atol=0.05)
