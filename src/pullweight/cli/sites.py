"""From the options of `serve` and `report` to a site."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from pullweight.cli.loading import Data, fit_model, read_input
from pullweight.cli.options import Fitting, Input
from pullweight.model import Model
from pullweight.profile import Profile
from pullweight.web.site import Site, with_other_methods
from pullweight.web.site_data import SEASON_COLUMNS, SiteData


@dataclass
class Sites:
    """Makes sites from one input."""

    given: Input
    _site_data: SiteData | None = field(default=None, init=False)

    def fitted(self, fitting: Fitting) -> Site:
        """With every method that suits the data, and the named one in front."""
        data = self._data(None)
        first = fit_model(data.whole, fitting)
        with ThreadPoolExecutor(1) as pool:
            # Rating the players keeps only one core busy.
            site_data = pool.submit(SiteData, data.chosen, data.whole)
            models = with_other_methods(first, data.whole)
        site = Site(site_data.result(), models)
        data.report()
        return site

    def scored_by(self, model: Model) -> Site:
        """With a saved model alone. The files are read again only if its profile is a new one."""
        site_data = self._site_data
        if site_data is None or not (self.given.profile or site_data.source == model.profile):
            data = self._data(model.profile)
            # Totals have no team-mates or opponents, so a store need not be read beyond the chosen players.
            site_data = SiteData(data.chosen, data.chosen if data.chosen.profile.columns.games else data.whole)
            data.report()
        site = Site(site_data, [model], saved_model=True)
        self._site_data = site_data
        return site

    def _data(self, saved: Profile | None) -> Data:
        return read_input(self.given, saved, carry=SEASON_COLUMNS)
