"""`WalkGroups`: sort unnamed walks by who they seem to be."""

from collections.abc import Callable, Iterable
from itertools import count
from typing import NamedTuple

from gaitcore.gallery import Gallery
from gaitcore.models.model import Model
from gaitcore.walks.walk import Walk


class Member(NamedTuple):
    group: str
    walk_id: int
    walk: Walk


class WalkGroups:
    """Each group is a person in a gallery in memory. A walk joins the one that it is named as, or starts one.

    So a stranger joins a group about as rarely as they get a name, with no threshold of its own. Two who
    were in view together never share a group.

    Parameters
    ----------
    model : Model
    false_accept : float
        As for `Gallery`.

    Examples
    --------
    >>> from gaitcore import built_in_model, simulate
    >>> people = [1, 2, 1]
    >>> def load(key):
    ...     return Walk.from_masks(simulate.side_on(simulate.Walker.random(people[key]), seed=key))
    >>> WalkGroups(built_in_model()).update(range(3), load)
    [[0, 2], [1]]
    """

    def __init__(self, model: Model, false_accept: float = 0.01) -> None:
        self.model = model
        self._gallery = Gallery(model=model, false_accept=false_accept)
        self._members: dict[int, Member] = {}
        self._names = map(str, count())

    def update(self, keys: Iterable[int], load: Callable[[int], Walk]) -> list[list[int]]:
        """Hold just these walks, and group them. Only those that are new since the last call are compared.

        Parameters
        ----------
        keys
            A number for each walk.
        load
            Gives the walk of a key.

        Returns
        -------
        list of list of int
            The keys of each group, largest first.
        """
        keys = list(keys)
        self.keep_only(keys)
        for key in keys:
            if key not in self._members:
                self._add(key, load(key))
        groups: dict[str, list[int]] = {}
        for key in keys:
            groups.setdefault(self._members[key].group, []).append(key)
        return sorted(groups.values(), key=lambda group: (-len(group), -max(group)))

    def keep_only(self, keys: Iterable[int]) -> None:
        """Forget every other walk."""
        for key in self._members.keys() - set(keys):
            gone = self._members.pop(key)
            if not any(other.walk_id == gone.walk_id for other in self._members.values()):
                self._gallery.remove(gone.group, gone.walk_id)

    def _add(self, key: int, walk: Walk) -> None:
        group = self._gallery.identify(walk, top=1).name if self._members else None
        if group is None or any(m.group == group and m.walk.overlaps(walk) for m in self._members.values()):
            group = next(self._names)
        (walk_id,) = self._gallery.enroll(group, walk, force=True)
        self._members[key] = Member(group, walk_id, walk)
