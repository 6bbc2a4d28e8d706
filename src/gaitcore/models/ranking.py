"""What a one-camera model has learnt about ranking people, beyond their distances."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gaitcore.freeview.hubness import Hubness
from gaitcore.io.bundles import section

# On training people this halves the mistakes among people who were enrolled at different views.
GAP_ALLOWANCE = 0.15
# The allowance is nearly whole once two views are twice this far apart.
GAP_DEGREES = 30.0


class Ranking(NamedTuple):
    weights: np.ndarray  # (dims,): RankSVM's, which choose the neighbours who lend a missing view
    hubness: Hubness | None
    gap_allowance: float = GAP_ALLOWANCE  # the share by which a distance is cut between unlike views

    def view_discounts(self, gaps: np.ndarray) -> np.ndarray:
        """Factors for distances across `gaps` degrees, since a true match lies further from another view."""
        return 1 + self.gap_allowance * np.expm1(gaps / -GAP_DEGREES)

    def arrays(self) -> dict[str, Any]:
        return self._asdict() | {"hubness": self.hubness and self.hubness._asdict()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], dims: int) -> Ranking:
        hubness = Hubness(**stored) if (stored := section(arrays, "hubness")) else None
        if arrays["weights"].shape != (dims,) or (hubness and hubness.axes.shape[:-1] != (dims,)):
            raise ValueError("its ranking does not fit its templates")
        return cls(arrays["weights"], hubness, float(arrays["gap_allowance"]))
