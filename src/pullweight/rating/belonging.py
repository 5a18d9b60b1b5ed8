"""Where each player belongs: their usual role, their league and its tier, and among whom they can be ranked."""

import numpy as np
import polars as pl

from pullweight.core.arrays import Flags, Ints
from pullweight.rating.runs import Run
from pullweight.rating.tiers import Tiers

# A role is usual if it is the commonest in this many days up to the player's last game.
_ROLE_DAYS = 365
# A player whose team is seen only in cups keeps their league for this long.
_CUP_DAYS = 120


def belonging(run: Run) -> pl.DataFrame:
    """A row for each player in the pool, with whichever of `role`, `league`, `tier` and `group` apply.

    Groups are there only if some leagues cannot be compared, and count from the one with most players.
    """
    pool, fixtures, profile = run.filtered.pool, run.filtered.fixtures, run.state.profile
    sizes, played = np.diff(fixtures.starts), run.rows["result"].is_not_null().to_numpy()
    age = pool.players["day"][fixtures.player] - fixtures.day.repeat(np.diff(fixtures.starts[fixtures.games]))
    found = {"player": pl.Series(pool.player_ids)}
    if profile.columns.role:
        found["role"] = _named(pool.role_ids, _usual_roles(run, played & (age <= _ROLE_DAYS) & (fixtures.role > 0)))
    if profile.columns.league or profile.columns.home_league:
        home = pool.players["home"].copy()
        if run.state.settings.knows_cups:
            of_row = fixtures.home.repeat(sizes)
            for counted in (played, played & (age <= _CUP_DAYS) & ~pool.homes.is_cup[of_row]):
                home[fixtures.player[counted]] = of_row[counted]
        names = ["" if cup else name for name, cup in zip(pool.league_ids, pool.homes.is_cup, strict=True)]
        found["league"] = _named(names, home)
        if (tiers := Tiers.of(profile, pool.league_ids).tier).any():
            found["tier"] = pl.Series(tiers[home]).replace(0, None)
        group = _with_guests(run)[home]
        members = np.bincount(group, pool.players["games"] > 0)
        if np.count_nonzero(members) > 1:
            found["group"] = pl.Series(np.argsort(np.argsort(-members, kind="stable"))[group] + 1)
    return pl.DataFrame(found)


def _with_guests(run: Run) -> Ints:
    """Each league's group. Teams that are seen only in cups, and mostly against one group, are ranked with it."""
    homes, fixtures = run.filtered.pool.homes, run.filtered.fixtures
    game = np.arange(len(fixtures.games) - 1).repeat(np.diff(fixtures.games))
    seen = pl.DataFrame({"game": game, "group": homes.group[fixtures.home]}).unique()
    is_host = pl.col("group").is_in(homes.group[~homes.is_cup].tolist())
    hosts = (
        seen.filter(~is_host)
        .with_columns(games=pl.len().over("group"))
        .join(seen.filter(is_host).rename({"group": "host"}), on="game")
        .filter(2 * pl.len().over("group", "host") > pl.col("games"))
        .group_by("group")
        .agg(pl.col("host").min())
    )
    merged = np.arange(len(homes.group))
    merged[hosts["group"].to_numpy()] = hosts["host"].to_numpy()
    return merged[homes.group]


def _usual_roles(run: Run, counted: Flags) -> Ints:
    """Of two roles that are as common, the later."""
    fixtures, start = run.filtered.fixtures, run.state.start.pool.players
    # Of the games before a snapshot, only the latest role and the games in it are known.
    earlier = pl.DataFrame(
        {"player": np.arange(len(start)), "role": start["role"].copy(), "games": start["role_games"].copy()}
    )
    rows = pl.DataFrame({"player": fixtures.player[counted], "role": fixtures.role[counted]})
    counts = (
        pl.concat([earlier, rows.with_columns(games=pl.lit(1, pl.Int64))])
        .with_row_index()
        .group_by("player", "role")
        .agg(pl.col("games").sum(), pl.col("index").max())
        .sort("games", "index")
    )
    roles: Ints = run.filtered.pool.players["role"].copy()
    roles[counts["player"].to_numpy()] = counts["role"].to_numpy()
    return roles


def _named(names: list[str], codes: Ints) -> pl.Series:
    return pl.Series([name or None for name in names], dtype=pl.String).gather(codes)
