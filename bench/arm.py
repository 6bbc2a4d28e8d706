"""Count the ARM instructions that each compiled step runs: python bench/arm.py QEMU [OPTION]... PYTHON

`.ci/arm` runs it. QEMU logs each block of the kernels' code as it is translated and whenever it runs. Python,
NumPy and the C library are not counted.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

INSTRUCTION, EXECUTION = re.compile(rb"0x([0-9a-f]+):"), re.compile(rb"Trace .*?\[[0-9a-f]+/([0-9a-f]+)/")
# An old QEMU shows SDOT as bytes.
VECTOR_REGISTER = re.compile(rb"\b(v\d+\.|q\d+\b)|\.byte")


def steps():
    import numpy as np

    import gaitcore
    from gaitcore import kernels, simulate
    from gaitcore.freeview.cues import read_cues
    from gaitcore.freeview.maps import segment_maps
    from gaitcore.kernels import changes, contrast, foreground, jgm, l1_search, mixture, resampling
    from gaitcore.scene.networks import built_in_network

    gaitcore.set_threads(1)
    rng = np.random.default_rng(0)
    masks = simulate.side_on(simulate.Walker.random(0), length_m=4.4, fps=30)[:75]
    bits = kernels.align_silhouettes(masks).bits
    segment = gaitcore.Walk.from_masks(masks, 90, fps=30).segments[0]
    network = gaitcore.built_in_model().camera_embedder().network
    cues, maps = read_cues(bits), segment_maps(segment)
    frame, crop = rng.integers(0, 256, (576, 768, 3), np.uint8), np.zeros((1, 64, 48, 8), np.uint8)
    figure = kernels.unpack(bits[:1])[0].repeat(2, 0).repeat(2, 1)
    area = (
        np.dstack([100 - 60 * figure] * 3),
        np.full((128, 128, 3), 100, np.uint8),
        0 * figure,
        np.ones(3),
        12,
    )
    pixels, rows = contrast.contrast(*area), rng.standard_normal((2, 1000, 256), np.float32)
    return {
        "align 75 masks of 352×240": lambda: kernels.align_silhouettes(masks),
        "their NAC": lambda: kernels.nac(bits, 60),
        "their cues": lambda: read_cues(bits),
        "their pauses and swaps": lambda: changes.change_features(bits, np.arange(75), cues, 30),
        "their outlines": lambda: kernels.outline(bits),
        "their maps": lambda: segment_maps(segment),
        "the gait network": lambda: network.run(maps),
        "the segmenter, 48×64": lambda: built_in_network("segmenter").run(crop),
        "the detector, 160×160": lambda: built_in_network("detector").run(frame[None, :160, :160]),
        "a crop": lambda: resampling.crops(frame, [(9.5, 9.5, 1.5)], (48, 64), 128),
        "its mask in the frame": lambda: resampling.frame_mask(figure[::2, ::2] - 0.5, (9, 9, 2), (576, 768)),
        "contrast, 128×128": lambda: contrast.contrast(*area),
        "cleaning its mask": lambda: foreground.merge_edges(foreground.solid_mask(pixels), figure, 0, 0, 4),
        "a quarter of 768×576": lambda: resampling.shrunk(frame, 2),
        "its mixture model": lambda: mixture.Mixture(144 * 192, 128, 0.7, 27).update(frame[:144, :192], 0.01),
        "L1 distances, 1,000 × 256": lambda: l1_search.distances(rows[0], rows[1, :1]),
        "JGM, 1,000 × 256": lambda: jgm.search(rows[0, :1], *rows),
    }


def code_range():
    from gaitcore.kernels import _native

    lines = Path("/proc/self/maps").read_text().splitlines()
    ranges = [line.split()[0].split("-") for line in lines if line.endswith(_native.__file__)]
    return f"0x{ranges[0][0]}..0x{ranges[-1][1]}"


def run_steps():
    """Under QEMU: print where the kernels lie and, if it logs, how long the log is around each step."""
    print(code_range())
    if log := os.environ.get("QEMU_LOG_FILENAME"):
        for name, work in steps().items():
            start = Path(log).stat().st_size
            work()
            print(name, start, Path(log).stat().st_size, sep="\t")


def blocks_in(log):
    """Each block's address, with its numbers of instructions and of vector instructions."""
    blocks, counts = {}, [0, 0]
    for before, line in pairwise(log):
        if found := INSTRUCTION.match(line):
            counts = counts if INSTRUCTION.match(before) else [0, 0]
            if not counts[0]:
                blocks[int(found[1], 16)] = counts
            counts[0] += 1
            counts[1] += bool(VECTOR_REGISTER.search(line))
    return blocks


def main(python):
    def emulated(**variables):
        done = subprocess.run(
            [*python, __file__], env=os.environ | variables, stdout=subprocess.PIPE, check=True
        )
        return done.stdout.decode().splitlines()

    [code] = emulated()
    with tempfile.NamedTemporaryFile() as log:
        where, *marks = emulated(
            QEMU_LOG="in_asm,exec,nochain", QEMU_DFILTER=code, QEMU_LOG_FILENAME=log.name
        )
        assert where == code, "the kernels were loaded elsewhere"
        blocks = blocks_in(log)
        print("| step | thousands of instructions | on vectors |\n| --- | --- | --- |")
        for name, start, stop in (mark.split("\t") for mark in marks):
            log.seek(int(start))
            runs = Counter(EXECUTION.findall(log.read(int(stop) - int(start))))
            total, vector = (sum(n * blocks[int(at, 16)][kind] for at, n in runs.items()) for kind in (0, 1))
            print(f"| {name} | {total / 1000:,.0f} | {vector / total:.0%} |")


if __name__ == "__main__":
    main(sys.argv[1:]) if sys.argv[1:] else run_steps()
