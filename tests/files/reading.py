"""Reading inputs as a profile would, without one."""

from pullweight.files.inputs import all_partitions
from pullweight.files.paths import open_inputs
from pullweight.table import ColumnRequest
from pullweight.table.partitions import load_all


def partitions_of(source, **kinds):
    return all_partitions(open_inputs(source), {column: ColumnRequest(column, kind) for column, kind in kinds.items()})


def rows_of(source, **kinds):
    return load_all(partitions_of(source, **kinds))


def values_of(source, **kinds):
    return rows_of(source, **kinds).frame.rows()


def saved(folder, content, name="games.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
