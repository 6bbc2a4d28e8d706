"""Erasing rewrites only a few pages, leaves no byte, and keeps a loaded index right."""

import sqlite3
import threading

import numpy as np
import pytest
from walks import gallery_of, walk_of

from gaitcore.gallery import erasure
from gaitcore.gallery.index import Index
from gaitcore.gallery.store import Store, Templates


def add(store, rng, dims):
    """A person of random bytes: their id, and the bytes."""
    name, secrets = rng.bytes(int(rng.integers(8, 40))).hex(), []
    person = store.add_person(name)
    for _ in range(rng.integers(1, 3)):
        features = rng.random((rng.integers(1, 6), dims), np.float32)
        source, digest, recording = rng.bytes(20).hex(), rng.bytes(32), rng.bytes(int(rng.integers(50, 6000)))
        store.add_walk(person, source, digest, recording, Templates(*np.ones((2, len(features))), features))
        secrets += [source.encode(), digest, recording, *map(bytes, features)]
    return person, [name.encode(), *secrets]


def leaks(path, dims):
    """Enrol and erase at random. How many erased people left some of their bytes?"""
    rng, store, found = np.random.default_rng(dims), Store(path), 0
    with store.writer() as sql:
        sql.execute("PRAGMA synchronous = OFF")
    with store.transaction(write=True):
        people = dict(add(store, rng, dims) for _ in range(120))
    for _ in range(90):
        secrets = people.pop(person := int(rng.choice(list(people))))
        with store.transaction(write=True):
            store.remove(person, None)
            people.update(add(store, rng, dims) for _ in range(rng.random() < 0.3))
        data = path.read_bytes()
        found += any(part in data for secret in secrets for part in (secret[:16], secret[-16:]))
    with store.transaction() as sql:
        assert sql.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        kept = sql.execute("SELECT features FROM templates UNION SELECT data FROM recordings").fetchall()
    assert {blob for (blob,) in kept} <= {secret for secrets in people.values() for secret in secrets}
    store.close()
    return found


def test_no_byte_stays_in_any_table(tmp_path):
    assert leaks(tmp_path / "g", 60) == 0


def stale_copies(shortest, longest):
    """Delete most of a table at random. How many copies of rows lie in unused space, now and then?"""
    rng, sql, found = np.random.default_rng(0), sqlite3.connect(":memory:", isolation_level=None), 0
    sql.executescript("PRAGMA secure_delete = ON; CREATE TABLE t (id INTEGER PRIMARY KEY, data BLOB)")
    rows = [b"MARK" + rng.bytes(int(rng.integers(shortest, longest))) for _ in range(1200)]
    sql.executemany("INSERT INTO t VALUES (?, ?)", enumerate(rows))
    left = list(range(len(rows)))
    while len(left) > 200:
        doomed = left[(first := rng.integers(len(left))) : first + rng.integers(1, 4)]
        erasure.delete_rows(sql, "t", "data", doomed)
        del left[first : first + len(doomed)]
        if len(left) % 10 == 0:
            found += sql.serialize().count(b"MARK") > len(left)
    assert sql.execute("SELECT data FROM t").fetchall() == [(rows[row],) for row in left]
    sql.close()
    return found


@pytest.mark.parametrize("sizes", [(30, 600), (1020, 1021), (50, 6000)])
def test_rows_that_move_leave_no_copy(sizes):
    assert stale_copies(*sizes) == 0


def test_deleting_alone_would_leave_copies(monkeypatch):
    monkeypatch.setattr(erasure, "REACH_PAGES", 0)
    assert stale_copies(30, 600) > 0


def test_an_index_follows_enrolments_and_erasures():
    rng, store, people = np.random.default_rng(0), Store(None), []
    index = Index(store, 8)
    for step in range(60):
        with store.transaction(write=True):
            # The latest are erased too, so that their templates' ids are used again.
            for place in (-1, step % 50)[: step % 3]:
                store.remove(people.pop(place), None)
            people += [add(store, rng, 8)[0] for _ in range(step % 4 if step else 300)]
        with store.transaction():
            owners, templates = store.templates_of(sorted(people), 8)
            probes = np.concatenate([templates.features[-2:], rng.random((2, 8), np.float32)])
            distances = np.abs(probes[:, None] - templates.features).sum(2)
            expected = [list(dict.fromkeys(np.sort(people)[owners[row.argsort()]]))[:5] for row in distances]
            for searched in index, Index(store, 8):
                assert [list(found) for found in searched.nearest(probes, 5, store.state())] == expected


def test_other_threads_search_during_an_erasure(tmp_path, monkeypatch):
    gallery, rebuild, seen = gallery_of([1, 2], path=tmp_path / "g"), erasure.rebuild, []

    def search_meanwhile(*arguments):
        searching = threading.Thread(target=lambda: seen.append(gallery.identify(walk_of(2)).name))
        searching.start()
        searching.join(20)
        assert seen
        rebuild(*arguments)

    monkeypatch.setattr(erasure, "rebuild", search_meanwhile)
    gallery.remove("p1")
    assert seen == ["p2", "p2"]
