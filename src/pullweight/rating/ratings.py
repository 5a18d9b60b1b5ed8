"""`rate`, and the ratings, histories and forecasts that it returns."""

import os
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cached_property

import polars as pl

from pullweight.core.display import Displayed
from pullweight.core.errors import InputError, UsageError
from pullweight.core.names import counted
from pullweight.core.progress import silenced
from pullweight.model.lookup import rows_of
from pullweight.profile import Profile, ProfileLike
from pullweight.providers.reading import Data, as_table
from pullweight.rating.boards import in_chosen_roles, in_tier, ranked
from pullweight.rating.draft import Draft
from pullweight.rating.evidence import GAME_FEATURES, PLACE_FEATURES
from pullweight.rating.fixtures import listed_fixtures
from pullweight.rating.forecasts import Forecasts
from pullweight.rating.lineups import Lineup
from pullweight.rating.matchups import Matchups
from pullweight.rating.players import current_players, player_history
from pullweight.rating.runs import Run, first_run, next_run
from pullweight.rating.scale import Scale
from pullweight.rating.schedule import game_heads, schedule
from pullweight.rating.state import damaged, read_state, write_state
from pullweight.rating.styles import similar_to, usual_floor
from pullweight.rating.teams import current_teams, team_history
from pullweight.rating.tournaments.rules import Tournament, TournamentLike
from pullweight.table import Table
from pullweight.table.game_ids import folded
from pullweight.table.ordering import sorted_by, with_enough_games
from pullweight.table.selection import Moment, moment

_RETIRED_AFTER = timedelta(days=365)


def rate(
    data: Table | Data,
    *,
    tune_until: Moment | None = None,
    until: Moment | None = None,
    profile: ProfileLike | None = None,
) -> "Ratings":
    """Rate players' skill over time, allowing for team-mates, opponents and leagues.

    No game's forecast ever depends on that game or a later one: the tuning games are forecast with settings learned
    before them. A missing stat counts as typical, and a game without an outcome is forecast but not rated.

    Parameters
    ----------
    data : Table, or anything that `read` takes
        A row for each player in each game, with `game`, `team` (or `side`) and `date` in the profile.
    tune_until : str, date or datetime, optional
        Learn the settings and stat weights from the games up to this date. By default, from all of them.
    until : str, date or datetime, optional
        Leave out the games after this date.
    profile : str, path, mapping or Profile, optional
        As for `read`, if `data` is not a table yet.

    Returns
    -------
    Ratings

    Examples
    --------
    >>> import pullweight as pw
    >>> ratings = pw.rate(pw.simulate.league(teams=4, games=60).rows)
    >>> ratings.players().columns[:7]
    ['rank', 'player', 'name', 'games', 'rating', 'low', 'high']
    """
    ends = _end_of(tune_until), _end_of(until)
    return Ratings(first_run(as_table(data, profile), *ends))


class Ratings(Displayed):
    """Players' skill through a run of games. Get one from `rate` or `Ratings.load`.

    A rating of 1500 is the average player. A line-up that averages 100 above its opponents wins 64% of the time.

    Attributes
    ----------
    as_of : datetime
        The date of the last game that was rated.
    active_since : datetime
        A year before that. Players with no game since then are ranked after all the others.
    tuned_until : datetime
        The date of the last game that the settings were learned from.
    profile : Profile

    Examples
    --------
    >>> import pullweight as pw
    >>> ratings = pw.rate(pw.simulate.league(teams=4, games=60).rows)
    >>> round(ratings.players()["rating"].mean())
    1500
    """

    def __init__(self, run: Run) -> None:
        self._run, self._rows, self._state = run, run.rows, run.state
        self.profile: Profile = run.state.profile
        self.as_of: datetime = run.as_of
        self.active_since: datetime = max(self.as_of, datetime.min + _RETIRED_AFTER) - _RETIRED_AFTER
        self.tuned_until: datetime = run.state.settings.until or run.state.tune_until

    def __repr__(self) -> str:
        games = len(self._state.start.game_ids) + game_heads(self._rows)["result"].count()
        players = counted(self._players.height, "player")
        return f"<Ratings of {players} after {counted(games, 'game')}, as of {self.as_of:%F}>"

    def players(
        self,
        among: Table | None = None,
        *,
        min_games: int | None = None,
        tier: int | None = None,
        sort: str | None = None,
    ) -> pl.DataFrame:
        """The leaderboard. Players with no game for a year are ranked after all those who still play.

        Parameters
        ----------
        among : Table, optional
            A filtered table. Only the players who appear there are listed, with the ranks that they have among all.
        min_games : int, optional
            Leave out those with fewer games, and close up the ranks.
        tier : int, optional
            List only those whose home league is of this tier.
        sort : str, optional
            A column to order by. `"form:asc"` or `"form:desc"` says which way.

        Returns
        -------
        DataFrame
            `rank`, `player`, `name`, `games`, `rating` and its 95% interval `low` to `high`; the latest `team`, the
            usual `role`, the home `league`, the date of the `last_game`, and `form`: the points gained in the last 10
            games. `league_low` to `league_high` is the interval within the league, and `tier` is the profile's. Where
            some leagues cannot be compared, each `group` of them has ranks of its own.

        Examples
        --------
        >>> import pullweight as pw
        >>> table = pw.read(pw.simulate.league(teams=4, games=60).rows)
        >>> ratings = pw.rate(table)
        >>> last = ratings.players()["name"][-1]
        >>> ratings.players(table.filter({"name": last}))["rank"].to_list()
        [20]
        """
        players = ranked(self._players, pl.col("last_game") >= self.active_since, min_games)
        if among is not None:
            players = players.filter(self._is_among(among, "player"), in_chosen_roles(among, self._players))
        return sorted_by(in_tier(players, tier), sort)

    def teams(
        self,
        among: Table | None = None,
        *,
        min_games: int | None = None,
        tier: int | None = None,
        sort: str | None = None,
    ) -> pl.DataFrame:
        """The teams, each rated by its current line-up: those who played its latest game and have not moved since.

        Parameters
        ----------
        among, min_games, tier, sort : optional
            As for `players`.

        Returns
        -------
        DataFrame
            `rank`, `team`, its `league` and `league_rank`, `games`, `rating` and its 95% interval `low` to `high`, its
            players' mean `form`, its `recent` results (oldest first), the names in its `lineup`, and its `last_game`.
            A team that has broken up, or has had no game for a year, is not `active` and is ranked after the others.

        Examples
        --------
        >>> import pullweight as pw
        >>> pw.rate(pw.simulate.league(teams=4, games=60).rows).teams()["rank"].to_list()
        [1, 2, 3, 4]
        """
        teams = ranked(self._teams, pl.col("active"), min_games)
        if "league" in teams:
            within = pl.col("rank").rank("min").over("league").alias("league_rank")
            teams.insert_column(teams.get_column_index("league") + 1, within)
        if among is not None:
            teams = teams.filter(teams.select(team="team_id").select(self._is_among(among, "team")).to_series())
        return sorted_by(in_tier(teams, tier).drop(*self._hidden_id, "members", "size", "intact", "vacancy"), sort)

    def lineup(self, team: str) -> pl.DataFrame:
        """A team's current line-up, or its last one if it has broken up.

        Parameters
        ----------
        team : str
            Its name or id, in any letter case.

        Returns
        -------
        DataFrame
            Those players' rows of `players`.

        Examples
        --------
        >>> import pullweight as pw
        >>> pw.rate(pw.simulate.league(teams=4, games=60).rows).lineup("Harbour").height
        5
        """
        members = self._matchups.lineups.team(team)["members"].item().to_frame("player")
        return self.players().join(members, on="player", maintain_order="right")

    def team_history(self, team: str | None = None, among: Table | None = None) -> pl.DataFrame:
        """The rating of each line-up that a team has fielded, after its game.

        Parameters
        ----------
        team : str, optional
            The name or id of one team. Without it, all are listed.
        among : Table, optional
            A filtered table. Only the teams and games that appear there are listed.

        Returns
        -------
        DataFrame
            `team`, `game`, `date`, `opponent`, `outcome`, `rating`, `low`, `high` and `lineup`, by date.

        Examples
        --------
        >>> import pullweight as pw
        >>> pw.rate(pw.simulate.league(teams=4, games=60).rows).team_history("Harbour").columns[:4]
        ['team', 'game', 'date', 'opponent']
        """
        history = self._team_history
        if team is not None:
            now = self._matchups.lineups.team(team)
            history = history.filter(team_id=now["team_id"].item())
            if among is None and history.is_empty():
                # As for a player, a state of version 1 knows only the rating now.
                now = now.select("team", "rating", "low", "high", "lineup", "team_id", date=self.as_of)
                history = pl.concat([history, now], how="diagonal")
        if among is not None:
            ids = history.select("game", team="team_id")
            history = history.filter(ids.select(self._is_among(among, "game", "team")).to_series())
        return history.drop(self._hidden_id)

    def games(self, among: Table | None = None, *, draft: bool = False) -> pl.DataFrame:
        """Each game's forecast from before it was played. After `update`, those of the new and corrected games.

        Parameters
        ----------
        among : Table, optional
            A filtered table. Only the teams and games that appear there are listed.
        draft : bool
            Forecast from after the draft, knowing what each pick had been worth until then.

        Returns
        -------
        DataFrame
            A row for each team in each game, by date: `game`, `date`, `team`, `win_probability`, `outcome` and
            `opponent`. A draw counts as half a win. A game without an outcome is forecast too. With `place` in
            the profile, the probability is that of finishing first, and `place` stands in for `opponent`.

        Examples
        --------
        >>> import pullweight as pw
        >>> games = pw.rate(pw.simulate.league(teams=4, games=60).rows).games()
        >>> games["win_probability"].head(2).to_list()  # nothing is known before the first game
        [0.5, 0.5]
        """
        games = self._forecasts.table(draft=draft)
        return games if among is None else games.filter(self._is_among(among, "game", "team"))

    def picks(self, among: Table | None = None, *, min_games: int | None = None) -> pl.DataFrame:
        """What each champion, hero or agent is worth now, allowing for who picked it and against whom.

        Parameters
        ----------
        among : Table, optional
            A filtered table. Only the picks that appear there are listed; their figures stay the same.
        min_games : int, optional
            Leave out those with fewer games.

        Returns
        -------
        DataFrame
            Each `pick` in each `role`, best first, with its `games` and its `last_game`. Its `worth`, from `low` to
            `high`, is what it adds to the chance of winning an even game, beside the role's usual picks.

        Examples
        --------
        >>> import pullweight as pw
        >>> pw.rate(pw.simulate.league(teams=4, games=60).rows).picks().columns
        ['pick', 'role', 'games', 'worth', 'low', 'high', 'last_game']
        """
        return with_enough_games(Draft(self._run).worth(among), min_games)

    def history(self, player: str | None = None, among: Table | None = None) -> pl.DataFrame:
        """Ratings after each game.

        Parameters
        ----------
        player : str, optional
            The id or name of one player, for their whole career. Without it, everyone's rows are listed: after
            `update`, those of the new and corrected games.
        among : Table, optional
            A filtered table. Only its rows are listed.

        Returns
        -------
        DataFrame
            `player`, `name`, `game`, `date`, `team`, `outcome`, and the `rating`, `low` and `high` after it, by date.

        Examples
        --------
        >>> import pullweight as pw
        >>> ratings = pw.rate(pw.simulate.league(teams=4, games=60).rows)
        >>> best = ratings.players().row(0, named=True)
        >>> ratings.history(best["name"]).height == best["games"]
        True
        """
        wanted = self._run.is_news
        if player is not None:
            wanted = pl.col("player") == self._row_of(player)["player"].item()
        if among is not None:
            wanted &= self._is_among(among, "player", "game")
        history = player_history(self._run, self._scale, wanted)
        if player is not None and among is None and history.is_empty():
            # A state of version 1 holds no earlier rows, so all that it knows is the rating now.
            now = self._row_of(player).select("player", "name", "team", "rating", "low", "high", date=self.as_of)
            return pl.concat([history, now], how="diagonal")
        return history

    def leagues(self, among: Table | None = None) -> pl.DataFrame:
        """The leagues, strongest first.

        Parameters
        ----------
        among : Table, optional
            A filtered table. Only the players who appear there count.

        Returns
        -------
        DataFrame
            Each home `league`, with the number of its `players` and their mean `rating`, and `tier` and `group` as in
            `players`. Cups are left out.

        Examples
        --------
        >>> import pullweight as pw
        >>> pw.rate(pw.simulate.league(teams=8, games=80, leagues=2).rows).leagues()["players"].to_list()
        [20, 20]
        """
        if "league" not in self._players:
            raise UsageError("Rating leagues needs `league` in the profile's [columns].")
        about = [key for key in ("tier", "group") if key in self._players]
        leagues = (
            self.players(among)
            .drop_nulls("league")
            .group_by("league")
            .agg(pl.len().alias("players"), pl.col("rating").mean(), pl.col(about).first())
        )
        return leagues.sort(pl.selectors.by_name("group", require_all=False), -pl.col("rating"), "league")

    def compare(self, player: str, other: str) -> pl.DataFrame:
        """How sure it is that one player is better than another now.

        Their intervals cannot say: what is unsure of a league, team or role that both share does not count here.

        Parameters
        ----------
        player, other : str
            Ids or names.

        Returns
        -------
        DataFrame
            A row for each: `player`, `name`, `team`, `rating`, the `better_probability`, and the `lead` in points with
            its 95% interval, `lead_low` to `lead_high`.

        Examples
        --------
        >>> import pullweight as pw
        >>> ratings = pw.rate(pw.simulate.league(teams=4, games=60).rows)
        >>> names = ratings.players()["name"]
        >>> ratings.compare(names[0], names[-1])["better_probability"][0] > 0.95
        True
        """
        pair = pl.concat([self._row_of(player), self._row_of(other)]).select("player", "name", "team", "rating")
        one, two = map(self._run.filtered.pool.player_ids.index, pair["player"])
        if one == two:
            raise UsageError(f"{player!r} and {other!r} are the same player.")
        return pair.hstack(pl.DataFrame([self._scale.lead(one, two), self._scale.lead(two, one)]))

    def weights(self) -> pl.DataFrame:
        """What each stat counts for, in log-odds a standard deviation.

        Returns
        -------
        DataFrame
            Each `stat`, with its weight in a team's `margin` and in a player's `performance`. The last rows are the
            other parts of a margin.

        Examples
        --------
        >>> import pullweight as pw
        >>> pw.rate(pw.simulate.league(teams=4, games=60).rows).weights()["stat"].tail(3).to_list()
        ['players', 'result_by_duration', 'result']
        """
        settings = self._state.settings
        return pl.DataFrame(
            {
                "stat": [*self.profile.stats, *(PLACE_FEATURES if self.profile.columns.place else GAME_FEATURES)],
                "margin": settings.margin_weights,
                "performance": [*settings.performance_weights, *[None] * len(GAME_FEATURES)],
            }
        )

    def forecast(self, lineup: Lineup, against: Lineup, *, side: str | None = None, best_of: int = 1) -> float:
        """The chance that one line-up would beat another, a day after `as_of`.

        Parameters
        ----------
        lineup, against : str or list of str
            Players' ids or names, or the name of a team, for its current line-up. A line-up of a size or with roles
            that the rated games never have is refused.
        side : str, optional
            The first line-up's, such as "home". Without it neither has an advantage. In a series, sides alternate.
        best_of : int, default 1
            The length of the series.

        Returns
        -------
        float
            The probability that `lineup` wins, counting a draw as half a win.

        Examples
        --------
        >>> import pullweight as pw
        >>> ratings = pw.rate(pw.simulate.league(teams=4, games=60).rows)
        >>> best, *_, worst = ratings.teams()["team"]
        >>> 0.5 < ratings.forecast(best, worst) < ratings.forecast(best, worst, best_of=5)
        True
        """
        return float(self.series(lineup, against, side=side, best_of=best_of)["win_probability"][0])

    def series(self, lineup: Lineup, against: Lineup, *, best_of: int = 1, side: str | None = None) -> pl.DataFrame:
        """A `forecast` with its interval and the chance of each score, allowing for what a series' games share.

        Parameters
        ----------
        lineup, against, best_of, side
            As for `forecast`.

        Returns
        -------
        DataFrame
            A row for each `lineup`, with its `win_probability`, the 95% interval `low` to `high`, and a column for each
            final score. A single game has no scores, but a `draw_probability` where games are drawn.

        Examples
        --------
        >>> import pullweight as pw
        >>> pw.rate(pw.simulate.league(teams=4, games=60).rows).series("Harbour", "Summit", best_of=3).columns
        ['lineup', 'win_probability', 'low', 'high', '2-0', '2-1', '1-2', '0-2']
        """
        return self._matchups.series(lineup, against, best_of, side)

    def swap(
        self,
        team: Lineup,
        swaps: Mapping[str, str],
        *,
        against: Lineup | None = None,
        best_of: int = 1,
        side: str | None = None,
    ) -> pl.DataFrame:
        """What a signing would do to a team's chances.

        Parameters
        ----------
        team : str or list of str
            A team's name, or a line-up.
        swaps : mapping of str to str
            For each player who leaves, the one who joins.
        against : str or list of str, optional
            One opponent. By default, the mean over the other teams of the league, as they are now.
        best_of, side : optional
            As for `forecast`.

        Returns
        -------
        DataFrame
            Two rows, `when` "before" and "after": the `lineup`, its `rating`, and its `win_probability` from `low` to
            `high`. The `change` in the rating has a 95% interval of its own, `change_low` to `change_high`.

        Examples
        --------
        >>> import pullweight as pw
        >>> ratings = pw.rate(pw.simulate.league(teams=4, games=60).rows)
        >>> best, *_, worst = ratings.players().filter(role="mid").rows(named=True)
        >>> before, after = ratings.swap(worst["team"], {worst["name"]: best["name"]})["win_probability"]
        >>> before < after
        True
        """
        return self._matchups.swap(team, swaps, against, best_of, side)

    def similar(
        self,
        player: str,
        among: Table | None = None,
        *,
        min_rating: float | None = None,
        min_games: int | None = None,
        tier: int | None = None,
        sort: str | None = None,
    ) -> pl.DataFrame:
        """The active players of a player's role, from the most alike in style to the least.

        A style is the pattern of the stats in a player's last 80 games in the role, less what they owe to results,
        time played and being better or worse than the others in those games.

        Parameters
        ----------
        player : str
            An id or name.
        among, tier, sort : optional
            As for `players`.
        min_rating : float, optional
            Leave out those who are rated lower. By default, one standard deviation of the candidates' ratings below the
            player's, or as much lower as leaves 10.
        min_games : int, optional
            Leave out those with fewer games. By default, those with under 10 in the role.

        Returns
        -------
        DataFrame
            `player`, `name`, `similarity` from -1 to 1, the columns of `players`, and the three widest `differences`
            from the player, in standard deviations among the role's players.

        Examples
        --------
        >>> import pullweight as pw
        >>> pw.rate(pw.simulate.league(teams=4, games=60).rows).similar("AmberFox").columns[:4]
        ['player', 'name', 'similarity', 'rating']
        """
        who = self._row_of(player)
        others = self.players(among, min_games=min_games, tier=tier).drop("rank")
        others = others.filter(pl.col("last_game") >= self.active_since)
        others = others.filter(pl.col("role").eq_missing(who["role"].item())) if "role" in who else others
        first = ("player", "name", "similarity", "rating", "low", "high")
        alike = others.join(similar_to(self._run, who, min_games), on="player").select(*first, pl.exclude(first))
        alike = alike.filter(pl.col("rating") >= (usual_floor(who, alike) if min_rating is None else min_rating))
        return sorted_by(alike.sort(-pl.col("similarity"), "player"), sort)

    def odds(self, tournament: TournamentLike, *, runs: int = 100_000, seed: int = 0) -> pl.DataFrame:
        """Each team's chance of each stage of a tournament. Every run draws the ratings from their uncertainty.

        Parameters
        ----------
        tournament : Tournament, str, path or mapping
            As for `Tournament.load`.
        runs : int, default 100,000
        seed : int, default 0
            The same seed gives the same odds.

        Returns
        -------
        DataFrame
            `team`; in a table, its record so far and what to expect by the end; its `rating`; and then the chance of
            reaching each stage, with the `title` last. The favourite is first.

        Examples
        --------
        >>> import pullweight as pw
        >>> ratings = pw.rate(pw.simulate.league(teams=4, games=60).rows)
        >>> ratings.odds({"format": "single elimination", "teams": ratings.teams()["team"].to_list()}).columns
        ['team', 'rating', 'final', 'title']
        """
        from pullweight.rating.tournaments.event import Event  # a leaderboard does not wait for SciPy to load

        return Event(self._matchups, Tournament.load(tournament)).odds(runs, seed)

    def fixtures(self, tournament: "TournamentLike | None" = None) -> pl.DataFrame:
        """Forecasts of the coming matches.

        Parameters
        ----------
        tournament : Tournament, str, path or mapping, optional
            For its unplayed matches whose teams are known. Without it, the data's games that have no outcome yet.

        Returns
        -------
        DataFrame
            A row for each, by date: `date`, `team`, `opponent`, `best_of`, and the first team's `win_probability` from
            `low` to `high`. A tournament's have their `round` and the `score` so far, and the data's their `game`.

        Examples
        --------
        >>> import pullweight as pw
        >>> pw.rate(pw.simulate.league(teams=4, games=60).rows).fixtures({"format": "round robin"}).height
        6
        """
        from pullweight.rating.tournaments.event import Event

        if tournament is None:
            return listed_fixtures(self._matchups)
        return Event(self._matchups, Tournament.load(tournament)).fixtures()

    def table(self) -> Table:
        """The rated rows, to filter for `among` where the files are not at hand, as after `load`.

        Returns
        -------
        Table

        Examples
        --------
        >>> import pullweight as pw
        >>> ratings = pw.rate(pw.simulate.league(teams=4, games=60).rows)
        >>> ratings.players(ratings.table().filter({"role": "mid"})).height
        4
        """
        rows = self._state.rows
        if self._state.start:
            # Of earlier games, a state of version 1 knows only where each player stands.
            about = pl.selectors.by_name("player", "name", "role", "league", require_all=False)
            latest = self._players.select(about, "team", team_name="team", date="last_game")
            rows = pl.concat([rows, latest], how="diagonal")
        return Table.of(self.profile, rows)

    def update(self, data: Table | Data, *, until: Moment | None = None, tune_until: Moment | None = None) -> "Ratings":
        """Take in new, late and corrected games.

        The result equals one run over the latest version of every game, with the same `tune_until`. So the settings
        are kept, unless one of the games that they were learned from has changed.

        Parameters
        ----------
        data : Table, or anything that `read` takes
            Only what has changed, or all the games, or anything between.
        until : str, date or datetime, optional
            Leave out the games after this date.
        tune_until : str, date or datetime, optional
            Learn the settings again, from the games up to this date.

        Returns
        -------
        Ratings
            New ones: these stay as they are.

        Examples
        --------
        >>> import pullweight as pw
        >>> rows = pw.simulate.league(teams=4, games=60).rows
        >>> early = pw.rate(rows.head(400))
        >>> early.update(rows.tail(200)).players().equals(pw.rate(rows, tune_until=early.tuned_until).players())
        True
        """
        ends = _end_of(tune_until), _end_of(until)
        return Ratings(next_run(self._run, as_table(data, self.profile), *ends))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the state, with the rows of its games, as versioned JSON.

        Parameters
        ----------
        path : str or path
            The file, which is replaced atomically.

        Examples
        --------
        >>> import tempfile
        >>> import pullweight as pw
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     pw.rate(pw.simulate.league(teams=4, games=60).rows).save(f"{folder}/state.json")
        ...     pw.Ratings.load(f"{folder}/state.json").players().height
        20
        """
        write_state(path, self._run.lasting())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Ratings":
        """Open a state that `save` wrote, in this release or an earlier one.

        Parameters
        ----------
        path : str or path

        Returns
        -------
        Ratings
            No game is new to them, so `games` is empty until an `update`.

        Examples
        --------
        >>> import tempfile
        >>> import pullweight as pw
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     pw.rate(pw.simulate.league(teams=4, games=60).rows).save(f"{folder}/state.json")
        ...     pw.Ratings.load(f"{folder}/state.json").teams().height
        4
        """
        state = read_state(path)
        try:
            with silenced():
                rows = schedule(state.rows)
        except InputError:
            raise damaged(path) from None
        if not rows["result"].count():
            raise damaged(path)
        return cls(Run(state, rows, news=pl.Series(dtype=pl.String)))

    @cached_property
    def _scale(self) -> Scale:
        return Scale(self._state.settings, self._run.filtered.pool, self.as_of)

    @cached_property
    def _players(self) -> pl.DataFrame:
        return current_players(self._run, self._scale)

    @cached_property
    def _teams(self) -> pl.DataFrame:
        return current_teams(self._run, self._scale, self._players, self.active_since)

    @cached_property
    def _team_history(self) -> pl.DataFrame:
        return team_history(self._run, self._scale)

    @cached_property
    def _matchups(self) -> Matchups:
        return Matchups(self._run, self._scale, self._players, self._teams)

    @property
    def _hidden_id(self) -> list[str]:
        return [] if self.profile.columns.team_name else ["team_id"]

    @cached_property
    def _forecasts(self) -> Forecasts:
        return Forecasts(self._run)

    def _row_of(self, player: str) -> pl.DataFrame:
        return rows_of(Table.of(self.profile, self._players), str(player))

    def _is_among(self, table: Table, *keys: str) -> pl.Expr:
        ids = (pl.col(key).cast(pl.String).replace(self._run.renamed.get(key, {})) for key in keys)
        frame, columns = table.frame, self.profile.columns
        teams = [pl.col("team")] if columns.team else [folded("side")] if columns.side else []
        frame = frame.with_columns(team=pl.coalesce(*(each.cast(pl.String) for each in (*teams, pl.col("player")))))
        return pl.struct(keys).is_in(frame.select(pl.struct(ids).unique()).to_series().implode())


def _end_of(date: Moment | None) -> datetime | None:
    return moment(date, end_of_day=True) if date else None
