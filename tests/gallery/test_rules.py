"""What enrolment refuses or leaves out, and when a name is withheld."""

from dataclasses import replace

import pytest
from walks import gallery_of, walk_of

from gaitcore import GaitError, Gallery
from gaitcore.gallery import search, searcher
from gaitcore.walks.groups import link_companions


def poor(walk):
    return replace(walk, quality=0.1, notes=("the legs are hidden",))


def track(walk, number, start, frames=60):
    return replace(walk, source="hall", track=number, start=start, stop=start + frames)


def test_a_poor_walk_is_refused_unless_forced_and_is_never_named():
    gallery = gallery_of(range(2, 5), model=None)
    with pytest.raises(GaitError, match=r"poor \(the legs are hidden"):
        gallery.enroll("ana", [poor(walk_of(1, 54)), poor(walk_of(1))])
    assert "ana" not in gallery
    gallery.enroll("ana", poor(walk_of(1)), force=True)
    for match in gallery.identify(poor(walk_of(1))), gallery.check("ana", poor(walk_of(1))):
        assert (match.name, match.poor, match.candidates[0].name) == (None, True, "ana")
        assert "legs are hidden" in match.reason


def test_a_poor_recording_does_not_hold_up_the_good_ones():
    gallery, bad = Gallery(), poor(walk_of(1))
    ids = gallery.enroll("ana", [bad, walk_of(1, 54)])
    assert [left.walk for left in ids.left_out] == [bad]
    assert [walk.poor for walk in gallery.walks("ana")] == [False]


def test_a_poor_pass_vouches_for_no_other():
    passes = [track(poor(walk_of(2)), 1, 0, frames=80), track(walk_of(2, 90, 1), 2, 100)]
    with pytest.raises(GaitError, match="is poor"):
        Gallery().enroll("ana", passes)
    assert len(Gallery().enroll("ana", passes, one_person=True)) == 1
    assert len(Gallery().enroll("ana", [*passes, walk_of(1)]).left_out) == 2


@pytest.mark.parametrize("people", [1, 3, 12])
@pytest.mark.parametrize("large", [False, True])
def test_someone_elses_walk_is_refused_unless_forced(monkeypatch, people, large):
    if large:
        for module in search, searcher:
            monkeypatch.setattr(module, "POOL", 8)
        monkeypatch.setattr(searcher, "CHECKED_TEMPLATES", 10)
    gallery = Gallery()
    for person in range(people):
        gallery.enroll(f"p{person}", walk_of(person))
    again = walk_of(people - 1, 90, people > 1)
    for name in {"new", "p0"} - {f"p{people - 1}"}:
        with pytest.raises(GaitError, match=f"plainly 'p{people - 1}'"):
            gallery.enroll(name, again)
    assert len(gallery.enrolments()) == people
    gallery.enroll(f"p{people - 1}", again)
    gallery.enroll("new", again, force=True)


def test_passers_by_and_poor_passes_are_left_out():
    passes = [
        track(walk_of(2), 1, 0),
        track(walk_of(1), 2, 100, frames=80),
        track(walk_of(1, 90, 1), 3, 200),
        track(poor(walk_of(1, 90, 2)), 4, 300),
    ]
    for options, left_out in (
        ({}, {1, 4}),
        ({"one_person": True}, {4}),
        ({"one_person": True, "force": True}, set()),
    ):
        ids = Gallery().enroll("ana", passes, **options)
        assert {walk.track for walk, _ in ids.left_out} == left_out
        assert ids == list(range(1, 5 - len(left_out)))
    reasons = {w.track: why for w, why in gallery_of([2, 3, 4], model=None).enroll("ana", passes).left_out}
    assert "plainly 'p2'" in reasons[1]
    assert "legs are hidden" in reasons[4]


def test_one_name_never_goes_to_two_people_in_view_together():
    gallery = gallery_of(range(4), model=None)
    walks = [
        track(walk_of(1, 90, 1), 1, 0),
        track(walk_of(1), 2, 30),  # nearer, being the enrolled walk
        track(walk_of(2, 90, 1), 3, 40),
        track(walk_of(1, 90, 1), 4, 500),
    ]
    linked, expected = link_companions(walks), [None, "p1", "p2", "p1"]
    assert [match.name for match in gallery.identify_many(walks)] == expected
    assert [gallery.identify(walk).name for walk in linked] == expected
    assert [gallery.verify("p1", walk) for walk in linked] == [False, True, False, True]
    assert "track 2" in gallery.identify(linked[0]).reason


def test_two_who_match_equally_are_both_unknown():
    twins = link_companions([track(walk_of(1, 90, 1), number, 0) for number in (1, 2)])
    assert [gallery_of(range(4), model=None).identify(walk).name for walk in twins] == [None, None]
