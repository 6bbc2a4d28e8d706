import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest
from rigs import CALIBRATION, CAMERAS, film_of, motion_of

import gaitcore
from gaitcore import simulate
from gaitcore.io.video import write_video
from gaitcore.kernels.packing import pack_mask
from gaitcore.volumetric import RigTracker, read_rig
from gaitcore.volumetric.hull import RigError
from gaitcore.volumetric.synchronise import Synchroniser
from gaitcore.volumetric.tangents import CameraPairs

LONG = ((-1.8, -1), (1.5, -1), (1.5, 1), (-1.8, 1))
SIZES = [camera.size for camera in CAMERAS]


def started_late(film, delays):
    """Each camera's frames, if it started so many frames late."""
    return [film[delay:, index] for index, delay in enumerate(delays)]


def saved(folder, films):
    for camera, film in zip(CAMERAS, films, strict=True):
        np.save(folder / f"{camera.name}.npy", film)
    return folder


def synchronised(film, shown, cameras=CAMERAS):
    """Push frame `shown[camera][n]` of `film` as frame n. Returns the frames that come out together."""
    synchroniser, instants, frames = Synchroniser(cameras, SIZES, 25), [], {}
    for number, row in enumerate(zip(*shown, strict=False)):
        masks = [pack_mask(film[frame, index]) for index, frame in enumerate(row)]
        frames.update(zip(masks, row, strict=True))
        instants += synchroniser.push(number, masks)
    instants += synchroniser.flush()
    return np.array([[frames[mask] for mask in instant.masks] for instant in instants])


def test_tangents_meet_only_in_frames_of_one_instant():
    rig = CameraPairs(CAMERAS)
    film = film_of(motion_of(1))
    tangents = rig.tangents([[pack_mask(mask).outline for mask in masks] for masks in film])
    first, second = np.moveaxis(tangents, 2, 0)
    assert np.nanmedian(np.abs(rig.misses_m(first, second))) < 0.01
    assert np.nanmedian(np.abs(rig.misses_m(first[3:], second[:-3]))) > 0.03


@pytest.mark.parametrize("faults", [0, 1])
@pytest.mark.parametrize("delays", [(0, 2, 0, 0), (25, 25, 0, 25), (7, 0, 19, 12)])
def test_offsets_of_up_to_a_second_are_found(delays, faults):
    film = film_of(motion_of(1, LONG), faults=faults)
    together = synchronised(film, [range(delay, len(film)) for delay in delays])
    assert not np.ptp(together, axis=1).any()
    assert len(together) >= len(film) - 2 * max(delays)


def test_offsets_are_found_among_several_people():
    film = film_of(motion_of(1, LONG), motion_of(2, ((1.6, 0), (-1.6, 0.1))))
    assert not np.ptp(synchronised(film, [range(d, len(film)) for d in (0, 0, 9, 0)]), axis=1).any()


def test_a_camera_that_drops_frames_on_the_way_is_put_in_step_again():
    film = film_of(motion_of(1, LONG))
    shown = [np.arange(len(film))] * 3 + [np.delete(np.arange(len(film)), [70, 71])]
    assert np.count_nonzero(np.ptp(synchronised(film, shown), axis=1)) < 13


@pytest.mark.parametrize(("faults", "error_m"), [(0, 0), (2, 0), (0, 0.06), (1, 0.04)])
def test_cameras_in_step_are_left_alone_even_if_out_of_place(faults, error_m):
    # Along the walk, a camera that is out of place sees what one out of step would.
    moved = replace(CAMERAS[1], translation=CAMERAS[1].translation - CAMERAS[1].rotation @ (error_m, 0, 0))
    film = film_of(motion_of(1), faults=faults)
    together = synchronised(film, [range(len(film))] * 4, [CAMERAS[0], moved, *CAMERAS[2:]])
    assert together.tolist() == [[frame] * 4 for frame in range(len(film))]


def test_memory_does_not_grow_with_the_recording():
    film, synchroniser, sizes = film_of(motion_of(1)), Synchroniser(CAMERAS, SIZES, 25), []
    tracemalloc.start()
    for number in range(8 * len(film)):
        synchroniser.push(number, list(map(pack_mask, film[number % len(film)])))
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(sizes[-2 * len(film) :]) < 1.3 * max(sizes[: 2 * len(film)])


@pytest.mark.parametrize("threads", [1, 3])
def test_a_recording_that_is_out_of_step_gives_the_same_template_and_a_note(tmp_path, threads, monkeypatch):
    monkeypatch.setattr("gaitcore.volumetric.footage.thread_count", lambda: threads)
    film = film_of(motion_of(1, LONG))
    [clean] = gaitcore.read_walks(saved(tmp_path, started_late(film, [6] * 4)), calibration=CALIBRATION)
    [walk] = gaitcore.read_walks(saved(tmp_path, started_late(film, (0, 6, 0, 0))), calibration=CALIBRATION)
    assert clean.notes == ()
    assert walk.notes == ("cam2 ran 6 frames ahead of the other cameras, and was put in step",)
    assert (walk.start, walk.stop, walk.poor) == (6, len(film), False)
    assert np.array_equal(walk.template.phases, clean.template.phases)


def test_videos_with_other_starts_and_ends_are_put_in_step(tmp_path):
    motion = motion_of(1, start=14)
    film = np.array(list(simulate.film_colour([motion], CAMERAS)))
    for index, (camera, frames) in enumerate(
        zip(CAMERAS, (np.s_[4:], np.s_[4:-3], np.s_[12:], np.s_[4:]), strict=True)
    ):
        (folder := tmp_path / camera.name).mkdir()
        cv2.imwrite(str(folder / "background.png"), film[0, index])
        write_video(folder / "video.mp4", enumerate(film[frames, index]), 25)
    [walk] = gaitcore.read_walks(tmp_path, calibration=CALIBRATION)
    assert walk.notes == ("cam3 ran 8 frames ahead of the other cameras, and was put in step",)
    assert walk.period == pytest.approx(motion.period, rel=0.06)


def test_a_camera_that_stops_long_before_the_others_is_noted(tmp_path):
    films = started_late(film_of(motion_of(1, LONG)), [0] * 4)
    [template] = read_rig(saved(tmp_path, [films[0][:70], *films[1:]]), CALIBRATION).values()
    assert "cam1 has 70 frames" in template.notes[0]


@pytest.mark.parametrize("delay", [34, 50])
def test_a_larger_offset_is_refused(tmp_path, delay):
    with pytest.raises(RigError, match=r"cam2.*within a second"):
        read_rig(saved(tmp_path, started_late(film_of(motion_of(1, LONG)), (0, delay, 0, 0))), CALIBRATION)


@pytest.mark.parametrize(
    "shown",
    [
        lambda n: n * 5 // 6,  # masks saved at 30 frames a second, beside 25
        lambda n: n // 10 * 10,  # it freezes
        lambda n: n + 31,  # just out of reach
    ],
)
def test_a_camera_that_stays_out_of_step_is_refused_by_name(tmp_path, shown):
    film = film_of(motion_of(1, LONG))
    films, rows = started_late(film, [0] * 4), shown(np.arange(len(film)))
    films[2] = films[2][rows[rows < len(film)]]
    with pytest.raises(gaitcore.GaitError, match=r"cam3 .*within a second"):
        read_rig(saved(tmp_path, films), CALIBRATION)


def test_stray_blobs_do_not_hide_an_offset():
    film, rng = film_of(motion_of(1, LONG)).copy(), np.random.default_rng(0)
    for mask in film.reshape(-1, *film.shape[2:]):
        for centre in rng.integers(mask.shape[::-1], size=(4, 2)).tolist():
            cv2.circle(mask, centre, 5, 255, -1)
    assert not np.ptp(synchronised(film, [range(d, len(film)) for d in (0, 3, 0, 0)]), axis=1).any()


def looks(frames):
    """Every template that a live rig gives out while `frames` are pushed."""
    tracker, found = RigTracker(CALIBRATION, 25), []
    for number, masks in enumerate(frames):
        ended = tracker.push(masks)
        found += map(tracker.template, ended + tracker.ids * (number % 12 == 0))
    return list(filter(None, found))


def test_a_live_rig_gives_only_templates_that_are_in_step():
    film = film_of(motion_of(1, LONG))
    templates = looks(zip(*started_late(film, (0, 0, 0, 4)), strict=False))
    assert templates
    assert all("cam4 ran 4 frames ahead" in template.notes[0] for template in templates)


def test_a_live_rig_gives_no_template_once_a_camera_has_slipped():
    film = film_of(motion_of(1))
    slipped = film.copy()
    slipped[:, 1] = np.roll(film[:, 1], 11, axis=-1)
    templates = looks([*film, *np.zeros_like(film), *slipped, *np.zeros_like(film), *np.zeros_like(film)])
    assert {template.start for template in templates} == {0}
