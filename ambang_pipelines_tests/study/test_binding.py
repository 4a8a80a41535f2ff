import pytest

from ambang_pipelines.study import Study
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.binding import HARMLESS, bound_settings, changed_settings
from ambang_pipelines.study.monitor import MonitorSettings

PLAIN = {"signals": {"path": "signals.csv"}, "bars": {"path": "bars"}}


def changed(purpose, base=PLAIN, **edits):
    edited = base | {name: base.get(name, {}) | edit for name, edit in edits.items()}
    return changed_settings(*(bound_settings(Study(**each), purpose) for each in (base, edited)))


@pytest.mark.parametrize("purpose", ["holdout", "curve"])
@pytest.mark.parametrize(
    ("section", "name", "value"),
    [
        ("signals", "confidences", {"high": 0.9}),
        ("signals", "path", "other.csv"),
        ("signals", "date_order", "dmy"),
        ("bars", "where", "close > 5"),
        ("bars", "prices", "raw"),
        ("actions", "path", "splits.csv"),
        ("audit", "exit_minutes", 0),
    ],
)
def test_whatever_shapes_the_data_is_bound(purpose, section, name, value):
    assert changed(purpose, **{section: {name: value}}) == [f"{section}.{name}"]


def test_harmless_settings_and_stated_defaults_change_nothing():
    audit = {"cuts": ["model"], "horizons": ["20d"], "cutoff": "2024-01-02", "gate": 0.95}
    assert changed("holdout", audit=audit, compute={"threads": 2}) == []


def test_what_is_harmless_depends_on_what_is_judged():
    audit = {"end": "2024-01-02", "block_seed": 1}
    assert changed("holdout", audit=audit) == ["audit.block_seed"]
    assert changed("curve", audit=audit) == ["audit.end"]


def test_strategies_are_bound_only_where_they_make_the_signals():
    rules = {"strategies": {"path": "rules"}}
    audited = PLAIN | rules | {"signals": {"strategy": "dip"}}
    edit = {"snapshots": "moods.csv", "labels": {"a": "b"}}
    assert changed("holdout", PLAIN | rules, strategies=edit) == []
    assert changed("holdout", audited, strategies=edit) == ["strategies.snapshots"]


def test_a_setting_of_a_later_release_is_bound_and_at_its_default_changes_no_record():
    class Later(AuditSettings):
        slippage: tuple[int, ...] = ()

    recorded = bound_settings(AuditSettings(gate=0.5), "holdout")
    assert recorded == {"gate": 0.5}
    assert changed_settings(recorded, bound_settings(Later(gate=0.5), "holdout")) == []
    assert changed_settings(recorded, bound_settings(Later(slippage=[1]), "holdout")) == [
        "gate",
        "slippage",
    ]


def test_a_monitor_has_its_own_and_defaults_can_be_asked_for():
    monitor = MonitorSettings(name="a", since="2024-01-02", path="a.csv", backtest="b.csv")
    assert bound_settings(monitor, "curve") == {"since": "2024-01-02", "path": "a.csv"}
    assert bound_settings(monitor, "curve", defaults=True)["min_days"] == 60


def test_every_harmless_name_is_a_setting():
    assert [
        n for kind, names in HARMLESS.items() for n in names if n not in kind.model_fields
    ] == []
