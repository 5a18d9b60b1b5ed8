"""Dask with one and two workers of one thread each, all on this machine, against a local run on the same files."""

import logging
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import Client, LocalCluster

import pullweight as pw
from benchmarks.harness import best_times, report
from benchmarks.scale import PROFILE, write_batches


def main(millions=20):
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "profile.toml").write_text(PROFILE)
        table = pw.read(write_batches(folder / "batches", millions), profile=folder / "profile.toml")
        model = pw.fit(table)

        def times(client):
            return best_times(
                {
                    "Fit WSS": lambda: pw.fit(table, cluster=client),
                    "Score each row to Parquet": lambda: model.score_to_folder(
                        table, folder / "scores", cluster=client
                    ),
                }
            )

        local = times(None)
        for job, seconds in local.items():
            report(f"{job}, {millions}M rows, locally", f"{seconds:.2f} s")
        for workers in (1, 2):
            quiet = {"dashboard_address": None, "silence_logs": logging.ERROR, "env": {"POLARS_MAX_THREADS": "1"}}
            with LocalCluster(n_workers=workers, threads_per_worker=1, **quiet) as cluster, Client(cluster) as client:
                for job, seconds in times(client).items():
                    report(
                        f"{job}, on {workers} of Dask's workers", f"{seconds:.2f} s, {seconds / local[job]:.1f}x local"
                    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
