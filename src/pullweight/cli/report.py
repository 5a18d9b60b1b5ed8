from pathlib import Path
from typing import Annotated

from typer import Option

from pullweight.cli import options as o


def report(
    files: o.Files,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where to write the site.")],
    model: o.ModelOption = None,
    method: o.MethodOption = None,
    literal: o.Literal = False,
    degree: o.Degree = None,
    profile: o.ProfileOption = None,
    where: o.Where = None,
    since: o.Since = None,
    until: o.Until = None,
    session: o.Session = None,
) -> None:
    """Write the pages as a static site that works offline. The filters choose the rows; the sample stays whole."""
    from pullweight.core.extras import require

    require("web")
    from pullweight.cli.loading import load_model
    from pullweight.cli.sites import Sites
    from pullweight.core.errors import UsageError
    from pullweight.core.names import counted
    from pullweight.core.progress import log
    from pullweight.web.export import export_site

    folder = output.expanduser()
    if folder.is_file():
        raise UsageError(f"Cannot write {output}: it is a file, and a site is a folder.")
    saved, sites = load_model(model, method, literal, degree), Sites(files, profile, where, since, until, session)
    pages = export_site(sites.scored_by(saved) if saved else sites.fitted(method, literal, degree), folder)
    log.info("Wrote %s. Open %s.", counted(pages, "page"), output / "index.html")
