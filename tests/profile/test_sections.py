import polars as pl
import pytest

import pullweight as pw
from pullweight.profile import load_profile, profile_keys
from tests.support import profile_for, random_rows, run


def test_a_stored_profile_comes_back_equal():
    for name in ("lol", "blitz"):
        assert load_profile(profile_keys(load_profile(name))) == load_profile(name)


def test_a_section_is_read_whatever_its_case_and_spacing():
    typed = profile_for("a", Sheep={"Max Divisor": 1.5, "Terms": {"bonus": "b / 100"}})
    assert load_profile(typed) == load_profile(
        profile_for("a", sheep={"max_divisor": 1.5, "terms": {"bonus": "b / 100"}})
    )


@pytest.mark.parametrize(
    ("section", "message"),
    [({"shep": {"win": 0}}, r"\[shep\].*'sheep'"), ({"sheep": {"wins": 0}}, r"`sheep.wins`.*'win'")],
)
def test_a_misspelt_section_or_key_is_named(section, message):
    with pytest.raises(pw.ProfileError, match=message):
        pw.fit(random_rows(), "sheep", profile=profile_for("a", **section))


def test_an_optional_column_may_be_absent():
    profile = profile_for("a", "z")
    with pytest.raises(pw.InputError, match="'z'"):
        pw.read(random_rows(), profile=profile)
    assert pw.read(random_rows(), profile=profile | {"optional": ["Z"]}).frame["stat:z"].count() == 0


def test_the_profiles_method_is_the_default(tmp_path):
    rows = random_rows()
    rows.write_csv(tmp_path / "rows.csv")
    (tmp_path / "p.toml").write_text(
        'method = "Sheep"\n[columns]\nplayer = "player"\noutcome = "win"\n[stats]\na = "a"'
    )
    assert pw.fit(rows, profile=tmp_path / "p.toml").method.name == "sheep"
    assert pw.fit(rows, "wss", profile=tmp_path / "p.toml").method.name == "wss"
    assert run("fit", tmp_path / "rows.csv", "--profile", tmp_path / "p.toml", "-o", tmp_path / "m.json").code == 0
    assert pw.load(tmp_path / "m.json").method.name == "sheep"
    with pytest.raises(pw.ProfileError, match="method is 'shep'"):
        pw.fit(rows, profile=profile_for("a", method="shep"))


def test_a_method_has_its_own_stats(tmp_path):
    rows = random_rows()
    own = {"stats": {"c": "c"}, "without": ["b"]}
    table = pw.read(rows, profile=profile_for("a", "b", wss=own, directions={"b": "higher", "c": "higher"}))
    pw.fit(table).save(tmp_path / "m.json")
    model = pw.load(tmp_path / "m.json")
    assert model.profile == table.profile
    assert model.score(rows.drop("b")).equals(pw.fit(rows, profile=profile_for("a", "c")).score(rows))
    assert pw.fit(table, "kitscore").method.stats == ["a", "b"]


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"stats": {"a": "2 * a"}}, "two formulas"),
        ({"without": ["z"]}, "wss.without names 'z'"),
        ({"without": ["a"]}, r"needs \[stats\]"),
        ({"min_stats": 2}, "only 1 stats"),
        ({"stats": ["b"]}, "wss.stats"),
        ({"weights": {}}, "wss.weights.*without"),
    ],
)
def test_a_fault_in_a_methods_stats_is_named(section, message):
    with pytest.raises(pw.ProfileError, match=message):
        pw.fit(random_rows(), profile=profile_for("a", wss=section))


def test_in_lol_deaths_move_every_method_but_are_no_stat_of_the_sheep_score():
    rows = pw.simulate.league(games=60).rows
    model = pw.fit(rows)
    assert model.score(rows.with_columns(pl.col("deaths") + 3))["score"].mean() < model.score(rows)["score"].mean() - 10
    assert "deaths" in pw.fit(rows, "kitscore").method.stats
    assert len(pw.fit(rows, "sheep").method.stats) == 11


def test_a_profile_extends_a_built_in_one():
    assert load_profile({"extends": "LoL"}) == load_profile("lol")
    stats = {"cc_per_minute": False, "gold_share": "gold / TEAM_SUM(gold)"}
    changes = {"extends": "lol", "Stats": stats, "method": "sheep", "sheep": {"win": 0}, "columns": {"league": False}}
    model = pw.fit(pw.simulate.league(games=60).rows, profile=changes)
    assert model.method.stats[-2:] == ["vision_per_minute", "gold_share"]
    assert (model.method.section.win, model.method.section.poor_fit, model.profile.columns.league) == (0, 0.05, None)
    with pytest.raises(pw.ProfileError, match="extends 'dota'"):
        load_profile({"extends": "dota"})
