"""Sites and servers for the tests of the web extra."""

import html
import re
import threading
from contextlib import contextmanager
from functools import cache

import httpx
import polars as pl
import uvicorn

import pullweight as pw
from pullweight.web.app import create_app, listening
from pullweight.web.rendering import Renderer
from pullweight.web.service import Service
from pullweight.web.site import Site, with_other_methods
from pullweight.web.site_data import SiteData

SCRIPT, CLIMBER = "<script>alert(1)</script>", "../../x"
CLOSER = '</script><img src=x onerror=alert(2)>"{{7*7}}'


@cache
def box_scores():
    """Two small simulated leagues, in which some ids, names, a team and a champion are hostile."""
    rows = pw.simulate.league(teams=4, games=48, leagues=2).rows
    player = pl.col("player_id").cast(str)
    return rows.with_columns(
        player_id=player.replace({"1": SCRIPT, "2": CLIMBER}),
        player_name=player.replace_strict({"1": SCRIPT, "2": CLIMBER}, default=pl.col("player_name")),
        team=pl.col("team").replace(rows.filter(player_id=1)["team"][0], CLOSER),
        champion=pl.when(pl.col("role") == "top").then(pl.lit(CLOSER)).otherwise("champion"),
        split=pl.when(pl.col("game_id") <= 24).then(pl.lit("Spring")).otherwise(pl.lit("Summer")),
        date=pl.col("date").dt.to_string("%Y-%m-%d %H:%M:%S"),
    )


def snapshots():
    """Two snapshots of some simulated Blitz players, a month apart."""
    before, added = (pw.simulate.tank_totals(35, 2, 2, battles=battles).rows for battles in (None, 6))
    after = before.with_columns(before[name] + added[name] for name in before.columns[2:])
    dated = zip((before, after), ("2024-04-01", "2024-05-01"), ("2024-03-30", "2024-04-28"), strict=True)
    rows = pl.concat(
        each.with_columns(seen_at=pl.lit(seen), last_battle_time=pl.lit(last)) for each, seen, last in dated
    )
    return rows.with_columns(
        nickname=pl.format("Tanker_{}", pl.col("account_id") % 100),
        survived_battles=pl.col("wins") // 2,
        tank_name=pl.format("Tank {}", "tank_id"),
        tier=5,
        type=pl.lit("heavyTank"),
    )


def game(number):
    return box_scores().filter(game_id=number).to_dicts()


def cup():
    teams = box_scores()["team"].unique(maintain_order=True).to_list()
    return pw.Tournament.load({"name": f"Cup {SCRIPT}", "format": "single elimination", "teams": teams, "best_of": 3})


def site_of(table, tournaments=()):
    return Site(SiteData(table, table, tournaments), with_other_methods(pw.fit(table), table))


@cache
def league_site():
    return site_of(pw.read(box_scores()), [cup()])


@contextmanager
def served(source, **options):
    """A client of a real server, on a free port of 127.0.0.1."""
    server = uvicorn.Server(uvicorn.Config(create_app(Service(source), **options), log_config=None, ws="none"))
    with listening("127.0.0.1", 0) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def text_of(site, path):
    page = Renderer(site, served=False).render(path).decode()
    return " ".join(html.unescape(re.sub(r"<script.*?</script>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


def as_json(frame):
    """A frame's rows as the API spells them."""
    return frame.with_columns(pl.col(pl.Datetime).dt.to_string("%Y-%m-%dT%H:%M:%SZ")).to_dicts()
