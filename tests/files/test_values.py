from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from math import isfinite

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pullweight.core.errors import InputError
from pullweight.files.values import kind_of
from tests.files.reading import values_of


def read(kind, *cells, **others):
    return [value for (value,) in values_of(pl.DataFrame({"x": cells, **others}), x=kind)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["+7", " 3 ", "-2", "1e3", "\N{MINUS SIGN}4", "(5)", "6-", "\uff11\uff12"], [7, 3, -2, 1000, -4, -5, -6, 12]),
        (["12.5%", "0%", "7 %"], [12.5, 0, 7]),
        (["39,693", "87,180,363", "336"], [39693, 87180363, 336]),
        (["1,200", "336"], [1200, 336]),
        (["1.234", "2,5", "1.234.567,25"], [1234, 2.5, 1234567.25]),
        (["1,234", "0,5", "12,5%"], [1.234, 0.5, 12.5]),
        (["1 234,5", "1\xa0000", "2'000"], [1234.5, 1000, 2000]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["2,105h", "1,002,003h", "7h"], [2105, 1002003, 7]),
        (["34:12", "1:02:30", "0:30.6", "125:00", "12"], [34.2, 62.5, 0.51, 125, 12]),
        (["2h", "45m", "1h 30m", "PT34M12.00S", "90 s"], [120, 45, 90, 34.2, 1.5]),
        (["12.3k", "1M", "$5.50", "$2bn"], [12300, 1e6, 5.5, 2e9]),
        (["900k", "1.2m", "950"], [9e5, 1.2e6, 950]),
        (["850000", "1.2m"], [85e4, 1.2e6]),
        (["$1.2m", "$900"], [1.2e6, 900]),
        (["1H 5M", "45M"], [65, 45]),
        (["1.85m", "2m"], [1.85, 2]),
        (["PT45S"], [0.75]),
        (["1 pt", "2 pts"], [1, 2]),
        (["50%", "45", "1", "0"], [50, 45, 1, 0]),
        (["0.4%", "0.5"], [0.4, 0.5]),
        (["TRUE", "false", "Yes", "no"], [1, 0, 1, 0]),
    ],
)
def test_numbers_read_as_people_spell_them(cells, expected):
    assert read("number", *cells) == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["number", "outcome", "date"])
def test_words_for_no_value_are_missing_and_never_zero(kind):
    cells = ["", " ", "-", "--", "NA", "n/a", "NaN", "NULL", "None", "#DIV/0!", "inf", "DNP", "Did Not Play", None]
    assert read(kind, *cells) == [None] * len(cells)


@pytest.mark.parametrize("cell", ["12abc", "1O", "5-12", "1.2.3", "1,5", "12:75", "#REF!", "1 2", "W", "3 ft 2"])
def test_a_bad_number_names_its_row_and_column(cell):
    with pytest.raises(InputError, match=f"row 3, column 'x': '{cell}' is not a number"):
        read("number", "1.5", "2.5", cell)


def test_a_bad_cell_in_a_long_column_of_few_values_names_its_own_row():
    with pytest.raises(InputError, match="row 9001, column 'x': 'maybe' is not an outcome"):
        read("outcome", *["W", "L", None] * 3000, "maybe")


MIXED_UNITS = [
    *(("82 kg", "180 lbs"), ("50%", "0.5"), ("100%", "1"), ("$5", "€5"), ("900k", "2h"), ("5%", "2k"), ("5%", "3 kg")),
    *(("34:12", "2052"), ("34:12", "0.0237"), ("2h", "45"), ("1.85m", "185cm")),
]


@pytest.mark.parametrize("cells", MIXED_UNITS)
def test_units_that_cannot_be_converted_must_agree(cells):
    with pytest.raises(InputError, match="same unit") as error:
        read("number", *cells)
    assert all(repr(cell) in str(error.value) for cell in cells)


def test_other_columns_settle_a_decimal_mark():
    assert read("number", "1,234", share=["0.5"]) == [1234]
    assert read("number", "1,234", share=["0,5"]) == [1.234]
    assert read("number", "1.234", share=["0,5"]) == [1234]


def test_a_mark_that_nothing_settles_is_refused_with_both_readings():
    with pytest.raises(InputError, match=r"row 1, column 'x': '1,234' could be 1234 or the fraction 1\.234"):
        read("number", "1,234", "2,345")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["W", "l", "D", "T", "Victory", "Defeat", "won", "Lost", "1", "0"], [1, 0, 0.5, 0.5, 1, 0, 1, 0, 1, 0]),
        (["W 102-98", "L, 1-3", "W (+7)", "L (OT)", "OTL", "W 3-2 (2OT)"], [1, 0, 1, 0, 0, 1]),
        (["T", "F"], [1, 0]),
        (["V", "D", "N"], [1, 0, 0.5]),
        (["Y", "N"], [1, 0]),
        ([True, False], [1, 0]),
    ],
)
def test_outcomes_read_as_people_spell_them(cells, expected):
    assert read("outcome", *cells) == expected


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31 18:30", "2024-01-31T18:30:00Z", "2024-01-31 18:30:00 UTC", "2024-01-31T18:30:00.000000"),
        *("2024-02-01T00:00:00+05:30", "2024-01-31 10:30:00 -0800", "2024-01-31 13:30 EST", "2024/1/31 18:30"),
        *("1/31/2024 6:30 PM", "31/01/24 18:30", "31.01.2024, 18:30", "31-Jan-2024 18:30", "Jan 31st, 2024 at 6:30pm"),
        *("Wed, 31 Jan 2024 18:30:00 GMT", "Wed Jan 31 18:30:00 2024", "1706725800", 1706725800, 1706725800000),
        *(45322.770833333, datetime(2024, 1, 31, 18, 30), datetime(2024, 1, 31, 18, 30, tzinfo=UTC)),
    ],
)
def test_moments_come_out_in_utc(cell):
    assert read("date", cell) == [datetime(2024, 1, 31, 18, 30)]


def test_a_zoned_column_comes_out_in_utc():
    frame = pl.DataFrame({"x": [datetime(2024, 1, 31, 13, 30)]}).select(pl.col("x").dt.replace_time_zone("US/Eastern"))
    assert values_of(frame, x="date") == [(datetime(2024, 1, 31, 18, 30),)]


@pytest.mark.parametrize("cell", ["2024-02-01", "20240201", 20240201, "01.02.2024", "Feb 1, 2024", date(2024, 2, 1)])
def test_days_start_at_midnight(cell):
    assert read("date", cell) == [datetime(2024, 2, 1)]


def test_other_dates_settle_which_number_is_the_day():
    assert read("date", "01/02/2024", "13/02/2024")[0] == datetime(2024, 2, 1)
    assert read("date", "01/02/2024", "02/13/2024")[0] == datetime(2024, 1, 2)
    assert read("date", "01/02/2024", born=["25/12/1999"]) == [datetime(2024, 2, 1)]
    with pytest.raises(InputError, match="'01/02/2024' could be 2024-02-01 or 2024-01-02"):
        read("date", "01/02/2024", "03/02/2024")
    with pytest.raises(InputError, match=r"row 3.*has the day second"):
        read("date", "13/02/2024", "14/02/2024", "02/13/2024")


@pytest.mark.parametrize("cell", ["2024-02-30", "31/04/2024", "soon", "Jan 2024", "18:30", "2024-01-01 31:00", "7"])
def test_a_bad_date_is_refused(cell):
    with pytest.raises(InputError, match=r"row 2.*is not a date"):
        read("date", "2024-01-01", cell)


def test_dates_that_may_start_with_a_short_year_are_refused():
    assert read("date", "24-10-13", "25-10-13")[0] == datetime(2013, 10, 24)
    with pytest.raises(InputError, match="could start or end with its year"):
        read("date", "24-10-13", "24-10-14")


def test_ids_keep_every_digit_and_lose_only_padding():
    cells = ["007", "18392557182634749970", " Bo ", "17.0", "13.10", "Jose\u0301", "A\xa0B"]
    assert read("text", *cells) == ["007", "18392557182634749970", "Bo", "17", "13.10", "Jos\xe9", "A B"]
    assert read("text", 17.0, float("nan"), 2.5) == ["17", None, "2.5"]
    assert read("text", 17, None) == [17, None]


@given(st.lists(st.text("ab .0\t", max_size=4), min_size=1, max_size=5))
def test_a_cell_of_text_reads_the_same_whatever_is_beside_it(cells):
    assert read("text", *cells) == read("text", *cells, " é")[:-1]


def test_na_and_none_are_names_except_among_numbers():
    assert read("text", "NA", "EU", "None", "NULL", "") == ["NA", "EU", "None", None, None]
    assert read("text", "NA", "17") == [None, "17"]


@pytest.mark.parametrize("word", ["NA", "nan", "NaN", "None", "null"])
def test_a_word_for_missing_is_a_nickname_unless_the_data_uses_it_so(word):
    assert read("id", word, "Bo", kills=["1", "2"], region=[word, "EU"]) == [word, "Bo"]
    for others in ({"kills": ["1", word]}, {"day": ["2024-01-01", word]}, {"playerId": [word, "abc"]}):
        assert read("id", word, "Bo", **others) == [None, "Bo"]
        assert read("text", word, "EU", **others) == [word, "EU"]
    assert values_of([{"user_id": word}, {"user_id": "abc"}], user_id="id") == [(None,), ("abc",)]


@pytest.mark.parametrize("cell", ["1.83926E+19", 1.8392557182634749970e19])
def test_an_id_that_was_rounded_is_refused(cell):
    with pytest.raises(InputError, match="lost its last digits"):
        read("text", cell)


@pytest.mark.parametrize("cell", [timedelta(minutes=34, seconds=30), time(0, 34, 30), Decimal("34.5")])
def test_typed_lengths_of_time_are_minutes(cell):
    assert read("number", cell) == [34.5]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [(["1", "2%"], "number"), (["W", "L"], "outcome"), (["01/02/2024"], "date"), (["1", "Bo"], "text")],
)
def test_the_kind_of_a_column_is_the_first_that_all_its_cells_have(cells, kind):
    assert kind_of(pl.Series(cells)) == kind


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=6), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_grouped_number_reads_back(hundredths, marks):
    cells = [f"{each / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in hundredths]
    assert read("number", *cells) == [each / 100 for each in hundredths]


@given(st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1)), st.integers(-48, 56))
def test_any_moment_with_an_offset_reads_back(moment, quarters):
    local = moment.replace(tzinfo=UTC).astimezone(timezone(timedelta(minutes=15 * quarters)))
    assert read("date", local.isoformat()) == [moment]


FRAGMENTS = [*"0123456789.,:-+/ %()ehmkTZW\0é٣²", "2024", "12", "000", "jan", "pm", "e999", "PT", "kg", "NA", "1" * 30]
CELLS = st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join) | st.text(max_size=8)


@pytest.mark.parametrize("kind", ["number", "outcome", "date", "text", "id"])
@given(
    st.one_of(
        st.lists(cells | st.none(), min_size=1, max_size=3)
        for cells in (CELLS, st.floats(), st.integers(-(2**63), 2**63 - 1))
    )
)
def test_any_cells_give_values_or_our_own_error(kind, cells):
    with suppress(InputError):
        values = read(kind, *cells)
        assert len(values) == len(cells)
        assert all(isfinite(value) for value in values if isinstance(value, float))
