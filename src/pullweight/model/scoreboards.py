"""The scores of many groups of rows at once, each with its parts: everyone in some games, or some players' seasons."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.methods import Reason
from pullweight.model.explanation import over_games
from pullweight.model.scorer import Scorer
from pullweight.stats.groups import group_codes, group_means, group_sums
from pullweight.table.keys import key_hashes

# An effect under this share of a group's largest is too slight to be called a strength or a weakness.
_CLEAR_EFFECT = 0.15


class Within(NamedTuple):
    """The games that groups played in each of their cohorts, by group and then most played first."""

    group: Ints
    cohort: list[str]
    games: Floats
    value: Floats
    """[stat, entry]"""
    typical: Floats


@dataclass(frozen=True)
class Scoreboard:
    """Means over each group's scored games, with NaN where there are none."""

    score: Floats
    by_stat: dict[str, Floats]
    """[stat, group]: `value`, `typical`, `standing`, `weight`, `points`, the same `unadjusted`, and `effect`."""
    terms: dict[str, Floats]
    within: Within
    reasons: list[str]
    """Why a row of each group has no score, or an empty text."""

    @property
    def unadjusted(self) -> Floats:
        """The score before the method's `adjustment`."""
        total: Floats = self.by_stat["unadjusted"].sum(axis=0)
        return total


def scoreboard(scorer: Scorer, frame: pl.DataFrame, groups: Ints) -> Scoreboard:
    """The scoreboard of some canonical rows, whose `groups` count from 0."""
    method, scores = scorer.method, scorer.scores(frame, explain=True)
    scored, games = scores.reason == Reason.NONE, frame.get_column("games").to_numpy()

    def means(table: Floats) -> Floats:
        return group_means(groups, np.where(scored, table, np.nan), games)

    tables = {name: table for name, table in scores.by_stat.items() if table.dtype.kind == "f"}
    tables |= {"value": method.values(frame), "points": tables.pop("part")}
    tables["unadjusted"] = np.nan_to_num(method.unadjusted_parts(scores.by_stat))
    reasons = np.zeros(groups.max() + 1, np.uint8)
    np.maximum.at(reasons, groups, scores.reason)

    rows = np.flatnonzero(scored)
    names = scorer.baseline.cohorts.named(scores.cohort, frame.get_column("pick", default=None)).gather(rows)
    entries, firsts = group_codes(groups[rows], key_hashes([names]), in_key_order=False)
    played, owners = group_sums(entries, games[rows]), groups[rows][firsts]
    order = np.lexsort([-played, owners])
    value, typical = (group_means(entries, tables[name][:, rows], games[rows]) for name in ("value", "typical"))
    return Scoreboard(
        means(scores.score),
        over_games(method, groups, tables, scored, games),
        {name: means(values) for name, values in scores.terms.items()},
        Within(owners[order], names.gather(firsts[order]).to_list(), played[order], value[:, order], typical[:, order]),
        [method.reason_texts()[code] for code in reasons.tolist()],
    )


def bar_lengths(board: Scoreboard, alongside: Ints) -> Floats:
    """[stat, group]: each effect from -1 to 1, where 1 is the largest among groups with one code in `alongside`."""
    effect, largest = board.by_stat["effect"], np.zeros(alongside.max() + 1)
    np.maximum.at(largest, alongside, np.abs(effect).max(axis=0))
    lengths: Floats = effect / np.where(largest > 0, largest, 1)[alongside]
    return lengths


def clear_effects(scorer: Scorer, board: Scoreboard) -> Flags:
    """[stat, group]: the stats that can be called a strength or a weakness, as the sign of their effect says.

    A cohort can reward less of a thing of which more is plainly better. That moves the score, but is no strength.
    Nor is what a method adds to the stats, such as the result.
    """
    method, by_stat = scorer.method, board.by_stat
    stated = method.profile.directions.copy()
    for section in method.profile.sections.values():
        stated = section.get("directions", {}) | stated
    better = np.array([{"higher": 1, "lower": -1}.get(stated.get(stat, ""), 0) for stat in method.stats])[:, None]
    lengths = bar_lengths(board, np.arange(len(board.score)))
    against = better * (by_stat["value"] - by_stat["typical"]) * lengths < 0
    own = np.array([stat in method.profile.stats for stat in method.stats])[:, None]
    clear: Flags = (np.abs(lengths) > _CLEAR_EFFECT) & own & ~against & method.picks_best
    return clear


def best_of(score: Floats, matches: Ints) -> Flags:
    """Which lines have the highest score of their match."""
    highest = np.full(matches.max() + 1, -np.inf)
    np.fmax.at(highest, matches, score)
    best: Flags = score == highest[matches]
    return best
