import cv2
import numpy as np
import pytest
from footage import ACROSS, BACK, one_walk, overlap, scene

from gaitcore import GaitError, kernels, read_walks
from gaitcore.io.masks import as_masks
from gaitcore.io.video import write_video
from gaitcore.scene import VideoSettings
from gaitcore.tracks.recordings import read_tracks, track_masks
from gaitcore.tracks.silhouettes import align

CROSSING = (1, ACROSS, 0), (2, BACK, 0)


@pytest.fixture(params=["background", "network"])
def tracks_of(tmp_path, request):
    def read(frames, fps=25, **settings):
        (tmp_path / "walk.avi").unlink(missing_ok=True)
        write_video(tmp_path / "walk.avi", frames, fps)
        return read_tracks(tmp_path / "walk.avi", VideoSettings(finder=request.param, **settings))

    return read


def errors(track, masks):
    """How far the track's middle is from the true one, in pixels, in each frame."""
    true = align(masks[track.first : track.last + 1]).boxes
    return np.abs(track.boxes[: len(true)] - true)[true.any(1)][:, ::2].mean(1)


@pytest.mark.parametrize("fps", [10, 25, 120])
def test_one_walk_is_one_track_of_whole_silhouettes(tracks_of, fps):
    frames, truth = one_walk(fps=fps)
    [track] = tracks_of(frames, fps)
    assert (track.first, track.last, track.fps) == (0, len(frames) - 1, fps)
    assert len(track.silhouettes) > 0.9 * len(frames)
    true = align(truth)[track.silhouettes.frames]
    assert overlap(kernels.unpack(track.silhouettes.bits), kernels.unpack(true.bits)) > 0.78
    assert np.abs(track.silhouettes.centres - true.centres).mean() < 1.5


def test_people_keep_their_tracks_through_a_crossing_which_stays_out_of_their_silhouettes(tracks_of):
    frames, truths = scene(*CROSSING)
    tracks = sorted(tracks_of(frames), key=lambda track: -track.boxes[0, 0])
    assert len(tracks) == 2 and tracks[0].overlaps(tracks[1])
    for track, masks in zip(tracks, truths, strict=True):
        assert errors(track, masks).max() < 15
        found, true = kernels.unpack(track.silhouettes.bits), kernels.unpack(align(masks).bits)
        assert (
            len(found) > 50 and min(map(overlap, found, true[track.silhouettes.frames], strict=True)) > 0.55
        )
        assert (
            track.silhouettes.boxes[:, 0].min() > 0 and track.silhouettes.boxes[:, 2].max() < frames.shape[2]
        )


def test_most_tracks_outlive_a_pillar(tracks_of):
    """One who comes out looking unlike themselves gets a new track, which is safer than a mixed one."""
    unbroken = 0
    for person in 1, 2, 3, 4:
        frames = scene((person, ACROSS, 0))[0].copy()
        frames[:, :, 75:100] = 120
        first, *others = tracks_of(frames)
        unbroken += not others and np.ptp(first.boxes[:, 0]) > 140
    assert unbroken >= 3


def test_walking_out_and_back_in_is_never_two_people_at_once(tracks_of):
    tracks = tracks_of(scene((1, ACROSS, 0), (1, ACROSS[::-1], 150))[0])
    assert len(tracks) == 2 and not tracks[0].overlaps(tracks[1])


def test_large_frames_are_measured_in_their_own_pixels(tracks_of):
    frames, truth = one_walk(fps=10)
    [track] = tracks_of([cv2.resize(frame, None, fx=8, fy=8) for frame in frames], 10)
    true = align(truth)
    assert np.abs(track.silhouettes.centres / 8 - true.centres[track.silhouettes.frames]).mean() < 2
    assert np.abs(track.boxes / 8 - true.boxes[track.frames]).mean() < 4


def test_a_file_of_detections_chooses_who_is_tracked(tmp_path, tracks_of):
    frames, (_, masks) = scene(*CROSSING)
    lines = [",".join(map(str, (n + 1, -1, *cv2.boundingRect(mask)))) for n, mask in enumerate(masks)]
    (tmp_path / "det.txt").write_text("\n".join(lines))
    [track] = tracks_of(frames, detections=tmp_path / "det.txt")
    assert errors(track, masks).max() < 15 and len(track.silhouettes) > 50


def test_a_detector_runs_every_few_frames_and_the_finder_carries_the_rest(tracks_of):
    frames, truth = one_walk()
    due = iter(truth[::10])
    [track] = tracks_of(frames, detector=lambda frame: [cv2.boundingRect(next(due))], detect_every=10)
    assert next(due, None) is None and len(track.silhouettes) > 0.9 * len(frames)


@pytest.mark.parametrize(
    ("rows", "settings", "reason"),
    [
        ([30] * 50, {}, "nothing moves"),
        ([0, 1], {}, "only 2 frames"),
        (slice(40), {"min_height": 120}, "at least 120 pixels tall"),
        (slice(40), {"detector": lambda frame: []}, "no detection"),
        (slice(40), {"detector": lambda frame: [[1, 2]]}, "rows of left, top"),
    ],
)
def test_when_nobody_is_found_the_error_says_why(tracks_of, rows, settings, reason):
    with pytest.raises(GaitError, match=reason):
        tracks_of(one_walk()[0][rows], **settings)


@pytest.mark.parametrize("size", [(8, 8), (8, 40), (40, 8), (18, 18)])
def test_tiny_noise_is_no_person(tracks_of, size):
    with pytest.raises(GaitError):
        tracks_of(np.random.default_rng(0).integers(100, 140, (40, *size, 3), np.uint8))


def test_masks_of_two_people_and_a_parked_blob_give_two_walks(tmp_path):
    first, second = (np.array(masks[:140]) for masks in scene(*CROSSING)[1])
    masks = first | second
    masks[:, 2:24, 20:32] = 255
    np.save(tmp_path / "masks.npy", masks)
    assert sorted(round(walk.segments[0].view / 90) for walk in read_walks(tmp_path / "masks.npy")) == [1, 3]


def test_a_patch_that_flickers_beside_a_walker_gives_no_silhouettes():
    masks = np.array(scene((1, ACROSS, 0))[1][0])
    masks = np.concatenate([masks, np.zeros_like(masks)], 1)
    for mask, height in zip(masks, np.random.default_rng(0).integers(60, 72, len(masks)), strict=True):
        mask[250 - height : 250, 60:80] = 255
    tracks = track_masks(as_masks(masks), 25)
    assert sorted(len(track.silhouettes) > 0 for track in tracks) == [False, True]
