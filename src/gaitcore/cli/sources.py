"""Read the sources on a command line, and describe their walks."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from gaitcore.base.errors import GaitError
from gaitcore.base.progress import tracked
from gaitcore.cli.output import note
from gaitcore.gallery.enrolment import label
from gaitcore.pipeline.reading import chosen_tracks, read_walks
from gaitcore.walks.walk import Walk

# Fewer sources than this are read sooner than workers start.
SPREAD_FROM = 4


class Sources:
    """Iterating yields each source's walks, in order. A broken source is reported and counted."""

    def __init__(self, paths: Sequence[str], reading: dict[str, Any], tracks: Sequence[int] = ()) -> None:
        self._paths, self._read = paths, partial(_try_reading, reading=reading, tracks=tracks)
        self.broken = 0

    def __iter__(self) -> Iterator[list[Walk]]:
        for outcome in tracked(self._outcomes(), "reading", len(self._paths)):
            if isinstance(outcome, str):
                self.broken += 1
                note(f"Error: {outcome}")
                continue
            for walk in outcome:
                for text in walk.notes:
                    note(f"Note: {label(walk)}: {text}")
            yield outcome

    def _outcomes(self) -> Iterable[list[Walk] | str]:
        if len(self._paths) < SPREAD_FROM:
            yield from map(self._read, enumerate(self._paths))
            return
        from gaitcore.base.workers import spread

        early, due = {}, 0
        for (index, _), outcome in spread(self._read, list(enumerate(self._paths))):
            early[index] = outcome
            while due in early:
                yield early.pop(due)
                due += 1


def _try_reading(item: tuple[int, str], reading: dict[str, Any], tracks: Sequence[int]) -> list[Walk] | str:
    try:
        return chosen_tracks(read_walks(item[1], **reading), tracks)
    except GaitError as error:
        return str(error)


def identity(walk: Walk) -> dict[str, Any]:
    """The fields by which a JSON record says which walk it is about."""
    return {
        "source": walk.source,
        "track": walk.track,
        "start": walk.start,
        "stop": walk.stop,
        "quality": walk.quality,
        "notes": walk.notes,
    }
