"""The worksheet's instructions: the method, in this study's own conventions."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined

from ambang_pipelines.audit.markouts.fills import FURTHEST_LEVEL
from ambang_pipelines.audit.markouts.series import GAP_SESSIONS
from ambang_pipelines.cli.golden.facts import Facts
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import iso
from ambang_pipelines.study import Study

_TEMPLATE = Path(__file__).with_name("worksheet.md.jinja")


def instructions(study: Study, market: Market, facts: Facts) -> str:
    settings = facts.tables["settings.csv"].set_index("setting")["value"].to_dict()
    markdown = Environment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    return markdown.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        **{"daily_prices": None} | settings,
        minute=market.conventions.resolution == "minute",
        intraday=market.conventions.is_intraday,
        long=market.conventions.has_long_bars,
        continuous=market.conventions.calendar.is_continuous,
        plain=not market.conventions.has_benchmark,
        golden=study.audit.golden,
        pinned=study.audit.cutoff is not None,
        horizons=study.horizons,
        max_hold=study.audit.max_hold,
        furthest_level=FURTHEST_LEVEL,
        has_breaks="break_start" in facts.tables["sessions.csv"],
        gap_sessions=GAP_SESSIONS,
        stretches=[[f"{iso(a)} to {iso(b)}" for a, b in case] for case in facts.stretches],
    )
