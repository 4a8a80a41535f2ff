"""A study's Definitions, and running them: the job, the schedule, the sensor and the UI."""

import warnings

# Dagster marks single-run backfills as beta. That is ours to watch, not a user's to read.
warnings.filterwarnings("ignore", message="Parameter `backfill_policy`")
