"""`Model`: turns walks into templates, for one camera or for a rig."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Protocol, cast
from weakref import WeakKeyDictionary

import numpy as np

from gaitcore.base.errors import GaitError, VersionError
from gaitcore.base.progress import tracked
from gaitcore.freeview.lookalikes import Deviations, LookAlikes
from gaitcore.io.bundles import section, to_bytes, write_private
from gaitcore.io.files import FileError, StrPath
from gaitcore.matching import sphere
from gaitcore.matching.strangers import Strangers
from gaitcore.models import files
from gaitcore.models.embedding import CameraEmbedder
from gaitcore.models.extractors import extractor_type, name_of
from gaitcore.models.ranking import Ranking
from gaitcore.walks.walk import CameraWalk, Walk

if TYPE_CHECKING:
    from gaitcore.volumetric.open_set import RigStrangers

WALKS_AT_ONCE = 64


class Embedder(Protocol):
    def embed(self, samples: Any) -> np.ndarray: ...
    def arrays(self) -> dict[str, np.ndarray]: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """Turns walks into templates. It never changes, and threads and galleries may share it.

    Attributes
    ----------
    engine : str
        "camera" or "rig".
    features : str
        "lda", "net" or "deep" for one camera, and "radon" for a rig.
    people : int
        How many it was trained on.
    """

    engine: str
    features: str
    people: int
    embedder: Embedder = field(repr=False)
    strangers: "Strangers | RigStrangers" = field(repr=False)
    ranking: Ranking | None = field(default=None, repr=False)  # a rig ranks by distance alone
    lookalikes: LookAlikes | None = field(default=None, repr=False)  # for one camera

    @cached_property
    def dims(self) -> int:
        """The length of a template."""
        if isinstance(self.embedder, CameraEmbedder):
            return self.embedder.dims
        return self.embedder.embed([]).shape[1]

    @property
    def extractors(self) -> list[str]:
        """The names and versions of its feature extractors, such as "outlines/1"."""
        if isinstance(self.embedder, CameraEmbedder):
            return [name_of(head.extractor) for head in self.embedder.heads]
        return [name_of(self.embedder)]

    @cached_property
    def ordinary_strangers(self) -> Strangers:
        """One camera's `strangers`, less the part of their tail that the look-alike test refuses."""
        assert self.lookalikes and isinstance(self.strangers, Strangers)
        share = self.lookalikes.tail_share
        return replace(self.strangers, tail=1 + share * (self.strangers.tail - 1))

    def templates(self, walks: Sequence[Walk]) -> list[np.ndarray]:
        """Describe walks. The results are kept for as long as the walks live.

        Parameters
        ----------
        walks
            Of the model's engine.

        Returns
        -------
        list of ndarray
            For each walk, (segments, dims) float32 and read-only; a rig's walk has one row. Each row has
            length 1.

        Raises
        ------
        GaitError
            If a walk is a rig's and the model one camera's, or the reverse.
        """
        for walk in walks:
            if walk.engine != self.engine:
                raise GaitError(
                    f"{walk.source}: a {walk.engine} walk does not fit a {self.engine} model or gallery; "
                    "keep one for each kind"
                )
        known = self._known
        new = [walk for walk in walks if walk not in known]
        if len(new) > WALKS_AT_ONCE:
            starts = range(0, len(new), WALKS_AT_ONCE)
            for start in tracked(starts, "describing walks", len(starts)):
                self._describe(new[start : start + WALKS_AT_ONCE])
        elif new:
            self._describe(new)
        return [known[walk][0] for walk in walks]

    def _describe(self, walks: Sequence[Walk]) -> None:
        samples = [sample for walk in walks for sample in walk.samples]
        if isinstance(self.embedder, CameraEmbedder):
            points, deviations = self.embedder.describe(samples)
        else:
            points, deviations = self.embedder.embed(samples), None
        points = sphere.place(points)
        if not np.isfinite(points).all():
            raise GaitError("the model gives values that are not numbers, so it is damaged; train it again")
        points.flags.writeable, start = False, 0
        for walk in walks:
            rows = slice(start, start := start + len(walk.samples))
            self._known[walk] = points[rows], deviations and deviations.at(rows)

    def embed(self, walk: Walk) -> np.ndarray:
        """Describe a whole walk by one vector. Compare two by their dot product.

        Parameters
        ----------
        walk
            Of the model's engine.

        Returns
        -------
        ndarray
            (dims,), of length 1.

        Raises
        ------
        GaitError
            As `templates` does.

        Examples
        --------
        >>> from gaitcore import Walk, built_in_model, simulate
        >>> walk = Walk.from_masks(simulate.side_on(simulate.Walker.random(1)))
        >>> vector = built_in_model().embed(walk)
        >>> round(float(vector @ vector), 3)
        1.0
        """
        return sphere.normalised(sample_weights(walk) @ self.templates([walk])[0])

    def deviations(self, walk: Walk) -> Deviations:
        """How each segment of one camera's walk differs from the average person's."""
        self.camera_embedder()
        self.templates([walk])
        return cast(Deviations, self._known[walk][1])

    def without_vtm(self) -> Model:
        """A copy with the view transformation switched off, to measure what it is worth."""
        return replace(self, embedder=self.camera_embedder().without_vtm())

    def camera_embedder(self) -> CameraEmbedder:
        if not isinstance(self.embedder, CameraEmbedder):
            raise GaitError("this is a rig model, and the job needs one for a single camera")
        return self.embedder

    def save(self, path: StrPath) -> None:
        """Write the model to a file that only its owner can read.

        Parameters
        ----------
        path
            By custom it ends in .gait.

        Raises
        ------
        GaitError
            If the folder is missing, or `path` holds anything but another model.
        """
        files.check_replaceable(path)
        write_private(path, self.data)

    @cached_property
    def data(self) -> bytes:
        """The file's contents."""
        facts = {name: getattr(self, name) for name in ("engine", "features", "people", "extractors")}
        parts = {
            "embedder": self.embedder.arrays(),
            "strangers": vars(self.strangers),
            "lookalikes": self.lookalikes and vars(self.lookalikes),
            "ranking": self.ranking and self.ranking.arrays(),
        }
        return to_bytes({"gaitcore_model": files.FORMAT, **facts, **parts})

    @cached_property
    def _known(self) -> WeakKeyDictionary[Walk, tuple[np.ndarray, Deviations | None]]:
        return WeakKeyDictionary()

    def __reduce__(self) -> tuple:
        return model_from_bytes, (self.data, "model")


def sample_views(walk: Walk) -> list[float]:
    """The folded view of each of a walk's templates. A rig has no view, and counts as 0."""
    return [segment.folded_view for segment in walk.segments] if isinstance(walk, CameraWalk) else [0.0]


def sample_weights(walk: Walk) -> np.ndarray:
    """How much each of a walk's templates counts: its cycles, up to the few that pin a gait down."""
    cycles = [segment.cycles for segment in walk.segments] if isinstance(walk, CameraWalk) else [1.0]
    return np.minimum(cycles, 3, dtype=np.float32)


def load_model(path: StrPath) -> Model:
    """Read a model that `Model.save` wrote, in this release or any before it.

    Parameters
    ----------
    path
        The file. Opening it runs no code from it.

    Returns
    -------
    Model

    Raises
    ------
    GaitError
        If the file is not a model, is damaged, or comes from a later release.

    Examples
    --------
    >>> built_in_model().save("copy.gait")
    >>> load_model("copy.gait").engine
    'camera'
    """
    return model_from_bytes(files.read_bytes(path), path)


def model_from_bytes(data: bytes, name: object) -> Model:
    """The model in a file's contents. Errors call the file `name`."""
    arrays = files.read_arrays(data, name)
    try:
        model = _from_arrays(files.migrated(arrays))
    except VersionError as error:
        raise VersionError(f"{name}: {error}") from None
    except (LookupError, TypeError, ValueError) as error:
        raise FileError(f"{name}: the model is damaged ({error!r:.100}); copy or train it again") from None
    # A gallery knows its model by these bytes, so a migration must not change them.
    vars(model)["data"] = data
    return model


def _from_arrays(arrays: files.Arrays) -> Model:
    engine, stored, ranking, lookalikes = str(arrays["engine"]), section(arrays, "embedder"), None, None
    types = [extractor_type(name) for name in arrays["extractors"].tolist()]
    if engine == "camera":
        embedder = CameraEmbedder.from_arrays(stored, types)
        ranking = Ranking.from_arrays(section(arrays, "ranking"), embedder.dims)
        lookalikes = LookAlikes(**_numbers(arrays, "lookalikes"))
    elif engine == "rig":
        embedder = types[0].from_arrays(stored)
    else:
        raise ValueError(f"there is no engine {engine}")
    return Model(
        engine=engine,
        features=str(arrays["features"]),
        people=int(arrays["people"]),
        embedder=embedder,
        strangers=_strangers(_numbers(arrays, "strangers")),
        ranking=ranking,
        lookalikes=lookalikes,
    )


def _numbers(arrays: files.Arrays, name: str) -> dict[str, Any]:
    return {key: value.item() for key, value in section(arrays, name).items()}


def _strangers(values: dict[str, Any]) -> "Strangers | RigStrangers":
    if "decay" not in values:  # one camera's model, or a rig's of format 1
        return Strangers(**values)
    from gaitcore.volumetric.open_set import RigStrangers

    return RigStrangers(**values)


@cache
def built_in_model(engine: str = "camera") -> Model:
    """A model that ships with gaitcore. It has seen only simulated walkers.

    Parameters
    ----------
    engine
        "camera" or "rig".

    Returns
    -------
    Model

    Raises
    ------
    GaitError
        If there is no such engine.

    Examples
    --------
    >>> built_in_model().extractors
    ['outlines/1', 'maps/1']
    """
    if engine not in ("camera", "rig"):
        raise GaitError(f"there is no engine {engine!r}; choose 'camera' or 'rig'")
    return load_model(files.BUILT_IN / f"{engine}.gait")
