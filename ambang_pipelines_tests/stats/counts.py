"""Every draw at once, for the plain implementations that the kernels are tested against."""

import numpy as np

from ambang_pipelines.stats.draws import CHUNK, Draws


def matrix(draws: Draws) -> np.ndarray:
    """The counts as `[resample, unit]`."""
    counts = np.concatenate([some.copy() for some in draws.counts(range(draws.batches[-1].stop))])
    by_resample = counts.transpose(0, 2, 1).reshape(len(counts) * CHUNK, draws.units)
    return by_resample[: draws.resamples].astype(np.int32)
