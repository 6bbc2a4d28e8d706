import gc
import tracemalloc
from itertools import chain

import numpy as np
import pytest
from footage import gallery_of, passing

from gaitcore import Calibration, GaitError, Gallery, RigWalk, Stream, simulate, train
from gaitcore.gallery import Match
from gaitcore.pipeline.naming import Verdict
from gaitcore.volumetric.simulated import filmed_template


def story(events):
    return [(event.kind, event.track, event.name) for event in events]


def test_the_known_are_named_while_in_view_and_a_stranger_is_not():
    events = list(Stream(gallery_of(1, 2, 3)).run(chain(passing(2), passing(9), passing(1))))
    assert story(events) == [
        ("named", 1, "p2"),
        ("ended", 1, "p2"),
        ("ended", 2, None),
        ("named", 3, "p1"),
        ("ended", 3, "p1"),
    ]
    assert events[0].frame < events[1].frame - 25 and events[0].seconds == events[0].frame / 25


def test_a_clip_shorter_than_the_warm_up_is_still_worked_through():
    assert story(Stream(gallery_of(1, 2)).run(passing(1)[50:98])) == [("named", 1, "p1"), ("ended", 1, "p1")]


@pytest.mark.parametrize("convert", [lambda mask: mask, lambda mask: mask > 0, lambda mask: mask // 255])
def test_masks_are_taken_as_they_are(convert):
    assert story(Stream(gallery_of(1, 2)).run(map(convert, passing(1, masks=True))))[-1] == ("ended", 1, "p1")


def test_dropped_frames_do_not_break_a_track():
    stream = Stream(gallery_of(1, 2))
    events = [event for n, frame in enumerate(passing(1)) if n % 5 < 3 for event in stream.push(frame, n)]
    assert story(events + stream.finish()) == [("named", 1, "p1"), ("ended", 1, "p1")]


def test_a_long_gap_or_a_new_size_ends_the_tracks():
    stream, masks = Stream(Gallery()), passing(1, masks=True)
    for number, last in (500, masks[0]), (None, masks[0, :100]):
        assert not [event for mask in masks[:70] for event in stream.push(mask)]
        assert [event.kind for event in stream.push(last, number)] == ["ended"]


def test_it_sees_an_enrolment_and_a_removal_made_meanwhile(tmp_path):
    stream, other = Stream(Gallery(tmp_path / "g.db", false_accept=0.05)), Gallery(tmp_path / "g.db")
    assert story(stream.run(passing(1))) == [("ended", 1, None)]
    other.enroll("ana", gallery_of(1).walks("p1"))
    assert story(stream.run(passing(1)))[-1] == ("ended", 2, "ana")
    other.remove("ana")
    assert story(stream.run(passing(1))) == [("ended", 3, None)]


def test_a_name_needs_two_looks_to_come_to_change_and_to_go():
    verdict, names = Verdict(1, 0, 0), []
    for name in "ana", None, "ana", "ana", "bo", "ana", "bo", "bo", None, None:
        verdict.look(Match(name, [], 1e-4 if name else 0.5), 0, 0.01)
        names.append(verdict.name)
    assert names == [None] * 3 + ["ana"] * 4 + ["bo", "bo", None]


def test_a_match_that_only_just_passes_does_not_win_by_being_looked_at_often():
    verdict = Verdict(1, 0, 0)
    assert not any(verdict.look(Match("ana", [], 0.009), 0, 0.01) for _ in range(20))


def test_someone_who_is_like_nobody_is_looked_at_less_often_until_that_changes():
    verdict, times = Verdict(1, 0, 1), []
    for chance in 0.9, 0.9, 0.9, 0.9, 0.9, 1e-4:
        verdict.look(Match("ana" if chance < 0.01 else None, [], chance), verdict.due_s, 0.01)
        times.append(verdict.due_s)
    assert times == [2, 4, 8, 16, 24, 24.5]


def test_frames_that_were_looked_at_once_do_not_confirm_a_name():
    masks, stream = passing(1, masks=True), Stream(gallery_of(1, 2))
    numbers = iter(range(len(masks)))
    while not any(verdict.match for verdict in stream._verdicts.values()):
        assert not stream.push(masks[next(numbers)])
    assert [verdict.match.name for verdict in stream._verdicts.values()] == ["p1"]
    assert not [event for _ in range(25) for event in stream.push(0 * masks[0])]


def test_nor_do_they_confirm_one_when_a_long_track_ends():
    masks, stream = iter(passing(1, masks=True)), Stream(gallery_of(1, 2))
    while not any(verdict.match for verdict in stream._verdicts.values()):
        stream.push(next(masks))
    [verdict] = stream._verdicts.values()
    assert verdict.match.name == "p1"
    verdict.since_s -= 60
    assert story(stream.finish()) == [("ended", 1, None)]


def test_memory_does_not_grow_with_a_track():
    walker, camera = simulate.Walker.random(1), simulate.camera_at(90, size=(128, 96))
    [*masks] = (mask for (mask,) in simulate.film([walker.walk([(-1.5, 0), (1.5, 0)], fps=10)], [camera]))
    stream, used = Stream(Gallery(), fps=10), []
    tracemalloc.start()
    for _ in range(2):
        assert not [event for mask in (masks + masks[::-1]) * 6 for event in stream.push(mask)]
        gc.collect()
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[1] - used[0] < 512 * len(masks) * 6  # half of what the silhouettes alone would take


@pytest.mark.parametrize(
    "frame", [None, np.zeros((40, 40)), np.zeros((40, 40, 2), np.uint8), np.zeros((0, 0), bool)]
)
def test_what_is_no_frame_is_refused(frame):
    with pytest.raises(GaitError, match="uint8 BGR"):
        Stream(Gallery()).push(frame)


@pytest.mark.parametrize("film", [simulate.film, simulate.film_colour])
def test_a_rig_streams_too(film):
    rig = Calibration(tuple(simulate.camera_ring(4, size=(240, 180))))
    walks = {
        f"p{n}": [simulate.Walker.random(n).walk([(-2, 0), (2, 0)], seed) for seed in range(3)]
        for n in (1, 2)
    }
    known = {
        name: [RigWalk.from_template(filmed_template(motion, rig.cameras)) for motion in motions[:2]]
        for name, motions in walks.items()
    }
    gallery = Gallery(model=train(known), false_accept=0.5)
    for name in known:
        gallery.enroll(name, known[name])
    stream = Stream(gallery, calibration=rig)
    assert story(stream.run(film(walks["p2"][2:], rig.cameras)))[-1] == ("ended", 1, "p2")
    with pytest.raises(GaitError, match="1 pictures for 4 cameras"):
        stream.push([passing(1)[0]])
    with pytest.raises(GaitError, match="walks from a rig"):
        Stream(gallery)
