"""Which instruction set the kernels use."""

import os

from gaitcore.base.errors import ArrayError
from gaitcore.base.threads import on_thread_count, on_thread_limit
from gaitcore.kernels import _native

_WIDEST = len(_native.supported_targets()) - 1


def instruction_sets() -> list[str]:
    """The instruction sets that this CPU runs, narrowest first."""
    return _native.supported_targets()


def instruction_set() -> str:
    """The set in use: the widest, unless the variable GAITCORE_ISA names another."""
    return instruction_sets()[_native.active_target()]


def is_widest() -> bool:
    """Whether the set in use is the widest."""
    return _native.active_target() == _WIDEST


def set_instruction_set(name: str) -> None:
    """Choose the build of the kernels that runs.

    Parameters
    ----------
    name
        One of `instruction_sets()`.

    Raises
    ------
    GaitError
        If this CPU does not run it.

    Examples
    --------
    >>> set_instruction_set(instruction_set())
    """
    if name not in instruction_sets():
        raise ArrayError(f"this CPU has no instruction set {name!r}; choose from {instruction_sets()}")
    _native.set_active_target(instruction_sets().index(name))


on_thread_count(_native.set_thread_count)
on_thread_limit(_native.limit_this_thread)
if forced := os.environ.get("GAITCORE_ISA"):
    set_instruction_set(forced)
