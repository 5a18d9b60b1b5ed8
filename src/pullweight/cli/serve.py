from typing import Annotated

from typer import Argument, Option

from pullweight.cli import options as o


def serve(
    files: Annotated[
        list[str] | None,
        Argument(metavar="FILE...", help="Files, folders or globs of box scores. Without any, --model gives the API."),
    ] = None,
    model: o.ModelOption = None,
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
    method: o.MethodOption = None,
    literal: o.Literal = False,
    degree: o.Degree = None,
    profile: o.ProfileOption = None,
    where: o.Where = None,
    since: o.Since = None,
    until: o.Until = None,
    session: o.Session = None,
) -> None:
    """Serve the pages and the HTTP API. A --model file is loaded again whenever it changes."""
    from pullweight.core.extras import require

    require("web")
    from contextvars import copy_context
    from threading import Event, Thread

    from pullweight.cli.loading import load_model
    from pullweight.cli.sites import Sites
    from pullweight.core.errors import UsageError
    from pullweight.core.progress import log, silenced
    from pullweight.web.app import create_app, listening, run
    from pullweight.web.service import ModelFile, Service

    if not files and (not model or any((profile, where, since, until, session))):
        raise UsageError("Give the files to show. Only --model, for the API alone, works without them.")
    with listening(host, port) as listener:
        model_file = ModelFile(model) if model else None
        saved = load_model(model, method, literal, degree)
        sites = Sites(files or [], profile, where, since, until, session)
        source_for = sites.scored_by if files else lambda model: model
        source = source_for(saved) if saved else sites.fitted(method, literal, degree)
        # Notes are about the input as a whole, and would repeat for each request.
        with silenced():
            service, stop = Service(source), Event()
            app = create_app(service, [host, *(allow_host or ())], allow_origin or ())
            if model_file:
                Thread(
                    target=copy_context().run, args=(service.watch, model_file, source_for, stop), daemon=True
                ).start()
            address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            log.warning("Serving on %s, with the API described at /docs. Press Ctrl-C to stop.", address)
            try:
                run(app, listener)
            finally:
                stop.set()
