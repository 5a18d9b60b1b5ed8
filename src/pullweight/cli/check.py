from pullweight.cli import options as o


def check(
    files: o.Files,
    profile: o.ProfileOption = None,
    model: o.ModelOption = None,
    where: o.Where = None,
    since: o.Since = None,
    until: o.Until = None,
    session: o.Session = None,
    output: o.Output = None,
) -> None:
    """Show what was read, what was left out and which stats are suspect; with --model, how far the data has drifted."""
    import sys

    from pullweight.cli.loading import load_data
    from pullweight.cli.output import check_output, emit, show
    from pullweight.cli.reporting import say
    from pullweight.diagnose.check import checking
    from pullweight.model import load
    from pullweight.views.checks import check_view, findings, overview

    check_output(output, [*files, str(model)])
    saved = load(model) if model else None
    chosen = profile or (saved.profile if saved else checking.profile_for(files))
    result = checking.check(load_data(files, chosen, where, since, until, session).chosen, model=saved)
    if sys.stdout.isatty() and not output:
        show(check_view(result))
    else:
        emit([result.stats], output, lambda frame, width: "")
        say("\n".join([*overview(result), *findings(result)]))
