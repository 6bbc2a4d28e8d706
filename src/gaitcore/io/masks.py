"""Read a walk's masks from a folder of images or an array file, and read a gait energy image."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np

from gaitcore.base.limits import check_frames, check_image_size, check_unpacked
from gaitcore.io import levels
from gaitcore.io.files import ARRAY_SUFFIXES, IMAGE_SUFFIXES, FileError, StrPath, list_folder, suffix
from gaitcore.io.images import page_count, read_image, read_pages
from gaitcore.io.numbering import number_frames
from gaitcore.io.sources import mask_file
from gaitcore.kernels import thread_count

# Files that can hold all of a walk's masks.
STACK_SUFFIXES = ARRAY_SUFFIXES | {".mat", ".tif", ".tiff", ".png"}
# How many frames, spread over the walk, are looked at to judge what the images are.
SAMPLES = 3
# Grey edges show in every row of a figure, so this many rows of a frame are enough to see them.
SAMPLED_ROWS = 64
# A thread decodes this many pixels at a time: enough to hide the hand-over, and little to hold in memory.
BATCH_PIXELS = 1 << 20
# Threads only slow down frames that are read faster than this: they queue for the interpreter's lock.
THREADED_FROM_S = 200e-6
# An energy image is black around the person, and grey where the limbs swing.
BLACK, LEAST_BLACK_SHARE, LEAST_GREY_SHARE = 0.05, 0.2, 0.02


@dataclass(frozen=True, eq=False)
class MaskSequence:
    """The masks of one file or folder. Iterating yields (height, width) uint8, nonzero on the person."""

    source: str
    frames: np.ndarray  # each mask's frame number, rising, with gaps kept
    size: tuple[int, int] | None  # (width, height); None for crops, which each have their own
    stack: np.ndarray | None  # all the masks, (frames, height, width), if the file holds them so
    mask: Callable[[int], np.ndarray]  # reads the mask at an index
    slow: bool = False  # whether a frame takes long enough to be read ahead on all cores

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[np.ndarray]:
        if not self.slow or thread_count() == 1:
            return map(self.mask, range(len(self)))
        pixels = self.size[0] * self.size[1] if self.size else BATCH_PIXELS
        return self._read_ahead(max(1, BATCH_PIXELS // pixels), thread_count())

    def _read_ahead(self, batch: int, threads: int) -> Iterator[np.ndarray]:
        from concurrent.futures import Future, ThreadPoolExecutor

        ahead: deque[Future[list[np.ndarray]]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for rows in batched(range(len(self)), batch, strict=False):
                ahead.append(pool.submit(lambda own: list(map(self.mask, own)), rows))
                if len(ahead) > threads:
                    yield from ahead.popleft().result()
            while ahead:
                yield from ahead.popleft().result()


def read_masks(path: StrPath) -> MaskSequence:
    """Open a walk's masks. Images in a folder are read when they are asked for.

    Parameters
    ----------
    path
        A folder of numbered images; a .npy, .npz, .pkl or .mat file; a TIFF or PNG file with a page for each
        frame; or a folder that holds one such file.

    Raises
    ------
    NotMasksError
        If the images are photographs or energy images.
    GaitError
        If the files are damaged, ambiguous or over a limit.
    """
    source = os.fspath(path)
    if suffix(source) in STACK_SUFFIXES and not os.path.isdir(source):  # noqa: PTH112
        return as_masks(*_load_arrays(source), source=source)
    files, _ = list_folder(source)
    if name := mask_file(files):
        return read_masks(f"{source}{os.sep}{name}")
    if not (names := [name for name in files if suffix(name) in IMAGE_SUFFIXES]):
        raise FileError(f"{source}: no images in it; give a folder of numbered masks, such as 001.png")
    if len(names) == 1 and page_count(only := f"{source}{os.sep}{names[0]}") > 1:
        return read_masks(only)
    names, frames = number_frames(names, source)
    paths = [f"{source}{os.sep}{name}" for name in names]
    return _one_by_one(lambda index: read_image(paths[index]), paths, frames, source)


def as_masks(
    values: np.ndarray | Sequence[np.ndarray], frames: np.ndarray | None = None, source: str = "masks"
) -> MaskSequence:
    """Check masks that are in memory. A two-tone stack of bytes is not copied.

    Parameters
    ----------
    values
        (frames, height, width[, channels]) of any depth, or a list of frames.
    frames
        Each mask's frame number, rising; by default 0, 1, 2...
    source
        What errors call the masks.

    Raises
    ------
    GaitError
        If they are of another shape, are photographs, or show a dark person on a bright background.

    Examples
    --------
    >>> as_masks(np.pad(np.ones((30, 40, 10), bool), [(0, 0), (4, 4), (27, 27)])).size
    (64, 48)
    """
    if not isinstance(values, np.ndarray):
        if not (values := list(values) if isinstance(values, Iterable) else []):
            raise FileError(f"{source}: it holds no frames; give a walk's masks")
        check_unpacked(sum(np.size(image) for image in values), source)
        frames = _frame_numbers(frames, len(values), source)
        return _one_by_one(lambda index: np.asarray(values[index]), [source] * len(values), frames, source)
    stack = values[:, 0] if values.ndim == 4 and values.shape[1] == 1 else values
    stack = _checked(stack, 3, source)
    frames = _frame_numbers(frames, len(stack), source)
    sample = stack[_sampled(len(stack))]
    rows = sample[:, :: -(-stack.shape[1] // SAMPLED_ROWS)]
    if stack.ndim == 3 and stack.dtype.itemsize == 1 and levels.is_binary(rows.copy()):
        stack = stack.view(np.uint8)  # the usual case, with no pass over the pixels
    else:
        levels.check_are_masks(list(sample), source)
        stack = levels.binarize_stack(stack, list(sample), source)
    levels.check_not_inverted(list(stack[_sampled(len(stack))]), source)
    return MaskSequence(source, frames, (stack.shape[2], stack.shape[1]), stack, stack.__getitem__)


def read_energy(path: StrPath) -> np.ndarray:
    """Read one gait energy image (GEI) from an image or array file.

    Returns
    -------
    numpy.ndarray
        (height, width) float32, from 0 to 1.

    Raises
    ------
    GaitError
        If the image is blank, inverted, a photograph or a single silhouette.
    """
    source = os.fspath(path)
    image = _load_arrays(source)[0] if suffix(source) in ARRAY_SUFFIXES else read_image(source)
    image = _checked(np.asarray(image), 2, source)
    image = levels.one_channel(image) if image.ndim == 3 else image
    low, high = levels.value_range(image, source)
    if low == high:
        raise FileError(f"{source}: the image is blank; give a gait energy image")
    energy = (image.astype(np.float32) - np.float32(low)) / np.float32(high - low)
    levels.check_not_inverted([energy > 0.5], source)
    if np.count_nonzero(energy < BLACK) < LEAST_BLACK_SHARE * energy.size:
        raise FileError(f"{source}: it has no black background, so it is no gait energy image; give a video")
    if levels.grey_share(energy, source) < LEAST_GREY_SHARE:
        raise FileError(f"{source}: one silhouette shows no gait; give the folder with all the walk's masks")
    return energy


def _one_by_one(
    read: Callable[[int], np.ndarray], names: list[str], frames: np.ndarray, source: str
) -> MaskSequence:
    """A sequence whose images are read and thresholded when they are asked for."""
    sample, quickest_s = {}, np.inf
    for index in range(len(names))[_sampled(len(names))]:
        start = time.perf_counter()
        sample[index] = _checked(read(index), 2, names[index])
        quickest_s = min(quickest_s, time.perf_counter() - start)
    clean = all(_is_plain(image) and levels.is_binary(image) for image in sample.values())
    if not clean:
        levels.check_are_masks(list(sample.values()), source)
    binarize = levels.binarizer([] if clean else list(sample.values()))

    def binary(image: np.ndarray, name: str) -> np.ndarray:
        as_it_is = clean and _is_plain(image) and not name.lower().endswith((".jpg", ".jpeg"))
        return image if as_it_is else binarize(image, name)

    known = {index: binary(image, names[index]) for index, image in sample.items()}
    levels.check_not_inverted(list(known.values()), source)
    shapes = {image.shape for image in known.values()}
    shape = shapes.pop() if len(shapes) == 1 else None

    def mask(index: int) -> np.ndarray:
        if index in known:
            return known[index]
        image = _checked(read(index), 2, names[index])
        if shape and image.shape[:2] != shape and not all(map(_is_crop, known.values())):
            raise FileError(
                f"{names[index]}: frame {frames[index]} is {image.shape[1]}×{image.shape[0]}, and others are "
                f"{shape[1]}×{shape[0]}; remove it, or save all at one size"
            )
        return binary(image, names[index])

    size = shape and (shape[1], shape[0])
    return MaskSequence(source, frames, size, None, mask, slow=quickest_s > THREADED_FROM_S)


def _is_plain(image: np.ndarray) -> bool:
    return image.ndim == 2 and image.dtype == np.uint8


def _is_crop(mask: np.ndarray) -> bool:
    """Whether the person fills most of the image's height, as in a crop and not a whole frame."""
    return bool(mask.any(axis=1).mean() > 0.8)


def _sampled(count: int) -> slice:
    step = -(-count // SAMPLES)
    return slice(step // 2, None, step)


def _checked(values: np.ndarray, axes: int, source: str) -> np.ndarray:
    """Check the type and shape of one image (2 `axes`) or a stack (3), which may have channels."""
    coloured = values.ndim == axes + 1 and values.shape[-1] <= 4
    shape = values.shape[:-1] if coloured else values.shape
    if values.dtype.kind not in "buif" or len(shape) != axes or not values.size or min(shape[-2:]) <= 4:
        raise FileError(
            f"{source}: it holds {values.dtype} of shape {values.shape}; "
            f"give numbers of shape ({'frames, ' * (axes - 2)}height, width)"
        )
    check_image_size(shape[-1], shape[-2], source)
    return values[..., 0] if coloured and values.shape[-1] == 1 else values


def _frame_numbers(frames: np.ndarray | None, count: int, source: str) -> np.ndarray:
    check_frames(count, source)
    if frames is None:
        return np.arange(count)
    frames = np.asarray(frames)
    if frames.dtype.kind not in "iu" or frames.shape != (count,) or (frames[1:] <= frames[:-1]).any():
        raise FileError(f"{source}: `frames` must be {count} whole numbers that rise, one for each mask")
    check_frames(int(frames[-1]) - int(frames[0]), source)
    return frames.astype(np.int64)


def _load_arrays(source: str) -> tuple[np.ndarray | list[np.ndarray], np.ndarray | None]:
    """The images of a file that holds them all, and their frame numbers if it has them."""
    if suffix(source) in IMAGE_SUFFIXES:
        return read_pages(source), None
    if suffix(source) == ".mat":
        from gaitcore.io.matlab import load_mat

        return load_mat(source), None
    if suffix(source) not in (".npy", ".npz"):
        from gaitcore.io.pickles import load_pickle

        return load_pickle(source), None
    from gaitcore.io.arrays import load_npy, load_npz

    if suffix(source) == ".npy":
        return load_npy(source), None
    arrays = load_npz(source)
    names = [name for name, array in arrays.items() if array.ndim >= 3]
    names = ["masks"] if "masks" in names else names or [name for name in arrays if arrays[name].ndim == 2]
    if len(names) != 1:
        raise FileError(
            f"{source}: {len(names)} of its arrays could be the masks ({', '.join(arrays):.100}); "
            "save one array of (frames, height, width), or name it `masks`"
        )
    frames = arrays.get("frames")
    return arrays[names[0]], frames if frames is not None and frames.ndim == 1 else None
