"""Lets a command take a group of options as one parameter."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature


def with_groups_spread(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer must see it: with the fields of each dataclass that it takes as parameters of its own.

    A parameter of the command wins over a field of the same name, so it can word an option its own way. The group
    gets the value too.
    """
    declared = signature(command).parameters
    types = {name: each.annotation for name, each in declared.items()}
    groups = {name: each for name, each in types.items() if isinstance(each, type) and is_dataclass(each)}
    members = {name: signature(group).parameters for name, group in groups.items()}
    spread = {key: each for name in declared for key, each in members.get(name, {name: declared[name]}).items()}
    spread |= {name: each for name, each in declared.items() if name not in groups}

    @wraps(command)
    def run(**values: object) -> None:
        made = {name: group(**{key: values[key] for key in members[name]}) for name, group in groups.items()}
        command(**{name: (values | made)[name] for name in declared})

    parameters = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in spread.values()]
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
