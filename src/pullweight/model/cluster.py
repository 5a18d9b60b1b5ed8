"""Running work on a Dask cluster."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from pullweight.core import extras
from pullweight.core.errors import UsageError
from pullweight.table import Partition
from pullweight.table.partitions import parallel_map

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
# Enough tasks to even out the workers' loads, each small enough to be cheap to do again.
_TASKS_A_THREAD = 4
_MOST_PARTITIONS_A_TASK = 16


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._threads = sum(client.nthreads().values())

    def shares(self, partitions: Sequence[Partition]) -> list[Sequence[Partition]]:
        """The partitions in runs, one for each task."""
        length = min(-(-len(partitions) // (_TASKS_A_THREAD * self._threads)), _MOST_PARTITIONS_A_TASK)
        return [partitions[start : start + length] for start in range(0, len(partitions), length)]

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """`work` of each item, in order. A task that is lost with its worker is done again by another."""
        waiting: deque[Any] = deque()
        try:
            for item in items:
                # As bytes, which Dask does not search for futures or hash.
                waiting.append(self._client.submit(_run, pickle.dumps((work, item)), pure=False))
                if len(waiting) > 2 * self._threads:
                    yield self._result(waiting.popleft())
            while waiting:
                yield self._result(waiting.popleft())
        finally:
            for future in waiting:
                future.release()

    def _result(self, future: Any) -> Any:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        try:
            return pickle.loads(future.result())
        except ModuleNotFoundError as error:
            raise UsageError(f"Every worker needs the same version of pullweight installed: {error}.") from None
        except KilledWorker:
            raise UsageError("The same task killed several workers. They may need more memory.") from None
        except CancelledError as error:
            raise UsageError(f"The cluster dropped the work: {error}") from None


def _run(task: bytes) -> bytes:
    work, item = pickle.loads(task)
    return pickle.dumps(work(item))


@contextmanager
def connected(cluster: Any) -> Iterator[Cluster]:
    """Use a Dask client, or a scheduler's address. Meanwhile `in_parallel` sends its work there too."""
    extras.require("cluster")
    import dask
    from distributed import Client

    with ExitStack() as stack:
        # Rows that are held in memory travel inside their tasks, a few at a time.
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "8GB"}))
        client: Any = cluster
        if isinstance(cluster, str):
            try:
                client = stack.enter_context(Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False))  # type: ignore[no-untyped-call]
            except (OSError, ValueError) as error:
                raise UsageError(f"Cannot reach a Dask scheduler at {cluster}: {error}") from None
        elif not isinstance(cluster, Client):
            raise UsageError("`cluster` takes a Dask client, or a scheduler's address.")
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise UsageError(f"The cluster has had no worker for {WORKER_SECONDS} seconds.") from None
        workers = Cluster(client)
        stack.callback(parallel_map.reset, parallel_map.set(workers.map))
        yield workers
