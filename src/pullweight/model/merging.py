"""`merge`: one model from several that were fitted on separate data."""

import os
from collections.abc import Iterable

from pullweight.core.errors import ModelError, UsageError
from pullweight.methods import Method
from pullweight.methods.sums import MomentMethod
from pullweight.model.fitting import solved
from pullweight.model.model import Model, load
from pullweight.stats.shrinkage import merge_populations

ModelLike = Model | str | os.PathLike[str]


def merge(*models: ModelLike | Iterable[ModelLike]) -> Model:
    """Merge WSS, KitScore or WN8 models, or their files. Rows get the same scores as from a fit of all their data.

    The spread of players, behind `adjusted`, intervals and percentiles, is the mixture of the models' own.
    """
    listed = [each for given in models for each in ([given] if isinstance(given, Model | str | os.PathLike) else given)]
    loaded = [each if isinstance(each, Model) else load(each) for each in listed]
    if not loaded:
        raise UsageError("Give the models to merge.")
    method = loaded[0].method
    sums = [model.sums for model in loaded if model.sums]
    if not isinstance(method, MomentMethod) or len(sums) < len(loaded):
        raise ModelError("Only models that were fitted to rows by WSS, KitScore or WN8 can be merged.")
    for position, model in enumerate(loaded[1:], start=2):
        ours, theirs = _identity(method), _identity(model.method)
        if different := [aspect for aspect in ours if ours[aspect] != theirs[aspect]]:
            raise ModelError(f"Model {position} cannot be merged with the first: they differ in {different[0]}.")
    summary = method.merge(sums)
    return Model(method, solved(method, summary), merge_populations([model.population for model in loaded]), summary)


def _identity(method: Method) -> dict[str, object]:
    profile = method.profile
    return {
        "method": method.name,
        "options": (method.options.literal, method.degree),
        "stats": list(profile.stats.items()),
        "cohort columns": profile.cohort,
        "min_rows or min_stats": (profile.min_rows, profile.stats_needed),
    }
