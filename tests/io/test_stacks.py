"""Files that hold a whole walk's masks as pages or as a MATLAB array."""

import struct

import cv2
import numpy as np
import pytest
from scipy.io import savemat

from gaitcore import GaitError, Walk, read_walks
from gaitcore.io.images import stated_size
from gaitcore.io.layouts import find_walks
from gaitcore.io.masks import read_energy, read_masks
from gaitcore.simulate import Walker, side_on

MASKS = side_on(Walker.random(1), size=(176, 120))[20:60] > 0
WHITE = MASKS * np.uint8(255)
MATLAB = np.moveaxis(MASKS, 0, 2)


def read(path):
    return np.array(list(read_masks(path))) > 0


@pytest.mark.parametrize("name", ["walk.tif", "walk.png"])
def test_pages_are_frames(tmp_path, name):
    cv2.imwritemulti(str(tmp_path / name), list(WHITE))
    np.testing.assert_array_equal(read(tmp_path / name), MASKS)
    np.testing.assert_array_equal(read(tmp_path), MASKS)
    with pytest.raises(GaitError, match="40 pages"):
        read_energy(tmp_path / name)


def test_each_file_of_pages_is_a_recording_and_never_one_frame(tmp_path):
    (tmp_path / "ana").mkdir()
    for take in range(4):
        cv2.imwritemulti(str(tmp_path / f"ana/walk{take}.tif"), list(WHITE[:5]))
    assert [entry.condition for entry in find_walks(tmp_path).entries] == [f"walk{n}" for n in range(4)]
    with pytest.raises(GaitError, match="5 pages"):
        read_masks(tmp_path / "ana")


def test_a_tiff_states_the_size_of_its_first_page():
    assert stated_size(cv2.imencodemulti(".tif", list(WHITE[:2]))[1].tobytes()) == (176, 120)


def test_pages_that_are_cut_short_or_form_a_loop_are_refused(tmp_path):
    data = cv2.imencodemulti(".tif", list(WHITE))[1].tobytes()
    loop = b"II*\0" + struct.pack("<IHHHIIHHIII", 8, 2, 256, 4, 1, 9, 257, 4, 1, 9, 8)
    for damaged in data[: len(data) // 2], loop:
        (tmp_path / "walk.tif").write_bytes(damaged)
        with pytest.raises(GaitError, match="not a whole"):
            read_masks(tmp_path / "walk.tif")


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("array", [MATLAB, MATLAB * 1.0, WHITE, MATLAB[:, :, None]], ids=np.shape)
def test_a_matlab_array_with_its_frames_first_or_last(tmp_path, array, compressed):
    savemat(tmp_path / "walk.mat", {"fps": 25, "sil": array}, do_compression=compressed)
    np.testing.assert_array_equal(read(tmp_path / "walk.mat"), MASKS)


def test_read_walks_takes_both_kinds_of_file(tmp_path):
    savemat(tmp_path / "walk.mat", {"masks": MATLAB})
    cv2.imwritemulti(str(tmp_path / "walk.tif"), list(WHITE))
    for name in "walk.mat", "walk.tif":
        assert read_walks(tmp_path / name)[0].period == Walk.from_masks(MASKS).period


def test_other_matlab_files_are_named_for_what_they_are(tmp_path):
    savemat(path := tmp_path / "walk.mat", {"original_masks": {"ana": MATLAB, "ben": MATLAB}})
    with pytest.raises(GaitError, match=r"MATLAB file with original_masks \(1×1 struct\)"):
        read_masks(path)
    savemat(path, {"masks": MATLAB}, do_compression=True)
    data = path.read_bytes()
    for other, cause in (data[:124] + b"\0\2IM" + data[128:], "7.3"), (data[:300], "not a whole MATLAB"):
        path.write_bytes(other)
        with pytest.raises(GaitError, match=cause):
            read_masks(path)


@pytest.mark.parametrize("compressed", [False, True])
def test_a_damaged_matlab_file_is_read_or_refused(tmp_path, compressed):
    savemat(path := tmp_path / "walk.mat", {"masks": MATLAB[::8, ::8, :3]}, do_compression=compressed)
    data, random = path.read_bytes(), np.random.default_rng(0)
    refused = 0
    for at in range(124, 200):
        path.write_bytes(data[:at] + random.bytes(1) + data[at + 1 :])
        try:
            assert len(read_masks(path))
        except GaitError:
            refused += 1
    assert refused > 20
