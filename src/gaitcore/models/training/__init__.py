"""`train`: a model from named walks."""

from collections.abc import Iterable, Mapping
from importlib.util import find_spec

import numpy as np

from gaitcore.base.errors import GaitError, expect
from gaitcore.freeview.cadence import Cadence
from gaitcore.freeview.hubness import TRAINED_NETWORK_STRENGTH
from gaitcore.models.fitting import fit_camera, measure_strangers, usual_recipes
from gaitcore.models.model import Model, built_in_model
from gaitcore.models.rig import fit_rig
from gaitcore.walks.groups import as_walks
from gaitcore.walks.walk import Walk

FEATURES = "lda", "net", "deep"


def can_train_networks() -> bool:
    """Whether the `train` extra is installed."""
    return all(map(find_spec, ("torch", "onnx", "onnxscript")))


def train(people: Mapping[str, Walk | Iterable[Walk]], features: str = "lda", *, seed: int = 0) -> Model:
    """Learn what tells people apart, from named walks.

    Parameters
    ----------
    people
        Each person's walks, by name. They decide the engine, and may have any views.
    features
        "lda" takes seconds. For one camera, "net" also trains the built-in network further, which takes
        minutes and needs the `train` extra. "deep" makes it three times as wide first: it is the most
        accurate, and trains about ten times as long.
    seed
        For the network's batches.

    Returns
    -------
    Model

    Raises
    ------
    GaitError
        If there are fewer than two people, the engines are mixed, or the `features` cannot be trained.

    Examples
    --------
    >>> from gaitcore import Walk, simulate
    >>> def walks_of(person):
    ...     walker = simulate.Walker.random(person)
    ...     return [Walk.from_masks(simulate.side_on(walker, view)) for view in (54, 90)]
    >>> train({f"person {number}": walks_of(number) for number in range(4)}).people
    4
    """
    expect(people, Mapping, "a dictionary of names and walks")
    if features not in FEATURES:
        raise GaitError(f"there are no features {features!r}; choose 'lda', 'net' or 'deep'")
    groups = [walks for walks in map(as_walks, people.values()) if walks]
    if len(groups) < 2:
        raise GaitError(f"training needs walks of two people or more, and got {len(groups)}")
    engines = {walk.engine for walks in groups for walk in walks}
    if len(engines) > 1:
        raise GaitError("some walks are one camera's and some a rig's; train a model for each kind")
    rows = [
        (sample, person) for person, walks in enumerate(groups) for walk in walks for sample in walk.samples
    ]
    samples, labels = [sample for sample, _ in rows], np.array([person for _, person in rows])
    if engines == {"rig"}:
        if features != "lda":
            raise GaitError("a rig has Radon features and no network; leave `features` at 'lda'")
        return fit_rig(samples, labels)
    if features == "lda":
        return fit_camera(samples, labels, None)

    if not can_train_networks():
        raise GaitError('training the network needs PyTorch and ONNX; run: pip install "gaitcore[train]"')
    from gaitcore.models.training.finetuning import REGIMENS, train_network

    start, cadence = built_in_model().camera_embedder().network, Cadence.fit(samples, labels)
    # The new network has seen every person, so strangers are measured on the one it starts from.
    strangers = measure_strangers(samples, labels, usual_recipes(start), cadence)
    network = train_network(samples, labels, start, seed, regimen=REGIMENS[features])
    return fit_camera(
        samples, labels, network, cadence, strangers, TRAINED_NETWORK_STRENGTH, features=features
    )
