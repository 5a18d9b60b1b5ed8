"""Which columns `init` takes for stats, which way each is better, and what it shows."""

import numpy as np
import polars as pl
import pytest
from polars import col

import pullweight as pw
from pullweight.diagnose import guess
from pullweight.diagnose.guess.deeds import deed_in
from pullweight.diagnose.guess.vocabulary import words
from tests.diagnose.box_scores import FIGURES, GAMES, NOISE, PLAIN, WON, either, table_of

LOST = col("result") == "L"


def counts(mean, seed):
    return pl.Series(np.random.default_rng(seed).poisson(mean, PLAIN.height))


@pytest.mark.parametrize(
    ("good", "names"),
    [
        (True, "key_passes, foulsDrawn, Frees For, forced_fumbles, Turnovers Won, penalties_saved, SV, OREB, 3PM, xG"),
        (True, "kills per death, K/D, tackleBreaks, Faltas recibidas, Rebotes, Défesas, подборы, 助攻, headshotkills"),
        (False, "TOV, PIM, yellow_cards, own_goals, tackles_missed, goalMisses, dribbled_past, demos_taken, Clangers"),
        (False, "Frees Against, passing_interceptions, firstdeaths, Pérdidas, Fehlpässe, Cartões, 失误, deaths per 10"),
        (None, "damage_taken, shots_against, boost_lost, distance, QZX"),
    ],
)
def test_names_say_whether_a_deed_is_good(good, names):
    found = {name: (deed := deed_in(words(name))) and deed.good for name in names.split(", ")}
    assert found == dict.fromkeys(found, good)


def test_a_name_beats_the_data_and_a_direction_from_the_data_is_marked():
    busy = either(LOST, counts(5, 1), counts(3, 2))
    guessed = guess(PLAIN.with_columns(saves=busy, zq=either(LOST, counts(5, 3), counts(3, 4))))
    expected = {"kills": "higher", "deaths": "lower", "damage": "higher", "saves": "higher", "zq": "lower"}
    assert guessed.profile().directions == expected
    marked = [line.split()[0] for line in guessed.toml.splitlines() if "from the data" in line]
    assert marked == ["zq"]


def test_a_fantasy_total_is_no_stat_but_tells_what_unknown_codes_are_worth():
    rows = PLAIN.with_columns(zq=either(LOST, counts(5, 1), counts(3, 2)), zr=counts(2, 3))
    profile = pw.guess_profile(rows.with_columns(pontos=1.5 * col("zq") - 2 * col("zr") + col("kills") / 2))
    assert list(profile.stats) == [*FIGURES, "zq", "zr"]
    assert (profile.directions["zq"], profile.directions["zr"]) == ("higher", "lower")


def test_numbers_that_are_not_play_are_left_out():
    so_far = pl.int_range(1, pl.len() + 1).over("player")
    rows = PLAIN.with_columns(
        counts(30, 1).alias("Jumper.No."), counts(90, 2).alias("Career.Games"), toi_minutes=counts(15, 3) + 1,
        netPoints=counts(9, 4), tally=so_far, form=(col("kills").cum_sum().over("player") + 9) ** 0.5,
        key_passes=counts(2, 5),
    )  # fmt: skip
    profile = pw.guess_profile(rows)
    assert (list(profile.stats), profile.columns.duration) == ([*FIGURES, "key_passes"], "toi_minutes")


def test_goals_stay_beside_their_attempts_and_misses():
    rows = PLAIN.with_columns(goals=counts(6, 1), goalMisses=counts(2, 2))
    profile = pw.guess_profile(rows.with_columns(goalAttempts=col("goals") + col("goalMisses")))
    assert list(profile.stats) == [*FIGURES, "goals", "goal_misses"]


def test_a_missed_three_is_charged_once():
    rows = PLAIN.with_columns(FG3M=counts(1, 1), FTM=counts(2, 2)).with_columns(
        FG3A=col("FG3M") + counts(2, 3), FGM=col("FG3M") + counts(3, 4), FTA=col("FTM") + counts(1, 5)
    )
    stats = pw.guess_profile(rows.with_columns(FGA=col("FGM") + col("FG3A") - col("FG3M") + counts(3, 6))).stats
    assert [formula for formula in stats.values() if " - " in formula] == ["FTA - FTM", "FGA - FGM"]


def test_deeds_outlast_their_zones_and_a_crowd_of_other_measures():
    deeds = ["saves", "shots", "passes", "touches", "interceptions", "clearances", "blocks"]
    zones = {
        f"{deed} {zone} zone": counts(1, [n, len(zone)]) for n, deed in enumerate(deeds) for zone in ("own", "middle")
    }
    wholes = {f"{deed} all zones": zones[f"{deed} own zone"] + zones[f"{deed} middle zone"] for deed in deeds}
    measures = {f"z{'q' * n}": counts(20, 100 + n) + WON for n in range(1, 41)}
    assert list(pw.guess_profile(PLAIN.with_columns(**zones, **wholes, **measures)).stats) == [*FIGURES, *deeds]


def test_what_a_keeper_lets_in_is_a_leak_under_any_name_and_their_saves_are_kept():
    keeper = col("role") == "top"
    rows = GAMES.with_columns(
        goals=either(col("role") == "mid", "own", 0),
        zq=either(keeper, "other", 0),
        saves=pl.when(keeper).then(counts(3, 1)),
    )
    assert set(pw.guess_profile(rows.drop("own", "other")).stats) == {*FIGURES, "goals", "saves"}


def test_the_box_score_to_show_has_a_final_score_only_if_it_agrees_with_the_result():
    rows = GAMES.with_columns(
        assists=counts(3, 1), accuracy=(0.5 + NOISE / 10), duration=1800 + col("game_id") % 9 * 60
    )
    show = table_of(rows.rename({"own": "team_score"})).profile.show
    assert (show.final_score, show.length, show.shares) == ("team_score", "duration / 60", ("accuracy",))
    assert show.stats == {"kda": ("kills", "deaths", "assists"), "damage": "damage", "accuracy": "accuracy"}
    assert pw.guess_profile(PLAIN.with_columns(goals=counts(1, 1))).show.final_score is None


def test_impact_is_the_method_and_also_gets_rare_deeds_and_special_kinds():
    rows = PLAIN.with_columns(OREB=counts(1, 1), DREB=counts(3, 2), red_cards=pl.int_range(pl.len()) % 120 == 7)
    rows = rows.with_columns(
        col("red_cards").cast(int), REB=col("OREB") + col("DREB"), duration=30 + col("game_id") % 9
    )
    guessed = guess(
        pl.concat([rows, rows.with_columns(col("game_id") + 90, date=col("date").str.replace("2024", "2025"))])
    )
    profile = guessed.profile()
    assert (profile.method, list(profile.stats)) == ("impact", [*FIGURES, "reb"])
    impact = profile.for_method("impact")
    assert list(impact.stats) == [*FIGURES, "reb", "oreb", "red_cards"]
    assert impact.directions["red_cards"] == "lower"
    assert "playing_time = false" in guessed.toml
    assert "OREB" not in guessed.toml.partition("Left out")[2]


@pytest.mark.parametrize(("beside", "hits", "strikeouts"), [("b_rbi", "higher", "lower"), ("b_er", "lower", "higher")])
def test_a_name_is_read_beside_the_others(beside, hits, strikeouts):
    figures = {name: counts(2, seed) for seed, name in enumerate([beside, "b_h", "b_so", "b_hr"])}
    directions = pw.guess_profile(PLAIN.drop(FIGURES).with_columns(**figures)).directions
    assert (directions["h"], directions["so"]) == (hits, strikeouts)


def test_a_figure_of_unknown_direction_stays_only_where_there_is_little_else():
    rows = PLAIN.with_columns(qzx=counts(4, 1))
    assert "qzx" in pw.guess_profile(rows).stats
    assert "qzx" not in pw.guess_profile(rows.with_columns(assists=counts(3, 2))).stats


def test_stats_get_names_that_a_fan_would_write():
    rows = PLAIN.with_columns(xG=counts(2, 1), SoT=counts(2, 2), faceOffWins=counts(3, 3), landed=counts(5, 4))
    rows = rows.with_columns(
        faceoffTaken=col("faceOffWins") + counts(3, 5),
        strikes=pl.format("{} of {}", "landed", col("landed") + counts(4, 6)),
        bowler=counts(40, 7),
    )
    assert list(pw.guess_profile(rows.drop("landed")).stats) == [
        *(*FIGURES, "xg", "sot", "face_off_wins"),
        *("faceoff_lost", "strikes_made", "strikes_missed"),
    ]


def test_what_is_mostly_a_good_deed_never_costs_points_because_losers_have_more():
    rows = PLAIN.with_columns(hits=counts(2, 1) + LOST * 2)
    assert pw.guess_profile(rows).directions["hits"] == "higher"


def test_a_keeper_is_also_judged_by_the_share_of_shots_saved():
    keeper = col("role") == "top"
    rows = GAMES.with_columns(saves=keeper * (counts(6, 1) + 1), goals_against=keeper * col("other"))
    table = table_of(rows.drop("own", "other"))
    wanted = rows.select(pl.when(keeper).then(col("saves") / (col("saves") + col("other")))).to_series()
    np.testing.assert_allclose(table.frame["stat:save_share"], wanted, rtol=1e-6)
    assert table.profile.directions["save_share"] == "higher"
    assert "goals_against" not in table.profile.stats
