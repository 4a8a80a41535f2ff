"""The analyses, in the order in which the report shows them."""

from importlib import import_module

from ambang_pipelines.audit.analyses.analysis import Analysis

_MODULES = (
    "endings",
    "forecasts",
    "cross_section",
    "strata",
    "carriers",
    "agreement",
    "repeats",
    "repeated_content",
    "price_basis",
    "beta",
    "anchors",
    "worth",
    "missingness",
    "benchmark_states",
    "cuts",
    "positions",
    "chart_prices",
)

ANALYSES: list[Analysis] = [import_module(f"{__package__}.{name}").ANALYSIS for name in _MODULES]
