"""Is this player pulling their weight? Player scores for any team game, from box scores.

>>> import pullweight as pw
>>> table = pw.read(pw.simulate.league().rows)
>>> leaderboard = pw.fit(table).score(table)
"""

from importlib import import_module

from pullweight.core import display as _display

TYPE_CHECKING = False  # Loading `typing` would be most of the time of this import.
if TYPE_CHECKING:
    from pullweight import fetch, simulate
    from pullweight.core.errors import InputError, ModelError, ProfileError, PullweightError, UsageError
    from pullweight.diagnose.check.checking import check
    from pullweight.diagnose.guess.guessing import guess_profile
    from pullweight.evaluation import Evaluation, evaluate
    from pullweight.model import Model, fit, load, merge
    from pullweight.model.awards import awards
    from pullweight.model.explanation import Explanation
    from pullweight.profile import Profile
    from pullweight.providers.reading import read
    from pullweight.rating import Ratings, Tournament, rate
    from pullweight.table import Table
    from pullweight.views import cards

__all__ = [
    "Evaluation",
    "Explanation",
    "InputError",
    "Model",
    "ModelError",
    "Profile",
    "ProfileError",
    "PullweightError",
    "Ratings",
    "Table",
    "Tournament",
    "UsageError",
    "awards",
    "cards",
    "check",
    "evaluate",
    "fetch",
    "fit",
    "guess_profile",
    "load",
    "merge",
    "rate",
    "read",
    "simulate",
]

# Exports load on first use, so that `pullweight --help` does not wait for Polars.
_MODULES = {"cards": "views.cards", "fetch": "fetch", "simulate": "simulate"}
_HOMES = {
    "diagnose": ("check", "guess_profile"),
    "core.errors": ("InputError", "ModelError", "ProfileError", "PullweightError", "UsageError"),
    "evaluation": ("Evaluation", "evaluate"),
    "model": ("Model", "fit", "load", "merge"),
    "profile": ("Profile",),
    "model.awards": ("awards",),
    "model.explanation": ("Explanation",),
    "rating": ("Ratings", "Tournament", "rate"),
    "providers.reading": ("read",),
    "table": ("Table",),
}

_display.as_html = lambda thing: import_module("pullweight.views.notebook").as_html(thing)


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return import_module(f"pullweight.{_MODULES[name]}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"pullweight.{home}"), name)
    raise AttributeError(f"module 'pullweight' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
