import pytest

from ambang_pipelines.monitor.rules import rule_changes, rules_of
from ambang_pipelines.study import Study
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines_tests.monitor.desk import SINCE


def rules(path=None, sections=(), **audit):
    monitor = {"name": "a", "since": SINCE, "path": path}
    inputs = {"signals": {"path": "s"}, "bars": {"path": "b"}} | dict(sections)
    study = Study(**inputs, audit=audit, monitor=[monitor])
    return rules_of(study, study.monitor[0], None)


def test_every_setting_of_a_monitor_but_its_name_is_a_rule():
    assert MonitorSettings.model_fields.keys() - rules().keys() == {"name"}


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"bars": {"path": "other"}}, "bars.path from b to other"),
        ({"bars": {"path": "b", "where": "volume > 0"}}, "bars.where from unset to volume > 0"),
        ({"bars": {"path": "b", "prices": "raw"}}, "bars.prices was stated or left to its default"),
        ({"signals": {"path": "s", "sheet": "best"}}, "signals.sheet from unset to best"),
        ({"actions": {"path": "a.csv"}}, "actions.path from unset to a.csv"),
    ],
)
def test_whatever_shapes_the_gated_curve_is_a_rule(sections, words):
    assert rule_changes(rules(), rules(sections=sections)) == [words]


def test_the_audit_settings_bind_only_the_gated_curve():
    changes = rule_changes(rules(), rules(gate=0.8, benchmark="QQQ", cuts=["model"]))
    assert sorted(changes) == ["audit.benchmark from SPY to QQQ", "audit.gate from 0.95 to 0.8"]
    assert rules("curve.csv") == rules("curve.csv", gate=0.8)


def test_another_name_of_the_calendar_is_no_change():
    assert rules("curve.csv") == rules("curve.csv", calendar="NYSE")


def test_a_corrected_default_is_no_change():
    assert rule_changes({**rules(), "min_days": 30}, rules()) == []


def as_recorded(version, sequential):
    """The rules as a release wrote them in which `sequential` was false by default."""
    old = {**rules("curve.csv"), "version": version, "sequential": sequential}
    stated = old.pop("stated")
    if version > 1:
        old["stated"] = [*stated, "sequential"] if sequential else stated
    return old


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize(
    ("then", "now", "changes"),
    [
        (False, {}, []),
        (False, {"sequential": False}, []),
        (True, {"sequential": True}, []),
        (True, {"sequential": False}, ["sequential from true to false"]),
    ],
)
def test_the_new_default_of_sequential_is_no_change_and_turning_it_off_is(
    version, then, now, changes
):
    study = Study(monitor=[{"name": "a", "since": SINCE, "path": "curve.csv"} | now])
    assert (
        rule_changes(as_recorded(version, then), rules_of(study, study.monitor[0], None)) == changes
    )


def test_what_an_upgrade_asks_for_changes_no_earlier_releases_rules():
    later = ("audit.cost_bps", "signals.logged_live")
    old = {name: value for name, value in rules().items() if name not in later} | {"version": 2}
    stated = {"signals": {"path": "s", "logged_live": True}, "bars": {"path": "b", "prices": "raw"}}
    assert rule_changes(old, rules(sections=stated, cost_bps=4)) == []
    assert rule_changes(old, rules(gate=0.8)) == ["audit.gate from 0.95 to 0.8"]


def test_the_setting_of_a_later_release_is_a_change_only_once_it_is_set():
    assert rule_changes(rules(), {**rules(), "new": 1}) == []
    stated = {**rules(), "new": 2, "stated": [*rules()["stated"], "new"]}
    assert rule_changes(rules(), stated) == ["new from unset to 2"]
