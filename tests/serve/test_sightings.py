import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from serving import ended
from walks import walk_of

from gaitcore import GaitError, Gallery
from gaitcore.cli import main
from gaitcore.gallery import sightings_file
from gaitcore.site import Sightings
from gaitcore.site import sightings as module

DAY = 86400


@pytest.fixture
def sightings(gallery):
    with closing(Sightings(gallery)) as sightings:
        yield sightings


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir() if path.is_file())


def records(folder):
    with closing(sqlite3.connect(folder / "people.db.sightings")) as sql:
        return dict(sql.execute("SELECT * FROM recordings"))


def heavy(gallery, seed):
    """A sighting of about 100 kB."""
    noise = np.random.default_rng(seed).integers(0, 256, (380, 380, 3), np.uint8)
    return replace(ended(gallery, 3), picture=noise)


def test_a_sighting_comes_back_whole_from_a_private_file(gallery, sightings, tmp_path):
    event = ended(gallery, 1)
    id_ = sightings.add("door", event, 1_700_000_000)
    with closing(Sightings(gallery)) as again:
        (one,) = again.latest()
        assert (one.id, one.camera, one.name) == (id_, "door", "person-1")
        assert (one.time, one.candidates) == ("2023-11-14T22:13:20.000+00:00", list(event.candidates))
        assert np.array_equal(again.walk(id_).samples[0].bits, event.walk.samples[0].bits)
        assert again.picture(id_).startswith(b"\xff\xd8")
    assert (tmp_path / "people.db.sightings").stat().st_mode & 0o777 == 0o600


def test_filters(gallery, sightings):
    for when, (camera, person) in enumerate([("door", 1), ("yard", 3), ("yard", 2)], 1):
        sightings.add(camera, ended(gallery, person), when)
    sightings.label([3], "person-2")

    def ids(**conditions):
        return [one.id for one in sightings.latest(**conditions)]

    assert (ids(), ids(limit=1), ids(before=3), ids(camera="yard")) == ([3, 2, 1], [3], [2, 1], [3, 2])
    assert (ids(name="person-1"), ids(name="nobody"), ids(unknown=True)) == ([1], [], [2])
    assert (ids(reviewed=False), ids(until=datetime.fromtimestamp(2, UTC))) == ([2, 1], [2, 1])


def test_labels_are_logged_and_need_someone_enrolled(gallery, sightings):
    first, second = (sightings.add("door", ended(gallery, 1, seed)) for seed in (1, 2))
    sightings.label([first], "person-1", "kim")
    (corrected,) = sightings.label([second], "person-2", "lee")
    assert (corrected.name, corrected.matched, corrected.reviewed) == ("person-2", "person-1", True)
    for ids, name in ([first], "nobody"), ([first, 99], None):
        with pytest.raises(LookupError):
            sightings.label(ids, name)
    assert sightings.get(first).name == "person-1"
    log = [(entry.actor, entry.action, entry.name) for entry in sightings.audit_log()]
    assert log == [("lee", "corrected", "person-2"), ("kim", "confirmed", "person-1")]


def test_three_days_by_default(gallery, sightings, tmp_path):
    for seed, days in (1, 3.01), (2, 2.99):
        sightings.add("door", ended(gallery, 1, seed), time.time() - days * DAY)
    old = records(tmp_path)[1]
    assert sightings.expire() == 1
    assert [one.id for one in sightings.latest()] == [2]
    assert old[600:632] not in on_disk(tmp_path)


def test_the_cap_takes_unreviewed_sightings_first(gallery, tmp_path):
    with closing(Sightings(gallery, max_mb=1)) as sightings:
        sightings.label([sightings.add("door", heavy(gallery, 0))], None)
        last = [sightings.add("door", heavy(gallery, seed)) for seed in range(1, 16)][-1]
        kept = [one.id for one in sightings.latest()]
    assert kept[0] == last and kept[-1] == 1 and 2 not in kept and len(kept) > 5
    assert (tmp_path / "people.db.sightings").stat().st_size <= 1e6


def test_the_file_stops_growing_on_a_disk_that_is_nearly_full(gallery, sightings, tmp_path, monkeypatch):
    monkeypatch.setattr(module.shutil, "disk_usage", lambda _: SimpleNamespace(free=1 << 20))
    monkeypatch.setattr(module, "LEAST_BYTES", 500_000)
    last = [sightings.add("door", heavy(gallery, seed)) for seed in range(10)][-1]
    assert sightings.latest()[0].id == last
    assert (tmp_path / "people.db.sightings").stat().st_size <= 500_000


@pytest.mark.parametrize("by", ["library", "command", "link"])
def test_remove_leaves_no_trace_of_a_person(gallery, sightings, tmp_path, monkeypatch, by):
    monkeypatch.setattr(sightings_file, "ERASED_AT_ONCE", 2)
    ids = {(p, seed): sightings.add("door", ended(gallery, p, seed)) for seed in (1, 2) for p in (1, 2, 3)}
    sightings.label([ids[3, 1]], "person-1")
    sightings.label([ids[1, 2]], "person-2")
    theirs, stored = {ids[1, 1], ids[3, 1]}, records(tmp_path)
    assert b"person-1" in on_disk(tmp_path) and stored[ids[1, 1]][100:132] in on_disk(tmp_path)
    if by == "library":
        gallery.remove("person-1")
    else:
        (tmp_path / "links").mkdir()
        (link := tmp_path / "links" / "other.db").symlink_to(gallery.path)
        path = link if by == "link" else gallery.path
        assert CliRunner().invoke(main, ["remove", str(path), "person-1"]).exit_code == 0
    left = on_disk(tmp_path)
    assert b"person-1" not in left
    assert not any(stored[id_][at : at + 32] in left for id_ in theirs for at in range(300, 2000, 100))
    assert records(tmp_path) == {id_: data for id_, data in stored.items() if id_ not in theirs}
    assert {one.name for found in sightings.latest() for one in found.candidates} == {"person-2"}
    erasure, _, label = sightings.audit_log()
    assert (erasure.action, erasure.name, erasure.person) == ("erased a person", None, label.person)


def test_an_erasure_that_was_cut_short_is_finished(gallery, sightings, tmp_path, monkeypatch):
    sightings.add("door", ended(gallery, 1))
    with monkeypatch.context() as patch:
        patch.setattr(sightings_file, "forget", lambda *_, **__: False)
        gallery.remove("person-1")
    assert gallery.remove("person-1") == 0
    assert not sightings.latest() and b"person-1" not in on_disk(tmp_path)
    with pytest.raises(GaitError, match="nobody called"):
        gallery.remove("person-1")


def test_a_track_that_ends_after_its_person_is_removed_is_not_kept(gallery, sightings, tmp_path):
    own, other = ended(gallery, 1), ended(gallery, 2)
    gallery.remove("person-1")
    assert sightings.add("door", own) is None
    assert sightings.add("door", other)
    assert b"person-1" not in on_disk(tmp_path)


def test_a_gallery_with_no_site_gets_no_file(gallery, tmp_path):
    gallery.remove("person-1")
    assert not list(tmp_path.glob("*.sightings"))


def test_bad_files_and_settings(gallery, tmp_path):
    with pytest.raises(GaitError, match="give a path"):
        Sightings(Gallery())
    with pytest.raises(GaitError, match="keep_days"):
        Sightings(gallery, keep_days=float("nan"))
    path = tmp_path / "people.db.sightings"
    path.write_bytes(b"notes\n" * 200)
    with pytest.raises(GaitError, match="damaged or holds no sightings"):
        Sightings(gallery)
    assert path.read_bytes() == b"notes\n" * 200
    path.unlink()
    with Gallery(path) as other:
        other.enroll("ana", walk_of(1))
    with pytest.raises(GaitError, match="not of sightings"):
        Sightings(gallery)
