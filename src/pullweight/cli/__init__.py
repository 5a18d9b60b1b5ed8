"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import sys
from collections.abc import Sequence
from importlib import import_module

import click

from pullweight.cli.parameters import command_of
from pullweight.cli.reporting import reporting, say
from pullweight.core.errors import PullweightError

# Each is a module of this package with a function, or a Click group, of the same name.
_COMMANDS = (
    "demo",
    "init",
    "check",
    "fit",
    "score",
    "explain",
    "card",
    "awards",
    "rate",
    "odds",
    "similar",
    "evaluate",
    "report",
    "serve",
    "merge",
    "fetch",
)
_ABOUT = "Is this player pulling their weight? Scores and ratings for any team game, from box scores."


def _app(names: Sequence[str]) -> click.Group:
    found = (getattr(import_module(f"pullweight.cli.{name}"), name) for name in names)
    commands = [each if isinstance(each, click.Group) else command_of(each) for each in found]
    with_version = click.version_option(package_name="pullweight", message="%(prog)s %(version)s")
    return with_version(_InOrder("pullweight", commands, help=_ABOUT))


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and exit: with 2 and one message if the input is bad."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        with reporting():
            _app([name for name in arguments[:1] if name in _COMMANDS] or _COMMANDS)(arguments, prog_name="pullweight")
    except PullweightError as error:
        say(f"Error: {error}")
        sys.exit(2)
