from pullweight.cli import options as o


def fit(
    files: o.Files,
    output: o.ModelOutput,
    method: o.MethodOption = None,
    literal: o.Literal = False,
    degree: o.Degree = None,
    cluster: o.Cluster = None,
    profile: o.ProfileOption = None,
    where: o.Where = None,
    since: o.Since = None,
    until: o.Until = None,
    session: o.Session = None,
) -> None:
    """Fit a model and save it. The filters choose the sample."""
    from pullweight.cli.loading import fit_model, load_data
    from pullweight.cli.output import check_output
    from pullweight.core.progress import log

    check_output(output, [*files, str(profile)], table=False)
    data = load_data(files, profile, where, since, until, session)
    model = fit_model(data.chosen, method, literal, degree, cluster)
    data.report()
    model.save(output)
    log.info("Wrote a %s to %s.", repr(model).strip("<>"), output)
