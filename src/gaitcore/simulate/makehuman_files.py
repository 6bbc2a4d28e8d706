"""Read MakeHuman's files: the base mesh, its shape targets and skin weights, and what is fitted to it.

MakeHuman's lengths are decimetres, with X to the left, Y up and Z forward. Here they become metres in a
body's axes.
"""

import gzip
import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaitcore.kernels.mesh import BONES_PER_VERTEX
from gaitcore.simulate.skeleton import ARM, BONES, CHEST, FOOT, FOREARM, HEAD, PELVIS, SHANK, THIGH

TO_BODY_AXES = 0.1 * np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]], np.float32)
# Vertices within a cell of this size merge. It is about a pixel of a silhouette, and draws 4 times as fast.
CELL_M = 0.028
# Which of our bones each of the rig's follows, by a pattern in its name. The first that matches counts.
BONES_OF = {
    "Hip": [PELVIS], "LowerBack": [PELVIS, CHEST], "Neck1": [CHEST, HEAD], "Spine|Shoulder|Neck": [CHEST],
    "Head": [HEAD], "UpLeg": [THIGH], "Leg": [SHANK], "Foot|Toe": [FOOT],
    "ForeArm|Hand|Finger|Thumb": [FOREARM], "Arm": [ARM],
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Proxy:
    """A low-polygon body, a garment or hair. Each of its vertices is tied to three of the base mesh."""

    anchors: np.ndarray  # (n, 3)
    anchor_weights: np.ndarray  # (n, 3)
    offsets_m: np.ndarray  # (n, 3)
    triangles: np.ndarray  # (t, 3)
    bones: np.ndarray  # (n, 3)
    weights: np.ndarray  # (n, 3)
    hidden: np.ndarray  # for each vertex of the base mesh, whether this covers it

    def fitted(self, base: np.ndarray, scale: float) -> np.ndarray:
        """Its vertices on a shaped `base` mesh that is `scale` times the usual size."""
        return (self.anchor_weights[:, None] @ base.take(self.anchors, 0))[:, 0] + scale * self.offsets_m


def read_obj(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Vertices (n, 3) and triangles (t, 3) of a Wavefront file."""
    rows = [line.split() for line in path.read_text().splitlines() if line[:2] in ("v ", "f ")]
    faces = [[int(corner.partition("/")[0]) - 1 for corner in row[1:]] for row in rows if row[0] == "f"]
    triangles = [(face[0], face[i], face[i + 1]) for face in faces for i in range(1, len(face) - 1)]
    return np.array([row[1:] for row in rows if row[0] == "v"], np.float32) @ TO_BODY_AXES, np.array(
        triangles
    )


def read_target(path: Path, count: int) -> np.ndarray:
    """How a shape target moves each of the base mesh's `count` vertices."""
    rows = np.array(gzip.decompress(path.read_bytes()).split(), np.float32).reshape(-1, 4)
    moves = np.zeros((count, 3), np.float32)
    moves[rows[:, 0].astype(int)] = rows[:, 1:] @ TO_BODY_AXES
    return moves


def read_skin_weights(path: Path, count: int) -> np.ndarray:
    """(count, BONES): how much each vertex follows each of our bones."""
    weights = np.zeros((count, BONES), np.float32)
    for name, pairs in json.loads(path.read_text())["weights"].items():
        bones = next(bones for pattern, bones in BONES_OF.items() if re.search(pattern, name))
        vertices, shares = np.transpose(pairs)
        for bone in bones:
            weights[vertices.astype(int), bone + (bone >= THIGH and name[0] == "R")] += shares / len(bones)
    return weights


def read_proxy(path: Path, base: np.ndarray, skin_weights: np.ndarray) -> Proxy:
    """A `.mhclo` or `.proxy` file and the `.obj` beside it, simplified by vertex clustering."""
    ties, _, covered = path.read_text(encoding="utf-8").partition("\nverts 0")[2].partition("delete_verts")
    rows = [row for line in ties.splitlines() if (row := line.split()) and row[0].isdigit()]
    table = np.array([row if len(row) > 1 else [*row * 3, 1, 0, 0, 0, 0, 0] for row in rows], np.float32)
    anchors, anchor_weights, offsets = table[:, :3].astype(int), table[:, 3:6], table[:, 6:] @ TO_BODY_AXES
    hidden = np.zeros(len(base), bool)
    for first, last in re.findall(r"(\d+)(?: - (\d+))?", covered):
        hidden[int(first) : int(last or first) + 1] = True

    kept, merged = _clustered((anchor_weights[:, None] @ base[anchors])[:, 0] + offsets)
    triangles = merged[read_obj(path.with_suffix(".obj"))[1]]
    triangles = triangles[np.unique(np.sort(triangles), axis=0, return_index=True)[1]]
    triangles = triangles[(triangles != np.roll(triangles, 1, 1)).all(1)].astype(np.int32)
    shares = (anchor_weights[kept, None].clip(0) @ skin_weights[anchors[kept]])[:, 0]
    bones = np.argsort(-shares)[:, :BONES_PER_VERTEX].astype(np.int32)
    weights = np.take_along_axis(shares, bones, 1)
    weights /= weights.sum(1, keepdims=True)
    return Proxy(anchors[kept], anchor_weights[kept], offsets[kept], triangles, bones, weights, hidden)


def _clustered(vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vertex nearest to the mean of each cell, and each vertex's cell."""
    cells = np.unique(np.floor(vertices / CELL_M), axis=0, return_inverse=True)[1]
    means = np.array([np.bincount(cells, axis) for axis in vertices.T]).T / np.bincount(cells)[:, None]
    order = np.argsort(np.linalg.norm(vertices - means[cells], axis=1), kind="stable")
    return order[np.unique(cells[order], return_index=True)[1]], cells
