"""From the options of `serve` and `report` to a site."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pullweight.cli.loading import Data, fit_model, read_input, saved_model
from pullweight.cli.options import Input, Scoring
from pullweight.model import Model
from pullweight.model.ledger_file import locked
from pullweight.model.model import with_ledger
from pullweight.rating import Tournament
from pullweight.web.site import Site, with_other_methods
from pullweight.web.site_data import SiteData, for_pages


class Sites:
    """Makes sites from one input."""

    def __init__(
        self,
        given: Input,
        scoring: Scoring,
        tournaments: Sequence[Path] = (),
        after_entering: Callable[[Path], None] = lambda ledger: None,
    ) -> None:
        """`after_entering` is called with the ledger once it has a site's grades, before others can write to it."""
        self._after_entering = after_entering
        self._given, self._scoring, self._tournaments = given, scoring, tournaments
        self._regrade = scoring.regrade or []
        self._last: tuple[Data, SiteData] | None = None

    def made(self, new_data: bool = True) -> Site:
        """With the saved model alone or, without one, with every method that suits the data."""
        if new_data:
            self._last = None
        tournaments = list(map(Tournament.load, self._tournaments))
        if model := saved_model(self._scoring):
            return self._scored_by(model, tournaments)
        data = read_input(self._given, carry=for_pages)
        first = fit_model(data.whole, self._scoring)
        site_data = SiteData(data.chosen, data.whole, tournaments)
        site = self._site(site_data, with_other_methods(first, data.whole))
        data.report()
        return site

    def _scored_by(self, model: Model, tournaments: list[Tournament]) -> Site:
        """A new model has the files read again only if it takes other rows from them."""
        last = self._last if self._last and (self._given.profile or self._last[0].profile == model.profile) else None
        data = last[0] if last else read_input(self._given, model.profile, carry=for_pages)
        chosen = model.suited(data.chosen)
        if last and last[1].chosen is chosen:
            return self._site(last[1], [model])
        # Totals have no team-mates or opponents, so a store need not be read beyond the chosen players.
        alone = chosen.profile.columns.games or data.chosen is data.whole
        site_data = SiteData(chosen, chosen if alone else model.suited(data.whole), tournaments)
        data.report()
        self._last = data, site_data
        return self._site(site_data, [model])

    def _site(self, site_data: SiteData, models: list[Model]) -> Site:
        scoring = self._scoring
        if self._tournaments:
            # One that does not fit the data is refused before the ledger changes.
            _ = site_data.previews
        if scoring.ledger:
            # A server regrades once, and not with each new file.
            regrade, self._regrade = self._regrade, []
            whole_games = site_data.matches.table if site_data.matches else site_data.chosen
            with locked(scoring.ledger):
                models = with_ledger(models, whole_games, scoring.ledger, regrade)
                self._after_entering(scoring.ledger)
        return Site(site_data, models, saved_model=bool(scoring.model))
