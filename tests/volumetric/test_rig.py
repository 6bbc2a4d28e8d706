from dataclasses import replace

import cv2
import numpy as np
import pytest
from rigs import CALIBRATION, CAMERAS, film_of, motion_of, saved_rig

from gaitcore import GaitError, read_walks
from gaitcore.base.errors import NoWalkError
from gaitcore.io.calibration import Calibration
from gaitcore.volumetric import RigSettings, RigTemplate, RigTracker, carve_rig, read_rig, rig
from gaitcore.volumetric.cycles import find_steps
from gaitcore.volumetric.hull import Carver, RigError
from gaitcore.volumetric.posture import REPEATABILITY, upright


def templates_of(film, fps=25, settings=None):
    tracker, found = RigTracker(CALIBRATION, fps, settings), []
    for masks in film:
        found += map(tracker.template, tracker.push(masks))
    return found + list(map(tracker.template, tracker.finish()))


@pytest.mark.parametrize(
    ("path", "fps", "faults", "voxel_size_m"),
    [
        (((-1.6, -0.5), (1.6, 0.6)), 25, 0, 0.02),
        (((1.5, 1), (0, -0.4), (-1.5, 0.5)), 25, 1, 0.02),
        (((0, 1.7), (0.3, -1.7)), 12, 0, 0.035),
        (((0, 1.7), (0.3, -1.7)), 60, 0, 0.02),
    ],
)
def test_a_walk_gives_its_path_heading_steps_and_stature(path, fps, faults, voxel_size_m):
    motion = motion_of(1, path, fps=fps)
    [template] = templates_of(film_of(motion, faults=faults), fps, RigSettings(voxel_size_m))
    assert template.period == pytest.approx(motion.period, rel=0.06)
    assert np.abs(template.path_m - motion.positions[template.frames]).max() < 0.15
    assert np.median(np.abs((template.headings - motion.headings[template.frames] + 180) % 360 - 180)) < 5
    phases = np.interp(template.steps, range(len(motion)), motion.phases)
    assert len(phases) >= 3
    assert np.array_equal(template.left_leads, np.cos(2 * np.pi * phases) > 0)
    assert upright(template)[1][0] * REPEATABILITY[0] == pytest.approx(motion.height_m - 0.08, abs=0.06)
    shins = template.phases[:, :, 5:20, 0].sum(axis=2)
    assert shins[32:, 22:].sum() > 2 * shins[32:, :22].sum()


def test_two_people_who_pass_each_other_keep_their_tracks_and_ghosts_get_none():
    motions = motion_of(1, ((-1.6, -0.5), (1.6, -0.4))), motion_of(2, ((1.6, 0.4), (-1.6, 0.5)))
    templates = templates_of(film_of(*motions))
    assert len(templates) == 2
    for template, motion in zip(sorted(templates, key=lambda t: t.path_m[0, 0]), motions, strict=True):
        assert len(template.frames) >= 0.95 * len(motion)
        assert np.abs(template.path_m - motion.positions[template.frames]).max() < 0.2


def test_a_shadow_on_the_floor_makes_no_track():
    masks = [np.zeros((240, 320), np.uint8) for _ in CAMERAS]
    for mask, camera in zip(masks, CAMERAS, strict=True):
        outline = camera.project([(-0.6, -0.4, 0), (0.6, -0.4, 0), (0.6, 0.4, 0), (-0.6, 0.4, 0)])
        cv2.fillConvexPoly(mask, outline.astype(np.int32), 255)
    tracker = RigTracker(CALIBRATION, 25)
    tracker.push(masks)
    tracker.finish()
    frame = tracker.last_frame()
    assert len(frame.hull.columns) > 1000
    assert not frame.people


def test_a_flash_that_fills_every_mask_neither_ends_a_track_nor_starts_one():
    film = film_of(motion_of(1)).copy()
    film[30:32] = 255
    [template] = templates_of(film)
    assert set(range(len(film))) - set(template.frames) == {30, 31}


def test_a_long_track_keeps_a_bounded_window(monkeypatch):
    monkeypatch.setattr(rig, "WINDOW_S", 2.2)
    monkeypatch.setattr(rig, "OVERLAP_S", 0.4)
    film, tracker = film_of(motion_of(1)), RigTracker(CALIBRATION, 25)
    for masks in [*film, *[film[-1]] * 70]:
        tracker.push(masks)
    assert tracker.finish() == [1]
    assert len(tracker._windows[1].people) <= 56
    template = tracker.template(1)
    assert (template.start, template.frames[0], template.stop) == (0, 0, len(film) + 70)


def test_a_gap_in_the_steps_starts_a_new_vote_on_the_leading_leg():
    times = np.arange(150) / 25
    swing = np.sin(2 * np.pi * times / 1.1)
    steps = find_steps(times, 0.1 + 0.4 * np.abs(swing), swing, (times < 2.6) | (times > 3.3))
    assert steps.halves_s == pytest.approx([0.55, 0.55], abs=0.02)
    assert np.array_equal(steps.left_leads, np.interp(steps.times_s, times, swing) > 0)
    assert np.isnan(steps.phases[66:82]).all()
    assert np.nanmax(np.abs(np.cos(2 * np.pi * steps.phases) - swing)) < 0.2


def test_templates_are_stored_compactly_and_damage_is_noticed():
    [template] = templates_of(film_of(motion_of(1)))
    arrays = template.arrays()
    assert sum(array.nbytes for array in arrays.values()) < 500_000
    assert np.array_equal(RigTemplate.from_arrays(arrays).phases, template.phases)
    for name in ("cells", "occupied", "path_m", "subcycles_s"):
        with pytest.raises(GaitError, match="damaged"):
            RigTemplate.from_arrays(arrays | {name: arrays[name][:-1]})


def test_folders_are_paired_by_number_and_keep_their_gaps(tmp_path):
    film = film_of(motion_of(1))
    for index in range(4):
        (folder := tmp_path / f"Camera_0{index + 1}").mkdir()
        for frame in set(range(len(film))) - {20, 21}:
            cv2.imwrite(str(folder / f"frame{frame + 7}.png"), film[frame, index])
    (tmp_path / "notes").mkdir()
    [template] = read_rig(tmp_path, CALIBRATION).values()
    assert (template.start, template.stop, len(template.frames)) == (7, len(film) + 7, len(film) - 2)
    for lost in ("Camera_02/frame7.png", "Camera_03/frame40.png"):
        (tmp_path / lost).unlink()
    [template] = read_rig(tmp_path, CALIBRATION).values()
    assert set(range(7, len(film) + 7)) - set(template.frames) == {7, 27, 28, 40}


@pytest.mark.parametrize("names", [("a", "b", "c", "d"), ("0", "1", "2", "3"), ("cam1", "cam2", "cam3")])
def test_other_names_go_in_order_and_a_camera_may_be_left_out(tmp_path, names):
    assert len(read_rig(saved_rig(tmp_path, film_of(motion_of(1)), names), CALIBRATION)) == 1


def moved(index, **changes):
    return Calibration(tuple(replace(c, **changes) if i == index else c for i, c in enumerate(CAMERAS)))


@pytest.mark.parametrize(
    ("change", "calibration", "message"),
    [
        (lambda film: film[:, [2, 1, 0, 3]], CALIBRATION, "wrong order: cam3's footage fits cam1"),
        (lambda film: film[:, [1, 2, 3, 0]], CALIBRATION, "wrong order"),
        (lambda film: film[..., ::2, ::2], CALIBRATION, "calibrated at 320×240, and its images are 160×120"),
        (lambda film: film[..., :160, :], moved(0, size=None), "about 319×239"),
        (lambda film: film * np.uint8([1, 1, 0, 1])[:, None, None], CALIBRATION, "cam3 saw nobody"),
        (
            lambda film: film,
            moved(1, translation=np.add(CAMERAS[1].translation, [0.2, 0, 0])),
            "camera cam2 .*disagrees",
        ),
        (lambda film: np.roll(film, 60, axis=-1), CALIBRATION, "covers only"),
        (lambda film: film, Calibration(tuple(CAMERAS[:2] * 3)), "named after it"),
    ],
)
def test_a_rig_that_does_not_fit_its_footage_is_reported(tmp_path, change, calibration, message):
    with pytest.raises(RigError, match=message) as error:
        read_rig(saved_rig(tmp_path, change(film_of(motion_of(1)))), calibration)
    assert str(tmp_path) in str(error.value)


def test_a_tolerance_lets_a_blind_camera_pass(tmp_path):
    film = film_of(motion_of(1)) * np.uint8([1, 1, 0, 1])[:, None, None]
    assert len(read_rig(saved_rig(tmp_path, film), CALIBRATION, settings=RigSettings(tolerance=1))) == 1


def test_a_camera_may_stop_early(tmp_path):
    film = film_of(motion_of(1))
    np.save(saved_rig(tmp_path, film) / "cam2.npy", film[:-5, 1])
    assert read_rig(tmp_path, CALIBRATION)[1].stop == len(film) - 5


@pytest.mark.parametrize("fps", [25, 60])
def test_carving_and_reading_give_a_person_the_same_number(tmp_path, fps):
    brief = motion_of(1, ((-1.3, -0.6), (1.3, -0.6)), fps=fps)
    longer = motion_of(2, ((1.7, 0.6), (-1.7, 0.6)), fps=fps, start=10, pace=0.8)
    folder = saved_rig(tmp_path, film := film_of(brief, longer))
    frames = list(carve_rig(folder, CALIBRATION, fps))
    assert [frame.number for frame in frames] == list(range(len(film)))
    sides = {(person.id, person.position_m[1] > 0) for frame in frames for person in frame.people}
    assert sides == {(1, False), (2, True)}
    walks = read_walks(folder, calibration=CALIBRATION, fps=fps)
    assert [(walk.track, walk.template.path_m[0, 1] > 0) for walk in walks] == [(2, True), (1, False)]


@pytest.mark.parametrize(
    ("frames", "message"),
    [([30] * 40, "does not walk"), (range(9), "less than"), (range(23), "no whole gait cycle")],
)
def test_no_walk_says_why(tmp_path, frames, message):
    with pytest.raises(NoWalkError, match=message):
        read_rig(saved_rig(tmp_path, film_of(motion_of(1))[list(frames)]), CALIBRATION)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"voxel_size_m": 20}, "voxel size"),
        ({"area_m": (1, 0, 0, 1)}, "area"),
        ({"area_m": (-500, 500, -500, 500)}, "over the limit"),
        ({"tolerance": 3}, "0 to 2"),
        ({"min_views": 5}, "2 to 4"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(GaitError, match=message):
        Carver(CAMERAS, [(320, 240)] * 4, RigSettings(**settings))


def test_cameras_with_no_common_view_are_reported():
    tiny = [replace(camera, translation=camera.translation / 1000) for camera in CAMERAS]
    with pytest.raises(RigError, match="units"):
        Carver(tiny, [(320, 240)] * 4)
