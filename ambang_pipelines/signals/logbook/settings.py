"""The settings that bear on a logged call, and those of a study that a call starts."""

from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, field_validator

from ambang_pipelines.market.pairs import pair_of
from ambang_pipelines.signals.logbook.arguments import LEVELS, Call
from ambang_pipelines.signals.vocabulary import DISTANCES, LEVEL_NAMES
from ambang_pipelines.store.files import digest
from ambang_pipelines.study.audit import CONTINUOUS, AuditSettings
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.study.settings import SETTINGS_FILE
from ambang_pipelines.study.toml import parse_toml

LOG = "calls.jsonl"
# Of [audit], these choose among the calls, so each call is held to those of its own day.
CHOOSING = {"gate", "start", "end"}

_NEW = f"""\
# An Ambang study, started by a logged call. Paths are relative to this file.

[signals]
path = "{LOG}"
source = "source"
constants = {{{{ source = "unnamed" }}}}
columns = {{{{ {{columns}} }}}}
optional_size = true
# A sell is a short, and the side "close" ends a call. For sells that end buys, set this first,
# or "reverse" if a sell also opens a short that the next buy ends:
# sells = "close"

[bars]
# `ambang fetch` fills this folder. Or name prices of your own, with their resolution.
path = "bars"

[audit]
calendar = "{{calendar}}"
# The least confidence that you would act on. Set it now: a call keeps the threshold of its day.
# gate = {AuditSettings().gate}
# "own" holds each call to its stop, its take-profit, its horizon or its close.
{{horizons}}
"""


class LogSettings(BaseModel):
    """A fault elsewhere in ambang.toml is for a run to report, and costs the bot no call."""

    signals: SignalSettings | None = None
    audit: AuditSettings = AuditSettings()

    @cached_property
    def on_record(self) -> dict[str, Any]:
        """These settings as the record keeps them."""
        assert self.signals
        return {
            "signals": self.signals.model_dump(mode="json", exclude_defaults=True),
            "audit": self.audit.model_dump(mode="json", include=CHOOSING),
        }

    @cached_property
    def version(self) -> str:
        return digest(self.on_record)[:16]

    @field_validator("audit", mode="before")
    @classmethod
    def _only_what_chooses(cls, audit: Any) -> Any:
        if not isinstance(audit, dict):
            return audit
        return {name: value for name, value in audit.items() if name in CHOOSING}


@lru_cache(maxsize=64)
def settings_of(text: str) -> LogSettings:
    """Returns the settings in this text of an ambang.toml."""
    return parse_toml(text, Path(SETTINGS_FILE), LogSettings)


def new_settings(first: Call) -> str:
    """Returns the ambang.toml of a study that begins with this call."""
    fields = [*LEVELS, *DISTANCES.values(), "size"]
    horizons = 'horizons = ["own", "1d"]'
    if "horizon" in first.fields:
        fields.append("horizon")
        horizons = 'horizons = ["own"]'
    elif first.fields.keys().isdisjoint(LEVEL_NAMES):
        horizons = f"# {horizons}"
    return _NEW.format(
        columns=", ".join(f'{field} = "{field}"' for field in fields),
        calendar=CONTINUOUS if pair_of(first.symbol) else AuditSettings().calendar,
        horizons=horizons,
    )
