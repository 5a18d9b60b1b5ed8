"""Work on all cores."""

from threading import get_ident

import polars as pl

from pullweight.table.partitions import in_threads


def test_uneven_jobs_that_fill_the_cores_come_in_order_and_start_no_threads():
    def job(number):
        return number, set(in_threads(lambda _: get_ident(), range(4))) == {get_ident()}

    numbers = range(2 * pl.thread_pool_size())
    assert list(in_threads(job, numbers, uneven=True)) == [(number, True) for number in numbers]
