"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from pullweight.cli.groups import with_groups_spread
from pullweight.cli.reporting import reporting, say
from pullweight.core.errors import PullweightError

# Each is a module of this package with a function, or a Typer group, of the same name.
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


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"pullweight {version('pullweight')}")
        raise typer.Exit


def _pullweight(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Is this player pulling their weight? Scores and ratings for any team game, from box scores."""


def _app(names: Sequence[str]) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_pullweight)
    for name in names:
        command = getattr(import_module(f"pullweight.cli.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(with_groups_spread(command))
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and exit: with 2 and one message if the input is bad."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        with reporting():
            _app([name for name in arguments[:1] if name in _COMMANDS] or _COMMANDS)(arguments, prog_name="pullweight")
    except PullweightError as error:
        say(f"Error: {error}")
        sys.exit(2)
