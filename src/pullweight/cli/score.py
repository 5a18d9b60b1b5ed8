from enum import StrEnum
from typing import Annotated

from pullweight.cli import options as o
from pullweight.cli.parameters import Option
from pullweight.core.errors import UsageError


class Per(StrEnum):
    row = "row"
    series = "series"
    player = "player"
    pick = "pick"
    team = "team"


def score(
    given: o.Input,
    scoring: o.Scoring,
    cluster: o.Cluster = None,
    per: Annotated[Per, Option(help="What gets a score.")] = Per.player,
    parts: Annotated[bool, Option("--parts", help="Add each stat's standing and the points it adds.")] = False,
    show: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN", help="Add a plain stat or any input column, per game. `all` is the profile's box score."
        ),
    ] = None,
    min_games: o.MinGames = None,
    sort: o.Sort = None,
    top: o.Top = None,
    output: o.Output = None,
) -> None:
    """Score players, picks, teams, series or rows. The filters choose the rows to show; the sample stays whole."""
    from pullweight.cli.loading import paths_in, read_and_model
    from pullweight.cli.output import check_output, emit, scores_on_screen
    from pullweight.core.progress import log
    from pullweight.model.box_scores import asked_for, to_carry

    on_cluster = cluster and per is Per.row and not (top or show or min_games or sort)
    folder = output if on_cluster and output and output.suffix.lower() in ("", ".parquet") else None
    if cluster and scoring.model and not folder:
        raise UsageError(
            "With --model, a cluster only scores rows into a folder: use --per row -o FOLDER, and no option "
            "that adds to, picks or sorts them."
        )
    check_output(output, paths_in(given, scoring.model, scoring.ledger), table=not folder)
    names = show or []
    data, used = read_and_model(given, scoring, cluster, lambda profile: to_carry(profile, asked_for(profile, names)))
    if folder:
        used.score_to_folder(data.chosen, folder, parts=parts, cluster=cluster)
        log.info("Wrote %s.", folder)
    elif per is Per.row and not (min_games or sort):
        emit(used.score_batches(data.chosen, parts=parts, show=names), output, scores_on_screen(used), top)
    else:
        scores = used.score(data.chosen, per.value, parts=parts, show=names, min_games=min_games, sort=sort)
        emit([scores], output, scores_on_screen(used, one_list=bool(sort)), top, one_list=bool(sort))
        if "rank" in scores and "league" in scores and scores["league"].n_unique() > 1:
            log.info(
                "Ranks are within each league, as scores ignore the opposition. `pullweight rate` compares leagues."
            )
    data.report()
