"""Reading masks and data sets, beside the few lines of OpenCV or pickle that a user would write."""

import json
import pickle
from collections.abc import Iterator
from functools import partial
from itertools import cycle, product
from pathlib import Path

import cv2
import numpy as np

from bench.harness import CORES, Case, Setting, gaitcore_command, use_threads
from gaitcore import kernels
from gaitcore.dataset import read_dataset
from gaitcore.io.masks import read_masks
from gaitcore.simulate import Walker, side_on
from gaitcore.tracks.silhouettes import align


def areas(masks) -> list[int]:
    """A cheap digest, so that neither side has to hold the frames."""
    return [np.count_nonzero(mask[len(mask) // 2]) for mask in masks]


def imread_folder(folder: Path) -> list[int]:
    return areas(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted(folder.iterdir()))


def folder_case(work: str, folder: Path) -> Case:
    peers = {"cv2.imread": partial(imread_folder, folder)}
    return Case(work, lambda: areas(read_masks(folder)), list.__eq__, peers, speedup=2)


def unpickle(files: list[Path]) -> list[int]:
    return [len(pickle.loads(path.read_bytes())) for path in files]


def opengait_tree(root: Path, people: int) -> list[Path]:
    """Simulated walks of 64×64, laid out and named as OpenGait leaves CASIA-B."""
    files = []
    for person, view in product(range(people), (54, 90, 126)):
        masks = side_on(Walker.random(person), view, faults=1, size=(176, 120))
        data = pickle.dumps(kernels.unpack(align(masks).bits).astype(bool) * np.uint8(255))
        for condition in ("nm-01", "nm-02", "nm-05"):
            files.append(root / f"{person:03}/{condition}/{view:03}/{view:03}.pkl")
            files[-1].parent.mkdir(parents=True)
            files[-1].write_bytes(data)
    return files


def numpy_walks(files: list[Path]) -> list[tuple]:
    """Less than gaitcore does: a GEI and the frames' Gram matrix for the NAC, with no clean-up."""
    found = []
    for path in files:
        frames = (pickle.loads(path.read_bytes()) > 127).reshape(-1, 64 * 64).astype(np.float32)
        found.append((frames.mean(0).argmax(), (frames @ frames.T).diagonal(27).sum()))
    return found


def linked_tree(root: Path, files: list[Path], count: int) -> Path:
    """A data set of `count` walks that are links to `files`."""
    for number, file in zip(range(count), cycle(files)):
        link = root / f"{number // 10:05}/nm-{number % 10:02}" / file.parent.name / file.name
        link.parent.mkdir(parents=True)
        link.hardlink_to(file)
    return root


def read_on(threads: int, root: Path) -> int:
    use_threads(threads)
    return len(read_dataset(root).walks)


def cases(setting: Setting) -> Iterator[Case]:
    walk = side_on(Walker.random(0), view=90, faults=1)[:75]
    for size in (352, 240), (1280, 720):
        folder = setting.scratch / str(size[0])
        folder.mkdir()
        images = [cv2.imencode(".png", cv2.resize(m, size, interpolation=cv2.INTER_NEAREST))[1] for m in walk]
        for frame, data in enumerate(images * setting.scale):
            (folder / f"{frame:04}.png").write_bytes(data)
        yield folder_case(f"read {75 * setting.scale} PNG masks of {size[0]}×{size[1]}", folder)

    root = setting.scratch / "people"
    files = opengait_tree(root, 10 * setting.scale)
    yield Case(
        f"open and check {len(files)} pickles",
        lambda: [len(read_masks(path)) for path in files],
        list.__eq__,
        {"pickle.loads, which would run a file's code": partial(unpickle, files)},
        all_cores=False,
    )
    yield Case(
        f"`read_dataset`, {len(files)} pickles to walks",
        lambda: len(read_dataset(root).walks),
        lambda ours, theirs: ours == len(theirs),
        {"pickle, GEI and Gram matrix in NumPy": partial(numpy_walks, files)},
    )
    count = 1000 * setting.scale
    many = linked_tree(setting.scratch / "many", files, count)
    yield Case(
        f"`read_dataset`, {count:,} walks on all {len(CORES)} cores",
        partial(read_on, len(CORES), many),
        lambda ours, theirs: ours == theirs == count,
        {"the same on one core": partial(read_on, 1, many)},
        speedup=1.7,
        all_cores=False,  # each side sets its own threads
    )
    yield Case(
        f"`gaitcore evaluate`, cross-view on {len(files)} walks",
        gaitcore_command("evaluate", root, "--protocol", "cross-view", "--json"),
        lambda output: json.loads(output)["scores"][-1]["rank1"]["value"] > 0.9,
    )
