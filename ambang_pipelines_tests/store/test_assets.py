"""What is computed again, and what is not."""

from collections import Counter

import dagster as dg
import pytest

from ambang_pipelines import InputError, read_table
from ambang_pipelines.audit.ranks import resampling
from ambang_pipelines.market import assets as market
from ambang_pipelines.study import load_study
from ambang_pipelines.study.scopes import THRESHOLD, within
from ambang_pipelines_tests.studies import edit, evaluated, materialize, published_hashes

# The bars keep a cache of their own, and the monitor reads the clock.
EVERY_RUN = {"bar_files", "bar_sources", "actions", "price_doubts", "answer", "report"}
EVERY_RUN |= {"curves", "verdicts", "amendments", "gate", "current_readings"}


def computed(study, *tables):
    """Returns what is made anew on the way to these tables, or by default to the report."""
    return materialize(study, *tables or ["report"], draft=False).computed - EVERY_RUN


def test_with_nothing_changed_nothing_is_computed_and_the_warnings_stay(ran):
    hashes, warnings = published_hashes(ran), read_table(ran, "warnings")
    assert computed(ran) == set()
    assert published_hashes(ran) == hashes
    assert set(warnings["source"]) - EVERY_RUN
    assert read_table(ran, "warnings").equals(warnings)


def test_a_file_that_changes_no_table_is_read_and_no_more(ran):
    with (ran / "signals.csv").open("a") as file:
        file.write("\n")
    assert computed(ran) == {"raw_signals", "rejected_rows", "logged_calls", "funnel"}


@pytest.mark.whole_run
def test_a_monitors_setting_prices_nothing_again_and_the_gate_does(ran):
    edit(ran / "ambang.toml", "reference_sharpe = 1.1", "reference_sharpe = 1.2")
    priced = {"markouts", "statistics", "placebo", "headline", "beta"}
    assert computed(ran, *priced).isdisjoint(priced)
    edit(ran / "ambang.toml", "gate = 0.85", "gate = 0.9")
    gated = {"statistics", "placebo", "headline", "worth", "settings_tried"}
    assert computed(ran, *gated) >= gated


def test_a_setting_computes_again_only_the_steps_that_read_it(ran):
    edit(ran / "ambang.toml", '["source"]', '["platform"]')
    others = {"signals", "markouts", "edge", "advice", "statistics", "beta"}
    again = computed(ran, "cuts", *others)
    assert "cuts" in again
    assert again.isdisjoint(others)


def test_a_step_is_not_handed_a_setting_that_it_does_not_name(small):
    settings = within(load_study(small), [THRESHOLD])
    assert (settings.audit.gate, settings.audit.benchmark) == (0.85, "ZMKT")
    with pytest.raises(AttributeError):
        _ = settings.audit.cost_bps


def test_a_step_whose_records_were_lost_records_again(ran):
    for name in ("settings_tried.jsonl", "heads.json"):
        (ran / "records" / name).unlink()
    assert "settings_tried" in computed(ran, "settings_tried")
    assert (ran / "records" / "settings_tried.jsonl").exists()


def test_a_data_version_goes_by_content(ambang, ran):
    def version(name):
        with dg.DagsterInstance.from_config(str(ran / ".dagster")) as instance:
            event = instance.get_latest_materialization_event(dg.AssetKey(name))
        return event.asset_materialization.tags["dagster/data_version"]

    markouts, edge = version("markouts"), version("edge")
    edit(ran / "ambang.toml", "gate = 0.85", "gate = 0.9")
    assert ambang("run", ran, "--quick").exit_code == 0
    assert (version("markouts") == markouts, version("edge") == edge) == (True, False)


def test_a_run_whose_inputs_moved_publishes_nothing(ambang, ran, monkeypatch):
    def ingest_while_it_changes(*arguments):
        tables = ingest(*arguments)
        (ran / "bars" / "ZCHAR.parquet").touch()
        return tables

    ingest, published = market.ingest_with_doubts, (ran / "build" / "manifest.json").read_bytes()
    monkeypatch.setattr(market, "ingest_with_doubts", ingest_while_it_changes)
    with pytest.raises(InputError, match="market files changed during the run"):
        computed(ran)
    assert (ran / "build" / "manifest.json").read_bytes() == published
    frozen = ambang("freeze", ran, "--out", ran.parent / "package")
    assert (frozen.exit_code, "out of date" in frozen.stderr) == (1, True)


def test_a_table_is_out_of_date_when_anything_upstream_is(ran):
    edit(ran / "signals.csv", "scout", "other")
    with pytest.raises(InputError, match="out of date"):
        materialize(ran, "headline", "headline_tests", draft=False, upstream=False)


def test_the_studys_own_bootstrap_is_drawn_once(small, monkeypatch):
    def counting(draws, statistics, pool):
        values = resample(draws, statistics, pool)
        drawn.update({each.tobytes() for each in values})
        return values

    resample, drawn = resampling.resample, Counter()
    monkeypatch.setattr(resampling, "resample", counting)
    made = evaluated(small, "headline", "repeats", "worth", "price_basis")
    for _, rows in made["resamples"].query("estimand == 'spearman'").groupby("horizon"):
        assert drawn[rows["by_block"].to_numpy().tobytes()] == 1
