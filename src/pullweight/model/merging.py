"""`merge`: one model from several that were fitted on separate data."""

import os
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from pullweight.core.errors import ModelError, UsageError
from pullweight.core.progress import log
from pullweight.methods import METHODS, Method, method_class
from pullweight.methods.partial_sums import Sums
from pullweight.methods.sums import MomentMethod
from pullweight.model.fitting import solved
from pullweight.model.model import Model, load
from pullweight.model.population import LEFT_OUT
from pullweight.model.row_prints import lowest, share_rows
from pullweight.model.scorer import Scorer, column
from pullweight.stats.groups import group_means
from pullweight.stats.shrinkage import NOBODY, Population, merge_populations
from pullweight.table import cohort_columns, stat_columns
from pullweight.table.extremes import widest

ModelLike = Model | str | os.PathLike[str]

# With fewer, a day's form passes for skill.
_FEWEST_GAMES_A_PLAYER = 5


def merge(*models: ModelLike | Iterable[ModelLike]) -> Model:
    """Merge models that were fitted on separate rows, such as regions or seasons.

    Rows get the same scores as from one fit of all those rows. How players differ is taken from the models that were
    large enough to show it. If those hold too few of the rows, as with a model for each day, then `adjusted`,
    intervals and percentiles are left out.

    Parameters
    ----------
    *models : Model, path, or a list of these
        Of one method that keeps sums, with the same options, stats and cohort columns.

    Returns
    -------
    Model

    Raises
    ------
    ModelError
        If the models differ or share rows, or their method cannot merge.

    Examples
    --------
    >>> import pullweight as pw
    >>> rows = pw.simulate.league(games=200).rows
    >>> merged = pw.merge(pw.fit(rows.head(1000)), pw.fit(rows.tail(1000)))
    >>> merged.score(rows, per="row").equals(pw.fit(rows).score(rows, per="row"))
    True
    """
    named = [each for given in models for each in ([given] if isinstance(given, Model | str | os.PathLike) else given)]
    loaded = [each if isinstance(each, Model) else load(each) for each in named]
    if not loaded:
        raise UsageError("Give the models to merge.")
    method = loaded[0].method
    if not isinstance(method, MomentMethod) or not all(model.sums for model in loaded):
        *some, last = (each.title for each in map(method_class, METHODS) if issubclass(each, MomentMethod))
        raise ModelError(f"Only models that were fitted to rows by {', '.join(some)} or {last} can be merged.")
    for position, model in enumerate(loaded[1:], start=2):
        ours, theirs = _identity(method), _identity(model.method)
        if different := [aspect for aspect in ours if ours[aspect] != theirs[aspect]]:
            raise ModelError(f"Model {position} cannot be merged with the first: they differ in {different[0]}.")
    loaded = _each_once(loaded)
    sums = [model.sums for model in loaded if model.sums]
    summary = method.merge(sums)
    scorer = Scorer(method, solved(method, summary))
    limits = widest(model.limits for model in loaded)
    prints = lowest(model.row_prints for model in loaded)
    fitted_by = min(model.fitted_by for model in loaded)
    return Model(method, scorer.baseline, _population(scorer, loaded, sums), summary, limits, prints, fitted_by)


def _each_once(models: Sequence[Model]) -> list[Model]:
    """The models, without second fits of the very same rows. Sums that only overlap cannot be taken apart."""
    kept: dict[object, Model] = {}
    seen: set[int] = set()
    for position, model in enumerate(models, start=1):
        key = (*model.row_prints, model.sums and model.sums.moments.rows.sum()) if model.row_prints else position
        if key not in kept and share_rows(model.row_prints, seen):
            raise ModelError(
                f"Model {position} was fitted on some of the same rows as an earlier one, which would count twice. "
                "Fit them on separate rows, or fit one model on all the files."
            )
        kept.setdefault(key, model)
        seen.update(model.row_prints)
    return list(kept.values())


def _population(merged: Scorer, models: Sequence[Model], sums: Sequence[Sums]) -> Population:
    """The mixture of the models' own. No model names a player, so one player's rows cannot be brought together."""
    rows = np.array([each.moments.rows.sum() for each in sums])
    players = np.array([model.population.players for model in models])
    fewest_rows = 1 if merged.method.profile.columns.games else _FEWEST_GAMES_A_PLAYER
    telling = np.flatnonzero((players > 0) & (rows >= fewest_rows * players)).tolist()
    if 2 * rows[telling].sum() < rows.sum():
        log.info("These models hold too few games of each player to tell skill from luck. %s", LEFT_OUT)
        return NOBODY
    return merge_populations([models[i].population.moved(_level(merged, models[i].scorer, sums[i])) for i in telling])


def _level(merged: Scorer, own: Scorer, sums: Sums) -> float:
    """How much higher a model's rows score in the merged model, as a strong team's do. Each cohort's mean row tells."""
    profile, games = own.method.profile, sums.moments.own_powers()[:, :, 0].max(axis=1)
    keys = [
        pl.Series(name, [key[level] if level < len(key) else None for key in sums.keys], pl.String)
        for level, name in enumerate(cohort_columns(profile))
    ]
    totals = map(column, [*stat_columns(profile), "outcome"], sums.moments.mean().T * games)
    means = pl.DataFrame([*keys, *totals, pl.Series("games", games)]).filter(games > 0)
    gains = merged.scores(means).score - own.scores(means).score
    return float(np.nan_to_num(group_means(np.zeros(len(gains), np.intp), gains, games[games > 0], 1))[0])


def _identity(method: Method) -> dict[str, object]:
    profile = method.profile
    return {
        "method": method.name,
        "options": (method.options.literal, method.degree),
        "stats": list(profile.stats.items()),
        "directions": method.signs.tolist(),
        "cohort columns": profile.cohort,
        "min_rows or min_stats": (profile.min_rows, profile.stats_needed),
    }
