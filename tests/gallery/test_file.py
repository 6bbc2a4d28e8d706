"""The gallery's file: private, erased for real, and whole after whatever happens to a writer."""

import multiprocessing
import os
import resource
import shutil
import signal
import sqlite3
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import numpy as np
import pytest
from walks import gallery_of, small_model, walk_of

from gaitcore import GaitError, Gallery

FORK = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def query(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def in_children(*jobs):
    children = [FORK.Process(target=job, daemon=True) for job in jobs]
    for child in children:
        child.start()
    for child in children:
        child.join(30)
        child.kill()
    assert [child.exitcode for child in children] == [0] * len(jobs)


@pytest.mark.parametrize("name", ["new", "touched", "odd ?#% 名.db"])
def test_every_file_is_private_and_one_is_left(tmp_path, name):
    if name == "touched":
        (tmp_path / name).touch(0o666)
    with gallery_of([1], path=tmp_path / name) as gallery:
        gallery.backup(tmp_path / "backup")
        assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}
    assert {path.name for path in tmp_path.iterdir()} == {name, "backup"}


def test_copies_made_while_it_is_open_are_whole(tmp_path):
    gallery = gallery_of([1, 2], path=tmp_path / "g")
    gallery.backup(tmp_path / "backup")
    shutil.copy(tmp_path / "g", tmp_path / "copy")
    gallery_of([1, 2]).backup(tmp_path / "from memory")
    for name in "backup", "copy", "from memory":
        assert Gallery(tmp_path / name).identify(walk_of(2)).name == "p2"
    with pytest.raises(GaitError, match="replaces nothing"):
        gallery.backup(tmp_path / "copy")


def test_removal_leaves_no_byte_behind_while_others_have_it_open(tmp_path):
    path = tmp_path / "g"
    gallery, watcher = gallery_of(range(2, 8), path=path), Gallery(path)
    gallery.enroll("Zebedee Quixote", [walk_of(1), walk_of(1, 54)])
    for number in range(120):  # enough to move rows between pages
        gallery.enroll(f"Z{number:040}", walk_of(2), force=True)
    assert watcher.identify(walk_of(1)).name == "Zebedee Quixote"
    rows = query(path, "SELECT features, data FROM templates JOIN recordings USING (walk) WHERE person = 7")
    secrets = [
        b"Zebedee",
        b"walk-1-",
        *(blob[at : at + 24] for row in rows for blob in row for at in (300, len(blob) - 30)),
    ]

    def traces():
        return sum(secret in file.read_bytes() for file in tmp_path.iterdir() for secret in secrets)

    assert traces() >= 6
    gallery.remove("Zebedee Quixote")
    assert traces() == 0
    assert watcher.identify(walk_of(1)).name is None


def test_reading_goes_on_while_another_writes(tmp_path):
    gallery_of([1], path=tmp_path / "g").close()
    with closing(sqlite3.connect(tmp_path / "g", isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        writer.execute("DELETE FROM templates")
        assert Gallery(tmp_path / "g", small_model()).identify(walk_of(1)).name == "p1"


def test_200_kills_lose_no_finished_enrolment_and_leave_no_half(tmp_path):
    path, walks, rng = tmp_path / "g", [walk_of(1), walk_of(1, 54)], np.random.default_rng(0)
    gallery_of([1], (90, 54), path).close()
    finished = []
    for attempt in range(200):
        ours, theirs = os.pipe()
        if not (child := os.fork()):
            try:
                gallery = Gallery(path, small_model())
                with gallery._store.writer() as sql:
                    sql.execute("PRAGMA synchronous = OFF")  # quicker, and all one to a kill
                for number in count():
                    os.write(theirs, b".")
                    gallery.enroll(f"{attempt}-{number}", walks, force=True)
            finally:
                os._exit(1)
        os.close(theirs)
        with os.fdopen(ours, "rb", 0) as reports:
            assert reports.read(1) and reports.read(1)
            time.sleep(rng.uniform(0, 0.004))
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL
            finished += [f"{attempt}-{number}" for number in range(1 + len(reports.read()))]
    gallery = Gallery(path)
    assert set(finished) <= set(gallery.names)
    assert len(gallery) == len(gallery.names)
    assert all(len(gallery.walks(name)) == 2 for name in gallery.names)
    assert query(path, "PRAGMA integrity_check") == [("ok",)]


def test_a_full_disk_is_an_error_and_loses_nothing(tmp_path):
    path, walks = tmp_path / "g", [walk_of(person) for person in range(10)]
    gallery_of([1], path=path).close()

    def enrol_without_room():
        gallery = Gallery(path)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, resource.RLIM_INFINITY))
        with pytest.raises(GaitError, match="space"):
            gallery.enroll("big", walks, force=True)
        assert gallery.names == ["p1"]
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        gallery.enroll("later", walks[2])

    in_children(enrol_without_room)
    assert Gallery(path).names == ["later", "p1"]


def test_writers_and_readers_in_several_processes(tmp_path):
    path, model, walks = tmp_path / "g", small_model(), [walk_of(person) for person in range(4)]

    def write(tag):
        gallery = Gallery(path, model)
        for number in range(12):
            gallery.enroll(f"{tag}{number}", walks[number % 4], force=True)
        gallery.remove(f"{tag}11")

    def read():
        gallery = Gallery(path)
        while len(gallery) < 20:
            time.sleep(0.005)
            assert not len(gallery) or gallery.identify(walks[0]).candidates[0].distance < 0.01

    in_children(lambda: write("a"), lambda: write("b"), read, read, read)
    assert len(Gallery(path).names) == 22


@pytest.mark.parametrize("on_disk", [False, True])
def test_threads_share_a_gallery(tmp_path, on_disk):
    gallery = gallery_of([0], path=tmp_path / "g" if on_disk else None)

    def work(person):
        gallery.enroll(f"p{person}", walk_of(person))
        return gallery.identify(walk_of(person)).candidates[0].name

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(12))) == [f"p{person}" for person in range(12)]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("x"), "not a database"),
        (lambda path: path.write_text("name,age\n" * 200), "not a database"),
        (lambda path: os.truncate(path, 20_000), "damaged"),
        (lambda path: query(path, "PRAGMA application_id = 0"), "not a gallery"),
        (lambda path: query(path, "PRAGMA user_version = 2"), "upgrade gaitcore"),
        (lambda path: query(path, "UPDATE templates SET features = x'00'"), "damaged"),
        (lambda path: query(path, "UPDATE model SET data = x'00'"), "damaged"),
    ],
)
def test_a_wrong_file_is_named_and_left_alone(tmp_path, spoil, cause):
    path = tmp_path / "g"
    gallery_of([1], path=path).close()
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(GaitError, match=cause):
        Gallery(path).identify(walk_of(1))
    assert path.read_bytes() == before
