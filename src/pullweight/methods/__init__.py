"""The scoring methods. Each is a module with a subclass of `base.Method`, and a line in `METHODS`.

The command line's help lists them, so importing this package loads nothing that is slow.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pullweight.core.errors import ProfileError, UsageError
from pullweight.core.names import listed, suggestion

if TYPE_CHECKING:
    from pullweight.methods.base import Baseline, Method, Options, Reason, Scores
    from pullweight.profile import Profile

__all__ = [
    "DEFAULT_METHOD",
    "METHODS",
    "Baseline",
    "Method",
    "Options",
    "Reason",
    "Scores",
    "method_class",
    "method_for",
    "method_name",
]

METHODS = {
    "wss": "pullweight.methods.wss:WSS",
    "kitscore": "pullweight.methods.kitscore:KitScore",
    "sheep": "pullweight.methods.sheep.method:Sheep",
    "impact": "pullweight.methods.impact.method:Impact",
    "wn8": "pullweight.methods.wn8:WN8",
}
DEFAULT_METHOD = "wss"
"""For a profile that has no `method`."""


def method_name(name: str) -> str:
    """A name as `METHODS` spells it."""
    if name.lower() not in METHODS:
        raise UsageError(f"There is no method {name!r}. The methods are {listed(METHODS)}.")
    return name.lower()


def method_class(name: str) -> "type[Method]":
    module, _, attribute = METHODS[method_name(name)].partition(":")
    found: type[Method] = getattr(import_module(module), attribute)
    return found


def method_for(name: str | None, profile: "Profile", options: "Options") -> "Method":
    """The named method, or else the profile's. It refuses a profile or options that it cannot work with."""
    if profile.method and profile.method.lower() not in METHODS:
        raise ProfileError(f"The profile's method is {profile.method[:200]!r}. The methods are {listed(METHODS)}.")
    for section in profile.sections.keys() - METHODS.keys():
        hint = suggestion(section, [*METHODS, *profile.__struct_fields__])
        raise ProfileError(f"The profile has the unknown section [{section[:200]}].{hint}")
    name = method_name(name or profile.method or DEFAULT_METHOD)
    if not profile.for_method(name).stats:
        raise ProfileError("A score needs [stats] in the profile. With results alone, use `pullweight rate`.")
    return method_class(name)(profile, options)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("pullweight.methods.base"), name)
