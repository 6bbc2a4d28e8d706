"""The feature extractors that a model file may name.

A stored model gives the same templates only while its extractors compute the same numbers. So a name ends in
a version, and any change to the numbers takes a new version beside the old one. To add an extractor, write a
class that does what `Extractor` does, and list it in `EXTRACTORS`.
"""

from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import Any, Protocol, Self

import numpy as np

from gaitcore.base.errors import VersionError

# Classes are imported when a model names them. A file can name nothing but these keys.
EXTRACTORS = {
    "outlines/1": "gaitcore.freeview.descriptor:Outlines",
    "maps/1": "gaitcore.freeview.network:Network",
    "radon/1": "gaitcore.volumetric.features:RadonFeatures",
}


class Extractor(Protocol):
    """Turns one camera's segments into rows of features. Threads share it."""

    def extract(self, segments: Sequence[Any]) -> np.ndarray:
        """(segments, features) float32. A segment may be a lone GEI, whose `bits` are None."""

    def arrays(self) -> dict[str, np.ndarray]:
        """Its weights and constants, for the model's file."""

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """The inverse of `arrays`."""


def name_of(extractor: object) -> str:
    """The name and version under which `extractor`'s class is listed."""
    place = f"{type(extractor).__module__}:{type(extractor).__qualname__}"
    return {listed: name for name, listed in EXTRACTORS.items()}[place]


def extractor_type(name: str) -> Any:
    """The class that is listed as `name`.

    Raises
    ------
    VersionError
        If this release has no such extractor.
    """
    if name not in EXTRACTORS:
        raise VersionError(f"it needs the features {name!r:.40}, which this release lacks; upgrade gaitcore")
    return resolve_name(EXTRACTORS[name])
