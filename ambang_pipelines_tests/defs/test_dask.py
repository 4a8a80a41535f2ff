"""A real scheduler and two worker processes, all on 127.0.0.1."""

import os
import signal
import socket
import subprocess
import sys
import threading
from functools import partial

import pytest
from distributed import Client

from ambang_pipelines.stats import pool
from ambang_pipelines_tests.studies import ROOT, free_port, published_hashes

DASK = [sys.executable, "-m", "dask"]


@pytest.fixture(autouse=True)
def short_series_are_spread_too(monkeypatch):
    for module in ("bars", "ingest.merging"):
        monkeypatch.setattr(f"ambang_pipelines.market.{module}.POOLED_FROM", 0)


@pytest.fixture
def cluster(tmp_path):
    address = f"tcp://127.0.0.1:{free_port()}"
    local = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--host", "127.0.0.1", "--no-nanny", "--nthreads", "1", *local]
    start = partial(subprocess.Popen, cwd=ROOT, stderr=subprocess.DEVNULL)
    processes = [start([*DASK, "scheduler", "--host", address, *local])]
    processes += [start([*DASK, *worker, "--local-directory", tmp_path]) for _ in range(2)]
    try:
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield address, client
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.whole_run
def test_dask_gives_the_same_bits_even_when_a_worker_dies_midway(
    ambang, small, small_reference, cluster
):
    address, client = cluster
    pids, killed, finished = client.run(os.getpid), [], threading.Event()

    def kill_a_busy_worker():
        while not killed and not finished.wait(0.01):
            busy = [worker for worker, tasks in client.processing().items() if tasks]
            if busy and (small / "build" / "tables" / "entries").exists():
                os.kill(pids[busy[0]], signal.SIGKILL)
                killed.append(busy[0])

    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    try:
        result = ambang("run", small, "--dask", address)
    finally:
        finished.set()
        killer.join()
    assert result.exit_code == 0, result.output
    assert set(client.nthreads()) == set(pids) - set(killed) != set(pids)
    assert published_hashes(small) == published_hashes(small_reference)


@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.whole_run
def test_any_number_of_threads_gives_the_same_bits(ambang, small, small_reference, threads):
    with (small / "ambang.toml").open("a") as settings:
        settings.write(f"[compute]\nthreads = {threads}\n")
    assert ambang("run", small).exit_code == 0
    assert published_hashes(small) == published_hashes(small_reference)


@pytest.mark.whole_run
def test_a_scheduler_that_is_not_there_is_explained(ambang, small, monkeypatch):
    monkeypatch.setattr(pool, "CONNECT_SECONDS", 0.2)
    # The port is ours, and bound, but nothing listens on it.
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        result = ambang("run", small, "--dask", f"tcp://127.0.0.1:{ours.getsockname()[1]}")
    assert (result.exit_code, "No Dask scheduler answers" in result.stderr) == (2, True)
