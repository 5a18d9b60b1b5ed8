"""Timing and reporting."""

import gc
import os
import subprocess
import sys
import time
from pathlib import Path

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
COMMAND = [sys.executable, "-m", "pullweight"]
# A child's peak memory starts at its parent's size, so a small process stands between.
_MEASURE = """
import os, sys, time
started = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(bool(status))
"""


def real(relative):
    """The path of some real data, or None after saying that it is absent."""
    if (REAL_DATA / relative).exists():
        return REAL_DATA / relative
    print(f"skipped: the real data is not at ../shared/data/{relative}")
    return None


def best_times(jobs, repeats=3):
    """The best seconds for each named job. Jobs take turns, so that a noisy moment hurts them alike."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(repeats):
        for name, job in jobs.items():
            gc.collect()
            started = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - started)
    return best


def run_process(command, environment=None):
    """The seconds and the peak bytes of memory that a command takes."""
    measured = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
    # An installed package has its bytecode.
    environment = {
        name: value for name, value in (environment or os.environ).items() if name != "PYTHONDONTWRITEBYTECODE"
    }
    finished = subprocess.run(measured, env=environment, capture_output=True, text=True, check=False)
    if finished.returncode:
        raise RuntimeError(finished.stderr)
    seconds, peak = finished.stdout.split()
    return float(seconds), int(peak)


def best_process_times(commands, repeats=3):
    """`best_times` for whole processes."""
    rounds = [{name: run_process(command)[0] for name, command in commands.items()} for _ in range(repeats)]
    return {name: min(each[name] for each in rounds) for name in commands}


def report(job, result, target="", met=None):
    """Print one line of results."""
    verdict = {None: "", True: "  met", False: "  MISSED"}[None if met is None else bool(met)]
    print(f"{job:<58} {result}{f'  [target {target}]' if target else ''}{verdict}", flush=True)


def report_speedup(job, times, target=None):
    """Compare `times["pullweight"]` with the fastest of the others."""
    ratio = min(seconds for name, seconds in times.items() if name != "pullweight") / times["pullweight"]
    each = ", ".join(f"{name} {seconds:.3g} s" for name, seconds in times.items())
    report(job, f"{ratio:.1f}x ({each})", target and f"{target}x", target and ratio >= target)
