"""A model's file: named arrays in an .npz, and the migrations from older formats (docs/formats.md)."""

from pathlib import Path
from typing import Any

import numpy as np

from gaitcore.base.errors import PATH, GaitError, VersionError, expect
from gaitcore.base.limits import check_unpacked
from gaitcore.freeview import lookalikes
from gaitcore.io.arrays import load_npz
from gaitcore.io.bundles import flatten, section
from gaitcore.io.files import FileError, StrPath, file_size, reading

FORMAT = 2
BUILT_IN = Path(__file__).parents[1] / "builtin"
# Format 1 does not say that a model is the built-in one, or was adapted from it, but this figure does.
FIRST_BUILT_IN_SPREAD = 0.14334132476808042
# Its look-alikes' mean closeness on CASIA-B's people 001-024, and its heads' spreads.
FIRST_BUILT_IN_MEAN, FIRST_BUILT_IN_HEADS = -0.365, (6.731, 61.08)

Arrays = dict[str, np.ndarray]


def read_bytes(path: StrPath) -> bytes:
    """The contents of what should be a model's file."""
    expect(path, PATH, "a model's path")
    check_unpacked(file_size(path), path)
    with reading(path), Path(path).open("rb") as file:
        # A gallery holds a model's bytes, so the zip reader alone would take it for one.
        if (start := file.read(2)) != b"PK":
            raise _not_a_model(path)
        return start + file.read()


def read_arrays(data: bytes, name: object) -> Arrays:
    """The arrays of a model's file as they are stored, in any format up to `FORMAT`."""
    arrays = load_npz(data, name)
    version = arrays.get("gaitcore_model")
    if version is None or version.shape or version.dtype.kind not in "iu":
        raise _not_a_model(name)
    if version > FORMAT:
        raise VersionError.of(name, int(version), FORMAT)
    return arrays


def migrated(arrays: Arrays) -> Arrays:
    """`arrays` as the newest format lays them out."""
    return _from_format_1(arrays) if arrays["gaitcore_model"] == 1 else arrays


def check_replaceable(path: StrPath) -> None:
    """Refuse a place where a model cannot be saved, or where it would destroy something else."""
    path = Path(path)
    if not path.parent.is_dir():
        raise FileError(f"{path}: its folder does not exist; create it, or choose another")
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    try:
        read_arrays(read_bytes(path), path)
    except GaitError:
        raise FileError(f"{path}: it exists and is not a model, so it is kept; choose another name") from None


def _not_a_model(name: object) -> FileError:
    return FileError(f"{name}: not a gaitcore model; make one with `gaitcore train`")


def _from_format_1(old: Arrays) -> Arrays:
    """Format 1 implied its extractors, and release 0.1.0 held the constants that were tuned to them."""
    embedder = section(old, "embedder")
    strangers = section(old, "strangers") | {"site_likeness": 0.4, "site_drift": 0.17, "least_spread": 0.7}
    new = {"engine": old["engine"], "people": old["people"], "strangers": strangers}
    if old["engine"] == "rig":
        return flatten(new | {"features": "radon", "extractors": ["radon/1"], "embedder": embedder})
    heads = {"0": section(embedder, "outlines")}
    if network := section(embedder, "network"):
        heads["1"] = {**section(embedder, "learnt"), **flatten({"extractor": network})}
    ranking = {"weights": old["rank_weights"], "gap_allowance": 0.15, "hubness": section(old, "commonness")}
    parts: dict[str, Any] = {**heads, "cadence": embedder.get("cadence")}
    mean = lookalikes.NETWORK_MEAN if network else lookalikes.LDA_MEAN
    if strangers["spread"] == FIRST_BUILT_IN_SPREAD:
        mean = FIRST_BUILT_IN_MEAN
        strangers["cross_view_spread"], parts["spreads"] = 0.7, FIRST_BUILT_IN_HEADS
    return flatten(
        new
        | {
            "lookalikes": vars(lookalikes.LookAlikes.beside(float(strangers["spread"]), mean)),
            "features": "net" if network else "lda",
            "extractors": ["outlines/1", "maps/1"][: len(heads)],
            "embedder": parts,
            "ranking": ranking,
        }
    )
