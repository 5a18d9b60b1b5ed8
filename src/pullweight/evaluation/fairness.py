"""Does a score favour a role, or just repeat the result?"""

from math import comb

import numpy as np

from pullweight.core.arrays import ratio
from pullweight.evaluation.dataset import FEWEST_GAMES, adjusted
from pullweight.evaluation.intervals import Estimate, Jackknife, crossed_correlation, distinct, few_teams
from pullweight.evaluation.measurements import Measurements
from pullweight.evaluation.scoring import HeldOut
from pullweight.stats.groups import group_codes, group_sums

_TOP = 0.2
_FEWEST_PER_ROLE = 10
_MOST_ROLES = 12


def measure_result_dependence(held: HeldOut, measured: Measurements) -> None:
    rows = held.rows
    # Opponents share a game, and team-mates a season.
    clusters = np.array([rows.cluster, rows.team])
    estimate = crossed_correlation(held.scores, rows.win_rate, rows.games, np.zeros_like(rows.player), clusters)
    if estimate is None:
        reason = f"There are too few {'players' if rows.profile.columns.games else 'games'}."
        measured.omit(["result_dependence"], reason)
        return
    measured.add_correlations("result_dependence", held.methods, estimate, distinct(rows.player))


def measure_roles(held: HeldOut, measured: Measurements) -> None:
    """Rank each player in each of their roles, and see who reaches the top.

    Scoring within cohorts gives every role the same mean. It can still spread one role's players wider than another's.
    """
    rows = held.rows
    if not rows.role_names:
        measured.omit(["role_gap"], "The profile names no `role` or `cohort`.")
        return
    entry, first = group_codes(rows.player, rows.role)
    player, role = rows.player[first], rows.role[first]
    counts = (group_sums(entry, rows.games) >= FEWEST_GAMES) & (role >= 0)
    sizes = np.bincount(role[counts])
    large = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= _FEWEST_PER_ROLE)]
    roles = np.sort(large[:_MOST_ROLES])
    if len(roles) < 2:
        measured.omit(["role_gap"], f"It needs two roles with {_FEWEST_PER_ROLE} players of {FEWEST_GAMES} games each.")
        return
    if not rows.profile.columns.role:
        measured.notes.append(f"The profile names no role, so {rows.profile.cohort[0]!r} stands in.")
    if len(large) > len(roles):
        measured.notes.append(f"The role gap is among the {len(roles)} commonest of {len(large)} roles.")

    counts &= np.isin(role, roles)
    player, role = player[counts], np.searchsorted(roles, role[counts])
    standing = np.array([adjusted(entry, rows.games, scores, len(first))[counts] for scores in held.scores])
    standing = ratio(standing - standing.mean(axis=1, keepdims=True), standing.std(axis=1, keepdims=True)).round(9)
    top = (standing > np.quantile(standing, 1 - _TOP, axis=1, keepdims=True)).astype(np.float64)
    teams = rows.usual_team[player]
    jackknife = Jackknife(player if few_teams(teams) else teams)
    shares = Estimate.of(ratio(jackknife.sums(top, role), jackknife.sums(np.ones(len(role)), role), _TOP))
    names = [rows.role_names[each] for each in roles]
    low, high = (bound.clip(0, 1) for bound in shares.bounds())
    for i, method in enumerate(held.methods):
        for k, name in enumerate(names):
            own = standing[i, role == k]
            figures = own.mean(), own.std(), shares.value[i, k], low[i, k], high[i, k]
            measured.rows["roles"].append((method, name, len(own), *figures))

    # The widest of many gaps is wide by chance alone, so its interval holds for all pairs of roles at once.
    gaps = shares.map(lambda share: share[:, :, None] - share[:, None])
    low, high = (bound.max(axis=(1, 2)).clip(0, 1) for bound in gaps.bounds(comb(len(roles), 2)))
    details = [f"{names[each.argmax()]} over {names[each.argmin()]}" if np.ptp(each) else None for each in shares.value]
    differences = low[:, None] - high, high[:, None] - low
    players = distinct(player)
    measured.add("role_gap", held.methods, np.ptp(shares.value, axis=1), (low, high), players, differences, details)
