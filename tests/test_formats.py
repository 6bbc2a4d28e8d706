"""Files that a release wrote, from simulated walkers. Every later one must open them; never remake them."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import gaitcore
from gaitcore.models.files import FORMAT

FILES = Path(__file__).parent / "formats"
EXPECTED = {
    kind: found
    for file in FILES.glob("expected*.json")
    for kind, found in json.loads(file.read_bytes()).items()
}
pytestmark = pytest.mark.parametrize("kind", ["1-lda", "1-net", "1-rig", "2-net", "2-rig"])


@pytest.fixture
def gallery(kind, tmp_path):
    return gaitcore.Gallery(shutil.copy(FILES / f"{kind}.db", tmp_path))


def first_walks(gallery):
    return [gallery.walks(name)[0] for name in gallery.names]


def test_the_gallery_is_whole(kind, gallery):
    expected = EXPECTED[kind]
    assert [[walk.name, walk.source, walk.time] for walk in gallery.enrolments()] == expected["walks"]
    # The recordings go through today's code, and meet the stored templates.
    walks = [walk for name in gallery.names for walk in gallery.walks(name)]
    assert gallery.distances(walks) == pytest.approx(np.array(expected["distances"]), abs=0.01)


def test_the_model_gives_the_same_embeddings(kind, gallery):
    expected = EXPECTED[kind]
    model = gaitcore.load_model(FILES / f"{kind}.gait")
    assert model.embed(first_walks(gallery)[0]) == pytest.approx(np.array(expected["embedding"]), abs=0.005)


def test_the_gallery_takes_changes_and_todays_model(gallery):
    names, walks = gallery.names, first_walks(gallery)
    gallery.remove(names[0])
    gallery.enroll(names[0], walks[0])
    gallery.migrate()
    assert [match.candidates[0].name for match in gallery.identify_many(walks)] == names


def test_a_migrated_model_is_saved_whole_in_the_newest_format(kind, gallery, tmp_path):
    old = gaitcore.load_model(FILES / f"{kind}.gait")
    replace(old).save(tmp_path / "new.npz")
    assert np.load(tmp_path / "new.npz")["gaitcore_model"] == FORMAT
    new, walks = gaitcore.load_model(tmp_path / "new.npz"), first_walks(gallery)
    assert (new.extractors, new.features, new.strangers) == (
        old.extractors,
        kind[2:].replace("rig", "radon"),
        old.strangers,
    )
    before = gallery.distances(walks)
    gallery.migrate(new)
    assert gallery.distances(walks) == pytest.approx(before, abs=0.01)
