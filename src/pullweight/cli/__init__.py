"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import sys
from importlib import import_module
from typing import Annotated

import typer

from pullweight.cli.reporting import reporting, say
from pullweight.errors import PullweightError

# Each is a module of this package with a function, or a Typer group, of the same name.
_COMMANDS = (
    "demo",
    "init",
    "check",
    "fit",
    "score",
    "explain",
    "rate",
    "evaluate",
    "report",
    "serve",
    "merge",
    "fetch",
)

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for _name in _COMMANDS:
    try:
        _command = getattr(import_module(f"pullweight.cli.{_name}"), _name)
    except ModuleNotFoundError:
        continue
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_name)
    else:
        app.command(_name)(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"pullweight {version('pullweight')}")
        raise typer.Exit


@app.callback()
def _pullweight(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Is this player pulling their weight? Scores and ratings for any team game, from box scores."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit: with 2 and one message if the input is bad."""
    try:
        with reporting():
            app(arguments, prog_name="pullweight")
    except PullweightError as error:
        say(f"Error: {error}")
        sys.exit(2)
