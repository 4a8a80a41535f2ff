"""A `base_url` under [fetch] gets nothing before it is approved, and then only what was shown."""

import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.market.fetch.servers import KEYS
from ambang_pipelines_tests.market.fetch.studies import DAILY, run_fetch
from ambang_pipelines_tests.studies import edit

ROUND_THE_CLOCK = 'calendar = "24/7"'


@pytest.fixture(autouse=True)
def unapproved(server, monkeypatch):
    monkeypatch.delenv("AMBANG_TRUST")


@pytest.mark.parametrize(
    ("vendor", "secret"),
    [("alpaca", "APCA_API_SECRET_KEY"), ("massive", "MASSIVE_API_KEY"), ("yfinance", "no secret")],
)
def test_the_command_asks_no_base_url_that_is_not_approved(ambang, make, server, vendor, secret):
    result = ambang("fetch", make(bars=DAILY).folder, "--from", vendor)
    assert (result.exit_code, server.requests) == (2, [])
    assert f"{secret} to {server.url}" in result.stderr and "ambang trust" in result.stderr


def test_an_approval_for_one_vendors_key_does_not_send_anothers(ambang, make, server):
    folder = make(bars=DAILY).folder
    edit(folder / "ambang.toml", "[fetch]", '[fetch]\nvendor = "massive"')
    ambang("trust", folder)
    edit(folder / "ambang.toml", "massive", "alpaca")
    with pytest.raises(InputError, match="ambang trust"):
        run_fetch(load_study(folder), "alpaca")
    assert server.requests == []


@pytest.mark.parametrize(
    ("vendor", "study"),
    [("alpaca", {}), ("ccxt", {"symbols": ["BTC/USD"], "more": ROUND_THE_CLOCK})],
)
def test_no_login_from_netrc_goes_along(ambang, make, server, monkeypatch, tmp_path, vendor, study):
    (tmp_path / "netrc").write_text("default login me password made-up\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    made = make(bars=DAILY, **study)
    shown = ambang("trust", made.folder).stdout
    assert all(variable in shown for variable in KEYS)
    assert run_fetch(made, vendor).n_bars > 0
    assert not [request for request in server.requests if "Authorization" in request.headers]


@pytest.mark.parametrize("vendor", ["alpaca", "massive"])
def test_a_key_follows_no_redirect(ambang, make, server, vendor):
    made = make(bars=DAILY)
    ambang("trust", made.folder)
    server.meddle = lambda *_: (307, "", {"Location": f"{server.url}/elsewhere"})
    with pytest.raises(InputError, match="HTTP 307"):
        run_fetch(made, vendor)
    assert "/elsewhere" not in {request.path for request in server.requests}
