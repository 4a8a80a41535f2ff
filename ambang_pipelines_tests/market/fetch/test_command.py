"""`ambang fetch`, and the fetch that starts a run."""

import json
import shutil
from datetime import date

import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.market.fetch.servers import (
    is_for_bars,
    price_of,
)
from ambang_pipelines_tests.market.fetch.studies import (
    DAILY,
    POSTED,
    run_fetch,
)


def test_one_vendors_address_never_gets_anothers_key(server, make):
    settings = make().folder / "ambang.toml"
    settings.write_text(settings.read_text().replace("[fetch]", '[fetch]\nvendor = "massive"'))
    with pytest.raises(InputError, match="an address for massive"):
        run_fetch(load_study(settings))
    assert server.requests == []


def test_the_command_shows_progress_apart_from_its_result(ambang, make):
    folder = make(bars=DAILY).folder
    assert 'Did you mean "alpaca"' in ambang("fetch", folder, "--from", "alpacca").stderr
    done = ambang("fetch", folder, "--from", "alpaca")
    assert done.stdout.startswith("Fetched 136 bars and 0 actions from Alpaca.")
    assert " s left  AAA: 2024-03-12 to 2024-06-17" in done.stderr


@pytest.mark.whole_run
def test_a_run_with_a_vendor_fetches_first(ambang, server, make):
    server.market.splits = [("AAA", "2024-06-07", 4)]
    posted = [POSTED, "2024-06-05T14:00:30Z"]
    settings = (
        make(horizons='["1d", "10d"]', posted=posted, more="gate = 0.5").folder / "ambang.toml"
    )
    settings.write_text(settings.read_text().replace("[fetch]", '[fetch]\nvendor = "massive"'))
    assert ambang("run", settings, "--draft").exit_code == 0
    assert any(map(is_for_bars, server.requests))

    def query(sql):
        result = ambang("query", settings, sql, "--format", "json")
        assert "out of date" not in result.stderr
        return json.loads(result.stdout)[0]

    assert query("SELECT count(*) AS n FROM downloads WHERE n_missing = 0")["n"] == 2
    expected = (
        price_of("AAA", date(2024, 6, 7), 390) / (price_of("AAA", date(2024, 6, 6), 31) - 0.01) - 1
    )
    found = query("SELECT signed_bps FROM markouts WHERE horizon = '1d' ORDER BY posted_at DESC")
    assert found["signed_bps"] == pytest.approx(1e4 * expected)
    spare = (
        "SELECT min(n_shifts - shifts_needed) AS n FROM headline_tests WHERE estimand LIKE 'gate%'"
    )
    assert query(spare)["n"] >= 0


@pytest.mark.whole_run
@pytest.mark.parametrize("vendor", ["alpaca", "massive"])
def test_real_bars_pass_their_golden_cases_after_init_and_fetch(
    ambang, server, real, tmp_path, vendor
):
    source, study = real / "extended-2025", tmp_path / "study"
    held = {file.name.split(".")[0]: pd.read_csv(file) for file in (source / "bars").iterdir()}

    def bars(symbol, start, end, *_):
        rows = held.get(symbol, held["SPY"][:0])
        times = pd.to_datetime(rows["timestamp"], utc=True)
        return list(
            rows.assign(at=times)[times.between(*pd.to_datetime([start, end], utc=True))][
                ["at", "open", "close"]
            ].to_numpy()
        )

    server.market.bars = bars
    paid = pd.read_csv(source / "actions.csv")
    server.market.dividends = paid[["symbol", "ex_date", "value"]].to_numpy().tolist()
    assert ambang("init", study, "--signals", source / "signals.csv").exit_code == 0
    with (study / "ambang.toml").open("a") as settings:
        settings.write(f'\n[fetch]\nbase_url = "{server.url}"\nrequests_per_minute = 1000\n')
    assert ambang("fetch", study, "--from", vendor).exit_code == 0
    shutil.copyfile(source / "golden.csv", study / "golden.csv")
    assert ambang("run", study, "--quick").exit_code == 0
