"""Which columns `init` takes for stats, which way each is better, and what it shows."""

import numpy as np
import polars as pl
import pytest
from polars import col

import pullweight as pw
from pullweight.diagnose import guess
from pullweight.diagnose.guess.deeds import deed_in
from pullweight.diagnose.guess.vocabulary import words
from tests.diagnose.box_scores import (
    FIGURES,
    GAMES,
    HOME,
    NOISE,
    PLAIN,
    ROWS,
    WON,
    either,
    table_of,
)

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


def test_mistakes_that_grow_with_playing_time_weigh_less_in_the_sheep_score():
    minutes = (25 + 8 * NOISE).clip(2).round()
    rows = PLAIN.with_columns((col(*FIGURES) * minutes).round(), minutes=minutes)
    assert pw.guess_profile(rows).sections["sheep"]["weights"] == {"deaths": 0.25}


def test_leaks_are_found_by_name_and_by_their_values():
    margin = col("own") - col("other")
    rows = GAMES.with_columns(
        plus_minus=NOISE.round(),
        swing=margin + (col("damage") - col("damage").mean().over("game_id", "team")) / 100,
        stars=(WON & (NOISE > 1)).cast(int),
        coins=100 * WON + 10 * NOISE,
    )
    guessed = guess(rows)
    assert list(guessed.profile().stats) == list(FIGURES)
    for reason in ("swing: its sign", "stars: only winners", "coins: it is nearly the result", "own, other"):
        assert reason in guessed.toml


def test_stats_that_follow_from_others_are_left_out():
    near = col("kills") // 3 + (NOISE > 0)
    rows = PLAIN.with_columns(
        (col("kills") / col("deaths").clip(1)).round(2).alias("k/d"),
        spread=col("kills") - col("deaths"),
        frags="kills",
        near_damage=near * 200,
        far_damage=col("damage") - near * 200,
    )
    assert list(pw.guess_profile(rows).stats) == list(FIGURES)


def test_attempts_become_misses_even_from_cells_such_as_5_12():
    misses = (3 + NOISE).round().clip(0).cast(int)
    made = (col("damage") // 400).cast(int)
    for columns in ({"FGM": made, "FGA": made + misses}, {"FG": pl.format("{}-{}", made, made + misses)}):
        assert table_of(PLAIN.with_columns(**columns)).frame["stat:fg_missed"].to_list() == misses.to_list()


def test_counts_become_rates_only_if_they_grow_with_the_games_length():
    seconds = 1200 + col("game_id") * 397 % 1500
    rows = PLAIN.with_columns(duration=seconds, damage=col("damage") * seconds / 60)
    table = table_of(rows)
    assert list(table.profile.stats) == ["kills", "deaths", "damage_per_minute"]
    assert table.frame["stat:damage_per_minute"].to_numpy() == pytest.approx(PLAIN["damage"].to_numpy())


def test_zeros_of_another_mode_or_an_unrecorded_game_are_missing():
    hill, unrecorded = col("game_id") % 2 == 0, col("game_id") < 7010
    rows = PLAIN.with_columns(
        mode=either(hill, pl.lit("Hill"), pl.lit("Bomb")),
        captures=either(hill, (2 + NOISE).round().clip(0), 0),
        damage=either(unrecorded, 0, "damage"),
    )
    frame = table_of(rows).frame
    assert frame["stat:captures"].is_null().equals(rows.select(~hill).to_series())
    assert frame["stat:damage"].is_null().equals(rows.select(unrecorded).to_series())
    assert frame["stat:kills"].null_count() == 0


def test_blanks_are_zeros_only_in_a_tally_that_has_no_zero():
    tally = (NOISE + 1).round().clip(0).cast(int)
    rows = PLAIN.with_columns(steals=tally.replace(0, None), blocks=pl.when(HOME).then(tally.reverse()))
    table = table_of(rows).frame
    assert table["stat:steals"].to_list() == tally.to_list()
    assert table["stat:blocks"].null_count() == PLAIN.height / 2


@pytest.mark.parametrize(
    "cells",
    [
        {"KDA": pl.concat_str(FIGURES, separator="/").str.strip_suffix(".0")},
        {"K (hs)": pl.format("{} ({})", "kills", col("kills") // 2), "D": col("deaths")},
    ],
)
def test_figures_that_share_a_cell_are_taken_out(cells):
    table = table_of(PLAIN.with_columns(**cells).drop(FIGURES)).frame
    assert (table["stat:k"].to_list(), table["stat:d"].to_list()) == (
        PLAIN["kills"].to_list(),
        PLAIN["deaths"].to_list(),
    )


def test_a_stat_counts_once_beside_its_rate_its_power_play_share_and_its_difference():
    minutes = 10 + pl.int_range(pl.len()).hash(0) % 15
    rows = ROWS.select(
        "game_id", "team", "player", "result", hits="deaths", hits_per_60=60 * col("deaths") / minutes,
        time_on_ice_per_game=minutes, goals="kills", pp_goals=col("kills") // 3,
        **{"K-D (+/-)": pl.format("{}-{} (+1)", col("damage") % 17, col("damage") % 13)},
    )  # fmt: skip
    assert set(pw.guess_profile(rows).stats) == {"hits", "goals", "k", "d"}


def test_runs_are_good_beside_runs_conceded():
    rows = ROWS.select(
        "game_id", "team", "player", "result", runs="kills", runs_conceded="deaths", overs=col("damage") % 5
    )
    assert pw.guess_profile(rows).directions == {"runs": "higher", "runs_conceded": "lower"}


def test_forced_errors_are_ones_own_beside_unforced_ones_and_turnovers_caused_are_not():
    figures = {"forced_errors": "deaths", "unforced_errors": col("damage") % 5, "cause_turn_over": "kills"}
    directions = pw.guess_profile(ROWS.select("game_id", "team", "player", "result", **figures)).directions
    assert directions == {"forced_errors": "lower", "unforced_errors": "lower", "cause_turn_over": "higher"}
