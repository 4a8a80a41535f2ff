"""Dagster's entry point: the study in $AMBANG_STUDY, or else the one in data/."""

import os

from ambang_pipelines.defs.build import build_definitions
from ambang_pipelines.study import load_study

defs = build_definitions(load_study(os.environ.get("AMBANG_STUDY", "data")))
