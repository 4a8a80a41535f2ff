"""Timing whole processes."""

import statistics
import subprocess
import sys
import time
from dataclasses import astuple, dataclass

# A child starts with its parent's peak memory, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_gb: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU s, {self.peak_gb:.2f} GB"


def python(*args) -> Cost:
    """The wall time, the CPU time and the peak resident memory of a Python process."""
    command = [sys.executable, "-S", "-c", _MEASURE, sys.executable, *map(str, args)]
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    unit = 1 if sys.platform == "darwin" else 1024
    cpu_seconds, peak = map(float, done.stdout.split())
    return Cost(time.perf_counter() - started, cpu_seconds, peak * unit / 1e9)


def beside(peer, works: dict, rounds: int = 5) -> dict[str, tuple[Cost, Cost]]:
    """Each work's median cost, and the peer's. They take turns, as a machine's speed wanders."""
    ours, theirs = {name: [] for name in works}, []
    for _ in range(rounds):
        for name, work in works.items():
            theirs.append(peer())
            ours[name].append(work())
    return {name: (_median(costs), _median(theirs)) for name, costs in ours.items()}


def _median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*map(astuple, costs), strict=True)))


def best_of(times: int, **contenders) -> dict[str, float]:
    """Each function's fastest time. They take turns, so that a busy moment favours none."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(times):
        for name, function in contenders.items():
            started = time.perf_counter()
            function()
            best[name] = min(best[name], time.perf_counter() - started)
    return best
