"""Fetching from the stand-in servers with 200 ms of latency, and a store of simulated players as it grows."""

import os
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

import pullweight as pw
from benchmarks.harness import report
from pullweight.store import Store, StoreWriter
from tests.fetch.stand_in import KEY, RiotStandIn, WargamingStandIn, busiest

LATENCY = 0.2
SECONDS = 20
ACCOUNTS, GARAGE, BATCH = 100_000, 50, 10_000
QUERIES = 500


def fetch(server, *arguments):
    """Run the command in its own process, and return when each request arrived."""
    keys = {"WARGAMING_APPLICATION_ID": KEY, "RIOT_API_KEY": KEY, "no_proxy": "*"}
    with tempfile.TemporaryDirectory() as store:
        command = ["fetch", *arguments, "--store", store, "--region", "eu", "--base-url", server.url]
        subprocess.run(
            [sys.executable, "-m", "pullweight", *map(str, command)],
            env=os.environ | keys,
            check=True,
            capture_output=True,
        )
    return [request.time for request in server.requests]


def report_rate(job, server, times, allowed):
    # Each of the slots in a window is used once a window, so this is free of the first and last bursts.
    start = 2 * allowed
    windows = (len(times) - 1 - start) // allowed
    share = windows / (times[start + windows * allowed] - times[start])
    peak = busiest(times, 1)
    overall = len(times) / (times[-1] - times[0] + LATENCY) / allowed
    result = (
        f"{share:.1%} of {allowed}/s ({overall:.1%} with start-up); busiest second {peak}; {server.refused} refused"
    )
    report(job, result, "95%, never over", share >= 0.95 and peak <= allowed and not server.refused)


def rates():
    for rate in (10, 20):
        with WargamingStandIn(rate * SECONDS, rate=rate, latency=LATENCY, tanks=400, garage=100) as server:
            report_rate(
                "fetch blitz, 100 tanks each", server, fetch(server, "blitz", *server.ids, "--rate", rate), rate
            )
    ids = range(500_000_001, 500_120_001, 60)
    with WargamingStandIn(len(ids), ids=ids, rate=20, latency=LATENCY) as server:
        report_rate(
            "fetch blitz --sample, 1 id in 60 used", server, fetch(server, "blitz", "--sample", 300, "--rate", 20), 20
        )
    with RiotStandIn(10 * SECONDS, limits={1: 20}, latency=LATENCY) as server:
        report_rate("fetch riot", server, fetch(server, "riot", "Player 1#EUW", "--count", 10 * SECONDS), 20)


def add(writer, rows, day):
    seen_at = pl.lit(datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=day))
    accounts = rows.select("account_id").unique().with_columns(nickname=pl.format("p{}", "account_id"), complete=True)
    writer.add(snapshots=accounts.with_columns(seen_at=seen_at), tanks=rows.with_columns(seen_at=seen_at))


def store_growth(folder):
    chance, writer = np.random.default_rng(0), StoreWriter(folder)
    batches = ACCOUNTS // BATCH
    writing = 0.0
    for day in range(3):
        for batch in range(batches):
            rows = pw.simulate.tank_totals(BATCH, 400, GARAGE, batch=batch).rows.with_columns(
                # Every batch spans all ids, as a sample's do. Each day, one tank in 20 is played.
                account_id=pl.col("account_id") % BATCH * batches + batch,
                battles=pl.col("battles") + day * (pl.int_range(pl.len()) % 20 == 0),
            )
            started = time.perf_counter()
            add(writer, rows, day)
            writer.merge()
            writing += time.perf_counter() - started
    report(f"store: 3 days of {ACCOUNTS:,} accounts, {GARAGE} tanks each", f"{3 * ACCOUNTS / writing:,.0f} snapshots/s")

    reads, writes = [], []
    for query, account in enumerate(chance.integers(ACCOUNTS, size=QUERIES)):
        started = time.perf_counter()
        store = Store(folder)
        rows = store.tanks(store.named([f"p{account}"])["account_id"].to_list())
        reads.append(time.perf_counter() - started)
        add(writer, rows.unique("tank_id"), 3 + query / QUERIES)
        writer.merge(quick=True)
        writes.append(time.perf_counter() - started - reads[-1])
    for job, times in (("one player's rows, by nickname", reads), ("add one snapshot and merge", writes)):
        report(f"store: {job}", f"median {median(times) * 1000:.0f} ms, slowest {max(times) * 1000:.0f} ms")
    files = list(Path(folder).rglob("*.parquet"))
    report(
        f"store: after {QUERIES:,} bot queries", f"{len(files)} files, {sum(f.stat().st_size for f in files) >> 20} MB"
    )

    started, store = time.perf_counter(), Store(folder)
    heights = [store.tanks(span).height for span in store.account_spans()]
    seconds = time.perf_counter() - started
    report(
        "store: stream every tank row", f"{sum(heights):,} rows in {seconds:.1f} s, at most {max(heights):,} at once"
    )


def main():
    rates()
    with tempfile.TemporaryDirectory() as folder:
        store_growth(folder)


if __name__ == "__main__":
    main()
