"""Keeping published grades: new games are entered in a ledger, and those in it are never scored again."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
import polars as pl

from pullweight.core.errors import ModelError, UsageError
from pullweight.core.limits import MAX_LEDGER_ROWS
from pullweight.core.names import counted, listed
from pullweight.core.progress import log
from pullweight.methods import Method, Reason
from pullweight.model.grades import Published, figure_prints, named_figures, row_keys
from pullweight.model.ledger_file import KEYS, SCHEMA, Book, locked, read_ledger, write_ledger
from pullweight.model.scorer import Scorer, column
from pullweight.table import Table, stat_column
from pullweight.table.layout import GAME_AS_WRITTEN

# Within one game id, any two of these show a row to be the one that was graded. So a grade outlasts a corrected stat,
# date or name, and an id that is used again next season is another game.
_SAME_ROW = (("player", "day", "figures"), ("player", "day"), ("player", "figures"), ("day", "figures"))


def enter(
    path: str | os.PathLike[str], scored: Sequence[tuple[Scorer, Table]], regrade: str | int | Sequence[str | int] = ()
) -> list[Published]:
    """Add the grades of each table's new rows to a ledger, and return all its rows' grades."""
    again = [str(game) for game in ([regrade] if isinstance(regrade, str | int) else regrade)]
    frames = [_rows_of(table) for _, table in scored]
    with locked(path):
        books, found, new, altered = read_ledger(path), [], set[str](), set[str]()
        if again:
            _take_out(books, frames[0], again)
        for (scorer, _), rows in zip(scored, frames, strict=True):
            book = _book_for(scorer.method, books, path)
            keys = _keys(rows, book.printed)
            entries = _entries(keys, book.grades)
            changed = entries.is_not_null() & (book.grades["figures"].gather(entries) != keys["figures"])
            altered.update(rows["game"].filter(changed).cast(pl.String))
            added = _graded(scorer, rows, keys, entries.is_null())
            if added.height:
                entries.scatter(added["row"], range(book.grades.height, book.grades.height + added.height))
                book.grades = pl.concat([book.grades, added.drop("row")], how="diagonal_relaxed")
                new.update(rows["game"].gather(added["row"]).cast(pl.String))
            found.append(_published(book, rows, keys, entries))
        if new or again:
            write_ledger(path, books)
    log.info("Entered %s in the ledger %s.", counted(len(new), "game"), path)
    if altered:
        log.info(
            "The figures of %s differ from those that were graded, and the grades stand: %s. To correct one, use "
            "--regrade GAME.",
            counted(len(altered), "game"),
            listed(sorted(altered)),
        )
    return found


def _rows_of(table: Table) -> pl.DataFrame:
    columns = table.profile.columns
    if columns.games:
        raise UsageError("A ledger keeps the grades of games, and these rows are totals. Use a saved --model instead.")
    if not columns.game:
        raise UsageError("A ledger needs `game` in the profile's [columns], to know which games it has graded.")
    batches, count = [], 0
    for batch in [table.frame] if table.held else table.map(lambda batch: batch, "Reading"):
        batches.append(batch)
        if (count := count + batch.height) > MAX_LEDGER_ROWS:
            raise UsageError(f"A ledger takes at most {MAX_LEDGER_ROWS:,} rows at once. Choose some, as with --since.")
    return pl.concat(batches, how="vertical_relaxed")


def _keys(rows: pl.DataFrame, printed: Sequence[str]) -> pl.DataFrame:
    """What tells a row, in forms that more data does not change."""
    day = pl.col("date").dt.date() if "date" in rows else pl.col("period") if "period" in rows else pl.lit(None)
    return rows.select(
        game=pl.col(GAME_AS_WRITTEN if GAME_AS_WRITTEN in rows else "game").cast(pl.String),
        player=pl.col("player").cast(pl.String).str.to_lowercase(),
        day=day.cast(pl.String).fill_null(""),
        figures=pl.Series(figure_prints(rows, printed)),
    )


def _entries(keys: pl.DataFrame, grades: pl.DataFrame) -> pl.Series:
    """Each row's place among the grades, or null."""
    rows = keys.with_row_index("row").with_columns(size=pl.len().over("game", "day"))
    free = grades.select(*KEYS).with_row_index("entry")
    entries = pl.Series("entry", dtype=pl.UInt32).clear(keys.height)
    for agreeing in _SAME_ROW:
        pairs = rows.join(free, on=["game", *agreeing]).filter(pl.col("row").is_unique(), pl.col("entry").is_unique())
        if "day" not in agreeing:
            # A date is corrected for a whole game. One like line in next season's game of that id is chance.
            pairs = pairs.filter(2 * pl.len().over("game", "day") > pl.col("size"))
        entries.scatter(pairs["row"], pairs["entry"])
        rows, free = rows.join(pairs, on="row", how="anti"), free.join(pairs, on="entry", how="anti")
    return entries


def _take_out(books: dict[str, Book], rows: pl.DataFrame, games: Sequence[str]) -> None:
    """From every method's book, so that none goes on with the grades of the old figures."""
    ids = rows["game"].cast(pl.String)
    if unknown := [game for game in games if game not in ids]:
        raise UsageError(f"Cannot regrade {listed(unknown)}: the chosen rows have no such game.")
    rows = rows.filter(ids.is_in(games))
    for book in books.values():
        # Another method's stats may not have been read. Then the player and the day must do.
        keys = _keys(rows, [stat for stat in book.printed if stat_column(stat) in rows])
        graded = book.grades[_entries(keys, book.grades).drop_nulls()]
        old = pl.concat(each.select("game", "day") for each in (keys, graded))
        book.grades = book.grades.join(old, on=["game", "day"], how="anti", maintain_order="left")


def _book_for(method: Method, books: dict[str, Book], path: str | os.PathLike[str]) -> Book:
    book = books.setdefault(method.name, Book(method.options, list(method.profile.stats), SCHEMA.to_frame()))
    graded = [name.removeprefix("part:") for name in book.grades.columns if name.startswith("part:")]
    lost = [stat for stat in graded if stat not in method.stats]
    if lost := lost or [stat for stat in book.printed if stat not in method.profile.stats]:
        raise ModelError(
            f"The {method.title} grades in {path} count {listed(lost)}, which this profile lacks. Use the profile that "
            "they were made with, or start another ledger."
        )
    if book.options != method.options:
        raise ModelError(
            f"The {method.title} grades in {path} were made with another --literal or --degree, and are on another "
            "scale. Use the same options, or start another ledger."
        )
    return book


def _graded(scorer: Scorer, rows: pl.DataFrame, keys: pl.DataFrame, new: pl.Series) -> pl.DataFrame:
    """The grades of the new rows that get one, with each one's `row`."""
    if not new.any():
        return pl.DataFrame()
    # Whole games, as a score may depend on the game's other rows.
    touched = rows["game"].is_in(rows["game"].filter(new).implode())
    scores = scorer.scores(rows.filter(touched), explain=True)
    figures = [column(name, values) for name, values in named_figures(scores, scorer.method.stats)]
    grades = keys.with_row_index("row").filter(touched).with_columns(graded=datetime.now(UTC))
    grades = grades.hstack([scorer.baseline.cohorts.labels[scores.cohort], *figures])
    return grades.filter(new.filter(touched) & pl.Series(scores.reason == Reason.NONE))


def _published(book: Book, rows: pl.DataFrame, keys: pl.DataFrame, entries: pl.Series) -> Published:
    known = entries.is_not_null().to_numpy()
    hashes = row_keys(rows, keys["figures"].to_numpy())[known]
    order = np.argsort(hashes)
    return Published(hashes[order], book.grades.drop(*KEYS)[entries.drop_nulls()[order]], book.printed)
