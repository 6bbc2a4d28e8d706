"""`python -m bench.accuracy.open_set DATA [MODEL] [PART]...`: who is named, at the default settings.

It scores CASIA-B's people 025-074. MODEL is a file, or else the built-in model is used.
"""

import sys
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

import gaitcore
from bench.accuracy.props import PROPS, painted

ALL_VIEWS, FIVE_VIEWS = range(0, 181, 18), (18, 54, 90, 126, 162)
FOUR_WALKS, TWO_WALKS, PROBES = ("nm-01", "nm-02", "nm-03", "nm-04"), ("nm-01", "nm-02"), ("nm-05", "nm-06")
OTHERS, HALVES = 10, 20


class Study:
    """A model, and the walks of some people. `read(person, condition, view)` gives a walk or None."""

    def __init__(self, model, people, read):
        self.model, self.people, self.read = model, list(people), read

    def walks(self, person, conditions, views, prop=None):
        found = [self.read(person, condition, view) for condition in conditions for view in views]
        return [with_prop(walk, prop) if prop else walk for walk in found if walk]

    def gallery(self, walks, **options):
        gallery = gaitcore.Gallery(model=self.model, **options)
        for person, own in walks.items():
            if own:
                gallery.enroll(str(person), own, force=True)
        return gallery

    def rates(self, gallery, probes):
        """Of `probes` by person: the shares of known people's named, and of strangers' left unnamed."""
        owners = np.array([str(person) for person, walks in probes.items() for _ in walks])
        matches = gallery.identify_many([walk for walks in probes.values() for walk in walks], 1)
        names, known = np.array([match.name or "" for match in matches]), np.isin(owners, gallery.names)
        return np.mean(names[known] == owners[known]), np.mean(names[~known] == "")


@cache
def with_prop(walk, prop):
    """The walk keeps its quality, so that the open-set tests alone must refuse a stranger."""
    return replace(walk, segments=[painted(segment, prop) for segment in walk.segments])


def row(*cells):
    print("|", " | ".join(c if isinstance(c, str) else f"{100 * c:.1f}" for c in cells), "|", flush=True)


def halves(study):
    """The open-set protocol, then other halves of the same people; and one walk enrolled."""
    people, rng = study.people, np.random.default_rng(0)
    half = len(people) // 2

    def rates(enrolled, conditions=FOUR_WALKS, views=FIVE_VIEWS, probed=PROBES):
        gallery = study.gallery({person: study.walks(person, conditions, views) for person in enrolled})
        return study.rates(gallery, {person: study.walks(person, probed, ALL_VIEWS) for person in people})

    row("", "known people named", "strangers unnamed")
    row("open set", *rates(people[:half]))
    others = np.array([rates(rng.permutation(people)[:half].tolist()) for _ in range(HALVES)])
    row(f"{HALVES} random halves, mean", *others.mean(0))
    row(f"{HALVES} random halves, worst", *others.min(0))
    row("probes with a bag", *rates(people[:half], probed=("bg-01", "bg-02")))
    row("probes in a coat", *rates(people[:half], probed=("cl-01", "cl-02")))
    row("one walk enrolled", *rates(people[::2], ("nm-01",), (90,)))


def kinds(study, names=(None, "bg", "cl", *PROPS), as_tracks=False):
    """One person of a kind is enrolled, beside ten ordinary people or alone. The rest of the kind probe."""
    views, probe_views = (18, 54, 90), (0, 18, 36, 72, 90)
    ordinary = {person: study.walks(person, TWO_WALKS, views) for person in study.people[:OTHERS]}
    beside, members = study.gallery(ordinary), study.people[OTHERS:]
    row("kind", "strangers unnamed", "refused by verify", "unnamed, alone", "the member named")
    for kind in names:
        prop = kind if kind in PROPS else None
        taken, probed = ([f"{kind}-01"], [f"{kind}-02"]) if kind in ("bg", "cl") else (TWO_WALKS, PROBES[:1])
        probes = {person: study.walks(person, probed, probe_views, prop) for person in members}
        if as_tracks:
            probes = {person: [joined(walks)] for person, walks in probes.items() if walks}
        found = []
        for person in members:
            if not (enrolled := study.walks(person, taken, views, prop)):
                continue
            beside.enroll(str(person), enrolled, force=True)
            strangers = [walk for other in members if other != person for walk in probes[other]]
            named, unnamed = study.rates(beside, probes)
            refused = np.mean([not beside.verify(str(person), walk) for walk in strangers[person % 3 :: 3]])
            found.append((unnamed, refused, study.rates(study.gallery({person: enrolled}), probes)[1], named))
            beside.remove(str(person))
        row(kind or "none", *np.nanmean(found, 0))


def joined(walks):
    """One track of the middle cycle of each of the `walks`."""
    segments = []
    for whole in (segment for walk in walks for segment in walk.segments):
        first = max(round((len(whole.bits) - whole.period) / 2), 0)
        middle = slice(first, first + round(whole.period))
        frames = None if whole.frames is None else whole.frames[middle]
        segments.append(replace(whole, bits=whole.bits[middle], frames=frames))
    return replace(walks[0], segments=segments)


def tracks(study):
    """A cycle from each of several views as one track, against its one best view, and without the JGM."""
    people, plain = study.people, gaitcore.Matching(references=1, supplement=False)
    turns = {"all eleven": ALL_VIEWS, "0, 36, 72": (0, 36, 72), "108, 144, 180": (108, 144, 180)}
    row("enrolled", "track", *(f"{what}: named / unnamed" for what in ("best view", "track", "no JGM")))
    for views in FIVE_VIEWS, (90,):
        enrolled = {person: study.walks(person, TWO_WALKS[:1], views) for person in people[::2]}
        full, bare = study.gallery(enrolled), study.gallery(enrolled, matching=plain)
        for name, seen in turns.items():
            best = min(seen, key=lambda view: (min(abs(view - own) for own in views), abs(view - 90)))
            one, whole = (
                {p: [joined(w) for c in PROBES if (w := study.walks(p, [c], some))] for p in people}
                for some in ([best], seen)
            )
            rates = study.rates(full, one), study.rates(full, whole), study.rates(bare, whole)
            row(str(views), name, *(f"{100 * named:.0f} / {100 * unnamed:.1f}" for named, unnamed in rates))


def casia_b(root):
    @cache
    def read(person, condition, view):
        try:
            return gaitcore.read_walks(root / f"{person:03}" / condition / f"{view:03}", view=view)[0]
        except gaitcore.GaitError:  # some walks are missing, or a few frames long
            return None

    return read


if __name__ == "__main__":
    parts = {
        "halves": halves,
        "kinds": kinds,
        "tracks": tracks,
        "kinds-as-tracks": partial(kinds, as_tracks=True),
    }
    data, *rest = sys.argv[1:]
    files = [word for word in rest if word not in parts]
    model = gaitcore.load_model(files[0]) if files else gaitcore.built_in_model()
    study = Study(model, range(25, 75), casia_b(Path(data) / "casia-b"))
    for part in [word for word in rest if word in parts] or parts:
        parts[part](study)
