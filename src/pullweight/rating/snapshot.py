"""The filter's beliefs after games whose rows are not at hand. A state of version 1 holds no more than that."""

from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import counted, listed
from pullweight.core.progress import log, silenced
from pullweight.profile import Profile
from pullweight.rating.beliefs import PLAYER
from pullweight.rating.pool import Pool
from pullweight.rating.schedule import PLAYED, schedule
from pullweight.rating.settings import Settings
from pullweight.table.layout import GAME_AS_WRITTEN

ROSTER = pl.Schema(dict.fromkeys(("player", "name", "team", "role"), pl.String()))
# Among this many later games, one old id alone is no sign that the ids have started again.
_MANY_GAMES = 5
# Files are still all the files without this share of the games, such as copies that are now left out.
_MOST_ABSENT = 0.001
_WRITTEN = pl.col(GAME_AS_WRITTEN)


@dataclass(frozen=True)
class Snapshot:
    """It is false if it has seen no game."""

    pool: Pool = field(default_factory=Pool)
    roster: pl.DataFrame = field(default_factory=ROSTER.to_frame)
    """Each player's latest name, team and role."""
    game_ids: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))

    def __bool__(self) -> bool:
        return len(self.game_ids) > 0

    @property
    def as_of(self) -> datetime:
        last: datetime = self.pool.last_games().sort()[-1]
        return last

    @property
    def is_past(self) -> pl.Expr:
        """Whether a row's game is from the snapshot's time, or has no date."""
        return (pl.col("date").min().over("game").dt.truncate("1s") <= self.as_of).fill_null(True)

    @property
    def has_id(self) -> pl.Expr:
        return _WRITTEN.is_in(self.game_ids.implode())

    def is_covered_by(self, rows: pl.DataFrame) -> bool:
        """Whether these rows hold all its games, and not just a later season that uses their ids again."""
        in_time = rows.filter(self.has_id, self.is_past)[GAME_AS_WRITTEN].n_unique()
        games = self.game_ids.n_unique()
        return len(self.absent_from(rows)) <= _MOST_ABSENT * games and 2 * in_time > games

    def follows_from(self, rows: pl.DataFrame, profile: Profile, settings: Settings) -> bool:
        """Whether rating these rows gives the snapshot, so that none of them has been corrected."""
        with silenced():
            pool = settings.run(schedule(rows).filter(PLAYED), profile, Pool()).pool
        return pool.player_ids == self.pool.player_ids and all(
            np.allclose(pool.players[name], self.pool.players[name], rtol=0, atol=1e-9) for name in PLAYER.names
        )

    def later(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows that come after it. Its own games are skipped, and any other game of its time is refused."""
        past, later = rows.filter(self.is_past), rows.filter(~self.is_past)
        again = pl.col("game").n_unique().over(GAME_AS_WRITTEN) > 1
        rateable = pl.col("date").count().over("game").cast(bool) & (pl.col("team").n_unique().over("game") == 2)
        late = past.filter(~self.has_id | again, rateable, pl.col("outcome").count().over("game") > 0)
        moved = later.filter(self.has_id, ~_WRITTEN.is_in(past[GAME_AS_WRITTEN].implode()))["game"].unique()
        if late.height:
            raise self.refusal(f"The game {late['game'][0]!r} is new, but dates from {late['date'][0]}.", rows)
        if len(moved) == 1 and later["game"].n_unique() >= _MANY_GAMES:
            raise self.refusal(f"The game {moved[0]!r} has been rated under an earlier date.", rows)
        if skipped := past.filter(self.has_id)["game"].n_unique():
            log.info(
                "Skipped %s that version 0.1 rated. It kept no rows to compare: for corrections to count, give all "
                "the files once.%s",
                counted(skipped, "game"),
                self._lack(rows),
            )
        return later

    def refusal(self, cause: str, rows: pl.DataFrame) -> InputError:
        return InputError(
            f"{cause} Games up to {self.as_of} must be rated again, and this state, begun by version 0.1, does not "
            f"hold their rows. Give all the files once, or start afresh without the state.{self._lack(rows)}"
        )

    def _lack(self, rows: pl.DataFrame) -> str:
        absent = self.absent_from(rows)
        return f" These lack {counted(len(absent), 'game')}: {listed(absent, 3)}." if len(absent) else ""

    def absent_from(self, rows: pl.DataFrame) -> pl.Series:
        return self.game_ids.filter(~self.game_ids.is_in(rows[GAME_AS_WRITTEN].unique().implode()))
