import logging
import os
import socket
import threading
import time
from dataclasses import replace

import cv2
import footage
import numpy as np
import pytest
from loopback import network_camera
from serving import ended, until
from walks import walk_of

from gaitcore import GaitError, Gallery, Walk, built_in_model
from gaitcore.gallery.sightings_file import StorageError
from gaitcore.site import CameraSettings, Site, WalkGroups, Watcher, cameras, learning, pictures
from gaitcore.site import site as module
from gaitcore.site.child import Child
from gaitcore.site.people import profiles


def masks(person):
    return footage.passing(person, masks=True)


def test_cameras_share_a_gallery_and_none_holds_up_another(tmp_path, caplog):
    release, heard = threading.Event(), []

    def stalling():
        yield masks(1)[0]
        release.wait()

    def faulty():
        yield masks(1)[0]
        raise RuntimeError("a bug")

    sources = {
        "stalled": stalling, "faulty": faulty, "missing": tmp_path / "none.mp4",
        "door": lambda: masks(1), "yard": lambda: masks(3),
    }  # fmt: skip
    with Gallery(tmp_path / "people.db") as gallery:
        gallery.enroll("ana", Walk.from_masks(masks(1)))
        site = Site(gallery, [CameraSettings(*one) for one in sources.items()])
        site.subscribe(lambda _: 1 / 0)
        site.subscribe(heard.append)
        with site:
            until(lambda: len(site.sightings.latest()) == 2)
            release.set()
            site.wait()
            assert {(one.camera, one.name) for one in site.sightings.latest()} == {
                ("door", "ana"),
                ("yard", None),
            }
    states = {name: one.health.state for name, one in site.cameras.items()}
    assert list(states.values()) == ["finished", "failed", "failed", "finished", "finished"]
    kinds = [one["event"] for one in heard if one.get("camera") == "door" and one["event"] != "camera"]
    assert kinds == ["named", "ended", "sighting"]
    assert "a bug" in caplog.text and "none.mp4" in caplog.text


def test_a_camera_that_is_down_at_the_start_is_tried_again(gallery, monkeypatch, caplog):
    monkeypatch.setattr(cameras, "RETRY_S", (0.02,))
    caplog.set_level(logging.INFO)
    opened, real = [], cameras.Stream.watch
    with socket.socket() as closed, network_camera([[masks(1)[0]] * 500], 50) as url:
        closed.bind(("127.0.0.1", 0))
        dead = f"http://user:secret@127.0.0.1:{closed.getsockname()[1]}/live"

        def watch(stream, source, *rest):
            opened.append(watcher.health)
            return real(stream, source if len(opened) < 3 else url, *rest)

        monkeypatch.setattr(cameras.Stream, "watch", watch)
        watcher = Watcher(gallery, CameraSettings("door", dead), lambda *_: None)
        watcher.start()
        until(lambda: watcher.health.frames > 5)
        assert (watcher.health.state, watcher.health.message) == ("live", None)
        watcher.stop()
        assert watcher.join(30)
    assert [one.state for one in opened] == ["connecting", "offline", "offline"]
    assert opened[1].message and "secret" not in f"{opened} {caplog.text} {watcher.settings}"
    assert caplog.text.count("door:") == 1


def test_regions_take_effect_and_outlast_a_restart(gallery):
    camera, most = CameraSettings("door", lambda: masks(1)), [[[0, 10], [264, 10], [264, 198], [0, 198]]]
    with Site(gallery, [camera]) as site:
        site.wait()
        with pytest.raises(GaitError, match="whole picture"):
            site.ignore("door", [[[0, 0], [264, 0], [264, 198], [0, 198]]])
        site.ignore("door", most)
    with Site(gallery, [camera]) as site:
        site.wait()
        assert site.camera("door").regions == most and len(site.sightings.latest()) == 1


def test_events_go_out_and_sightings_wait_while_the_disk_is_full(gallery, site, monkeypatch):
    def full(*_):
        raise StorageError("the disk is full")

    heard = []
    site.subscribe(heard.append)
    monkeypatch.setattr(module, "WAITING", 2)
    with monkeypatch.context() as patch:
        patch.setattr(site.sightings, "add", full)
        for seed in 1, 2, 1:
            site._take("door", ended(gallery, 1, seed))
        until(lambda: site.storage_error)
        assert ([one["event"] for one in heard], site.waiting, site.lost) == (["ended"] * 3, 2, 1)
    until(lambda: not site.storage_error)
    assert [one.track for one in site.sightings.latest()] == [2, 1]


def test_repeat_unknowns_are_grouped_and_enrolled_at_once(gallery, site):
    ids = {
        (p, seed): site.sightings.add("door", ended(gallery, p, seed)) for seed in (1, 2) for p in (1, 3, 4)
    }
    groups = [{one.id for one in group} for group in site.unknowns()]
    assert groups == [{ids[4, 1], ids[4, 2]}, {ids[3, 1], ids[3, 2]}]
    review = site.enroll([*sorted(groups[1]), ids[1, 1]], "cem", "kim")
    assert list(review.left_out) == [ids[1, 1]] and "person-1" in review.left_out[ids[1, 1]]
    assert gallery.identify(walk_of(3)).name == "cem"
    assert [{one.id for one in group} for group in site.unknowns()] == groups[:1]
    with pytest.raises(GaitError, match="is enrolled as walk"):
        site.enroll([ids[3, 1]], "someone else", force=True)
    assert "someone else" not in gallery
    gallery.remove("cem", site.sightings.get(ids[3, 1]).enrolled)
    assert [one.id for one in site.sightings.latest(name="cem")] == [ids[3, 2]]


def test_two_who_are_in_view_together_are_never_one_person(gallery, site):
    walks = [replace(walk_of(3, 90, seed), source="door", track=seed) for seed in (1, 2)]
    assert WalkGroups(built_in_model()).update([0, 1], walks.__getitem__) == [[1], [0]]
    ids = [site.sightings.add("door", ended(gallery, 3, walk=walk)) for walk in walks]
    with pytest.raises(GaitError, match="in view together"):
        site.enroll(ids, "cem")


def test_a_poor_walk_is_enrolled_only_by_force(gallery, site):
    poor = replace(walk_of(3), quality=0.01, notes=("legs are hidden",))
    id_ = site.sightings.add("door", ended(gallery, 3, walk=poor))
    assert not site.unknowns()
    with pytest.raises(GaitError, match=r"^sighting 1: .*legs are hidden\)$"):
        site.enroll([id_], "cem")
    assert site.enroll([id_], "cem", force=True).sightings[0].enrolled


def test_profiles_list_the_views_that_are_lacking(gallery):
    gallery.enroll("person-1", walk_of(1, 180), force=True)
    (one,) = profiles(gallery, ["person-1", "gone"])
    assert (one.views, one.lacking) == (["side", "back"], ["front", "front quarter", "back quarter"])
    assert pictures.main_segment(gallery.walks("person-1"), 170).view == 180


def test_a_strip_is_one_cycle_from_the_longest_stride():
    png = pictures.cycle_strip(walk_of(1).samples[0])
    strip = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
    strides = strip[48:].any(0).reshape(16, 64).sum(1)
    assert min(strides[[0, 8]]) > 1.2 * max(strides[3:6].min(), strides[11:14].min())


def test_learning_is_scored_on_walks_that_it_did_not_see(gallery, site, monkeypatch):
    seen = []
    monkeypatch.setattr(learning, "adapt", lambda walks, model: seen.extend(walks) or model)
    gallery.enroll("person-1", walk_of(1, 90, 2))
    ids = [site.sightings.add("door", ended(gallery, *one)) for one in ((4, 1), (3, 1), (3, 2), (2, 1))]
    site.label(ids[1:3], None)
    site.label(ids[3:], "person-2")
    _, progress = learning.learn(gallery.path, 0.01)
    assert progress.before == progress.after == learning.Score(2, 2, 2, 0, 1, 0)
    assert {walk.source for walk in seen} == {"walk-1-90-0", "walk-2-90-0", "walk-4-90-1", "walk-3-90-2"}


def test_the_gallery_migrates_only_when_told_to(gallery, site, monkeypatch):
    model, release = built_in_model().without_vtm(), threading.Event()

    class Learnt:
        def __init__(self, *_):
            self.kill = release.set

        def result(self):
            release.wait()
            return model, learning.Progress("ready", walks=20)

    monkeypatch.setattr(learning, "Child", Learnt)
    assert site.learning.start().state == "running"
    for step in site.learning.start, site.learning.apply:
        with pytest.raises(learning.BusyError):
            step()
    release.set()
    until(lambda: site.learning.progress.state == "ready")
    assert gallery.model.data != model.data
    assert site.learning.apply("kim").state == "applied" and gallery.model.data == model.data
    assert site.sightings.audit_log()[0].action == "migrated"


def test_learning_from_too_few_walks_says_so(site):
    site.learning.start()
    until(lambda: site.learning.progress.state != "running", 300)
    assert site.learning.progress.state == "failed" and "walks" in site.learning.progress.message


def test_a_child_is_stopped_at_its_limit_and_has_no_token(monkeypatch):
    monkeypatch.setenv("GAITCORE_TOKEN", "secret")
    with pytest.raises(GaitError, match="took more than"):
        Child(time.sleep, 600).result(0.05)
    assert Child(os.getenv, "GAITCORE_TOKEN").result() is None


@pytest.mark.parametrize("name", ["", "..", "a/b", "a\nb", "x" * 101, 3])
def test_bad_camera_names(name):
    with pytest.raises(GaitError, match="no name for a camera"):
        CameraSettings(name, "a.mp4")


def test_live_cameras_connect_in_turn_and_files_at_once(gallery, monkeypatch):
    delays = []
    monkeypatch.setattr(Watcher, "start", lambda _, after_s: delays.append(after_s))
    sources = "rtsp://127.0.0.1/a", "a.mp4", "rtsp://127.0.0.1/b", 0
    with Site(gallery, [CameraSettings(str(place), one) for place, one in enumerate(sources)]):
        assert delays == [0, 0, module.STAGGER_S, 2 * module.STAGGER_S]
