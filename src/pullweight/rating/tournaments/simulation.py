"""Playing out brackets and tables, many runs at a time.

Each run draws how far every team's rating is wrong, and keeps that for all its matches. A match then takes one more
normal number, for the day and the games' luck. It is cut where each score has exactly the chance that `series` gives.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtri

from pullweight.core.arrays import Floats, Ints
from pullweight.rating.matchups import Meetings
from pullweight.rating.series import LOG_ODDS_PER_LUCK, Score, SeriesModel, win_chance
from pullweight.rating.tournaments.brackets import Bracket, Slot
from pullweight.rating.tournaments.results import Meeting
from pullweight.rating.tournaments.rules import Scoring

Singles = NDArray[np.float32]


class Cuts(NamedTuple):
    """A match ends with the first score whose `cut` is below the lead's error plus `spread` times a normal number."""

    spread: Singles
    cuts: Singles
    """[score, ...], falling. The last score needs none."""


class Chances:
    """What a tournament's teams can expect against each other."""

    def __init__(self, met: Meetings, model: SeriesModel) -> None:
        self.met, self.model, self.doubt = met, model, met.doubt
        self.teams = len(met.log_odds)
        centred = met.covariance - met.covariance.mean(axis=0) - met.covariance.mean(axis=1)[:, None]
        centred += met.covariance.mean() + 1e-9 * np.eye(self.teams)
        self._factor = (np.linalg.cholesky(centred) / LOG_ODDS_PER_LUCK).astype(np.float32)

    def errors(self, random: np.random.Generator, runs: int) -> Singles:
        """[team, run]"""
        return self._factor @ random.standard_normal((self.teams, runs), np.float32)

    def scores(self, pairs: tuple[Ints, Ints], sides: Floats, best_of: int, start: Score) -> dict[Score, Floats]:
        return self.model.scores(
            self.met.log_odds[pairs], self.doubt[pairs], best_of, sides * self.met.edge[pairs], start
        )

    def cuts(self, pairs: tuple[Ints, Ints], chances: Floats, games: int) -> Cuts:
        """`chances` is [score, pair], best first."""
        rated = self.doubt[pairs] / LOG_ODDS_PER_LUCK**2
        # The middle game decides a series, and this is near the variance of the median of so many normal numbers.
        total = self.model.shared_with(self.doubt[pairs]) + np.pi / (2 * games + np.pi - 2)
        cuts = -ndtri(np.cumsum(chances, axis=0)[:-1].clip(0, 1)) * np.sqrt(total)
        return Cuts(np.sqrt(total - rated).astype(np.float32), cuts.astype(np.float32))


class Knockout:
    """A bracket, with those of its `matches` that are known."""

    def __init__(self, bracket: Bracket, matches: dict[int, Meeting], chances: Chances, side: int) -> None:
        self._bracket, self._matches, self._chances, self._side = bracket, matches, chances, side
        self._cuts: dict[tuple[int, Score], Cuts] = {}

    def play(self, random: np.random.Generator, errors: Singles, seeds: Ints) -> Ints:
        """[stage, team]: in how many runs the team falls just short of each stage. `seeds` is [seed, run]."""
        teams, runs = errors.shape
        places, flat = np.arange(runs), errors.ravel()
        # A slot holds the team's seed, so that the better seed is known.
        held = {Slot("seed", seed): np.full(runs, seed, np.int16) for seed in range(len(seeds))}
        team_of = np.broadcast_to(seeds, (len(seeds), runs)).ravel() if seeds.shape[1] > 1 else None

        def team(seed: Ints) -> Ints:
            return seeds[:, 0].take(seed) if team_of is None else team_of.take(seed.astype(np.intp) * runs + places)

        for number, tie in enumerate(self._bracket.ties):
            first, second = (held[slot] for slot in tie.slots)
            match = self._matches.get(number)
            if match and match.is_over:
                won = np.full(runs, match.score[0] > match.score[1])
            else:
                one, other = team(first), team(second)
                spread, cuts = self._cuts_for(
                    (match and match.best_of) or tie.best_of, match.score if match else (0, 0)
                )
                pair = one * teams + other + (teams * teams * (first > second) if self._side else 0)
                lead = flat.take(one * runs + places) - flat.take(other * runs + places)
                won = lead + spread.take(pair) * random.standard_normal(runs, np.float32) > cuts.take(pair)
            if tie.is_reset:
                won &= second != held[self._bracket.ties[number - 1].slots[0]]
            winner = second + won * (first - second)
            held[Slot("winner", number)], held[Slot("loser", number)] = winner, first + second - winner
        return np.array(
            [
                sum(np.bincount(team(held[Slot("loser", number)]), minlength=teams) for number in numbers)
                for numbers in self._bracket.stages.values()
            ]
        )

    def _cuts_for(self, best_of: int, start: Score) -> Cuts:
        """For [whether the second team is the better seed, first team, second team]. Without sides, only for no."""
        if (best_of, start) not in self._cuts:
            teams = self._chances.teams
            turned, one, other = np.indices((1 + bool(self._side), teams, teams)).reshape(3, -1)
            won = win_chance(self._chances.scores((one, other), self._side * (1.0 - 2 * turned), best_of, start))
            games = max(1, best_of - sum(start))
            self._cuts[best_of, start] = self._chances.cuts((one, other), np.array([won, 1 - won]), games)
        return self._cuts[best_of, start]


class Finish(NamedTuple):
    order: Ints
    """[place, run]: the teams."""
    wins: Floats
    """Each team's, summed over the runs. So are its points."""
    points: Floats


class _Batch(NamedTuple):
    """Matches of one length from one score, whose outcomes are numbered alike."""

    first: Ints
    second: Ints
    cuts: Cuts
    margins: NDArray[np.int8]
    """For each outcome, the first team's games less the second's."""
    signs: Singles
    """[team, match]: 1 for its first team and -1 for its second."""


class League:
    """A table's matches. Level teams are split by head-to-head points, then games won less lost, then lot."""

    def __init__(self, matches: Sequence[Meeting], chances: Chances, side: int, scoring: Scoring) -> None:
        self._teams, self._scoring = chances.teams, scoring
        played = [each for each in matches if each.is_over]
        # [team, opponent]
        self.wins, self.draws, self._margin = np.zeros((3, self._teams, self._teams), np.float32)
        for match in played:
            for team, other in (match.teams, match.teams[::-1]):
                won, lost = match.seen_by(team)
                self.wins[team, other] += won > lost
                self.draws[team, other] += won == lost
                self._margin[team, other] += won - lost
        self.points = scoring.win * self.wins + scoring.of_draw * self.draws + scoring.loss * self.wins.T
        kinds: dict[tuple[int, Score], list[Meeting]] = {}
        for match in matches:
            if not match.is_over:
                kinds.setdefault((match.best_of or 1, match.score), []).append(match)
        self._batches = [_batch(alike, *kind, chances, side) for kind, alike in kinds.items()]
        self.matches_left = len(matches) - len(played)

    def play(self, random: np.random.Generator, errors: Singles) -> Finish:
        runs = errors.shape[1]
        points, margin = (np.tile(each.sum(axis=1, keepdims=True), runs) for each in (self.points, self._margin))
        wins, outcomes = self.wins.sum(axis=1, dtype=float) * runs, []
        for batch in self._batches:
            lead = random.standard_normal((len(batch.first), runs), np.float32)
            lead *= batch.cuts.spread[:, None]
            lead += batch.signs.T @ errors
            games = np.full(lead.shape, batch.margins[-1])
            for cut, step in zip(batch.cuts.cuts, -np.diff(batch.margins), strict=True):
                games += step * (lead > cut[:, None]).view(np.int8)
            outcomes.append(np.sign(games).astype(np.float32))
            points += self._earned(batch, outcomes[-1], np.ones((1, 1), np.float32))
            wins += (batch.signs @ outcomes[-1].sum(axis=1) + abs(batch.signs) @ abs(outcomes[-1]).sum(axis=1)) / 2
            margin += batch.signs @ games.astype(np.float32)

        # Sums of tenths of a point differ in their last digits.
        level = points.round(2)
        among = np.array([self.points[team] @ (level == level[team]).astype(np.float32) for team in range(self._teams)])
        for batch, outcome in zip(self._batches, outcomes, strict=True):
            tied = (level[batch.first] == level[batch.second]).astype(np.float32)
            among += self._earned(batch, outcome * tied, tied)
        # One number orders the teams, which sorts many times faster than four keys.
        key = random.random(points.shape)
        for figure in (margin, among.round(2) * 100, level * 100):
            key += (figure - figure.min()).round().astype(float) * (np.floor(key.max()) + 1)
        return Finish(np.argsort(-key.T).T, wins, points.sum(axis=1, dtype=float))

    def _earned(self, batch: _Batch, outcomes: Singles, counted: Singles) -> Singles:
        """[team, run]: the points from some matches. `outcomes` is 1, 0 or -1 for each one's first team."""
        scoring, plays = self._scoring, abs(batch.signs)
        middle = (scoring.win + scoring.loss) / 2
        earned = (scoring.win - middle) * (batch.signs @ outcomes)
        earned += scoring.of_draw * (plays @ np.broadcast_to(counted, (len(outcomes), counted.shape[1])))
        return earned if middle == scoring.of_draw else earned + (middle - scoring.of_draw) * (plays @ abs(outcomes))


def _batch(matches: Sequence[Meeting], best_of: int, start: Score, chances: Chances, side: int) -> _Batch:
    first, second = np.array([match.teams for match in matches]).T
    pairs, sides = (first, second), np.array([side * match.has_side for match in matches], float)
    if best_of == 1 and chances.model.draw_margin:
        log_odds = chances.met.log_odds[pairs] + sides * chances.met.edge[pairs]
        half = chances.model.draw_chance(log_odds) / 2
        scores = {(1, 0): expit(log_odds) - half, (0, 0): 2 * half, (0, 1): expit(-log_odds) - half}
    else:
        scores = chances.scores(pairs, sides, best_of, start)
    margins, identity = np.array([won - lost for won, lost in scores], np.int8), np.eye(chances.teams, dtype=np.float32)
    cuts = chances.cuts(pairs, np.array([*scores.values()]), best_of - sum(start))
    return _Batch(first, second, cuts, margins, identity[:, first] - identity[:, second])
