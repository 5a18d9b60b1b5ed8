"""Rows passed as dicts, with a stat under another name or with fields that are simply more than the profile needs."""

import pytest

import pullweight as pw
from tests.providers.blitz_rows import tank
from tests.support import profile_for

PROFILE = profile_for("points", "rebounds", "assists")


def row(player, *without, **more):
    full = {"player": player, "win": player % 2, "points": 20, "rebounds": 5, "assists": 3, "jersey": 7}
    return {key: value for key, value in full.items() if key not in without} | more


@pytest.mark.parametrize("name", ["pts", "PTS", "pionts", "Point", "scored"])
def test_a_stat_under_another_name_is_named(name):
    with pytest.raises(pw.InputError, match=f"row 2 has the unknown field '{name}', and no 'points'"):
        pw.read([row(1), row(2, "points", **{name: 21}), row(3)], profile=PROFILE)


def test_so_is_one_that_no_row_has_rightly():
    with pytest.raises(pw.InputError, match=r"'points'.*'pts'"):
        pw.read([row(1, "points", pts=21)], profile=PROFILE)
    with pytest.raises(pw.InputError, match="It has 'pts', 'reb'"):
        pw.read([row(1, "points", "rebounds", pts=21, reb=4)], profile=PROFILE)


def test_so_is_one_that_a_provider_could_do_without():
    totals = tank(1, 100)
    assert len(pw.read([{key: value for key, value in totals.items() if key != "frags"} | {"max_frags": 3}])) == 1
    with pytest.raises(pw.InputError, match="unknown field 'frag', and no 'frags'"):
        pw.read([{"frag" if key == "frags" else key: value for key, value in totals.items()}])


@pytest.mark.parametrize(
    "other",
    [
        row(2, pts=21),
        row(2, "points"),
        row(2, points=None, pts=21),
        row(2, "points", "rebounds", "assists", reason="did not play", reason_code=3),
        row(2, "points", "rebounds", saves=4, conceded=1),
        row(2, "points", note="not recorded"),
    ],
)
def test_other_fields_and_stats_that_are_really_missing_are_accepted(other):
    assert len(pw.read([row(1), other, row(3)], profile=PROFILE)) == 3


def test_a_field_that_every_row_calls_by_an_unlike_name_is_named():
    rows = [{"player": "Ann", "win": 1, "kills": 3, "d": 2}]
    with pytest.raises(pw.InputError, match=r"needs the column 'k'.* It has 'kills', which the profile does not know"):
        pw.read(rows, profile={"columns": {"player": "player", "outcome": "win"}, "stats": {"k": "k", "d": "d"}})
