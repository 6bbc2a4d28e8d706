"""No file runs code, escapes as another kind of error, or takes more memory than the limits allow."""

import contextlib
import io
import os
import pickle
import pickletools
import struct
import subprocess
import sys
import zipfile
import zlib

import cv2
import numpy as np
import pytest

from gaitcore import GaitError
from gaitcore.io.arrays import load_npz
from gaitcore.io.masks import read_energy, read_masks
from gaitcore.io.pickles import dump, load_pickle

MASKS = np.pad(np.full((3, 4, 2), 255, np.uint8), ((0, 0), (2, 2), (2, 2)))
# Raise this to fuzz for longer.
MUTATIONS = int(os.environ.get("GAITCORE_FUZZ", 150))


def written(save, *args, **keywords):
    file = io.BytesIO()
    save(file, *args, **keywords)
    return file.getvalue()


@pytest.mark.parametrize("protocol", range(6))
def test_pickles_of_every_protocol_and_layout(tmp_path, protocol):
    values = np.arange(24).reshape(2, 3, 4)
    permuted = values.transpose(1, 0, 2).copy().transpose(1, 0, 2)
    for array in (values, np.asfortranarray(values), values.astype(">f4"), permuted, list(values), MASKS):
        (tmp_path / "a.pkl").write_bytes(pickle.dumps(array, protocol))
        np.testing.assert_array_equal(load_pickle(tmp_path / "a.pkl"), array)


def test_a_written_pickle_names_only_what_numpy_1_has(tmp_path):
    masks = np.frombuffer(b"numpy._core." * 2, np.uint8).reshape(2, 3, 4)
    (tmp_path / "a.pkl").write_bytes(data := dump(masks))
    names = {arg for opcode, arg, _ in pickletools.genops(data) if "GLOBAL" in opcode.name}
    assert names == {"numpy.core.multiarray _reconstruct", "numpy ndarray", "numpy dtype"}
    np.testing.assert_array_equal(load_pickle(tmp_path / "a.pkl"), masks)
    np.testing.assert_array_equal(pickle.loads(data), masks)


def test_no_file_runs_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    objects = np.array([MakesFolder()])
    files = [(".pkl", pickle.dumps(value, p)) for value in (MakesFolder(), objects) for p in range(6)]
    for ending, data in [*files, (".npy", written(np.save, objects)), (".npz", written(np.savez, objects))]:
        (tmp_path / f"a{ending}").write_bytes(data)
        with pytest.raises(GaitError, match="code"):
            read_masks(tmp_path / f"a{ending}")
    assert not (tmp_path / "ran").exists()


def test_npz_from_bytes_keeps_every_layout():
    saved = {"masks": np.asfortranarray(MASKS), "name": "ana", "nothing": np.zeros((0, 3))}
    np.testing.assert_equal(load_npz(written(np.savez, **saved)), saved)


ENERGY = cv2.blur(np.pad(MASKS[0], 8), (3, 3))
SAMPLES = {f"{protocol}.pkl": pickle.dumps(MASKS, protocol) for protocol in (0, 2, 4, 5)}
SAMPLES |= {"list.pkl": pickle.dumps(list(MASKS)), "a.npy": written(np.save, MASKS)}
SAMPLES |= {"a.npz": written(np.savez_compressed, MASKS), "stored.npz": written(np.savez, MASKS)}
SAMPLES |= {f"a.{e}": cv2.imencode(f".{e}", ENERGY)[1].tobytes() for e in ("png", "jpg", "bmp", "tif", "pgm")}


def open_sample(path):
    return list(read_masks(path)) if path.suffix in (".pkl", ".npy", ".npz") else read_energy(path)


@pytest.mark.parametrize("name", SAMPLES)
def test_truncated_files_are_refused(tmp_path, name):
    data = SAMPLES[name]
    (tmp_path / name).write_bytes(data)
    assert len(open_sample(tmp_path / name))
    for size in range(0, len(data) - 16, 7):
        (tmp_path / name).write_bytes(data[:size])
        with pytest.raises(GaitError, match=name):
            open_sample(tmp_path / name)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SAMPLES)
def test_mutated_files_are_read_or_refused(tmp_path, name):
    random = np.random.default_rng(0)
    refused = MUTATIONS
    for _ in range(MUTATIONS):
        data = bytearray(SAMPLES[name])
        for at in random.integers(len(data), size=random.integers(1, 4)):
            pool = data if random.random() < 0.5 else range(256)
            data[at : at + random.choice([0, 1, 1, 1, 1, 2])] = [pool[random.integers(len(pool))]]
        (tmp_path / name).write_bytes(data)
        with contextlib.suppress(GaitError):
            open_sample(tmp_path / name)
            refused -= 1
    assert refused


def npy_header(shape):
    return written(
        np.lib.format.write_array_header_1_0, {"descr": "|u1", "fortran_order": False, "shape": shape}
    )


def zipped(data, stated_size=None):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("masks.npy", data)
        archive.infolist()[0].file_size = stated_size or len(data)
    return file.getvalue()


def patched(name, at, layout, *values):
    data = bytearray(SAMPLES[name])
    struct.pack_into(layout, data, at, *values)
    if name.endswith("png"):
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    return data


TIFF = b"II*\0" + struct.pack("<IHHHIIHHII", 8, 2, 256, 4, 1, 30_000, 257, 4, 1, 30_000)
OVERSIZED = {
    "a.png": (patched("a.png", 16, ">II", 30_000, 30_000), "limit"),
    "a.bmp": (patched("a.bmp", 18, "<ii", 30_000, -30_000), "limit"),
    "a.jpg": (patched("a.jpg", SAMPLES["a.jpg"].index(b"\xff\xc0") + 5, ">HH", 30_000, 30_000), "limit"),
    "a.tif": (TIFF, "limit"),
    "a.pgm": (b"P5 30000 30000 255 ", "limit"),
    "shape.npy": (npy_header((10**6, 1000, 1000)), "needs"),
    "header.npy": (b"\x93NUMPY\2\0\xff\xff\xff\xff", "too long"),
    "frames.npy": (npy_header((1_000_001, 5, 5)) + bytes(25_000_025), "limit"),
    "shape.npz": (zipped(npy_header((10**6, 1000, 1000))), "needs"),
    "bomb.npz": (zipped(npy_header((5000, 1000, 1000)), 5 * 10**9 + 128), "limit"),
    "lying.npz": (zipped(npy_header((3000, 1000, 1000)), 3 * 10**9 + 128), "damaged"),
    "length.pkl": (b"\x80\5\x96" + struct.pack("<Q", 1 << 40), "not a whole pickle"),
    "memo.pkl": (b"\x80\4Nr\xff\xff\xff\x7f.", "not a whole pickle"),
    "nested.pkl": (b"\x80\4N" + b"\x85" * 100_000 + b".", "not a whole pickle"),
    "repeats.pkl": (pickle.dumps([np.zeros((500, 500), bool)] * 20_000), "limit"),
}
CAPPED = """
import resource, sys
from gaitcore import GaitError
from gaitcore.io.masks import read_energy, read_masks

in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + (200 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sys.argv[1:]:
    try:
        (read_masks if path.endswith(("npy", "npz", "pkl")) else read_energy)(path)
    except GaitError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and RLIMIT_AS")
def test_oversized_files_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    for name, (data, _) in OVERSIZED.items():
        (tmp_path / name).write_bytes(data)
    paths = [tmp_path / name for name in OVERSIZED]
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for (name, (_, cause)), line in zip(OVERSIZED.items(), done.stdout.splitlines(), strict=True):
        assert name in line and cause in line
