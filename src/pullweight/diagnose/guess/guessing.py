"""`guess_profile`: from an unknown export to a profile."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pullweight.core.errors import InputError
from pullweight.core.names import counted
from pullweight.core.progress import log
from pullweight.diagnose.grouping import Grouping
from pullweight.diagnose.guess import games, outcomes, people, rows
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.cohorts import FEWEST_ROWS, guess_cohort
from pullweight.diagnose.guess.draft import Draft, Entry, comment
from pullweight.diagnose.guess.durations import guess_duration
from pullweight.diagnose.guess.layout.choosing import Layout, likeliest
from pullweight.diagnose.guess.layout.tables import Found, tables_in
from pullweight.diagnose.guess.places import place_columns
from pullweight.diagnose.guess.schedule import guess_schedule
from pullweight.diagnose.guess.setting import Setting
from pullweight.diagnose.guess.sheet import Sheet
from pullweight.diagnose.guess.showing import guess_show
from pullweight.diagnose.guess.stats import guess_stats
from pullweight.diagnose.guess.totals import guess_totals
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
        setting = _setting(sheet, draft)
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


def _setting(sheet: Sheet, draft: Draft) -> Setting:
    """Fill in `keep` and [columns]."""
    rows.keep_players(sheet, draft)
    rows.keep_whole_games(sheet, draft)
    people.guess_team(sheet, draft)
    has_result = any(outcomes.results(sheet))
    totals = None if has_result else guess_totals(sheet, draft)
    if not totals:
        # Those who sat out often have no game, which must not count against its id.
        rows.keep_those_with_time(sheet, draft)
        _guess_games(sheet, draft, bool(place_columns(sheet, has_result)))
        rows.keep_those_who_played(sheet, draft)
    players = Grouping(sheet.value(draft.formula("player"), "text"))
    guess_schedule(sheet, draft, players)
    outcome = totals.win_rate if totals else outcomes.guess_outcome(sheet, draft)
    outcome = np.full(sheet.height, np.nan) if outcome is None else outcome
    if not totals and sheet.games and not sheet.teams and "outcome" in draft.columns:
        sheet.teams = Grouping(sheet.games.codes, sheet.value(draft.formula("outcome"), "outcome"))
    mode, alike = guess_cohort(sheet, draft, outcome, players)
    splits = [
        each.cells.fill_null("") for each in sheet.called([*v.CHARACTER, *v.PERIOD, *v.MODE, *v.TEAM_NAME, *v.TEAM_ID])
    ]
    if totals and (repeated := int((Grouping(players.codes, *splits).sizes > 1).sum())):
        draft.doubts.append(
            f"{counted(repeated, 'player')} with more than one row: each gets one score, from all their rows. "
            "If those are different people, give them different names."
        )
    people.confirm_player(sheet, draft, players, bool(totals))
    dated = sheet.columns.get(draft.formula("date"))
    successive = players.successive(dated.read("date") if dated else None)
    return Setting(players, successive, alike, outcome, mode, None if totals else guess_duration(sheet, draft), totals)


def _guess_games(sheet: Sheet, draft: Draft, has_places: bool) -> None:
    team = sheet.columns.get(draft.formula("team"))
    games.guess_game(sheet, draft, team, has_places)
    if not sheet.games:
        return
    team = team or people.guess_unnamed_team(sheet, draft)
    if team:
        sheet.teams = Grouping(sheet.games.codes, team.lowered)
    side = games.guess_side(sheet, draft, team)
    if side and not team:
        sheet.teams = Grouping(sheet.games.codes, side.lowered)
