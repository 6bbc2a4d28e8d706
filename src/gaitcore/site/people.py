"""Enrolled people, and the views of them that a gallery still lacks."""

from contextlib import suppress
from dataclasses import dataclass

from gaitcore.base.errors import NotEnrolledError
from gaitcore.gallery import Enrolment, Gallery

# Each covers the 45 degrees around 0, 45, 90, 135 and 180.
VIEWS = ("front", "front quarter", "side", "back quarter", "back")


@dataclass(frozen=True)
class Profile:
    """A person's enrolled `walks`, and which of `VIEWS` those show and which are `lacking`."""

    name: str
    walks: list[Enrolment]
    views: list[str]
    lacking: list[str]


def profiles(gallery: Gallery, names: list[str]) -> list[Profile]:
    """The profile of each of these people who is still enrolled."""
    found = []
    for name in names:
        with suppress(NotEnrolledError):
            walks = gallery.enrolments(name)
            seen = {VIEWS[round(view / 45)] for walk in walks for view in walk.views}
            views, lacking = ([view for view in VIEWS if (view in seen) == has] for has in (True, False))
            found.append(Profile(name, walks, views, lacking))
    return found
