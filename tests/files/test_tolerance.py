"""Which cells that cannot be read stop a command, and which do not."""

import logging

import pytest

import pullweight as pw
from tests.files.reading import saved

HEADER = "player,win,date,minutes,goals\n"
GOOD = "".join(f"P{n},{n % 2},2024-01-{n % 28 + 1:02},{n + 1},{n % 3}\n" for n in range(400))


def read(source, **settings):
    columns = {"player": "player", "outcome": "win", "date": "date"}
    return pw.read(source, profile={"columns": columns, "stats": {"goals": "goals"}, **settings})


def test_any_number_of_bad_cells_in_rows_that_keep_drops_stop_nothing(tmp_path):
    benched = "".join(f"Q{n},forfeit,soon,0,note {n}\n" for n in range(60))
    table = read(saved(tmp_path, HEADER + benched + GOOD), keep="minutes > 0")
    assert (len(table), table.left_out) == (400, {"without minutes > 0": 60})
    assert table.frame["stat:goals"].to_list() == [n % 3 for n in range(400)]


@pytest.mark.parametrize(("row", "column"), [("Q,1,2024-01-01,5,two", "goals"), ("Q,1,2024-01-01,3O,1", "minutes")])
def test_a_bad_cell_in_a_kept_row_or_one_that_keep_reads_is_refused(tmp_path, row, column):
    with pytest.raises(pw.InputError, match=f"row 403, column '{column}'"):
        read(saved(tmp_path, f"{HEADER}R,1,2024-01-01,0,none at all\n{GOOD}{row}\n"), keep="minutes > 0")


def test_in_a_lenient_column_a_bad_cell_is_missing_and_named_with_its_own_file(tmp_path, caplog):
    saved(tmp_path, HEADER + GOOD, "a.csv")
    saved(tmp_path, HEADER + "Q,1,2024-01-11T17.32,5,1\n", "b.csv")
    with caplog.at_level(logging.INFO, "pullweight"):
        table = read(tmp_path, lenient=["Date"])
    assert table.frame["date"].is_null().arg_true().to_list() == [400]
    assert [message for message in caplog.messages if "b.csv, row 2, column 'date': '2024-01-11T17.32'" in message]


@pytest.mark.parametrize(("cell", "rows", "error"), [("soon", 60, "is not a date"), ("01/02/2024", 1, "could be")])
def test_leniency_covers_neither_another_spelling_nor_an_ambiguous_one(tmp_path, cell, rows, error):
    with pytest.raises(pw.InputError, match=error):
        read(saved(tmp_path, HEADER + GOOD + f"Q,1,{cell},5,1\n" * rows), lenient=["date"])
