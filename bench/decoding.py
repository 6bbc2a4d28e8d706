"""CPU time to decode a frame on one thread: gaitcore against cv2.VideoCapture.

Usage: python bench/decoding.py VIDEO...
"""

import sys
import time
from itertools import takewhile
from operator import itemgetter

import cv2

import gaitcore
from gaitcore.io.video import Video

ROUNDS = 5


def opencv(path):
    capture = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    # Like the other readers, it holds each frame until the next has been read.
    return sum(1 for _ in takewhile(itemgetter(0), iter(capture.read, None)))


def colour(path):
    return sum(1 for _ in Video(path))


def luma(path):
    return sum(frame.luma.ndim == 2 for frame in Video(path).frames())


def milliseconds(read, path):
    start = time.process_time()
    frames = read(path)
    return 1000 * (time.process_time() - start) / frames


if __name__ == "__main__":
    gaitcore.set_threads(1)
    readers = opencv, colour, luma
    for path in sys.argv[1:]:
        rounds = [[milliseconds(read, path) for read in readers] for _ in range(ROUNDS)]
        best = map(min, zip(*rounds, strict=True))
        print(
            path, *(f"{read.__name__} {ms:.3f} ms" for read, ms in zip(readers, best, strict=True)), sep="  "
        )
