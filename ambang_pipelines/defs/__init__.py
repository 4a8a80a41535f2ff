"""Assets, checks, resources, jobs and schedules: the only package that imports Dagster."""

import warnings

# Dagster marks single-run backfills as beta. That is ours to watch, not a user's to read.
warnings.filterwarnings("ignore", message="Parameter `backfill_policy`")
