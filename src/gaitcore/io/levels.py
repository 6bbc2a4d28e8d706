"""Tell masks from photographs, and the person from the background, however the pixels were saved.

A mask is a figure of one or a few flat colours on one flat background. That covers two-tone masks, label
images and painted body-part maps, with or without lossy compression.
"""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from gaitcore.io.files import FileError

# Whole numbers up to this are labels (1 for a person, or one for each body part), not shades of grey.
LARGEST_LABEL = 31
# The share of a figure's pixels that are neither dark nor bright. Resized or JPEG masks stay below it.
LARGEST_GREY_SHARE = 0.55
# A person, even tightly cropped, never covers this much of an image's border.
LARGEST_BORDER_SHARE = 0.75
# Larger images are subsampled to this many pixels a side before they are judged.
JUDGED_SIDE = 480
# A smaller image than this shows no scene, so its low values are labels and not darkness.
LARGEST_CROP_PIXELS = 128 * 128
# Grey levels by which compression makes a flat area vary, away from its edges.
FLAT_LEVELS = 4
# Compression rings around a figure by less than this share of its contrast; palettes' dimmest parts have 1/4.
RINGING_SHARE = 1 / 6
# A lit rectangle over this share of the image is a picture between bars: a phone's clip in 16:9 takes 0.32.
SMALLEST_PICTURE_SHARE = 0.2
# Greys with which OpenCV's subtractors, and the CDnet benchmark, mark what is not the person.
SHADOW_LEVELS = ({0, 127, 255}, {0, 50, 85, 170, 255})
# In a lossless map, at least this share of pixels equal their neighbour, and of the outline is a sheer step.
LOSSLESS_SHARE = 0.6
# Twelve of 64 bins of brightness hold this share of a compressed part map's figure.
PLATEAU_BINS, PLATEAU_SHARE = 12, 0.65
# Flat patches at under half the contrast are body parts, not soft edges, from this share of the figure.
DIM_PART_SHARE = 0.02
# The least contrast of a compressed mask: on black, and on any other background.
LEAST_CONTRAST, LEAST_CONTRAST_ON_COLOUR = 64, 128

SQUARE = np.ones((3, 3), np.uint8)


class NotMasksError(FileError):
    """The images are photographs or energy images, where masks were expected."""


def are_masks(images: Sequence[np.ndarray]) -> bool:
    """Whether sample frames are masks or body-part maps, and not photographs or energy images.

    Parameters
    ----------
    images
        A few frames, spread over a recording: (height, width[, channels]), of any depth and size.

    Returns
    -------
    bool
        The verdict of most frames that show anything; True if all are blank.

    Examples
    --------
    >>> mask = cv2.circle(np.zeros((60, 80), np.uint8), (40, 30), 12, 255, -1)
    >>> are_masks([mask]), are_masks([mask // 2 + np.arange(80, dtype=np.uint8)])
    (True, False)
    """
    verdicts = [_is_mask(_subsampled(image)) for image in images]
    return verdicts.count(True) >= verdicts.count(False)


def binarizer(samples: Sequence[np.ndarray]) -> Callable[[np.ndarray, object], np.ndarray]:
    """Choose how to find the person in a recording's frames.

    Parameters
    ----------
    samples
        A few frames that `are_masks`, (height, width[, channels]).

    Returns
    -------
    callable
        From a frame, and what errors call it, to (height, width) uint8: 1 on the person, 0 elsewhere.
    """
    painted = [image for image in map(_subsampled, samples) if image.dtype == np.uint8 and _has_parts(image)]
    if not painted:
        return _threshold
    background = _background(painted[0])
    lossless = all(_is_lossless(image, _contrast(image, background)) for image in painted)
    return lambda image, _: _parts(image, background, lossless)


def binarize_stack(stack: np.ndarray, samples: Sequence[np.ndarray], source: object) -> np.ndarray:
    """Apply the `binarizer` of `samples` to (frames, height, width[, channels])."""
    if (binarize := binarizer(samples)) is _threshold:
        return _two_tone(one_channel(stack) if stack.ndim == 4 else stack, source)
    return np.array([binarize(image, source) for image in stack])


def one_channel(images: np.ndarray) -> np.ndarray:
    """Drop the last axis: take alpha if anything is transparent, else the brightest colour."""
    channels = list(np.moveaxis(images, -1, 0))
    if len(channels) in (2, 4):
        alpha = channels.pop()
        if _is_transparent(alpha):
            return alpha
    brightest = channels[0]
    for channel in channels[1:]:
        brightest = np.maximum(brightest, channel)
    return brightest


def value_range(values: np.ndarray, source: object) -> tuple[float, float]:
    """The lowest and the highest of `values`. Raises FileError, naming `source`, unless both are finite."""
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(high - low):
        raise FileError(f"{source}: it holds NaN or infinite values; replace them, with 0 for background")
    return low, high


def is_binary(values: np.ndarray) -> bool:
    """Whether `values` hold zero and exactly one other value."""
    high = values.max()
    return bool(high and np.count_nonzero(values == high) == np.count_nonzero(values) < values.size)


def grey_share(image: np.ndarray, source: object) -> float:
    """Of the pixels that are not dark, the share that are not bright either. 0 for labels and logits."""
    low, high = value_range(image, source)
    if _are_logits(low, high) or (
        high <= LARGEST_LABEL and (image.dtype.kind != "f" or not 0.5 < high <= 1.5)
    ):
        return 0.0
    lit = np.count_nonzero(image > low + (high - low) / 8)
    return 1 - np.count_nonzero(image > high - (high - low) / 8) / lit if lit else 0.0


def may_be_energy(image: np.ndarray) -> bool:
    """False for a part map or a picture between bars, whose shades would pass for an energy image's."""
    if (image := _subsampled(image)).dtype != np.uint8 or not image.any():
        return True
    contrast = _contrast(image, (0.0,) * 4)
    if not _is_grey(image, 2 * FLAT_LEVELS) or _is_lossless(image, contrast):
        return False
    return not _is_picture_between_bars(contrast > contrast.max() * RINGING_SHARE)


def check_are_masks(images: Sequence[np.ndarray], source: object) -> None:
    """Raise NotMasksError, naming `source`, unless the sample `images` are masks."""
    if not are_masks(images):
        raise NotMasksError(
            f"{source}: its images have many shades, like photographs or energy images, and a mask has few; "
            "give masks, a video file, or one energy image at a time"
        )


def check_not_inverted(masks: Sequence[np.ndarray], source: object) -> None:
    """Raise FileError, naming `source`, if the border is lit in most sample `masks` that show anything."""
    lit = sum(map(_has_lit_border, masks))
    if lit and 2 * lit > sum(mask.any() for mask in masks):
        raise FileError(
            f"{source}: the background is bright and the person dark; "
            "invert the images, so that the background is 0"
        )


def _threshold(image: np.ndarray, source: object) -> np.ndarray:
    return _two_tone(one_channel(image) if image.ndim == 3 else image, source)


def _two_tone(values: np.ndarray, source: object) -> np.ndarray:
    """Threshold two-tone images, labels or logits, to uint8 of the same shape: 1 on the person, else 0."""
    low, high = value_range(values, source)
    if values.dtype.kind != "f":
        return (values > (int(low) if high <= LARGEST_LABEL else int(low + high) // 2)).view(np.uint8)
    if _are_logits(low, high):
        return (values > 0).view(np.uint8)
    return (values > (0.5 if high <= LARGEST_LABEL else (low + high) / 2)).view(np.uint8)


def _are_logits(low: float, high: float) -> bool:
    """True for −1 and 1 as well. A cubic resize undershoots zero by less."""
    return low < -0.25 * high


def _is_transparent(alpha: np.ndarray) -> bool:
    return bool(alpha.min() < alpha.max() or not alpha.any())


def _has_lit_border(mask: np.ndarray) -> bool:
    size = 2 * (mask[0].size + mask[:, 0].size)
    # A dark top row usually settles it, and the sides are slow to read.
    may_be = size - mask[0].size + np.count_nonzero(mask[0]) > LARGEST_BORDER_SHARE * size
    return bool(may_be and np.count_nonzero(_border(mask)) > LARGEST_BORDER_SHARE * size)


def _border(image: np.ndarray) -> np.ndarray:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _subsampled(image: np.ndarray) -> np.ndarray:
    step = -(-max(image.shape[:2]) // JUDGED_SIDE)
    image = _opaque(image[::step].take(np.arange(0, image.shape[1], step), 1) if step > 1 else image)
    return (
        image[..., 0].copy() if image.ndim == 3 and image.dtype == np.uint8 and _is_grey(image, 0) else image
    )


def _opaque(image: np.ndarray) -> np.ndarray:
    """One channel or three, and uint8 if the values are whole numbers that fit."""
    if image.ndim == 3 and image.shape[2] != 3:
        coloured = image.shape[2] == 4 and not _is_transparent(image[..., 3])
        image = image[..., :3] if coloured else one_channel(image)
    if image.dtype != np.uint8 and image.dtype.kind in "biu" and 0 <= image.min() <= image.max() <= 255:
        image = image.astype(np.uint8)
    return np.ascontiguousarray(image)


def _background(image: np.ndarray) -> tuple[float, ...]:
    """The colour of most of the border, as an OpenCV scalar."""
    edge = np.sort(_border(np.atleast_3d(image)), axis=0)
    return (*map(float, np.resize(edge[len(edge) // 2], 3)), 0.0)


def _contrast(image: np.ndarray, background: tuple[float, ...]) -> np.ndarray:
    """Each pixel's distance from the background, in the channel where it is largest."""
    difference = cv2.absdiff(image, np.array(background))
    return one_channel(difference) if difference.ndim == 3 else difference


def _local_range(image: np.ndarray) -> np.ndarray:
    """The largest difference within each pixel's 3×3 neighbourhood."""
    ranges = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, SQUARE)
    return one_channel(ranges) if ranges.ndim == 3 else ranges


def _inside(region: np.ndarray, margin: int) -> np.ndarray:
    return cv2.erode(region.view(np.uint8), SQUARE, iterations=margin).view(bool)


def _is_lossless(image: np.ndarray, contrast: np.ndarray) -> bool:
    """Whether the figure is patches of exactly equal pixels, which begin with a step and not a slope."""
    figure = contrast > 0
    inside = _inside(figure, 1)
    repeated = ~one_channel(np.atleast_3d(image[:, 1:] != image[:, :-1]))
    if not inside[:, 1:].any() or inside.all() or repeated[inside[:, 1:]].mean() < LOSSLESS_SHARE:
        return False
    edge = figure & ~inside
    if contrast.max() >= FLAT_LEVELS and np.quantile(contrast[edge], 0.85) <= 1:
        return False  # the shapes in a dark picture have flat rims too, but all at level 1
    return bool(np.mean(contrast[edge] == cv2.dilate(contrast, SQUARE)[edge]) > LOSSLESS_SHARE)


def _is_mask(image: np.ndarray) -> bool | None:
    """None for a blank image."""
    if image.dtype != np.uint8:
        grey = one_channel(image) if image.ndim == 3 else image
        return not np.isfinite(grey).all() or grey_share(grey, "") <= LARGEST_GREY_SHARE
    if _is_two_tone(image) or (image.size <= LARGEST_CROP_PIXELS and 0 < image.max() <= LARGEST_LABEL):
        return True
    background = _background(image)
    contrast = _contrast(image, background)
    if not (high := int(contrast.max())):
        return None
    figure = contrast > (high * RINGING_SHARE if high > LARGEST_LABEL else 0)
    if high <= FLAT_LEVELS and not any(background) and not _is_lossless(image, contrast):
        return None  # what compression leaves in an empty frame
    if _border(figure).mean() > 0.5 or _is_picture_between_bars(figure):
        return False
    if high <= LARGEST_LABEL:
        labels = background[0] == image.min() and _is_grey(image, 0)
        return bool(labels and (_is_one_figure(figure) or _is_lossless(image, contrast)))
    faint = contrast[(contrast > 0) & (contrast <= FLAT_LEVELS)].size  # labels, or a dark scene's shapes
    if _is_lossless(image, contrast) and not (faint and any(background)):
        return True
    if not _is_flat(contrast, ~figure, black=not any(background)):
        return False
    two_tone = grey_share(contrast, "") <= LARGEST_GREY_SHARE
    if max(background) > LARGEST_LABEL:  # a studio's backdrop is flat too, so ask for more
        return high >= LEAST_CONTRAST_ON_COLOUR and two_tone and _is_painted(image, figure)
    return high >= LEAST_CONTRAST and (two_tone or _is_painted(image, figure))


def _is_two_tone(image: np.ndarray) -> bool:
    """A quick test for the usual mask: black and one colour, with at most a thin soft edge between them."""
    if is_binary(image):
        return True
    if image.ndim == 3 or (high := int(image.max())) <= LARGEST_LABEL:
        return False
    lit = cv2.countNonZero(image)
    patches = cv2.countNonZero(cv2.erode(((image > 0) & (image < high * 7 // 8)).view(np.uint8), SQUARE))
    return lit < 0.6 * image.size and patches < DIM_PART_SHARE * min(lit, image.size / 10)


def _is_grey(image: np.ndarray, tolerance: int) -> bool:
    if image.ndim == 2:
        return True
    blue, green, red = cv2.split(image)
    return max(cv2.norm(blue, green, cv2.NORM_INF), cv2.norm(red, green, cv2.NORM_INF)) <= tolerance


def _largest_blob(figure: np.ndarray) -> list[int]:
    """Its left, top, width, height and area."""
    stats = cv2.connectedComponentsWithStats(figure.view(np.uint8))[2][1:]
    return stats[stats[:, cv2.CC_STAT_AREA].argmax()].tolist()


def _is_picture_between_bars(figure: np.ndarray) -> bool:
    _, _, width, height, area = _largest_blob(figure)
    rectangle = area > SMALLEST_PICTURE_SHARE * figure.size and area > 0.85 * width * height
    return rectangle and width > height / 2  # a body is narrower than any upright picture


def _is_one_figure(figure: np.ndarray) -> bool:
    """Whether nearly all that is lit is one upright shape, as in labels that were resized smoothly."""
    _, _, width, height, area = _largest_blob(figure)
    return height > width and area > 0.9 * int(figure.sum())


def _is_flat(contrast: np.ndarray, background: np.ndarray, black: bool) -> bool:
    """Whether the background shows nothing. Blurring removes noise, and leaves a dark scene's shapes."""
    clear = _inside(background, 10)
    if not clear.any():
        return bool(np.median(contrast[background]) <= FLAT_LEVELS)
    blurred = cv2.blur(contrast, (9, 9))
    noise = cv2.mean(cv2.absdiff(contrast, blurred), clear.view(np.uint8))[0]
    # On pure black, a segmenter's faint false alarms may cover a little.
    low, high = np.percentile(blurred[clear][::7], [0.5, 95 if black else 99.5])
    return bool(high - low <= 1 + noise)


def _is_painted(image: np.ndarray, figure: np.ndarray) -> bool:
    """Whether the figure's brightness is a few plateaus. Compression smears its colour more."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image
    inside = _inside(figure, 2)
    if not inside.any():
        return False
    shades = grey[inside] * (255 / max(int(grey[figure].max()), 1))
    counts = np.histogram(shades, 64, (0, 256))[0]
    if _is_grey(image, 2 * FLAT_LEVELS) and counts[:56].sum() > 0.1 * len(shades):
        counts = counts[:56]  # an energy image has one plateau too, the brightest
    return bool(np.sort(counts)[-PLATEAU_BINS:].sum() > PLATEAU_SHARE * counts.sum())


def _has_parts(image: np.ndarray) -> bool:
    """Whether a threshold at half the brightest value would lose a part, or keep the background."""
    if image.ndim == 2 and (image.max() <= LARGEST_LABEL or _is_two_tone(image)):
        return False
    grey = one_channel(image) if image.ndim == 3 else image
    colourless = _is_grey(image, 2 * FLAT_LEVELS)
    background = _background(image)
    contrast = _contrast(image, background)
    high = int(contrast.max())
    if colourless and (high <= LARGEST_LABEL or background[0] > 127):
        return False
    if not colourless:
        return True
    if any(set(np.unique(grey)) <= shadows for shadows in SHADOW_LEVELS):
        return False
    floor = 0 if _is_lossless(image, contrast) else high * RINGING_SHARE
    dim = _inside((contrast > floor) & (contrast <= high / 2), 1)
    dim_patches = np.count_nonzero(dim & (_local_range(grey) <= FLAT_LEVELS))
    return bool(dim_patches > DIM_PART_SHARE * np.count_nonzero(contrast > floor))


def _parts(image: np.ndarray, background: tuple[float, ...], lossless: bool) -> np.ndarray:
    """Everything that is not background. A blurred outline lies at half of the nearby part's contrast."""
    contrast = _contrast(_opaque(image), background)
    if lossless:
        return (contrast > 0).view(np.uint8)
    figure = contrast > max(int(contrast.max()) * RINGING_SHARE, 2 * FLAT_LEVELS)
    steep = contrast > cv2.dilate(contrast, SQUARE, iterations=2) // 2
    return (figure & steep | _inside(figure, 2)).view(np.uint8)
