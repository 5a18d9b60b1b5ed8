"""A tournament beside the ratings: its teams, its results so far, its fixtures and its odds."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.core.errors import InputError, UsageError
from pullweight.core.limits import MAX_RUNS, MAX_TABLE_MATCHES, MAX_TOURNAMENT_TEAMS
from pullweight.core.names import fold, listed, suggestion
from pullweight.core.progress import track
from pullweight.rating.lineups import Members
from pullweight.rating.matchups import Matchups
from pullweight.rating.pairings import two_team_games
from pullweight.rating.runs import Run
from pullweight.rating.tournaments.brackets import bracket_of
from pullweight.rating.tournaments.results import Meeting, Results, bracket_matches, table_matches
from pullweight.rating.tournaments.rules import TABLES, Match, Name, Result, Scoring, Stage, Tournament
from pullweight.rating.tournaments.simulation import Chances, Knockout, League
from pullweight.table.selection import moment

# Runs are played in batches of about this many matches, which stay in the processor's cache.
_BATCH_CELLS = 1 << 18
_FEWEST_RUNS = 32
# A finished table is taken to have one order if this many drawings of lots agree.
_LOTS = 64


class Event:
    def __init__(self, matchups: Matchups, rules: Tournament) -> None:
        self._matchups, self._rules = matchups, rules
        _check_rated_games(matchups.run, rules)
        self._teams = _entrants(matchups, rules)
        self._names = [team.label for team in self._teams]
        self._numbers = {team.team_id: number for number, team in enumerate(self._teams)}
        named = set(map(fold, rules.lineups))
        self._fixed = [bool(named & {fold(team.label), fold(team.team_id or "")}) for team in self._teams]
        met, self._ratings = matchups.prospects(self._teams, self._fixed)
        self._chances = Chances(met, matchups.model)
        self._stage: Stage | None = rules.playoffs if rules.format in TABLES else rules
        self._fixtures = [self._written(each) for each in rules.fixtures]
        results, seeds = Results(self._results(), self._names), list(range(len(self._teams)))
        self._check_intact(results.left)
        self._table = self._table_matches(results) if rules.format in TABLES else []
        self._league = None
        if self._table:
            self._league = League(self._table, self._chances, self._side(rules), rules.points or Scoring())
        self._ties: dict[int, Meeting] = {}
        if self._stage:
            self._entered = rules.playoffs.teams if rules.playoffs else len(seeds)
            if self._entered > len(seeds):
                raise InputError(f"The play-offs take {self._entered} teams, and the table has {len(seeds)}.")
            self._bracket = bracket_of(self._stage, self._entered)
            if known := self._final_order(results) if self._league else seeds:
                self._ties = bracket_matches(self._bracket, known[: self._entered], results)
                self._ties = {number: self._dated(match, known) for number, match in self._ties.items()}
                self._check_fixtures()
        elif written := [each for each in results.left if not each.is_game]:
            raise InputError(f"{results.describe(written[0])} is one match too many: the table is complete without it.")

    def odds(self, runs: int, seed: int) -> pl.DataFrame:
        if not (isinstance(runs, int) and 1 <= runs <= MAX_RUNS and isinstance(seed, int) and seed >= 0):
            raise UsageError(f"A simulation takes 1 to {MAX_RUNS:,} runs, and a whole seed of 0 or more.")
        random, teams, league = np.random.default_rng(seed), len(self._teams), self._league
        knockout = self._stage and Knockout(self._bracket, self._ties, self._chances, self._side(self._stage))
        places, wins, points, fallen = np.zeros((teams, teams)), np.zeros(teams), np.zeros(teams), np.zeros((1, teams))
        batch = max(_FEWEST_RUNS, _BATCH_CELLS // max(teams, league.matches_left if league else 0))
        with track("Simulating", runs) as advance:
            for done in range(0, runs, batch):
                errors, order = self._chances.errors(random, min(batch, runs - done)), np.arange(teams)[:, None]
                if league:
                    order, more_wins, more_points = league.play(random, errors)
                    cells = order + teams * np.arange(teams)[:, None]
                    places += np.bincount(cells.ravel(), minlength=teams * teams).reshape(teams, teams)
                    wins, points = wins + more_wins, points + more_points
                if knockout:
                    fallen = fallen + knockout.play(random, errors, order[: self._entered])
                advance(errors.shape[1])

        table, stages = self._standings(places / runs, wins / runs, points / runs) if league else {}, {}
        if league:
            stages = self._finishes(places.cumsum(axis=0), runs)
        if knockout:
            entered = places[: self._entered].sum(axis=0) if league else np.full(teams, runs)
            stages |= {"playoffs": entered / runs} if league else {}
            stages |= dict(zip(self._bracket.stages, (entered - fallen.cumsum(axis=0)) / runs, strict=True))
        ids = {"team_id": [team.team_id for team in self._teams]} if self._matchups.shows_ids else {}
        odds = pl.DataFrame({"team": self._names, **ids, **table, "rating": self._ratings, **stages})
        ties = [pl.col("expected_place")] if league else [-pl.col(name) for name in ["rating", *stages][::-1]]
        return odds.sort(-pl.col("title"), *ties, maintain_order=True)

    def fixtures(self) -> pl.DataFrame:
        """The matches to come whose teams are known, by date."""
        rows = []
        for stage, matches in ((self._rules, self._table), (self._stage, self._ties.values())):
            coming = [match for match in matches if not match.is_over]
            for best_of, start in {(match.best_of or 1, match.score) for match in coming}:
                alike = [match for match in coming if (match.best_of, match.score) == (best_of, start)]
                assert stage
                rows.append(self._forecasts(alike, self._side(stage), best_of, start))
        empty = self._forecasts([], 0, 1, (0, 0))
        return pl.concat([empty, *rows]).sort("date", "round", "team", "opponent", "best_of", nulls_last=True)

    def _forecasts(self, matches: Sequence[Meeting], side: int, best_of: int, start: tuple[int, int]) -> pl.DataFrame:
        met, pairs = self._chances.met, tuple(np.array([match.teams for match in matches], int).reshape(-1, 2).T)
        edge = met.edge[pairs] * [side * match.has_side for match in matches]
        about = [
            (each.date, each.round, *(self._names[team] for team in each.teams), best_of, "{}-{}".format(*start))
            for each in matches
        ]
        texts = dict.fromkeys(("round", "team", "opponent"), pl.String)
        schema = {"date": pl.Datetime("us"), **texts, "best_of": pl.Int64, "score": pl.String}
        chances = self._matchups.chances(met.log_odds[pairs], self._chances.doubt[pairs], edge, best_of, start)
        frame = pl.DataFrame(about, schema, orient="row")  # type: ignore[arg-type]
        ids = pl.Series([team.team_id for team in self._teams], dtype=pl.String)
        named = (
            {"team_id": ids.gather(pairs[0]), "opponent_id": ids.gather(pairs[1])} if self._matchups.shows_ids else {}
        )
        return frame.with_columns(pl.col("score").replace("0-0", None), **chances, **named)

    def _standings(self, places: Floats, wins: Floats, points: Floats) -> dict[str, Floats]:
        league = self._league
        assert league
        won, drawn, lost = (each.sum(axis=1).astype(int) for each in (league.wins, league.draws, league.wins.T))
        can_draw = drawn.any() or self._chances.model.draw_margin or self._rules.lengths[0] % 2 == 0
        table = {"played": won + drawn + lost, "wins": won, **({"draws": drawn} if can_draw else {}), "losses": lost}
        if self._rules.points:
            table |= {"points": league.points.sum(axis=1, dtype=float).round(2), "expected_points": points}
        return table | {"expected_wins": wins, "expected_place": np.arange(1, len(wins) + 1) @ places}

    def _finishes(self, within: Floats, runs: int) -> dict[str, Floats]:
        """`within` is [place, team]: the runs in which the team was placed there or higher."""
        top, bottom = (sorted({*np.atleast_1d(each)}, reverse=True) for each in (self._rules.top, self._rules.bottom))
        if max([0, *top, *bottom]) >= len(within):
            raise InputError(f"`top` and `bottom` must be fewer than the table's {len(within)} teams.")
        finishes = {f"bottom_{count}": (runs - within[-1 - count]) / runs for count in bottom[::-1]}
        finishes |= {
            f"top_{count}_of_table" if self._stage else f"top_{count}": within[count - 1] / runs for count in top
        }
        return finishes if self._stage else finishes | {"title": within[0] / runs}

    def _side(self, stage: Stage) -> int:
        """In a table the first-named team is at home, if the games have such a side."""
        at_home = stage.format in TABLES and self._matchups.has_homes
        return self._matchups.side_sign(("home" if at_home else None) if stage.side is None else stage.side or None)

    def _number(self, name: Name) -> int:
        if (team := fold(str(name))) in (names := [*map(fold, self._names)]):
            return names.index(team)
        if str(name) not in self._numbers:
            raise InputError(f"{name!r} is not one of the tournament's teams.{suggestion(str(name), self._names)}")
        return self._numbers[str(name)]

    def _written(self, match: Match) -> Meeting:
        one, other = map(self._number, match.teams)
        if one == other:
            raise InputError(f"{self._names[one]} cannot play itself.")
        meeting = Meeting((one, other), moment(match.date) if match.date else None, best_of=match.best_of)
        if not isinstance(match, Result):
            return meeting
        if match.winner is None:
            return replace(meeting, score=match.score or (0, 0))
        if (winner := self._number(match.winner)) not in meeting.teams:
            raise InputError(f"{match.winner} cannot have won {self._names[one]} against {self._names[other]}.")
        return replace(meeting, score=(int(winner == one), int(winner == other)), is_over=True)

    def _check_fixtures(self) -> None:
        """A fixture that the bracket lacks shows that its seeds are not the real ones."""
        known = {match.pair for match in (*self._table, *self._ties.values())}
        for one, other in (each.teams for each in self._fixtures if each.pair not in known):
            raise InputError(
                f"{self._names[one]} against {self._names[other]} is no match of this bracket yet. Check the order of "
                "`teams` and the results so far, or list the bracket's own [[rounds]]."
            )

    def _rated(self, chosen: pl.Expr) -> list[Meeting]:
        """Games among the tournament's teams, with the one that has its side first."""
        rules, ids = self._rules, [team for team in self._numbers if team]
        start, end = moment(rules.start or datetime.min), moment(rules.end or datetime.max, end_of_day=True)
        games = two_team_games(self._matchups.run).filter(
            chosen, pl.col("date").is_between(start, end), pl.col("team").is_in(ids), pl.col("opponent").is_in(ids)
        )
        meetings, sign = [], self._side(rules)
        for date, team, opponent, result, side in games.select("date", "team", "opponent", "result", "side").rows():
            turn = -1 if side * sign < 0 else 1
            teams = self._numbers[team], self._numbers[opponent]
            score = (0, 0) if result is None else (int(result > 0.5), int(result < 0.5))
            meetings.append(Meeting(teams[::turn], date, score[::turn], is_game=True, has_side=bool(side)))  # type: ignore[arg-type]
        return meetings

    def _results(self) -> list[Meeting]:
        """A written result with a date stands for its teams' rated games of that day."""
        written = [self._written(each) for each in self._rules.results]
        days = {(each.pair, each.date.date()) for each in written if each.date}
        games = self._rated(pl.col("result").is_not_null()) if self._rules.start else []
        games = [game for game in games if game.date and (game.pair, game.date.date()) not in days]
        return sorted([*games, *written], key=lambda each: each.date or datetime.max)

    def _table_matches(self, results: Results) -> list[Meeting]:
        rules, teams = self._rules, len(self._teams)
        meetings, fixtures = rules.meetings or (1 if rules.format == "round robin" else None), self._fixtures
        if max(len(fixtures), len(rules.results), (meetings or 0) * teams * (teams - 1) // 2) > MAX_TABLE_MATCHES:
            raise InputError(f"The table is over the limit of {MAX_TABLE_MATCHES:,} matches.")
        if not fixtures:
            coming = self._rated(pl.col("result").is_null() & (pl.col("date") >= self._matchups.run.as_of))
            # The games of a series are listed one by one.
            days = {(game.pair, game.date and game.date.date()): game for game in reversed(coming)}
            fixtures = coming if rules.lengths[0] == 1 else list(days.values())
        if rules.format == "season" and not (rules.start or rules.results):
            raise InputError("A season needs its `start`, so that the rated games from then on count, or `results`.")
        if not (fixtures or meetings):
            raise InputError("A season needs its `fixtures`, or `meetings`: how often each team plays each other one.")
        playoffs = moment(rules.playoffs.start) if rules.playoffs and rules.playoffs.start else None
        return table_matches(results, fixtures, teams, rules.lengths[0], meetings, playoffs)

    def _final_order(self, results: Results) -> list[int]:
        """The seeds of the play-offs, if the table has settled them."""
        assert self._league
        if not self._league.matches_left:
            lots = self._league.play(np.random.default_rng(0), np.zeros((len(self._teams), _LOTS), np.float32)).order
            if (lots[: self._entered] == lots[: self._entered, :1]).all():
                return list(map(int, lots[:, 0]))
        if stray := results.first():
            raise InputError(
                f"{results.describe(stray)} comes after the table, which leaves the seeds of the play-offs open. "
                "Give the play-offs a file of their own, with their `teams` by seed."
            )
        return []

    def _dated(self, match: Meeting, seeds: list[int]) -> Meeting:
        """A bracket's coming match with its fixture's date, and the better seed first."""
        if match.is_over:
            return match
        if seeds.index(match.teams[0]) > seeds.index(match.teams[1]):
            match = replace(match, teams=(match.teams[1], match.teams[0]), score=match.seen_by(match.teams[1]))
        before = [each.date for each in (*self._table, *self._ties.values()) if each.is_over and each.pair & match.pair]
        since = max(filter(None, [*before, match.date]), default=datetime.min)
        dates = [each.date for each in self._fixtures if each.pair == match.pair and each.date and each.date > since]
        return replace(match, date=min(dates, default=None))

    def _check_intact(self, results: list[Meeting]) -> None:
        """A team that has played here may have broken up since, and then its last line-up stands for it."""
        played = {team for each in results for team in each.teams}
        for number, team in enumerate(self._teams):
            if team.team_id and number not in played and not self._fixed[number]:
                self._matchups.lineups.of_team(team.team_id)


def _check_rated_games(run: Run, rules: Tournament) -> None:
    if run.state.profile.columns.place and 2 * two_team_games(run).height < run.rows["game"].n_unique():
        raise InputError("A tournament is made of matches between two teams, and most of these games have more.")
    if rules.start and run.state.start and moment(rules.start) <= run.state.start.as_of:
        raise InputError("A state of version 0.1 does not hold the results since `start`. Give all its files once.")


def _entrants(matchups: Matchups, rules: Tournament) -> list[Members]:
    lineups, names = matchups.lineups, [str(name) for name in rules.teams] or _league_teams(matchups, rules)
    given = {fold(name): (name, players) for name, players in rules.lineups.items()}
    teams = []
    for name in names:
        found = lineups.team(name).row(0, named=True) if lineups.has_team(name) or fold(name) not in given else None
        label, team_id = (found["team"], found["team_id"]) if found else (name, None)
        written = given.pop(fold(name if fold(name) in given else label), None)
        if written is None:
            assert found
            teams.append(Members.of(found))
        else:
            named = lineups.members([str(player) for player in written[1]])
            lineups.check_distinct(named.players)
            lineups.check_whole(named)
            teams.append(Members(label, named.players, team_id))
    if given:
        raise InputError(f"[lineups] has {listed(name for name, _ in given.values())}, not among the `teams`.")
    keys = [team.team_id or fold(team.label) for team in teams]
    if twice := [team.label for place, team in enumerate(teams) if keys[place] in keys[:place]]:
        raise InputError(f"A team can only be named once: {listed(twice)}.")
    if not 2 <= len(teams) <= MAX_TOURNAMENT_TEAMS:
        raise InputError(f"A tournament has 2 to {MAX_TOURNAMENT_TEAMS} teams, not {len(teams)}. List its `teams`.")
    return teams


def _league_teams(matchups: Matchups, rules: Tournament) -> list[str]:
    """The ids of those that play in the league now, strongest first."""
    leagues = matchups.teams.filter("active").get_column("league", default=pl.Series()).drop_nulls().unique().sort()
    league = next((each for each in leagues if fold(each) == fold(str(rules.league))), None)
    if rules.league is None and len(leagues) > 1:
        raise InputError(f"The tournament needs its `teams`, or its `league`: one of {listed(leagues, 30)}.")
    if rules.league is not None and league is None:
        raise InputError(f"No team is at home in {rules.league!r}.{suggestion(str(rules.league), leagues)}")
    teams = matchups.league_of(league or next(iter(leagues), None))
    if rules.start:
        # Once the season is under way, those that have not played in it have left the league.
        started = teams.filter(pl.col("last_game") >= moment(rules.start))
        ours = pl.col("team").is_in(started["team_id"].implode()) & pl.col("result").is_not_null()
        games = two_team_games(matchups.run).filter(ours, pl.col("date") >= moment(rules.start))
        teams = started if games.height >= 2 * started.height > 0 else teams
    return teams.sort("rating", descending=True)["team_id"].to_list()
