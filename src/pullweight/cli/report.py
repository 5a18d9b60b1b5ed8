from pathlib import Path
from typing import Annotated

from pullweight.cli import options as o
from pullweight.cli.parameters import Option

Tournaments = Annotated[
    list[Path] | None,
    Option("--tournament", metavar="FILE", help="Show the odds and fixtures of a tournament, as in `odds --format`."),
]


def report(
    given: o.Input,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where to write the site.")],
    scoring: o.Scoring,
    tournament: Tournaments = None,
) -> None:
    """Write the pages as a static site that works offline. The filters choose the rows; the sample stays whole."""
    from pullweight.core.extras import require

    require("web")
    from pullweight.cli.sites import Sites
    from pullweight.core.errors import UsageError
    from pullweight.core.names import counted
    from pullweight.core.progress import log
    from pullweight.web.export import export_site

    folder = output.expanduser()
    if folder.is_file():
        raise UsageError(f"Cannot write {output}: it is a file, and a site is a folder.")
    pages = export_site(Sites(given, scoring, tournament or ()).made(), folder)
    log.info("Wrote %s. Open %s.", counted(pages, "page"), output / "index.html")
