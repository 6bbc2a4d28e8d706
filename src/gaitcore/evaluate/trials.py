"""Turn a protocol and a data set's labels into trials. No walk is read here."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from gaitcore.evaluate.protocol import Partition, Protocol, ProtocolError
from gaitcore.io.files import natural_key
from gaitcore.io.layouts import Entry


@dataclass(frozen=True)
class Trial:
    """One model, one gallery, and the probes that search it."""

    train: list[Entry]
    gallery: list[Entry]
    probes: list[Entry]
    label: str = ""  # the gallery's column in the table of view against view


@dataclass(frozen=True)
class Plan:
    """A protocol, worked out for one data set."""

    protocol: Protocol
    trials: list[Trial]
    strangers: frozenset[str]

    @property
    def entries(self) -> set[Entry]:
        """The recordings that its trials use."""
        return {entry for trial in self.trials for entry in (*trial.train, *trial.gallery, *trial.probes)}

    def untrained(self) -> Plan:
        """The same galleries and probes, for a model that is already trained."""
        return replace(self, trials=[replace(trial, train=[]) for trial in self.trials])


def plan(protocol: Protocol, entries: list[Entry], partition: Partition | None = None) -> Plan:
    """The protocol's trials on these entries, or a ProtocolError that says why it does not apply."""
    trainers, tested = _split_people(protocol, entries, partition)
    strangers = frozenset(tested[len(tested) - int(len(tested) * protocol.strangers) :])
    entries = _at_views(entries, protocol.views)
    train, test = _of_people(entries, trainers), _of_people(entries, tested)
    probes = matching(test, [pattern for patterns in protocol.probes.values() for pattern in patterns])
    if partition and (partition.probes or partition.gallery):
        gallery, named_probes = _split_walks(test, partition)
        probes = _without(probes, _without(test, named_probes))
    else:
        gallery = matching(test, protocol.gallery) if protocol.gallery else _first_halves(test)
    if protocol.cameras in ("together", "pairs"):  # the other arrangements keep the two apart by view
        probes = _without(probes, gallery)
    gallery = [entry for entry in _at_views(gallery, protocol.gallery_views) if entry.person not in strangers]
    base = Trial(train, gallery, _at_views(probes, protocol.probe_views))
    if protocol.cameras != "together" and len(_cameras(test)) < 2:
        raise ProtocolError(f"{protocol.name} needs walks from two cameras or views, each in a named folder")
    trials = [trial for trial in _trials(protocol, base) if trial.gallery and trial.probes]
    if not trials:
        conditions = sorted({entry.condition or "(no name)" for entry in test}, key=natural_key)
        raise ProtocolError(
            f"{protocol.name} finds {len(gallery)} walks to enrol and {len(base.probes)} to probe with, "
            f"among those named {', '.join(conditions):.200}; choose another protocol, or add a second walk"
        )
    if protocol.train_on_gallery:
        trials = [replace(trial, train=trial.train + trial.gallery) for trial in trials]
    return Plan(protocol, trials, strangers)


def matching(entries: list[Entry], patterns: list[str]) -> list[Entry]:
    """The entries whose condition fits one of the shell `patterns`."""
    conditions = set(_fitting({entry.condition for entry in entries}, patterns))
    return [entry for entry in entries if entry.condition in conditions]


def _split_people(
    protocol: Protocol, entries: list[Entry], partition: Partition | None
) -> tuple[list[str], list[str]]:
    """The people who train, and those who are tested."""
    people = sorted({entry.person for entry in entries}, key=natural_key)
    if partition:
        trainers = [person for person in people if person in partition.train]
        tested = [person for person in people if person in partition.test]
    else:
        trainers = _choose(people, protocol.train_people)
        tested = _choose(sorted(set(people) - set(trainers), key=natural_key), protocol.test_people)
    needs_training = partition.train if partition else protocol.train_people
    if len(people) < protocol.needs_people or len(tested) < 2 or (needs_training and not trainers):
        raise ProtocolError(
            f"{protocol.name} finds {len(trainers)} people to train on and {len(tested)} to test, of "
            f"{len(people)}, which is too few; choose another protocol or partition, or add people"
        )
    return trainers, tested


def _split_walks(entries: list[Entry], partition: Partition) -> tuple[list[Entry], list[Entry]]:
    """The gallery and the probes of a partition that names the walks of one or of both."""

    def named(names: frozenset[str], key: str) -> list[Entry]:
        found = [entry for entry in entries if _partition_names(entry) & names]
        if names and not found:
            raise ProtocolError(
                f"the partition's {key} names no walk of this data set: it has {min(names)}, and the walks "
                f"are named like {max(_partition_names(entries[0]))}; give this data set's partition file"
            )
        return found

    gallery, probes = named(partition.gallery, "GALLERY_SET"), named(partition.probes, "PROBE_SET")
    return gallery or _without(entries, probes), probes or _without(entries, gallery)


def has_training_people(protocol: Protocol, entries: list[Entry]) -> bool:
    """False if the protocol names its training people, as GREW's does, and the entries have none of them."""
    named = protocol.train_people
    return isinstance(named, int) or not named or bool(_fitting({entry.person for entry in entries}, named))


def _trials(protocol: Protocol, base: Trial) -> Iterator[Trial]:
    """Divide the `base` trial, which has every camera, as the protocol's `cameras` says."""
    views = sorted({entry.view for entry in base.gallery if entry.view is not None})
    match protocol.cameras:
        case "together":
            yield _with_missing_cells(base, protocol)
        case "pairs":
            base = _with_missing_cells(base, protocol)
            for camera in _cameras(base.gallery):
                gallery = [entry for entry in base.gallery if entry.camera == camera]
                yield replace(base, gallery=gallery, label=camera)
        case "leave one out":
            base = _with_missing_cells(base, protocol)
            for camera in _cameras(base.probes):
                gallery = [entry for entry in base.gallery if entry.camera != camera]
                yield Trial(base.train, gallery, [entry for entry in base.probes if entry.camera == camera])
        case "view missing" | "one view":
            pairs = {_with_mirror_view(entry.view) for entry in base.probes if entry.view is not None}
            for hidden in sorted(pairs):
                shown = [view for view in views if view not in hidden]
                train = [entry for entry in base.train if entry.view not in hidden]
                trial = Trial(
                    train, _at_views(base.gallery, shown) if shown else [], _at_views(base.probes, hidden)
                )
                if protocol.cameras == "view missing":
                    yield _with_missing_cells(trial, protocol)
                else:
                    for camera in _cameras(trial.gallery):
                        yield replace(_with_missing_cells(trial, protocol, camera), label=camera)
        case "lose a view" if views:
            choice = random.Random(protocol.seed).choice
            people = sorted({entry.person for entry in base.gallery + base.probes})
            lost = {person: _with_mirror_view(choice(views)) for person in people}
            gallery = [entry for entry in base.gallery if entry.view not in lost[entry.person]]
            probes = [entry for entry in base.probes if entry.view in lost[entry.person]]
            yield _with_missing_cells(Trial(base.train, gallery, probes), protocol)


def _with_missing_cells(trial: Trial, protocol: Protocol, spared_camera: str | None = None) -> Trial:
    """Remove the protocol's share of the (person, camera) cells, from training and from the gallery."""
    if not protocol.missing:
        return trial
    sample = random.Random(protocol.seed).sample

    def remove_cells(entries: list[Entry]) -> list[Entry]:
        cells = sorted({(entry.person, entry.camera) for entry in entries if entry.camera != spared_camera})
        gone = set(sample(cells, round(protocol.missing * len(cells))))
        return [entry for entry in entries if (entry.person, entry.camera) not in gone]

    return replace(trial, train=remove_cells(trial.train), gallery=remove_cells(trial.gallery))


def _first_halves(entries: list[Entry]) -> list[Entry]:
    """Whole conditions go to one side, so that no walk is matched with itself from another camera."""
    walks: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        walks[entry.person][entry.condition].append(entry)
    chosen = []
    for conditions in walks.values():
        groups = list(conditions.values())
        chosen += [entry for group in groups[: (len(groups) + 1) // 2] for entry in group]
    return chosen


def _partition_names(entry: Entry) -> set[str]:
    """What a partition file may call the walk: its folders, joined by hyphens."""
    name = f"{entry.person}-{entry.condition.replace('/', '-')}"
    return {name, f"{name}-{entry.camera or entry.condition}"}


def _with_mirror_view(view: float) -> tuple[float, ...]:
    return tuple(sorted({view, (180 - view) % 360}))


def _choose(people: list[str], which: int | list[str]) -> list[str]:
    return people[:which] if isinstance(which, int) else _fitting(people, which)


def _fitting(names: Iterable[str], patterns: list[str]) -> list[str]:
    return [name for name in names if any(fnmatchcase(name.lower(), p.lower()) for p in patterns)]


def _cameras(entries: list[Entry]) -> list[str]:
    return sorted({entry.camera for entry in entries}, key=natural_key)


def _of_people(entries: list[Entry], people: list[str]) -> list[Entry]:
    wanted = set(people)
    return [entry for entry in entries if entry.person in wanted]


def _at_views(entries: list[Entry], views: Iterable[float]) -> list[Entry]:
    """The entries at `views`; all of them if no view is given."""
    wanted = set(views)
    return [entry for entry in entries if entry.view in wanted] if wanted else entries


def _without(entries: list[Entry], others: list[Entry]) -> list[Entry]:
    unwanted = set(others)
    return [entry for entry in entries if entry not in unwanted]
