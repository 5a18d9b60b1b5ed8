"""Reading inputs as a profile would, without one."""

from contextlib import contextmanager

import pytest

from pullweight.files.inputs import all_partitions
from pullweight.files.paths import open_inputs
from pullweight.table import ColumnRequest
from pullweight.table.partitions import load_all


def partitions_of(source, **kinds):
    sources = source if isinstance(source, tuple) else [source]
    return all_partitions(
        open_inputs(*sources), {column: ColumnRequest(column, kind) for column, kind in kinds.items()}
    )


def rows_of(source, **kinds):
    return load_all(partitions_of(source, **kinds))


def values_of(source, **kinds):
    return rows_of(source, **kinds).frame.rows()


def saved(folder, content, name="games.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@contextmanager
def full_disk(room=2000):
    """No file can grow past this many bytes, whichever library writes it."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
