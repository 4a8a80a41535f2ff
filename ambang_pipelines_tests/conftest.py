"""Fixtures that every test may use."""

import gc
import os
import runpy
import shutil
import signal
import uuid
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from ambang_pipelines.cli import app
from ambang_pipelines.defs.instance import migrations_read_once
from ambang_pipelines_tests.alerts.receiver import local_receiver  # noqa: F401
from ambang_pipelines_tests.studies import copy_study, write_small_study

NO_REAL_DATA = "the real data is not here"
REAL = Path(__file__).parents[2] / "shared" / "real"
SLOW_FIXTURES = {"demo", "desk", "small_reference", "real", "browser"}
CLOCK_AHEAD = Path(__file__).parent / "clock_ahead"

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# No test may reach whoever runs it, or rest on what they trust.
for _name in ("AMBANG_ALERTS", "AMBANG_HEARTBEAT", "AMBANG_TRUST"):
    os.environ.pop(_name, None)
# Every core has a worker already, and the idle threads of NumPy's BLAS would spin on them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
if os.environ.get("TESTS_DAYS_AHEAD"):
    runpy.run_path(str(CLOCK_AHEAD / "sitecustomize.py"))
    _paths = [str(CLOCK_AHEAD), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, _paths))
gc.set_threshold(100_000, 100)  # The default starts a sweep every 700 objects.
# In a background job SIGINT is ignored. Dagster copies that to SIGTERM, and children inherit it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that need a finished study, the real data or a browser go with the whole runs."""
    for item in items:
        is_stress = item.get_closest_marker("stress")
        if SLOW_FIXTURES.intersection(item.fixturenames) and not is_stress:
            item.add_marker(pytest.mark.whole_run)
    # These wait for minutes, and would keep the other workers idle if they came last.
    items.sort(key=lambda item: item.path.name != "test_daemon.py")


def pytest_collection_finish():
    """The libraries' objects live for good, and no later garbage collection need visit them."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))


def fail_if_skipped(report):
    """In CI a skip is a failure, but for the real data, which no clone can be expected to have."""
    if report.skipped and os.environ.get("CI") and NO_REAL_DATA not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def shared_config_home(tmp_path_factory):
    """Fixtures that outlive a test have a folder of user settings too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        yield


@pytest.fixture(scope="session", autouse=True)
def every_instance_opens_quickly():
    with migrations_read_once():
        yield


@pytest.fixture(autouse=True)
def config_home(tmp_path_factory):
    """This test's own folder of user settings, which does not exist yet."""
    folder = tmp_path_factory.getbasetemp() / "configs" / uuid.uuid4().hex
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(folder))
        yield folder


@pytest.fixture(scope="session")
def ambang():
    """Runs the command in this process: `ambang("run", study).exit_code`, `.stdout`, `.stderr`."""
    return lambda *args, **options: CliRunner().invoke(
        app, [str(arg) for arg in args], catch_exceptions=False, **options
    )


@pytest.fixture(scope="module")
def foresight_is_no_leak():
    """A short synthetic log clears the bar only with a skill that would be taken for a leak."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ambang_pipelines.audit.why.habits.SUSPECT_SIGMAS", float("inf"))
        yield


@pytest.fixture(scope="session")
def real():
    """The folder of real data, which is not ours to ship. Tests skip without it."""
    if not REAL.is_dir():
        pytest.skip(NO_REAL_DATA)
    return REAL


@pytest.fixture(scope="session")
def copy_real(real, tmp_path_factory):
    """A writable copy of one real study."""

    def copy(name):
        target = tmp_path_factory.mktemp("real") / name
        shutil.copytree(real / name, target, copy_function=shutil.copyfile)
        for folder in [target, *target.rglob("*/")]:
            folder.chmod(0o755)
        return target

    return copy


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """A folder that `make` fills once for all tests and workers. Never modify it."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder(name, make):
        with FileLock(base / f"{name}.lock"):
            if not (base / f"{name}.done").exists():
                make(base / name)
                (base / f"{name}.done").touch()
        return base / name

    return folder


@pytest.fixture(scope="session")
def demo(ambang, made_once):
    """The example study, after its run. What the command printed is in demo.out, beside it."""

    def make(folder):
        result = ambang("demo", folder)
        assert result.exit_code == 0, result.output
        folder.with_suffix(".out").write_text(result.stdout)

    return made_once("demo", make)


@pytest.fixture(scope="session")
def desk(ambang, made_once, copy_real):
    """The real llm-desk, after its run. All that the command printed is in desk.out, beside it."""

    def make(folder):
        result = ambang("run", copy_real("llm-desk").rename(folder))
        assert result.exit_code == 0, result.output
        folder.with_suffix(".out").write_text(result.output)

    return made_once("desk", make)


@pytest.fixture
def small(made_once, tmp_path):
    """A small study of this test's own, never run."""
    return copy_study(made_once("small", write_small_study), tmp_path / "small")


@pytest.fixture(scope="session")
def small_reference(ambang, made_once):
    """The small study after one undisturbed run."""
    inputs = made_once("small", write_small_study)

    def make(folder):
        result = ambang("run", copy_study(inputs, folder))
        assert result.exit_code == 0, result.output

    return made_once("small-run", make)


@pytest.fixture
def ran(small_reference, tmp_path):
    """A small study of this test's own, after one run."""
    return copy_study(small_reference, tmp_path / "ran")
