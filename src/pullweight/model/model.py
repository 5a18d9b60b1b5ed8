"""A fitted model."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
import polars as pl

from pullweight.core.display import Displayed
from pullweight.core.errors import ModelError, UsageError
from pullweight.core.names import counted, listed
from pullweight.methods import Baseline, Method, Options, method_for
from pullweight.methods.cohorts import Cohorts
from pullweight.methods.partial_sums import Sums
from pullweight.model.box_scores import Shown
from pullweight.model.explanation import Explanation, explain_rows
from pullweight.model.file import VERSION, read_model, write_model
from pullweight.model.grades import Published
from pullweight.model.lookup import rows_of
from pullweight.model.picks import pick_column
from pullweight.model.players import leaderboard
from pullweight.model.scorer import ScoredSample, Scorer
from pullweight.model.series import series_scores, with_distinct_series
from pullweight.model.team_scores import by_name, team_scores
from pullweight.model.units import refuse_fractions
from pullweight.profile import Profile, load_profile
from pullweight.providers.detection import published_averages
from pullweight.providers.reading import Data, as_table
from pullweight.stats.groups import group_means
from pullweight.stats.shrinkage import NOBODY, Population
from pullweight.table import Table
from pullweight.table.extremes import Limits
from pullweight.table.ordering import sorted_by, with_enough_games

if TYPE_CHECKING:
    from distributed import Client

Per = Literal["row", "series", "player", "pick", "team"]


@dataclass(frozen=True, repr=False, eq=False)
class Model(Displayed):
    """All that scoring needs. Get one from `fit`, `load` or `merge`.

    A model names no player, and can be shared among threads.

    Attributes
    ----------
    profile : Profile
        How it reads whatever is not a `Table` already.
    method : Method
        The method, with its `name`, `title` and `options`.

    Examples
    --------
    >>> import pullweight as pw
    >>> rows = pw.simulate.league(games=60).rows
    >>> model = pw.fit(rows)
    >>> model.score(rows.head(10), per="row").height
    10
    """

    method: Method
    baseline: Baseline
    population: Population
    sums: Sums | None = None
    """The mergeable sums, for the methods that have them."""
    limits: Limits = field(default_factory=dict)
    """Values beyond these are slips, and count as missing."""
    row_prints: Sequence[int] = ()
    fitted_by: int = VERSION
    """The version of the model file that was current when it was fitted."""
    scored_sample: ScoredSample = field(default_factory=ScoredSample)
    published: Published | None = None

    def __post_init__(self) -> None:
        if self.sums:
            self.baseline.cohorts.sampled = self.sums.keys

    @property
    def profile(self) -> Profile:
        return self.method.whole_profile

    @property
    def average_score(self) -> float:
        """The score that is neither good nor bad."""
        typical = self.method.typical_score
        return self.population.mean if typical and self.population.players else typical

    @property
    def scorer(self) -> Scorer:
        return Scorer(self.method, self.baseline, self.scored_sample, self.published)

    def __repr__(self) -> str:
        sizes = counted(len(self.baseline.cohorts), "cohort"), counted(len(self.method.stats), "stat")
        return f"<{self.method.title} model of {sizes[0]} and {sizes[1]}>"

    def score(
        self,
        table: Table | Data,
        per: Per = "player",
        *,
        parts: bool = False,
        show: str | Sequence[str] = (),
        min_games: float | None = None,
        sort: str | None = None,
        ledger: str | os.PathLike[str] | None = None,
    ) -> pl.DataFrame:
        """Score players, their picks, teams, series or rows.

        A row is scored on the stats that it has, and its score depends only on the model and its own game.

        Parameters
        ----------
        table : Table, or anything that `read` takes
            The rows to score. They need not be those of the fit.
        per : {"player", "pick", "team", "series", "row"}
            What gets a score: the mean of its rows, weighted by games. "pick" is each player on each of their picks.
        parts : bool
            Add `STAT_standing` and `STAT_part` for each stat. The parts add up to the unrounded score.
        show : str or list of str
            Add a column for each: a stat of the profile or of its ``[show]``, ``"win_rate"``, or any input column.
            ``"all"`` is the win rate and the whole of ``[show]``. Figures are means per game, scored or not.
        min_games : float, optional
            Leave out those with fewer scored games. Ranks close up.
        sort : str, optional
            A column to sort by, highest first. ``"COLUMN:asc"`` and ``"COLUMN:desc"`` say which way.
        ledger : str or path, optional
            Keep the scores that are in this file, and add the new ones to it, as `with_ledger` does.

        Returns
        -------
        polars.DataFrame
            For players, the leaderboard: `rank`, the scored `games`, `score`, that score `adjusted` for luck, its 95%
            interval from `low` to `high`, `percentile` and `unscored_games`. For rows, the `cohort` and `score`, or
            the `reason` for having none, in input order.

        Raises
        ------
        ModelError
            If the table does not fit the model, or no player or series gets a score.

        Examples
        --------
        >>> import pullweight as pw
        >>> table = pw.read(pw.simulate.league(games=60).rows)
        >>> board = pw.fit(table).score(table)
        >>> board["rank"][0], board["games"].sum()
        (1, 600)
        >>> pw.fit(table).score(table, show="kda").columns[-3:]
        ['kills', 'deaths', 'assists']
        """
        if per not in get_args(Per):
            raise UsageError(f"Scores are per one of {listed(get_args(Per))}, not {per!r}.")
        suited = self.suited(table)
        scores = (self.with_ledger(suited, ledger) if ledger else self)._scores(suited, per, parts, show)
        return sorted_by(with_enough_games(scores, min_games, ["league"]), sort)

    def _scores(self, suited: Table, per: Per, parts: bool, show: str | Sequence[str]) -> pl.DataFrame:
        if per == "row":
            return pl.concat(self._row_batches(suited, parts, show), how="vertical_relaxed")
        shown = Shown(suited, show) if show else None
        if per == "series":
            scores = series_scores(self.scorer, suited, parts)
            return (
                shown.beside_groups(scores, [with_distinct_series(shown.table.frame)], [per, "player"])
                if shown
                else scores
            )
        if per == "team":
            scores, keys = team_scores(self.scorer, suited, parts), ["team"]
        else:
            keys = ["player", *([pick_column(suited.profile)] if per == "pick" else [])]
            scores = leaderboard(self.scorer, self.population, suited, parts, split_by=keys[1:])
        if shown:
            scores = shown.beside_groups(scores, shown.table.map(lambda rows: rows, "Reading"), keys)
        return by_name(scores) if per == "team" else scores.rename(dict.fromkeys(keys[1:], "pick"))

    def with_ledger(
        self, table: Table | Data, ledger: str | os.PathLike[str], *, regrade: str | int | Sequence[str | int] = ()
    ) -> "Model":
        """Enter a table's new games in a ledger, and get a model that gives all its games their grades from there.

        So a grade that was published once never changes, whatever model or figures come later.

        Parameters
        ----------
        table : Table, or anything that `read` takes
            Rows of single games, with `game`.
        ledger : str or path
            The file. It is made if need be, and replaced whole or not at all.
        regrade : game id or list of them
            Games to grade afresh, as after a correction.

        Returns
        -------
        Model
            Its `score` and `explain` use the ledger's grades for these rows. `save` writes the model without them.

        Examples
        --------
        >>> import tempfile, pullweight as pw
        >>> rows = pw.simulate.league(games=90).rows
        >>> early = rows.head(600)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     first = pw.fit(early).with_ledger(early, f"{folder}/grades.json").score(early, per="row")
        ...     later = pw.fit(rows).with_ledger(rows, f"{folder}/grades.json").score(rows, per="row")
        >>> later["score"].head(600).equals(first["score"])
        True
        """
        table = self.suited(table)
        if table.unfiltered is not None and table.profile.columns.game:
            # A game is graded whole, as its best player depends on the rows that a filter leaves out.
            games = pl.concat(table.map(lambda rows: rows["game"].unique().cast(pl.String), "Reading"))
            table = table.unfiltered.filter(pl.col("game").is_in(games.implode()))
        return with_ledger([self], table, ledger, regrade)[0]

    def score_batches(
        self, table: Table | Data, *, parts: bool = False, show: str | Sequence[str] = ()
    ) -> Iterator[pl.DataFrame]:
        """Score each row, in batches, for more rows than memory holds.

        Parameters
        ----------
        table, parts, show
            As for `score`.

        Yields
        ------
        polars.DataFrame
            The scores `per="row"`, in input order.

        Raises
        ------
        ModelError
            If no row is in a cohort that the model knows.

        Examples
        --------
        >>> import pullweight as pw
        >>> rows = pw.simulate.league(games=60).rows
        >>> sum(batch.height for batch in pw.fit(rows).score_batches(rows))
        600
        """
        previous, any_cohort = None, False
        # A batch behind, so that a small table that does not fit is refused before any output.
        for batch in self._row_batches(self.suited(table), parts, show):
            if previous is not None:
                yield previous
            previous, any_cohort = batch, any_cohort or batch["cohort"].count() > 0
        if previous is None or not any_cohort:
            raise self.scorer.misfit()
        yield previous

    def score_to_folder(
        self,
        table: Table | Data,
        folder: str | os.PathLike[str],
        *,
        parts: bool = False,
        cluster: "Client | str | None" = None,
    ) -> None:
        """Write the scores `per="row"` as Parquet files whose names sort in input order.

        Parameters
        ----------
        table, parts
            As for `score`.
        folder : str or path
            It appears only when complete, and replaces only a folder of earlier scores.
        cluster : distributed.Client or str, optional
            A Dask client, or a scheduler's address. Its workers must see the input and `folder` at these paths.

        Examples
        --------
        >>> import tempfile, polars as pl, pullweight as pw
        >>> rows = pw.simulate.league(games=60).rows
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     pw.fit(rows).score_to_folder(rows, f"{folder}/scores")
        ...     pl.read_parquet(f"{folder}/scores").height
        600
        """
        from pullweight.model.score_folder import write_partitions

        write_partitions(self.scorer, self.suited(table), folder, parts, cluster)

    def _row_batches(self, suited: Table, parts: bool, show: str | Sequence[str]) -> Iterator[pl.DataFrame]:
        score = partial(self.scorer.rows, parts=parts, profile=suited.profile)
        if not show:
            return suited.map(score, "Scoring")
        shown = Shown(suited, show)
        return shown.table.map(lambda rows: shown.beside_rows(score(rows), rows), "Scoring")

    def explain(self, table: Table | Data, player: str | int, game: str | int | None = None) -> Explanation:
        """Break down one player's score, stat by stat.

        Parameters
        ----------
        table : Table, or anything that `read` takes
            Rows that include the player's.
        player : str or int
            An id or a name. An id wins over a name, and exact letter case over any other.
        game : str or int, optional
            Explain this game, instead of all the player's rows.

        Returns
        -------
        Explanation

        Raises
        ------
        UsageError
            If no player fits, or several do.

        Examples
        --------
        >>> import pullweight as pw
        >>> rows = pw.simulate.league(games=60).rows
        >>> pw.fit(rows).explain(rows, rows["player_id"][0], game=rows["game_id"][0]).summary["games"]
        1
        """
        game = None if game is None else str(game)
        suited = self.suited(table)
        own = Table.of(suited.profile, rows_of(suited, str(player), game))
        return explain_rows(self.scorer, self.population, own, game)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, which `load` opens in this and every later release.

        Parameters
        ----------
        path : str or path
            The file, which is replaced whole or not at all.

        Examples
        --------
        >>> import tempfile, pullweight as pw
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     pw.fit(pw.simulate.league(games=60).rows).save(f"{folder}/model.json")
        """
        write_model(
            path, self.method, self.baseline, self.population, self.sums, self.limits, self.row_prints, self.fitted_by
        )

    def suited(self, data: Table | Data) -> Table:
        """`data` as a table that this model can score."""
        # The first release's limits can be applied only once the units are settled, below.
        table = as_table(data, self.method.profile, self.limits if self.fitted_by > 1 else None)
        if table.profile is not self.profile and table.profile is not self.method.profile:
            self._check_fit(table.profile)
        if self.fitted_by == 1:
            # That release read a workbook's 33.6% as 0.336, and a text file's as 33.6.
            table = table.scaled_to_suit(self._strangeness)
        refuse_fractions(self.scorer, self.limits, table)
        return table.within(self.limits)

    def _strangeness(self, table: Table) -> float:
        """How far the rows' mean standings are from those of typical values."""
        standings = self.scorer.scores(table.frame, explain=True).by_stat["standing"]
        means = group_means(np.zeros(table.frame.height, np.intp), standings)
        return float(np.nansum(np.abs(means - self.method.neutral)))

    def _check_fit(self, theirs: Profile) -> None:
        ours, held = self.method.profile, theirs.every_stat
        if lacking := [stat for stat in ours.stats if stat not in held]:
            raise ModelError(f"The table does not fit the model: it lacks the stats {listed(lacking)}.")
        if len(ours.cohort) != len(theirs.cohort):
            raise ModelError(
                f"The table does not fit the model: its cohort is {list(theirs.cohort)}, not {list(ours.cohort)}."
            )
        self.method.check_table(theirs)


def with_ledger(
    models: Sequence[Model], table: Table, ledger: str | os.PathLike[str], regrade: str | int | Sequence[str | int] = ()
) -> list[Model]:
    """`Model.with_ledger` for models of several methods, in one change of the file."""
    from pullweight.model.ledger import enter

    scored = [(replace(model.scorer, published=None), model.suited(table)) for model in models]
    return [replace(model, published=each) for model, each in zip(models, enter(ledger, scored, regrade), strict=True)]


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model.

    Parameters
    ----------
    path : str or path
        A file from `Model.save` or `pullweight fit`, of this or any earlier release. It can also be expected values
        that a provider publishes, such as BlitzStars' tank averages.

    Returns
    -------
    Model

    Raises
    ------
    ModelError
        If the file is missing, damaged, or from a newer release.

    Examples
    --------
    >>> import tempfile, pullweight as pw
    >>> rows = pw.simulate.league(games=60).rows
    >>> model = pw.fit(rows)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model.save(f"{folder}/model.json")
    ...     again = pw.load(f"{folder}/model.json")
    >>> again.score(rows, per="row").equals(model.score(rows, per="row"))
    True
    """
    if (averages := published_averages(path)) is None:
        return Model(*read_model(path))
    method = method_for(averages.method, load_profile(averages.profile), Options())
    try:
        return Model(method, method.from_means(Cohorts(averages.cohorts, averages.rows), averages.means), NOBODY)
    except ModelError as error:
        raise ModelError(f"{path} {error}.") from None
