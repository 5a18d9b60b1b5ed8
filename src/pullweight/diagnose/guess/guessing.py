"""`guess_profile`: from an unknown export to a profile."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pullweight.core.errors import InputError
from pullweight.core.names import counted
from pullweight.core.progress import log
from pullweight.diagnose.guess.columns import people, rows
from pullweight.diagnose.guess.columns.cohorts import FEWEST_ROWS
from pullweight.diagnose.guess.columns.describing import describe_rows
from pullweight.diagnose.guess.columns.setting import Setting
from pullweight.diagnose.guess.draft import Draft, Entry, comment
from pullweight.diagnose.guess.layout.choosing import Layout, likeliest
from pullweight.diagnose.guess.layout.tables import Found, tables_in
from pullweight.diagnose.guess.stats.choosing import guess_stats
from pullweight.diagnose.guess.stats.showing import guess_show
from pullweight.diagnose.guess.trial import try_out
from pullweight.profile import Profile, parse_profile
from pullweight.providers.detection import profile_text
from pullweight.providers.matching import unnamed_profile
from pullweight.providers.reading import Data, inputs_of
from pullweight.table import Input

_MOST_TABLES_TRIED = 4


@dataclass(frozen=True)
class Guess:
    """A guessed profile, as commented TOML."""

    toml: str
    doubts: Sequence[str] = field(default_factory=list)
    """What a person should look at."""
    gaps: Sequence[str] = field(default_factory=list)
    """What could not be told. The profile does not work until these are filled in."""

    def profile(self) -> Profile:
        """The profile, or an `InputError` that names the gaps and their candidates. Doubts go to the log."""
        if self.gaps:
            raise InputError(" ".join(self.gaps))
        for doubt in self.doubts:
            log.info("%s", doubt)
        return parse_profile(self.toml)


def guess_profile(*sources: Data) -> Profile:
    """Guess the profile of anything that `read` takes, from its column names, values and structure.

    `pullweight.diagnose.guess(...).toml` is the same guess with its reasons, as `pullweight init` prints it.

    Parameters
    ----------
    *sources : anything that `read` takes
        The box scores, and any tables that are related to them.

    Returns
    -------
    Profile

    Raises
    ------
    InputError
        If the player, the outcome or the stats cannot be told. It names the candidates.

    Examples
    --------
    >>> import pullweight as pw
    >>> rows = pw.simulate.league(games=60).rows.select("player_name", "win", "kills", "deaths")
    >>> profile = pw.guess_profile(rows)
    >>> profile.columns.outcome, list(profile.stats)
    ('win', ['kills', 'deaths'])
    """
    return guess(*sources).profile()


@np.errstate(over="ignore", invalid="ignore")  # a stray 1e300 only spoils the test that it is in
def guess(*sources: Data) -> Guess:
    """The guess behind `guess_profile`. Large inputs are judged by a sample."""
    inputs = inputs_of(sources)
    if name := unnamed_profile(inputs):
        heading = f"The built-in profile `{name}` reads this input, so --profile is not needed. This is a copy to edit."
        return Guess("\n".join([*comment(heading), profile_text(name)]))
    tables = tables_in(inputs)
    attempts = []
    for table in likeliest(tables)[:_MOST_TABLES_TRIED]:
        attempts.append(_attempt(table, tables, inputs))
        # Results alone will do only if no table has more.
        if not attempts[-1].gaps and (len(attempts) == 1 or parse_profile(attempts[-1].toml).stats):
            return attempts[-1]
    return attempts[0]


def _attempt(table: Found, tables: Sequence[Found], inputs: Sequence[Input]) -> Guess:
    """The guess that takes one of the tables for the players' rows."""
    draft = Draft()
    layout = Layout.of(table, tables, draft)
    sheet = layout.sheet
    seen = f"{'a sample of ' if sheet.sampled else ''}{counted(sheet.height, 'row')}"
    rows.refuse_other_layouts(sheet)
    people.guess_player(sheet, draft)
    if "player" in draft.columns:
        setting = describe_rows(sheet, draft)
        stats = guess_stats(sheet, draft, setting)
        guess_show(sheet, draft, setting, stats)
        if stats:
            _choose_method(draft, setting)
    layout.describe(draft, inputs)
    if not draft.gaps:
        try_out(draft, inputs)
    if sheet.height < FEWEST_ROWS:
        draft.doubts.append(f"Scores need at least {FEWEST_ROWS} rows.")
    heading = f"Guessed by `pullweight init` from {seen}. Edit it freely, and test it with `pullweight check`."
    return Guess(draft.toml(heading), draft.doubts, draft.gaps)


def _choose_method(draft: Draft, setting: Setting) -> None:
    method = Entry("wss", "the method for totals") if setting.totals else Entry("impact", "or wss, or sheep")
    draft.settings = {"method": method, **draft.settings}
    if setting.duration and setting.duration.of_game:
        draft.section("impact")["playing_time"] = Entry(False, "`duration` is the game's, and not each player's")
