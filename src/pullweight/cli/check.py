from pullweight.cli import options as o


def check(given: o.Input, model: o.ModelOption = None, output: o.Output = None) -> None:
    """Show what was read, what was left out and which stats are suspect; with --model, how far the data has drifted."""
    import sys

    from pullweight.cli.loading import paths_in, read_input
    from pullweight.cli.output import check_output, emit, show
    from pullweight.cli.reporting import say
    from pullweight.diagnose.check import checking
    from pullweight.model import load
    from pullweight.profile import load_profile
    from pullweight.views.checks import check_view, findings, overview

    check_output(output, paths_in(given, model))
    saved = load(model) if model else None
    profile = saved.profile if saved else None if given.profile else load_profile(checking.profile_for(given.files))
    result = checking.check(read_input(given, profile).chosen, model=saved)
    if sys.stdout.isatty() and not output:
        show(check_view(result))
    else:
        emit([result.stats], output, lambda frame, width: "")
        say("\n".join([*overview(result), *findings(result)]))
