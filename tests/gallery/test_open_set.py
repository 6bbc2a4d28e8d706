"""Strangers who share a trait with one enrolled person, and tracks that show many views."""

import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from walks import small_model, walk_of

import gaitcore
from gaitcore import kernels

FORMATS = Path(__file__).parents[1] / "formats"
ORDINARY, MEMBER, STRANGERS = range(1, 7), 11, range(20, 40)


def hedge(masks):
    masks[:, 56:] = 0


def umbrella(masks):
    masks[:, :7, 14:50] = masks[:, :10, 31:33] = 1


def box(masks):
    masks[:, 28:42, 14:32] = 1


@cache
def walk_with(prop, person, seed):
    """Its quality stays high, so only the open-set tests can refuse it."""
    walk = walk_of(person, 90, seed)
    masks = np.pad(kernels.unpack(walk.segments[0].bits), ((0, 0), (8, 0), (0, 0)))
    prop(masks)
    return replace(walk, segments=[replace(walk.segments[0], bits=kernels.align_silhouettes(masks).bits)])


def with_member(prop, model, others=ORDINARY, path=None):
    gallery = gaitcore.Gallery(path, model)
    for person in others:
        gallery.enroll(str(person), walk_of(person), force=True)
    gallery.enroll("member", walk_with(prop, MEMBER, 0), force=True)
    return gallery


def named(gallery, prop):
    return sum(m.name is not None for m in gallery.identify_many(walk_with(prop, p, 1) for p in STRANGERS))


@pytest.mark.parametrize("prop", [hedge, umbrella, box])
@pytest.mark.parametrize("model", [gaitcore.built_in_model, small_model])
@pytest.mark.parametrize("others", [ORDINARY, ()])
def test_the_only_one_of_a_kind_does_not_name_the_rest_of_it(prop, model, others):
    gallery = with_member(prop, model(), others)
    assert named(gallery, prop) == 0
    assert not any(gallery.verify("member", walk_with(prop, person, 1)) for person in STRANGERS)


def test_it_is_the_look_alike_test_that_refuses_them():
    model = small_model()
    without = replace(model, lookalikes=replace(model.lookalikes, mean=-9))
    assert named(with_member(umbrella, without), umbrella) > 10


def test_the_member_is_still_named_by_a_walk_that_shares_more_than_the_trait():
    gallery = with_member(umbrella, gaitcore.built_in_model())
    assert gallery.identify(walk_with(umbrella, MEMBER, 1)).name == "member"


@pytest.mark.parametrize("kind", ["1-lda", "1-net"])
def test_a_gallery_of_format_1_is_guarded_too(kind, tmp_path):
    gallery = with_member(umbrella, None, path=shutil.copy(FORMATS / f"{kind}.db", tmp_path))
    assert named(gallery, umbrella) <= 1  # these models have a few dimensions, and poor statistics
    gallery.migrate(replace(gallery.model, lookalikes=replace(gallery.model.lookalikes, mean=-9)))
    assert named(gallery, umbrella) >= 5


def test_a_trait_in_one_of_a_persons_many_walks_is_found():
    gallery = with_member(umbrella, small_model())
    gallery.enroll("member", [walk_of(MEMBER, view) for view in (18, 162)], force=True)
    gallery.enroll("other", [walk_of(12, 18), walk_with(box, 12, 0), walk_of(12, 162)], force=True)
    assert named(gallery, umbrella) == named(gallery, box) == 0


def track(person, views):
    """One cycle at each view."""
    segments = [walk_of(person, view, 1).segments[0] for view in views]
    cut = [replace(segment, bits=segment.bits[: round(segment.period)], frames=None) for segment in segments]
    return replace(walk_of(person), segments=cut)


@pytest.mark.parametrize("enrolled", [(90,), (18, 54, 90, 126, 162)])
def test_a_track_of_many_views_is_surer_than_its_best_view(enrolled):
    gallery, views = gaitcore.Gallery(), (0, 36, 72, 90, 108, 144)
    for person in range(8):
        gallery.enroll(str(person), [walk_of(person, view) for view in enrolled], force=True)
    whole, best = (gallery.identify_many(track(p, seen) for p in range(8)) for seen in (views, [90]))
    assert [match.candidates[0].name for match in whole] == list("01234567")
    gains = [one.false_accept / ours.false_accept for ours, one in zip(whole, best, strict=True)]
    assert min(gains) > 0.99
    assert max(gains) > 2
    assert not any(match.name for match in gallery.identify_many(track(p, views) for p in range(8, 16)))


@pytest.mark.parametrize("prop", [hedge, umbrella])
def test_a_trait_that_the_whole_site_has_stops_nobody_from_being_named(prop):
    gallery = gaitcore.Gallery()
    for person in range(10):
        gallery.enroll(str(person), walk_with(prop, person, 0), force=True)
    names = [match.name for match in gallery.identify_many(walk_with(prop, p, 1) for p in range(10))]
    assert sum(name == str(person) for person, name in enumerate(names)) >= 8
    assert named(gallery, prop) == 0
