"""Many probes at once; and opening, searching, enrolling and erasing in a gallery of random templates."""

from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

import gaitcore
from bench.harness import CORES, MB, Case, use_threads
from bench.one_camera import masks_of
from gaitcore.gallery.store import Store, Templates
from gaitcore.kernels.l1_search import PROBES_THAT_PAY
from gaitcore.matching import sphere

TEMPLATES_EACH = 10


def fill(path, model, templates):
    rng, store = np.random.default_rng(0), Store(path)
    views, weights = np.linspace(0, 180, TEMPLATES_EACH), np.ones(TEMPLATES_EACH)
    with store.transaction(write=True):
        store.set_model(model.data)
        for person in range(templates // TEMPLATES_EACH):
            features = sphere.normalised(rng.standard_normal((TEMPLATES_EACH, model.dims), np.float32))
            store.add_walk(
                store.add_person(f"random {person}"), "", None, None, Templates(views, weights, features)
            )
    store.close()


def open_and_identify(path, walk):
    with gaitcore.Gallery(path) as gallery:
        return gallery.identify(walk)


def shifted(walk, frames):
    """The same walk later in its recording, which a gallery does not take for one that it has."""
    segments = [replace(s, start=s.start + frames, stop=s.stop + frames) for s in walk.segments]
    return replace(walk, segments=segments)


def many_probes_case(count):
    gallery = gaitcore.Gallery()
    for person in range(50):
        gallery.enroll(str(person), gaitcore.Walk.from_masks(masks_of(person, 0), fps=30), force=True)
    walks = [gaitcore.Walk.from_masks(masks_of(person, 1), fps=30) for person in range(10)] * (count // 10)

    def identify(threads):
        use_threads(threads)
        matches = gallery.identify_many(map(replace, walks))  # copies, since a model remembers each walk
        return [match.candidates[0].name for match in matches]

    return Case(
        f"identify_many of {count:,} walks, on {len(CORES)} cores",
        partial(identify, len(CORES)),
        lambda ours, theirs: ours == theirs == [str(person) for person in range(10)] * (count // 10),
        {"the same on one core": partial(identify, 1)},
        speedup=1.7,
        all_cores=False,
    )


def cases(setting):
    yield many_probes_case(1000 * setting.scale)
    templates, path, model = 100_000 * setting.scale, setting.scratch / "large.db", gaitcore.built_in_model()
    enrolled, probe = (gaitcore.Walk.from_masks(masks_of(0, seed), fps=30) for seed in (0, 1))
    fill(path, model, templates)
    gallery = gaitcore.Gallery(path)
    gallery.enroll("ana", enrolled)

    def found(match):
        return match.candidates[0].name == "ana"

    yield Case(
        f"open {templates:,} templates and identify",
        partial(open_and_identify, path, probe),
        found,
        seconds=3.4 / 3 if templates == 1_000_000 else None,
        megabytes=0.1 * templates * model.dims * 4 / MB if setting.scale > 1 else None,
        all_cores=False,
    )
    for _ in range(PROBES_THAT_PAY + 2):  # these load the templates, and then code them
        gallery.identify(probe)
    yield Case(f"identify among {templates:,} templates", partial(gallery.identify, probe), found)

    small, other = (
        gaitcore.Gallery(setting.scratch / "small.db"),
        gaitcore.Walk.from_masks(masks_of(1, 0), fps=30),
    )
    small.enroll("ana", enrolled)
    # Each is a new walk of one person, and is checked against the others.
    walks = (shifted(other, frames) for frames in count())
    yield Case(
        f"enrol one more walk beside {templates:,} templates",
        lambda: gallery.enroll("ben", next(walks)),
        lambda ours, theirs: len(ours) == len(theirs) == 1,
        {"the same beside one person": lambda: small.enroll("ben", next(walks))},
        speedup=1 / 1.5,
        all_cores=False,
    )
    doomed = (f"random {person}" for person in count())
    yield Case(
        f"erase one person of {templates:,} templates",
        lambda: gallery.remove(next(doomed)),
        lambda walks: walks == 1,
        seconds=14 / 3 if templates == 1_000_000 else None,
        all_cores=False,
    )
