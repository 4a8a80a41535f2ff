"""`local_server` is autouse: it confines every test in this folder to 127.0.0.1."""

import pytest

from ambang_pipelines.study import load_study
from ambang_pipelines_tests.market.fetch.offline import local_server, yahoo  # noqa: F401
from ambang_pipelines_tests.market.fetch.studies import POSTED


@pytest.fixture
def make(server, tmp_path):
    def make(symbols=("AAA",), bars="", more="", horizons='["1d"]', posted=(POSTED,), path="bars"):
        rows = [f"{symbol},{time},buy,0.7\n" for symbol in symbols for time in posted]
        (tmp_path / "signals.csv").write_text(
            "symbol,posted_at,direction,confidence\n" + "".join(rows)
        )
        (tmp_path / "ambang.toml").write_text(
            f'[signals]\npath = "signals.csv"\n[bars]\npath = "{path}"\n{bars}\n'
            f'[fetch]\nbase_url = "{server.url}"\nrequests_per_minute = 10000\n'
            f"[audit]\nresamples = 100\nhorizons = {horizons}\n{more}\n"
        )
        return load_study(tmp_path)

    return make
