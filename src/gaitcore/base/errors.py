"""The errors that input can cause."""

import os
from typing import Any

PATH = str | os.PathLike


class GaitError(Exception):
    """Base of every error that input can cause. Its message says what was found and what to do."""


class ArrayError(GaitError, ValueError):
    """An array or a number has the wrong shape, type or range."""


class NoWalkError(GaitError):
    """The input was read, but shows no usable walk."""


class RefusedWalkError(GaitError):
    """A `walk` was not enrolled, because it is poor or is plainly someone else's."""

    def __init__(self, message: str, walk: Any = None) -> None:
        super().__init__(message)
        self.walk = walk


class VersionError(GaitError):
    """A file was written by a later release."""

    @classmethod
    def of(cls, path: object, found: int, known: int) -> VersionError:
        return cls(f"{path}: its format is {found}, and this release reads up to {known}; upgrade gaitcore")


class NotEnrolledError(GaitError, LookupError):
    """A gallery has no such person or walk."""


def expect(value: object, kind: Any, wanted: str) -> None:
    """Refuse an argument that is not of this `kind`."""
    if not isinstance(value, kind):
        raise ArrayError(f"got {type(value).__name__} where {wanted} belongs")
