"""The asset graph, and what the UI shows of it."""

import ast
import inspect

import dagster as dg
import pytest

from ambang_pipelines import read_table
from ambang_pipelines.audit.analyses.catalog import ANALYSES
from ambang_pipelines.defs.build import build_definitions
from ambang_pipelines.defs.steps import Graph
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.monitor.desk import Desk
from ambang_pipelines_tests.studies import ROOT, edit

MARKET = {"bar_files", "actions", "adjustments"}
SPINE = {
    "raw_signals": {"signal_files", "logged_records"},
    "signals": {"raw_signals"},
    "bar_files": {"market_files"},
    "entries": {"signals", "bar_files"},
    "adjustments": {"bar_files", "actions"},
    "markouts": {"entries", *MARKET},
    "edge_calls": {"markouts", "sources"},
    "edge_sessions": {"edge_calls", "entries", "daily_returns", *MARKET},
    "edge": {"edge_calls", "edge_sessions", "assumptions"},
    "golden_cases": {"markouts", "bar_files", "golden_file"},
    "statistics": {"markouts"},
    "placebo": {"markouts", *MARKET},
    "headline": {"statistics", "resamples", "placebo", "markouts", "late_exits", "assumptions"},
    "worth": {"markouts", "statistics", "resamples", "sources"},
    "settings_tried": {"markouts", "signals", "preregistration_records"},
    "curves": {"curve_files"},
    "verdicts": {"curves", "ledger_records", "curve_files", "golden_cases"},
    "snapshots": MARKET,
    "receipts": {"snapshots", "rule_files", "receipt_records"},
    "outcomes": {"receipts", "snapshots", "outcome_records"},
    "calibration": {"receipts", "outcomes", "rule_files"},
}


@pytest.fixture(scope="module")
def graph():
    return build_definitions(load_study(ROOT / "data")).resolve_asset_graph()


def test_a_curve_of_the_gated_signals_comes_from_the_markouts(small):
    graph = build_definitions(load_study(small)).resolve_asset_graph()
    parents = {key.path[0] for key in graph.get(dg.AssetKey("curves")).parent_keys}
    assert parents == {
        "forward_markouts",
        "signals",
        "sightings",
        "bar_files",
        "curve_files",
        "benchmark_closes",
    }


def test_the_spine(graph):
    found = {name: graph.get(dg.AssetKey(name)).parent_keys for name in SPINE}
    assert {name: {key.path[0] for key in keys} for name, keys in found.items()} == SPINE


def test_the_report_comes_after_everything_and_the_golden_check_blocks(graph):
    before_report = dg.AssetSelection.assets("report").upstream().resolve(graph)
    assert before_report == graph.materializable_asset_keys
    (key,) = graph.asset_check_keys
    assert (key.asset_key.path, graph.get_check_spec(key).blocking) == (["markouts"], True)
    horizons = graph.get(dg.AssetKey("statistics")).partitions_def.get_partition_keys()
    assert horizons == ["own", "1h", "1d"]


def test_no_arrow_into_the_report_is_implied_by_another(graph):
    report = dg.AssetKey("report")
    assert all(graph.get(key).child_keys == {report} for key in graph.get(report).parent_keys)


def test_the_answer_waits_for_no_bootstrap_placebo_replay_or_analysis(graph):
    before = {key.path[0] for key in dg.AssetSelection.assets("answer").upstream().resolve(graph)}
    later = {"statistics", "placebo", "headline", "portfolio", "recalibration", "strata", "cuts"}
    assert before >= {"answers", "advice", "hypotheses", "gate", "golden_cases"}
    assert before.isdisjoint(later)
    steps = Graph.of(load_study(ROOT / "data")).steps
    assert before - {"answer"} == {t.name for s in steps if s.is_quick for t in s.tables}


def test_an_asset_of_files_names_them(small):
    graph = build_definitions(load_study(small)).resolve_asset_graph()
    named = {
        "signal_files": "signals.csv",
        "market_files": "bars, actions.csv",
        "golden_file": "golden.csv",
        "curve_files": "equity/broken.csv",
    }
    assert {name: graph.get(dg.AssetKey(name)).metadata["files"] for name in named} == named


def test_the_materialize_buttons_launch_a_job_that_takes_one_run():
    first, *_ = build_definitions(load_study(ROOT / "data")).get_repository_def().get_all_jobs()
    assert (first.name, first.backfill_policy) == ("Materialize", dg.BackfillPolicy.single_run())


def test_every_parameter_of_an_asset_is_used():
    for file in (ROOT / "ambang_pipelines").rglob("assets.py"):
        for function in ast.parse(file.read_text()).body:
            if "@incremental" in ast.unparse(function)[:600] and hasattr(function, "args"):
                used = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
                # The user's files may be named only so that the step waits for them.
                used |= {"position_files", "snapshot_files"}
                assert {argument.arg for argument in function.args.args} <= used, function.name
    for analysis in ANALYSES:
        (function,) = ast.parse(inspect.getsource(analysis.compute)).body
        used = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
        assert set(inspect.signature(analysis.compute).parameters) <= used, function.name


def test_an_input_that_the_study_lacks_is_not_drawn(tmp_path):
    study = load_study(Desk(tmp_path).settle().folder)
    graph = build_definitions(study).resolve_asset_graph()
    names = {key.path[0] for key in graph.get_all_asset_keys()}
    tables = {"curves", "verdicts", "amendments", "gate", "current_readings"}
    assert names == {"curve_files", "ledger_records", *tables, "answer", "report"}


def test_every_table_is_described_down_to_its_columns(graph):
    for key in graph.materializable_asset_keys - {dg.AssetKey("answer"), dg.AssetKey("report")}:
        node = graph.get(key)
        assert node.description.startswith("One row"), key
        assert all(column.description for column in node.metadata["dagster/column_schema"].columns)


def test_a_materialization_shows_its_rows_a_plot_and_its_versions(small_reference):
    with dg.DagsterInstance.from_config(str(small_reference / ".dagster")) as instance:
        shown = instance.get_latest_materialization_event(dg.AssetKey("statistics"))
        found = instance.fetch_materializations(dg.AssetKey("markouts"), limit=10).records
    priced = {each.partition_key: each.asset_materialization.metadata["ok"].value for each in found}
    markouts = read_table(small_reference, "markouts")
    assert priced == markouts[markouts["status"] == "ok"].groupby("horizon").size().to_dict()
    metadata, tags = shown.asset_materialization.metadata, shown.asset_materialization.tags
    assert metadata["dagster/partition_row_count"].value == 2
    assert metadata["dagster/row_count"].value == len(read_table(small_reference, "statistics"))
    assert "data:image/svg+xml" in metadata["plot"].value
    assert {"dagster/code_version", "dagster/data_version"} <= set(tags)


@pytest.mark.whole_run
def test_quotes_and_dots_in_names_are_only_text(ambang, small):
    odd = "it's \"; drop view signals; --"
    edit(small / "signals.csv", "source", '"' + odd.replace('"', '""') + '"')
    edit(small / "signals.csv", "ZNONE", "../../ZNONE")
    edit(small / "strategies/dip.toml", '"dip"', '"../../dip"')
    edit(small / "ambang.toml", '["source"]', f"['''{odd}''']")
    edit(small / "ambang.toml", '"broken"', '"../../broken"')
    with (small / "ambang.toml").open("a") as settings:
        settings.write('[strategies]\npath = "strategies"\n')
    (small / "golden.csv").write_text("".join((small / "golden.csv").open().readlines()[:5]))
    assert ambang("run", small).exit_code == 0

    assert [each.name for each in small.parent.iterdir()] == ["small"]
    assert [*small.glob("*dip*"), *small.glob("*broken*")] == []
    assert "../../dip" in set(read_table(small, "calibration")["strategy"])
    assert set(read_table(small, "cuts").query("cut == @odd")["cell"]) == {"scout", "parrot"}
    quoted = odd.replace('"', '""')
    assert "scout" in ambang("query", small, f'select distinct "{quoted}" from signals').stdout
