"""Write a rig's hulls and tracks as files that other programs open."""

import csv
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from gaitcore.io.files import FileError, reading
from gaitcore.volumetric.rig import RigFrame

PLY_HEADER = """ply
format binary_little_endian 1.0
comment voxel centres in metres, +Z up
element vertex {}
property float x
property float y
property float z
property uchar red
property uchar green
property uchar blue
end_header
"""
POINT = np.dtype([("place", "<f4", 3), ("colour", "u1", 3)])
UNTRACKED = (170, 170, 170)
TRACK_COLOURS = [(0, 114, 178), (230, 159, 0), (0, 158, 115), (204, 121, 167), (86, 180, 233), (213, 94, 0)]


@dataclass
class TrackSummary:
    """A track's first and last frame, and how often each height was measured."""

    first: int
    last: int = 0
    heights: Counter[float] = field(default_factory=Counter)  # whole voxels, so there are few

    @property
    def height_m(self) -> float:
        return float(
            np.quantile(list(self.heights), 0.5, method="inverted_cdf", weights=list(self.heights.values()))
        )


def write_hulls(frames: Iterable[RigFrame], folder: Path, ply_every: int) -> dict[int, TrackSummary]:
    """Fill a new or empty `folder` with hulls/ and tracks.csv. After an error it is left empty."""
    with reading(folder):
        if folder.exists() and any(folder.iterdir()):
            raise FileError(f"{folder}: it is not empty, so it is kept; choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
    tracks: dict[int, TrackSummary] = {}
    with TemporaryDirectory(".part", ".", folder) as name:
        draft, next_ply = Path(name), -np.inf
        (draft / "hulls").mkdir(0o700)
        (draft / "tracks.csv").touch(0o600)
        with (draft / "tracks.csv").open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["frame", "track", "x_m", "y_m", "height_m"])
            for frame in frames:
                stem = draft / "hulls" / f"{frame.number:06d}"
                _write_npz(frame, stem.with_suffix(".npz"))
                if ply_every and frame.number >= next_ply and len(frame.hull.columns):
                    stem.with_suffix(".ply").write_bytes(_ply(frame))
                    next_ply = frame.number + ply_every
                for person in frame.people:
                    x, y, height = np.round([*person.position_m, person.height_m], 3).tolist()
                    table.writerow([frame.number, person.id, x, y, height])
                    track = tracks.setdefault(person.id, TrackSummary(frame.number))
                    track.last = frame.number
                    track.heights[height] += 1
        for part in list(draft.iterdir()):
            part.rename(folder / part.name)
    return tracks


def _write_npz(frame: RigFrame, path: Path) -> None:
    grid, hull = frame.grid, frame.hull
    np.savez(
        path,
        columns=hull.columns,
        bits=hull.bits.view(np.uint8)[:, : -(-grid.shape[2] // 8)],
        tracks=_owners(frame),
        shape=grid.shape,
        origin_m=grid.origin_m,
        voxel_size_m=grid.voxel_size_m,
    )


def _owners(frame: RigFrame) -> np.ndarray:
    """The track of each of the hull's columns, or 0."""
    owners = np.zeros(len(frame.hull.columns), np.int32)
    places = frame.hull.columns.view(np.int64)[:, 0]
    for person in frame.people:
        owners[np.isin(places, person.volume.columns.view(np.int64))] = person.id
    return owners


def _ply(frame: RigFrame) -> bytes:
    voxels, owners = frame.hull.voxels(), _owners(frame)
    colours = np.array([UNTRACKED, *TRACK_COLOURS])[
        np.where(owners, (owners - 1) % len(TRACK_COLOURS) + 1, 0)
    ]
    points = np.empty(len(voxels), POINT)
    points["place"] = frame.grid.metres(voxels)
    points["colour"] = colours.repeat(np.bitwise_count(frame.hull.bits).sum(axis=1, dtype=int), axis=0)
    return PLY_HEADER.format(len(points)).encode() + points.tobytes()
