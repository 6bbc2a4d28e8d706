"""Results go to standard output; progress and diagnostics go to standard error."""

import json
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from gaitcore.base.progress import on_progress
from gaitcore.io.urls import without_passwords

# Work that ends sooner draws no bar, and so never pays for importing Rich.
BAR_DELAY_S = 0.5
REDRAW_S = 0.1

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


def emit(record: Mapping[str, Any], text: str | Sequence[str], as_json: bool) -> None:
    """Print one result: as JSON, or as a line of text or a list of lines."""
    lines = [text] if isinstance(text, str) else text
    click.echo(json.dumps(record, allow_nan=False) if as_json else "\n".join(map(printable, lines)))


def note(text: str) -> None:
    """Print a diagnostic."""
    click.echo(printable(text), err=True)


def printable(text: str) -> str:
    """Escape control characters, so that a name or a path can neither steer the terminal nor forge a line."""
    text = without_passwords(text, sys.argv)
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


@contextmanager
def progress_bars() -> Iterator[None]:
    """Draw a bar for each long task, when standard error is a terminal."""
    start = drawn = time.monotonic()
    bars: Any = None
    tasks: dict[str, Any] = {}

    def draw(task: str, done: int, total: int | None) -> None:
        nonlocal bars, drawn
        if bars is None:
            if time.monotonic() - start < BAR_DELAY_S or not sys.stderr.isatty():
                return
            from rich.console import Console
            from rich.progress import Progress

            # Rich would redraw from a thread, and workers are not forked beside one.
            console, redirect = Console(stderr=True), sys.stdout.isatty()
            bars = Progress(console=console, auto_refresh=False, transient=True, redirect_stdout=redirect)
            stack.enter_context(bars)
        if task not in tasks:
            tasks[task] = bars.add_task(printable(task).replace("[", r"\["), total=total)
        bars.update(tasks[task], completed=done, total=total)
        if done == total:
            bars.remove_task(tasks.pop(task))
        if time.monotonic() - drawn > REDRAW_S:
            bars.refresh()
            drawn = time.monotonic()

    with ExitStack() as stack, on_progress(draw):
        yield


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"
