from pathlib import Path
from typing import Annotated

from pullweight.cli import options as o
from pullweight.cli.parameters import Option


def explain(
    given: o.Input,
    player: Annotated[str, Option(metavar="WHO", help="The player's name or id.")],
    scoring: o.Scoring,
    game: Annotated[str | None, Option(metavar="ID", help="Explain one game instead of all the chosen rows.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Save the player's card as .png or .svg.")] = None,
    output: o.Output = None,
) -> None:
    """Show where one player's score comes from, stat by stat."""
    from pullweight.cli.loading import paths_in, read_and_model
    from pullweight.cli.output import check_output, emit
    from pullweight.core.progress import log, silenced
    from pullweight.model.headlines import for_display, headline
    from pullweight.views.terminal import explanation_view

    check_output(output, paths_in(given, scoring.model, scoring.ledger))
    if plot:
        from pullweight.views import cards
        from pullweight.views.cards.card import check_card

        check_card(plot)
        check_output(plot, paths_in(given, scoring.model, scoring.ledger), table=False)
    data, used = read_and_model(given, scoring, carry=for_display)
    explanation = used.explain(data.chosen, player, game)
    heading = headline(used.suited(data.chosen), explanation)
    if plot:
        with silenced():
            cards.player(used, data.chosen, player, game).save(plot)
        log.info("Wrote %s.", plot)
    emit(
        [explanation.stats],
        output,
        lambda *_: explanation_view(explanation, heading, used.method),
        len(explanation.stats),
    )
    data.report()
