"""Dagster's entry point: the study in $AMBANG_STUDY, or else the one in data/."""

import os
from contextlib import nullcontext

from ambang_pipelines.alerts.telling import telling_of_errors
from ambang_pipelines.defs.build import build_definitions, is_loading_for_a_run
from ambang_pipelines.study import load_study
from ambang_pipelines.study.settings import study_folder

_folder = study_folder(os.environ.get("AMBANG_STUDY", "data"))
# Each of the daemon's runs loads this anew, and must not die of broken settings unheard. When the
# UI loads it, no run has stopped, and the UI shows the error.
with telling_of_errors(_folder) if is_loading_for_a_run() else nullcontext():
    defs = build_definitions(load_study(_folder))
