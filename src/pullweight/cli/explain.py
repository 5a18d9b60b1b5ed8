from pathlib import Path
from typing import Annotated

from typer import Option

from pullweight.cli import options as o


def explain(
    files: o.Files,
    player: Annotated[str, Option(metavar="WHO", help="The player's name or id.")],
    game: Annotated[str | None, Option(metavar="ID", help="Explain one game instead of all the chosen rows.")] = None,
    model: o.ModelOption = None,
    method: o.MethodOption = None,
    literal: o.Literal = False,
    degree: o.Degree = None,
    profile: o.ProfileOption = None,
    where: o.Where = None,
    since: o.Since = None,
    until: o.Until = None,
    session: o.Session = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Save the player's card as .png or .svg.")] = None,
    output: o.Output = None,
) -> None:
    """Show where one player's score comes from, stat by stat."""
    from pullweight.cli.loading import fit_model, load_data, load_model
    from pullweight.cli.output import check_output, emit
    from pullweight.core.extras import require
    from pullweight.core.progress import log
    from pullweight.views.terminal import explanation_view

    check_output(output, [*files, str(model)])
    if plot:
        require("web")
        from pullweight.views.charts.card import check_card, save_card

        check_card(plot)
        check_output(plot, [*files, str(model)], table=False)
    saved = load_model(model, method, literal, degree)
    data = load_data(files, profile or (saved.profile if saved else None), where, since, until, session)
    used = saved or fit_model(data.whole, method, literal, degree)
    explanation = used.explain(data.chosen, player, game)
    if plot:
        save_card(explanation, used.method, plot)
        log.info("Wrote %s.", plot)
    emit(
        [explanation.stats],
        output,
        lambda *_: explanation_view(explanation, used.method),
        len(explanation.stats),
    )
    data.report()
