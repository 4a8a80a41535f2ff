"""Rules that cost nothing, on each source's own symbols and times."""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.gains import groupings
from ambang_pipelines.audit.why.habits import SESSIONS_BACK
from ambang_pipelines.audit.why.moves import Moves
from ambang_pipelines.audit.why.tables import BASELINES, FREE_RULES, WEEK


def find_baselines(moves: Moves, markouts: pd.DataFrame) -> pd.DataFrame:
    """Returns the `baselines` table. A rule has no side where its move is unknown, or zero."""
    run_up = np.sign(moves.share("run_up_bps"))
    week = np.sign(sum(x for _, x, _ in moves.days("last_close", SESSIONS_BACK[WEEK])))
    sides = dict(zip(FREE_RULES, (np.ones(len(run_up)), run_up, -run_up, week, -week), strict=True))
    found = []
    for horizon, priced in markouts.groupby("horizon", sort=False):
        own = priced.set_index("signal_id")["adjusted_bps"].reindex(moves.calls["signal_id"])
        for rule, side in sides.items():
            agrees = side * moves.side
            terms = pd.DataFrame(
                {"agreement": agrees > 0, "mean_bps": agrees * own.array, "own_bps": own.array}
            )
            known = own.notna().to_numpy() & (np.abs(agrees) > 0)
            for codes, names in groupings(moves.calls):
                groups = terms[known].groupby(codes[known])
                means = groups.mean().assign(n_calls=groups.size(), horizon=horizon, rule=rule)
                found.append(means.assign(source=names.take(means.index.to_numpy(int))))
    return BASELINES.stack(found)
