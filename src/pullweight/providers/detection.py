"""The list of providers, and asking each of them about some input."""

import os
from collections.abc import Sequence
from pathlib import Path

from pullweight.profile import Profile, load_profile
from pullweight.profile.loading import built_in_text
from pullweight.providers.base import Averages, Provider, StoreInput, View
from pullweight.providers.blitz import Blitz
from pullweight.providers.oracle import Oracle
from pullweight.providers.riot import Riot
from pullweight.table import Input

# Each sees the inputs that those before it left.
PROVIDERS: list[Provider] = [
    Riot(),
    Blitz(),
    Oracle(),
]


def detected(inputs: Sequence[Input]) -> tuple[dict[str | Path, list[View]], list[Input]]:
    """The providers' views of the inputs, by their profile, and the files that no provider knows."""
    views: dict[str | Path, list[View]] = {}
    for provider in PROVIDERS:
        if inputs and (found := provider.detect(inputs)):
            views.setdefault(provider.profile, []).append(found.view)
            inputs = found.others
    return views, [each for each in inputs if not isinstance(each, StoreInput)]


def providers_of(profile: Profile) -> list[Provider]:
    """Those whose profile reads the same ids and cohorts."""
    return [provider for provider in PROVIDERS if load_profile(provider.profile).columns == profile.columns]


def published_averages(path: str | os.PathLike[str]) -> Averages | None:
    """The expected values in a file that was given as a model. None if it is no provider's file."""
    file = Path(os.path.expanduser(path))  # noqa: PTH111 - Path's version fails on a name such as ~x
    return next(filter(None, (provider.averages(file) for provider in PROVIDERS)), None)


def profile_text(profile: str | Path) -> str:
    """The TOML of a provider's profile."""
    return profile.read_text(encoding="utf-8") if isinstance(profile, Path) else built_in_text(profile)
