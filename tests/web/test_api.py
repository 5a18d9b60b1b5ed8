import html
import json
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import quote

import httpx
import polars as pl
import pytest

import pullweight as pw
from pullweight.files.formats.json_input import JsonInput
from pullweight.web.service import Watched
from pullweight.web.site import Site
from pullweight.web.site_data import SiteData
from tests.providers import blitz_rows
from tests.support import profile_for, random_rows, real, run
from tests.test_docs import ROOT
from tests.web.serving import CLIMBER, SCRIPT, as_json, box_scores, game, league_site, served, snapshots

METHODS = ["wss", "kitscore", "sheep"]


@pytest.fixture(scope="module")
def client():
    with served(league_site(), hosts=["stats.example"], origins=["https://fans.example"]) as client:
        yield client


def model_of(method):
    return league_site().method_views[method].model


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("per", "parts"), [("row", False), ("row", True), ("series", False), ("player", True)])
def test_scores_equal_the_librarys(client, method, per, parts):
    rows = game(1) + game(2)
    reply = client.post("/api/score", params={"method": method, "per": per, "parts": parts}, json=rows).json()
    assert reply == {
        "method": method,
        "scores": as_json(model_of(method).score(rows, per, parts=parts)),
        "left_out": {},
    }


def test_rows_may_come_in_an_envelope_and_those_left_out_are_counted(client):
    plain = client.post("/api/score", json=game(1)).json()
    assert client.post("/api/score", json={"rows": game(1)}).json() == plain
    repeated = client.post("/api/score", json=game(1) + game(1)[:2]).json()
    assert repeated == plain | {"left_out": {"repeated player and game": 2}}


def test_a_riot_match_is_scored_as_it_comes(client):
    for file in sorted(real("lol/riot/matches").iterdir()):
        try:
            expected = as_json(model_of("wss").score(file, per="row"))
        except pw.InputError:
            continue
        document = JsonInput(file).document
        assert client.post("/api/score", json=document).json()["scores"] == expected
        return
    pytest.fail("no match could be read")


def test_oracles_elixir_rows_are_scored_as_they_come(client):
    rows = pl.read_csv(max(real("lol/oracle").iterdir()), n_rows=12, infer_schema_length=None)
    reply = client.post("/api/score", json=rows.to_dicts()).json()
    assert reply["scores"] == as_json(model_of("wss").score(rows, per="row"))
    assert reply["left_out"] == {"team totals": 2}


def test_a_model_alone_scores_a_wargaming_reply_and_has_no_pages():
    totals = pw.simulate.tank_totals(players=80, tanks=2, tanks_per_player=2).rows
    model, reply = pw.fit(totals, "wn8"), blitz_rows.reply(blitz_rows.tank(1, 100), blitz_rows.tank(17, 50))
    with served(model) as client:
        assert client.post("/api/score?per=player", json=reply).json()["scores"] == as_json(model.score(reply))
        assert client.post("/api/explain", json=reply).json()["summary"]["games"] == 150
        assert client.get("/api/leaderboard").status_code == 404
        assert client.get("/", follow_redirects=True).url.path == "/docs"


@pytest.mark.parametrize("method", METHODS)
def test_explanations_equal_the_librarys(client, method):
    name = game(1)[3]["player_name"]
    reply = client.post("/api/explain", params={"method": method, "player": name}, json=game(1)).json()
    expected = model_of(method).explain(game(1), name)
    assert (reply["summary"], reply["terms"]) == (expected.summary, expected.terms)
    assert reply["stats"] == expected.stats.to_dicts()


def test_the_leaderboards_pages_join_up_to_the_librarys(client):
    pages = [client.get("/api/leaderboard", params={"offset": start, "limit": 8}).json() for start in (0, 8, 16, 24)]
    expected = model_of("wss").score(box_scores())
    assert [(page["total"], len(page["players"])) for page in pages] == [(20, 8), (20, 8), (20, 4), (20, 0)]
    assert pl.DataFrame([row for page in pages for row in page["players"]]).select(expected.columns).equals(expected)


def test_the_leaderboards_filters_total_only_their_rows(client):
    league = box_scores()["league"][0]
    reply = client.get("/api/leaderboard", params={"league": league.upper(), "split": "2024 spring", "role": "mid"})
    rows = box_scores().filter(league=league, split="Spring")
    expected = model_of("wss").score(rows).filter(role="mid")
    found = pl.DataFrame(reply.json()["players"])
    assert found.select(expected.columns).equals(expected)
    assert found["win_rate"][0] == pytest.approx(rows.filter(player_id=found["player"][0])["win"].mean())


@pytest.mark.parametrize("who", [SCRIPT, CLIMBER, game(1)[3]["player_name"].upper()])
def test_a_player_is_read_by_id_or_name(client, who):
    reply = client.get(f"/api/players/{quote(who, safe='')}").json()
    assert reply["summary"] == pytest.approx(model_of("wss").explain(box_scores(), who).summary)
    assert client.get(reply["page"]).status_code == 200
    assert client.get("/find", params={"name": who}).headers["location"] == reply["page"]


@pytest.mark.parametrize("method", METHODS)
def test_a_game_log_has_every_game_with_its_opponent_and_page_and_takes_a_season(client, method):
    own = box_scores().filter(player_id="3").reverse()
    log = client.get("/api/players/3/games", params={"method": method}).json()
    assert [each["game"] for each in log["games"]] == own["game_id"].cast(str).to_list()
    assert [each["score"] for each in log["games"]] == model_of(method).score(box_scores(), "row").filter(player="3")[
        "score"
    ].reverse().to_list()
    last, row = log["games"][0], own.row(0, named=True)
    other = box_scores().filter(pl.col("team") != row["team"], game_id=row["game_id"]).row(0, named=True)
    assert (last["opponent"], last["against"], last["box_score"]["kills"]) == (
        other["team"],
        other["team_kills"],
        row["kills"],
    )
    assert client.get(last["page"]).status_code == 200
    spring = own.filter(split="Spring").height
    assert client.get("/api/players/3/games?split=2024+spring&limit=1").json()["total"] == spring
    assert client.get("/api/players/3?split=2024+spring").json()["summary"]["games"] == spring
    assert client.get("/api/players/3/games?season=2024").json()["total"] == own.height
    assert client.get("/api/players/3/games?season=1999").status_code == 422


def test_a_slip_is_set_aside_and_a_cut_game_gets_a_reason(client):
    slipped, blank = ([game(1)[0] | {"damage": value}, *game(1)[1:]] for value in (99_999_999, None))
    reply = client.post("/api/score", json=slipped).json()
    assert reply["scores"] == client.post("/api/score", json=blank).json()["scores"]
    assert [(each["where"], each["column"]) for each in reply["set_aside"]] == [("the data, row 1", "damage")]
    cut = client.post("/api/score?method=sheep", json=game(1)[:5]).json()["scores"]
    assert {(each["score"], each["reason"]) for each in cut} == {
        (None, "its opponents or team-mates are not in the input")
    }


def test_posted_blitz_rows_are_asked_for_their_own_fields_and_get_their_tanks_names():
    table = pw.read(snapshots())
    row = snapshots().drop("tank_name", "tier", "type").row(0, named=True)
    nameless = pw.fit(snapshots().drop("tank_name"))
    for source in (pw.fit(table), Site(SiteData(table, table), [nameless], saved_model=True)):
        with served(source) as client:
            assert client.post("/api/score", json=[row]).json()["scores"][0]["tank"] == f"Tank {row['tank_id']}"
            refused = client.post("/api/score", json=[{key: row[key] for key in row if key != "tank_id"}]).json()
            assert refused["detail"].startswith("The profile needs the column 'tank_id', which")


def teams_of_three():
    row = pl.int_range(600)
    rows = random_rows(600).with_columns(player=row % 30, game=row // 6, team=row // 3 % 10, win=row // 3 % 2)
    profile = profile_for("a", "my stat", game="game", team="team") | {"keep": "c > 0"}
    profile["stats"]["share"] = "b / TEAM_SUM(b)"
    return pw.read(rows.with_columns(pl.col("c").alias("my stat")), profile=profile)


@pytest.mark.parametrize("table", [lambda: pw.read(box_scores()), lambda: pw.read(snapshots()), teams_of_three])
def test_the_body_that_the_api_page_offers_is_scored_with_data_loaded_or_without(table):
    table = table()
    model = pw.fit(table, "wss" if table.profile.columns.games else "sheep")
    for source in (model, Site(SiteData(table, table), [model])):
        with served(source) as client:
            page = html.unescape(client.get("/docs").text)
            body, player = (
                re.search(r"<textarea.*?>(.*?)</textarea>", page, re.DOTALL)[1],
                re.search(r'name="player" value="(.*?)" auto', page)[1],
            )
            reply = client.post("/api/score", content=body).json()
            assert [each["reason"] for each in reply["scores"]] == [None] * len(json.loads(body))
            assert "set_aside" not in reply
            assert client.post("/api/explain", params={"player": player}, content=body).status_code == 200


def without(field):
    return [{key: value for key, value in row.items() if key != field} for row in game(1)]


@pytest.mark.parametrize(
    ("address", "body", "status", "named"),
    [
        ("/api/score", without("gold"), 422, "'gold'"),
        ("/api/score?method=sheep", without("deaths"), 422, "'deaths'"),
        ("/api/score", [*game(1)[:9], game(1)[9] | {"kills": "many"}], 422, "row 10, column 'kills'"),
        ("/api/score", [game(1)[0] | {"win": 7}], 422, "'win'"),
        ("/api/score", [game(1)[0] | {"date": "2024-13-45"}], 422, "'date'"),
        ("/api/score", [without("gold")[0] | {"gld": 9000}, *game(1)[1:]], 422, "unknown field 'gld'"),
        ("/api/score", [], 422, "no rows"),
        ("/api/score", [1], 422, "$[0]"),
        ("/api/score", b'[{"kills": ', 400, "not valid JSON"),
        ("/api/score", b"", 400, "not valid JSON"),
        ("/api/score", b'{"a":' * 50_000, 400, "not valid JSON"),
        ("/api/score?per=team", game(1), 422, "per:"),
        ("/api/score?method=wn8", game(1), 422, "method:"),
        ("/api/score?profile=lol", game(1), 422, "profile:"),
        ("/api/explain", game(1), 422, "player:"),
        ("/api/explain?player=nobody", game(1), 422, "player 'nobody'"),
        ("/api/leaderboard?limit=0", None, 422, "limit:"),
        ("/api/leaderboard?offset=-1", None, 422, "offset:"),
        ("/api/leaderboard?league=LEC", None, 422, "league:"),
        ("/api/leaderboard?where=1", None, 422, "where:"),
        ("/api/players/nobody", None, 404, "player 'nobody'"),
        ("/api/score", None, 405, "POST"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_told_what_is_wrong(client, address, body, status, named):
    content = body if isinstance(body, bytes) else json.dumps(body)
    reply = client.get(address) if body is None else client.post(address, content=content)
    assert (reply.status_code, named in reply.json()["detail"]) == (status, True), reply.text


def test_no_body_can_name_a_file(client, tmp_path):
    box_scores().write_csv(file := tmp_path / "private.csv")
    for body in (str(file), [str(file)], {"rows": str(file)}, {"rows": [str(file)]}):
        assert client.post("/api/score", json=body).status_code == 422


def test_an_oversized_body_is_refused_before_it_is_sent(client):
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=20) as connection:
        connection.sendall(b"POST /api/score HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_body_is_refused_once_it_grows_too_long_or_too_wide(client):
    assert client.post("/api/score", content=(b" " * (1 << 20) for _ in range(17))).status_code == 413
    assert client.post("/api/score", json=[{f"key{n}": 1} for n in range(6_000)]).status_code == 413


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example:8000"}, 403),
        ({"Host": "localhost.rebound.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Host": "stats.example", "Origin": "https://stats.example"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Origin": "https://fans.example"}, 200),
    ],
)
def test_other_sites_are_kept_out_unless_allowed(client, headers, status):
    reply = client.get("/api/health", headers=headers)
    assert reply.status_code == status
    assert ("access-control-allow-origin" in reply.headers) == (headers.get("Origin") == "https://fans.example")


def test_openapi_describes_every_route(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert set(paths) == {*re.findall(r"^\| `(?:GET|POST) (\S+)`", (ROOT / "docs/api.md").read_text(), re.MULTILINE)}
    assert [each["name"] for each in paths["/api/score"]["post"]["parameters"]] == ["method", "per", "parts"]


@contextmanager
def serve_command(*arguments):
    command = [sys.executable, "-m", "pullweight", "serve", *arguments, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"http://127.0.0.1:\d+", line)))
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                yield client
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 0


def test_serve_takes_up_new_models_and_data_and_survives_damaged_ones(tmp_path):
    file = tmp_path / "model.json"
    model_of("wss").save(file)
    (data := tmp_path / "data").mkdir()
    first, second = box_scores().partition_by("league")
    first.write_csv(data / "first.csv")
    with serve_command(data, "--model", file) as client:

        def score_until(done):
            deadline = time.monotonic() + 60
            while not done(client.get("/api/health").json()):
                assert client.post("/api/score", json=game(1)).status_code == 200
                assert time.monotonic() < deadline
            return client.post("/api/score", json=game(1)).json()["scores"]

        file.write_bytes(file.read_bytes()[:500])
        old = score_until(lambda health: "damaged" in (health["reload_error"] or ""))
        assert old == as_json(model_of("wss").score(game(1), "row"))
        model_of("kitscore").save(file)
        new = score_until(lambda health: health["methods"] == ["kitscore"] and not health["reload_error"])
        assert new == as_json(model_of("kitscore").score(game(1), "row"))
        assert "KitScore" in client.get("/").text

        second.with_columns(kills=pl.lit("many")).write_csv(data / "second.csv")
        score_until(lambda health: (health["reload_error"] or "").startswith("second.csv, row 2"))
        assert client.get("/api/health").json()["players"] == 10
        second.write_csv(data / "second.csv")
        score_until(lambda health: health["players"] == 20 and not health["reload_error"])


def test_serve_shows_a_game_that_another_command_regraded(tmp_path):
    data, ledger, graded = tmp_path / "games.csv", tmp_path / "grades.json", tmp_path / "graded.parquet"
    player = game(5)[-1]["player_id"]

    def grades(*options):
        assert run("score", data, "--ledger", ledger, "--per", "row", "-o", graded, *options).code == 0
        return sorted(pl.read_parquet(graded).filter(player=player)["score"])

    box_scores().write_csv(data)
    published = grades()
    box_scores().with_columns(pl.col("kills") + 3 * (pl.col("game_id") == 5)).write_csv(data)
    with serve_command(data, "--ledger", ledger) as client:

        def shown():
            return sorted(each["score"] for each in client.get(f"/api/players/{player}/games").json()["games"])

        assert shown() == published
        corrected = grades("--regrade", 5)
        assert corrected != published
        deadline = time.monotonic() + 60
        while shown() != corrected:
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_a_servers_own_entries_are_no_change_and_hide_no_other(tmp_path):
    data, ledger = tmp_path / "games.csv", tmp_path / "grades.json"
    watched = Watched([str(data), str(ledger)])
    for written, changed in [([ledger], False), ([data, ledger], True)]:
        for file in written:
            file.write_text("x" * len(written))
        watched.accept(ledger)
        assert [watched.changed() for _ in range(3)] == [False, changed, False]


def test_serve_says_when_its_port_is_taken_or_it_has_nothing_to_serve(client):
    taken = run("serve", "games.csv", "--port", client.base_url.port)
    assert (taken.code, "Choose another --port" in taken.err) == (2, True)
    assert "Give the files" in run("serve").err


@pytest.mark.parametrize("every", [None, "week"])
def test_awards_equal_the_librarys_for_any_period(client, every):
    league = box_scores()["league"][0]
    rows = pw.read(box_scores()).filter({"league": league}, since="2024-01-10")
    expected = pw.awards(rows, every, model=league_site().method_views["sheep"].model)
    expected = expected.sort("start", descending=True, maintain_order=True).cast({pl.Date: pl.String})
    query = {"method": "sheep", "league": league, "since": "2024-01-10"} | ({"every": every} if every else {})
    found = client.get("/api/awards", params=query).json()["awards"]
    assert all("kills" in each.pop("box_score") for each in found)
    assert found == [pytest.approx(each) for each in expected.to_dicts()]
    assert client.get("/api/awards?since=2030-01-01").json()["total"] == 0
    assert [client.get(f"/api/awards?{bad}").status_code for bad in ("method=kitscore", "until=soon")] == [422, 422]
