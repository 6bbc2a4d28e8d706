import dataclasses
import pickle

import cv2
import numpy as np
import pytest

from gaitcore import GaitError, kernels
from gaitcore.base.threads import set_thread_count
from gaitcore.io.levels import NotMasksError
from gaitcore.io.masks import as_masks, read_energy, read_masks
from gaitcore.io.sources import kind


def figure(count=12, height=48, width=64):
    masks = np.zeros((count, height, width), bool)
    for frame, mask in enumerate(masks):
        mask[8:40, 8 + frame : 24 + frame] = True
    return masks


MASKS = figure()
WHITE = MASKS * np.uint8(255)


def save(folder, images, names=None):
    folder.mkdir(parents=True, exist_ok=True)
    for name, image in zip(names or [f"{i:03}.png" for i in range(len(images))], images, strict=True):
        (folder / name).write_bytes(cv2.imencode(name[name.rfind(".") :], image)[1])
    return folder


def read(path):
    return np.array(list(read_masks(path))) != 0


def painted(person, background):
    return np.where(MASKS[..., None], np.uint8(person), np.uint8(background))


STYLES = {
    "0 and 255": WHITE,
    "0 and 1": MASKS.astype(np.uint8),
    "body parts": MASKS * np.arange(1, 49, dtype=np.uint8)[:, None].clip(max=11),
    "16 bits": MASKS * np.uint16(65535),
    "16 bits, 0 and 256": MASKS * np.uint16(256),
    "dark red": painted([0, 0, 128], [0, 0, 0]),
    "colour map": painted([37, 231, 253], [84, 1, 68]),
    "black on transparent": painted([0, 0, 0, 255], [255, 255, 255, 0]),
    "opaque": painted([255, 255, 255, 255], [0, 0, 0, 255]),
    "faint noise": WHITE | np.random.default_rng(0).integers(0, 20, WHITE.shape, np.uint8),
}
ARRAY_STYLES = STYLES | {
    "boolean": MASKS,
    "float": MASKS.astype(np.float32),
    "float to 255": WHITE.astype(float),
    "probabilities": np.where(MASKS, 0.95, 0.02).astype(np.float16),
    "logits": np.where(MASKS, 4.0, -6.0),
    "big-endian": MASKS.astype(">i4"),
    "Fortran order": np.asfortranarray(WHITE),
    "channel first": WHITE[:, None],
    "channel last": WHITE[..., None],
}


@pytest.mark.parametrize("style", STYLES)
def test_images_of_any_style_give_the_same_masks(tmp_path, style):
    assert (read(save(tmp_path, STYLES[style])) == MASKS).all()


@pytest.mark.parametrize("style", ARRAY_STYLES)
def test_arrays_of_any_style_give_the_same_masks(tmp_path, style):
    np.save(tmp_path / "a.npy", ARRAY_STYLES[style])
    np.savez_compressed(tmp_path / "a.npz", ARRAY_STYLES[style])
    (tmp_path / "a.PKL").write_bytes(pickle.dumps(ARRAY_STYLES[style]))
    for name in ("a.npy", "a.npz", "a.PKL"):
        assert kind(tmp_path / name) == "masks"
        assert read_masks(tmp_path / name).stack.dtype == np.uint8
        assert (read(tmp_path / name) == MASKS).all()


@pytest.mark.parametrize("ending", [".PNG", ".jpg", ".JPEG", ".bmp", ".tif", ".TIFF", ".pgm"])
def test_every_image_format_in_a_folder_of_any_name(tmp_path, ending):
    folder = save(tmp_path / "шаг 歩行 1.5", WHITE, [f"кадр {i}{ending}" for i in range(12)])
    assert kind(folder) == "masks"
    assert (read(folder) == MASKS).all()


@pytest.mark.parametrize("mode", ["P", "1", "LA"])
def test_palette_bilevel_and_grey_with_alpha(tmp_path, mode):
    image = pytest.importorskip("PIL.Image")
    for frame, mask in enumerate(WHITE):
        image.fromarray(mask).convert(mode).save(tmp_path / f"{frame}.png")
    assert (read(tmp_path) == MASKS).all()


def test_stray_and_hidden_files_are_passed_over(tmp_path):
    save(tmp_path, WHITE)
    for name in ("._000.png", ".DS_Store", "Thumbs.db", "preview.jpg", "003 - Copy.png", "boxes.npy"):
        (tmp_path / name).write_text("not an image")
    (tmp_path / "old").mkdir()
    assert kind(tmp_path) == "masks"
    assert (read(tmp_path) == MASKS).all()


def test_threads_keep_the_order(tmp_path):
    masks = figure(30, 400, 400)
    before = kernels.thread_count()
    set_thread_count(3)
    try:
        slow = dataclasses.replace(read_masks(save(tmp_path, masks * np.uint8(255))), slow=True)
        assert ((np.array(list(slow)) != 0) == masks).all()
    finally:
        set_thread_count(before)


def test_a_clean_stack_is_not_copied():
    assert np.shares_memory(as_masks(WHITE).stack, WHITE)
    assert np.shares_memory(as_masks(MASKS).stack, MASKS)


def test_npz_may_number_its_frames(tmp_path):
    np.savez(tmp_path / "a.npz", masks=WHITE, frames=np.arange(12) * 2, colour=WHITE, fps=25)
    assert read_masks(tmp_path / "a.npz").frames.tolist() == list(range(0, 24, 2))


def test_crops_have_no_size_but_one_odd_frame_is_named(tmp_path):
    crops = [mask[:, : 40 + frame] for frame, mask in enumerate(WHITE)]
    assert read_masks(save(tmp_path / "crops", crops)).size is None
    with pytest.raises(GaitError, match=r"000.png.*40×48"):
        read(save(tmp_path / "odd", [crops[0], *WHITE[1:]]))
    assert len(list(as_masks(mask[7:41] for mask in [crops[0], *WHITE[1:]]))) == 12


def test_a_broken_frame_is_met_lazily_and_named(tmp_path):
    save(tmp_path, WHITE)
    (tmp_path / "011.png").write_bytes((tmp_path / "011.png").read_bytes()[:60])
    masks = read_masks(tmp_path)
    assert (len(masks), masks.size) == (12, (64, 48))
    with pytest.raises(GaitError, match=r"011.png: not a whole"):
        list(masks)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (~WHITE, "invert"),
        (~MASKS, "invert"),
        (np.where(np.arange(12)[:, None, None] == 0, np.nan, MASKS), "NaN"),
        (np.where(MASKS, np.inf, 0), "infinite"),
        (WHITE[:0], "shape"),
        (np.zeros((30, 17, 3)), "shape"),
        (MASKS.astype(complex), "complex"),
        (np.array(["a"]), "shape"),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(tmp_path, values, cause):
    np.save(tmp_path / "walk.npy", values)
    with pytest.raises(GaitError, match=f"walk.npy.*{cause}"):
        read_masks(tmp_path / "walk.npy")


def test_bad_folders_are_refused_with_the_cause(tmp_path):
    with pytest.raises(GaitError, match="no images"):
        read_masks(tmp_path)
    with pytest.raises(GaitError, match="No such file"):
        read_masks(tmp_path / "absent")
    with pytest.raises(GaitError, match="invert"):
        read_masks(save(tmp_path / "inverted", ~WHITE))
    with pytest.raises(NotMasksError):
        read_masks(
            save(tmp_path / "photos", np.random.default_rng(0).integers(0, 256, WHITE.shape, np.uint8))
        )


@pytest.mark.parametrize("name", ["a.png", "a.npy", "a.npz", "a.pkl", "a.mp4"])
def test_an_empty_file_says_so(tmp_path, name):
    (tmp_path / name).touch()
    with pytest.raises(GaitError, match="is empty"):
        kind(tmp_path / name)


def test_energy_images_of_any_depth(tmp_path):
    energy = MASKS.mean(axis=0)
    cv2.imwrite(str(tmp_path / "8.png"), (energy * 255).round().astype(np.uint8))
    cv2.imwrite(str(tmp_path / "16.tif"), (energy * 65535).round().astype(np.uint16))
    np.save(tmp_path / "float.npy", energy)
    for path in tmp_path.iterdir():
        assert kind(path) == "energy"
        np.testing.assert_allclose(read_energy(path), energy, atol=0.003)


@pytest.mark.parametrize(
    ("image", "cause"),
    [(WHITE[0], "one silhouette"), (WHITE[0] * 0, "blank"), (255 - WHITE.mean(axis=0), "invert")],
)
def test_what_is_no_energy_image(tmp_path, image, cause):
    cv2.imwrite(str(tmp_path / "a.png"), image.astype(np.uint8))
    with pytest.raises(GaitError, match=cause):
        read_energy(tmp_path / "a.png")


def test_a_folder_stands_for_its_aligned_silhouettes(tmp_path):
    for name in ("02-LiDAR-PCDs_sils", "05-Camera-RGB_raw", "07-Camera-Sils_raw", "14-sync-Sils_aligned"):
        (tmp_path / f"{name}.pkl").write_text("other")
    (tmp_path / "06-Camera-Sils_aligned.pkl").write_bytes(pickle.dumps(WHITE))
    assert kind(tmp_path) == "masks"
    assert (read(tmp_path) == MASKS).all()


def test_a_folder_of_cameras_is_a_rig(tmp_path):
    for camera in ("cam1", "cam2"):
        save(tmp_path / "folders" / camera, WHITE)
        np.save(tmp_path / f"{camera}.npy", WHITE)
    assert kind(tmp_path / "folders") == kind(tmp_path) == "rig"
