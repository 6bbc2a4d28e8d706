from dataclasses import replace

import numpy as np
import pytest
from walks import gallery_of, small_model, walk_of

import gaitcore
from gaitcore import GaitError, Gallery, Matching
from gaitcore.base import threads
from gaitcore.gallery import search, searcher


def test_known_people_are_named_and_strangers_are_not():
    gallery = gallery_of(range(8), model=None)
    matches = gallery.identify_many([walk_of(person, 90, 1) for person in range(16)], top=3)
    assert sum(match.name == f"p{person}" for person, match in enumerate(matches)) >= 7
    assert [match.name for match in matches[8:]] == [None] * 8
    for match in matches:
        assert len({candidate.name for candidate in match.candidates}) == 3
        assert match.candidates == sorted(match.candidates, key=lambda candidate: candidate.distance)


def test_many_walks_are_shared_among_threads_and_keep_their_order(monkeypatch):
    gallery, walks = gallery_of(range(4)), [replace(walk_of(n % 7, 90, 1)) for n in range(200)]
    monkeypatch.setattr(threads, "_count", 3)
    for match, walk in zip(gallery.identify_many(walks), walks, strict=True):
        alone = gallery.identify(replace(walk))
        assert (match.name, match.false_accept) == (alone.name, pytest.approx(alone.false_accept, rel=0.01))


def test_a_gallery_of_one_does_not_name_everyone():
    gallery = gallery_of([1], model=None)
    assert [gallery.identify(walk_of(person, 90, 1)).name for person in range(1, 9)] == ["p1"] + [None] * 7
    assert gallery.verify("p1", walk_of(1, 90, 1)) is True
    assert gallery.verify("p1", walk_of(2, 90, 1)) is False


def test_one_person_under_many_names_does_not_let_strangers_in():
    gallery = gallery_of(range(2, 8))
    for number in range(100):
        gallery.enroll(f"copy {number}", walk_of(2), force=True)
    assert not any(
        match.name for match in gallery.identify_many([walk_of(person) for person in range(8, 16)])
    )


def test_people_behind_one_hedge_are_not_taken_for_each_other():
    def hidden(person):
        return gaitcore.Walk.from_masks(gaitcore.kernels.unpack(walk_of(person).segments[0].bits)[:, :45], 90)

    for person in range(6):
        gallery = Gallery()
        gallery.enroll("ana", hidden(person), force=True)
        assert not any(match.name for match in gallery.identify_many(map(hidden, range(6, 12))))


def test_the_rate_moves_the_threshold():
    gallery = gallery_of(range(4))
    chance = gallery.identify(walk_of(1, 70, 1)).false_accept
    for rate, name in (chance * 1.01, "p1"), (chance / 1.01, None):
        assert gallery_of(range(4), false_accept=rate).identify(walk_of(1, 70, 1)).name == name


def test_verify_says_no_when_identify_names_another():
    gallery = gallery_of(range(4), false_accept=0.999)
    assert [gallery.verify(f"p{person}", walk_of(1, 90, 1)) for person in range(4)] == [
        False,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("matching", [Matching(), Matching(1, False), Matching(4, False), Matching(8)])
def test_people_enrolled_at_different_views_compete_fairly(matching):
    gallery = gallery_of(range(4), (54, 126), matching=matching)
    for person in range(4, 8):
        gallery.enroll(f"p{person}", walk_of(person))
    assert (
        gallery.distances([walk_of(person, 90, 1) for person in range(8)]).argmin(1) == np.arange(8)
    ).sum() >= 7


def test_a_large_gallery_shortlists_the_same_people(monkeypatch):
    probes = [walk_of(person, 90, 1) for person in range(12)]
    expected = gallery_of(range(12)).identify_many(probes, top=2)
    for module in search, searcher:
        monkeypatch.setattr(module, "POOL", 4)
    monkeypatch.setattr(searcher, "SHORTLIST", 6)
    gallery = gallery_of(range(10))
    assert gallery.identify(probes[9]).candidates[0].name == "p9"
    gallery.enroll("p10", walk_of(10))
    gallery.enroll("p11", walk_of(11))
    assert gallery.identify_many([]) == []
    for found, match in zip(gallery.identify_many(probes, top=2), expected, strict=True):
        assert [(c.name, pytest.approx(c.distance, abs=1e-4)) for c in found.candidates] == [
            (c.name, c.distance) for c in match.candidates
        ]
    assert len(gallery.identify(probes[0], top=50).candidates) == 12
    gallery.remove("p9")
    assert "p9" not in [candidate.name for candidate in gallery.identify(probes[9]).candidates]


def test_a_removed_neighbour_leaves_no_trace_in_supplemented_views():
    without, removed = gallery_of(range(3), (54, 90)), gallery_of(range(4), (54, 90))
    for gallery in without, removed:
        gallery.enroll("lacking", walk_of(5, 54))
    before = removed.distances([walk_of(5)])[0, 0]
    removed.remove("p3")
    assert np.array_equal(removed.distances([walk_of(5)]), without.distances([walk_of(5)]))
    assert before != removed.distances([walk_of(5)])[0, 0]


def test_walks_are_listed_kept_once_and_removed_one_by_one():
    gallery = gallery_of([1], (54, 270))
    first, second = gallery.enrolments("p1")
    assert (first.views, second.views, second.source) == ((54,), (90,), "walk-1-270-0")
    assert gallery.enroll("p1", walk_of(1, 54)) == [first.id]
    assert gallery.remove("p1 ", np.int64(first.id)) == 1
    assert [walk.source for walk in gallery.walks("p1")] == ["walk-1-270-0"]
    with pytest.raises(GaitError, match="has no walk"):
        gallery.remove("p1", first.id)
    gallery.remove("p1", second.id)
    assert (gallery.names, len(gallery)) == ([], 0)


@pytest.mark.parametrize("name", ["Robert'); DROP TABLE people;--", "李 雷", "007", "a\nb", "%"])
def test_any_text_is_a_name(name):
    gallery = gallery_of([2])
    gallery.enroll(name, walk_of(1))
    assert gallery.identify(walk_of(1)).name == name
    gallery.remove(name)
    assert gallery.names == ["p2"]


def test_both_spellings_of_an_accent_are_one_person():
    gallery = Gallery(model=small_model())
    gallery.enroll("Jose\u0301", walk_of(1))
    assert "Jos\xe9" in gallery


@pytest.mark.parametrize(
    "misuse",
    [
        lambda gallery: gallery.enroll(" ", walk_of(1)),
        lambda gallery: gallery.enroll("\udcff", walk_of(1)),
        lambda gallery: gallery.enroll("ana", []),
        lambda gallery: gallery.enroll("ana", [walk_of(1), "walk.avi"]),
        lambda gallery: gallery.identify([walk_of(1)]),
        lambda gallery: gallery.identify(walk_of(1), top=0),
        lambda gallery: gallery.verify("ana", walk_of(1)),
        lambda gallery: gallery.remove("ana"),
        lambda gallery: gallery.migrate(gaitcore.built_in_model("rig")),
        lambda _: Gallery().identify(walk_of(1)),
        lambda _: Gallery(false_accept=1),
        lambda _: Gallery(small_model()),
        lambda _: Gallery(model=gaitcore.built_in_model("rig")).enroll("ana", walk_of(1)),
    ],
)
def test_misuse_is_an_error_and_changes_nothing(misuse):
    gallery = gallery_of([1])
    with pytest.raises(GaitError):
        misuse(gallery)
    assert gallery.names == ["p1"]
    assert gallery.identify(walk_of(1)).name == "p1"


def test_migrating_equals_enrolling_again_and_other_users_follow(tmp_path):
    gallery = gallery_of(range(3), (54, 90), tmp_path / "g")
    other = Gallery(tmp_path / "g")
    other.identify(walk_of(1))
    with pytest.raises(GaitError, match="gaitcore migrate"):
        Gallery(tmp_path / "g", gaitcore.built_in_model())
    gallery.migrate()
    expected = gallery_of(range(3), (54, 90), model=None).distances([walk_of(1, 70)])
    assert other.distances([walk_of(1, 70)]) == pytest.approx(expected, abs=1e-3)
