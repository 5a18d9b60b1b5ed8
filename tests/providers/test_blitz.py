import json
import logging
import pickle
from datetime import UTC, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from pullweight.store import StoreWriter
from tests.providers.blitz_rows import PER_BATTLE, add_snapshot, battles, reply, tank, tank_list, without_stats
from tests.support import real, run

ERROR = {"status": "error", "error": {"message": "INVALID_APPLICATION_ID", "code": 407, "value": "secret-key"}}


@pytest.fixture(scope="module")
def careers():
    return pw.simulate.tank_totals(200, 8, 4).rows


@pytest.fixture(scope="module")
def tanks(careers):
    return tank_list(sorted(set(careers["tank_id"])))


def test_simulated_totals_need_no_profile_and_score_as_with_their_own():
    simulated = pw.simulate.tank_totals(200, 8, 4)
    rows = simulated.rows.with_columns(pl.min_horizontal("battle_life_time", 420 * pl.col("battles")))
    table, plain = pw.read(rows), pw.read(rows, profile=simulated.profile)
    assert list(table.profile.stats) == list(PER_BATTLE)
    assert pw.fit(table).score(table, "row")["score"].equals(pw.fit(plain).score(plain, "row")["score"])


def test_a_reply_reads_like_the_same_flat_rows(tmp_path):
    rows = [tank(1, 10), tank(17, 4, frags=9)]
    (tmp_path / "reply.json").write_text(json.dumps(reply(*rows)))
    (tmp_path / "lines.jsonl").write_text("\n".join(json.dumps(reply(row)) for row in rows))
    flattened = pl.json_normalize(reply(*rows)["data"]["7"])
    shouted = pl.DataFrame(rows).rename(str.upper)
    for source in (reply(*rows), tmp_path / "reply.json", tmp_path / "lines.jsonl", flattened, shouted):
        assert_frame_equal(pw.read(source).frame, pw.read(rows).frame, check_dtypes=False)


def test_rows_without_battles_or_stats_are_left_out_and_counted():
    idle = tank(49, 1, **dict.fromkeys(set(PER_BATTLE) - {"battle_life_time"}, 0))
    table = pw.read(reply(tank(1, 10), tank(17, 0), without_stats(33, 50), idle))
    assert battles(table) == {"1": 10, "49": 1}
    assert table.left_out == {"with no battles": 1, "with battles but no stats": 1}


def test_an_impossible_life_time_is_missing():
    frame = pw.read([tank(1, 10, battle_life_time=4200), tank(17, 10, battle_life_time=4201)]).frame
    assert frame["stat:battle_life_time"].is_null().to_list() == [False, True]


def test_the_newest_snapshot_counts_whatever_the_order_even_if_it_has_fewer_battles():
    table = pw.read([tank(1, 30, 2), tank(1, 40, 1), tank(17, 5, 1), without_stats(17, 9, 2), tank(1, 3, account=8)])
    assert table.frame.select("player", "games").rows() == [(7, 30), (7, 5), (8, 3)]
    assert table.left_out == {"in older snapshots": 1, "with battles but no stats": 1}


def test_without_dates_the_row_with_most_battles_counts():
    rows = pl.DataFrame([tank(1, 40), tank(1, 30)]).drop("seen_at", "last_battle_time")
    assert battles(pw.read(rows)) == {"1": 40}


def test_an_account_is_one_player_as_text_and_as_a_number(tmp_path):
    pl.DataFrame([tank(1, 10, account=3_000_000_000)]).write_csv(tmp_path / "old.csv")
    assert battles(pw.read(tmp_path, reply(tank(1, 20, 5, account=3_000_000_000)))) == {"1": 20}


@pytest.mark.parametrize("layout", ["sorted", "shuffled", "repeated", "repeated across an edge"])
def test_streamed_rows_equal_held_ones(layout, careers, monkeypatch):
    rows = careers.with_columns(seen_at=1_700_000_000)
    newer = rows.with_columns(pl.col("battles", "seen_at") + 1)
    rows = {
        "sorted": rows,
        "shuffled": rows.sample(fraction=1, shuffle=True, seed=0),
        "repeated": pl.concat([rows, newer[::3]]).sample(fraction=1, shuffle=True, seed=0),
        "repeated across an edge": pl.concat([rows[:50], newer[49], rows[50:]]),
    }[layout]
    held = pw.read(rows)
    monkeypatch.setattr("pullweight.table.partitions.BATCH_ROWS", 50)
    streamed = pw.read(rows)
    assert len(streamed.partitions) > 10
    assert_frame_equal(
        pl.concat(partition().frame for partition in pickle.loads(pickle.dumps(streamed.partitions))), held.frame
    )
    assert streamed.left_out == held.left_out
    assert len(held) == careers.height


def test_errors_and_nulls_beside_good_replies_are_reported_without_the_key(caplog):
    with caplog.at_level(logging.INFO, "pullweight"):
        table = pw.read(reply(tank(1, 10)), ERROR, {"status": "ok", "data": {"8": None}})
    assert len(table) == 1
    assert "1 error ('INVALID_APPLICATION_ID') and 1 account without tanks" in caplog.text
    assert "secret-key" not in caplog.text


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (ERROR, "INVALID_APPLICATION_ID"),
        ({"status": "ok", "data": {"8": None}}, "without tanks"),
        (tank_list([1]), "No tank statistics"),
        (reply(tank(1, 10, hits="many")), "damaged.*all.hits"),
    ],
)
def test_replies_without_statistics_say_why(document, message):
    with pytest.raises(pw.InputError, match=message):
        pw.read(document)


def test_other_json_with_a_data_key_is_not_taken_for_a_reply():
    with pytest.raises(pw.InputError, match="No built-in profile"):
        pw.read({"status": "ok", "data": [{"name": "Ann", "points": 3}]})


def test_output_names_tanks_and_filters_take_tier_class_and_name(careers, tanks):
    table = pw.read(careers, tanks)
    rows = pw.fit(table).score(table.filter({"tier": 8, "class": "tank destroyer", "tank": "tank 49"}), "row")
    assert set(rows.select("tank", "cohort").rows()) == {("Tank 49", "tier 8 / tank destroyer / Tank 49")}


def test_a_flat_file_can_describe_its_own_tanks():
    frame = pw.read([tank(1, 5, tier=5, type="mediumTank", tank_name="T-34")]).frame
    assert frame.select("cohort:0", "cohort:1", "pick").row(0) == ("tier 5", "medium", "T-34")


def test_a_rare_tank_uses_its_class_and_an_unlisted_one_stands_alone(careers):
    listed = tank_list([1, 17, 33, 49, 999])
    model = pw.fit(pw.read(careers, listed))
    rows = model.score(pw.read([tank(999, 5), tank(65, 5), tank(5000, 5)], listed), "row")
    assert rows["cohort"].to_list() == ["tier 7 / heavy", "#65", None]
    assert rows["reason"].is_null().to_list() == [True, True, False]


@pytest.mark.parametrize("method", ["wss", "kitscore", "wn8"])
def test_models_with_and_without_a_tank_list_score_each_others_rows(method, careers, tanks, tmp_path):
    translated = tank_list([each["tank_id"] for each in tanks["data"].values()], "Char")
    tables = [pw.read(careers), pw.read(careers, tanks), pw.read(careers, translated)]
    expected = pw.fit(tables[0], method).score(tables[0], "row")["score"].to_list()
    for sample in tables[:2]:
        pw.fit(sample, method).save(tmp_path / "model.json")
        model = pw.load(tmp_path / "model.json")
        for table in tables:
            rows = model.score(table, "row")
            assert rows["score"].to_list() == pytest.approx(expected)
            assert rows["cohort"].str.starts_with("#").any() == (sample is table is tables[0])


def test_a_profile_of_ones_own_reads_replies():
    profile = {"columns": {"player": "account_id", "outcome": "wins", "games": "battles"}, "stats": {"xp": "xp"}}
    assert pw.read(reply(tank(1, 10, xp=5000)), profile=profile).frame["stat:xp"].to_list() == [5000]


@pytest.fixture
def store(tmp_path, careers, tanks):
    now = datetime.now(UTC)
    accounts = careers.select(pl.col("account_id").unique(maintain_order=True))
    common = {"seen_at": pl.lit(now), "region": pl.lit("eu")}
    members = accounts["account_id"][:5].to_list()
    StoreWriter(tmp_path).add(
        snapshots=accounts.with_columns(**common, nickname=pl.format("p{}", "account_id"), complete=True),
        tanks=careers.with_columns(seen_at=pl.lit(now)),
        vehicles=pl.DataFrame(list(tanks["data"].values())).with_columns(**common),
        clans=pl.DataFrame({"clan_id": [1], "tag": ["OAK"], "members": [members]}).with_columns(**common),
    )
    return tmp_path


def test_a_store_scores_like_its_rows_with_its_tank_list(store, careers, tanks):
    stored, flat = (pw.fit(table).score(table, "row") for table in (pw.read(store), pw.read(careers, tanks)))
    assert_frame_equal(
        *(rows.select("player", "tank", "cohort", "score") for rows in (stored, flat)), check_row_order=False
    )


def test_a_clan_leaderboard_ranks_its_members_against_everyone(store):
    everyone, clan = run("score", store).table, run("score", store, "--where", "clan=oak").table
    assert clan["rank"].to_list() == [1, 2, 3, 4, 5]
    assert_frame_equal(clan.drop("rank"), everyone.filter(team="OAK").drop("rank"))


def test_one_player_is_read_from_a_store_without_the_others(store):
    add_snapshot(store, 0, [(1, 12)])
    for where in ({"nickname": "ACE"}, {"account_id": 7}):
        table = pw.read(store, where=where)
        assert battles(table) == {"Tank 1": 12}
        assert len(table.unfiltered) == 1
    assert "Did you mean 'Ace'" in run("score", store, "--where", "nickname=Acee").err


@pytest.mark.parametrize(
    ("where", "message"),
    [("nickname=Nobody", "No player 'Nobody'"), ("clan=OAKS", "Did you mean 'OAK'"), ("account_id=-1", "No account")],
)
def test_someone_who_was_never_fetched_is_named_even_in_a_session(where, message, store):
    assert message in run("score", store, "--where", where, "--session", "today").err


@pytest.mark.parametrize("form", ["one store", "two stores", "flat", "streamed"])
def test_a_lesta_account_with_a_european_ones_id_is_somebody_else(form, tmp_path, monkeypatch):
    history = [(2, "eu", 10), (1.5, "ru", 900), (1, "eu", 14), (0, "ru", 901)]
    if form.endswith(("store", "stores")):
        folders = {"eu": tmp_path / "a", "ru": tmp_path / ("a" if form == "one store" else "b")}
        for days_ago, region, count in history:
            add_snapshot(folders[region], days_ago, [(1, count)], f"Ace_{region}", region=region)
        source = sorted(set(folders.values()))
    else:
        source = [
            tank(1, count, -days_ago, region=region, nickname=f"Ace_{region}") for days_ago, region, count in history
        ]
        source += [tank(1, 0, account=account, region="eu", nickname="Idle") for account in range(8, 20)]
        if form == "streamed":
            monkeypatch.setattr("pullweight.table.partitions.BATCH_ROWS", 2)

    def players(**options):
        return sorted(pw.read(source, **options).frame.select("player", "name", "games").rows())

    assert players() == players(where={"account_id": 7}) == [("7", "Ace_eu", 14), ("ru:7", "Ace_ru", 901)]
    assert players(session="3d") == [("7", "Ace_eu", 4), ("ru:7", "Ace_ru", 1)]
    for where in ({"nickname": "ace_ru"}, {"account_id": "ru:7"}, {"account_id": 7, "region": "ru"}):
        assert players(where=where) == [("ru:7", "Ace_ru", 901)]


def test_of_two_rows_of_one_moment_the_fuller_counts_in_any_order():
    rows = [tank(1, 10, hits=None), tank(1, 10)]
    assert [pw.read(each).frame["stat:hits"].item() for each in (rows, rows[::-1])] == [50, 50]


def test_a_store_that_is_named_twice_is_read_once(store):
    assert pw.read(store, store / ".." / store.name).left_out == pw.read(store).left_out


def test_an_empty_store_says_so(tmp_path):
    StoreWriter(tmp_path)
    assert "Nothing has been fetched" in run("score", tmp_path).err


def test_the_real_reply_equals_its_rows_in_the_real_flat_file():
    flat = pw.read(real("blitz/snapshots.csv"), where={"account_id": 995078015}).frame
    saved = pw.read(real("blitz/api/tanks_stats_80_tanks.json")).frame
    assert saved.height == 80
    assert_frame_equal(
        saved.drop("player"), flat.select(saved.columns).drop("player"), check_dtypes=False, check_row_order=False
    )


def test_the_real_folder_gives_careers_with_names_and_clans():
    rows = pl.read_csv(real("blitz/snapshots.csv")).sort("seen_at").unique(["account_id", "tank_id"], keep="last")
    frame = pw.read(real("blitz")).frame
    assert (frame.height, frame["games"].sum()) == (rows.height, rows["battles"].sum())
    assert not frame["pick"].cast(pl.String).str.starts_with("#").any()
    assert {"player_995078015", "player_499322369"} == set(frame["name"].drop_nulls())
    assert set(frame["team"].drop_nulls()) == {"EXMPL"}


def test_the_real_files_score_against_a_simulated_baseline():
    ids = pl.read_csv(real("blitz/snapshots.csv"))["tank_id"].unique().sort()
    simulated = pw.simulate.tank_totals(500, len(ids), 30).rows
    model = pw.fit(simulated.with_columns(ids.gather(simulated["tank_id"] // 16)))
    for source in ("blitz/snapshots.csv", "blitz/api", "blitz"):
        assert model.score(real(source), "row")["score"].null_count() == 0


def test_a_model_with_a_tank_list_knows_the_class_of_a_rare_tank_in_rows_without_one(careers, tmp_path):
    pw.fit(pw.read(careers, [tank(999, 5)], tank_list([1, 17, 33, 49, 999]))).save(tmp_path / "model.json")
    assert pw.load(tmp_path / "model.json").score([tank(999, 8)], "row")["cohort"].item() == "tier 7 / heavy"


def test_an_id_that_means_another_tank_in_lestas_list_is_not_scored_as_wargamings(careers):
    wargaming = careers.with_columns(tier=8, type=pl.lit("heavyTank"))
    lesta = careers.with_columns(
        pl.col("account_id") + 10**6, pl.col("damage_dealt") * 3, tier=8, type=pl.lit("AT-SPG")
    )
    assert pw.fit(wargaming).score(lesta, "row")["cohort"].unique().to_list() == ["tier 8"]
    together = pw.fit(pl.concat([wargaming, lesta]))
    for rows in (wargaming, lesta):
        assert_frame_equal(together.score(rows, "row"), pw.fit(rows).score(rows, "row"))
