from pullweight.cli import options as o


def fit(given: o.Input, output: o.ModelOutput, fitting: o.Fitting, cluster: o.Cluster = None) -> None:
    """Fit a model and save it. The filters choose the sample."""
    from dataclasses import replace

    from pullweight.cli.loading import fit_model, paths_in, read_input
    from pullweight.cli.output import check_output
    from pullweight.core.progress import log
    from pullweight.methods import method_for

    check_output(output, paths_in(given), table=False)
    data = read_input(given, fitting=fitting)
    model = fit_model(data.chosen, fitting, cluster)
    data.report()
    # The file keeps the whole profile, which can then serve other methods.
    replace(model, method=method_for(model.method.name, data.profile, model.method.options)).save(output)
    log.info("Wrote a %s to %s.", repr(model).strip("<>"), output)
