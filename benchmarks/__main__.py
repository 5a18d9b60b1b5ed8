"""Run every benchmark, or the named ones, each in a process of its own."""

import subprocess
import sys

SUITE = (
    "real_files",
    "engine",
    "shapes",
    "latency",
    "reading",
    "providers",
    "diagnosis",
    "exports",
    "sheep",
    "yardsticks",
    "rating",
    "league_tiers",
    "royales",
    "teams",
    "evaluation",
    "fetching",
    "web",
    "cards",
    "scale",
    "cluster",
)

for name in sys.argv[1:] or SUITE:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
