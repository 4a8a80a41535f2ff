"""No route gets past a failing golden case."""

import json

import dagster as dg
import pytest

from ambang_pipelines import CheckFailed, evaluate, read_table
from ambang_pipelines.defs.build import build_definitions
from ambang_pipelines.store.manifest import WORKING, load_manifest
from ambang_pipelines.store.resources import range_tags
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.studies import (
    copy_study,
    evaluated,
    forgetful_instance,
    move_a_golden_return,
    write_small_study,
)


@pytest.fixture(scope="module")
def stopped(ambang, made_once, tmp_path_factory):
    """A study whose first run met a return that is 0.6 bps off."""
    study = copy_study(made_once("small", write_small_study), tmp_path_factory.mktemp("x") / "s")
    values = move_a_golden_return(study)
    return study, values, ambang("run", study)


@pytest.fixture(scope="module")
def defs(stopped):
    return build_definitions(load_study(stopped[0]))


def nothing_downstream_is_written(study):
    written = {part.table for part in load_manifest(study / "build" / WORKING).parts.values()}
    return (
        "markouts" in written
        and written.isdisjoint({"statistics", "verdicts", "headline", "cuts"})
        and not (study / "records" / "verdicts.jsonl").exists()
        and not (study / "build" / "manifest.json").exists()
    )


def test_the_command_stops_and_shows_expected_beside_actual(stopped):
    study, (expected, actual), result = stopped
    assert (result.exit_code, result.stdout) == (1, "")
    assert ["adjusted_bps", expected, actual] in [
        s.split()[-3:] for s in result.stderr.splitlines()
    ]
    assert nothing_downstream_is_written(study)


DOWNSTREAM = dg.AssetSelection.assets("markouts").downstream(include_self=False)
ROUTES = {
    "statistics alone": (dg.AssetSelection.assets("statistics"), {"dagster/partition": "1h"}),
    "the headline alone": (dg.AssetSelection.assets("headline"), {}),
    "the edge test alone": (dg.AssetSelection.assets("edge_sessions"), {}),
    "the answers alone": (dg.AssetSelection.assets("answers"), {}),
    "an analysis alone": (dg.AssetSelection.assets("worth"), {"dagster/partition": "1h"}),
    "the ledger alone": (dg.AssetSelection.assets("verdicts"), {}),
    "the early answer alone": (dg.AssetSelection.assets("answer"), {}),
    "the report alone": (dg.AssetSelection.assets("report"), {}),
    "without checks": (dg.AssetSelection.all().without_checks(), range_tags("1h", "5d")),
    "a backfill": (DOWNSTREAM, range_tags("1h", "1d")),
}


@pytest.mark.parametrize("route", ROUTES)
def test_no_other_route_gets_past(stopped, defs, route):
    study, (expected, actual), _ = stopped
    selection, tags = ROUTES[route]
    result = dg.materialize(
        [*defs.assets, *defs.asset_checks],
        selection=selection,
        resources=defs.resources,
        instance=forgetful_instance(),
        tags=tags,
        raise_on_error=False,
    )
    failures = [event.step_failure_data.error.message for event in result.get_step_failure_events()]
    assert failures
    assert all(expected in message and actual in message for message in failures)
    assert nothing_downstream_is_written(study)


def test_nor_does_the_job_with_no_partition_named(stopped, defs):
    study, (expected, actual), _ = stopped
    result = defs.resolve_job_def("main").execute_in_process(
        asset_selection=[dg.AssetKey("statistics")],
        instance=forgetful_instance(),
        raise_on_error=False,
    )
    (failure,) = result.get_step_failure_events()
    assert expected in failure.step_failure_data.error.message
    assert actual in failure.step_failure_data.error.message
    assert nothing_downstream_is_written(study)


def test_nor_does_a_quick_run_and_its_json_says_why(ambang, stopped):
    study, (expected, _), _ = stopped
    result = ambang("run", study, "--quick", "--json")
    said = json.loads(result.stdout)
    assert (result.exit_code, said["verified"], expected in said["error"]) == (1, False, True)
    assert "advice" not in said and nothing_downstream_is_written(study)


def test_nor_does_evaluate_or_a_second_look_at_the_evaluator(stopped):
    study, (expected, _), _ = stopped
    inputs = (study / name for name in ("signals.csv", "bars", "actions.csv"))
    with pytest.raises(CheckFailed, match=expected):
        evaluate(*inputs, golden=study / "golden.csv", benchmark="ZMKT")
    made = evaluated(study)
    for name in ("markouts", "markouts", "edge", "statistics"):
        with pytest.raises(CheckFailed, match=expected):
            made[name]


def test_a_draft_gets_past_no_failing_case(ambang, small):
    move_a_golden_return(small)
    assert ambang("run", small, "--draft").exit_code == 1
    assert nothing_downstream_is_written(small)


@pytest.mark.whole_run
def test_no_golden_file_stops_the_run_and_a_draft_goes_on_stamped(ambang, small, tmp_path):
    (small / "golden.csv").unlink()
    stop = ambang("run", small)
    assert stop.exit_code == 1
    assert "ambang golden" in stop.stderr
    assert "--draft" in stop.stderr
    assert nothing_downstream_is_written(small)

    assert "UNVERIFIED" in ambang("run", small, "--draft", "--quick").stdout
    assert "UNVERIFIED" in (small / "build" / "report.html").read_text()
    assert "UNVERIFIED" in ambang("query", small, "from edge", "--format", "csv").stdout
    with pytest.warns(UserWarning, match="UNVERIFIED"):
        assert read_table(small, "verdicts").empty
    assert not (small / "records" / "verdicts.jsonl").exists()
    frozen = ambang("freeze", small, "--out", tmp_path / "package")
    assert (frozen.exit_code, "was a draft" in frozen.stderr) == (1, True)
    assert not (tmp_path / "package").exists()
