import gzip
import json
from datetime import UTC, datetime
from itertools import permutations

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from pullweight.store import StoreWriter
from tests.providers.blitz_rows import add_snapshot
from tests.support import real, run

POSITIONS = ("TOP", "JUNGLE", "MIDDLE", "BOTTOM", "UTILITY")
CHAMPIONS = (
    "MonkeyKing",
    "FiddleSticks",
    "Leblanc",
    "Kaisa",
    "Renata",
    "KSante",
    "JarvanIV",
    "Ahri",
    "MissFortune",
    "Nunu",
)
ROLES = ["top", "jungle", "mid", "bot", "support"]
RAW = {
    "columns": {"player": "player_id", "outcome": "win", "game": "game_id"},
    "stats": {name: name for name in ("minutes", "solo_kills", "gold_diff", "xp_diff", "cs_diff", "crowd_control")},
}


def match(number=100001, each=lambda slot: {}, **changes):
    players = [
        {
            "participantId": slot + 1,
            "puuid": f"id{slot}",
            "riotIdGameName": f"Player{slot}",
            "riotIdTagline": "EUW",
            "teamId": 100 if slot < 5 else 200,
            "teamPosition": POSITIONS[slot % 5],
            "championName": CHAMPIONS[slot],
            "win": slot < 5,
            "kills": slot,
            "deaths": 2,
            "assists": 1,
            "pentaKills": 0,
            "goldEarned": 12_000,
            "visionScore": 30,
            "totalMinionsKilled": 200,
            "neutralMinionsKilled": 10,
            "timeCCingOthers": 15,
            "totalTimeCCDealt": 150,
            "totalDamageDealtToChampions": 3_000 * (slot + 1),
            "challenges": {"killParticipation": 9.9, "soloKills": 4},
            **each(slot),
        }
        for slot in range(10)
    ]
    info = {
        "gameId": number,
        "platformId": "EUW1",
        "gameMode": "CLASSIC",
        "mapId": 11,
        "queueId": 420,
        "gameStartTimestamp": 1_700_000_000_000,
        "gameEndTimestamp": 1_700_001_800_000,
        "gameDuration": 1800,
        "gameVersion": "13.1.489.3737",
        "participants": players,
    }
    return {"metadata": {"matchId": f"EUW1_{number}"}, "info": info | changes}


def timeline(number=100001, minutes=range(20)):
    def frame(minute):
        standings = {
            str(slot + 1): {"totalGold": minute * slot, "xp": 2 * minute * slot}
            | {"minionsKilled": slot, "jungleMinionsKilled": slot}
            for slot in range(10)
        }
        kills = [{"killerId": 1}, {"killerId": 1, "assistingParticipantIds": [2]}, {"killerId": 0}]
        events = [{"type": "CHAMPION_KILL", **kill} for kill in kills] + [{"type": "WARD_KILL", "killerId": 1}]
        return {
            "timestamp": round(minute * 60_030),
            "participantFrames": standings,
            "events": events * (minute in (3, 17)),
        }

    return {"metadata": {"matchId": f"EUW1_{number}"}, "info": {"gameId": number, "frames": [*map(frame, minutes)]}}


def test_a_match_and_its_timeline_give_all_eleven_stats():
    row = pw.read(match(), timeline()).frame.row(1, named=True)
    assert {name[5:]: value for name, value in row.items() if name.startswith("stat:")} == pytest.approx(
        {
            "gold_diff": -70,
            "xp_diff": -140,
            "cs_diff": -10,
            "kill_participation": 0.2,
            "damage_per_minute": 200,
            "damage_share": 2 / 15,
            "damage_per_gold": 0.5,
            "cs_per_minute": 7,
            "gold_per_minute": 400,
            "vision_per_minute": 1,
            "cc_per_minute": 0.5,
        }
        | {name: match()["info"]["participants"][1][name] for name in ("kills", "deaths", "assists")}
    )
    assert (row["name"], row["game"], row["date"]) == ("Player1#EUW", "EUW1_100001", datetime(2023, 11, 14, 22, 13, 20))


def test_roles_champions_and_patches_are_spelled_as_oracles_elixir_spells_them():
    frame = pw.read(match()).frame
    assert frame["role"].to_list() == ROLES * 2
    assert frame["cohort:1"].to_list() == [
        *("Wukong", "Fiddlesticks", "LeBlanc", "Kai'Sa", "Renata Glasc"),
        *("K'Sante", "Jarvan IV", "Ahri", "Miss Fortune", "Nunu & Willump"),
    ]
    assert [pw.read(match(gameVersion=version)).frame["period"][0] for version in ("13.1.4", "13.10.5")] == [
        "13.01",
        "13.10",
    ]


def gold_diff(minutes):
    return pw.read(match(), timeline(minutes=minutes), profile=RAW).frame["stat:gold_diff"][9]


def test_the_laning_frame_is_picked_by_its_time():
    assert gold_diff([0, 5, 14, 15]) == 70
    assert gold_diff([0, 12, 16]) is gold_diff(range(14)) is None


@pytest.mark.parametrize("seconds", [61, 63.5, 66, 69, 71, 125])
def test_frames_that_miss_the_minute_are_interpolated(seconds):
    # The lead grows by 5 in each 60.03 seconds.
    assert gold_diff([step * seconds / 60.03 for step in range(20)]) == pytest.approx(5 * 840 / 60.03, abs=1e-3)


def test_solo_kills_come_from_the_timeline_then_from_challenges_and_else_are_missing():
    sources = [(match(), timeline()), (match(),), (match(each=lambda slot: {"challenges": None}),)]
    assert [pw.read(*each, profile=RAW).frame["stat:solo_kills"][0] for each in sources] == [2, 4, None]


def test_old_matches_give_their_duration_in_milliseconds():
    old = match(gameDuration=1_800_000)
    del old["info"]["gameEndTimestamp"]
    assert pw.read(old).frame["duration"][0] == 30


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (match(2, gameMode="ARAM", mapId=12), "in other modes"),
        (match(2, gameMode="URF"), "in other modes"),
        (match(2, queueId=850), "in games with bots"),
        (match(2, lambda slot: {"puuid": "BOT"} if slot == 9 else {}, queueId=0), "in games with bots"),
        (match(2, lambda slot: {"gameEndedInEarlySurrender": True}), "in remakes"),
        (match(2, endOfGameResult="Abort_AntiCheatExit"), "in aborted games"),
        (match(2, endOfGameResult="Abort_Unexpected", participants=[], gameMode=""), "in aborted games"),
        (match(2, lambda slot: {"win": False}), "in games without one winner"),
        (match(2, lambda slot: {"teamId": 100}), "in games that are not five against five"),
        (match(), "in repeated games"),
    ],
)
def test_games_that_do_not_count_are_left_out_by_reason(bad, reason):
    table = pw.read([match(), bad])
    assert (len(table), table.left_out) == (10, {reason: 10})


def test_one_empty_position_is_the_role_that_is_left_and_two_stay_unknown():
    frame = pw.read(match(each=lambda slot: {"teamPosition": ""} if slot in (1, 5, 6) else {}), timeline()).frame
    assert frame["role"].to_list() == [*ROLES, None, None, *ROLES[2:]]
    assert frame["stat:gold_diff"].is_null().to_list() == [True, True, False, False, False] * 2


def test_leaguepedias_form_has_no_wrapper_ids_or_positions(tmp_path):
    def professional(slot):
        name = f"{'OAK' if slot < 5 else 'ELM'} P{slot}"
        return {"puuid": None, "riotIdGameName": "", "summonerName": name, "teamPosition": ""}

    for number in (100001, 100002):
        bare = match(number, professional, platformId="ESPORTSTMNT01", queueId=0)["info"]
        (tmp_path / f"{number}.json").write_text(json.dumps(bare))
    (tmp_path / "a.json").write_text(json.dumps(timeline(100001)["info"]))
    (tmp_path / "100002 timeline.json").write_text(json.dumps({"frames": timeline()["info"]["frames"]}))
    frame = pw.read(tmp_path).frame
    assert frame.select("player", "team", "role", "game").row(6) == ("ELM P6", "ELM", "jungle", "ESPORTSTMNT01_100001")
    assert (frame.height, frame["stat:gold_diff"].null_count()) == (20, 0)


def saved(folder, **documents):
    for name, document in documents.items():
        (folder / f"{name}.json").write_text(json.dumps(document))
    return [folder / f"{name}.json" for name in documents]


def test_a_copy_that_lacks_values_yields_to_the_fuller_one_in_any_order():
    thin, short = match(each=lambda slot: {"visionScore": None, "challenges": None}), timeline(minutes=range(10))
    expected = pw.read(match(), timeline()).frame
    for documents in permutations([thin, match(), short, timeline()]):
        assert_frame_equal(pw.read(list(documents)).frame, expected)


def test_a_stored_match_gives_its_timeline_to_a_saved_copy(tmp_path):
    store_match(tmp_path)
    assert_frame_equal(pw.read(match(), tmp_path, profile=RAW).frame, pw.read(tmp_path, profile=RAW).frame)


def test_copies_that_disagree_are_refused_with_both_files(tmp_path):
    corrected = match(each=lambda slot: {"goldEarned": 9_000} if slot == 3 else {})
    with pytest.raises(pw.InputError, match=r"Participant 4 of match EUW1_100001.*'gold'.*first.json.*second.json"):
        pw.read(saved(tmp_path, first=match(), second=corrected))
    other = timeline()
    other["info"]["frames"][14]["participantFrames"]["1"]["xp"] = 5
    with pytest.raises(pw.InputError, match=r"'xp_diff'.*one.json.*two.json"):
        pw.read(saved(tmp_path, first=match(), one=timeline(), two=other))


def with_key(number, key, names=()):
    def ids(slot):
        return {"puuid": f"{key}{slot}"} | ({"riotIdGameName": dict(names)[slot]} if slot in dict(names) else {})

    return match(number, ids, gameStartTimestamp=number * 10**10)


def test_a_new_key_does_not_split_a_player_even_one_who_is_renamed():
    games = [with_key(101, "old"), with_key(102, "new"), with_key(103, "new", {0: "B"}), with_key(104, "a", {0: "b"})]
    for documents in (games, games[::-1]):
        assert pw.read(documents).frame["player"].to_list() == [f"old{slot}" for slot in range(10)] * 4


def test_a_match_under_two_keys_counts_once_and_joins_their_ids():
    table = pw.read([with_key(101, "a"), with_key(101, "b"), with_key(102, "b", {0: "Renamed"})])
    assert (len(table), table.frame["player"].n_unique(), table.left_out) == (20, 10, {"in repeated games": 10})


def test_a_name_that_changed_hands_under_one_key_is_two_people():
    later = match(100002, lambda slot: {"puuid": "newcomer"} if slot == 0 else {})
    assert pw.read([match(), later]).frame["player"].n_unique() == 11


def store_match(folder):
    row = {"match_id": "EUW1_100001", "match": json.dumps(match()), "timeline": json.dumps(timeline())}
    StoreWriter(folder).add(matches=pl.DataFrame([row | {"seen_at": datetime.now(UTC)}]))


def test_files_lines_posted_documents_and_the_store_all_read_alike(tmp_path):
    (tmp_path / "match.json.gz").write_bytes(gzip.compress(json.dumps(match()).encode()))
    (tmp_path / "timeline.json").write_text(json.dumps(timeline()))
    (tmp_path / "both.jsonl").write_text(f"{json.dumps(timeline())}\n{json.dumps(match())}\n")
    store_match(tmp_path / "store")
    posted = {"match": match(), "timeline": timeline()}
    for source in (tmp_path / "*.json*", tmp_path / "both.jsonl", posted, [timeline(), match()], tmp_path / "store"):
        assert_frame_equal(pw.read(source).frame, pw.read(match(), timeline()).frame)


def test_a_store_of_both_games_needs_the_profile(tmp_path):
    store_match(tmp_path)
    add_snapshot(tmp_path, 0, [(1, 10)])
    assert "--profile" in run("score", tmp_path).err
    assert [len(pw.read(tmp_path, profile=name)) for name in ("lol", "blitz")] == [10, 1]


def test_a_saved_error_among_the_matches_is_passed_over():
    assert len(pw.read([match(), {"status": {"message": "Rate limit exceeded", "status_code": 429}}])) == 10


def test_records_that_only_share_riots_field_names_are_not_matches():
    with pytest.raises(pw.InputError, match="No built-in profile"):
        pw.read([{"gameId": 1, "gameDuration": 1800, "gameMode": "CLASSIC", "kills": 3}])


def test_a_damaged_match_names_the_field():
    with pytest.raises(pw.InputError, match=r"damaged.*participants\[0\].kills"):
        pw.read(match(each=lambda slot: {"kills": "many"}))


def test_a_timeline_alone_and_other_modes_alone_say_so():
    with pytest.raises(pw.InputError, match="without their matches"):
        pw.read(timeline())
    with pytest.raises(pw.InputError, match="10 in other modes"):
        pw.read(match(gameMode="ARAM"))


@pytest.fixture(scope="module")
def riot():
    return pw.read(real("lol/riot"))


def test_every_real_row_is_kept_or_counted(riot):
    assert len(riot) == 920
    assert riot.left_out == {"in other modes": 572, "in games with bots": 40, "in remakes": 10}
    assert riot.frame["player"].n_unique() == 811
    assert riot.frame["duration"].is_between(13, 60).all()
    assert riot.frame.select("^stat:.*$").null_count().sum_horizontal().item() == 0


def test_real_solo_kills_are_the_same_from_timelines_and_challenges():
    timed, alone = (
        pw.read(real(path), profile=RAW).frame["stat:solo_kills"] for path in ("lol/riot", "lol/riot/matches")
    )
    assert alone.count() > 500
    assert (timed == alone).all()


def test_real_cohorts_and_patches_meet_those_of_oracles_elixir(riot, oracle):
    for column in ("cohort:0", "cohort:1", "side"):
        assert set(riot.frame[column]) <= set(oracle.frame[column])
    assert set(riot.frame["period"]) <= set(oracle.frame["period"])


def test_a_model_of_either_real_source_scores_the_other(riot, oracle):
    season = oracle.filter(since="2023-06-01", until="2023-06-30")
    assert pw.fit(season).score(riot, "row")["score"].null_count() == 0
    assert pw.fit(riot).score(season, "row")["score"].null_count() == 0
    assert pw.fit(season, "sheep").score(riot, "row")["score"].null_count() == 0


def test_both_real_sources_can_be_read_together(riot):
    year = min(real("lol/oracle").iterdir(), key=lambda file: file.stat().st_size)
    assert len(pw.read(real("lol/riot/matches"), year)) == len(riot) + len(pw.read(year))
