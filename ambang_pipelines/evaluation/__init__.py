"""A study's tables on demand and in memory, from the same steps that Dagster runs.

`evaluator` calls the steps. `evaluate` and the `compute_` functions hand it a caller's frames.
"""
