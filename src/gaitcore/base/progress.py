"""How long work tells its caller how far it has come."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int | None], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def on_progress(listener: Listener) -> Iterator[None]:
    """Within this block, long work reports how far it has come.

    Parameters
    ----------
    listener
        It is called as `listener(task, done, total)`. An unknown total is None.

    Examples
    --------
    >>> with on_progress(print):
    ...     letters = list(tracked("ab", "spelling", 2))
    spelling 1 2
    spelling 2 2
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def tracked[Item](items: Iterable[Item], task: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, and report each to the listener, if there is one."""
    listener = _listener.get() or (lambda *_: None)
    done = 0
    for done, item in enumerate(items, 1):
        yield item
        listener(task, done, total)
    if done != total:
        listener(task, done, done)
