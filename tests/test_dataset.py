import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gaitcore import GaitError, dataset, kernels
from gaitcore.base.progress import on_progress
from gaitcore.base.threads import set_thread_count
from gaitcore.dataset import read_dataset
from gaitcore.simulate import Walker, side_on


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    root = tmp_path_factory.mktemp("people")
    for seed, person in enumerate(["ana", "ben", "cy"]):
        (root / person / "walk").mkdir(parents=True)
        for view in (54, 90):
            np.save(
                root / person / "walk" / f"{view}.npy", side_on(Walker.random(seed), view, size=(176, 120))
            )
    return root


@pytest.fixture
def root(clean, tmp_path):
    return shutil.copytree(clean, tmp_path / "people")


@pytest.fixture
def reads(monkeypatch):
    """The paths that are read, when they are read in this process."""
    paths, read_walks = [], dataset.read_walks
    monkeypatch.setattr(dataset, "read_walks", lambda path, **k: paths.append(path) or read_walks(path, **k))
    return paths


def contents(found):
    arrays = {entry: walks[0].arrays() for entry, walks in found.walks.items()}
    return [(entry, name, array.tolist()) for entry in arrays for name, array in arrays[entry].items()]


def test_a_broken_walk_is_listed_and_the_rest_is_read(root):
    (root / "ben/walk/54.npy").write_text("broken")
    found = read_dataset(root)
    assert {person: len(walks) for person, walks in found.by_person().items()} == {
        "ana": 2,
        "ben": 1,
        "cy": 2,
    }
    ((entry, cause),) = found.refused.items()
    assert (entry.person, entry.view) == ("ben", 54) and "54.npy: damaged" in cause


def test_a_set_with_no_usable_walk_is_refused(root):
    with pytest.raises(GaitError, match=r"none of its 6 walks.*frames a second"):
        read_dataset(root, fps=1)


def test_views_come_from_the_names_unless_they_are_to_be_estimated(clean):
    for estimate, source in (False, "given"), (True, "trajectory"):
        walks = read_dataset(clean, estimate_views=estimate).by_person()["ana"]
        assert {segment.view_source for walk in walks for segment in walk.segments} == {source}


def test_one_core_many_and_an_executor_agree(clean):
    before, found = kernels.thread_count(), []
    try:
        for threads in (1, 3):
            set_thread_count(threads)
            found.append(contents(read_dataset(clean)))
    finally:
        set_thread_count(before)
    with ThreadPoolExecutor(2) as executor:
        assert contents(read_dataset(clean, executor=executor)) == found[0] == found[1]


def test_an_interrupted_run_resumes_and_only_changes_are_read_again(root, tmp_path, reads):
    def interrupt(task, done, total):
        if done == 4:
            raise KeyboardInterrupt

    def read(**options):
        reads.clear()
        with ThreadPoolExecutor(1) as executor:
            return read_dataset(root, cache=tmp_path / "cache", executor=executor, **options)

    with pytest.raises(KeyboardInterrupt), on_progress(interrupt):
        read()
    assert (tmp_path / "cache").stat().st_mode & 0o777 == 0o600
    resumed = read()
    assert len(reads) == 2 and contents(resumed) == contents(read_dataset(root))
    shutil.copy(root / "ana/walk/90.npy", root / "cy/walk/90.npy")
    read()
    assert reads == [f"{root}/cy/walk/90.npy"]
    read(fps=30)
    assert len(reads) == 6


def test_a_cache_never_overwrites_another_file(root):
    before = (root / "ana/walk/90.npy").read_bytes()
    with pytest.raises(GaitError, match="not a cache"):
        read_dataset(root, cache=root / "ana/walk/90.npy")
    assert (root / "ana/walk/90.npy").read_bytes() == before
