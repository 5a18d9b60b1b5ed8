"""A real Dask scheduler and worker processes on this machine."""

import os
import signal
import socket
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from pullweight.model import cluster as cluster_module
from pullweight.table import partitions
from tests.support import run, unrounded

distributed = pytest.importorskip("distributed")
SIMULATED = pw.simulate.tank_totals(2000, 20, 5)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as local, distributed.Client(local, set_as_default=False) as client:
        yield client


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setattr(partitions, "BATCH_ROWS", 700)
    return pw.read(SIMULATED.rows, profile=SIMULATED.profile)


def assert_same_model(left, right, table):
    np.testing.assert_allclose(unrounded(left, table), unrounded(right, table), atol=1e-7)
    assert_frame_equal(left.score(table), right.score(table), rel_tol=1e-8)


@pytest.mark.parametrize("method", ["wss", "kitscore"])
def test_a_fit_on_the_cluster_equals_the_local_one(client, table, method):
    assert_same_model(pw.fit(table, method, cluster=client), pw.fit(table, method), table)


def test_sheep_distributions_are_fitted_by_the_workers(client, league):
    table = pw.read(league.rows)
    with distributed.get_task_stream(client) as stream:
        model = pw.fit(table, "sheep", cluster=client)
    assert len(stream.data) > len(table.partitions)
    assert_same_model(model, pw.fit(table, "sheep"), table)


def fatal_once(marker, partition):
    if not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return partition()


def with_a_killer(table, marker):
    return replace(
        table,
        partitions=[*table.partitions[:9], partial(fatal_once, marker, table.partitions[9]), *table.partitions[10:]],
    )


def test_a_worker_killed_part_way_changes_nothing(client, table, tmp_path):
    model = pw.fit(with_a_killer(table, tmp_path / "died fitting"), cluster=client)
    assert_same_model(model, pw.fit(table), table)
    model.score_to_folder(with_a_killer(table, tmp_path / "died scoring"), tmp_path / "scores", cluster=client)
    assert {each.name for each in tmp_path.iterdir()} == {"died fitting", "died scoring", "scores"}
    assert_frame_equal(pl.read_parquet(tmp_path / "scores"), model.score(table, per="row"))


def test_the_command_line_fits_and_scores_files_on_the_cluster(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pw.simulate.tank_totals(75_000, 40, 20).rows.write_parquet("totals.parquet", row_group_size=100_000)
    address = ("--cluster", client.scheduler.address)
    assert run("fit", "totals.parquet", "-o", "model.json", *address).code == 0
    assert run("score", "totals.parquet", "--model", "model.json", "--per", "row", "-o", "scores", *address).code == 0
    assert len(list((tmp_path / "scores").iterdir())) > 1
    assert_frame_equal(pl.read_parquet("scores"), pw.fit("totals.parquet").score("totals.parquet", per="row"))


def test_a_folder_of_scores_replaces_only_its_own_kind(table, tmp_path):
    model = pw.fit(table)
    model.score_to_folder(table, tmp_path / "scores")
    model.score_to_folder(SIMULATED.rows.head(3), tmp_path / "scores")
    assert pl.read_parquet(tmp_path / "scores").height == 3
    with pytest.raises(pw.ModelError):
        model.score_to_folder(SIMULATED.rows.with_columns(tank_id=-1), tmp_path / "scores")
    with pytest.raises(pw.UsageError, match="something other"):
        model.score_to_folder(table, tmp_path)
    assert [each.name for each in tmp_path.iterdir()] == ["scores"]
    assert pl.read_parquet(tmp_path / "scores").height == 3


def test_an_absent_scheduler_is_a_clear_error(table, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(pw.UsageError, match="Cannot reach a Dask scheduler"):
            pw.fit(table, cluster=f"127.0.0.1:{ours.getsockname()[1]}")
