"""Carving, the Radon transform, and a rig's walk from its files to a name."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from scipy import sparse

import gaitcore
from bench.harness import Case, Setting, gaitcore_command, use_threads
from gaitcore import simulate
from gaitcore.geometry.camera import Camera
from gaitcore.io.calibration import Calibration
from gaitcore.io.video import write_video
from gaitcore.kernels.planes import radon, weave
from gaitcore.models.model import built_in_model
from gaitcore.volumetric.footage import open_footage
from gaitcore.volumetric.hull import Carver, Grid
from gaitcore.volumetric.radon import hyperplanes
from gaitcore.volumetric.settings import RigSettings
from gaitcore.volumetric.simulated import filmed_template

FRAMES = 8  # carved, spread over the recording
SAMPLED_DIRECTIONS = 20  # np.bincount takes seconds for them all
CSR_VOXEL = 3  # the matrix of the selected slabs takes 0.7 GB at 6 cm, and would take 20 GB at 2 cm
CAMERAS = simulate.camera_ring(5, size=(768, 576))


def cases(setting: Setting) -> Iterator[Case]:
    yield from carving(setting)
    yield from transforms(setting)
    yield from walks(setting)


def carving(setting: Setting) -> Iterator[Case]:
    if setting.data and (folder := setting.data / "utrecht-four-walkers").exists():
        name, cameras = "Utrecht", gaitcore.load_calibration(folder).cameras
        film = (list(map(np.asarray, masks)) for _, masks in open_footage(folder, Calibration(cameras)))
    else:
        name, cameras = "simulated", simulate.camera_ring(4)
        paths = [[(-2, y), (2, -y)] for y in (-1.5, -0.5, 0.5, 1.5)]
        motions = [
            simulate.Walker.random(n).walk(path, start=9 * n, pace=0.4) for n, path in enumerate(paths)
        ]
        film = simulate.film(motions, cameras)
    frames = list(islice(film, 30, 30 + 15 * FRAMES, 15))
    voxel_m = 0.02 / setting.scale ** (1 / 3)
    sizes = [mask.shape[::-1] for mask in frames[0]]
    carver = Carver(cameras, sizes, RigSettings(voxel_m, (-2.5, 2.5, -2.5, 2.5)))
    # At ten times the voxels, the tables hold every tenth slice.
    places = np.mgrid[: carver.grid.shape[0] : setting.scale, : carver.grid.shape[1], : carver.grid.shape[2]]
    points = carver.grid.metres(places.reshape(3, -1).T)
    tables = [pixel_table(camera, points) for camera in carver.cameras]

    def same(volumes: list, survivors: list) -> bool:
        ours = [np.flatnonzero(volume.dense()[:: setting.scale]) for volume in volumes]
        return len(ours[0]) > 0 and all(map(np.array_equal, ours, survivors, strict=True))

    yield Case(
        f"carve {FRAMES} {name} frames, 5×5×2.2 m at {100 * voxel_m:.2g} cm",
        lambda: [carver(masks) for masks in frames],
        same,
        {"NumPy tables, survivors only": lambda: [carve_by_tables(masks, tables) for masks in frames]},
        peer_factor=setting.scale,
        speedup=20,
    )
    if setting.scale == 1 and find_spec("open3d"):
        yield Case(
            f"carve one {name} frame, 5×5×2.2 m at 2 cm",
            partial(carver, frames[0]),
            # Open3D keeps a voxel if any of its corners is on the mask.
            lambda volume, count: 1 <= count / len(volume.voxels()) < 3,
            {"Open3D": partial(carve_by_open3d, frames[0], carver.cameras, carver.grid)},
            all_cores=False,
        )


def pixel_table(camera: Camera, points: np.ndarray) -> np.ndarray:
    """Each point's pixel; one past the last for what the camera does not see."""
    width, height = camera.size
    parts = []
    for part in np.array_split(points, len(points) // 20_000 + 1):
        x, y = np.rint(camera.project(part)).T
        parts.append(
            np.where((x >= 0) & (x < width) & (y >= 0) & (y < height), y * width + x, width * height)
        )
    return np.concatenate(parts).astype(np.int32)


def carve_by_tables(masks: list[np.ndarray], tables: list[np.ndarray]) -> np.ndarray:
    flat = [np.append(mask != 0, False) for mask in masks]
    survivors = np.flatnonzero(flat[0][tables[0]])
    for mask, table in zip(flat[1:], tables[1:], strict=True):
        survivors = survivors[mask[table[survivors]]]
    return survivors


def carve_by_open3d(masks: list[np.ndarray], cameras: list[Camera], grid: Grid) -> int:
    import open3d

    corner = np.subtract(grid.origin_m, grid.voxel_size_m / 2)
    sides = np.multiply(grid.shape, grid.voxel_size_m)
    voxels = open3d.geometry.VoxelGrid.create_dense(corner, np.zeros(3), grid.voxel_size_m, *sides)
    for mask, camera in zip(masks, cameras, strict=True):
        view = open3d.camera.PinholeCameraParameters()
        view.intrinsic = open3d.camera.PinholeCameraIntrinsic(*camera.size, camera.matrix)
        view.extrinsic = np.r_[np.c_[camera.rotation, camera.translation], [[0, 0, 0, 1]]]
        straight = cv2.undistort(mask, camera.matrix, camera.distortion)
        voxels.carve_silhouette(open3d.geometry.Image((straight > 127).astype(np.float32)), view)
    return len(voxels.get_voxels())


def transforms(setting: Setting) -> Iterator[Case]:
    motion = simulate.Walker.random(1).walk([(-1.8, 0), (1.8, 0)])
    template = np.tile(filmed_template(motion, CAMERAS).phases, setting.scale)
    stacks = hyperplanes()
    sampled = np.linspace(0, len(stacks) - 1, SAMPLED_DIRECTIONS).astype(int)
    places = np.argwhere(template).astype(np.float32)  # exact, and BLAS multiplies them
    values = template[template > 0].astype(float)

    def by_bincount() -> list[np.ndarray]:
        sums = []
        for *normal, start, width, count in stacks[sampled].tolist():
            slabs = ((places @ np.float32(normal)).astype(np.int32) - start) // width
            sums.append(np.bincount((slabs + 1).clip(0, count + 1), values, count + 2)[1:-1])
        return sums

    def same(ours: np.ndarray, theirs: list[np.ndarray]) -> bool:
        rows = np.split(ours, stacks[:-1, 6].cumsum())
        return all(np.array_equal(rows[row], sums) for row, sums in zip(sampled, theirs, strict=True))

    yield Case(
        f"full Radon transform, {len(values):,} voxels, {len(stacks):,} directions",
        partial(radon, template, stacks),
        same,
        {f"np.bincount, from {SAMPLED_DIRECTIONS} directions": by_bincount},
        peer_factor=len(stacks) / SAMPLED_DIRECTIONS,
        speedup=50,
    )

    side = 300 * round(setting.scale**0.5)
    x, y = np.indices((side, side), np.int32, sparse=True)
    yield Case(
        f"weave a {side}×{side} plane",
        partial(weave, 7, 11, 24, 5, (side, side)),
        np.array_equal,
        {"NumPy floor division": lambda: (7 * x + (11 * y + 5)) // 24},
        all_cores=False,
    )

    if setting.scale == 1:
        coarse = np.ascontiguousarray(template[::CSR_VOXEL, ::CSR_VOXEL, ::CSR_VOXEL])
        selected = built_in_model("rig").embedder.stacks.copy()
        selected[:, 3:6] = np.rint(selected[:, 3:6] / CSR_VOXEL)
        matrix = slab_matrix(selected, coarse.shape)
        yield Case(
            f"{len(selected):,} selected coefficients, at {2 * CSR_VOXEL} cm",
            lambda: radon(coarse, selected).astype(np.float32).reshape(-1, 3) @ np.float32([1, -2, 1]),
            np.array_equal,
            {"scipy.sparse CSR product": lambda: matrix @ coarse.ravel().astype(np.float32)},
            speedup=4,
            megabytes=(matrix.data.nbytes + matrix.indices.nbytes) / 20e6,
        )


def slab_matrix(stacks: np.ndarray, shape: tuple[int, ...]) -> sparse.csr_array:
    """A row for each coefficient: the second difference of its three slabs."""
    axes = np.indices(shape, np.int32, sparse=True)
    columns, weights, last = [], [], None
    for *normal, start, width, _ in stacks.tolist():
        if normal != last:
            levels, last = sum(n * axis for n, axis in zip(normal, axes, strict=True)).ravel(), normal
        inside = np.flatnonzero((levels >= start) & (levels < start + 3 * width))
        columns.append(inside.astype(np.int32))
        weights.append(np.float32([1, -2, 1]).take((levels.take(inside) - start) // width))
    ends = np.cumsum([0, *map(len, columns)], dtype=np.int32)
    return sparse.csr_array(
        (np.concatenate(weights), np.concatenate(columns), ends), (len(stacks), levels.size)
    )


def walks(setting: Setting) -> Iterator[Case]:
    calibration = setting.scratch / "rig.toml"
    Calibration(tuple(CAMERAS)).save(calibration)
    gallery = gaitcore.Gallery(setting.scratch / "rig.gallery")
    for person in range(3):
        folder = filmed(setting.scratch / f"enrol{person}", person, [(0, -1.8), (0, 1.8)])
        gallery.enroll(f"p{person}", gaitcore.read_walks(folder, calibration=calibration))
    turns = np.linspace(0, 2.4 * setting.scale, 8 * setting.scale)
    path = [(-1.8, 0), (1.8, 0.3)] if setting.scale == 1 else 1.5 * np.c_[np.cos(turns), np.sin(turns)]
    folder = filmed(setting.scratch / "probe", 1, path)
    files = sorted(map(str, folder.glob("*/*.png")))
    peer = {"cv2.imread alone": lambda: sum(cv2.imread(file, cv2.IMREAD_GRAYSCALE).size for file in files)}
    about = f"{len(files) // len(CAMERAS)} frames of five 768×576 cameras"
    yield Case(
        f"a rig's walk from PNG files to a name, {about}",
        lambda: gallery.identify(gaitcore.read_walks(folder, calibration=calibration)[0]),
        lambda match, _: match.candidates[0].name == "p1",
        peer,
        speedup=0.5,
    )
    yield Case(
        f"gaitcore identify, {about}",
        gaitcore_command("identify", setting.scratch / "rig.gallery", folder, "--calibration", calibration),
        lambda output: "p1" in output,
        megabytes=300,
        all_cores=False,
    )

    videos = filmed_in_colour(setting.scratch / "videos", 1, path)

    def read_on(threads: int, source: Path) -> list[int]:
        use_threads(threads)
        return [len(walk.template.frames) for walk in gaitcore.read_walks(source, calibration=calibration)]

    for kind, source in ("PNG files", folder), ("H.264 videos", videos):
        yield Case(
            f"a rig's walk from {kind} on two threads, {about}",
            partial(read_on, 2, source),
            lambda ours, theirs: ours == theirs,
            {"the same on one thread": partial(read_on, 1, source)},
            speedup=1.6,
            all_cores=False,  # each side sets its own threads
        )


def filmed_in_colour(folder: Path, person: int, path: list | np.ndarray) -> Path:
    """A video for each camera. The room is empty for the first frames."""
    motion = simulate.Walker.random(person).walk(path, start=5)
    folder.mkdir()
    for seed, camera in enumerate(CAMERAS):
        frames = (picture for [picture] in simulate.film_colour([motion], [camera], seed=seed))
        write_video(folder / f"{camera.name}.mp4", frames, 25)
    return folder


def filmed(folder: Path, person: int, path: list | np.ndarray) -> Path:
    motion = simulate.Walker.random(person).walk(path, len(folder.name))
    for frame, masks in enumerate(simulate.film([motion], CAMERAS)):
        for camera, mask in zip(CAMERAS, masks, strict=True):
            (folder / camera.name).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(folder / camera.name / f"{frame:04d}.png"), mask, [cv2.IMWRITE_PNG_BILEVEL, 1])
    return folder
