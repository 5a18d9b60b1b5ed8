from typing import Annotated

from pullweight.cli import options as o
from pullweight.cli.parameters import Argument, Option
from pullweight.cli.report import Tournaments


def serve(
    given: o.Input,
    scoring: o.Scoring,
    files: Annotated[
        list[str] | None,
        Argument(metavar="FILE...", help="Files, folders or globs of box scores. Without any, --model gives the API."),
    ] = None,
    tournament: Tournaments = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="0.0.0.0 lets in other machines, with no login.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A host name to answer to, such as a reverse proxy's.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="A site whose pages may call the API, or * for any.")
    ] = None,
) -> None:
    """Serve the pages and the HTTP API. Files, model, ledger and tournaments are loaded again when they change."""
    from pullweight.core.extras import require

    require("web")
    from contextvars import copy_context
    from threading import Event, Thread

    from pullweight.cli.loading import paths_in, saved_model
    from pullweight.cli.sites import Sites
    from pullweight.core.errors import UsageError
    from pullweight.core.progress import log, silenced
    from pullweight.web.app import create_app, listening, run
    from pullweight.web.service import Service, Watched

    if not files and (not scoring.model or tournament or scoring.ledger or given != o.Input(given.files)):
        raise UsageError("Give the files to show. Only --model, for the API alone, works without them.")
    with listening(host, port) as listener:
        # Before they are read, so that no change is missed.
        model = Watched([scoring.model] if scoring.model else [])
        data = Watched(paths_in(given, scoring.ledger, *tournament or ()) if files else [])
        sites = Sites(given, scoring, tournament or (), after_entering=data.accept)
        source = sites.made() if files else saved_model(scoring)
        assert source
        # Notes are about the input as a whole, and would repeat for each request.
        with silenced():
            service, stop = Service(source), Event()
            app = create_app(service, [host, *(allow_host or ())], allow_origin or ())
            reload = sites.made if files else lambda new_data: saved_model(scoring)
            Thread(target=copy_context().run, args=(service.watch, model, data, reload, stop), daemon=True).start()
            address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            log.warning("Serving on %s, with the API described at /docs. Press Ctrl-C to stop.", address)
            try:
                run(app, listener)
            finally:
                stop.set()
