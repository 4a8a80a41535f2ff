from ambang_pipelines.monitor.rules import rule_changes, rules_of
from ambang_pipelines.study import Study
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines_tests.monitor.desk import SINCE


def rules(path=None, **audit):
    monitor = {"name": "a", "since": SINCE, "path": path}
    study = Study(signals={"path": "s"}, bars={"path": "b"}, audit=audit, monitor=[monitor])
    return rules_of(study, study.monitor[0], None)


def test_every_setting_of_a_monitor_is_a_rule_or_shows_in_its_marks():
    in_the_marks = {"date_order", "decimal", "encoding", "sheet"}
    assert MonitorSettings.model_fields.keys() - rules().keys() == {"name", *in_the_marks}


def test_the_audit_settings_bind_only_the_gated_curve():
    changes = rule_changes(rules(), rules(gate=0.8, benchmark="QQQ", cuts=["model"]))
    assert sorted(changes) == ["audit.benchmark from SPY to QQQ", "audit.gate from 0.95 to 0.8"]
    assert rules("curve.csv") == rules("curve.csv", gate=0.8)


def test_another_name_of_the_calendar_is_no_change():
    assert rules("curve.csv") == rules("curve.csv", calendar="NYSE")


def test_a_later_version_with_a_new_setting_is_no_change():
    assert rule_changes(rules(), {**rules(), "version": 2, "new": 1}) == []
