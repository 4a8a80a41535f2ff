"""The one horizon that the first screen speaks of: the one that the user would trade.

It is the first of these at which some call has a return. What the calls earned has no say.

1. `own`, where the log has its own exits.
2. The horizon that most of the log's calls state.
3. The first of `horizons`, unless they are the default ones.
4. `1d`, and then the others as they are listed.
"""

from collections.abc import Sequence

import pandas as pd

from ambang_pipelines.audit.edge.tables import EDGE, EDGE_CALLS
from ambang_pipelines.store.results import Results, remembered
from ambang_pipelines.study.audit import DEFAULT_HORIZONS
from ambang_pipelines.study.horizons import OWN, Horizon

USUAL_HORIZON = "1d"


@remembered
def main_horizon(results: Results) -> Horizon:
    """Returns the main horizon of a study that has signals."""
    return choose_horizon(results.study.horizons, results.read(EDGE_CALLS), results.read(EDGE))


def choose_horizon(horizons: Sequence[Horizon], calls: pd.DataFrame, edge: pd.DataFrame) -> Horizon:
    """Returns the main one of a study's `horizons`, given its `edge_calls` and `edge`."""
    stated = calls["only_horizon"].value_counts().index
    # Coarser bars leave out the shortest of the default horizons.
    are_default = tuple(horizons) == DEFAULT_HORIZONS[-len(horizons) :]
    listed = [] if are_default else horizons[:1]
    preferred = [OWN, *stated, *listed, USUAL_HORIZON, *horizons]
    priced = set(edge.loc[edge["n_calls"] > 0, "horizon"])
    return min(horizons, key=lambda horizon: (horizon not in priced, preferred.index(horizon)))
