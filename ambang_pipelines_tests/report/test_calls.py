"""The single calls that the report shows."""

from types import SimpleNamespace

import pytest

from ambang_pipelines.report.calls import _cause


@pytest.mark.parametrize(
    ("symbol", "cause"), [("BTC", "it has no exit bar"), ("ETH", "ETH has no bars")]
)
def test_a_coin_that_is_priced_by_its_pair_is_not_said_to_have_no_bars(symbol, cause):
    assert _cause(SimpleNamespace(symbol=symbol, status="missing_exit_bar"), {"BTC/USD"}) == cause
