"""Forecasts that know the picks, and what each pick is worth. No rating depends on them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.core.errors import InputError, UsageError
from pullweight.kernels.pick_effects import add_picks, kept
from pullweight.model.picks import pick_column
from pullweight.profile import Profile
from pullweight.rating.beliefs import Z_95, Records, RecordType
from pullweight.rating.labels import numbered
from pullweight.rating.places import winners
from pullweight.rating.pool import days
from pullweight.rating.runs import Run
from pullweight.rating.settings import win_probability
from pullweight.stats.groups import group_codes, group_means
from pullweight.table import Table, cohort_columns
from pullweight.table.layout import ID_MARK

# `excess` is wins beyond expectation, and `information` its variance by chance. `prior` is information that says 0.
_EFFECT = RecordType("", "excess information day fading prior")
# A pick's worth has a part that follows the patches, and a lasting one for each role: half-life in days, and prior.
_PARTS = ((90, 150), (700, 200))


class _Games(NamedTuple):
    games: Ints
    starts: Ints
    day: Floats


class Draft:
    def __init__(self, run: Run) -> None:
        self._run, fixtures = run, run.filtered.fixtures
        self._picks = _picks(run.rows, run.state.profile)
        if not self._picks.count():
            raise InputError("None of these games has its picks.")
        if not run.state.profile.columns.pick and _is_the_games(self._picks, run.rows["game"]):
            raise UsageError(
                f"Everyone in a game has the same {run.state.profile.cohort[-1]!r}, so it is no pick. "
                "This needs `pick` in the profile's [columns]: the champion, hero, agent or tank."
            )
        pick, known = numbered(self._picks, [])[0], self._picks.is_not_null().to_numpy()
        self._in_role, self._firsts = group_codes(pick, fixtures.role, in_key_order=False)
        self._sizes = int(pick.max()) + 1, len(self._firsts)
        self._keys = np.where(known[:, None], np.column_stack([pick, self._sizes[0] + self._in_role]), -1)
        results = run.rows["result"].to_numpy()[fixtures.starts[:-1]]
        second = np.arange(len(results)) % 2 == 1
        by_place = run.state.profile.columns.place
        self._wins = winners(results, fixtures.games) if by_place else np.where(second, 1 - results, results)

    def chances(self, before: Floats) -> Floats:
        """The first line-ups' chances of winning, from those before the draft."""
        return self._pass(before)[0]

    def worth(self, among: Table | None = None) -> pl.DataFrame:
        """Each pick in each role: what it adds to an even game's chance now, beside the role's usual picks."""
        run, fixtures = self._run, self._run.filtered.fixtures
        if run.state.start:
            raise UsageError(
                "A pick's worth needs the earlier games, and a state of version 0.1 has none. Give all its files once."
            )
        effects = self._pass(run.state.settings.chances(run.filtered))[1]
        parts = effects[self._keys[self._firsts]]
        share = kept(parts, days(pl.Series([run.as_of]))[0])
        information, known = parts["information"] * share, self._keys[self._firsts, 0] >= 0
        worth = (parts["excess"] * share / (information + parts["prior"])).sum(axis=1)
        reach = Z_95 * np.sqrt((1 / (information + parts["prior"])).sum(axis=1))
        role = fixtures.role[self._firsts]
        worth -= group_means(role, worth, information[:, 1] * known)[role]
        ends = {"worth": worth, "low": worth - reach, "high": worth + reach}
        played = (
            run.rows.select("date", "result", key=pl.Series(self._in_role))
            .drop_nulls("result")
            .group_by("key")
            .agg(games=pl.len().cast(pl.Int64), last_game=pl.col("date").max())
        )
        picks = pl.DataFrame({"pick": self._picks.gather(self._firsts), "role": run.rows["role"].gather(self._firsts)})
        picks = picks.with_columns(
            key=np.arange(picks.height), **{name: win_probability(end) - 0.5 for name, end in ends.items()}
        )
        keys = ["pick", "role"] if run.state.profile.columns.role else ["pick"]
        if among is not None:
            wanted = among.frame.with_columns(pick=_picks(among.frame, among.profile)).select(
                pl.col(keys).cast(pl.String)
            )
            picks = picks.join(wanted, on=keys, how="semi", nulls_equal=True)
        board = picks.drop_nulls("pick").join(played, on="key").select(*keys, "games", *ends, "last_game")
        return board.sort(-pl.col("worth"), *keys)

    def _pass(self, before: Floats) -> tuple[Floats, Records]:
        fixtures, effects, chances = self._run.filtered.fixtures, _EFFECT.zeros(sum(self._sizes)), before.copy()
        half_life, effects["prior"] = np.repeat(_PARTS, self._sizes, axis=0).T
        effects["fading"], effects["day"] = np.log(2) / half_life, fixtures.day[0]
        count = np.searchsorted(fixtures.games, len(before))
        add_picks(
            _Games(fixtures.games, fixtures.starts, fixtures.day[:count]), self._wins, self._keys, effects, chances
        )
        return chances, effects


def _is_the_games(cohorts: pl.Series, games: pl.Series) -> bool:
    """As a map or a mode is."""
    pairs = pl.DataFrame({"cohort": cohorts, "game": games}).drop_nulls().unique()
    return not pairs["game"].is_duplicated().any()


def _picks(rows: pl.DataFrame, profile: Profile) -> pl.Series:
    """As for scores or, failing that, a cohort that is not the role."""
    lone = not profile.columns.pick and len(profile.cohort) == 1 and profile.cohort[0] != profile.columns.role
    picks = rows[cohort_columns(profile)[0] if lone else pick_column(profile)].cast(pl.String)
    return picks.str.split(ID_MARK).list.first() if picks.str.contains(ID_MARK, literal=True).any() else picks
