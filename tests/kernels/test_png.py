import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitcore.kernels.png import decode_mask, decode_stream


def png_file(stream, height, width, depth):
    chunks = [b"IHDR" + struct.pack(">IIBI", width, height, depth, 0), b"IDAT" + stream[:9]]
    chunks += [b"IDAT" + stream[9:], b"IEND"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def opencv(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)


def random_stream(random, height, width, depth):
    """Rows of every filter, from nearly empty to dense, in blocks of every kind."""
    shape = height, 1 + (width * depth + 7) // 8
    rows = random.integers(0, 256, shape, np.uint8) * (random.random(shape) < random.random() ** 6)
    rows[:, 0] = random.integers(0, 5, height)
    packer = zlib.compressobj(random.choice([0, 1, 6, 9]), strategy=random.integers(5))
    first = packer.compress(rows[: height // 2].tobytes()) + packer.flush(zlib.Z_SYNC_FLUSH)
    return first + packer.compress(rows[height // 2 :].tobytes()) + packer.flush()


images = st.tuples(st.integers(1, 90), st.integers(1, 600), st.sampled_from([1, 8]))


@given(images, st.integers(0, 2**32))
def test_agrees_with_opencv(instruction_set, image, seed):
    stream = random_stream(np.random.default_rng(seed), *image)
    np.testing.assert_array_equal(decode_stream(stream, *image), opencv(png_file(stream, *image)))


@given(images, st.integers(0, 2**32))
def test_a_damaged_stream_is_refused_or_fills_the_image(instruction_set, image, seed):
    random = np.random.default_rng(seed)
    stream = random_stream(random, *image)
    assert decode_stream(stream[: random.integers(len(stream) - 5)], *image) is None
    assert decode_stream(stream, image[0] + 1, *image[1:]) is None
    for _ in range(20):
        damaged = bytearray(stream)
        damaged[random.integers(min(len(stream), 100))] ^= 1 << random.integers(8)
        pixels = decode_stream(bytes(damaged), *image)
        assert pixels is None or pixels.shape == image[:2]


@pytest.mark.parametrize("bilevel", [0, 1])
def test_whole_files_are_checked_and_other_kinds_left_to_opencv(bilevel):
    mask = cv2.circle(np.zeros((120, 161), np.uint8), (80, 60), 30, 255, -1)
    data = cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_BILEVEL, bilevel])[1].tobytes()
    np.testing.assert_array_equal(decode_mask(data), mask)
    for other in (b"", data[:-13], data[:60] + bytes([data[60] ^ 1]) + data[61:]):
        assert decode_mask(other) is None
    for image in (np.dstack([mask] * 3), mask.astype(np.uint16)):
        assert decode_mask(cv2.imencode(".png", image)[1].tobytes()) is None
