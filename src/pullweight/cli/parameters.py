"""From a function's annotations to its Click command.

Typer would do this, but it loads Pydantic for every run, which takes an eighth of the time to score a season.
"""

import sys
from collections.abc import Callable
from dataclasses import is_dataclass
from enum import Enum
from inspect import Parameter, getdoc, signature
from signal import SIGINT
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

import click


class Option:
    """In `Annotated`, makes a parameter an option: by default `--its-name`."""

    def __init__(
        self,
        *names: str,
        help: str,
        metavar: str | None = None,
        min: int | None = None,
        max: int | None = None,
        callback: Callable[[Any], Any] | None = None,
    ) -> None:
        self.names, self.help, self.metavar, self.bounds, self.callback = names, help, metavar, (min, max), callback


class Argument(Option):
    """The same for what is given without a name."""


def command_of(function: Callable[..., None]) -> click.Command:
    """A parameter whose type is a dataclass stands for all its fields.

    The function's own parameter wins over a field of the same name, so it can word an option its own way. The group
    gets the value too.
    """
    declared = signature(function).parameters
    types = {name: each.annotation for name, each in declared.items()}
    groups = {name: each for name, each in types.items() if isinstance(each, type) and is_dataclass(each)}
    members = {name: signature(group).parameters for name, group in groups.items()}
    spread = {key: each for name in declared for key, each in members.get(name, {name: declared[name]}).items()}
    spread |= {name: each for name, each in declared.items() if name not in groups}

    def run(**given: object) -> None:
        values = {name: list(each) or None if isinstance(each, tuple) else each for name, each in given.items()}
        made = {name: group(**{key: values[key] for key in members[name]}) for name, group in groups.items()}
        try:
            function(**{name: (values | made)[name] for name in declared})
        except KeyboardInterrupt:
            # As shells expect. Click would exit with 1.
            sys.exit(128 + SIGINT)

    parameters = list(map(_parameter, spread.values()))
    return click.Command(function.__name__, callback=run, params=parameters, help=getdoc(function))


def _parameter(declared: Parameter) -> click.Parameter:
    kind, marker = get_args(declared.annotation)
    if isinstance(kind, UnionType):
        (kind,) = set(get_args(kind)) - {NoneType}
    if many := get_origin(kind) is list:
        (kind,) = get_args(kind)
    if issubclass(kind, Enum):
        kind = click.Choice(kind, case_sensitive=False)
    elif marker.bounds != (None, None):
        kind = click.IntRange(*marker.bounds)
    default = None if declared.default is Parameter.empty else declared.default
    shared = {"type": kind, "required": declared.default is Parameter.empty, "help": marker.help}
    shared |= {"metavar": marker.metavar, "callback": marker.callback and (lambda _, __, value: marker.callback(value))}
    shared |= {} if default is None else {"default": default}
    if isinstance(marker, Argument):
        return click.Argument([declared.name], nargs=-1 if many else 1, **shared)
    names = marker.names or [f"--{declared.name.replace('_', '-')}"]
    return click.Option([*names, declared.name], multiple=many, is_flag=kind is bool, show_default=True, **shared)
