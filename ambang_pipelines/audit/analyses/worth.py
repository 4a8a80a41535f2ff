"""Worth: what the gate adds over the signals that it rejects, and what is left after costs."""

import pandas as pd

from ambang_pipelines.audit.ranks.labels import GATE_MEAN
from ambang_pipelines.audit.ranks.resampling import Average
from ambang_pipelines.audit.ranks.sample import Sample


def worth(sample: Sample) -> pd.DataFrame:
    """A cost is paid once for each signal, so the gate breaks even at its own mean."""
    gate, cost = sample.own[GATE_MEAN], sample.audit.cost_bps
    (rejected,) = sample.resampler.estimate([Average(where=~sample.gated)])
    estimates = {
        GATE_MEAN: gate,
        "rejected_mean_bps": rejected,
        "gate_minus_rejected_bps": gate - rejected,
        "gate_net_bps": gate - cost,
        "break_even_cost_bps": gate,
    }
    return pd.DataFrame(sample.row(*each) for each in estimates.items()).assign(cost_bps=cost)
