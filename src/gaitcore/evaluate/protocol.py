"""A protocol: who trains, what is enrolled and what probes. Protocols are read from TOML files."""

import json
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gaitcore.base.errors import GaitError
from gaitcore.io.files import StrPath, file_size, reading

CAMERAS = ("together", "pairs", "leave one out", "view missing", "one view", "lose a view")
MAX_FILE_BYTES = 64 << 20  # the partition of a million people is a quarter of this


class ProtocolError(GaitError):
    """A protocol or a partition file is wrong, or does not fit the data set."""


@dataclass(frozen=True)
class Protocol:
    """Conditions and people are given as lists of shell patterns. docs/evaluation.md explains each field."""

    name: str
    about: str = ""
    train_people: int | list[str] = 0  # the first so many, or by name
    test_people: int | list[str] = field(default_factory=lambda: ["*"])  # of those who do not train
    needs_people: int = 0
    strangers: float = 0.0
    train_on_gallery: bool = False
    gallery: list[str] = field(default_factory=list)  # none: the first half of each person's conditions
    every_pass: bool = False
    probes: dict[str, list[str]] = field(default_factory=lambda: {"all": ["*"]})
    cameras: str = "together"
    views: list[float] = field(default_factory=list)
    gallery_views: list[float] = field(default_factory=list)
    probe_views: list[float] = field(default_factory=list)
    missing: float = 0.0
    seed: int = 0
    general: bool = False


@dataclass(frozen=True)
class Partition:
    """OpenGait's split of a data set.

    Attributes
    ----------
    train, test
        People's names.
    probes, gallery
        Walks of the tested people, named person-condition-camera. If only one set is given, the other is
        the rest; if neither, the protocol decides.
    """

    train: frozenset[str]
    test: frozenset[str]
    probes: frozenset[str] = frozenset()
    gallery: frozenset[str] = frozenset()


def _list_of(kind: Any) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(isinstance(item, kind) for item in value)


_names = _list_of(str)
_Rule = tuple[str, Callable[[Any], bool]]  # what a key's value must be, in words and as a test
_COUNT: _Rule = ("a whole number", lambda value: type(value) is int and value >= 0)
_PEOPLE: _Rule = ("a count or a list of names", lambda value: _COUNT[1](value) or _names(value))
_SHARE: _Rule = ("a number from 0 to below 1", lambda value: type(value) in (int, float) and 0 <= value < 1)
_FLAG: _Rule = ("true or false", lambda value: isinstance(value, bool))
_VIEWS: _Rule = ("a list of angles", _list_of(int | float))
_RULES: dict[str, _Rule] = {
    "about": ("text", lambda value: isinstance(value, str)),
    "train_people": _PEOPLE,
    "test_people": _PEOPLE,
    "needs_people": _COUNT,
    "strangers": _SHARE,
    "train_on_gallery": _FLAG,
    "every_pass": _FLAG,
    "gallery": ("a list of conditions", _names),
    "probes": (
        "a table of lists of conditions",
        lambda value: isinstance(value, dict) and all(map(_names, value.values())),
    ),
    "cameras": (f"one of {CAMERAS}", lambda value: value in CAMERAS),
    "views": _VIEWS,
    "gallery_views": _VIEWS,
    "probe_views": _VIEWS,
    "missing": _SHARE,
    "seed": _COUNT,
    "general": _FLAG,
}


def load_protocols(path: StrPath | None = None) -> dict[str, Protocol]:
    """The protocols in a TOML file, by name; with no path, the built-in ones.

    Raises
    ------
    GaitError
        If the file cannot be read, or has an unknown key or a value of the wrong kind.

    Examples
    --------
    >>> load_protocols()["casia-c"].gallery
    ['fn0[01]']
    """
    known = {} if path is None else load_protocols()
    path = path or Path(__file__).with_name("protocols.toml")
    protocols: dict[str, Protocol] = {}
    for name, table in _parse(path, tomllib.loads, "TOML").items():
        if not isinstance(table, dict):
            raise ProtocolError(f"{path}: `{name}` belongs to no protocol; start the file with a [name] line")
        like = table.pop("like", None)
        if like is not None and str(like) not in known:
            raise ProtocolError(f"{path}: [{name}] is like `{like}`; choose from {', '.join(known)}")
        for key, value in table.items():
            if key not in _RULES:
                raise ProtocolError(f"{path}: [{name}] has `{key}`; the keys are like, {', '.join(_RULES)}")
            if not _RULES[key][1](value):
                raise ProtocolError(f"{path}: `{key}` of [{name}] is {value!r:.60}; give {_RULES[key][0]}")
        inherited: dict[str, Any] = vars(known[like]) | {"about": ""} if like else {}
        protocols[name] = known[name] = Protocol(**(inherited | table | {"name": name}))
    if not protocols:
        raise ProtocolError(f"{path}: no protocol in it; start one with a [name] line")
    return protocols


def load_partition(path: StrPath) -> Partition:
    """Read an OpenGait partition file: JSON with TRAIN_SET, TEST_SET, and perhaps PROBE_SET or GALLERY_SET.

    Raises
    ------
    GaitError
        If the file is not of that form, or puts a person or a walk on both sides.
    """
    data = _parse(path, json.loads, "JSON")
    sets: dict[str, Any] = {"PROBE_SET": [], "GALLERY_SET": []}
    sets |= data if isinstance(data, dict) else {}
    lists: list[Any] = [sets.get(key) for key in ("TRAIN_SET", "TEST_SET", "PROBE_SET", "GALLERY_SET")]
    if not all(map(_names, lists)):
        raise ProtocolError(f'{path}: it needs "TRAIN_SET" and "TEST_SET", each a list of names in quotes')
    partition = Partition(*map(frozenset, lists))
    if both := partition.train & partition.test:
        raise ProtocolError(f"{path}: {min(both)} both trains and is tested; keep the two sets apart")
    if both := partition.probes & partition.gallery:
        raise ProtocolError(f"{path}: {min(both)} is both a probe and enrolled; keep the two sets apart")
    return partition


def _parse(path: StrPath, loads: Callable[[str], Any], language: str) -> Any:
    if file_size(path) > MAX_FILE_BYTES:
        raise ProtocolError(f"{path}: over the limit of {MAX_FILE_BYTES >> 20} MiB; give a {language} file")
    try:
        with reading(path):
            return loads(Path(path).read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise ProtocolError(f"{path}: not {language} in UTF-8 ({error}); correct it") from None
