import json
from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitcore import GaitError
from gaitcore.geometry.camera import Camera
from gaitcore.io.calibration import Calibration, load_calibration
from gaitcore.simulate import camera_ring

PINHOLES = camera_ring(3)
CAMERAS = [replace(camera, distortion=np.array([-0.3, 0.1, 0.002, -0.001, 0])) for camera in PINHOLES]
POINTS = np.random.default_rng(0).uniform((-1, -1, 0), (1, 1, 2), (20, 3))


def assert_same(calibration, cameras=CAMERAS, names=("cam1", "cam2", "cam3")):
    assert calibration.names == list(names)
    for found, camera in zip(calibration.cameras, cameras, strict=True):
        np.testing.assert_allclose(found.project(POINTS), camera.project(POINTS), atol=0.01)


def vector(camera):
    return cv2.Rodrigues(camera.rotation)[0]


def store(path, **values):
    path.parent.mkdir(exist_ok=True)
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, value in values.items():
        storage.write(key, value)
    storage.release()


def caliscope(cameras, scale=1.0, axes=np.eye(3)):  # noqa: B008
    return "".join(
        f"[cameras.{n}]\ncam_id = {n}\nrotation_count = 0\nsize = [640, 480]\nmatrix = {c.matrix.tolist()}\n"
        f"distortions = {c.distortion.tolist()}\nrotation = {(c.rotation @ axes).tolist()}\n"
        f"translation = {(c.translation * scale).tolist()}\n"
        for n, c in enumerate(cameras, 1)
    )


def written(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("fisheye", [False, True])
def test_projection_equals_opencvs_and_rays_undo_it(fisheye):
    camera = replace(CAMERAS[0], distortion=np.array([-0.1, 0.02, 0.002, -0.001]), fisheye=fisheye)
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    pixels = project(POINTS[None], vector(camera), camera.translation, camera.matrix, camera.distortion)[0]
    np.testing.assert_allclose(camera.project(POINTS), pixels.reshape(-1, 2), atol=1e-6)
    corners = np.array([[0.0, 0], [639, 479], [320, 240]])
    np.testing.assert_allclose(camera.project(camera.centre + camera.rays(corners)), corners, atol=0.02)


def test_a_point_where_the_lens_model_folds_back_is_not_seen():
    camera = Camera("c", (640, 480), PINHOLES[0].matrix, np.eye(3), np.zeros(3), np.array([-0.3, 0, 0, 0]))
    assert camera.sees([[0.3, 0, 1], [1.8, 0, 1], [0, 0, -1]]).tolist() == [True, False, False]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saved_toml_as_windows_rewrites_it(tmp_path, encoding):
    cameras = [*CAMERAS[:2], replace(CAMERAS[2], distortion=np.array([-0.1, 0, 0, 0]), fisheye=True)]
    Calibration(tuple(cameras)).save(path := tmp_path / "Rig é.TOML")
    assert_same(load_calibration(written(path, path.read_text().replace("\n", "\r\n"), encoding)), cameras)


@pytest.mark.parametrize("suffix", ["xml", "yml"])
@pytest.mark.parametrize("place", ["{}/config", "intr_{}"])
@pytest.mark.parametrize(
    "keys",
    [
        ("CameraMatrix", "DistortionCoeffs", "RotationValues", "TranslationValues"),
        ("camera_matrix", "distortion_coefficients", "rvec", "tvec"),
    ],
)
def test_opencv_with_a_file_for_each_camera(tmp_path, suffix, place, keys):
    for c in CAMERAS:
        values = c.matrix, c.distortion, vector(c), 1000 * c.translation
        store(tmp_path / f"{place.format(c.name)}.{suffix}", **dict(zip(keys, values, strict=True)))
    written(tmp_path / "notes.txt", "filmed on day 3\n1 2 3")
    written(tmp_path / "._config.xml", "\0")
    assert_same(load_calibration(tmp_path))


def test_easymocap_keeps_the_cameras_that_have_a_pose(tmp_path):
    lenses = {
        f"{key}_{n}": v
        for n, c in enumerate(2 * CAMERAS, 1)
        for key, v in (("K", c.matrix), ("dist", c.distortion))
    }
    poses = {
        f"{key}_{n}": v
        for n, c in enumerate(CAMERAS, 1)
        for key, v in (("R", vector(c)), ("T", c.translation))
    }
    store(tmp_path / "intri.yml", **lenses)
    with pytest.raises(GaitError, match="no rotation or translation"):
        load_calibration(tmp_path)
    store(tmp_path / "extri.yml", **poses)
    for path in (tmp_path, tmp_path / "intri.yml"):
        assert_same(load_calibration(path), names="123")


def test_json_list_of_cameras(tmp_path):
    rows = [
        {"name": c.name, "K": c.matrix, "distCoef": c.distortion, "R": c.rotation, "t": 100 * c.translation}
        for c in CAMERAS
    ]
    assert_same(load_calibration(written(tmp_path / "rig.json", json.dumps({"cameras": rows}, default=list))))


def write_colmap(folder, names, model="OPENCV", terms="-0.3 0.1 0.002 -0.001"):
    (focal, _, x), (_, _, y), _ = CAMERAS[0].matrix
    focals = f"{focal}" if model.startswith("SIMPLE") else f"{focal} {focal}"
    folder.mkdir(parents=True, exist_ok=True)
    written(folder / "cameras.txt", f"# list\n7 {model} 640 480 {focals} {x + 0.5} {y + 0.5} {terms}")
    lines = []
    for n, (camera, name) in enumerate(product(CAMERAS, names)):
        angle = np.linalg.norm(vector(camera))
        pose = [np.cos(angle / 2), *vector(camera).ravel() / angle * np.sin(angle / 2), *camera.translation]
        lines += [f"{n} {' '.join(map(str, pose))} 7 {name.format(camera.name)}", "1.5 2.5 -1 " * 4 * n]
    written(folder / "images.txt", "\n".join(lines))
    written(folder / "points3D.txt", "1 2 3 4\n" * 3)


@pytest.mark.parametrize(
    "names",
    [
        ["{}.jpg"],
        ["{}/0001.jpg"],
        ["{}/images/0.jpg", "{}/images/1.jpg"],
        ["rig\\{}\\0.png"],
        ["frame0/{}.jpg", "frame1/{}.jpg"],
        ["take1/{}/0.jpg", "take2/{}/0.jpg"],
        ["{}_0001.jpg", "{}_0002.jpg"],
    ],
)
def test_colmap_cameras_wherever_the_paths_name_them(tmp_path, names):
    write_colmap(tmp_path / "sparse/0", names)
    assert_same(load_calibration(tmp_path))


@pytest.mark.parametrize("model", ["FISHEYE", "SIMPLE_FISHEYE"])
def test_colmap_fisheyes_without_distortion(tmp_path, model):
    write_colmap(tmp_path, ["{}.jpg"], model, "")
    assert_same(load_calibration(tmp_path), [replace(c, fisheye=True) for c in PINHOLES])


def test_a_binary_colmap_model_is_named(tmp_path):
    written(tmp_path / "cameras.bin", "\0")
    with pytest.raises(GaitError, match="model_converter"):
        load_calibration(tmp_path)


@pytest.mark.parametrize("suffix", ["xml", "yml", "json"])
@pytest.mark.parametrize("flags", [0, cv2.FILE_STORAGE_BASE64])
def test_opencv_with_comments_and_base64(tmp_path, suffix, flags):
    c, path = CAMERAS[0], tmp_path / f"cam1.{suffix}"
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE | flags)
    storage.write("from", "http://lab/*")
    storage.writeComment("flags: +fix_k4")
    parts = {"K": c.matrix.astype(np.float32), "D": c.distortion, "rvec": vector(c), "tvec": c.translation}
    for key, value in parts.items():
        storage.write(key, value)
    storage.release()
    assert_same(load_calibration(path, "m", "z"), [c], ["cam1"])


@pytest.mark.parametrize("pose", ["", 'rotation = "null"\ntranslation = "null"\n'])
def test_caliscopes_config_with_its_board_pairs_and_an_unposed_camera(tmp_path, pose):
    text = "intrinsic_wait_time = 0.5\nextrinsic_wait_time = 0.5\n"
    text += caliscope(CAMERAS).replace("cameras.", "cam_").replace("cam_id", "port")
    text += f"[cam_4]\nport = 4\nmatrix = {CAMERAS[0].matrix.tolist()}\n{pose}"
    text += f"[stereo_1_2]\nrotation = {np.eye(3).tolist()}\ntranslation = [[1], [0], [0]]\nRMSE = 0.4\n"
    text += '[charuco]\nboard_height = 11.0\nboard_width = 8.5\nunits = "inch"\n'
    assert_same(load_calibration(written(tmp_path / "config.toml", text)), names="123")


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("handedness", [1, -1])
@pytest.mark.parametrize("roll", [0, np.pi / 2])
def test_matrices_of_a_left_handed_world(tmp_path, count, handedness, roll):
    turn = cv2.Rodrigues(np.array([0, 0, roll], float))[0]
    cameras = [replace(c, rotation=turn @ c.rotation, translation=turn @ c.translation) for c in PINHOLES]
    matrices = np.array([c.matrix @ np.c_[c.rotation, c.translation] for c in cameras[:count]])
    np.save(path := tmp_path / "cam1.npy", matrices * [handedness, 1, 1, 1])
    assert_same(load_calibration(path, "m", "z"), cameras[:count], ["cam1", "cam2", "cam3"][:count])
    if count > 1 and not roll:
        assert_same(load_calibration(path), cameras)


def test_tsai_follows_its_own_equations(tmp_path):
    path = written(
        tmp_path / "view.xml",
        '<Camera name="yard"><Geometry width="768" height="576" dpx="0.005" dpy="0.0046"/>'
        '<Intrinsic focal="5.5" kappa1="0.005" cx="370" cy="280" sx="1.09"/>'
        '<Extrinsic tx="800" ty="900" tz="9000" rx="2.0" ry="-0.9" rz="-0.4"/></Camera>',
    )
    camera = load_calibration(path, "mm", "z").camera("yard")
    points = 1000 * POINTS
    for (first, second), angle in zip([(1, 2), (2, 0), (0, 1)], [2.0, -0.9, -0.4], strict=True):
        turned = (points[:, first] + 1j * points[:, second]) * np.exp(1j * angle)
        points[:, first], points[:, second] = turned.real, turned.imag
    points += (800, 900, 9000)
    sensor = (camera.project(POINTS) - (370, 280)) * (0.005 / 1.09, 0.0046)
    undistorted = sensor * (1 + 0.005 * (sensor**2).sum(axis=1, keepdims=True))
    np.testing.assert_allclose(undistorted, 5.5 * points[:, :2] / points[:, 2:], atol=1e-4)


@pytest.mark.parametrize(
    ("gap", "point", "cell"), [(" ", ".", "{}"), (",", ".", '"{}"'), (";", ",", "{}"), (", ", ".", "{}")]
)
def test_plain_matrices_of_any_scale_and_sign(tmp_path, gap, point, cell):
    matrices = np.array([-3 * c.matrix @ np.c_[c.rotation, c.translation] for c in PINHOLES])
    rows = [
        gap.join(cell.format(value).replace(".", point) for value in row) for row in matrices.reshape(-1, 4)
    ]
    assert_same(
        load_calibration(written(tmp_path / "P.txt", "\r\n".join(["Our 3 cameras", *rows]))), PINHOLES
    )
    np.save(tmp_path / "P.npy", matrices)
    assert_same(load_calibration(tmp_path / "P.npy"), PINHOLES)


@pytest.mark.parametrize("scale", [1, 100, 1000])
@pytest.mark.parametrize(
    "axes", [np.eye(3), np.diag([1.0, -1, -1]), np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])]
)
def test_units_and_up_axis_are_inferred(tmp_path, scale, axes):
    assert_same(load_calibration(written(tmp_path / "c.toml", caliscope(CAMERAS, scale, axes))), names="123")


def test_what_cannot_be_inferred_is_asked_for(tmp_path):
    low = camera_ring(3, height_m=0.9, radius_m=2)
    with pytest.raises(GaitError, match=r"units='cm'.*9\.0 m high.*units='mm'"):
        load_calibration(written(tmp_path / "low.toml", caliscope(low, 1000)))
    sunken = [replace(c, translation=c.translation + c.rotation @ [0, 0, 2.4]) for c in CAMERAS]
    with pytest.raises(GaitError, match="origin is not on the floor"):
        load_calibration(path := written(tmp_path / "sunken.toml", caliscope(sunken, 10)))
    assert_same(load_calibration(path, 0.1, "0,0,2", floor=-24), names="123")
    for options in ({"units": "furlong"}, {"up": "w"}, {"up": [0, 0, 0]}):
        with pytest.raises(GaitError, match="pass one of"):
            load_calibration(path, **options)


def test_cameras_are_found_by_name_or_number():
    calibration = Calibration(tuple(CAMERAS))
    assert calibration.camera("Cam_02") is calibration.camera("2") is CAMERAS[1]
    assert Calibration((replace(CAMERAS[0], name="entr\u00e9e"),)).find("entre\u0301e")
    for name in (None, "cam12"):
        with pytest.raises(GaitError, match="cam1, cam2, cam3"):
            calibration.camera(name)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[-0.3,", "[nan,", "distortion"),
        ("rotation = [[", "rotation = [[9", "no rotation|cannot be read"),
        ("matrix = [[", "matrix = [[-", "fx, skew"),
        ("matrix =", "lens =", "has no matrix"),
        ("cam_id = 2", "cam_id = 1", "two cameras are called 1"),
    ],
)
def test_a_damaged_camera_is_named(tmp_path, old, new, message):
    with pytest.raises(GaitError, match=message):
        load_calibration(written(tmp_path / "c.toml", caliscope(CAMERAS).replace(old, new)))


def test_two_calibrations_in_a_folder_are_not_mixed(tmp_path):
    written(tmp_path / "new.toml", caliscope(CAMERAS))
    Calibration(tuple(CAMERAS)).save(tmp_path / "old.toml")
    with pytest.raises(GaitError, match="more than one calibration"):
        load_calibration(tmp_path)


@pytest.mark.parametrize("name", ["c.toml", "c.xml", "c.yml", "c.json", "c.txt", "c.npy"])
@pytest.mark.parametrize(
    "text", ["", "\0\1", "a: " + "[" * 10**5, "<opencv_storage>" + "<a>" * 5000, "[1]"], ids=len
)
def test_other_files_are_refused(tmp_path, name, text):
    with pytest.raises(GaitError, match=name):
        load_calibration(written(tmp_path / name, text))


@pytest.mark.parametrize("suffix", ["xml", "yml", "json"])
@given(
    start=st.integers(0, 900),
    length=st.integers(0, 40),
    insert=st.text("0123456789.-e<>[]{}:, \n", max_size=4),
)
def test_mangled_files_load_or_give_an_error(tmp_path, suffix, start, length, insert):
    c, path = CAMERAS[0], tmp_path / f"c.{suffix}"
    store(path, K=c.matrix, D=c.distortion, R=c.rotation, T=c.translation)
    text = path.read_text()
    try:
        camera = load_calibration(
            written(path, text[:start] + insert + text[start + length :]), "m", "z"
        ).camera()
    except GaitError as error:
        assert path.name in str(error)
    else:
        assert np.isfinite(camera.centre).all()
