"""Which files of a log are proposed as sources. Every log here is synthetic."""

import numpy as np
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading.path_sources import pattern_of, source_in_path
from ambang_pipelines.signals.read import signals_before_bars
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines_tests.cli.test_init_proposals import SIDES, SURE, N, log_of


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["p/predictions_L1.csv", "p/predictions_L2.csv"], ["L1", "L2"]),
        (["../a/gpt-4/x/log.jsonl", "../a/gpt-5/x/log.jsonl"], ["gpt-4", "gpt-5"]),
        (["gpt/2025-01.csv", "gpt/2025-02.csv", "qwen/2025-02.csv"], ["gpt", "gpt", "qwen"]),
        (["2025/gpt_calls.csv", "2026/qwen_calls.csv"], ["gpt", "qwen"]),
        (["gpt_2025-01-02.csv", "qwen_2025-01-03.csv"], ["gpt", "qwen"]),
        (["calls_2025-01.csv", "calls_2025-02.csv"], None),
        (["export_1.csv", "export_2.csv"], None),
    ],
)
def test_a_source_is_named_by_the_part_of_its_path_that_differs(files, names):
    pattern = pattern_of(files)
    assert (pattern and [source_in_path(pattern, file) for file in files]) == names


def test_a_file_that_the_pattern_does_not_fit_is_named():
    with pytest.raises(InputError, match=r"notes\.csv does not end like"):
        source_in_path("calls_{source}.csv", "log/notes.csv")


def test_rival_files_are_sources_and_keep_the_calls_that_they_share(propose):
    other = np.where(np.arange(N) % 2, SIDES, "buy")
    study = propose({"a/log.csv": log_of(action=SIDES), "b/log.csv": log_of(action=other)})
    sources = sources_of(signals_before_bars(study), study.signals.source)["source"]
    assert sources.value_counts().to_dict() == {"a": N, "b": N}


@pytest.mark.parametrize(
    "pieces",
    [
        lambda log: (log[:20], log[20:]),
        lambda log: (log[:30], log[10:]),
        lambda log: (log, log.assign(ticker="MA")),
        lambda log: (log[log.action == "buy"], log[log.action == "sell"]),
    ],
    ids=["by period", "overlapping exports", "by symbol", "by side"],
)
def test_the_pieces_of_one_log_are_no_sources(propose, pieces):
    first, second = pieces(log_of(action=SIDES, confidence=SURE))
    assert propose({"spring.csv": first, "summer.csv": second}).signals.source is None
