import csv
import gzip
import io
import pickle
from contextlib import suppress
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pullweight as pw
from pullweight.core.errors import InputError
from pullweight.files.formats import content, csv_input, csv_rows
from pullweight.files.formats.csv_layout import Layout
from pullweight.files.paths import open_inputs
from tests.files.reading import partitions_of, rows_of, saved, values_of
from tests.support import real

CLEAN = "player,team,win,kills,share\nAna,Red,1,1200,0.5\nBo,Blue,0,3,0.25\nCy,Red,1,4,1.5\n"
KINDS = {"player": "text", "win": "outcome", "kills": "number", "share": "number"}
VALUES = [("Ana", 1, 1200, 0.5), ("Bo", 0, 3, 0.25), ("Cy", 1, 4, 1.5)]
HEADER, BODY = CLEAN.split("\n", 1)
ODD_CELLS = ["x", "x", "x", '"x"', '"x,y"', '"x\ny"', '"x""y"', '""', "", 'x"', '"x', 'x"y', '"x"y', "x,y"]
RESAVED = {
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "quoted decimal commas": f'{HEADER}\nAna,Red,1,1.200,"0,5"\nBo,Blue,0,3,"0,25"\nCy,Red,1,4,"1,5"',
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "capitals and spaces": HEADER.upper().replace(",", " , ") + "\n" + BODY.replace(",", " , "),
    "space before quotes": CLEAN.replace(",Red", ', "Red, the"'),
    "stray quotes": CLEAN.replace("Red", "6'2\""),
    "title": "Season stats, 2024\nExported,today\n\n" + CLEAN,
    "padded title and groups": "Stats,,,,\n,,Game,Game,Game\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "comment": "# a, b, c, d, e, f\n" + CLEAN,
    "numbered": "# of row," + HEADER + "".join(f"\n{n},{row}" for n, row in enumerate(BODY.split())),
    "semicolons around commas": CLEAN.replace(",", ";")
    .replace("team", "a,b,c,d,e,f,g")
    .replace("Red", "R,e,d,,,,")
    .replace("Blue", "B,l,u,e,,,"),
    "units": f"{HEADER}\n,,,(count),%\n{BODY}",
    "empty rows": CLEAN.replace("Bo", "\n,,,,\n  \nBo") + "\n\n",
    "repeated header": CLEAN.replace("Bo", f"{HEADER}\nBo"),
    "totals": CLEAN + "Total,,2,1207,2.25\n",
    "full totals": CLEAN + "TOTAL,all,2,1207,2.25\n",
    "subtotals": CLEAN.replace("Bo", "Team Totals,Red,1,1200,0.5\nBo"),
    "footnote": CLEAN + "\nSource: the league's site\n",
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "gzipped": gzip.compress(CLEAN.encode()),
}


@pytest.fixture
def small_partitions(monkeypatch):
    monkeypatch.setattr(csv_input, "PARTITION_BYTES", 2000)


@pytest.mark.parametrize("way", RESAVED)
def test_a_resaved_file_reads_like_the_clean_one(tmp_path, way):
    assert values_of(saved(tmp_path, RESAVED[way]), **KINDS) == VALUES


def test_rows_that_are_not_data_are_counted_whichever_columns_are_read(tmp_path):
    path = saved(tmp_path, CLEAN + f"\n{HEADER}\nDee,Red,1,,\nTotal,,2,1207,2.25\n")
    for kinds in (KINDS, {"kills": "number"}):
        assert rows_of(path, **kinds).left_out == {"empty rows or notes": 1, "repeated headers": 1, "totals rows": 1}


def test_a_player_called_total_is_kept(tmp_path):
    path = saved(tmp_path, (CLEAN + BODY).replace("Cy", "Total"))
    assert values_of(path, player="text") == [("Ana",), ("Bo",), ("Total",)] * 2


def test_a_column_that_says_totals_throughout_is_data(tmp_path):
    path = saved(tmp_path, CLEAN.replace("Red", "Totals").replace("Blue", "Totals"))
    assert values_of(path, team="text") == [("Totals",)] * 3


def test_unnamed_repeated_and_pattern_like_columns_can_all_be_read(tmp_path):
    path = saved(tmp_path, ",name,Yds,Yds,^a$,*\n0,Ana,1,2,3,4\n")
    assert open_inputs(path)[0].columns == ("column 1", "name", "Yds", "Yds (2)", "column 5", "column 6")
    assert values_of(path, **dict.fromkeys(["Yds", "Yds (2)", "column 5", "column 6"], "number")) == [(1, 2, 3, 4)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\n" + CLEAN.replace("Bo", "\nBo").replace(",4,", ",four,"), "row 7, column 'kills': 'four'"),
        (CLEAN.replace("Bo", "Bo, Jr"), "row 3 has 6 cells, but the header has 5"),
        (CLEAN.replace("Blue,", ""), "row 3 has only 4 of the header's 5 cells. Add"),
        (CLEAN[:-8], "row 4 has only 3 of the header's 5 cells: the file is cut off"),
        (CLEAN.replace("Blue", '"Blue'), "row 3 opens a quote that never closes"),
        ("player;win;kills;share\nAna;1;1.234;2\n", "'1.234' could be 1234"),
        ("player;day;kills\nAna;01.02.2024;1.234\n", "'1.234' could be 1234"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "is cut off"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:10] + b"\xff" * 600, "is damaged"),
        ("", "is empty"),
        ("<!DOCTYPE html><html><head><title>Google Drive - Quota exceeded</title>", "Google Drive's 'quota exceeded'"),
        ("<html><body>Sign in, please</body></html>", "is a web page"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("Ana", "Zoë").encode("latin-1"), "not UTF-8"),
        ((CLEAN + BODY * 100 + "Zoë,Red,1,1,1\n").encode("latin-1"), "not UTF-8"),
        (b"PK\x03\x04\x14\0", "archive must be unpacked"),
        ('[{"player": "Ana", "win": 1}]', "holds JSON"),
        ("Just some words\n", "is not a table"),
    ],
)
def test_a_wrong_file_gets_a_message_that_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"games\.csv.*(?:{message})"):
        values_of(saved(tmp_path, text), **KINDS)


def test_a_file_that_changes_between_passes_is_refused(tmp_path):
    (partition,) = partitions_of(saved(tmp_path, CLEAN), **KINDS)
    saved(tmp_path, "Title\n" + CLEAN)
    with pytest.raises(InputError, match="has changed"):
        partition()


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@given(notes=st.lists(st.text('a,"\n', max_size=12).map("x{}y".format), min_size=1, max_size=8))
def test_partitions_never_cut_a_row_that_has_quoted_line_breaks(tmp_path_factory, quoting, notes):
    rows = [(str(number), notes[number % len(notes)]) for number in range(200)]
    csv.writer(text := io.StringIO(), quoting=quoting).writerows([("id", "note"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_input, "PARTITION_BYTES", 500)
        partitions = partitions_of(saved(tmp_path_factory.getbasetemp(), text.getvalue()), id="text", note="text")
    assert len(partitions) > 1
    assert [row for partition in partitions for row in partition().frame.rows()] == rows


@pytest.mark.parametrize(("letters", "few_quotes"), [("ab", 99), ('a,"\n', 99), ('a,"\n', -1)])
@given(data=st.data())
def test_well_formed_text_takes_the_quick_way_and_no_other_text_does(letters, few_quotes, data):
    rows = data.draw(st.lists(st.tuples(*[st.text(letters, min_size=1, max_size=9)] * 3), min_size=1, max_size=9))
    csv.writer(written := io.StringIO(), lineterminator="\n").writerows(rows)
    text, layout = written.getvalue().encode(), Layout(",", ("a", "b", "c"), 0, 2, 10, False, True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_rows, "_FEW_QUOTES", few_quotes)
        assert csv_rows.cells_in(text, layout, {"a": pl.String()}).rows() == [row[:1] for row in rows]
        for last in (
            b"a,b",
            b"a,b,c,d",
            b"a,b\na,b,c,d",
            b',b,"c',
            b'"a","6"",1\n"b","5"",2',
            b'a,b,"c\na,b,c\n',
            b' "a",b,c',
            b'"a,b",c',
        ):
            for columns in ("a", "ab"):
                assert csv_rows.cells_in(text + last, layout, dict.fromkeys(columns, pl.String())) is None


@pytest.mark.parametrize("few_quotes", [99, -1])
@pytest.mark.parametrize("columns", ["a", "ab", "abc"])
@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(ODD_CELLS), min_size=3, max_size=3), min_size=1, max_size=4))
def test_the_quick_ways_agree_with_the_slow_one_or_give_up(few_quotes, columns, rows):
    text, layout = "".join(",".join(row) + "\n" for row in rows), Layout(",", ("a", "b", "c"), 0, 2, 10, False, True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_rows, "_FEW_QUOTES", few_quotes)
        quick = csv_rows.cells_in(text.encode(), layout, dict.fromkeys(columns, pl.String()))
    if quick is not None:
        assert quick.fill_null("").rows() == csv_rows.irregular_cells(text, layout, columns, str).fill_null("").rows()


@pytest.mark.usefixtures("small_partitions")
def test_every_partition_follows_the_evidence_in_the_last_one(tmp_path):
    path = saved(tmp_path, "day;gold\n" + "01/02/2024;1.234\n" * 9000 + "13/02/2024;2,5\n")
    first = pickle.loads(pickle.dumps(partitions_of(path, day="date", gold="number")[0]))
    assert first().frame.row(0) == (datetime(2024, 2, 1), 1234)


def test_an_odd_cell_far_into_a_plain_column_is_read_or_located(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_input, "PARTITION_BYTES", 100_000)
    text = HEADER + "\n" + BODY * 4000
    assert values_of(saved(tmp_path, text + 'Dee,Red,W,"1,500",--\n'), **KINDS)[-2:] == [
        VALUES[2],
        ("Dee", 1, 1500, None),
    ]
    with pytest.raises(InputError, match="row 12002, column 'kills'"):
        values_of(saved(tmp_path, text + "Dee,Red,1,many,1\n"), **KINDS)


@pytest.mark.usefixtures("small_partitions")
def test_a_large_gzip_comes_in_partitions_that_outlive_its_unpacked_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "_MOST_UNPACKED_IN_MEMORY", 5000)
    partitions = partitions_of(saved(tmp_path, gzip.compress((CLEAN + BODY * 200).encode()), "games.csv.gz"), **KINDS)
    sent = pickle.loads(pickle.dumps(partitions))
    assert len(sent) > 3
    assert [row for partition in partitions for row in partition().frame.rows()] == VALUES * 201
    partitions[0].args[0].func.__self__.content._unpacked.unlink()
    assert [row for partition in sent for row in partition().frame.rows()] == VALUES * 201


@pytest.mark.parametrize("last", ["Cy,Red,1,4,1.5\n", 'Cy,"R\n\ned",1,4,1.5\n', "Cy,Red,W,4,1.5\n"])
def test_a_gzip_parsed_while_it_unpacks_loses_nothing(tmp_path, monkeypatch, last):
    monkeypatch.setattr(content, "_BLOCK_BYTES", 70_000)
    monkeypatch.setattr(csv_input, "_OVERLAP_BYTES", 0)
    path = saved(tmp_path, gzip.compress((HEADER + "\n" + BODY * 2000 + last * 5000).encode()), "games.csv.gz")
    assert values_of(path, **KINDS) == VALUES * 2000 + VALUES[2:] * 5000


@given(
    st.lists(st.sampled_from([*',,,;\t\n\n\r" #1a\0é', "player", "kills", "Total", "1.5", "\ufeff"]), max_size=40),
    st.booleans(),
)
def test_any_text_gives_rows_or_our_own_error(tmp_path_factory, parts, with_header):
    with suppress(InputError):
        path = saved(tmp_path_factory.getbasetemp(), CLEAN * with_header + "".join(parts))
        assert rows_of(path, **KINDS).frame.columns == list(KINDS)


@pytest.mark.parametrize(
    "name",
    ["2020_summer_100col", "2021_jan_117col", "2022_worlds_excel_123col", "2023_LCK_132col", "2026_CBLOL_165col"],
)
def test_real_copies_of_oracles_elixir_match_a_plain_reading(name):
    path = real(f"lol/oracle-copies/{name}.csv.gz")
    with gzip.open(path, "rt", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    form = "%m/%d/%Y %H:%M" if "excel" in name else "%Y-%m-%d %H:%M:%S"
    plain = [(row["gameid"], datetime.strptime(row["date"], form), float(row["kills"])) for row in rows]
    assert values_of(path, gameid="text", date="date", kills="number") == plain
    table = pw.read(path)
    assert len(table) + sum(table.left_out.values()) == len(rows)


@pytest.mark.parametrize(
    ("name", "cause"), [("team_rows_only_excel", "only team rows"), ("truncated_download", "row 996 .* cut off")]
)
def test_real_broken_copies_of_oracles_elixir_name_the_cause(name, cause):
    with pytest.raises(InputError, match=cause):
        pw.read(real(f"lol/oracle-copies/2023_{name}_123col.csv.gz"))
