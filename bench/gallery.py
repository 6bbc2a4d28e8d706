"""A large gallery, filled with random templates: opening, searching, enrolling and erasing."""

from functools import partial
from itertools import count

import numpy as np

import gaitcore
from bench.harness import MB, Case
from bench.one_camera import masks_of
from gaitcore.gallery.store import Store, Templates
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


def cases(setting):
    templates, path, model = 100_000 * setting.scale, setting.scratch / "large.db", gaitcore.built_in_model()
    enrolled, probe, other = (
        gaitcore.Walk.from_masks(masks_of(*key), fps=30) for key in ((0, 0), (0, 1), (1, 0))
    )
    fill(path, model, templates)
    gallery = gaitcore.Gallery(path)
    gallery.enroll("ana", enrolled)

    def found(match):
        return match.candidates[0].name == "ana"

    yield Case(
        f"open {templates:,} templates and identify",
        partial(open_and_identify, path, probe),
        found,
        megabytes=1.5 * templates * model.dims * 4 / MB if setting.scale > 1 else None,
        all_cores=False,
    )
    gallery.identify(probe)  # loads the index, which the case above times
    yield Case(f"identify among {templates:,} templates", partial(gallery.identify, probe), found)

    small, names = gaitcore.Gallery(setting.scratch / "small.db"), map(str, count())
    yield Case(
        f"enrol one more beside {templates:,} templates",
        lambda: gallery.enroll(next(names), other),
        lambda ours, theirs: len(ours) == len(theirs) == 1,
        {"the same in an empty gallery": lambda: small.enroll(next(names), other)},
        speedup=1 / 1.5,
        all_cores=False,
    )
    doomed = (f"random {person}" for person in count())
    yield Case(
        f"erase one person of {templates:,} templates",
        lambda: gallery.remove(next(doomed)),
        lambda walks: walks == 1,
        all_cores=False,
    )
