"""A trained model of either engine, and its file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from gaitcore.base.errors import PATH, GaitError, VersionError, expect
from gaitcore.base.limits import check_unpacked
from gaitcore.base.progress import tracked
from gaitcore.freeview.commonness import Commonness
from gaitcore.freeview.embedding import CameraEmbedder
from gaitcore.io.arrays import load_npz
from gaitcore.io.bundles import section, to_bytes, write_private
from gaitcore.io.files import FileError, StrPath, file_size, reading
from gaitcore.matching import sphere
from gaitcore.matching.strangers import Strangers
from gaitcore.walks.walk import CameraWalk, Walk

FORMAT = 1
BUILT_IN = Path(__file__).parents[1] / "builtin"
WALKS_AT_ONCE = 64


class Embedder(Protocol):
    def embed(self, samples: Any) -> np.ndarray: ...
    def arrays(self) -> dict[str, np.ndarray]: ...


@dataclass(frozen=True, eq=False)
class Model:
    """Turns walks into templates. It never changes, and threads and galleries may share it."""

    engine: str  # "camera" or "rig"
    embedder: Embedder = field(repr=False)
    rank_weights: np.ndarray = field(repr=False)  # RankSVM's, one for each dimension
    strangers: Strangers
    people: int  # how many it was trained on
    commonness: Commonness | None = field(default=None, repr=False)  # a rig has none

    @property
    def dims(self) -> int:
        return len(self.rank_weights)

    @property
    def features(self) -> str:
        """ "lda" or "net" for one camera, and "radon" for a rig."""
        if not isinstance(self.embedder, CameraEmbedder):
            return "radon"
        return "lda" if self.embedder.network is None else "net"

    def templates(self, walks: Sequence[Walk]) -> list[np.ndarray]:
        """For each walk, (segments, dims) float32; a rig's walk has one row. Each has length 1."""
        for walk in walks:
            if walk.engine != self.engine:
                raise GaitError(
                    f"{walk.source}: a {walk.engine} walk does not fit a {self.engine} model or gallery; "
                    "keep one for each kind"
                )
        known = self._known
        new = [walk for walk in walks if walk not in known]
        starts = range(0, len(new), WALKS_AT_ONCE)
        for start in tracked(starts, "describing walks", len(starts)):
            batch = new[start : start + WALKS_AT_ONCE]
            points = sphere.place(self.embedder.embed([sample for walk in batch for sample in walk.samples]))
            if not np.isfinite(points).all():
                raise GaitError(
                    "the model gives values that are not numbers, so it is damaged; train it again"
                )
            points.flags.writeable = False
            for walk in batch:
                known[walk], points = points[: len(walk.samples)], points[len(walk.samples) :]
        return [known[walk] for walk in walks]

    def embed(self, walk: Walk) -> np.ndarray:
        """One (dims,) vector of length 1 for the whole walk. Compare two by their dot product."""
        return sphere.normalised(sample_weights(walk) @ self.templates([walk])[0])

    def strangeness(self, walk: Walk) -> float:
        """How unlike the training walks this one is, from 0 to 1. It is not known for a rig, and is 0."""
        if not isinstance(walk, CameraWalk):
            return 0.0
        return self.camera_embedder().strangeness(max(walk.segments, key=lambda segment: segment.cycles))

    def without_vtm(self) -> "Model":
        """A copy with the view transformation switched off, to measure what it is worth."""
        return replace(self, embedder=self.camera_embedder().without_vtm())

    def camera_embedder(self) -> CameraEmbedder:
        if not isinstance(self.embedder, CameraEmbedder):
            raise GaitError("this is a rig model, and the job needs one for a single camera")
        return self.embedder

    def save(self, path: StrPath) -> None:
        """Write a file that only its owner can read. It replaces another model, but nothing else."""
        check_replaceable(path)
        write_private(path, self.data)

    @cached_property
    def data(self) -> bytes:
        """The file's contents."""
        parts = {"embedder": self.embedder.arrays(), "strangers": vars(self.strangers)}
        parts["commonness"] = self.commonness._asdict() if self.commonness else {}
        return to_bytes({"gaitcore_model": FORMAT, **{name: getattr(self, name) for name in _PLAIN}, **parts})

    @cached_property
    def _known(self) -> WeakKeyDictionary[Walk, np.ndarray]:
        return WeakKeyDictionary()

    def __reduce__(self) -> tuple:
        return model_from_bytes, (self.data, "model")


_PLAIN = ("engine", "rank_weights", "people")


def sample_views(walk: Walk) -> list[float]:
    """The folded view of each of a walk's templates. A rig has no view, and counts as 0."""
    return [segment.folded_view for segment in walk.segments] if isinstance(walk, CameraWalk) else [0.0]


def sample_weights(walk: Walk) -> np.ndarray:
    """How much each of a walk's templates counts: its cycles, up to the few that pin a gait down."""
    cycles = [segment.cycles for segment in walk.segments] if isinstance(walk, CameraWalk) else [1.0]
    return np.minimum(cycles, 3, dtype=np.float32)


def load_model(path: StrPath) -> Model:
    """Read a model that `Model.save` wrote, in this release or any before it."""
    expect(path, PATH, "a model's path")
    check_unpacked(file_size(path), path)
    with reading(path), Path(path).open("rb") as file:
        # A gallery holds a model's bytes, so the zip reader alone would take it for one.
        if (start := file.read(2)) != b"PK":
            raise FileError(f"{path}: not a gaitcore model; make one with `gaitcore train`")
        return model_from_bytes(start + file.read(), path)


def model_from_bytes(data: bytes, name: object) -> Model:
    arrays = load_npz(data, name)
    if "gaitcore_model" not in arrays:
        raise FileError(f"{name}: not a gaitcore model; make one with `gaitcore train`")
    try:
        if (version := int(arrays["gaitcore_model"])) > FORMAT:
            raise VersionError.of(name, version, FORMAT)
        engine, embedder = str(arrays["engine"]), section(arrays, "embedder")
        strangers = Strangers(**{key: value.item() for key, value in section(arrays, "strangers").items()})
        commonness = section(arrays, "commonness")
        model = Model(
            engine,
            _embedder_type(engine).from_arrays(embedder),
            arrays["rank_weights"],
            strangers,
            int(arrays["people"]),
            Commonness(**commonness) if commonness else None,
        )
        if model.commonness and model.commonness.axes.shape[:-1] != (model.dims,):
            raise ValueError("its commonness does not fit its templates")
    except (LookupError, TypeError, ValueError) as error:
        raise FileError(f"{name}: the model is damaged ({error!r:.100}); copy or train it again") from None
    vars(model)["data"] = data
    return model


def _embedder_type(engine: str) -> Any:
    if engine == "camera":
        return CameraEmbedder
    from gaitcore.volumetric import RadonFeatures

    return {"rig": RadonFeatures}[engine]


@cache
def built_in_model(engine: str = "camera") -> Model:
    """The model for "camera" or "rig" that ships with gaitcore. It has seen only simulated walkers."""
    if engine not in ("camera", "rig"):
        raise GaitError(f"there is no engine {engine!r}; choose 'camera' or 'rig'")
    return load_model(BUILT_IN / f"{engine}.gait")


def check_replaceable(path: StrPath) -> None:
    """Refuse a place where a model cannot be saved, or where it would destroy something else."""
    path = Path(path)
    if not path.parent.is_dir():
        raise FileError(f"{path}: its folder does not exist; create it, or choose another")
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    try:
        load_model(path)
    except GaitError:
        raise FileError(f"{path}: it exists and is not a model, so it is kept; choose another name") from None
