"""Timing and reporting."""

import gc
import time
from pathlib import Path

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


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


def report(job, result, target="", met=None):
    """Print one line of results."""
    verdict = {None: "", True: "  met", False: "  MISSED"}[None if met is None else bool(met)]
    print(f"{job:<58} {result}{f'  [target {target}]' if target else ''}{verdict}", flush=True)


def report_speedup(job, times, target=None):
    """Compare `times["pullweight"]` with the fastest of the others."""
    ratio = min(seconds for name, seconds in times.items() if name != "pullweight") / times["pullweight"]
    each = ", ".join(f"{name} {seconds:.3g} s" for name, seconds in times.items())
    report(job, f"{ratio:.1f}x ({each})", target and f"{target}x", target and ratio >= target)
