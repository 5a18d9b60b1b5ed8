import json
import os
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from pullweight import PullweightError
from pullweight.store import Store, StoreWriter, is_store, tables

START = datetime(2026, 1, 1, tzinfo=UTC)


def add(writer, day, battles, nickname="Player"):
    """Snapshot the accounts that `battles` maps to their battles in each tank."""
    rows = [(account, tank, count) for account, tanks in battles.items() for tank, count in tanks.items()]
    seen_at = pl.lit(START + timedelta(days=day))
    writer.add(
        snapshots=pl.DataFrame({"account_id": list(battles)}).with_columns(
            seen_at=seen_at, nickname=pl.lit(nickname), complete=True
        ),
        tanks=pl.DataFrame(rows, ["account_id", "tank_id", "battles"], orient="row").with_columns(seen_at=seen_at),
    )


def state(store, day):
    rows = pl.concat(map(store.tanks, store.account_spans(50))).filter(pl.col("seen_at") <= START + timedelta(days=day))
    return {
        (account, tank): count
        for account, tank, count in rows.sort("seen_at")["account_id", "tank_id", "battles"].rows()
    }


def files(folder):
    return sorted(folder.rglob("*.parquet"))


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setitem(vars(tables.TANKS), "part_rows", 64)


@pytest.mark.usefixtures("small_parts")
def test_merging_keeps_every_past_state_and_every_open_view(tmp_path):
    chance, writer = random.Random(0), StoreWriter(tmp_path)
    truth, history, views, given = {}, [], [], 0
    for day in range(30):
        # Counters mostly stand still, and sometimes go back to an earlier value.
        battles = {
            account: {tank: truth.get((account, tank), 5) + chance.choice([0] * 8 + [1, -1]) for tank in range(4)}
            for account in chance.sample(range(2_100_000_000, 2_200_000_000, 2_500_000), 15)
        }
        add(writer, day, battles)
        writer.merge()
        truth |= {(account, tank): count for account, tanks in battles.items() for tank, count in tanks.items()}
        history.append(dict(truth))
        views.append(pickle.dumps(Store(tmp_path)))
        given += 60
    store = Store(tmp_path)
    for day in (0, 7, 18, 29):
        assert state(store, day) == state(pickle.loads(views[day]), 99) == history[day]
    assert store.snapshots().height == 30 * 15
    assert store.tanks().height < 0.6 * given
    assert max(store.tanks(span).height for span in store.account_spans(50)) < 130


def test_files_stay_few_however_many_additions(tmp_path):
    writer = StoreWriter(tmp_path)
    for day in range(64):
        add(writer, day, {day % 50: {1: day}})
        writer.merge(quick=True)
    assert len(files(tmp_path)) <= 18
    assert Store(tmp_path).tanks([3])["battles"].sort().to_list() == [3, 53]


def test_writers_and_readers_at_once_see_only_whole_additions(tmp_path):
    def work(account):
        writer = StoreWriter(tmp_path)
        for day in range(12):
            add(writer, day, {account: {1: day, 2: day}})
            writer.merge()
            store = Store(tmp_path)
            assert store.tanks().height == 2 * store.snapshots().height

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert Store(tmp_path).snapshots().height == 48


def test_a_writer_stopped_at_any_step_leaves_the_store_whole(tmp_path, monkeypatch):
    def interrupted(folder, steps):
        writer, calls = StoreWriter(folder), iter(range(steps))
        for day in range(3):
            add(writer, day, {1: {1: day}})
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", lambda descriptor: next(calls))
            try:
                add(writer, 3, {1: {1: 3}})
                writer.merge()
            except (StopIteration, RuntimeError):
                return True
        return False

    steps = 0
    while interrupted(folder := tmp_path / str(steps), steps):
        store = Store(folder)
        assert store.snapshots().height == store.tanks().height >= 3
        steps += 1
    assert steps > 8


def test_a_merge_clears_what_killed_writers_left_and_nothing_else(tmp_path):
    writer = StoreWriter(tmp_path)
    for day in range(4):
        add(writer, day, {1: {1: day}})
    for name in ("0123456789abcdef.parquet", ".0123456789ab.part", "mine.parquet"):
        (tmp_path / "tanks" / name).write_text("half")
    assert Store(tmp_path).tanks().height == 4
    writer.merge()
    assert len(list((tmp_path / "tanks").iterdir())) == 2
    assert (tmp_path / "tanks" / "mine.parquet").exists()


def test_a_nickname_finds_only_its_present_owner(tmp_path):
    writer = StoreWriter(tmp_path / "odd [name] a=b")
    add(writer, 0, {1: {1: 1}}, "Ace")
    add(writer, 1, {1: {1: 1}}, "Retired")
    add(writer, 2, {2: {1: 1}}, "ACE")
    assert Store(writer.folder).named(["ace"])["account_id", "nickname"].rows() == [(2, "ACE")]


def test_the_first_format_opens(tmp_path):
    """Written as docs/store.md describes, and not by the writer, which may change."""
    fields = (
        "account_id tank_id last_battle_time battle_life_time mark_of_mastery battles wins losses survived_battles "
        "win_and_survived damage_dealt damage_received frags frags8p spotted hits shots capture_points "
        "dropped_capture_points xp max_xp max_frags"
    )
    rows = {
        "snapshots": {
            "account_id": 7,
            "region": "eu",
            "nickname": "Ace",
            "complete": True,
            "sampled": False,
            "battles": 7,
            "last_battle_time": 7,
        },
        "tanks": dict.fromkeys(fields.split(), 7),
        "nicknames": {"lowercase": "ace", "account_id": 7},
        "clans": {"clan_id": 1, "region": "eu", "tag": "A", "name": "Aces", "members": [7]},
        "vehicles": {
            "tank_id": 7,
            "region": "eu",
            "name": "T",
            "tier": 1,
            "type": "t",
            "nation": "n",
            "is_premium": False,
        },
        "matches": {"match_id": "EUW1_1", "region": "europe", "match": "{}", "timeline": "{}"},
    }
    manifest = {"format": "pullweight store", "version": 1, "commit": 1, "tables": {}, "notes": {}}
    for table, row in rows.items():
        (tmp_path / table).mkdir()
        pl.DataFrame([{**row, "seen_at": START, "commit": 1}]).write_parquet(tmp_path / table / f"{'0' * 16}.parquet")
        manifest["tables"][table] = [
            [{"file": f"{'0' * 16}.parquet", "rows": 1, "marks": [next(iter(row.values()))] * 2}]
        ]
    (tmp_path / "pullweight-store.json").write_text(json.dumps(manifest))
    store = Store(tmp_path)
    assert store.named(["ACE"]).to_dicts() == [{**rows["snapshots"], "seen_at": START, "clan": "A"}]
    for table in ("tanks", "clans", "vehicles", "matches"):
        assert getattr(store, table)().to_dicts() == [{**rows[table], "seen_at": START}]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":2', "newer version"),
        ('"file":"', '"file":"../', "damaged"),
        ('"marks":[1,', '"marks":["1",', "damaged"),
        ("}", "", "damaged"),
    ],
)
def test_a_newer_or_damaged_manifest_is_refused_and_left_alone(tmp_path, old, new, message):
    add(StoreWriter(tmp_path), 0, {1: {1: 1}})
    manifest = tmp_path / "pullweight-store.json"
    manifest.write_text(changed := manifest.read_text().replace(old, new))
    for opener in (Store, StoreWriter):
        with pytest.raises(PullweightError, match=message):
            opener(tmp_path)
    assert manifest.read_text() == changed


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:99])])
def test_a_lost_or_cut_file_is_reported(tmp_path, harm):
    add(StoreWriter(tmp_path), 0, {1: {1: 1}})
    harm(files(tmp_path / "tanks")[0])
    with pytest.raises(PullweightError, match="is damaged: a file in tanks/"):
        Store(tmp_path).tanks()


def test_other_files_are_not_made_into_a_store(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(PullweightError, match="holds other files"):
        StoreWriter(tmp_path)
    with pytest.raises(PullweightError, match="is a file"):
        StoreWriter(tmp_path / "notes.txt")
    assert not is_store(tmp_path)
    assert len(list(tmp_path.iterdir())) == 1
