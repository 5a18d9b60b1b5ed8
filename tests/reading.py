"""Reading inputs as a profile would, without one."""

from pullweight.sources.files import open_inputs
from pullweight.sources.inputs import all_pieces
from pullweight.table import Need
from pullweight.table.pieces import load_all


def pieces_of(source, **kinds):
    return all_pieces(open_inputs(source), {column: Need(column, kind) for column, kind in kinds.items()})


def rows_of(source, **kinds):
    return load_all(pieces_of(source, **kinds))


def values_of(source, **kinds):
    return rows_of(source, **kinds).frame.rows()


def saved(folder, content, name="games.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
