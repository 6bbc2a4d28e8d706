"""Exact L1 search and the JGM search, beside faiss."""

from functools import partial

import faiss
import numpy as np

from bench.harness import MB, Case
from gaitcore.kernels import jgm, l1_search

DIMS = 64
ALPHAS = np.linspace(0, 1, 21, dtype=np.float32)
FAISS = "faiss IndexFlat"


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def flat_index(*galleries):
    index = faiss.IndexFlat(galleries[0].shape[1], faiss.METRIC_L1)
    for gallery in galleries:
        index.add(gallery)
    return index


def our_index(gallery):
    index = l1_search.L1Index(gallery.shape[1])
    for start in range(0, len(gallery), 10_000):
        index.add(gallery[start : start + 10_000])
    return index


def fill_and_search(make_index, gallery, probes):
    index = make_index(gallery)
    return [index.search(probe, 10) for probe in probes][-1]


def same_rows(ours, theirs):
    return np.allclose(ours[0], theirs[0], rtol=1e-5) and np.array_equal(np.sort(ours[1]), np.sort(theirs[1]))


def search_cases(rows):
    gallery = normal(rows, DIMS)
    size, at_goal = f"{rows:,} × {DIMS}", rows == 1_000_000
    yield Case(
        f"fill the index, {size}",
        partial(our_index, gallery),
        lambda ours, theirs: len(ours) == theirs.ntotal,
        {FAISS: partial(flat_index, gallery)},
        megabytes=1.5 * gallery.nbytes / MB,
    )
    singles = normal(16, 1, DIMS, seed=1)
    for count in 1, len(singles):
        yield Case(
            f"fill the index, {size}, and search it {count} time(s)",
            partial(fill_and_search, our_index, gallery, singles[:count]),
            same_rows,
            {FAISS: partial(fill_and_search, flat_index, gallery, singles[:count])},
        )
    ours, theirs = our_index(gallery), flat_index(gallery)
    ours.search(normal(l1_search.PROBES_THAT_PAY + 1, DIMS), 1)  # only now does it make its codes
    for count, goal in (1, 3), (64, 10):
        probes = normal(count, DIMS, seed=1)
        work, peers = f"top 10 in {size}, {count} probe(s)", {FAISS: partial(theirs.search, probes, 10)}
        yield Case(
            work, partial(ours.search, probes, 10), same_rows, peers, speedup=goal if at_goal else None
        )
        yield Case(f"{work}, no index", partial(l1_search.top_k, gallery, probes, 10), same_rows, peers)


def jgm_case(people):
    probe, (left, right) = normal(1, DIMS, seed=1), normal(2, people, DIMS)
    blends = flat_index(*(alpha * left + (1 - alpha) * right for alpha in ALPHAS))

    def same_nearest(ours, theirs):
        (distances, alphas), (step, person) = ours, divmod(theirs[1].item(), people)
        found = distances.argmin(), distances.min(), alphas[0, person]
        return np.allclose(found, (person, theirs[0].item(), ALPHAS[step]), rtol=1e-6)

    peers = {f"{FAISS}, 21 blends built": partial(blends.search, probe, 1)}
    return Case(
        f"JGM, {people:,} people",
        partial(jgm.search, probe, left, right),
        same_nearest,
        peers,
        speedup=10 if people == 100_000 else None,
    )


def cases(setting):
    yield from search_cases(100_000 * setting.scale)
    yield jgm_case(10_000 * setting.scale)
