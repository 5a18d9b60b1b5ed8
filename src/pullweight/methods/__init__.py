"""The scoring methods, one module each."""

from importlib import import_module

from pullweight.core.errors import ProfileError, UsageError
from pullweight.core.names import listed, suggestion
from pullweight.methods.base import Baseline, Method, Options, Reason, Scores
from pullweight.profile import Profile

__all__ = ["METHODS", "Baseline", "Method", "Options", "Reason", "Scores", "method_class", "method_for"]

METHODS = {"wss": "WSS", "kitscore": "KitScore", "sheep": "Sheep", "wn8": "WN8"}
"""Each method's module, and the class in it."""


def method_class(name: str) -> type[Method]:
    if name.lower() not in METHODS:
        raise UsageError(f"There is no method {name!r}. The methods are {listed(METHODS)}.")
    found: type[Method] = getattr(import_module(f"pullweight.methods.{name.lower()}"), METHODS[name.lower()])
    return found


def method_for(name: str, profile: Profile, options: Options) -> Method:
    """The named method, set up for a profile. It refuses a profile or options that it cannot work with."""
    for section in profile.sections.keys() - METHODS.keys():
        hint = suggestion(section, [*METHODS, *Profile.__struct_fields__])
        raise ProfileError(f"The profile has the unknown section [{section[:200]}].{hint}")
    return method_class(name)(profile, options)
