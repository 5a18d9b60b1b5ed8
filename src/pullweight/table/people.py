"""One person under two spellings, and two people under one name."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import combinations
from typing import NamedTuple

import polars as pl

from pullweight.core.arrays import has_repeats
from pullweight.stats.groups import GroupCoder
from pullweight.table.copies import differing
from pullweight.table.game_ids import folded
from pullweight.table.keys import distinct, key_hashes

# Enough of a player's rows to judge by, however many there are.
ROSTER_COLUMNS = ("player", "name", "game", "team", "team_name", "date", "period", "pick")
_FEW_ROWS = 500
_NO_TEXT = pl.Series(dtype=pl.String)


class _Spell(NamedTuple):
    """A player's time under one spelling, or with one team."""

    rows: int
    teams: frozenset[object]
    names: frozenset[object]
    first: datetime | None
    last: datetime | None

    @classmethod
    def of(cls, rows: pl.DataFrame) -> "_Spell":
        teams, names = (
            frozenset(rows.select(folded(key)).to_series().drop_nulls()) if key in rows else frozenset()
            for key in ("team", "name")
        )
        dates = rows["date"].drop_nulls().sort() if "date" in rows else pl.Series()
        return cls(rows.height, teams, names, *((dates[0], dates[-1]) if len(dates) else (None, None)))

    def meets(self, other: "_Spell") -> bool:
        """Whether the two may have gone on at the same time."""
        if not (self.first and self.last and other.first and other.last):
            return True
        return self.first <= other.last and other.first <= self.last

    def days_from(self, date: datetime) -> int:
        return max((self.first or date) - date, date - (self.last or date)).days


def spellings(column: pl.Series) -> pl.Series:
    """A column's texts, without most repeats. Numbers have no letter case, and are left out."""
    if len(column) <= _FEW_ROWS:
        return _NO_TEXT if column.dtype.is_numeric() else column.cast(pl.String)
    if column.dtype == pl.String and str(column[0]).isdigit():
        column = column.filter(column.cast(pl.Int64, strict=False).is_null())
    return _NO_TEXT if column.dtype.is_numeric() else distinct(column).cast(pl.String)


def without_case(column: pl.Series) -> pl.Series:
    """A column whose values are equal where these are, letter case aside."""
    if column.dtype.is_numeric():
        return column
    if len(column) <= _FEW_ROWS:
        return pl.Series([text and text.lower() for text in column.cast(pl.String).to_list()], dtype=pl.String)
    codes, first_rows = GroupCoder().codes(key_hashes([column]))
    return pl.Series(key_hashes([column[first_rows].cast(pl.String).str.to_lowercase()]).take(codes))


def differ_by_case(texts: pl.Series) -> list[str]:
    """In lower case, those that differ from another by letter case alone."""
    if len(texts) > _FEW_ROWS:
        lower = texts.drop_nulls().unique().str.to_lowercase()
        return lower.filter(lower.is_duplicated()).unique().to_list() if has_repeats(lower.hash().to_numpy()) else []
    counts = Counter(map(str.lower, set(texts.to_list()) - {None}))
    return [each for each, count in counts.items() if count > 1]


def usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """`RED` to `Red`, from how often each is used."""
    if len(set(map(str.lower, counts))) == len(counts):
        return {}
    usual = {spelling.lower(): spelling for spelling in sorted(counts, key=lambda each: (counts[each], each))}
    return {spelling: usual[spelling.lower()] for spelling in counts if spelling != usual[spelling.lower()]}


def respelt_players(rows: pl.DataFrame, slot: Sequence[str] | None) -> dict[str, str]:
    """Each spelling to its person's usual one, from the rows of ids that differ by case alone.

    Two spellings are two people if they have other names, or other teams at the same time, or a row each in one `slot`:
    the columns, such as the game, in which a person has one row.
    """
    result = {}
    for group in rows.with_columns(person=folded("player")).partition_by("person"):
        spells = {key[0]: _Spell.of(own) for key, own in group.partition_by("player", as_dict=True).items()}
        together = set()
        if slot is not None:
            slots = group.group_by("person", *slot).agg(pl.col("player").unique())["player"]
            together = {frozenset(pair) for met in slots.to_list() for pair in combinations(met, 2)}
        people: list[list[str]] = []
        for spelling in sorted(spells, key=lambda each: (-spells[each].rows, each[1:].isupper(), each)):
            for person in people:
                if not any({spelling, each} in together or _differ(spells[spelling], spells[each]) for each in person):
                    person.append(spelling)
                    result[spelling] = person[0]
                    break
            else:
                people.append([spelling])
    return result


def _differ(one: _Spell, other: _Spell) -> bool:
    other_names = one.names and other.names and one.names.isdisjoint(other.names)
    other_teams = one.teams and other.teams and one.teams.isdisjoint(other.teams)
    return bool(other_names or (other_teams and one.meets(other)))


class Namesakes(NamedTuple):
    """What to make of the ids that some game has on two teams."""

    ids: pl.DataFrame
    """The `new_id` of each `player` in each `team`."""
    misplaced: pl.DataFrame
    """The `game`, `player` and `team` of rows that copy a player's line under the wrong team."""


def namesakes(clashes: pl.DataFrame, rows: pl.DataFrame, figures: Sequence[str]) -> Namesakes:
    """From the rows that share a player and a game, and all the `rows` of those players."""
    ids, misplaced = set(), []
    careers = rows.join(clashes, on=["game", "player"], how="anti").partition_by("player", "team", as_dict=True)
    clashes = clashes.drop_nulls("team").filter(pl.col("team").n_unique().over("game", "player") > 1)
    for (player,), own in clashes.partition_by("player", as_dict=True).items():
        spells = {team: _Spell.of(careers[player, team]) for team in set(own["team"]) if (player, team) in careers}
        games = [
            (game, None if differing(game, figures) else _own_team(game, spells)) for game in own.partition_by("game")
        ]
        if all(team is not None for _, team in games):
            misplaced += [game.filter(pl.col("team") != team) for game, team in games]
        elif spells or any(differing(game, figures) for game, _ in games):
            ids |= set(_new_ids(player, own, spells))
    keys = clashes.select("player", "team").schema
    return Namesakes(
        pl.DataFrame(list(ids), {**keys, "new_id": pl.String}, orient="row"),
        pl.concat([clashes.clear(), *misplaced]).select("game", "player", "team"),
    )


def _own_team(game: pl.DataFrame, spells: dict[object, _Spell]) -> object:
    """The team that one person was with at the time, if the other games tell."""
    teams = [team for team in set(game["team"]) if team in spells]
    if len(teams) < 2:
        return next(iter(teams), None)
    date = game["date"].min() if "date" in game else None
    if not isinstance(date, datetime) or any(spells[one].meets(spells[other]) for one, other in combinations(teams, 2)):
        return None
    return min(teams, key=lambda team: (spells[team].days_from(date), str(team)))


def _new_ids(player: object, clashes: pl.DataFrame, spells: dict[object, _Spell]) -> Iterator[tuple[object, ...]]:
    """Each team's player gets an id of their own, unless only one of them has played any other game."""
    shown = pl.coalesce(pl.col(key).cast(pl.String) for key in ("team_name", "team") if key in clashes)
    labels = dict(clashes.group_by("team").agg(shown.min().alias("label")).rows())
    for team, label in labels.items():
        if list(spells) != [team]:
            yield player, team, f"{player} ({label if list(labels.values()).count(label) == 1 else team})"
