"""`evaluate`, and the tables that it returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.names import counted, listed
from pullweight.evaluation.advice import Advice
from pullweight.evaluation.fairness import measure_result_dependence, measure_roles
from pullweight.evaluation.farming import measure_farming
from pullweight.evaluation.findings import Findings
from pullweight.evaluation.intervals import FEWEST_TEAMS, few_teams
from pullweight.evaluation.measures import CONTENDERS, RATING
from pullweight.evaluation.prediction import measure_prediction
from pullweight.evaluation.reliability import measure_reliability
from pullweight.evaluation.sample import Sample, draw_sample
from pullweight.evaluation.scoring import HeldOut, held_out
from pullweight.methods import METHODS, Method, Options, method_for
from pullweight.profile import Profile, ProfileLike
from pullweight.providers.reading import as_table
from pullweight.table import Table


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """How the methods compare on some data. Get one from `evaluate`. `low` and `high` bound a 95% interval."""

    figures: pl.DataFrame
    """`measure`, `method`, `value`, `low`, `high`, `best` (no method is shown to beat it), `players` and `detail`."""
    comparisons: pl.DataFrame
    """`measure`, `method`, `against`, their `difference`, `low`, `high`, and `verdict`: better, worse or unclear."""
    roles: pl.DataFrame
    """`method`, `role`, `players`, their `mean` and `spread` in SDs, and `top_share` (fair is 0.2), `low`, `high`."""
    farming: pl.DataFrame
    """`method`, `stat`, `change`, `linked`, the `points` gained, and as `gain`, `low` and `high` the same in SDs."""
    omitted: pl.DataFrame
    """What could not be computed: `measure`, `method` and `reason`. Null stands for all of them."""
    notes: list[str]
    """What the figures rest on."""
    recommendation: list[str]
    """Paragraphs in plain words. The last is the conclusion."""
    recommended: list[str]
    """The score to judge players by: several if the data cannot choose among them, and none if it supports none."""

    def __repr__(self) -> str:
        return f"<Evaluation of {counted(self.figures['method'].n_unique(), 'method')}: {self.recommendation[-1]}>"


def evaluate(
    data: Any,
    methods: str | Sequence[str] | None = None,
    *,
    among: Table | None = None,
    profile: ProfileLike | None = None,
) -> Evaluation:
    """Compare the methods that fit a table, or anything that `read` takes, with plain win rate as the baseline.

    No fit ever sees the games that it is tested on. `methods` narrows the field, and may name `rating`. With `among`, a
    filtered table, only its rows are tested, and the others help to fit. The same rows in any order give the same
    result. What cannot be computed is listed in `omitted`.

    >>> import pullweight as pw
    >>> evaluation = pw.evaluate(pw.simulate.league().rows, ["wss", "kitscore"])
    >>> evaluation.figures.filter(measure="result_dependence", best=True)["method"].to_list()
    ['wss']
    """
    names = [name.lower() for name in ([methods] if isinstance(methods, str) else methods or CONTENDERS)]
    if unknown := [name for name in names if name not in CONTENDERS]:
        raise UsageError(f"There is no method {unknown[0]!r} to evaluate. The methods are {listed(CONTENDERS)}.")
    table, findings = as_table(data, profile), Findings()
    fitting = _methods_for(table.profile, names, bool(methods), findings)
    sample = draw_sample(table, None if among is table else among)
    held = held_out(sample, fitting, findings)
    findings.notes += _basis(sample, held)
    with_rating = RATING in names and _can_rate(sample, findings)

    measure_reliability(held, findings)
    measure_prediction(sample, [method for method in fitting if method.name in held.methods], with_rating, findings)
    measure_roles(held, findings)
    measure_result_dependence(held, findings)
    measure_farming(held, findings)

    tables = {name: findings.table(name) for name in findings.rows}
    advice = Advice(tables["figures"], tables["comparisons"], sample.has_settled_teams())
    return Evaluation(**tables, notes=findings.notes, recommendation=advice.paragraphs, recommended=advice.recommended)


def _methods_for(profile: Profile, names: Sequence[str], asked_for: bool, findings: Findings) -> list[Method]:
    methods = []
    for name in (each for each in METHODS if each in names):
        try:
            methods.append(method_for(name, profile, Options()))
        except UsageError as error:
            # WN8 is for one game, so nobody misses it in another.
            if asked_for or name != "wn8":
                findings.omit([None], str(error), name)
    return methods


def _can_rate(sample: Sample, findings: Findings) -> bool:
    columns = sample.profile.columns
    if not (columns.game and (columns.team or columns.side) and columns.date and sample.dated):
        findings.omit([None], "It needs single games, with `game`, `team` (or `side`) and `date`.", RATING)
    elif not sample.whole:
        findings.omit([None], "It needs whole games, and this is a sample of players. Evaluate fewer files.", RATING)
    else:
        findings.notes.append("The skill rating is no mean of game scores, so it is tested only on later wins.")
        return True
    return False


def _basis(sample: Sample, held: HeldOut) -> list[str]:
    rows = held.rows
    players = counted(len(np.unique(rows.player)), "player")
    others = "players" if sample.profile.columns.games else "games"
    notes = [f"Tested on {counted(rows.frame.height, 'row')} of {players}, each scored by a fit to other {others}."]
    if not sample.whole:
        notes.append("The input is large, so a sample of players stands for it, each with all their rows.")
    if lacking := int(sample.tested.sum()) - rows.frame.height:
        notes.append(f"That leaves out {counted(lacking, 'row')} that some method cannot score.")
    if "team" not in rows.frame:
        notes.append("The profile names no team, so the intervals assume that players do not share games.")
    elif few_teams(rows.usual(rows.team)[rows.player]):
        notes.append(f"With under {FEWEST_TEAMS} teams, players are compared only with their own team-mates.")
    return notes
