"""What `init` makes of JSON objects with a key for each of many things, and of `NA` among names."""

import pytest

import pullweight as pw
from pullweight.diagnose import guess
from tests.files.reading import saved

ROWS = [
    {"game": n // 6, "team": "AB"[n % 2], "player": f"{'AB'[n % 2]}{'xyz'[n % 3]}", "result": "WL"[(n + n // 6) % 2]}
    for n in range(120)
]


@pytest.mark.parametrize(
    "units",
    [
        lambda n: {f"unit_{n * 7 + k}": k for k in range(20)},
        lambda n: {f"unit_{k}": n * k % 17 for k in range(300)},
        lambda n: {f"unit_{n * 7 + k}": {"dealt": k, "taken": n} for k in range(20)},
    ],
    ids=["sparse", "dense", "of objects"],
)
def test_keys_that_are_data_are_left_out_by_their_object(units):
    guessed = guess([row | {"stats": {"shots": n * 5 % 7, "damage": units(n)}} for n, row in enumerate(ROWS)])
    assert list(guessed.profile().stats.values()) == ["stats.shots"]
    assert "#     stats.damage: " in guessed.toml


def test_players_without_id_and_name_are_not_one_player(tmp_path):
    def line(n, row):
        who = "NA,NA" if row["player"] in ("Ax", "Ay") else f"{100 + n % 6},{row['player']}"
        return f"{who},{row['game']},{row['team']},{row['result']},{n * 5 % 7}\n"

    path = saved(tmp_path, "ID,player,game,team,result,shots\n" + "".join(map(line, range(120), ROWS)))
    table = pw.read(path, profile=pw.guess_profile(path))
    assert table.profile.columns.game == "game"
    assert table.left_out == {"with no player": 40}
