"""Which settings a record is bound to: all of them, but those named here as harmless.

So a new setting is bound unless somebody decides otherwise. A record holds only the values that
differ from their defaults, so a new setting that is left alone changes no older record.
"""

from collections.abc import Mapping
from typing import Any, Literal

from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines.study.settings import Study
from ambang_pipelines.study.strategies import ReviewSettings, StrategySettings
from ambang_pipelines.study.toml import SettingsSection

Settings = Mapping[str, Any]
Purpose = Literal["holdout", "curve"]
Reasons = Mapping[type[SettingsSection], Mapping[str, str]]

_STOPS = "It decides whether a run stops, and changes no number of one that finishes."
_EXPLORES = "It shapes only exploratory tables."
_CONNECTS = "It says how to reach the model. Each reply is on record."
_RESAMPLES = "It shapes only the audit's intervals."

HARMLESS: Reasons = {
    Study: {
        "posts": "They are only counted.",
        "positions": _EXPLORES,
        "fetch": "It only fills the files that [bars] and [actions] name.",
        "hypothesis": "Each lock holds its own claim.",
        "monitor": "Each monitor holds its own rules.",
        "schedule": "It says when to run.",
        "compute": "It says where to run.",
    },
    AuditSettings: {
        "horizons": "Marking one horizon changes nothing about another.",
        "cutoff": "Moving it on only adds outcomes. What was shown before is on record.",
        "golden": _STOPS,
        "max_rejected": _STOPS,
        "compare": "It shapes only the pairs, which no record holds.",
        "cuts": _EXPLORES,
        "bands": _EXPLORES,
        "periods": _EXPLORES,
        "anchors": _EXPLORES,
        "groups": _EXPLORES,
        "approximate_above": "No holdout and no curve is ever approximated.",
    },
    SignalSettings: {
        "probability": "It decides only whether calibration is judged.",
        "other_markets": "They are only named under the funnel.",
        "trained_until": "Holdouts count every call, and a curve is known by its marks.",
        "logged_live": "Holdouts count every call, and a curve is known by its marks.",
    },
    BarSettings: {"skip_checks": _STOPS, "real_moves": _STOPS},
    StrategySettings: {"labels": "They are words for display."},
    ReviewSettings: dict.fromkeys(
        ["base_url", "api_key_env", "timeout_seconds", "retries"], _CONNECTS
    ),
    MonitorSettings: {
        "name": "A renamed monitor is known by its marks.",
        "backtest": "It is known by its marks, wherever its file lies.",
    },
}

HARMLESS_TO: Mapping[Purpose, Reasons] = {
    "holdout": {
        AuditSettings: {
            "end": "Lifting it opens a holdout that was kept back.",
            "cost_bps": "A holdout is judged before costs.",
        }
    },
    "curve": {
        AuditSettings: dict.fromkeys(
            ["cluster_minutes", "resamples", "block_sessions", "cluster_seed", "block_seed"],
            _RESAMPLES,
        ),
        SignalSettings: {"source": "The gated curve pools every source."},
    },
}


def bound_settings(
    section: SettingsSection, purpose: Purpose, *, defaults: bool = False
) -> dict[str, Any]:
    """Returns the bound settings as JSON values, by names such as "audit.gate".

    Of a `Study`, they are all that shapes its signals and their outcomes. Of a monitor, they are
    its own. `defaults` adds those at their defaults, for a record of format 1: it lists a few
    settings whatever their values, and is compared on those alone.
    """
    harmless = {
        name
        for reasons in (HARMLESS, HARMLESS_TO[purpose])
        for kind, names in reasons.items()
        if isinstance(section, kind)
        for name in names
    }
    if isinstance(section, Study) and not (section.signals and section.signals.strategy):
        harmless.add("strategies")
    bound: dict[str, Any] = {}
    values = dict(section)
    for name, value in section.model_dump(mode="json", exclude=harmless).items():
        given, field = getattr(section, name), type(section).model_fields[name]
        default = field.get_default(call_default_factory=True, validated_data=values)
        # Stating how the bars' prices are adjusted overrules what a vendor's layout implies.
        stated = isinstance(section, BarSettings) and name == "prices" and section.stated_prices
        if isinstance(given, SettingsSection):
            inner = bound_settings(given, purpose, defaults=defaults)
            bound |= {f"{name}.{key}": setting for key, setting in inner.items()}
        elif defaults or stated or given != default:
            bound[name] = value
    return bound


def changed_settings(before: Settings, after: Settings) -> list[str]:
    """Returns the names that differ.

    One that only one side holds was, or now is, at its default.
    """
    return sorted(
        name
        for name in before.keys() | after.keys()
        if name not in before or name not in after or before[name] != after[name]
    )
