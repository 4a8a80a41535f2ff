"""Nothing goes to an address that a study names until the user approves. Every key is made up."""

import shutil

import pytest

import ambang_pipelines
from ambang_pipelines.errors import InputError
from ambang_pipelines.study import load_study
from ambang_pipelines.study.trust import destinations, is_trusted
from ambang_pipelines_tests.strategy.endpoint import serving
from ambang_pipelines_tests.strategy.examples import line, write_study
from ambang_pipelines_tests.studies import edit, materialize

PASSWORD = "made-up-db-password"
WATCHLIST = '[strategies]\npath = "rules"\nsymbols = ["AAA"]\n{}\n[bars]\npath = "bars"\n{}\n'


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("DB_PASSWORD", PASSWORD)
    with serving() as served, monkeypatch.context() as unapproved:
        unapproved.delenv("AMBANG_TRUST")
        yield served


@pytest.fixture
def folder(tmp_path, endpoint):
    """A study whose review would send DB_PASSWORD to the endpoint."""
    (tmp_path / "study").mkdir()
    review = f'review = {{ base_url = "{endpoint.url}", model = "m", api_key_env = "DB_PASSWORD" }}'
    return write_study(tmp_path / "study", [line(0)], review)


def may_run(folder):
    return all(is_trusted(folder, destination) for destination in destinations(load_study(folder)))


@pytest.mark.whole_run
def test_a_key_is_sent_only_once_that_is_approved(ambang, folder, endpoint, config_home):
    refused = ambang("run", folder)
    assert refused.exit_code == 2
    for named in ("DB_PASSWORD", endpoint.url, f"ambang trust {folder}"):
        assert named in refused.stderr
    with pytest.raises(InputError, match="ambang trust"):
        ambang_pipelines.run(folder)
    # As the UI and the schedule do it.
    with pytest.raises(InputError, match="ambang trust"):
        materialize(folder, "receipts")
    assert endpoint.requests == []

    before = set(folder.rglob("*"))
    trusted = ambang("trust", folder, input="")
    assert trusted.exit_code == 0
    assert f"would send DB_PASSWORD to {endpoint.url}" in trusted.stdout
    assert set(folder.rglob("*")) == before
    (approval,) = config_home.rglob("*.json")
    assert PASSWORD not in refused.output + trusted.output + approval.read_text()

    materialize(folder, "receipts")
    assert [request.key for request in endpoint.requests] == [f"Bearer {PASSWORD}"]


@pytest.mark.parametrize(
    ("old", "new", "still_approved"),
    [
        ("DB_PASSWORD", "OTHER_PASSWORD", False),
        ("/v1", "/v2", False),
        ("http:", "https:", False),
        ("[audit]", '[compute]\ndask = "tcp://127.0.0.1:1"\n[audit]', False),
        ('model = "m"', 'model = "larger"', True),
    ],
)
def test_an_approval_holds_for_what_was_shown(ambang, folder, old, new, still_approved):
    ambang("trust", folder)
    edit(folder / "ambang.toml", old, new)
    assert may_run(folder) == still_approved


def test_an_approval_is_one_folders_and_ends_when_revoked_or_damaged(ambang, folder, config_home):
    ambang("trust", folder)
    assert may_run(folder)
    assert not may_run(shutil.copytree(folder, folder.with_name("copy")))
    ambang("trust", folder, "--revoke")
    assert not may_run(folder)
    ambang("trust", folder)
    next(config_home.rglob("*.json")).write_text("{")
    assert not may_run(folder)


def test_a_study_cannot_bring_its_approval_along(ambang, folder, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    ambang("trust", folder)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", "config")
    assert not may_run(folder)


def test_the_variable_approves_for_one_command(folder, monkeypatch):
    with monkeypatch.context() as one_command:
        one_command.setenv("AMBANG_TRUST", "0")
        assert not may_run(folder)
        one_command.setenv("AMBANG_TRUST", "1")
        assert may_run(folder)
    assert not may_run(folder)


@pytest.mark.whole_run
def test_the_sdk_adds_nothing_from_the_environment(ambang, folder, endpoint, monkeypatch, tmp_path):
    for name in ("ORG_ID", "PROJECT_ID", "API_KEY", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    custom = ("X-Gateway-Token", "Authorization", "User-Agent", "Cookie")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "\n".join(f"{name}: ambient" for name in custom))
    ambang("trust", folder)
    assert list(materialize(folder, "receipts").receipts["review"]) == ["none"]
    (request,) = endpoint.requests
    assert request.key == f"Bearer {PASSWORD}"
    assert "ambient" not in str(request.headers)


@pytest.mark.parametrize(
    ("review", "fetch", "variables"),
    [
        ('base_url = "https://api.openai.com/v1/", api_key_env = "OPENAI_API_KEY"', "", None),
        ('base_url = "https://api.openai.com/v1", api_key_env = "OTHER"', "", ("OTHER",)),
        (
            'base_url = "https://api.openai.com.example/v1", api_key_env = "OPENAI_API_KEY"',
            "",
            ("OPENAI_API_KEY",),
        ),
        ('base_url = "http://127.0.0.1:1/v1"', "", ()),
        ("", 'vendor = "alpaca"', None),
        ("", 'vendor = "alpaca"\nbase_url = "https://data.alpaca.markets"', None),
        ("", 'vendor = "massive"\nbase_url = "https://data.alpaca.markets"', ("MASSIVE_API_KEY",)),
        ("", 'vendor = "massive"\nbase_url = "http://api.massive.com"', ("MASSIVE_API_KEY",)),
        ("", 'vendor = "yfinance"\nbase_url = "http://127.0.0.1:1"', ()),
    ],
)
def test_only_a_vendors_own_address_with_its_own_key_needs_none(tmp_path, review, fetch, variables):
    """The settings are only read: nothing is run."""
    settings = WATCHLIST.format(
        review and f'review = {{ model = "m", {review} }}', fetch and f"[fetch]\n{fetch}"
    )
    (tmp_path / "ambang.toml").write_text(settings)
    listed = [destination.variables for destination in destinations(load_study(tmp_path))]
    assert listed == ([] if variables is None else [variables])
    assert may_run(tmp_path) == (variables is None)


@pytest.mark.whole_run
def test_a_study_with_nothing_to_ask_runs_without_approval(folder, endpoint, monkeypatch, caplog):
    with monkeypatch.context() as one_command:
        one_command.setenv("AMBANG_TRUST", "1")
        materialize(folder, "receipts")
    assert list(materialize(folder, "receipts").receipts["review"]) == ["none"]
    assert len(endpoint.requests) == 1 and "ambang trust" in caplog.text


@pytest.mark.whole_run
@pytest.mark.parametrize("how", ["unapproved", "approved", "typed"])
def test_a_scheduler_is_joined_only_if_approved_or_typed(ambang, tmp_path, monkeypatch, how):
    """Dask's client is a stand-in that notes its address, and finds no scheduler there."""
    joined = []

    def client(address, **_):
        joined.append(address)
        raise OSError

    monkeypatch.setattr("distributed.Client", client)
    write_study(tmp_path, [line(0)], '[bars]\npath = "bars"\n[compute]\ndask = "tcp://127.0.0.1:1"')
    if how == "approved":
        ambang("trust", tmp_path)
    typed = ["--dask", "tcp://127.0.0.1:2"] if how == "typed" else []
    result = ambang("run", tmp_path, *typed)
    expected = {"unapproved": [], "approved": ["tcp://127.0.0.1:1"], "typed": ["tcp://127.0.0.1:2"]}
    assert (result.exit_code, joined) == (2, expected[how])
    assert ("ambang trust" in result.stderr) == (how == "unapproved")
