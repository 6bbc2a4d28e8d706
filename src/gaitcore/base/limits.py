"""The most that gaitcore accepts. Input past a limit is refused before memory or time is spent on it."""

from gaitcore.base.errors import GaitError

MAX_IMAGE_PIXELS = 8192 * 8192  # twice an 8K frame
MAX_FRAMES = 1_000_000  # in one file or folder: eleven hours at 25 fps
MAX_UNPACKED_BYTES = 4 << 30  # of one array file: 2,000 full-HD masks
MAX_VOXELS = 1 << 30  # a 20 × 15 × 3 m hall at 1 cm


class LimitError(GaitError):
    """The input is larger than a stated limit."""


def check_image_size(width: int, height: int, source: object) -> None:
    if width * height > MAX_IMAGE_PIXELS:
        raise LimitError(
            f"{source}: an image of {width}×{height} is over the limit of {MAX_IMAGE_PIXELS:,} pixels; "
            "scale it down"
        )


def check_frames(count: int, source: object) -> None:
    if count > MAX_FRAMES:
        raise LimitError(f"{source}: {count:,} frames are over the limit of {MAX_FRAMES:,}; cut it in parts")


def check_unpacked(size: int, source: object) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise LimitError(
            f"{source}: {size:,} bytes unpacked are over the limit of {MAX_UNPACKED_BYTES >> 30} GiB; "
            "cut it in parts"
        )


def check_voxels(count: int, source: object) -> None:
    if count > MAX_VOXELS:
        raise LimitError(
            f"{source}: {count:,} voxels are over the limit of {MAX_VOXELS:,}; "
            "use larger voxels or a smaller volume"
        )
