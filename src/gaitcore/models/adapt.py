"""`adapt`: a model for one site, from walks with no names."""

from collections.abc import Iterable
from dataclasses import replace

from gaitcore.base.errors import GaitError
from gaitcore.models.model import Model, built_in_model
from gaitcore.walks.groups import as_walks
from gaitcore.walks.walk import Walk

# With fewer walks than this, a site's mean would mostly be the looks of whoever happened to walk.
FEWEST_SITE_WALKS = 20


def adapt(walks: Iterable[Walk], model: Model | None = None) -> Model:
    """`model`, or the built-in one, with the view means of one site. `walks` need no names.

    They should be of ten people or more, and come from the cameras that will be used.
    """
    walks, model = as_walks(walks, one_person=False), model or built_in_model()
    embedder = model.camera_embedder()
    if any(walk.engine != "camera" for walk in walks):
        raise GaitError("a rig's walks have no views to adapt to; give walks from single cameras")
    if len(walks) < FEWEST_SITE_WALKS:
        raise GaitError(
            f"adapting needs {FEWEST_SITE_WALKS} walks or more, of many people, and got {len(walks)}"
        )
    return replace(model, embedder=embedder.adapted([sample for walk in walks for sample in walk.samples]))
