import pytest

from ambang_pipelines.audit.markouts.warnings import ending_warnings
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import BarsInMemory
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.markets import at, bars_of

BARS = BarsInMemory({"SPY": bars_of("SPY", {"2026-06-30 15:59": 1})})
LAST = at("2026-06-08 15:59").value


def test_a_symbol_has_not_ended_where_its_download_did():
    conventions = Conventions.of(AuditSettings(), BARS)
    assert conventions.has_ended(LAST, None)
    assert conventions.has_ended(LAST, at("2026-06-30 16:00").value)
    assert not conventions.has_ended(LAST, at("2026-06-08 23:59").value)


def test_symbols_that_end_together_look_like_an_uneven_download():
    conventions = Conventions.of(AuditSettings(), BARS)
    (warning,) = ending_warnings(dict.fromkeys("ABC", LAST), conventions)
    assert "3 symbols end together on 2026-06-08" in warning
    assert ending_warnings(dict.fromkeys("AB", LAST), conventions) == []


def test_an_audit_needs_its_benchmark():
    with pytest.raises(InputError, match="no bars for the benchmark, QQQ"):
        Conventions.of(AuditSettings(benchmark="qqq"), BARS)
