"""Backups, restores and erasures, when a process is killed, the disk fills, or the reader may not write."""

import os
import resource
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from walks import gallery_of, small_model, walk_of

from gaitcore import GaitError, Gallery
from gaitcore.gallery import backups, connection, database, restore, wal
from gaitcore.io import bundles

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture
def path(tmp_path):
    """A closed gallery of p1 to p3."""
    gallery_of([1, 2, 3], path=tmp_path / "g").close()
    walk_of(4), walk_of(5)
    return tmp_path / "g"


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def killed(job):
    """Run a job in a child, which must end by `die`."""
    if not (child := os.fork()):
        try:
            job()
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL


def crash_with_log(path, change, old_release=False, checkpointed=False):
    """Kill a writer whose changes are in the log. Release 0.1.0 left the cookie alone."""

    def job():
        database.empty_log = lambda sql, _: checkpointed and sql.execute("PRAGMA wal_checkpoint").fetchall()
        if old_release:
            wal.WRITE_STEP = wal.COOKIE_RANGE
        change(gallery := Gallery(path))
        die(gallery)

    killed(job)
    assert wal.has_log(path)


def enrol_two(gallery):
    gallery.enroll("p4", walk_of(4))
    gallery.enroll("p5", walk_of(5))


def assert_holds(path, names):
    with Gallery(path) as gallery:
        assert (gallery.names, len(gallery)) == (names, len(names))
        assert [gallery.identify(gallery.walks(name)[0]).name for name in names] == names
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as sql:
        assert sql.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def traces(folder, secret):
    return sum(file.read_bytes().count(secret) for file in folder.iterdir())


def read_only(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(connection, "is_writable", lambda _: False)
        return Gallery(path)


def test_the_log_is_empty_at_rest(path):
    with Gallery(path) as gallery:
        for change in enrol_two, lambda gallery: gallery.remove("p1"), Gallery.migrate:
            change(gallery)
            assert not wal.has_log(path)


@pytest.mark.parametrize("checkpointed", [False, True])
@pytest.mark.parametrize("old_release", [False, True])
def test_a_crashed_gallery_keeps_its_own_log(path, monkeypatch, old_release, checkpointed):
    crash_with_log(path, enrol_two, old_release, checkpointed)
    assert len(read_only(path, monkeypatch)) == 5
    Path(f"{path}-shm").unlink()
    assert len(read_only(path, monkeypatch)) == 5
    assert_holds(path, ["p1", "p2", "p3", "p4", "p5"])


@pytest.mark.parametrize("plain_copy", [False, True])
@pytest.mark.parametrize("old_release", [False, True])
def test_a_backup_copied_over_a_crashed_gallery_opens_whole(path, monkeypatch, old_release, plain_copy):
    backup = path.with_name("backup")
    with Gallery(path) as gallery:
        shutil.copy(path, backup) if plain_copy else gallery.backup(backup)
    crash_with_log(path, enrol_two, old_release, checkpointed=True)
    shutil.copy(backup, path)
    assert read_only(path, monkeypatch).names == ["p1", "p2", "p3"]
    assert_holds(path, ["p1", "p2", "p3"])


def test_a_backup_copied_over_a_crashed_erasure_opens_whole(path):
    with Gallery(path) as gallery:
        gallery.backup(path.with_name("backup"))
    crash_with_log(path, lambda gallery: gallery.remove("p2"))
    shutil.copy(path.with_name("backup"), path)
    assert_holds(path, ["p1", "p2", "p3"])


def test_a_checkpoint_that_was_cut_short_is_finished(path):
    crash_with_log(path, enrol_two)
    first_frame = wal.log_of(path).read_bytes()[32:][: 24 + 4096]
    assert first_frame[:4] == (1).to_bytes(4)
    with path.open("r+b") as file:
        file.write(first_frame[24:])
    assert_holds(path, ["p1", "p2", "p3", "p4", "p5"])


@pytest.mark.parametrize("watched", [False, True])
def test_a_read_only_reader_follows_every_change(path, monkeypatch, watched):
    reader, watcher = read_only(path, monkeypatch), watched and Gallery(path)
    assert reader.identify(walk_of(1)).name == "p1"
    with Gallery(path) as writer:
        writer.remove("p1")
    assert reader.identify(walk_of(1)).name is None
    with Gallery(path) as writer:
        writer.enroll("p4", walk_of(4))
    assert reader.identify(walk_of(4)).name == "p4"
    with pytest.raises(GaitError, match="read-only"):
        reader.remove("p4")
    assert watched or list(path.parent.iterdir()) == [path]
    assert not watcher or len(watcher) == 3


@pytest.mark.parametrize(("writable", "put"), [(False, shutil.copy), (False, os.replace), (True, os.replace)])
def test_a_reader_follows_another_file_put_in_its_place(path, monkeypatch, writable, put):
    reader = Gallery(path) if writable else read_only(path, monkeypatch)
    assert reader.identify(walk_of(1)).name == "p1"
    gallery_of([3, 4, 5], path=path.with_name("other")).close()
    put(path.with_name("other"), path)
    assert [reader.identify(walk_of(person)).name for person in (1, 4)] == [None, "p4"]


def test_a_read_only_reader_reads_again_if_a_writer_came_between(path, monkeypatch):
    store, counts = read_only(path, monkeypatch)._store, []

    def job():
        counts.append(store.state().people)
        if len(counts) == 1:
            with Gallery(path) as writer:
                enrol_two(writer)
        return counts[-1]

    assert (store.read(job), counts) == (5, [3, 5])


def test_a_read_only_backup_starts_again_if_a_writer_came_between(path, monkeypatch):
    reader, stamps = read_only(path, monkeypatch), iter([1, 2, 3])
    with monkeypatch.context() as patch:
        patch.setattr(wal, "stamp", lambda file: next(stamps, 3) if file == path else None)
        reader.backup(path.with_name("copy"))
    assert next(stamps, None) is None
    assert sorted(file.name for file in path.parent.iterdir()) == ["copy", "g"]
    assert_holds(path.with_name("copy"), ["p1", "p2", "p3"])


def test_restoring_beside_open_readers(path, monkeypatch):
    gallery_of([3, 4, 5]).backup(path.with_name("backup"))  # the same counts, so only its contents differ
    readers = Gallery(path), read_only(path, monkeypatch), gallery_of([1, 2, 3])
    assert [reader.identify(walk_of(1)).name for reader in readers] == ["p1"] * 3
    restore(path, path.with_name("backup"))
    readers[2].restore(path.with_name("backup"))
    for reader in readers:
        assert [reader.identify(walk_of(person)).name for person in (1, 4)] == [None, "p4"]
    readers[0].enroll("p2", walk_of(2))
    readers[2].enroll("p2", walk_of(2))
    assert traces(path.parent, b"walk-1-") == 0


@pytest.mark.parametrize(
    "spoil",
    [
        Path.unlink,
        lambda path: os.truncate(path, 0),
        lambda path: os.truncate(path, 20_000),
        lambda path: path.write_bytes(path.read_bytes()[:100] + b"\xff" * 50_000),
        lambda path: crash_with_log(path, enrol_two),
        lambda path: (crash_with_log(path, enrol_two), path.unlink()),
    ],
)
def test_restoring_mends_a_damaged_gallery(path, spoil):
    with Gallery(path) as gallery:
        gallery.backup(path.with_name("backup"))
    spoil(path)
    restore(path, path.with_name("backup"))
    assert sorted(file.name for file in path.parent.iterdir()) == ["backup", "g"]
    assert path.stat().st_mode & 0o777 == 0o600
    assert_holds(path, ["p1", "p2", "p3"])


def test_a_wrong_restore_changes_nothing(path):
    (text := path.with_name("text")).write_text("notes\n" * 200)
    (cut := path.with_name("cut")).write_bytes(path.read_bytes()[:-4096] + bytes(4096))
    (empty := path.with_name("empty")).touch()
    with closing(sqlite3.connect(other := path.with_name("other"))) as sql:
        sql.execute("CREATE TABLE notes (text)")
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    wrong = text, other, path, path.parent
    for pair in [(path, file) for file in (*wrong, cut, empty, f"{path}2")] + [
        (file, path) for file in wrong
    ]:
        with pytest.raises(GaitError):
            restore(*pair)
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


@pytest.mark.parametrize("walk", [None, 2])
@pytest.mark.parametrize("cause", ["full disk", "kill", "reader"])
def test_retrying_an_erasure_finishes_it(path, monkeypatch, cause, walk):
    def killed_at_checkpoint():
        database.empty_log = die
        Gallery(path).remove("p2", walk)

    def without_room():
        connection.TIMEOUT_S = 0.05
        resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size // 2, resource.RLIM_INFINITY))
        with pytest.raises(GaitError, match="run the removal again"):
            (gallery := Gallery(path)).remove("p2", walk)
        die(gallery)

    def past_a_reader():
        connection.TIMEOUT_S = 0.05
        reader = sqlite3.connect(path)
        reader.executescript("BEGIN; SELECT * FROM people")
        with pytest.raises(GaitError, match="run the removal again"):
            (gallery := Gallery(path)).remove("p2", walk)
        die(gallery)

    killed({"kill": killed_at_checkpoint, "full disk": without_room, "reader": past_a_reader}[cause])
    with Gallery(path) as gallery:
        assert wal.has_log(path)
        assert gallery.remove("p2", walk) == 0
        assert not wal.has_log(path)
        assert traces(path.parent, b"walk-2-") == 0
        with pytest.raises(GaitError, match="nobody called"):
            gallery.remove("p2", walk)


def test_an_erasure_that_the_first_release_left_is_finished(path):
    with closing(sqlite3.connect(path)) as sql:
        sql.executescript(
            "PRAGMA secure_delete = OFF; PRAGMA foreign_keys = ON; DELETE FROM templates WHERE person = 2;"
            "DELETE FROM people WHERE id = 2; UPDATE state SET epoch = epoch + 1, people = 2, unscrubbed = 1"
        )
    assert traces(path.parent, b"walk-2-")
    with Gallery(path) as gallery:
        assert gallery.remove("p2") == 0
        assert not traces(path.parent, b"walk-2-")


@pytest.mark.parametrize("unnamed_files", [True, False])
@pytest.mark.parametrize("job", ["copying", "syncing", "saving"])
def test_a_stopped_backup_or_save_leaves_no_copy(path, monkeypatch, job, unnamed_files):
    def stopped():
        if job == "copying":
            backups.shutil.copyfileobj = die
        os.fsync = die
        copy = path.with_name("copy")
        small_model().save(copy) if job == "saving" else Gallery(path).backup(copy)

    if not unnamed_files:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    killed(stopped)
    if not hasattr(os, "O_TMPFILE"):
        assert list(path.parent.glob("gaitcore-*.part"))
        with Gallery(path) as gallery:
            gallery.remove("p1")
    assert {file.name for file in path.parent.iterdir()} <= {"g", "g-wal", "g-shm"}


def test_stale_drafts_are_removed_and_those_in_use_are_not(path):
    for name in ".0123456789abcdef.part", ".0123456789abcdef.part-journal", "film.part":
        path.with_name(name).write_text("left")
    with bundles.private_draft(path) as draft, Gallery(path) as gallery:
        gallery.backup(path.with_name("copy"))
        assert {file.name for file in path.parent.glob("*.part*")} == {"film.part", draft.name}
