"""The card of what one player did between two snapshots of their totals."""

from collections.abc import Mapping
from datetime import timedelta

import polars as pl

from pullweight.core.errors import InputError, UsageError
from pullweight.core.names import counted
from pullweight.core.progress import silenced
from pullweight.model import Model
from pullweight.model.careers import records
from pullweight.model.headlines import for_display
from pullweight.model.lookup import matching, only_player, rows_of
from pullweight.model.picks import with_pick_names, with_picks
from pullweight.model.time_spans import whole_span
from pullweight.model.totals import UNSCORED
from pullweight.providers.base import no_sessions
from pullweight.providers.reading import Data
from pullweight.table import Table
from pullweight.table.selection import Moment
from pullweight.views.cards.canvas import Canvas, Column, dotted
from pullweight.views.cards.card import Card
from pullweight.views.cards.parts import (
    meaning,
    occasion,
    plain_columns,
    record_columns,
    score_column,
    shown_table,
    with_scores,
)
from pullweight.views.cards.players import Explained
from pullweight.views.text import shown
from pullweight.views.wording import NOTHING, Wording, titled

_MOST_PICKS = 10


def session(
    model: Model,
    table: Table | Data,
    player: str | int | None = None,
    session: Moment | timedelta | None = None,
    *,
    until: Moment | None = None,
    names: Mapping[str, str] | None = None,
    title: str | None = None,
) -> Card:
    """A player's session, tank by tank, beside their career.

    Parameters
    ----------
    model : Model
    table : Table, or anything that `read` takes
        Snapshots of totals, such as a store of Blitz accounts.
    player : str or int, optional
        A name or an id. Needless if the table has only one player.
    session, until : str, date, datetime or timedelta, optional
        The period, as for `read`. By default it is the one that the table was read with, or else ``"today"``.
    names : mapping of str to str, optional
        Tanks' names by id, for rows that have only the id. Those that the model knows need not be given.
    title : str, optional
        The line at the top. By default it names the game and the table's filters.

    Returns
    -------
    Card

    Raises
    ------
    InputError
        If the snapshots show nothing played in the period.

    Examples
    --------
    >>> import polars as pl, pullweight as pw
    >>> careers = pw.simulate.tank_totals(players=40, tanks=2, tanks_per_player=2).rows
    >>> before = careers.head(2).with_columns(seen_at=pl.lit("2024-04-01"))
    >>> after = before.with_columns(pl.exclude("account_id", "tank_id", "seen_at") * 2, seen_at=pl.lit("2024-04-08"))
    >>> card = pw.cards.session(pw.fit(careers), pl.concat([before, after]), session="7d")
    >>> card.text.splitlines()[2][:43]
    'Session of 7 days, 2024-04-01 to 2024-04-08'
    """
    table = shown_table(model, table)
    if not (table.snapshots and table.profile.columns.games):
        raise no_sessions()
    found = rows_of(table, only_player(table) if player is None else str(player))
    key, is_session = str(found["player"][0]), whole_span(Table.of(table.profile, found)).kind == "session"
    own = pl.col("player").cast(pl.String) == key
    if is_session and session is None and until is not None:
        raise UsageError("`until` needs a `session`.")

    def reread(period: Moment | timedelta | None) -> pl.DataFrame:
        assert table.snapshots
        filtered_on = [column for selection in table.selections for column in selection.where]
        other = table.snapshots(key, period, until, [*for_display(table.profile), *filtered_on])
        if matching(other, own).is_empty():
            raise InputError(
                f"The snapshots show no {Wording(table.profile).games} of this player in the period. A session is the "
                "difference between two snapshots: take another after playing, or choose a longer period."
            )
        return matching(model.suited(table.selected_from(other)), own)

    rows = found if is_session and session is None else reread(session or "today")
    with silenced():
        career = reread(None) if is_session else found
    rows = with_pick_names(rows, table.profile, {**model.baseline.cohorts.names, **(names or {})})
    return _drawn(model, table, key, rows, career, title)


def _drawn(model: Model, table: Table, key: str, rows: pl.DataFrame, career: pl.DataFrame, title: str | None) -> Card:
    profile, wording, method = table.profile, Wording(table.profile), model.method
    who = Explained.of(model, Table.of(profile, rows), key)
    summary, stats = who.summary, who.headline.stats
    canvas = Canvas(occasion(table, title, [*who.names, *summary.about]))
    canvas.heading(summary.name, dotted(*summary.about), (summary.method, summary.score, who.tone))
    canvas.note(dotted(summary.period, summary.extent))
    canvas.tiles(summary.box_score, 24)

    noun = profile.show.nouns.pick or "pick"
    named = with_picks(with_scores(model, rows), profile).with_columns(pl.col("pick").fill_null(NOTHING))
    picks = records(named, profile, ["pick"], stats)
    picks = picks.sort(pl.col("games") + pl.col(UNSCORED), "pick", descending=[True, False])
    whole = records(with_scores(model, career).with_columns(pick=pl.lit("Career")), profile, ["pick"], stats)
    lines = pl.concat([picks.head(_MOST_PICKS), whole], how="vertical_relaxed")
    last, latest = lines.height - 1, whole_span(Table.of(profile, career)).last
    names = [*lines["pick"][:last], f"Up to {shown(latest)}" if latest else "Career"]
    canvas.table(
        [
            Column(titled(noun), names, notes=()),
            *record_columns(wording, lines),
            *plain_columns(wording, lines, stats),
            score_column(model, method.title, lines["score"]),
        ],
        [(f"By {noun}", range(last)), ("Career", range(last, last + 1))],
    )
    listed = f"These are the {last} most played of the session's {counted(picks.height, noun)}."
    return canvas.finished(listed if picks.height > last else "", meaning(model))
