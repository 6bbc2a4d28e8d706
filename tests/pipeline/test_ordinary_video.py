"""The kinds of footage that users bring, on simulated walkers."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from footage import ACROSS, BACK, before, cluttered, one_walk, scene

import gaitcore
from gaitcore import GaitError, Gallery, Person, Stream, VideoSettings, read_walks, simulate
from gaitcore.cli import main
from gaitcore.io.video import Video, write_video
from gaitcore.pipeline.annotation import NAMED, UNNAMED
from gaitcore.tracks import read_tracks

SIZE = 264, 198


@pytest.fixture
def saved(tmp_path):
    def save(frames, fps=25):
        write_video(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.mp4", frames, fps)
        return path

    return save


def plain():
    return one_walk(size=SIZE)[0]


def seconds(walk):
    return walk.period / walk.fps


def panned(places):
    return [cluttered()[20:218, x : x + SIZE[0]] for x in places]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda frames: np.pad(frames, ((0, 0), (0, 0), (200, 200), (0, 0))),
        lambda frames: np.pad(frames, ((0, 0), (120, 120), (0, 0), (0, 0))),
        lambda frames: np.r_[0 * frames, 0 * frames, frames],
        lambda frames: [cv2.putText(0 * frames[0], "CAM 1", (9, 20), 0, 0.5, (255,) * 3)] * 150 + [*frames],
    ],
    ids=["bars at the sides", "bars above and below", "a black lead-in", "a caption on black"],
)
def test_black_bars_and_a_black_lead_in_give_the_clean_walk(saved, spoil):
    [clean], [walk] = read_walks(saved(plain())), read_walks(saved(spoil(plain())))
    assert seconds(walk) == pytest.approx(seconds(clean), rel=0.02) and not walk.notes
    assert walk.segments[0].view == pytest.approx(clean.segments[0].view, abs=4)


def test_boxes_between_black_bars_are_in_the_videos_own_pixels(saved):
    [clean], [track] = (
        read_tracks(saved(np.pad(plain(), ((0, 0), (0, 0), (x, x), (0, 0))))) for x in (0, 100)
    )
    assert np.abs(track.boxes - clean.boxes - [100, 0, 100, 0]).mean() < 1.5


def test_a_squeezed_picture_is_given_its_shape_back(saved):
    squeezed = saved([cv2.resize(frame, (176, 198), interpolation=cv2.INTER_AREA) for frame in plain()])
    [clean], [walk] = read_walks(saved(plain())), read_walks(squeezed, video=VideoSettings(aspect=4 / 3))
    assert np.abs(walk.segments[0].gei - clean.segments[0].gei).mean() < 0.02


@pytest.mark.parametrize(
    ("turns", "said"), [(1, "side; turn it clockwise"), (3, "anticlockwise"), (2, "upside down")]
)
def test_a_video_that_is_not_upright_says_so(saved, turns, said):
    with pytest.raises(GaitError, match=said):
        read_walks(saved(np.rot90(plain(), turns, (1, 2)).copy()))


def test_a_black_video_says_so(saved):
    with pytest.raises(GaitError, match="every frame is black"):
        read_walks(saved(0 * plain()))


def test_a_camera_that_follows_the_walker_gives_their_walk_and_its_own_motion(saved):
    frames, masks = one_walk(size=SIZE)
    lefts = np.array([cv2.boundingRect(mask)[0] for mask in masks])
    moves = np.rint(np.linspace(0, lefts[0] - lefts[-1], len(masks))).astype(int)
    frames, masks = (
        [np.roll(one, x - 80, 1) for one, x in zip(all_, moves, strict=True)] for all_ in (frames, masks)
    )
    path = saved(before(panned(300 - moves), frames, masks))
    [walk], [track] = read_walks(path), read_tracks(path)
    assert not walk.poor and walk.segments[0].view == pytest.approx(90, abs=20)
    assert np.nanmax(track.silhouettes.camera_shifts[:, 0]) == pytest.approx(moves[-1], rel=0.15)
    with pytest.raises(GaitError, match="camera moves"):
        read_walks(path, video=VideoSettings(finder="background"))


@pytest.mark.parametrize("speed", [0.2, 3])
def test_scenery_that_passes_a_held_camera_is_no_track_and_no_event(saved, speed):
    path = saved(panned((speed * np.arange(100)).astype(int)))
    with pytest.raises(GaitError, match="no upright person"):
        read_tracks(path)
    assert not list(Stream(Gallery()).watch(path))


def test_an_upright_thing_that_moves_is_a_person_to_subtraction_alone(saved):
    frames = [
        cv2.rectangle(panned([0])[0].copy(), (9 + 3 * n, 60), (39 + 3 * n, 150), (20, 20, 90), -1)
        for n in range(70)
    ]
    assert len(read_tracks(saved(frames), VideoSettings(finder="background"))) == 1
    with pytest.raises(GaitError, match="no upright person"):
        read_tracks(saved(frames))


def test_a_lamp_that_is_switched_on_hides_nobody(saved):
    room = np.median(plain()[::8], 0)
    lamp = 0.5 + 0.55 * np.exp(-(((np.arange(SIZE[0]) - 90) / 90) ** 2))[:, None]
    frames = [0.45 * room] * 160 + [lamp * room] * 20 + list(lamp * plain())
    [clean], [walk] = read_walks(saved(plain())), read_walks(saved(np.uint8(frames)))
    assert np.abs(walk.segments[0].gei - clean.segments[0].gei).mean() < 0.025


@pytest.mark.parametrize("finder", ["network", "background"])
@pytest.mark.parametrize("alike", [False, True])
def test_two_who_meet_and_turn_back_never_share_a_track(saved, finder, alike):
    paths = [(-3, 0), (0.2, 0), (0.2, -0.3), (-3, -0.3)], [(3, 0.4), (-0.2, 0.4), (-0.2, 0.7), (3, 0.7)]
    motions = [simulate.Walker.random(1 if alike else n).walk(path) for n, path in enumerate(paths, 1)]
    frames = [
        frame for (frame,) in simulate.film_colour(motions, [simulate.camera_at(90, distance_m=7, size=SIZE)])
    ]
    tracks = read_tracks(saved(frames), VideoSettings(finder=finder))
    sides = [np.sign(x[abs(x) > 30]) for x in (t.silhouettes.centres[:, 0] - SIZE[0] / 2 for t in tracks)]
    assert all(len(set(side)) <= 1 for side in sides) and sum(map(len, sides)) > 120


@pytest.mark.parametrize("as_picture", [False, True])
def test_nobody_is_tracked_in_an_ignored_region(tmp_path, saved, as_picture):
    right = [(132, 0), (264, 0), (264, 198), (132, 198)]
    cv2.imwrite(
        tmp_path / "ignore.png", cv2.fillPoly(np.zeros((99, 132), np.uint8), [np.array(right) // 2], 255)
    )
    option = str(tmp_path / "ignore.png") if as_picture else "132,0 264,0 264,198 132,198"
    [track] = read_tracks(path := saved(plain()), VideoSettings(ignore=option if as_picture else [right]))
    assert 120 < track.boxes[:, ::2].mean(1).max() < 136
    result = CliRunner().invoke(main, ["inspect", str(path), "--ignore", option, "--json"])
    assert json.loads(result.stdout)["start"] == track.first


@pytest.mark.parametrize(
    "regions", [[[(0, 0), (1, 0), (1, 1)]], [(0, 0), (9, 0), (9, 9)], [[(0, 0), (9, 9)]], 7]
)
def test_what_is_no_region_is_refused(saved, regions):
    with pytest.raises(GaitError, match="region"):
        read_walks(saved(plain()[:3]), video=VideoSettings(ignore=regions))


def test_a_finder_of_ones_own_is_asked_about_every_frame(saved):
    frames, masks = one_walk(size=SIZE)

    class Truth:
        def find(self, frame, hints):
            return [Person.from_mask(masks[hints.number])]

    [walk] = read_walks(saved(frames), video=VideoSettings(finder=Truth()))
    assert np.abs(walk.segments[0].gei - gaitcore.Walk.from_masks(masks).segments[0].gei).mean() < 0.005
    Truth.find = lambda *_: masks[:1]
    with pytest.raises(GaitError, match="must give a list"):
        read_walks(saved(frames), video=VideoSettings(finder=Truth()))


@pytest.mark.parametrize(
    "options",
    [
        lambda: {"video": VideoSettings(contrast=30)},
        lambda: {"video": VideoSettings(aspect=2)},
        lambda: {"video": VideoSettings(detect_every=3)},
        lambda: {"video": VideoSettings(finder="blobs")},
        lambda: {"rig": gaitcore.RigSettings(tolerance=1)},
        lambda: {"fov": 70, "calibration": gaitcore.Calibration((simulate.camera_at(90, size=SIZE),))},
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(tmp_path, options):
    np.save(tmp_path / "masks.npy", one_walk(size=SIZE)[1])
    with pytest.raises(GaitError, match=r"not apply|none was given|no finder"):
        read_walks(tmp_path / "masks.npy", **options())


def test_a_file_and_a_stream_of_it_give_the_same_tracks_and_walks(saved):
    path = saved(scene((1, ACROSS, 0), (2, BACK, 30))[0])
    walks = {walk.track: walk for walk in read_walks(path)}
    events = {event.track: event for event in Stream(Gallery()).watch(path)}
    assert sorted(walks) == sorted(events) == [track.id for track in read_tracks(path)] == [1, 2]
    for track, event in events.items():
        assert np.array_equal(event.walk.segments[0].gei, walks[track].segments[0].gei)
        assert event.picture.shape[2] == 3 and json.dumps(event.record())
    assert [other.track for other in walks[1].companions] == [2]


def test_a_stream_never_gives_one_name_to_two_in_view_together():
    masks = one_walk(size=SIZE)[1]
    gallery = Gallery(false_accept=0.2)
    gallery.enroll("ana", gaitcore.Walk.from_masks(masks))
    names, holders = {}, []
    for event in Stream(gallery).run(np.concatenate([masks, masks], 1)):
        names[event.track] = event.name
        holders.append(list(names.values()).count("ana"))
    assert len(names) == 2 and max(holders) == holders[-1] == 1


@pytest.mark.parametrize(("name", "colour"), [("Zoë 李", NAMED), (None, UNNAMED)])
def test_annotation_draws_each_box_in_the_colour_of_its_verdict(tmp_path, saved, name, colour):
    gallery, path = Gallery(), saved(plain())
    stranger = replace(gaitcore.Walk.from_masks(one_walk(person=7, view=20)[1]), source="other")
    gallery.enroll(name or "bo", read_walks(path) if name else stranger)
    [(_, match)], [track] = gaitcore.annotate(gallery, path, tmp_path / "named.mp4"), read_tracks(path)
    drawn = [image for _, image in Video(tmp_path / "named.mp4")]
    painted = np.argwhere(np.abs(drawn[35] - np.array(colour)).sum(2) < 70)
    assert match.name == name and len(drawn) == len(plain()) and len(painted) > 50
    assert painted[:, 1].min() == pytest.approx(track.boxes[35, 0], abs=3)


def test_the_annotated_copy_is_written_even_if_nobody_walks(tmp_path, saved):
    with pytest.raises(GaitError, match="nothing moves"):
        gaitcore.annotate(Gallery(), saved(panned([0] * 30)), tmp_path / "named.mp4")
    assert Video(tmp_path / "named.mp4").frame_count == 30
