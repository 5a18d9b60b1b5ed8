import gzip
import json
import pickle
from contextlib import suppress
from datetime import datetime

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pullweight as pw
from pullweight.core.errors import InputError, UsageError
from pullweight.files.formats import json_input, parquet_input, row_groups
from pullweight.files.inputs import all_columns
from pullweight.files.paths import open_inputs
from tests.files.reading import partitions_of, saved, values_of
from tests.support import real

FRAME = pl.DataFrame({"player": ["Ana", "Bo"], "win": [True, False], "kills": [3, None]})
RECORDS = FRAME.to_dicts()
KINDS = {"player": "text", "win": "outcome", "kills": "number"}
VALUES = [("Ana", 1, 3), ("Bo", 0, None)]


@pytest.mark.parametrize(
    "source",
    [FRAME, FRAME.lazy(), FRAME.to_arrow(), FRAME.to_pandas(), FRAME.to_pandas().set_index("player"), RECORDS],
    ids=["polars", "lazy", "arrow", "pandas", "pandas index", "dicts"],
)
def test_tables_in_memory_read_alike(source):
    assert values_of(source, **KINDS) == VALUES


def test_a_pandas_column_may_mix_types():
    frame = pd.DataFrame(
        {
            "id": [17, float("nan")],
            "name": ["Ana", None],
            "mixed": [3, "12.5%"],
            "role": pd.Categorical(["top", None]),
            "count": pd.array([1, None], "Int64"),
            "day": pd.to_datetime(["2024-01-01T01:00+01:00", None]),
            "junk": [{}, 1],
        }
    )
    expected = [("17", "Ana", 3.0, "top", 1, datetime(2024, 1, 1)), (None, None, 12.5, None, None, None)]
    assert values_of(frame, id="text", name="text", mixed="number", role="text", count="number", day="date") == expected


def test_pandas_categories_and_missing_times_are_read():
    frame = pd.DataFrame({"role": pd.Categorical(["top", None]), "time": pd.to_timedelta([90, None], "s")})
    assert values_of(frame, role="text", time="number") == [("top", 1.5), (None, None)]


def test_something_that_is_no_table_is_refused():
    with pytest.raises(UsageError, match="Cannot read a float"):
        open_inputs(3.5)


@pytest.mark.parametrize(
    "document",
    [
        RECORDS,
        {"status": "ok", "data": RECORDS},
        {"reply": {"items": RECORDS}},
        FRAME.to_dict(as_series=False),
        [FRAME.columns, *FRAME.rows()],
        {"resultSets": [{"headers": FRAME.columns, "rowSet": FRAME.rows()}]},
        *(json.loads(FRAME.to_pandas().to_json(orient=each)) for each in ("columns", "index", "split", "table")),
        [{"player": "Ana", "win": 1, "kills": 3}, {"Player": "Bo", "WIN": "L", "kills": float("nan")}],
        {
            "teams": [
                {"win": row["win"], "players": [{"player": row["player"], "kills": row["kills"]}]} for row in RECORDS
            ]
        },
    ],
)
def test_the_usual_shapes_of_json_read_alike(tmp_path, document):
    assert values_of(saved(tmp_path, json.dumps(document), "games.json"), **KINDS) == VALUES


def test_nested_json_keys_are_dotted_and_long_ids_exact():
    document = [{"id": 2**64 + 1, "stats": {"kills": 3}, "items": [{"id": 1}, {"id": 2}]}]
    assert values_of(document, id="text", **{"stats.kills": "number"}) == [(str(2**64 + 1), 3)]


@pytest.mark.parametrize("name", ["games.jsonl", "games.json", "games.NDJSON.gz"])
def test_json_lines_read_under_any_json_name(tmp_path, name):
    lines = FRAME.write_ndjson().encode()
    assert values_of(saved(tmp_path, gzip.compress(lines) if "gz" in name else lines, name), **KINDS) == VALUES


def test_long_json_lines_come_in_partitions_and_locate_faults(tmp_path, monkeypatch):
    monkeypatch.setattr(json_input, "PARTITION_BYTES", 500)
    lines = FRAME.write_ndjson() * 50
    partitions = pickle.loads(pickle.dumps(partitions_of(saved(tmp_path, lines, "a.jsonl"), **KINDS)))
    assert len(partitions) > 3
    assert [row for partition in partitions for row in partition().frame.rows()] == VALUES * 50
    with pytest.raises(InputError, match="row 101, column 'kills'"):
        values_of(saved(tmp_path, lines + '{"kills": "many"}', "b.jsonl"), **KINDS)
    with pytest.raises(InputError, match="is cut off: line 101"):
        values_of(saved(tmp_path, lines + '{"kills": ', "c.jsonl"), **KINDS)


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
KEYS = st.sampled_from(["player", "Player", "kills", "players", "data", "columns", "0", "", "rowSet"])


@given(st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3)))
def test_any_json_has_columns_and_gives_rows_or_our_own_error(tmp_path_factory, document):
    path = saved(tmp_path_factory.getbasetemp(), json.dumps(document), "any.json")
    assert all(isinstance(column, str) for column in open_inputs(path)[0].columns)
    with suppress(InputError):
        values_of(path, **KINDS)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "json"])
def test_broken_files_of_each_format_name_the_cause(tmp_path, suffix):
    getattr(FRAME, f"write_{suffix.replace('xlsx', 'excel')}")(whole := tmp_path / f"whole.{suffix}")
    for content, cause in ((whole.read_bytes()[:-30], "cut off"), ("", "is empty"), ("<html>", "web page")):
        with pytest.raises(InputError, match=cause):
            values_of(saved(tmp_path, content, f"a.{suffix}"), **KINDS)


def test_parquet_comes_in_partitions_and_keeps_integer_ids(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet_input, "PARTITION_ROWS", 40)
    frame = pl.DataFrame({"id": range(100), "day": ["01/02/2024"] * 99 + ["13/02/2024"]})
    frame.write_parquet(tmp_path / "a[1].parquet", row_group_size=30)
    partitions = pickle.loads(pickle.dumps(partitions_of(tmp_path / "a[1].parquet", id="text", day="date")))
    assert [partition().frame.row(0) for partition in partitions] == [
        (start, datetime(2024, 2, 1)) for start in (0, 40, 80)
    ]


@pytest.mark.parametrize("largest_group", [1, 10**9], ids=["copied into small groups", "as it is"])
def test_partition_folders_are_columns(tmp_path, monkeypatch, largest_group):
    monkeypatch.setattr(row_groups, "LARGEST_GROUP_BYTES", largest_group)
    monkeypatch.setattr(row_groups, "LARGE_FILE_BYTES", 0)
    (tmp_path / "league=LEC").mkdir()
    FRAME.write_parquet(tmp_path / "league=LEC" / "0.parquet")
    assert values_of(tmp_path, league="text", **KINDS) == [("LEC", *row) for row in VALUES]


def test_folders_and_globs_skip_what_is_not_data(tmp_path):
    for name in ("b/2.CSV", "a.csv", ".hidden.csv", "~$a.xlsx", "README.md", "notes.txt", ".git/x.csv"):
        saved(tmp_path, f"player,file\nAna,{name}\n", name)
    saved(tmp_path, '{"format": "pullweight model", "file": "ours"}', "model.json")
    for source in (tmp_path, tmp_path / "*", tmp_path / "**"):
        assert values_of(source, file="text") == [("a.csv",), ("b/2.CSV",)]
    assert values_of(tmp_path / "*.txt", file="text") == [("notes.txt",)]
    with pytest.raises(InputError, match=r"no data file.*Did you mean 'a\.csv'"):
        open_inputs(tmp_path / "aa.csv")


def test_files_whose_columns_differ_are_matched_by_name(tmp_path):
    saved(tmp_path, "player,win,kills\nAna,1,3\n", "1.csv")
    saved(tmp_path, "Win;PLAYER;team\nL;Bo;Red\n", "2.csv")
    assert all_columns(open_inputs(tmp_path)) == ["player", "win", "kills", "team"]
    assert values_of(tmp_path, **KINDS) == VALUES


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_small_files_share_a_partition_and_a_fault_names_its_own_file(tmp_path, suffix):
    for number in range(5):
        getattr(FRAME, f"write_{suffix}")(tmp_path / f"{number}.{suffix}")
    (partition,) = partitions_of(tmp_path, **KINDS)
    assert pickle.loads(pickle.dumps(partition))().frame.rows() == VALUES * 5
    getattr(FRAME.with_columns(kills=pl.Series(["1", "many"])), f"write_{suffix}")(tmp_path / f"3.{suffix}")
    with pytest.raises(InputError, match=rf"3\.{suffix}, row \d, column 'kills'"):
        values_of(tmp_path, **KINDS)


def test_small_files_from_different_countries_keep_their_own_spellings(tmp_path):
    saved(tmp_path, "day,gold\n01/02/2024,1.234\n01/13/2024,2.5\n", "1.csv")
    saved(tmp_path, 'day,gold\n01/02/2024,1.234\n13/01/2024,"2,5"\n', "2.csv")
    assert values_of(tmp_path, day="date", gold="number")[::2] == [
        (datetime(2024, 1, 2), 1.234),
        (datetime(2024, 2, 1), 1234),
    ]


def test_parquet_partitions_are_whole_row_groups_or_lie_within_one():
    assert list(row_groups.spans([3, 4, 4, 25, 2], 10)) == [(0, 7), (7, 4), (11, 10), (21, 10), (31, 5), (36, 2)]
    assert list(row_groups.spans([0], 10)) == [(0, 0)]


def test_oracles_elixir_rows_are_recognised_as_json_too():
    rows = pl.read_csv(min(real("lol/oracle").iterdir()), n_rows=24, infer_schema=False)
    assert pw.read(rows.to_dicts()).frame.equals(pw.read(rows).frame)
